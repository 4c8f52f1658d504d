"""Doubled numbers keep several more bits than float64, at any size."""

import mpmath
import numpy as np
import pytest

from light_ref.curves.arithmetic.doubled import Doubled, undoubled
from light_ref.curves.arithmetic.wide import Wide, narrow

rng = np.random.default_rng(0)
SIZES = rng.uniform(1, 2, 200) * 10 ** rng.uniform(-25, 3.5, 200)


def to_mpf(x):
    parts = zip(x.m, x.low, x.k, strict=True)
    return [mpmath.ldexp(mpmath.mpf(m) + low, int(k)) for m, low, k in parts]


@pytest.mark.parametrize(
    ("formula", "bits"),
    [
        (lambda x, f: (x * x - x / 7) / (x + 0.1), 95),
        (lambda x, f: abs(-x) * f.exp(-x), 60),
        (lambda x, f: f.expm1(x), 58),
        (lambda x, f: f.expm1(-x), 58),
        (lambda x, f: f.log(x), 58),
        (lambda x, f: f.log1p(x), 58),
        (lambda x, f: f.log1p(f.exp(x)), 58),
    ],
)
def test_against_mpmath(formula, bits):
    with np.errstate(all="ignore"), mpmath.workdps(60):
        x = Doubled(SIZES) / 3  # which fills the second mantissa
        for found, argument in zip(to_mpf(formula(x, np)), to_mpf(x), strict=True):
            assert abs(found / formula(argument, mpmath) - 1) < 2.0**-bits


@pytest.mark.parametrize("size", [1.0, 1e200, 1e-200, 1e308])
def test_a_part_without_the_second_mantissa_keeps_the_unbounded_range(size):
    x = np.array([0.3, 0.7]) * size
    found = undoubled(lambda x: x * x * x / x / x, Doubled(x))
    assert narrow(found) == pytest.approx(x, rel=1e-15, abs=0)
    assert (narrow(found) == narrow((y := Wide(x)) * y * y / y / y)).all()
