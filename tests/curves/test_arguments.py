"""Each function of the curves names a bad argument, and takes its limits themselves."""

import dataclasses
import inspect
import math
from fractions import Fraction

import numpy as np
import pytest

import light_ref as lr
from light_ref.conformance import needed_constant
from light_ref.curves import quota_equilibria

GOMPERTZ, GENERALIZED = lr.Light(q=math.inf), lr.GeneralizedLogistic()
OF_TIME = "log", "log_complement", "derivative", "log_derivative", "second_derivative"
CALLS = [
    *((getattr(GOMPERTZ, name), {"t": 1}) for name in ("__call__", *OF_TIME)),
    (GOMPERTZ.parameter_gradient, {"t": 1}),
    (lr.Definition1().parameter_gradient, {"t": 1}),
    (GOMPERTZ.above, {"level": 1}),
    (lr.GeneralizedLogistic, {"r": 1, "a": 0, "b": 1, "P_0": 0.5, "nu": 1}),
    (lr.invariant_limit, {"nu": 1}),
    (lr.logistic_map, {"u": 0.5, "r": 1, "nu": 1, "k": 1}),
    (lr.fixed_points, {"r": 1, "nu": 1}),
    (lr.period_doublings, {"nu": 1, "count": 1}),
    (lr.lyapunov_exponent, {"r": 1, "nu": 1, "steps": 1}),
    (lambda t: lr.convergence_rate(GOMPERTZ, t), {"t": 1}),
    (lambda H: quota_equilibria(GOMPERTZ, H), {"H": 1}),
]


@pytest.mark.parametrize(("function", "good"), CALLS)
def test_a_complex_argument_is_named(function, good):
    for name in good:
        with pytest.raises(lr.InputError, match=f"^{name} (is complex|must be a whole number)"):
            function(**good | {name: 1j})


@pytest.mark.parametrize(
    ("kind", "arguments"),
    [
        (lr.Definition1, {"r": 2, "E": 1, "K": 3, "T": 1, "N_T": 1, "q": 2, "epsilon": 1}),
        (lr.Light.from_initial, {"r": 2, "E": 1, "K": 3, "T": 1, "N_0": 1, "q": 2}),
        (lr.GeneralizedLogistic, {"r": 2, "a": 1, "b": 3, "P_0": 2, "nu": 2}),
    ],
)
def test_parameters_are_kept_as_floats_and_frozen(kind, arguments):
    curve = kind(**{name: Fraction(x, 3) for name, x in arguments.items()})
    for name, x in arguments.items():
        assert (type(getattr(curve, name)), getattr(curve, name)) == (float, x / 3)
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(curve, name, 1.0)


def test_a_curve_from_N_0_keeps_its_harvest_and_shows_N_0_first():
    curve = lr.Light.from_initial(0.25, 2, 1, 4, 3, 5, "always")
    assert repr(curve) == (
        "Light.from_initial(N_0=0.25, r=2.0, E=1.0, K=4.0, T=3.0, q=5.0, harvest='always')"
    )


def test_the_limits_themselves_are_allowed():
    for curve in lr.Light(q=1e-9), lr.GeneralizedLogistic(nu=1e9):
        assert needed_constant("value", curve, 0, curve(0)) <= 1
    assert lr.Light.from_initial(r=1e6, T=1e6).N_T == 1
    assert np.isfinite(lr.convergence_rate(lr.Definition1(E=2.0**996), 3))
    with pytest.raises(lr.InputError, match="at most"):
        lr.Light.from_initial(r=1, T=1e12 + 1)


@pytest.mark.parametrize("function", [lr.period_doublings, lambda nu: lr.lyapunov_exponent(1, nu)])
def test_a_negative_nu_is_refused(function):
    with pytest.raises(lr.InputError, match=r"^nu must be at least 0"):
        function(-1e-9)


def test_help_shows_the_true_signature_of_a_function_in_decimal_arithmetic():
    assert list(inspect.signature(quota_equilibria).parameters) == ["curve", "H"]
    assert quota_equilibria(curve=lr.Light(), H=0.1875) == ((0.25, False), (0.75, True))
