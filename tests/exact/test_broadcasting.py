"""Arrays of curves, losses, times and labels give what each point gives alone."""

import math

import mpmath
import numpy as np
import pytest

import light_ref as lr
from light_ref import exact

R, Q = [2.0, 4.0], [1, 3, math.inf]
CURVES = lr.Light(r=R, E=0.5, q=np.reshape(Q, (3, 1)))
T = np.reshape([-1.5, 0.25, math.nan, math.inf], (4, 1, 1))


def alone(function):
    """`function(curve, t)` at each point, on curves that were never part of an array."""
    return [[[function(lr.Light(r=r, E=0.5, q=q), t) for r in R] for q in Q] for t in T.flat]


def test_rounded():
    got = exact.rounded("parameter_gradient", CURVES, T, "float32")
    for key, array in got.items():
        expected = alone(lambda c, t, key=key: exact.rounded(f"gradient.{key}", c, t, "float32"))
        np.testing.assert_array_equal(array, np.array(expected), strict=True)


def test_losses_and_labels():
    y = np.reshape([0, 1], (2, 1, 1, 1))
    got = exact.rounded("loss_parameter_gradient", lr.LogMargin(CURVES), T, y=y)["E"]
    for label in (0, 1):
        expected = alone(
            lambda c, z, y=label: exact.rounded("loss_gradient.E", lr.LogMargin(c), z, y=y)
        )
        np.testing.assert_array_equal(got[label], expected)


def test_digits_and_sensitivities():
    assert str(exact.derivative(CURVES, T).tolist()) == str(alone(exact.derivative))
    assert exact.value(CURVES, 0.25).tolist() == alone(exact.value)[1]
    terms = exact.sensitivities("log", CURVES, 0.25)["r"]
    assert terms.tolist() == alone(lambda c, t: exact.sensitivities("log", c, t)["r"])[1]


def test_the_functions_of_the_parameters():
    curves = lr.Light(r=[2, 4], E=1)
    assert exact.equilibrium(curves).tolist() == [0.5, 0.75]
    assert exact.sustainable_yield(curves, [[1], [2]]).tolist() == [[0.5, 0.75], [0, 1]]
    assert exact.msy(curves).H.tolist() == exact.rounded("msy", curves)["H"].tolist() == [0.5, 1]
    assert exact.logistic_map([["1/2"], [0.25]], [2, 4]).tolist() == [[0.5, 1], [0.375, 0.75]]
    steps = exact.growing_step_size(lr.GrowingLoss(lr.GeneralizedLogistic(r=[1, 2])), 1, dps=15)
    assert steps.tolist() == [mpmath.log(2), 2 * mpmath.log(2)]


def test_no_curves():
    got = exact.rounded("parameter_gradient", lr.Light(r=np.ones((0, 1))), [1, 2])
    assert got["r"].shape == (0, 2)


def test_refusals():
    with pytest.raises(lr.InputError, match=r"curve has shape \(3, 2\) and t has shape \(5,\)"):
        exact.rounded("value", CURVES, np.zeros(5))
    with pytest.raises(lr.InputError, match="pass a single curve"):
        exact.equilibria(CURVES)
