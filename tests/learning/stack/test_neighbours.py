"""A run has the same bits in any stack as it has alone."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_equal

import light_ref as lr
from light_ref.learning import training
from light_ref.learning.stack import grouping
from light_ref.learning.stack.batches import Batches, orders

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


@pytest.fixture
def stack_sizes(monkeypatch):
    def sizes(runs, **options):
        seen = []
        monkeypatch.setattr(training, "train_stack", lambda jobs, _: seen.append(len(jobs)) or jobs)
        jobs = together(runs, **options)
        assert [job.seed for job in jobs] == [run[4] for run in runs]
        return seen

    return sizes


def test_what_shares_a_stack(stack_sizes):
    base = [DATA[0], LOSSES[0], (3,), lr.SGD(), 0, None]

    def sizes(position, other):
        return stack_sizes([base, [*base[:position], other, *base[position + 1 :]], base])

    for change in (0, DATA[1]), (1, LOSSES[1]), (3, lr.SGD(RATES[2])), (4, 1), (5, DATA[1]):
        assert sizes(*change) == [3]
    for change in (0, DATA[2]), (1, LOSSES[3]), (1, LOSSES[8]), (2, (4,)), (3, lr.Adam()):
        assert sizes(*change) == [2, 1]


def test_networks_with_and_without_biases_train_in_one_call():
    inits = [lr.Network.glorot(2, bias=bias) for bias in (True, False)]
    runs = lr.train_many(*DATA[0], LOSSES[:2], inits, epochs=1)
    assert [run.network.biases is None for run in runs] == [False, True]


def test_stacks_are_split_to_fit_their_bounds(stack_sizes, monkeypatch):
    def runs(hidden=(), rule=lr.SGD, seeds=(0,) * 10):
        return [(DATA[0], LOSSES[0], hidden, rule(), seed, None) for seed in seeds]

    monkeypatch.setattr(grouping, "LOGITS", 210)
    monkeypatch.setattr(grouping, "WEIGHTS", 170)
    monkeypatch.setattr(grouping, "FEATURES", 3 * 42)
    assert stack_sizes(runs()) == [10]
    assert stack_sizes(runs(seeds=(0,) * 11)) == [5, 6]
    assert stack_sizes(runs(seeds=(0,) * 11), batch_size=10) == [11]
    assert stack_sizes(runs((100,))) == [10]  # narrowed to 17 parameters
    assert stack_sizes(runs((4,), lr.Adam)) == [2, 3, 2, 3]
    assert stack_sizes(runs((100,), lr.Adam)) == [1] * 10
    assert stack_sizes(runs(seeds=[0, 1] * 3), batch_size=20) == [3, 3]
    assert stack_sizes(runs(seeds=[0, 1] * 3), batch_size=21) == [6]
    assert stack_sizes(runs(seeds=[0, 1] * 3), batch_size=20, shuffle=False) == [6]
    monkeypatch.setattr(grouping, "WIDE_BATCH", 40)
    assert stack_sizes(runs(seeds=[0, 1, 0]), batch_size=20) == [3]
    monkeypatch.setattr(grouping, "WIDE_BATCH", 39)
    assert stack_sizes(runs(seeds=[0, 1, 0]), batch_size=20) == [2, 1]


def test_runs_that_read_the_same_rows_share_one_copy(monkeypatch):
    shapes = []

    def first_batch(jobs, settings):
        batches = Batches(jobs, settings)
        shapes.append((batches.X.shape, next(batches.epoch())[0].shape, len(batches.orders)))
        return jobs

    monkeypatch.setattr(training, "train_stack", first_batch)
    for seed in 0, [0, 1, 0]:
        lr.train_many(*DATA[0], LOSSES[:1] * 3, seed=seed, batch_size=5)
    assert shapes == [((1, 21, 3), (1, 5, 3), 1), ((1, 21, 3), (3, 5, 3), 2)]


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


@pytest.mark.parametrize(
    ("seeds", "fetch", "rows"),
    [([0, 0, 0], 45, 15), ([0, 0, 0], 44, 10), ([0, 1, 0], 90, 10), ([0, 1, 0], 1, 5)],
)
def test_a_fetch_is_the_most_whole_batches_that_fit_or_one(monkeypatch, seeds, fetch, rows):
    fetched = []
    monkeypatch.setattr("light_ref.learning.stack.batches.FETCH", fetch)
    monkeypatch.setattr(
        training,
        "train_stack",
        lambda *given: fetched.append(Batches(*given).fetched_rows) or seeds,
    )
    lr.train_many(*DATA[0], LOSSES[:1] * 3, seed=seeds, batch_size=5)
    assert fetched == [rows]  # a batch has 15 numbers for each run that reads rows of its own


def test_two_classes_of_loss_on_one_curve_do_not_share_a_kernel():
    losses = lr.LogMargin(lr.Light()), lr.Deficit(lr.Light())
    assert_independent([(DATA[0], loss, (), lr.SGD(), 0, None) for loss in losses], epochs=1)


def test_three_sets_of_rows_in_one_stack():
    runs = [(dataset(seed, 9, 2), LOSSES[0], (), lr.SGD(), 0, None) for seed in range(3)]
    assert_independent(runs, epochs=1, batch_size=4)
