from concurrent.futures import Executor, Future

import numpy as np
import pytest

from light_ref.study import Result, Setting


class Inline(Executor):
    """Runs each part on submission. Parts after the first `allowed` raise `error`."""

    def __init__(self, allowed=np.inf, error=KeyboardInterrupt):
        self.allowed, self.error, self.calls = allowed, error, 0

    def submit(self, function, *arguments):
        future = Future()
        self.calls += 1
        if self.calls > self.allowed:
            future.set_exception(self.error())
        else:
            future.set_result(function(*arguments))
        return future


@pytest.fixture
def inline():
    for package in ("tqdm", "threadpoolctl"):
        pytest.importorskip(package, reason="needs the study extra")
    return Inline


@pytest.fixture
def made_up():
    """A Result from {method: accuracy[run][epoch]}, for figures that can be worked by hand."""

    def build(curves, arrays=None, **setting):
        accuracy = np.array(list(curves.values()), float)
        methods, runs, epochs = accuracy.shape
        usual = {
            "accuracy": accuracy,
            "balanced_accuracy": accuracy,
            "loss": 1.1 - accuracy,
            "constant": np.full((methods, runs), 0.5),
            "chosen": np.tile([1, 0, 0, 0.5, 0.01], (methods, runs, 1)),
            "diverged": np.zeros((methods, runs), bool),
            "dead": accuracy[..., -1] == 0.5,
            "cause": np.where(accuracy[..., -1] == 0.5, "low curve", ""),
        }
        return Result(
            Setting(methods=tuple(curves), runs=runs, epochs=epochs, **setting),
            {"data_sha256": None, "versions": {"numpy": "2.0"}},
            **usual | {name: np.array(array) for name, array in (arrays or {}).items()},
        )

    return build
