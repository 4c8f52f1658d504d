"""What the frameworks' own checkers make of a fault. docs/evidence.md has the method."""

import warnings
from collections.abc import Callable, Iterator
from functools import cache
from itertools import product
from typing import Any

import jax
import numpy as np
import torch
from jax.test_util import check_grads

import light_ref as lr
from light_ref.conformance import Case, Declaration, cases, expected
from light_ref.printed.experiments import GRID_ANCHOR, GRID_E, GRID_R, GRID_T

from . import right
from .fault import Fault

OFFSETS = np.array([-5, -2, -0.5, -0.1, 0.1, 0.5, 2, 5])  # from T, and clear of the kink
SLOPES = {"value": "derivative", "cross_entropy": "cross_entropy_derivative"}


def grid(d: Declaration) -> Iterator[tuple[dict[str, float], np.ndarray]]:
    """Each of paper A's 25 pairs of r and E at each q, with its T and N_T in turn."""
    for q, (i, (r, E)) in product(d.q, enumerate(product(GRID_R, GRID_E))):
        numbers = d.precision.round([r, E, 1, GRID_T[i % 3], GRID_ANCHOR[i // 3 % 3], q]).tolist()
        parameters = dict(zip(("r", "E", "K", "T", d.anchor, "q"), numbers, strict=True))
        yield parameters, d.precision.round(parameters["T"] + OFFSETS)


def rejects(test: Callable[..., Any], *arguments: Any) -> bool:
    """Any exception counts for the peer, the port's own included."""
    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            test(*arguments)
    except Exception:
        return True
    return False


class Differentiable:
    """A port's function of t and its parameters, whose backward is the port's derivatives."""

    def __init__(self, port: Any, function: str, parameters: dict[str, float], t: np.ndarray):
        self.port, self.function, self.parameters = port, function, parameters
        self.labels = ()
        if function == "cross_entropy":
            t, self.labels = np.tile(t, 2), (np.repeat([0.0, 1.0], t.size),)
        learns = function == "value" and getattr(port, "parameter_gradient", None)
        self.names = [name for name in parameters if name != "q"] if learns else []
        self.start = [t, *(np.array(parameters[name]) for name in self.names)]

    def _call(self, function: str, t: Any, *numbers: Any) -> Any:
        varied = dict(zip(self.names, map(float, numbers), strict=True))
        arrays = map(np.array, (t, *self.labels))
        return getattr(self.port, function)(*arrays, **self.parameters | varied)

    def forward(self, *at: Any) -> np.ndarray:
        return np.array(self._call(self.function, *at), float)

    def backward(self, at: Any, weight: np.ndarray) -> list[np.ndarray]:
        gradient = self._call("parameter_gradient", *at) if self.names else {}
        by_parameters = [np.array(weight @ gradient[name]) for name in self.names]
        return [weight * self._call(SLOPES[self.function], *at), *by_parameters]


def torch_gradcheck(f: Differentiable) -> None:
    class Function(torch.autograd.Function):
        @staticmethod
        def forward(context, *at):
            context.at = [x.detach().numpy().copy() for x in at]
            return torch.from_numpy(f.forward(*context.at))

        @staticmethod
        def backward(context, weight):
            return tuple(map(torch.from_numpy, f.backward(context.at, weight.numpy())))

    torch.autograd.gradcheck(Function.apply, [torch.tensor(x, requires_grad=True) for x in f.start])


def jax_check_grads(f: Differentiable) -> None:
    function = jax.custom_vjp(lambda *at: f.forward(*at))
    function.defvjp(
        lambda *at: (f.forward(*at), at),
        lambda at, weight: tuple(f.backward(at, np.asarray(weight))),
    )
    with jax.enable_x64(True):
        check_grads(function, tuple(f.start), order=1, modes=["rev"])


@cache
def fair_calls(test: Callable[..., None], q: float, anchor: str) -> list[tuple[Any, ...]]:
    """The calls on which the test accepts the right port, since the others tell nothing."""
    calls = []
    for (parameters, t), function in product(grid(Declaration("float64", q)), SLOPES):
        if not rejects(test, Differentiable(right, function, parameters, t)):
            renamed = {anchor if name == "N_T" else name: x for name, x in parameters.items()}
            calls.append((function, renamed, t))
    return calls


def by_differences(test: Callable[..., None], port: Any, d: Declaration) -> bool:
    calls = (call for q in d.q for call in fair_calls(test, q, d.anchor))
    return any(rejects(test, Differentiable(port, *call)) for call in calls)


def assert_close(port: Any, case: Case, truth: Any) -> None:
    got = getattr(port, case.function)(*map(np.array, case.arguments), **case.parameters)
    if isinstance(got, dict):
        truth = {key: truth[key].astype(case.t.dtype) for key in got}
    else:
        truth = truth.astype(case.t.dtype)
    torch.testing.assert_close(got, truth, equal_nan=True)


@cache
def fair_cases(hard: bool, *settings: Any) -> tuple[list[tuple[Case, Any]], int]:
    """Cases with their truth, and how many were left out because the right port fails them."""
    d = Declaration(**dict(zip(("dtype", "q", "anchor", "harvest"), settings, strict=True)))
    every = cases(d) if hard else list(_on_the_grid(d))
    known = [(case, expected(d, case)) for case in every]
    if (d.anchor, d.harvest) != ("N_T", "after"):  # the right port does not cover these
        return known, 0
    fair = [pair for pair in known if not rejects(assert_close, right, *pair)]
    return fair, len(known) - len(fair)


def _on_the_grid(d: Declaration) -> Iterator[Case]:
    for parameters, t in grid(d):
        for function in ("value", "derivative", "parameter_gradient"):
            yield Case(function, parameters, t)
        labels = np.repeat(d.precision.round([0, 1]), t.size)
        for function in ("cross_entropy", "cross_entropy_derivative"):
            if d.harvest == "after":
                yield Case(function, parameters, np.tile(t, 2), labels)


def assert_trains_alike(port: Any, d: Declaration) -> None:
    """Two epochs with a hidden layer and a short last batch, against the library's."""
    rounded, curve = d.precision.round, lr.Light(r=2, E=0.5, T=0.25, N_T=0.25, q=d.q[0])
    X = rounded(np.random.default_rng(0).normal(size=(160, 2)))
    y = rounded(X.sum(axis=1) > 0)
    start = [rounded(x) for x in lr.Network.glorot(2, (4,)).parameters]
    settings = {"batch_size": 75, "epochs": 2}
    run = lr.train(
        X,
        y,
        lr.CrossEntropy(curve),
        init=lr.Network.from_parameters(start, bias=True),
        optimizer=d.optimizer,
        reduction=d.reduction,
        shuffle=False,
        **settings,
    )
    got = port.train_epochs(start[::2], start[1::2], X, y, **settings, **curve.parameters)
    truth = [[rounded(x) for x in part] for part in (run.network.weights, run.network.biases)]
    torch.testing.assert_close(list(got), truth)


def by_comparison(port: Any, d: Declaration, hard: bool) -> bool:
    known, _ = fair_cases(hard, d.dtype, d.q, d.anchor, d.harvest)
    if any(rejects(assert_close, port, *k) for k in known if getattr(port, k[0].function, None)):
        return True
    return hasattr(port, "train_epochs") and rejects(assert_trains_alike, port, d)


PEERS = {
    "gradcheck": lambda port, d: by_differences(torch_gradcheck, port, d),
    "check_grads": lambda port, d: by_differences(jax_check_grads, port, d),
    "assert_close": lambda port, d: by_comparison(port, d, hard=False),
    "assert_close on our cases": lambda port, d: by_comparison(port, d, hard=True),
}


def caught_by(fault: Fault) -> list[str]:
    declaration = Declaration.of(fault.declares)
    return [name for name, catches in PEERS.items() if catches(fault.build(), declaration)]


def left_out() -> str:
    """How often each peer rejects the right port, under the default declaration."""
    d, counts = Declaration(), []
    for test in (torch_gradcheck, jax_check_grads):
        calls = len(SLOPES) * len(list(grid(d)))
        counts.append((calls - sum(len(fair_calls(test, q, d.anchor)) for q in d.q), calls))
    for hard in (False, True):
        fair, rejected = fair_cases(hard, d.dtype, d.q, d.anchor, d.harvest)
        counts.append((rejected, len(fair) + rejected))
    shares = [f"{name} {n} of {calls}" for name, (n, calls) in zip(PEERS, counts, strict=True)]
    return f"Calls left out because the peer rejects the right port: {', '.join(shares)}."
