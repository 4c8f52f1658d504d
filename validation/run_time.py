"""The CPU time and memory that `check_run` takes on 10,000 steps of paper A's headline network."""

import time
import tracemalloc

import numpy as np

import light_ref as lr
from light_ref.conformance import Trace

LOSS = lr.CrossEntropy(lr.Light(r=4.08, E=1, T=0.1, N_T=0.2))


def recorded(optimizer: lr.learning.Optimizer, steps: int = 10_000) -> Trace:
    """A 2-100-1 network on batches of 75, with its weights rounded to float32 at each step."""
    random, network, state = np.random.default_rng(0), lr.Network.glorot(2, (100,)), None
    trace = Trace(network.weights, network.biases)
    for _ in range(steps):
        y = random.integers(2, size=75)
        X = (random.normal(size=(75, 2)) + y[:, None]).astype("float32")
        network, state = lr.learning.step(network, state, X, y, LOSS, optimizer)
        layers = [[x.astype("float32") for x in part] for part in (network.weights, network.biases)]
        network = lr.Network(*layers)
        trace.append(X, y, *layers)
    return trace


if __name__ == "__main__":
    for optimizer in (lr.SGD(0.01), lr.Adam()):
        trace, start = recorded(optimizer), time.process_time()
        report = lr.check_run(trace, LOSS, optimizer)
        seconds = time.process_time() - start
        assert report.passed, report
        tracemalloc.start()
        lr.check_run(trace, LOSS, optimizer)
        megabytes = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(f"{type(optimizer).__name__}: {seconds:.1f} s, {megabytes:.0f} MB beside the trace")
