"""The decimal functions behind a curve's constants keep all sixty digits, however they cancel."""

import decimal
import importlib.util
from decimal import Decimal

import mpmath
import numpy as np
import pytest

from light_ref.curves import precise

SIZES = ["3", "-0.4", "1.234567e-9", "-7.654321e-31", "3.3e-59", "9.9e-60", "2e-62", "1e-900"]


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(
    ("function", "truth"),
    [
        (lambda x: precise.ln_q_of_exp(x, Decimal(2)), lambda x: mpmath.expm1(2 * x) / 2),
        (lambda x: precise.ln_of_exp_q(x, Decimal(2)), lambda x: mpmath.log1p(2 * x) / 2),
        (precise.exprel_slope, lambda x: mpmath.hyp1f1(2, 3, x) / 2),
    ],
    ids=["ln_q_of_exp", "ln_of_exp_q", "exprel_slope"],
)
def test_no_digits_cancel(function, truth, size):
    found = precise.precisely(function)(Decimal(size))
    with mpmath.workdps(80):
        assert abs(mpmath.mpf(str(found)) / truth(mpmath.mpf(size)) - 1) < 1e-58


def test_a_difference_is_zero_only_within_ten_digits_of_the_noise():
    difference = precise.precisely(lambda gap: precise.difference(Decimal(1), 1 - Decimal(gap)))
    assert difference("2e-50") == Decimal("2e-50")
    assert difference("1e-50") == difference("-3e-59") == 0


@pytest.mark.parametrize("power", [-(10**9), -400, -309, -300, 0, 299, 308, 400, 10**9])
def test_a_decimal_of_any_size_becomes_the_nearest_wide_number(power):
    wide = precise.to_wide([Decimal(f"-7.7e{power}")])
    with mpmath.workdps(40):
        found = mpmath.ldexp(wide.m[0], int(wide.k[0]))
        assert abs(found / (mpmath.mpf("-7.7") * mpmath.mpf(10) ** power) - 1) <= np.spacing(0.5)


@pytest.mark.parametrize("operation", [lambda: Decimal(1) / 0, lambda: Decimal(-1).ln()])
def test_an_undefined_constant_raises_and_is_never_a_silent_nan(operation):
    with pytest.raises(decimal.DecimalException):
        precise.precisely(operation)()


def test_the_default_context_of_new_threads_does_not_matter(monkeypatch):
    """decimal.Context takes whatever it is not given from there."""
    for name, value in {"rounding": decimal.ROUND_UP, "Emin": -9, "Emax": 9}.items():
        monkeypatch.setattr(decimal.DefaultContext, name, value)
    monkeypatch.setitem(decimal.DefaultContext.traps, decimal.Inexact, True)
    afresh = importlib.util.module_from_spec(precise.__spec__)
    precise.__spec__.loader.exec_module(afresh)
    third = afresh.precisely(lambda power: Decimal(10) ** power / 3)
    assert [third(k) for k in (-999, 999)] == [Decimal(f"0.{'3' * 60}e{k}") for k in (-999, 999)]
