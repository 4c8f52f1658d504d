"""The exact twin of the printed eq. 11, against the printed formula and against training."""

import math

import mpmath
import numpy as np
import pytest

import light_ref as lr
from light_ref import exact, printed

CURVE = lr.Definition1(r=0.9, E=0.1, T=1, N_T=0.2, q=2)


@pytest.mark.parametrize("flip_sign", [False, True])
def test_the_twin_has_the_printed_slope_and_replays_training(flip_sign):
    loss = printed.Eq11Loss(CURVE, flip_sign)
    with mpmath.workdps(60):
        slope = printed.A.eq11(mpmath.mpf(-0.5), **CURVE.parameters)
        got = exact.loss_derivative(loss, 0.5, -1)
        assert abs(got - (slope if flip_sign else -slope)) < 1e-50
    X, y = [[0.5, 1], [-1, 0.2], [2, -1]], [1, 0, 1]
    options = {"hidden": (2,), "epochs": 4, "reduction": "sum", "optimizer": lr.SGD(0.1)}
    run, twin = lr.train(X, y, loss, **options), exact.replay(X, y, loss, **options)
    np.testing.assert_allclose(run.network.logits(X), twin.network.logits(X), rtol=1e-11)
    np.testing.assert_allclose(run.history.loss, np.array(twin.loss, float), rtol=1e-11)


@pytest.mark.parametrize(("flip_sign", "sign"), [(False, 1), (True, -1)])
def test_overflow_keeps_its_sign(flip_sign, sign):
    loss = printed.Eq11Loss(CURVE.replace(E=9), flip_sign)  # c > 0, so the curve falls from ∞
    assert exact.rounded("loss", loss, -1e308, y=1) == sign * math.inf
    assert exact.rounded("loss_derivative", loss, -1e308, y=1) == -sign * math.inf
