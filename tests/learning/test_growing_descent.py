import itertools
import math

import numpy as np
import pytest
from pytest import approx

import light_ref as lr
from light_ref.learning import candidate_rates
from light_ref.learning.split import stratified_split

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(60, 3))
Y = np.where(X @ [1, -2, 0.5] + RANDOM.normal(size=60) > 0, "yes", "no")


def weights(run):
    return np.append(*run.network.collapsed())


@pytest.mark.parametrize(("nu", "k"), [(1, 1), (0, 2), (0.5, 3)])
def test_the_steps_are_the_papers_corrected(nu, k):
    a, b, P_0, r, eta = 0.1, 0.9, 0.3, 2.5, 0.002
    theta, signed = np.array([0.1, 0.2, -0.3]), X * np.where(Y == "yes", 1, -1)[:, None]
    options = {"init": lr.Network([theta[:, None]]), "batch_size": None, "reduction": "sum"}
    for step in range(4):
        decay = np.exp(-r * signed @ theta)
        mapped = u = (1 + (4**nu - 1) * decay) ** (-1 / nu) if nu else 0.25**decay
        for _ in range(k):
            mapped = -r * mapped * ((mapped**nu - 1) / nu if nu else np.log(mapped))
        weight = (b - a) * mapped / (a + (b - a) * u)
        theta = theta + (b - a) * math.log(4) * (3 / (1 + step)) * eta * weight @ signed
    options |= {"schedule": lambda step: 3 / (1 + step), "epochs": 4}
    run = lr.growing_descent(X, Y, a=a, b=b, nu=nu, P_0=P_0, k=k, r=r, eta=eta, **options)
    assert run.network.collapsed()[0] == approx(theta, rel=1e-12)
    assert (run.r, run.held_out) == (r, {})


@pytest.mark.parametrize(("a", "nu", "k"), [(0, 1, 1), (0.2, 0, 2), (0, 2, 3)])
def test_it_matches_the_exact_replay(a, nu, k):
    options = {"hidden": (2,), "batch_size": 4, "epochs": 2, "seed": 3}
    run = lr.growing_descent(X[:10], Y[:10], a=a, nu=nu, k=k, r=2.5, **options)
    loss = lr.GrowingLoss(lr.GeneralizedLogistic(2.5, a, 1, (1 + a) / 2, nu), k)
    step = lr.SGD(float(lr.exact.growing_step_size(loss, 0.01)))
    replay = lr.exact.replay(X[:10], Y[:10], loss, optimizer=step, **options)
    assert weights(run) == approx(weights(replay), rel=1e-13)


@pytest.mark.parametrize("start", [{"hidden": (2,)}, {"init": lr.Network.glorot(3, seed=9)}])
def test_r_is_chosen_on_held_out_rows_and_then_trains_on_all(start):
    options = {"epochs": 30, "eta": 0.5, "seed": 4, "batch_size": 16, "shuffle": False} | start
    run = lr.growing_descent(X, Y, r=[4, 0.05, 1], validation_fraction=0.3, **options)
    fit, held = stratified_split(Y == "yes", 0.3, seed=4)
    expected, y = {}, np.where(Y[held] == "yes", 1, -1)
    for r in (0.05, 1, 4):
        trial = lr.growing_descent(X[np.sort(fit)], Y[np.sort(fit)], r=r, **options)
        expected[r] = np.logaddexp(0, -r * y * trial.network.logits(X[held])).mean()
    assert run.held_out == approx(expected, rel=1e-10)
    assert run.r == min(expected, key=expected.get) != 0.05
    assert weights(run).tolist() == weights(lr.growing_descent(X, Y, r=run.r, **options)).tolist()


def test_the_test_rows_play_no_part():
    flipped = (X, np.where(Y == "yes", "no", "yes"))
    plain = lr.growing_descent(X, Y, epochs=20)
    tested = lr.growing_descent(X, Y, epochs=20, test=flipped, record=["margins"])
    assert (tested.r, tested.held_out) == (plain.r, plain.held_out)
    assert tuple(plain.held_out) == candidate_rates()
    assert plain.held_out == lr.growing_descent(X, Y, epochs=20, validation_fraction=0.2).held_out
    assert tested.history.test_accuracy == approx(1 - plain.history.accuracy)
    assert tested.history.margins.shape == (20,)


def test_positive_chooses_the_sign():
    options = {"epochs": 9, "init": lr.Network([np.zeros((3, 1))])}
    usual = lr.growing_descent(X, Y, **options)
    other = lr.growing_descent(X, Y, positive="no", **options)
    assert weights(other) == approx(-weights(usual))
    assert (other.predict(X) == usual.predict(X)).all()


def test_the_candidates_keep_to_the_papers_range_and_the_maps():
    assert candidate_rates() == approx(np.geomspace(2**-3.5, 4, 12))
    tops = [candidate_rates(nu, k)[-1] for nu, k in ((0, 1), (0, 2), (0.5, 2), (1, 2), (2, 2))]
    assert tops == approx([4, math.e, 3.375, 4, 4])
    assert max(lr.growing_descent(X, Y, nu=0, k=2, epochs=1).held_out) == math.e


def test_a_candidate_that_diverges_loses():
    run = lr.growing_descent(X, Y, nu=0, r=[0.1, 50], epochs=20)
    assert (run.r, run.held_out[50]) == (0.1, math.inf)
    with pytest.raises(lr.DivergenceError):
        lr.growing_descent(X, Y, nu=0, r=[40, 50], epochs=20)


def test_the_fewest_rows_from_which_r_can_be_chosen():
    assert lr.growing_descent(X[:4], [0, 0, 1, 1], epochs=1).r in candidate_rates()
    for y in ([0, 1, 1, 1], [0, 0, 0, 1]):
        with pytest.raises(lr.InputError, match="two rows of each label"):
            lr.growing_descent(X[:4], y)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"r": "best"}, "r must be one of 'auto'"),
        ({"r": []}, "r must be a rate, a flat list"),
        ({"r": [[1, 2]]}, "r must be a rate, a flat list"),
        ({"r": [1, -1]}, "r must be above 0"),
        ({"r": 4.5, "k": 2}, "r must be at most 4.0"),
        ({"k": 0}, "k must be at least 1"),
        ({"a": 2}, "must have a < b"),
        ({"validation_fraction": 1}, "validation_fraction must be below 1"),
        ({"validation_fraction": 0}, "validation_fraction must be above 0"),
        ({"optimizer": lr.Adam()}, "each option of growing_descent must be one of"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(lr.InputError, match=message):
        lr.growing_descent(X, Y, **arguments)


def test_if_every_candidate_diverges_the_error_has_the_last_step():
    options = {"nu": 0, "epochs": 20, "shuffle": False, "positive": "no", "eta": 0.002}
    fit = np.sort(stratified_split(Y == "no")[0])
    steps = []
    for rows, r in (fit, 12), (fit, 50), (slice(None), [12, 50]):
        with pytest.raises(lr.DivergenceError) as error:
            lr.growing_descent(X[rows], Y[rows], r=r, **options)
        steps.append(error.value.step)
    assert steps[2] == max(steps[:2])


def test_positive_also_holds_while_r_is_chosen():
    options = {"epochs": 3, "init": lr.Network([np.ones((3, 1))])}
    named = lr.growing_descent(X, Y, positive="no", **options)
    assert named.held_out == lr.growing_descent(X, Y == "no", **options).held_out


def test_a_score_that_overflows_is_infinite_and_prints_no_warning():
    far = {"init": lr.Network([np.full((3, 1), 1e300)]), "epochs": 0}
    assert lr.growing_descent(1e7 * abs(X), Y, r=[4], **far).held_out == {4: math.inf}


def test_a_rate_that_diverges_only_on_all_the_rows_gives_way_to_the_next_best():
    X = np.random.default_rng(4).normal(size=(400, 2))
    y = X.sum(axis=1) > 0
    with pytest.raises(lr.DivergenceError):
        lr.growing_descent(X, y, nu=0, seed=4, r=4)
    run = lr.growing_descent(X, y, nu=0, seed=4)
    assert (run.predict(X) == y).mean() > 0.99
    assert run.held_out[4] == math.inf and run.r == min(run.held_out, key=run.held_out.get)


@pytest.mark.parametrize("seed", range(8))
def test_gompertz_finds_a_rate_on_features_that_are_not_standardised(seed):
    X = 3 * np.random.default_rng(seed).normal(size=(400, 2))
    y = X.sum(axis=1) > 0
    run = lr.growing_descent(X, y, nu=0, seed=seed, epochs=100, history=False)
    assert run.history is None and (run.predict(X) == y).mean() > 0.95


@pytest.mark.parametrize("rates", [np.linspace(1, 2, 10**6), range(1, 10**12), itertools.count(1)])
def test_too_many_rates_are_refused_before_any_is_tried(rates):
    with pytest.raises(lr.InputError, match="r is past the limit of 100,000 rates"):
        lr.growing_descent(X, Y, r=rates)
