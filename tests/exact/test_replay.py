"""`train` against the mpmath replay, and the replay against steps worked by hand."""

import math

import mpmath
import numpy as np
import pytest

import light_ref as lr
from light_ref import exact
from light_ref.learning import DivergenceError

RANDOM = np.random.default_rng(3)
X = RANDOM.normal(size=(7, 2))
Y = np.array([0, 1, 1, 0, 1, 0, 1])
HARVESTED = lr.Light(r=2, E=0.3, T=0.25, N_T=0.4)
LOSS = lr.CrossEntropy(HARVESTED)


def assert_same_run(loss=LOSS, **options):
    options = {"batch_size": 3, "epochs": 3, "seed": 5, "optimizer": lr.SGD(0.1)} | options
    run = lr.train(X, Y, loss, record="weights", **options)
    twin = exact.replay(X, Y, loss, dps=30, **options)
    assert len(twin.trajectory) == options["epochs"]
    for network, parameters in zip(run.history.weights, twin.trajectory, strict=True):
        for got, expected in zip(network.parameters, parameters, strict=True):
            np.testing.assert_allclose(got, expected.astype(float), rtol=1e-11, atol=0)
    np.testing.assert_allclose(run.history.loss, np.array(twin.loss, float), rtol=1e-11)
    np.testing.assert_allclose(run.network.logits(X), twin.network.logits(X), rtol=1e-11)


@pytest.mark.parametrize("hidden", [(), (3,), (3, 2), (2, 4, 3)])
@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("reduction", ["mean", "sum"])
def test_layers_with_a_short_last_batch(hidden, bias, reduction):
    assert_same_run(hidden=hidden, bias=bias, reduction=reduction)


@pytest.mark.parametrize("convention", ["keras2", "keras3", "torch", "optax"])
@pytest.mark.parametrize("kind", [lr.SGD, lr.Adam, lr.Adagrad, lr.RMSprop, lr.Adadelta])
def test_optimizers_on_a_schedule(kind, convention):
    # A large ε and a changing rate are what tell the conventions apart.
    extra = {"momentum": 0.8} if kind is lr.SGD else {"epsilon": 0.01}
    optimizer = kind(lambda step: 0.2 / (1 + step), convention=convention, **extra)
    assert_same_run(hidden=(2,), optimizer=optimizer, epochs=2)


@pytest.mark.parametrize("convention", ["keras2", "keras3", "torch", "optax"])
@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (lr.SGD, {"momentum": 0.8, "nesterov": True}),
        (lr.Adam, {"amsgrad": True, "beta_2": 0.5, "epsilon": 0.01}),
        (lr.AdamW, {}),
        (lr.RMSprop, {"momentum": 0.8, "centered": True, "epsilon": 0.01}),
        (lr.Adagrad, {}),
        (lr.Adadelta, {}),
    ],
)
def test_every_option_with_weight_decay(kind, options, convention):
    optimizer = kind(lambda n: 0.2 / (1 + n), convention=convention, weight_decay=0.1, **options)
    assert_same_run(optimizer=optimizer, epochs=2)


def test_a_subclass_is_not_taken_for_its_parent():
    class SignSGD(lr.SGD):
        def change(self, g, slots, eta, t):
            return -eta * np.sign(g)

    with pytest.raises(lr.InputError, match="no twin of SignSGD"):
        exact.replay(X, Y, LOSS, optimizer=SignSGD(), epochs=1)


@pytest.mark.parametrize(
    "loss",
    [
        lr.CrossEntropy(HARVESTED.replace(q=math.inf), clip=0.2),
        lr.LogMargin(HARVESTED.replace(q=2.5)),
        lr.Deficit(lr.Definition1(r=2, E=0.3)),
    ],
    ids=repr,
)
def test_losses(loss):
    assert_same_run(loss, hidden=(3,), shuffle=False)


def test_full_batch_from_a_given_start_with_the_other_label_positive():
    init = lr.Network([[[0.5, -1], [0.25, 2]], [[1], [-0.5]]], [[0.1, 0.2], [0.3]])
    assert_same_run(init=init, batch_size=None, positive=0)


def test_one_step_by_hand_keeps_every_digit():
    init = lr.Network([[[0.5]], [[2.0]]])
    sigmoid = lr.CrossEntropy(lr.Light())
    twin = exact.replay([[1], [3]], [1, 0], sigmoid, init=init, optimizer=lr.SGD(0.25), epochs=1)
    with mpmath.workdps(70):
        pull = (mpmath.sigmoid(1) - 1 + 3 * mpmath.sigmoid(3)) / 2  # the slope in w₁w₂
        expected = 0.5 - pull * 2 / 4, 2 - pull * 0.5 / 4
        for array, weight in zip(twin.parameters, expected, strict=True):
            assert type(array[0, 0]) is mpmath.mpf
            assert abs(array[0, 0] - weight) < 1e-49


def test_a_diverging_run_names_the_step_that_train_names():
    options = {"optimizer": lr.SGD(50), "batch_size": 1, "epochs": 5, "shuffle": False}
    loss = lr.CrossEntropy(lr.Light(r=8, q=math.inf))
    with pytest.raises(DivergenceError) as expected:
        lr.train(X, Y, loss, **options)
    with pytest.raises(DivergenceError) as got:
        exact.replay(X, Y, loss, **options)
    assert str(got.value) == str(expected.value)


def test_slopes_too_small_for_an_mpf_move_nothing():
    init = lr.Network([[[1e6]]])
    loss = lr.Deficit(lr.Light(q=math.inf))
    twin = exact.replay([[-1], [1]], [1, 0], loss, init=init, epochs=2)
    assert twin.parameters[0][0, 0] == 1e6
    assert twin.loss == [1, 1]


def test_limits():
    with pytest.raises(lr.InputError, match="fewer epochs, rows or weights"):
        exact.replay(X, Y, LOSS, hidden=(100,))
    with pytest.raises(lr.InputError, match="dps must be at most 500"):
        exact.replay(X, Y, LOSS, epochs=1, dps=501)
