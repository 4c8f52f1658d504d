import math

import numpy as np
import pytest
from pytest import approx

import light_ref as lr
from light_ref.printed import A, Eq11Loss

CURVE = lr.Definition1(r=0.9, E=0.1, K=0.8, T=0.4, N_T=0.2, q=2)
X, Y = [[0.5], [-0.5]], [1, 0]
PLAIN = {"init": lr.Network([[[0.0]]]), "batch_size": None, "optimizer": lr.SGD(1)}


@pytest.mark.parametrize("epsilon", [None, 0.6])
def test_training_takes_the_steps_of_the_printed_eq10(epsilon):
    theta = [0.0]
    for _ in range(20):
        theta = A.eq10(theta, [[0.5], [0.5]], eta=1, **CURVE.parameters, epsilon=epsilon)
    loss = Eq11Loss(CURVE.replace(epsilon=epsilon))
    run = lr.train(X, Y, loss, epochs=20, reduction="sum", **PLAIN)
    assert run.network.collapsed()[0] == approx(theta, rel=1e-13)


def test_as_printed_it_learns_the_wrong_labels_and_flipped_the_right_ones():
    curve = lr.Definition1(q=math.inf)
    wrong = lr.train(X, Y, Eq11Loss(curve), epochs=1000, **PLAIN)
    assert wrong.network.collapsed()[0] == approx([-5.30], abs=0.005)
    assert wrong.predict(X).tolist() == [0, 1]
    assert lr.train(X, Y, Eq11Loss(curve, flip_sign=True), **PLAIN).predict(X).tolist() == Y


@pytest.mark.parametrize("flip_sign", [False, True])
@pytest.mark.parametrize("epsilon", [None, 0.6])
def test_the_slope_is_the_derivative_of_the_value(flip_sign, epsilon):
    loss = Eq11Loss(CURVE.replace(epsilon=epsilon), flip_sign)
    z, y = np.array([-1, 0.3, 2]), [1, 0, 1]
    quotient = (loss(z + 1e-5, y) - loss(z - 1e-5, y)) / 2e-5
    assert loss.derivative(z, y) == approx(quotient, rel=1e-8)
    assert loss(np.inf if flip_sign else -np.inf, 1) == 0


def test_stacked_equals_single():
    curves = [CURVE, CURVE.replace(r=2, T=0), CURVE.replace(q=1), CURVE.replace(epsilon=0.5)]
    losses = [Eq11Loss(curve, flip) for curve in curves for flip in (False, True)]
    for loss, run in zip(losses, lr.train_many(X, Y, losses, epochs=5), strict=True):
        assert run.history.loss == approx(lr.train(X, Y, loss, epochs=5).history.loss, rel=1e-14)


def test_it_refuses_another_curve():
    with pytest.raises(lr.InputError, match="curve must be a Definition1"):
        Eq11Loss(lr.Light())
