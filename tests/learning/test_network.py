import numpy as np
import pytest
from numpy.testing import assert_array_equal

from light_ref import InputError, Network
from light_ref.learning.network import layer_widths, parameter_count

WEIGHTS = [[[1, 2, 3], [4, 5, 6]], [[1, 0], [0, 2], [-1, 1]], [[3], [-2]]]
BIASES = [[1, 0, -2], [5, 7], [11]]


def test_logits_go_through_every_layer():
    # (1, 1) -> (6, 7, 7) -> (4, 28) -> -33, and (0, 0) -> (1, 0, -2) -> (8, 5) -> 25
    assert Network(WEIGHTS, BIASES).logits([[1, 1], [0, 0]]).tolist() == [-33, 25]
    assert Network(WEIGHTS).logits([[1, 1], [0, 0]]).tolist() == [-58, 0]


def test_collapsed():
    w, b = Network(WEIGHTS, BIASES).collapsed()
    assert (w.tolist(), b) == ([-20, -38], 25)
    assert Network(WEIGHTS).collapsed()[1] == 0


@pytest.mark.parametrize("biases", [BIASES, None])
def test_parameters_are_in_layer_order_and_come_back(biases):
    network = Network(WEIGHTS, biases)
    layers = zip(WEIGHTS, BIASES, strict=True)
    expected = [array for layer in layers for array in layer] if biases else WEIGHTS
    assert [p.tolist() for p in network.parameters] == expected
    again = Network.from_parameters(expected, bias=biases is not None)
    assert [W.tolist() for W in again.weights] == WEIGHTS
    assert (again.biases and [b.tolist() for b in again.biases]) == biases


def test_arrays_are_copied():
    W, b = np.ones((1, 1)), np.ones(1)
    network = Network([W], [b])
    W += 1
    b += 1
    assert network.logits([[1]]) == 2


def test_widths_and_repr():
    assert Network(WEIGHTS).widths == (2, 3, 2, 1)
    assert parameter_count((2, 3, 2, 1)) == 9 + 8 + 3
    assert repr(Network(WEIGHTS)) == "<Network of widths (2, 3, 2, 1), without biases>"
    assert repr(Network(WEIGHTS, BIASES)) == "<Network of widths (2, 3, 2, 1), with biases>"


def test_glorot_is_uniform_within_its_limit():
    network = Network.glorot(200, (400,))
    W = network.weights[0]
    assert network.widths == (200, 400, 1)
    assert -0.1 <= W.min() < -0.0999 and 0.0999 < W.max() <= 0.1
    assert W.var() == pytest.approx(2 / 600, rel=0.02)
    assert [b.tolist() for b in network.biases] == [[0] * 400, [0]]


def test_glorot_follows_its_seed():
    first = Network.glorot(3)
    assert first.widths == (3, 1)
    assert_array_equal(first.weights, Network.glorot(3, (), bias=False, seed=0).weights)
    assert (first.weights[0] != Network.glorot(3, seed=1).weights[0]).all()
    assert Network.glorot(3, bias=False).biases is None


@pytest.mark.parametrize(
    ("weights", "biases", "message"),
    [
        ([], None, "weights must be a list"),
        (3, None, "weights must be a list"),
        ([[1, 2]], None, "weights must be a list"),
        ([np.ones((0, 1))], None, "weights must be a list"),
        ([[[1, 2]]], None, "chain to one output"),
        ([np.ones((2, 3)), np.ones((4, 1))], None, "transpose"),
        ([[[1j]]], None, "weights is complex"),
        ([[[1]]], [[1j]], "biases is complex"),
        ([[[1]]], [], r"biases must have the shapes \[\(1,\)\]"),
        ([[[1]]], [[1, 2]], r"not \[\(2,\)\]"),
    ],
)
def test_bad_arrays(weights, biases, message):
    with pytest.raises(InputError, match=message):
        Network(weights, biases)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((0,), "n must be at least 1"),
        ((2, 100), "hidden must list"),
        ((2, "100"), "hidden must list"),
        ((2, (0,)), "width in hidden must be at least 1"),
        ((2, (1.5,)), "width in hidden must be a whole number"),
        ((2, (100_001,)), "at most 100,000"),
        ((2, (1,) * 101), "layers in hidden must be at most 100"),
        ((10_000, (10_000,)), "at most 100,000,000, the limit, not 100,010,000"),
        ((2, (), "yes"), "bias must be one of"),
        ((2, (), True, -1), "seed must be at least 0"),
    ],
)
def test_bad_shapes(arguments, message):
    with pytest.raises(InputError, match=message):
        Network.glorot(*arguments)


def test_the_limits_themselves_are_allowed():
    assert layer_widths(999, np.array([100_000])) == (999, 100_000, 1)
    assert layer_widths(1, [1] * 100) == (1,) * 102


def test_logits_check_their_rows():
    with pytest.raises(InputError, match="X has 3 columns, but the network takes 2"):
        Network(WEIGHTS).logits([[1, 2, 3]])
