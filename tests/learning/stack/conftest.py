"""The plain step, looped: what every fast route must reproduce."""

import numpy as np
import pytest

import light_ref as lr
from light_ref.learning import orders, step

HARVESTED = lr.CrossEntropy(lr.Light(r=1.5, E=0.3, T=0.1))


def _start(n, hidden, bias):
    network = lr.Network.glorot(n, hidden, bias)
    for b in network.biases or []:
        b += np.random.default_rng(2).normal(size=b.shape) / 10
    return network


def _agrees(n, hidden, optimizer, bias=True, m=23, batch_size=5, epochs=3, init=None, **options):
    """Train both ways, and compare after every epoch, against the distance that an array went."""
    random = np.random.default_rng(1)
    X, y = random.normal(size=(m, n)) * options.pop("scales", 1), np.arange(m) % 3 == 0
    network = init = init or _start(n, hidden, bias)
    settings = {"batch_size": batch_size, "epochs": epochs, "record": ["weights"], **options}
    run = lr.train(X, y, HARVESTED, optimizer=optimizer, init=init, **settings)
    assert len(run.history.weights) == epochs
    np.testing.assert_equal(run.network.parameters, run.history.weights[-1].parameters)

    state, reduction = None, options.get("reduction", "mean")
    order = orders(m, options.get("shuffle", True), options.get("seed", 0))
    travelled = np.zeros(len(init.parameters))
    for fast in run.history.weights:
        for rows in np.split(next(order), range(batch_size or m, m, batch_size or m)):
            before = network.parameters
            network, state = step(network, state, X[rows], y[rows], HARVESTED, optimizer, reduction)
            travelled += [abs(a - b).max() for a, b in zip(network.parameters, before, strict=True)]
        for got, expected, way in zip(fast.parameters, network.parameters, travelled, strict=True):
            assert got.shape == expected.shape
            assert abs(got - expected).max() <= 1e-12 * way
    return run, network


@pytest.fixture(scope="session")
def agrees_with_plain_steps():
    return _agrees
