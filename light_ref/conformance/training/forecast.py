"""The oracle's training run, with the error that the rule allows at each step.

Parameters are flat vectors here, in the order of `Network.parameters`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...arguments import Floats
from ...learning import Network, gradients
from ...learning.network import flatten, unflatten
from ..case import Case
from ..declaration import Declaration
from ..judging import rule_for
from ..precision import PRECISIONS, Array
from .runs import TrainingData, training_data

LARGEST = 1e3  # a run that diverges is checked until its weights pass this


class Step(NamedTuple):
    X: Floats
    y: Floats
    before: Floats  # exact in the dtype
    after: Floats
    allowed: Floats  # for a step from `before`
    drift: Floats  # allowed for a port that has carried its own weights since the start


class _Slopes(NamedTuple):
    """Stands in for a loss whose slopes are known."""

    slopes: Floats

    def derivative(self, z: Floats, y: Floats) -> Floats:
        return self.slopes


@dataclass(frozen=True)
class Forecast:
    name: str
    parameters: dict[str, float]
    data: TrainingData
    steps: list[Step]

    @cached_property
    def start(self) -> Network:
        return Network(self.data.weights, self.data.biases)

    def network(self, flat: Array) -> Network:
        return unflatten(flat, like=self.start)

    @cached_property
    def is_bias(self) -> Array:
        return flatten([np.full(x.shape, x.ndim == 1) for x in self.start.parameters])

    def case(self, z: Floats, y: Floats) -> Case:
        return Case("cross_entropy_derivative", self.parameters, z, y)

    def gradient(self, flat: Floats, X: Floats, slopes: Floats, reduction: str) -> Floats:
        known: Any = _Slopes(slopes)
        return flatten(gradients(self.network(flat), X, np.ones(len(X)), known, reduction))


def forecast(declaration: Declaration, name: str, parameters: dict[str, float]) -> Forecast:
    """Run the oracle, and push the allowance for each slope through the network and optimizer."""
    data = training_data(name, declaration.dtype)
    run = Forecast(name, parameters, data, [])
    precision, optimizer = declaration.precision, declaration.optimizer
    rounding = declaration.constant * precision.eps
    before = flatten(run.start.parameters)
    drift = np.zeros_like(before)
    # Beside the true optimizer run others, each with one step's gradient moved up or down by its
    # allowance: axis 0 is that step, axis 1 is for `allowed` and `drift`, and axis 2 is the sign.
    count = len(data.batches)
    state = optimizer.init([np.zeros((count + 1, 2, 2, before.size))])
    for k, batch in enumerate(data.batches):
        X, y = (x.astype(float) for x in batch)
        doubts = [rounding * np.abs(before) + extra for extra in (0, drift)]
        g, errors = _gradient(declaration, run, before, X, y, doubts)
        moved = np.tile(g, (count + 1, 2, 2, 1))
        moved[k] += np.array(errors)[:, None] * np.array([1, -1])[:, None]
        (updates,), state = optimizer.update([moved], state)
        update = updates[-1, 0, 0]
        spread = np.abs(updates - update).max(axis=2).sum(axis=0)
        after = before + update
        if not np.abs(after).max() < LARGEST:
            break
        own = (rounding + _decay_error(declaration)) * np.abs(
            update
        ) + precision.tiny * precision.eps
        own += rounding / 4 * np.maximum(np.abs(before), np.abs(after))
        drift = np.nan_to_num(drift + own + spread[1], nan=LARGEST).clip(max=LARGEST)
        run.steps.append(Step(X, y, before, after, own + spread[0], drift))
        before = precision.round(after).astype(float)
    return run


def _decay_error(declaration: Declaration) -> float:
    """1 − β inherits the rounding of β, which frameworks hold in float32 at least."""
    eps = min(declaration.precision.eps, PRECISIONS["float32"].eps)
    decays = [getattr(declaration.optimizer, name, 0) for name in ("beta_1", "beta_2", "rho")]
    return declaration.constant / 4 * eps * sum(decay / (1 - decay) for decay in decays)


def _gradient(
    declaration: Declaration,
    run: Forecast,
    flat: Floats,
    X: Floats,
    y: Floats,
    doubts: Sequence[Floats],
) -> tuple[Floats, list[Floats]]:
    """The gradient, and a bound on its error for each bound on the weights' error."""
    constant, reduction = declaration.constant, declaration.reduction
    rounding = constant * declaration.precision.eps
    z = run.network(flat).logits(X)
    case = run.case(z, y)
    rule, loss = rule_for(declaration, case.points(declaration)), case.subject(declaration)
    # A slope is summed with larger ones, so none has to be accurate beyond eps · (r + E).
    error = rule.allowance(constant) + rounding * (loss.curve.r + loss.curve.E)
    error += np.where(rule.to_jump <= constant, np.abs(rule.other - rule.truth), 0)

    sizes, rows = np.abs(flat), np.abs(X)
    size_of_z = run.network(sizes).logits(rows)
    size_of_g = run.gradient(sizes, rows, np.abs(rule.truth), reduction)
    errors = []
    for doubt in doubts:
        shift = run.network(sizes + doubt).logits(rows) - size_of_z
        shifted = loss.derivative(z + np.outer([1, -1], shift), y)
        bound = np.abs(rule.truth) + error + np.abs(shifted - rule.truth).max(axis=0)
        largest = run.gradient(sizes + doubt, rows, bound, reduction)
        errors.append(
            np.abs(largest - size_of_g) + rounding * size_of_g + declaration.precision.tiny
        )
    return run.gradient(flat, X, rule.truth, reduction), errors
