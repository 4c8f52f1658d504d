"""Results do not depend on NumPy's error state, and training leaves the process as it was."""

import math
import threading

import numpy as np
import pytest
from numpy.testing import assert_equal

import light_ref as lr
from light_ref.learning import descend, gradients, step

X = np.random.default_rng(0).normal(size=(30, 2))
Y = X.sum(axis=1) > 0
LOGISTIC, GOMPERTZ = (lr.CrossEntropy(lr.Light(r=8, q=q)) for q in (1, math.inf))
TINY, HUGE = (lr.Network([np.full((2, 2), w), np.full((2, 1), w)]) for w in (1e-200, 1e200))
FAR = lr.Network([[[90.0], [90.0]]])  # its slopes underflow
OPTIONS = {"hidden": (20,), "epochs": 5, "record": ["margins"], "test": (X, Y)}


def outcome(run):
    return run.diverged, run.network.parameters, vars(run.history)


CALLS = {
    "train": lambda: outcome(lr.train(X * 1e-200, Y, LOGISTIC, optimizer=lr.Adam(), **OPTIONS)),
    "train_many": lambda: [
        outcome(run) for run in lr.train_many(X * 100, Y, [LOGISTIC, GOMPERTZ], **OPTIONS)
    ],
    "predict": lambda: lr.train(X, Y, LOGISTIC, init=TINY, epochs=1).predict(X * 1e-200),
    "growing_descent": lambda: lr.growing_descent(X * 30, Y, nu=0, a=0.1, epochs=20).held_out,
    "growing_descent, far": lambda: lr.growing_descent(X * 1000, Y, epochs=20).held_out,
    "descend": lambda: descend(FAR, X, Y, LOGISTIC, lr.RMSprop(), epochs=2).parameters,
    "step": lambda: step(HUGE, None, X, Y, LOGISTIC, lr.SGD())[0].parameters,
    "gradients": lambda: gradients(TINY, X * 1e-200, Y, LOGISTIC),
    "update": lambda: lr.Adam().update([[1e-200, 1e200]], lr.Adam().init([[0, 0]]))[0],
    "collapsed": lambda: [TINY.collapsed(), HUGE.collapsed(), HUGE.logits(X)],
    "max_margin": lambda: [
        (best := lr.max_margin([[1, 1e-200], [2, 1], [1e130, 1e-300]])).theta,
        best.residual,
        best.gap([[0, 0], [1, 1e-320]]),
        best.direction_error([1, 1e-190]),
    ],
}


@pytest.mark.parametrize("name", CALLS)
def test_the_same_result_when_numpy_raises_on_every_flag(name):
    with np.errstate(all="ignore"):
        expected = CALLS[name]()
    with np.errstate(all="raise"):
        result = CALLS[name]()
        assert set(np.geterr().values()) == {"raise"}
    assert_equal(result, expected)


def test_training_starts_no_thread_and_draws_no_global_random_number(monkeypatch):
    monkeypatch.setattr(threading.Thread, "start", lambda _: pytest.fail("a thread was started"))
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    rows, before = np.random.default_rng(0).normal(size=(1_000_000, 1)), np.random.get_state()
    lr.train(rows, rows[:, 0] > 0, LOGISTIC, batch_size=None, epochs=1)
    assert_equal(np.random.get_state(), before)
