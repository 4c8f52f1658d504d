"""A small error in any closed form of the library makes the ledger fail."""

import numpy as np
import pytest
from mpmath import mpf

from light_ref import (
    SGD,
    CrossEntropy,
    Deficit,
    Definition1,
    Excess,
    GeneralizedLogistic,
    GrowingLoss,
    Light,
    LogMargin,
    curves,
    exact,
    learning,
    printed,
)
from light_ref.claims import verify

OF_TIME = "log", "log_complement", "derivative", "log_derivative", "second_derivative"
GRADIENT = "r", "E", "K", "T", "N_T", "nu"
LOSSES = CrossEntropy, LogMargin, Deficit, Excess

FLOAT64 = [
    *((kind, "__call__", None, "value") for kind in (Light, Definition1)),
    *((kind, name, None, name) for kind in (Light, Definition1) for name in OF_TIME),
    *((Light, "parameter_gradient", key, "parameter_gradient") for key in (*GRADIENT, "N_0")),
    *((Definition1, "parameter_gradient", k, "parameter_gradient") for k in (*GRADIENT, "epsilon")),
    (Light, "log", None, "tails"),
    (Light, "equilibria", None, "equilibria"),
    (Light, "sustainable_yield", None, "sustainable_yield"),
    *((Light, "msy", index, "msy") for index in range(3)),
    *((Light, name, None, "bounds") for name in ("limit", "supremum", "above")),
    *((kind, "__call__", None, "loss") for kind in LOSSES),
    *((kind, "derivative", None, "loss_derivative") for kind in LOSSES),
    *((kind, "second_derivative", None, "loss_second_derivative") for kind in LOSSES),
    *((kind, "parameter_gradient", "r", "loss_parameter_gradient") for kind in LOSSES),
    (Light, "equilibrium", None, "equilibria"),
    (GeneralizedLogistic, "parameter_gradient", "P_0", "generalized"),
    *((GeneralizedLogistic, name, None, "generalized") for name in ("__call__", *OF_TIME[::2])),
    *((GrowingLoss, name, None, "growing") for name in ("__call__", "derivative", "step_size")),
    *(
        (curves, name, None, name)
        for name in (
            *("convergence_rate", "quota_equilibria", "logistic_map", "invariant_limit"),
            *("fixed_points", "period_doublings", "lyapunov_exponent"),
        )
    ),
]
EXACT = [
    *((name, None, name) for name in ("value", *OF_TIME, "equilibria", "sustainable_yield")),
    *(
        (name, None, name)
        for name in ("convergence_rate", "loss", "loss_derivative", "logistic_map")
    ),
    *(("parameter_gradient", key, "parameter_gradient") for key in (*GRADIENT, "N_0", "epsilon")),
    *(("msy", index, "msy") for index in range(3)),
    *((name, None, name) for name in ("loss_second_derivative", "loss_parameter_gradient")),
    ("derivative", None, "tails"),
    ("value", None, "generalized"),
    ("growing_step_size", None, "growing"),
]


def scaled(result, error, only=None):
    """The result with a relative error in each number, or in the part `only`."""
    if isinstance(result, dict):
        return {k: scaled(v, error) if only in (None, k) else v for k, v in result.items()}
    if isinstance(result, tuple):
        parts = scaled(dict(enumerate(result)), error, only).values()
        return type(result)(*parts) if hasattr(result, "_fields") else tuple(parts)
    return result if isinstance(result, bool) or callable(result) else result + result * error


def corrupt(monkeypatch, owner, name, error, only=None):
    right = getattr(owner, name)
    function = getattr(right, "fget", getattr(right, "func", right))  # a property, cached or not

    def wrong(*arguments, **keywords):
        return scaled(function(*arguments, **keywords), error, only)

    monkeypatch.setattr(owner, name, property(wrong) if function is not right else wrong)


def assert_refuted(id):
    finding = verify(id)[id]
    assert not finding.passed
    assert finding.error is None  # it fails on a number, not on an exception


@pytest.mark.parametrize(("owner", "name", "part", "id"), FLOAT64)
def test_float64_off_in_the_tenth_digit(monkeypatch, owner, name, part, id):
    corrupt(monkeypatch, owner, name, 1e-10, part)
    assert_refuted(f"float64.{id}")


@pytest.mark.parametrize(("name", "part", "id"), EXACT)
def test_exact_off_in_the_twenty_eighth_digit(monkeypatch, name, part, id):
    corrupt(monkeypatch, exact, name, mpf("1e-28"), part)
    assert_refuted(f"exact.{id}")


def test_rounding_off_by_one_float(monkeypatch):
    right = exact.rounded
    monkeypatch.setattr(exact, "rounded", lambda *given: np.nextafter(right(*given), 2))
    assert_refuted("exact.rounded")


def test_a_wrong_stability(monkeypatch):
    right = Light.equilibria
    monkeypatch.setattr(Light, "equilibria", lambda c: [(N, not stable) for N, stable in right(c)])
    assert_refuted("float64.equilibria")


def test_a_wrong_step(monkeypatch):
    right = learning.train
    wrong = SGD(0.5 + 1e-9)
    monkeypatch.setattr(learning, "train", lambda *a, **k: right(*a, **k | {"optimizer": wrong}))
    assert_refuted("float64.train")


@pytest.mark.parametrize(
    "id",
    [
        "A.eq6",
        "A.eq8",
        "A.eq9.gompertz",
        "A.eq11",
        "A.eq12",
        *(f"B.eq{n}" for n in (4, 5, 6, 8, 9, 11)),
    ],
)
def test_a_printed_formula_that_is_not_verbatim(monkeypatch, id):
    paper, name, *_ = id.split(".")
    corrupt(monkeypatch, getattr(printed, paper), name, mpf("1e-25"))
    assert_refuted(id)


def test_a_mended_misprint_changes_the_verdict(monkeypatch):
    monkeypatch.setattr(printed.A, "eq14", printed.A.eq8)
    assert verify("A.eq14")["A.eq14"].problem == "computed 'holds', documented 'false'"
