"""What `train` and `train_many` promise their callers."""

import copy
import inspect
import itertools
import math
import pickle
import pydoc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

import light_ref as lr
from light_ref.learning import jobs, training

LOGISTIC = lr.CrossEntropy(lr.Light())
X = np.random.default_rng(0).normal(size=(80, 2))
Y = X @ [1, -2] > 0.5
INIT = lr.Network.glorot(2, (3,), seed=5)


def test_the_defaults():
    spelled_out = {"hidden": (), "optimizer": lr.SGD(0.01), "batch_size": 75, "epochs": 1500}
    spelled_out |= {"reduction": "mean", "bias": True, "shuffle": True, "seed": 0}
    expected = lr.train(X, Y, LOGISTIC, **spelled_out)
    assert expected.history.accuracy[-1] > 0.95 and expected.diverged is None
    for run in lr.train(X, Y, LOGISTIC), *lr.train_many(X, Y, [LOGISTIC]):
        assert_equal(run.network.parameters, expected.network.parameters)
        assert run.history.test_loss is run.history.margins is run.history.weights is None


def test_predictions_are_in_the_labels_given():
    y = np.where(Y, "ill", "well")
    for positive, sign in (None, -1), ("ill", 1):
        run = lr.train(X, y, LOGISTIC, optimizer=lr.SGD(1), epochs=20, positive=positive)
        assert run.predict([[3, -3], [-3, 3]]).tolist() == ["ill", "well"]
        assert np.sign(run.network.logits([[3, -3]])) == sign


def test_cross_entropy_predicts_where_its_curve_passes_one_half():
    identity = lr.Network([[[1.0]]])
    curve, z = lr.Light(T=2), [[-1], [1], [3]]
    for loss, expected in (lr.CrossEntropy(curve), [0, 0, 1]), (lr.LogMargin(curve), [0, 1, 1]):
        run = lr.train(z, expected, loss, init=identity, optimizer=lr.SGD(0), epochs=1)
        assert run.predict(z).tolist() == expected and run.history.accuracy == [1]


@pytest.mark.parametrize(
    ("interval", "expected"),
    [
        ((0, np.inf), [0, 0, 0, 1, 1, 1]),
        ((0, 2), [0, 0, 0, 1, 0, 0]),
        ((-np.inf, 1), [1, 1, 1, 0, 0, 0]),
        ((np.inf, -np.inf), [0] * 6),
    ],
)
def test_the_positive_interval_is_open_but_holds_a_logit_that_overflows(interval, expected):
    class Custom(lr.LogMargin):
        positive_interval = interval

    options = {"init": lr.Network([[[2.0]]]), "epochs": 0, "allow_constant": True}
    run = lr.train([[0], [1]], [0, 1], Custom(lr.Light()), **options)
    assert run.predict([[-1e308], [-0.5], [0], [0.5], [1], [1e308]]).tolist() == expected


def test_the_seed_gives_the_start_and_the_shuffle():
    start = lr.train(X, Y, LOGISTIC, hidden=(3,), seed=5, epochs=0)
    assert_equal(start.network.parameters, INIT.parameters)
    assert start.history.loss.shape == (0,)
    for shuffle in True, False:
        seeds = {"seed": [1, 2], "shuffle": shuffle, "epochs": 1}
        one, two = lr.train_many(X, Y, [LOGISTIC] * 2, INIT, **seeds)
        assert (one.history.loss != two.history.loss) == shuffle


def test_nothing_given_is_modified_or_shared():
    given = X.copy(), Y.copy(), copy.deepcopy(INIT)
    for optimizer, epochs in itertools.product([lr.SGD(), lr.Adam()], [0, 2]):
        run = lr.train(*given[:2], LOGISTIC, (3,), optimizer, epochs=epochs, init=given[2])
        for parameter in run.network.parameters:
            parameter += 1
        assert_equal((*given[:2], given[2].parameters), (X, Y, INIT.parameters))


def test_the_layout_and_type_of_x_do_not_matter():
    whole = np.random.default_rng(1).integers(-3, 4, size=(80, 40))
    forms = [whole.astype(float), np.asfortranarray(whole, np.float32), whole.tolist()]
    losses = [lr.train(form, Y, LOGISTIC, epochs=3).history.loss for form in forms]
    assert_equal(losses[1:], [losses[0]] * 2)


def test_a_run_survives_pickling():
    run = lr.train(X, Y, LOGISTIC, epochs=2, record="margins")
    assert_array_equal(pickle.loads(pickle.dumps(run)).predict(X), run.predict(X))
    assert repr(run.history) == "<History of 2 epochs: loss, accuracy, balanced_accuracy, margins>"
    assert pickle.loads(pickle.dumps(lr.DivergenceError(7))).step == 7
    assert lr.DivergenceError(7).args == (7,)


@settings(max_examples=15)
@given(r=st.floats(0.1, 16), eta=st.floats(1e-4, 0.01), seed=st.integers(0, 99))
def test_rate_r_is_the_sigmoid_with_step_r_squared_eta(r, eta, seed):
    start = lr.Network.glorot(2, seed=seed)
    scaled = lr.Network.from_parameters([r * p for p in start.parameters], bias=True)
    light, sigmoid = lr.train_many(
        X,
        Y,
        [lr.CrossEntropy(lr.Light(r=r)), LOGISTIC],
        [start, scaled],
        optimizer=[lr.SGD(eta), lr.SGD(r * r * eta)],
        batch_size=30,
        epochs=4,
    )
    assert_allclose(light.history.loss, sigmoid.history.loss, rtol=1e-12)
    assert_allclose(r * light.network.logits(X), sigmoid.network.logits(X), atol=1e-12)


def test_arguments_for_each_run():
    both = {"hidden": [(), (4, 2)], "test": [None, (X[:5], Y[:5])], "seed": np.array([3, 4])}
    runs = lr.train_many(
        np.array([X, -X]), np.array([Y, ~Y]), iter([LOGISTIC] * 2), epochs=1, **both
    )
    assert [run.network.widths for run in runs] == [(2, 1), (2, 4, 2, 1)]
    assert runs[0].history.test_loss is None
    alone = lr.train(-X, ~Y, LOGISTIC, (4, 2), seed=4, epochs=1, test=(X[:5], Y[:5]))
    assert_equal(vars(runs[1].history), vars(alone.history))
    assert lr.train_many(X, Y, []) == []


def test_a_vector_of_losses_gives_a_run_for_each():
    r, E, q = [1, 2, 3], [0, 0.5, 0.1], [1, math.inf, 2]
    runs = lr.train_many(X, Y, lr.LogMargin(lr.Light(r=r, E=E, q=q)), seed=[3, 4, 5], epochs=3)
    assert len(runs) == 3
    for i, run in enumerate(runs):
        loss = lr.LogMargin(lr.Light(r=r[i], E=E[i], q=q[i]))
        assert run.loss == loss
        assert_equal(vars(run.history), vars(lr.train(X, Y, loss, seed=3 + i, epochs=3).history))


def test_one_run_refuses_an_array_of_losses_even_if_it_would_broadcast():
    losses = lr.CrossEntropy(lr.Light(r=np.linspace(1, 2, len(X))))
    for attempt in (
        lambda: lr.train(X, Y, losses),
        lambda: lr.train_many(X, Y, [losses]),
        lambda: lr.learning.descend(INIT, X, Y, losses, lr.SGD(), batch_size=None),
        lambda: lr.learning.gradients(INIT, X, Y, losses),
    ):
        with pytest.raises(lr.InputError, match=r"array of shape \(80,\).* train_many"):
            attempt()


@pytest.mark.parametrize("name", [n for n in lr.learning.__all__ if callable(vars(lr.learning)[n])])
def test_help_is_legible(name):
    thing = getattr(lr.learning, name)
    assert "_SupportsArray" not in pydoc.render_doc(thing)  # ArrayLike, spelled out
    if inspect.isfunction(thing):
        assert thing.__doc__ and len(str(inspect.signature(thing))) < 900


def test_one_init_may_stand_beside_a_seeded_start():
    runs = lr.train_many(X, Y, [LOGISTIC] * 2, [None, INIT], epochs=0, bias=True)
    assert [run.network.widths for run in runs] == [(2, 1), (2, 3, 1)]
    assert lr.train(X, Y, LOGISTIC, init=lr.Network(INIT.weights), epochs=1).network.biases is None


@pytest.mark.parametrize("q", [1, math.inf])
def test_a_curve_that_never_passes_one_half(q):
    loss = lr.CrossEntropy(lr.Light.predefined(2, N_T=0.2, q=q))
    for train in lambda: lr.train(X, Y, loss), lambda: lr.train_many(X, Y, [LOGISTIC, loss]):
        with pytest.raises(lr.InputError, match=r"same class.*margin loss.*allow_constant=True"):
            train()
    history = lr.train(X, Y, loss, epochs=1, allow_constant=True).history
    assert (history.accuracy, history.balanced_accuracy) == ((~Y).mean(), 0.5)


@pytest.mark.parametrize("interval", [(1, 1), (-np.inf, np.inf)])
def test_any_constant_classifier_is_refused(interval):
    class Constant(lr.LogMargin):
        positive_interval = interval

    with pytest.raises(lr.InputError, match="same class"):
        lr.train(X, Y, Constant(lr.Light()))


def with_cell(value):
    return np.where(np.arange(160).reshape(80, 2) == 7, value, X)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"X": with_cell(np.nan)}, "X has nan in row 3, column 1; impute"),
        ({"X": with_cell(-np.inf)}, "X has -inf in row 3"),
        ({"X": with_cell(1j)}, "X is complex"),
        ({"X": X.astype(str)}, "X must hold real numbers"),
        ({"X": X[:, 0]}, r"X must have a row .* not the shape \(80,\)"),
        ({"X": X[:, :0]}, "X must have a row"),
        ({"X": X[1:]}, r"X has 79 rows and y has the shape \(80,\)"),
        ({"y": np.arange(80) % 3}, "y must hold two labels"),
        ({"positive": "yes"}, "positive must be one of False, True"),
        ({"loss": lr.Light()}, "loss must be a loss such as"),
        ({"optimizer": lr.Adam}, "optimizer must be one such as"),
        ({"hidden": 100}, "hidden must list the widths"),
        ({"batch_size": 0}, "batch_size must be at least 1"),
        ({"epochs": -1}, "epochs must be at least 0"),
        ({"epochs": 1e3}, "epochs must be a whole number"),
        ({"epochs": 10**12}, "the results would take 52,154 GiB, past the limit of 8 GiB"),
        ({"epochs": 1500, "hidden": (1000, 1000), "record": ["weights"]}, "would take 11 GiB"),
        ({"reduction": "max"}, "reduction must be one of"),
        ({"shuffle": "no"}, "shuffle must be one of"),
        ({"bias": "no", "init": INIT}, "bias must be one of"),
        ({"seed": None}, "seed must be a whole number"),
        ({"record": ["loss"]}, "record must be one of 'margins', 'weights', not 'loss'"),
        ({"record": True}, "record must be one of"),
        ({"test": X}, "test must be a pair"),
        ({"test": (X, Y, Y)}, "test must be a pair"),
        ({"test": (X[:, :1], Y)}, "the X of test has 1 columns, but the network takes 2"),
        ({"test": (X, Y[1:])}, "the X of test has 80 rows and the y of test has"),
        ({"test": (X[:0], Y[:0])}, "the X of test has no rows"),
        ({"test": (X, Y + 1)}, "the y of test holds 2, which is not one of the training labels"),
        ({"init": INIT.weights}, "init must be a Network"),
        ({"init": lr.Network.glorot(3)}, "init takes 3 features, but X has 2"),
        ({"init": INIT, "hidden": (4,)}, r"init has the hidden widths \(3,\)"),
        ({"init": INIT, "bias": False}, "init has biases"),
        ({"init": lr.Network([[[1], [np.inf]]])}, "init holds NaN or infinity"),
    ],
)
def test_bad_input(changes, message):
    with pytest.raises(lr.InputError, match=message):
        lr.train(**{"X": X, "y": Y, "loss": LOGISTIC, "epochs": 1} | changes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"losses": LOGISTIC}, "losses must be a list"),
        ({"losses": lr.LogMargin(lr.Light(r=[[1, 2]]))}, r"losses has the shape \(1, 2\)"),
        ({"losses": lr.LogMargin(lr.Light(r=np.ones(100_001)))}, "past the limit of 100,000 runs"),
        ({"losses": itertools.repeat(LOGISTIC)}, "losses is past the limit of 100,000 runs"),
        ({"X": [X]}, "^X is nested .* 1 entries for 2 losses"),
        ({"y": Y[:, None]}, "^y is nested .* 80 entries"),
        ({"inits": [INIT]}, "^inits is nested"),
        ({"hidden": [(1,)]}, "^hidden is nested"),
        ({"optimizer": [lr.SGD()] * 3}, "^optimizer is nested"),
        ({"seed": range(3)}, "^seed is nested"),
        ({"test": [(X, Y)]}, "^test is nested"),
        ({"optimizer": "adam"}, "optimizer must be one such as"),
    ],
)
def test_bad_input_for_many(changes, message):
    with pytest.raises(lr.InputError, match=message):
        lr.train_many(**{"X": X, "y": Y, "losses": [LOGISTIC] * 2, "epochs": 1} | changes)


def test_the_limits_themselves_are_allowed(monkeypatch):
    monkeypatch.setattr(training, "MAX_RUNS", 2)
    monkeypatch.setattr(jobs, "MAX_RESULT_BYTES", 2 * 8 * (3 * 3 + 7 * 2))
    assert len(lr.train_many(X, Y, [LOGISTIC] * 2, epochs=2, record=["weights"])) == 2
    monkeypatch.setattr(jobs, "MAX_RESULT_BYTES", jobs.MAX_RESULT_BYTES - 1)
    with pytest.raises(lr.InputError, match="the results would take"):
        lr.train_many(X, Y, [LOGISTIC] * 2, epochs=2, record=["weights"])


def test_many_runs_take_positive_and_allow_constant():
    flat = lr.CrossEntropy(lr.Light.predefined(2, N_T=0.2))
    (run,) = lr.train_many(X, Y, [flat], epochs=1, positive=False, allow_constant=True)
    assert run.predict(X).all()  # every row gets the negative class, which is now True
