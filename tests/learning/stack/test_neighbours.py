"""A run has the same bits in any stack as it has alone."""

import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_equal

import light_ref as lr
from light_ref.learning import orders

LOSSES = [
    lr.CrossEntropy(lr.Light()),
    lr.CrossEntropy(lr.Light(r=4.08, E=1, T=0.1)),
    lr.CrossEntropy(lr.Light(r=4, E=4, T=0.1)),
    lr.CrossEntropy(lr.Light(r=8, q=math.inf)),
    lr.CrossEntropy(lr.Light(r=8, E=2, q=math.inf), clip=1e-7),
    lr.CrossEntropy(lr.Light(r=2, q=math.inf), clip=1e-7),
    lr.LogMargin(lr.Light(q=2)),
    lr.LogMargin(lr.Light(r=3, q=0.5)),
    lr.Deficit(lr.Light(r=2, E=0.2)),
]
RULES = [lr.SGD, lambda rate: lr.SGD(rate, 0.9), lr.Adam, lr.Adagrad]
RATES = [0.01, 0.3, lambda step: 0.1 / (1 + step), 1e200]


def dataset(seed, m, n):
    return np.random.default_rng(seed).normal(size=(m, n)), (np.arange(m) + seed) % 3 == 0


DATA = [dataset(0, 21, 2), dataset(1, 21, 2), dataset(2, 17, 2), dataset(3, 21, 1)]


def outcome(run):
    weights = [network.parameters for network in run.history.weights or []]
    return run.diverged, run.network.parameters, vars(run.history) | {"weights": weights}


def together(runs, **options):
    data, losses, hidden, optimizers, seeds, tests = map(list, zip(*runs, strict=True))
    X, y = zip(*data, strict=True)
    own = {"hidden": hidden, "optimizer": optimizers, "seed": seeds, "test": tests}
    return lr.train_many(X, y, losses, allow_constant=True, **own, **options)


def assert_independent(runs, **options):
    for run, stacked in zip(runs, together(runs, **options), strict=True):
        assert_equal(outcome(stacked), outcome(*together([run], **options)))


@st.composite
def calls(draw):
    def few(options):  # one or two of each, so that the runs do meet in stacks
        return st.sampled_from(draw(st.lists(st.sampled_from(options), min_size=1, max_size=2)))

    data = few(DATA)
    parts = few(LOSSES), few([(), (1,), (3, 2), (20,)]), few(RULES), st.sampled_from(RATES)
    drawn = st.tuples(data, *parts, st.integers(0, 2), st.booleans())
    return [
        (pair, loss, hidden, rule(rate), seed, pair if tested else None)
        for pair, loss, hidden, rule, rate, seed, tested in draw(
            st.lists(drawn, min_size=3, max_size=8)
        )
    ]


@settings(max_examples=40)
@given(calls(), st.sampled_from([None, 4, 10]), st.booleans(), st.booleans())
def test_stacked_equals_single(runs, batch_size, shuffle, bias):
    options = {"batch_size": batch_size, "shuffle": shuffle, "bias": bias}
    assert_independent(runs, epochs=2, record=["margins", "weights"], **options)


@pytest.mark.parametrize("shuffle", [True, False])
@pytest.mark.parametrize("streams", [[0, 0, 0], [0, 1, 2], [1, 0, 1, 2, 0]])
@pytest.mark.parametrize(("n", "hidden"), [(3, (100, 100)), (131, (9,))])
def test_large_layers_and_every_way_to_share_rows(n, hidden, streams, shuffle):
    first, second = dataset(0, 40, n), dataset(1, 40, n)
    data, seeds = [first, second, first], [0, 0, 1]
    runs = [
        (data[s], LOSSES[i % 2], hidden, lr.SGD(0.01 + i / 100), seeds[s], None)
        for i, s in enumerate(streams)
    ]
    assert_independent(runs, epochs=3, batch_size=7, shuffle=shuffle)


def test_networks_with_and_without_biases_train_in_one_call():
    inits = [lr.Network.glorot(2, bias=bias) for bias in (True, False)]
    runs = lr.train_many(*DATA[0], LOSSES[:2], inits, epochs=1)
    assert [run.network.biases is None for run in runs] == [False, True]


@pytest.mark.parametrize("rule", RULES[::2])
def test_more_runs_than_fit_in_one_stack(rule):
    rows = dataset(0, 5000, 2)
    runs = [(rows, LOSSES[i % 2], (3,), rule(0.01 * i), i, None) for i in range(7)]
    assert_independent(runs, epochs=2, batch_size=4000)


def test_runs_that_read_the_same_rows_share_one_copy():
    X, y = dataset(0, 2000, 100)
    tracemalloc.start()
    lr.train_many(X, y, LOSSES[:1] * 40, seed=[0, 1] * 20, epochs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * X.nbytes


def test_orders():
    def two(*arguments):
        order = orders(50, *arguments)
        return next(order).tolist(), next(order).tolist()

    first, second = two()
    assert sorted(first) == sorted(second) == list(range(50)) != first != second
    assert two(True, 0) == (first, second) != two(True, 1)
    assert two(False) == (list(range(50)),) * 2
    child = np.random.default_rng(np.random.SeedSequence(0).spawn(1)[0])
    assert first == child.permutation(50).tolist()  # as docs/training.md tells other ports


def test_two_classes_of_loss_on_one_curve_do_not_mix():
    losses = lr.LogMargin(lr.Light()), lr.Deficit(lr.Light())
    assert_independent([(DATA[0], loss, (), lr.SGD(), 0, None) for loss in losses], epochs=1)


def test_three_sets_of_rows_in_one_stack():
    runs = [(dataset(seed, 9, 2), LOSSES[0], (), lr.SGD(), 0, None) for seed in range(3)]
    assert_independent(runs, epochs=1, batch_size=4)
