"""Each function of the learning code names a bad argument, and its results are plain values."""

import dataclasses
from fractions import Fraction

import numpy as np
import pytest

import light_ref as lr
from light_ref.learning import Labels, State, candidate_rates

X, Y = [[-2.0], [-1.0], [1.0], [2.0]], [0, 0, 1, 1]
LOGISTIC, GROWING = lr.LogMargin(lr.Light()), lr.GrowingLoss(lr.GeneralizedLogistic())
DATA = {"X": X, "y": Y}
CALLS = [
    (lr.growing_descent, DATA, "X a b nu P_0 k r eta validation_fraction seed"),
    (lr.train, DATA | {"loss": LOGISTIC}, "X batch_size epochs reduction bias shuffle seed"),
    (lr.gradient_flow, DATA | {"loss": LOGISTIC, "t": 1}, "X t tolerance"),
    (lr.max_margin, DATA, "X bias"),
    (lr.safe_step, {"loss": LOGISTIC, "X": X}, "X reduction bias"),
    (GROWING.log_loss, {"z": 0, "y": 1}, "z y"),
    (lr.max_margin(X, Y).gap, {}, "theta"),
    (lr.Network([[[1.0]]]).logits, {}, "X"),
    (lr.Network.glorot, {"n": 1}, "n bias seed"),
    (candidate_rates, {}, "k"),
]


@pytest.mark.parametrize(("function", "good", "names"), CALLS, ids=[call[2] for call in CALLS])
def test_a_complex_argument_is_named(function, good, names):
    for name in names.split():
        with pytest.raises(lr.InputError, match=f"^{name} (is complex|must)"):
            function(**good | {name: 1j})


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: lr.SGD().update([[1j]], State(0, {})), "^gradients is complex"),
        (lambda: lr.Adagrad().update([[1]], State(0, {"v": [[1j]]})), "^state is complex"),
        (lambda: candidate_rates(k=0), "^k must be at least 1"),
        (lambda: lr.Network.glorot(10_000, (10_000,)), "^the number of weights that hidden"),
        (lambda: lr.train(X, Y, LOGISTIC, init={}), "^init must be a Network.* not a dict$"),
        (lambda: lr.train(X, Y, LOGISTIC, test=(X, [Y])), "^the y of test must be a flat list"),
        (lambda: lr.train(X, Y, LOGISTIC, test=([1], [1])), "^the X of test must have a row"),
        (lambda: LOGISTIC(0, range(9)), r"not \[0.0, 1.0, 2.0, 3.0, 4.0\];"),
    ],
)
def test_refusals(attempt, message):
    with pytest.raises(lr.InputError, match=message):
        attempt()


def test_the_settings_of_a_loss_are_kept_as_python_numbers():
    clip = lr.CrossEntropy(lr.Light(), Fraction(1, 3)).clip
    k = lr.GrowingLoss(GROWING.curve, np.int8(2)).k
    assert [(type(x), x) for x in (clip, k)] == [(float, 1 / 3), (int, 2)]


def test_candidates_and_seeds_may_come_in_any_container():
    for rates in iter([1, 2]), {1, 2}:
        assert set(lr.growing_descent(X, Y, r=rates, epochs=1).held_out) == {1, 2}

    class Column:  # as a data frame's column is: an array by conversion, and no Sequence
        ndim = 1

        def __len__(self):
            return 2

        def __array__(self, dtype=None, copy=None):
            return np.array([3, 4])

    runs = lr.train_many(X, Y, [LOGISTIC] * 2, seed=Column(), epochs=0)
    assert runs[1].network.weights == lr.Network.glorot(1, seed=4).weights


def values():
    return [
        *(LOGISTIC, GROWING, lr.CrossEntropy(lr.Light()), lr.Deficit(lr.Light())),
        GROWING.step_size(0.1, abs),
    ]


def results():
    run = lr.train(X, Y, LOGISTIC, epochs=2)
    return [
        *(run, run.history, Labels.of(Y)),
        lr.growing_descent(X, Y, r=1, epochs=2),
        lr.max_margin(X, Y),
        lr.gradient_flow(X, Y, LOGISTIC, [0, 1e-3]),
    ]


def test_losses_and_results_are_frozen():
    for thing in values() + results():
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(thing, dataclasses.fields(thing)[0].name, None)


def test_results_hold_arrays_and_so_compare_by_identity():
    for result in results():
        assert len({result, result, dataclasses.replace(result)}) == 2


def test_the_repr_of_a_run_leaves_out_its_labels():
    assert "Labels" not in repr(lr.train(X, Y, LOGISTIC, epochs=0))
