"""Each fast route against the plain step, and that it is taken where it should be."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

import light_ref as lr
from light_ref.learning.stack import batches, loop, stateful
from light_ref.learning.stack.chain import Chain
from light_ref.learning.stack.deferred import DeferredLayer, patience
from light_ref.learning.stack.layer import Layer
from light_ref.learning.stack.rates import Rates
from light_ref.learning.stack.span import Span, narrowed_widths

SGD = lr.SGD(0.1)
with_and_without_bias = pytest.mark.parametrize("bias", [True, False])


@with_and_without_bias
@pytest.mark.parametrize("hidden", [(), (1,), (4,), (6, 2), (3, 1, 4)])
@pytest.mark.parametrize("n", [1, 3])
def test_plain_layers(agrees_with_plain_steps, n, hidden, bias):
    agrees_with_plain_steps(n, hidden, SGD, bias)


@pytest.mark.parametrize("optimizer", [SGD, lr.SGD(0.01, 0.5)])
@pytest.mark.parametrize(
    "options",
    [
        {"shuffle": False},
        {"seed": 7},
        {"reduction": "sum"},
        {"batch_size": None},
        {"batch_size": 1, "epochs": 1},
        {"batch_size": 22},
        {"batch_size": 1000},
    ],
)
def test_batches_and_reductions(agrees_with_plain_steps, optimizer, options):
    agrees_with_plain_steps(2, (3,), optimizer, **options)


@pytest.mark.parametrize("fetch", [1, 30])
def test_rows_fetched_in_parts(agrees_with_plain_steps, monkeypatch, fetch):
    monkeypatch.setattr(batches, "FETCH", fetch)
    agrees_with_plain_steps(2, (), SGD)


@pytest.mark.parametrize("kind", [lr.SGD, lr.Adam])
def test_a_schedule_counts_steps_from_zero(agrees_with_plain_steps, kind):
    agrees_with_plain_steps(2, (3,), kind(lambda step: 0.2 / (1 + step)))


@with_and_without_bias
@pytest.mark.parametrize(("n", "hidden"), [(2, (100, 90, 110)), (150, (70,))])
def test_deferred_updates(agrees_with_plain_steps, n, hidden, bias):
    agrees_with_plain_steps(n, hidden, SGD, bias, epochs=7)  # 35 steps: flushes, and leftovers


def test_only_large_layers_are_deferred():
    chain = Chain([lr.Network.glorot(2, (100, 100, 30))], SGD)
    assert [type(layer) for layer in chain.hidden] == [Layer, DeferredLayer, Layer]
    shapes = (1001, 1001), (2001, 101), (64, 128), (63, 128), (785, 11), (15, 1000), (17, 1000)
    assert [patience(*shape) for shape in shapes] == [45, 20, 13, 0, 0, 0, 8]


def test_the_long_axis_is_contiguous():
    tall, wide = Chain([lr.Network.glorot(9, (3, 9))], SGD).hidden
    assert tall.matrix[0].flags.f_contiguous and wide.matrix[0].flags.c_contiguous


@with_and_without_bias
@pytest.mark.parametrize("optimizer", [SGD, lr.SGD(0.05, 0.9), lr.SGD(0.05, 0.9, "torch")])
@pytest.mark.parametrize(("n", "width"), [(1, 6), (2, 100), (20, 300)])
def test_the_span(agrees_with_plain_steps, n, width, optimizer, bias):
    assert Span(lr.Network.glorot(n, (width,), bias), optimizer).narrow.widths[1] == n + 1 + bias
    agrees_with_plain_steps(n, (width,), optimizer, bias)


def test_the_span_keeps_the_digits_of_small_and_nearly_parallel_rows(agrees_with_plain_steps):
    random = np.random.default_rng(3)
    row = random.normal(size=50) / 7
    W = np.array([row, row + 1e-9 * random.normal(size=50), 1e-9 * random.normal(size=50)])
    init = lr.Network([W, random.normal(size=(50, 1)) / 7], [np.zeros(50), [0]])
    run, plain = agrees_with_plain_steps(3, (50,), SGD, init=init, scales=[1, 1, 1e-9])
    assert_allclose(run.network.weights[0][2], plain.weights[0][2], rtol=0, atol=1e-22)


def test_the_span_returns_unmoved_weights_exactly():
    init = lr.Network.glorot(2, (100,))
    span = Span(init, SGD)
    assert_equal(span.widen(span.narrow).parameters, init.parameters)


def test_the_span_is_for_one_wide_layer_under_sgd():
    assert narrowed_widths((3, 10, 1), SGD) == (3, 5, 1)
    assert narrowed_widths((3, 10, 1), lr.Adam()) == (3, 10, 1)
    for widths in (3, 1), (3, 9, 1), (3, 50, 50, 1):
        assert narrowed_widths(widths, SGD) == widths


@with_and_without_bias
@pytest.mark.parametrize("hidden", [(), (30,), (4, 1, 3)])
@pytest.mark.parametrize(
    "optimizer",
    [
        lr.SGD(0.1, weight_decay=0.1),
        lr.AdamW(0.01, amsgrad=True),
        lr.SGD(0.1, 0.9),
        lr.Adam(0.01),
        lr.Adagrad(0.1, convention="optax"),
        lr.RMSprop(0.01),
    ],
)
def test_optimizers_with_slots(agrees_with_plain_steps, optimizer, hidden, bias):
    agrees_with_plain_steps(2, hidden, optimizer, bias)


@pytest.mark.parametrize("block", [1, 11, 45])
def test_blocks_do_not_change_a_bit(monkeypatch, block):
    X = np.random.default_rng(0).normal(size=(9, 3))
    losses = [lr.CrossEntropy(lr.Light())] * 5
    options = {"optimizer": [lr.Adadelta(1 + i) for i in range(5)], "hidden": (4, 6), "epochs": 2}

    def trained():
        return [run.network.parameters for run in lr.train_many(X, X[:, 0] > 0, losses, **options)]

    whole = trained()
    monkeypatch.setattr(stateful, "BLOCK", block)
    assert_equal(trained(), whole)
    blocks = Chain([lr.Network.glorot(3, (4,))] * 5, lr.Adam()).hidden[0].blocks
    assert len(blocks) == {1: 20, 11: 10, 45: 3}[block]


def test_training_takes_the_span(monkeypatch):
    widths = []
    monkeypatch.setattr(
        loop, "Chain", lambda *given: widths.append(given[0][0].widths) or Chain(*given)
    )
    lr.train([[0], [1]], [0, 1], lr.LogMargin(lr.Light()), (100,), epochs=1)
    assert widths == [(1, 3, 1)]


def test_a_deferred_layer_writes_its_matrix_once_in_its_patience():
    chain = Chain([lr.Network.glorot(100, (100,), bias=False)], SGD)
    (layer,), written = chain.hidden, []
    for t in range(1, 31):
        before = layer.matrix.copy()
        chain.gradient[:] = 1e-3
        chain.descend(np.array(0.1), t)
        written += [t] * (not np.array_equal(before, layer.matrix))
    assert written == [patience(100, 100), 2 * patience(100, 100)]


def test_constant_rates_are_worked_out_once_and_equal_ones_are_one_number():
    rates = Rates([lr.SGD(0.5), lr.SGD(1 / 2.0), lr.SGD(np.float32(0.5))], "mean")
    eta, factor = rates.at(0, rows=4)
    assert (eta.tolist(), factor.tolist()) == (0.5, -0.125)
    assert rates.at(7, rows=4)[1] is factor
