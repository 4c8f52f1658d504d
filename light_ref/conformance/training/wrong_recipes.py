"""Ways to train that ports follow by mistake. A port's steps are tested against each."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from itertools import islice, takewhile
from typing import Any

import numpy as np

from ...arguments import Floats, InputError
from ...learning import SGD, Adadelta, Adagrad, Adam, RMSprop
from ...learning.loss import Bools
from ...learning.network import flatten
from ..declaration import Declaration
from ..diagnosis.query import Query
from ..diagnosis.symptoms import share, written
from ..diagnosis.wrong_models import Model, wrong_models
from ..port import Fault, Port
from .forecast import Forecast, Step
from .runs import PLANS

_TRUTH = Model("", "", lambda query: query.truth)


@dataclass(frozen=True)
class Trace:
    """A port's parameters after each of a run's last steps, a row to a step."""

    run: Forecast
    got: Floats
    own: bool  # whether it carried its own weights

    def _rows(self, get: Callable[[Step], Floats]) -> Floats:
        return np.array([get(step) for step in self.run.steps[-len(self.got) :]])

    @cached_property
    def start(self) -> Floats:
        return self._rows(lambda step: (self.run.steps[0] if self.own else step).before)

    @cached_property
    def expected(self) -> Floats:
        return self._rows(lambda step: step.after)

    @cached_property
    def allowed(self) -> Floats:
        return self._rows(lambda step: step.drift if self.own else step.allowed)

    @cached_property
    def failed(self) -> Bools:
        return ~(np.abs(self.got - self.expected) <= self.allowed)


@dataclass(frozen=True)
class Recipe:
    """The declared way to train, with something changed."""

    cause: str | None
    detail: str = ""
    model: Model = _TRUTH
    optimizer: Any = None
    divisor: Callable[[int, int], float] | None = None  # of the rows and the run's batch size
    skips: Callable[[int, int], bool] = lambda rows, size: False
    skips_last: bool = False  # of each epoch, however long
    restarts: str = ""  # "step" or "epoch"
    counter: Callable[[int], int] = lambda steps: steps
    factor: float = 1.0
    bias_factor: float = 1.0
    decay: float = 0.0  # added to the gradient, times the weights
    shrink: float = 0.0  # taken from the weights, times the learning rate
    biases_decay: bool = True
    clip: Callable[[Floats, Forecast], Floats] = lambda g, run: g
    eager: bool = False

    def predict(self, declaration: Declaration, trace: Trace) -> Floats:
        run, plan = trace.run, PLANS[trace.run.name]
        optimizer = self.optimizer or declaration.optimizer
        flat = run.steps[0].before
        is_bias, batches = run.is_bias, -(-plan.rows // plan.batch_size)
        state, rows = optimizer.init([flat]), []
        for k, step in enumerate(run.steps):
            flat = flat if trace.own else step.before
            epoch_starts, epoch_ends = k % batches == 0, (k + 1) % batches == 0
            if self.restarts == "step" or (self.restarts == "epoch" and epoch_starts):
                state = optimizer.init([flat])
            decaying = flat * (self.biases_decay | ~is_bias)
            if not (self.skips(len(step.X), plan.batch_size) or (self.skips_last and epoch_ends)):
                g = self.clip(self._gradient(declaration, run, flat, step, state), run)
                g = g + self.decay * decaying
                (update,), moved = optimizer.update(
                    [g], state._replace(step=self.counter(state.step))
                )
                update = update * np.where(is_bias, self.bias_factor, 1) * self.factor
                flat = flat + update - self.shrink * optimizer.rate(state.step) * decaying
                state = moved._replace(step=state.step + 1)
            rows.append(flat)
        return np.array(rows[-len(trace.got) :])

    def _gradient(
        self, d: Declaration, run: Forecast, flat: Floats, step: Step, state: Any
    ) -> Floats:
        slopes = self.model.predict(Query(d, run.case(run.network(flat).logits(step.X), step.y)))
        rows, size = len(step.X), PLANS[run.name].batch_size
        slopes = slopes / (
            self.divisor(rows, size) if self.divisor else rows ** (d.reduction == "mean")
        )
        g = run.gradient(flat, step.X, slopes, "sum")
        if self.eager:  # from the last layer back, each is pulled through weights already updated
            sizes = [W.size + len(W.T) for W in run.data.weights]
            for end in np.cumsum(sizes)[-2::-1]:
                moved = flat.copy()
                moved[end:] += d.optimizer.update([g], state)[0][0][end:]
                g[:end] = run.gradient(moved, step.X, slopes, "sum")[:end]
        return g


def diagnose_training(
    declaration: Declaration, traces: Sequence[Trace], port: Port, slope_cause: str | None
) -> tuple[str | None, str]:
    """The first recipe that the port follows on every run, as a cause and a detail."""
    ranked = sorted(traces, key=lambda trace: (not trace.failed.any(), len(trace.run.steps)))
    # A second fault may spoil a run, so one failing run in six may differ.
    spare = sum(bool(trace.failed.any()) for trace in traces) // 6
    recipes = _recipes(declaration, traces, port, slope_cause)
    for recipe in recipes:
        misses = (trace for trace in ranked if not _follows(recipe, declaration, trace))
        first = next(misses, None)
        if first is None or (first is not ranked[0] and len([*islice(misses, spare)]) < spare):
            if recipe.optimizer:  # conventions differ little, so the first to fit may be another's
                rivals = takewhile(lambda rival: rival.optimizer, recipes)
                alike = [r for r in rivals if type(r.optimizer) is type(recipe.optimizer)]
                recipe = min([recipe, *alike], key=partial(_distance, declaration, traces))
            return recipe.cause, recipe.detail
    wrong = [trace.failed & trace.run.is_bias for trace in traces if not trace.own]
    only_biases = sum(map(np.sum, wrong)) == sum(trace.failed.sum() for trace in traces) >= 10
    return "bias_gradient" if only_biases else None, ""


def _distance(declaration: Declaration, traces: Sequence[Trace], recipe: Recipe) -> int:
    """How many of the port's parameters a recipe misses by more than 1% of their move."""
    misses = 0
    for trace in traces:
        miss = np.abs(trace.got - recipe.predict(declaration, trace))
        misses += int((miss > trace.allowed + np.abs(trace.got - trace.start) / 100).sum())
    return misses


def _follows(recipe: Recipe, declaration: Declaration, trace: Trace) -> bool:
    try:
        predicted = recipe.predict(declaration, trace)
    except (InputError, ArithmeticError, Fault):
        return False
    size = np.abs(predicted - trace.start)
    growth = np.clip(np.nan_to_num(size / np.abs(trace.expected - trace.start)), 1, 1e3)
    slack = np.minimum(trace.allowed * growth, trace.allowed + size / 10)
    close = np.abs(trace.got - predicted) <= slack + np.abs(predicted - trace.expected) / 100
    close |= ~np.isfinite(trace.got) & ~np.isfinite(predicted)
    nearer = ~(np.abs(trace.got - predicted) > np.abs(trace.got - trace.expected) / 2)
    return close.mean() > 0.95 and (
        share(close & nearer, trace.failed) > 0.9 or not trace.failed.any()
    )


def _recipes(
    declaration: Declaration, traces: Sequence[Trace], port: Port, slope_cause: str | None
) -> Iterator[Recipe]:
    if declaration.reduction == "mean":
        yield Recipe("sum_for_mean", divisor=lambda rows, size: 1)
        yield Recipe("last_batch_size", "the full batch's", divisor=lambda rows, size: size)
        for fixed in (75, 16, 32, 64, 100, 128, 256):
            yield Recipe("last_batch_size", f"{fixed}", divisor=partial(_constant, fixed))
        yield Recipe("last_batch_size", "one row fewer", divisor=lambda n, size: max(n - 1, 1))
    else:
        yield Recipe("mean_for_sum", divisor=lambda rows, size: rows)
    yield Recipe("dropped_last_batch", skips=lambda rows, size: rows < size)
    yield Recipe("dropped_last_batch", skips=lambda rows, size: rows != 75)
    yield Recipe("dropped_last_batch", "even if it is full", skips_last=True)
    yield Recipe("biases_not_updated", bias_factor=0)
    yield Recipe("updated_weights_in_backprop", eager=True)
    yield Recipe("wrong_sign", "the steps ascend", factor=-1)
    for limit in (1.0, 0.5, 5.0, 10.0):
        for kind in ("value", "norm", "the norm of each array", "the value of each weight"):
            clip = partial(_clipped, kind, limit)
            yield Recipe("gradient_clipping", f"by {kind}, at {limit:g}", clip=clip)
    yield from _of_optimizers(declaration.optimizer)
    yield from _fitted(declaration, traces)
    for model in wrong_models(
        declaration, "cross_entropy_derivative", None, traces[0].run.parameters
    ):
        yield Recipe(model.cause, model.detail, model)
    if slope_cause:

        def own_slope(query: Query) -> Floats:
            arrays = port.precision.round(query.t), port.precision.round(query.y)
            return port.array(port.call(query.function, *arrays, **query.p), query.t.shape)

        yield Recipe(slope_cause, model=Model("", "", own_slope))


def _constant(divisor: int, rows: int, size: int) -> int:
    return divisor


class _Nesterov(SGD):
    """The step looks ahead: it is the one that the same gradient would give next."""

    def change(self, g: Floats, slots: Sequence[Floats], eta: float | Floats, t: int) -> Floats:
        return self.momentum * super().change(g, slots, eta, t) - eta * g


class _RootAdam(Adam):
    """Adam with √(v + ε), as the other optimizers of Keras 3 and optax have it."""

    def change(self, g: Floats, slots: Sequence[Floats], eta: float | Floats, t: int) -> Floats:
        super().change(g, slots, eta, t)  # advances m and v
        (m, v), c_2 = slots, 1 - self.beta_2**t
        epsilon = self.epsilon * (c_2 if self.convention == "torch" else 1)
        return -eta * m / (1 - self.beta_1**t) * np.sqrt(c_2 / (v + epsilon))


def _clipped(kind: str, limit: float, g: Floats, run: Forecast) -> Floats:
    if kind == "value":
        return np.clip(g, -limit, limit)
    parts = [g] if kind == "norm" else run.network(g).parameters
    if kind == "the value of each weight":
        return flatten([np.clip(x, -limit, limit) if x.ndim == 2 else x for x in parts])
    return flatten([part / max(1, float(np.linalg.norm(part)) / limit) for part in parts])


def _of_optimizers(declared: Any) -> Iterator[Recipe]:
    if declared.slots:
        yield Recipe("state_not_carried", restarts="step")
        yield Recipe("state_not_carried", "at every epoch", restarts="epoch")
    if isinstance(declared, SGD) and declared.momentum:
        ahead = _Nesterov(**vars(declared))
        yield Recipe("wrong_optimizer", "its momentum is Nesterov's", optimizer=ahead)
    if isinstance(declared, Adam):
        yield Recipe("no_bias_correction", "it is missing", counter=lambda steps: 10**9)
        yield Recipe("no_bias_correction", "t stays 1", counter=lambda steps: 0)
        yield Recipe("no_bias_correction", "t starts at 2", counter=lambda steps: steps + 1)
        for name in ("keras3", "torch"):
            settings: Any = vars(declared) | {"convention": name}
            variant = _RootAdam(**settings)
            yield Recipe("optimizer_convention", "epsilon is under the root", optimizer=variant)
    kind, rate = type(declared), declared.learning_rate
    conventions = list(kind.DEFAULTS)
    others = [replace(declared, convention=name) for name in conventions]
    others += [kind(rate, convention=name) for name in conventions]
    others += [kind(convention=name) for name in conventions]
    if "epsilon" in (entry.name for entry in fields(declared)):
        for name in dict.fromkeys([declared.convention, "keras3", "torch"]):
            epsilons = (1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-10, 1e-300)
            others += [replace(declared, epsilon=epsilon, convention=name) for epsilon in epsilons]
    for other in dict.fromkeys(others):
        only_rate = replace(other, learning_rate=rate, convention=declared.convention) == declared
        if not (kind is SGD and only_rate and not callable(rate)):
            same = other.slots.keys() == declared.slots.keys()
            yield Recipe(
                "optimizer_convention" if same else "wrong_optimizer",
                f"it is {other}",
                optimizer=other,
            )
    strangers: list[Any] = [SGD(rate), SGD(rate, 0.9), SGD(0.01)]
    strangers += [k(convention=c) for k in (Adam, Adagrad, RMSprop, Adadelta) for c in conventions]
    for other in strangers:
        if type(other) is not kind or other.slots != declared.slots:
            yield Recipe("wrong_optimizer", f"it is {other}", optimizer=other)


def _fitted(declaration: Declaration, traces: Sequence[Trace]) -> Iterator[Recipe]:
    """Recipes with a number taken from the port's own steps."""
    got, start, expected, failed = (
        flatten([getattr(trace, name) for trace in traces])
        for name in ("got", "start", "expected", "failed")
    )
    factor = float(np.nanmedian(np.append(((got - start) / (expected - start))[failed], 1)))
    rate = declaration.optimizer.rate(0)
    narrow = np.isclose(factor * rate, float(np.float32(rate)), rtol=1e-10, atol=0)
    detail = written(factor) + (", as if the rate were held in float32" if narrow else "")
    yield Recipe("learning_rate", detail, factor=factor)
    decay = float(np.nanmedian(np.append(((expected - got) / start / rate)[failed], 0)))
    for guess in (decay, 1e-2, 4e-3, 1e-3, 1e-4):
        for biases in (True, False):
            yield Recipe("weight_decay", f"by {guess:.2g}", shrink=guess, biases_decay=biases)
            yield Recipe("weight_decay", f"by {guess:.2g}", decay=guess, biases_decay=biases)
