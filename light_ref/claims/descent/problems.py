"""Seeded random separable sets and losses, and what is measured on them."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from ...arguments import Floats
from ...curves import Definition1, Light
from ...learning import Excess, LogMargin, Network, gradient_flow, max_margin
from ..claim import Cases
from ..evidence import at_most, less

FLOW = "gradient flow: on random separable sets to t = 1e100, float64"
LATE = np.array([1e50, 1e100])
SLOPE = 1e-2  # a slope in ln t between the two late times is off by O(1/ln t) at most
SEEDS = range(2)
LOGISTIC = LogMargin(Light())
BUILT = "spanning", "imbalanced", "not spanning"
KINDS = *BUILT, "gaussian", "far start"


@dataclass(frozen=True, eq=False)
class SeparableSet:
    """Rows y x shorter than 1, as paper A's §4.2 assumes, with their labels."""

    name: str
    rows: Floats
    y: Any
    direction: Floats  # of the start, which is 0 unless the start is far

    @property
    def X(self) -> Floats:
        return self.rows * self.y[:, np.newaxis]

    @cached_property
    def best(self) -> Any:
        return max_margin(self.rows)

    @property
    def spans(self) -> bool:
        """Whether the support vectors with a positive multiplier span the space."""
        return bool(np.linalg.matrix_rank(self.rows[self.best.dual > 0]) == self.rows.shape[1])

    @cached_property
    def settling_rate(self) -> float:
        """μ = min(λ, δ): ρθ − θ̂ ln t approaches its limit like t^(−μ).

        λ is the least eigenvalue of Σ α x xᵀ on the span of the support vectors, whose multipliers
        are α. 1 + δ is the least θ̂ᵀx off the margin.
        """
        weighted = np.sqrt(self.best.dual)[:, np.newaxis] * self.rows
        singular = np.linalg.svd(weighted, compute_uv=False)[: np.linalg.matrix_rank(weighted)]
        clearance = self.rows @ self.best.theta - 1
        return float(clearance[clearance > 1e-9].min(initial=singular[-1] ** 2))

    def allowed(self, tolerance: float, t: float) -> float:
        """The tolerance for a limit measured at t, or t^(−μ/2) if the flow has not settled.

        Half the rate leaves room for the constant in front of t^(−μ), which depends on the start.
        """
        return max(tolerance, t ** (-self.settling_rate / 2))

    def flow(self, loss: Any, t: Any = LATE, start: Network | None = None) -> Floats:
        """The weights at the times t. A far start is as far as the slope stays a float."""
        distance = (3.5 if isinstance(loss.curve, Definition1) else 30) / loss.curve.r
        start = start or one_layer(distance * self.direction)
        labels = self.y if (self.y < 0).any() else None
        return gradient_flow(self.X, labels, loss, t, init=start).theta

    def right_start(self, loss: Any) -> Network:
        """Weights whose loss is nearer its infimum than any one row's would be at the logit 0."""
        least = loss(1e4 * self.y, self.y)
        theta = self.best.theta + 0.5 * np.eye(len(self.direction))[0]
        while (loss(self.X @ theta, self.y) - least).sum() >= (loss(0.0, self.y) - least).min():
            theta = 1.5 * theta
        return one_layer(theta)

    def gap_constant(self, loss: Any) -> float:
        """lim ln t · gap. The slope of 1/gap in ln t drops a constant term that fades slowly."""
        return 1 / per_log_time(1 / self.best.gap(self.flow(loss)))

    def reaches_margin(self, case: str, loss: Any, theta: Floats) -> Cases:
        """Do the weights grow, and does the gap close like 1/‖θ‖, between the two late times?

        For an exponential tail ρ‖θ‖ · gap tends to a limit below ln m. A gap that tended to a share
        s of the margin would raise it by 115 s.
        """
        norms, gaps = np.linalg.norm(theta, axis=1), self.best.gap(theta)
        yield less(f"{case}: 1.5 times the early ‖θ‖, and the late one", 1.5 * norms[0], norms[1])
        # The early gap can be near 0 by chance, as the least margin passes from one row to another.
        closer = max(0.9 * gaps[0], 0.002 * self.best.margin)
        yield less(f"{case}: the late gap, and 0.9 of the early one or 0.2% of d", gaps[1], closer)
        early, late = tail_rate(loss) * norms * gaps
        bound = math.log(len(self.rows)) / 2
        yield at_most(f"{case}: the rise of ρ‖θ‖ · gap, and (ln m)/2", late - early, bound)

    def growth(self, theta: Floats) -> float:
        """lim ‖θ‖/(‖θ̂‖ ln t)"""
        return per_log_time(np.linalg.norm(theta, axis=1)) * self.best.margin


def given(name: str, rows: Any, y: Any = 1) -> SeparableSet:
    """A set from its rows y x, with the start θ = 0."""
    rows = np.array(rows, float)
    return SeparableSet(name, rows, np.broadcast_to(y, len(rows)), np.zeros(rows.shape[1]))


@lru_cache(maxsize=64)
def separable(kind: str, seed: int) -> SeparableSet:
    """A set in three dimensions. Those that are `BUILT` keep the other rows clear of the margin."""
    random = np.random.default_rng([KINDS.index(kind), seed])
    if kind in BUILT:
        support = random.normal(size=(3, 2))
        if kind == "not spanning":
            support = support[:2] * [1, 0]
        weights = random.uniform(0.5, 1, len(support))
        support -= weights @ support / weights.sum()  # so θ̂ is the first axis over the margin
        across = np.vstack([support / abs(support).max(), random.uniform(-1, 1, (7, 2))]) / 2
        along = np.append(np.ones(len(support)), random.uniform(1.4, 2, 7))
        rows = np.column_stack([random.uniform(0.2, 0.35) * along, across])
        rows = rows @ np.linalg.qr(random.normal(size=(3, 3)))[0]
    else:
        points = random.normal(size=(20, 3))
        rows = points * np.sign(points @ random.normal(size=3))[:, np.newaxis]
        rows /= 1.01 * np.linalg.norm(rows, axis=1).max()
    y = np.append([1, -1], random.choice([1, -1], len(rows) - 2))
    if kind == "imbalanced":  # fifty copies of one support vector, and a single negative label
        rows = np.vstack([rows, np.tile(rows[0], (49, 1))])
        y = np.where(np.arange(len(rows)) == 1, -1, 1)
    away = random.normal(size=3) / 4 - rows.mean(axis=0) / np.linalg.norm(rows.mean(axis=0))
    direction = away / np.linalg.norm(away) * (kind == "far start")
    return SeparableSet(f"{kind} set {seed}", rows, y, direction)


def problems(
    make: Any, seeds: Iterable[int], kinds: Iterable[str] = KINDS
) -> Iterator[tuple[str, SeparableSet, Any]]:
    """Each kind of set, with the loss `make` on a random curve: falling for `Excess`."""
    for kind in kinds:
        for seed in seeds:
            random = np.random.default_rng([KINDS.index(kind), seed, 1])
            r, T, N_T, share = random.uniform([0.5, 0, 0.1, 0], [4, 0.3, 0.3, 1]).round(2)
            q = (1.0, math.inf, 3.0)[(seed + KINDS.index(kind)) % 3]
            if make is Excess:
                curve: Any = Definition1(r=r, E=round(r * (2.5 + share), 2), T=T, N_T=N_T, q=q)
            else:
                curve = Light(r=r, E=round(r * share / 2, 2), T=T, N_T=N_T, q=q)
            sample = separable(kind, seed)
            name = f"{make.__name__}, r = {r:g}, E = {curve.E:g}, T = {T:g}, N_T = {N_T:g}"
            yield f"{sample.name}, {name}, q = {q:g}", sample, make(curve)


def one_layer(theta: Any) -> Network:
    return Network([np.reshape(theta, (-1, 1))])


def tail_rate(loss: Any) -> float:
    """ρ: far on the right side, the slope of a margin loss falls like e^(−ρ · margin)."""
    curve = loss.curve
    return curve.r if isinstance(curve, Definition1) else curve.r - curve.E / curve.q


def per_log_time(values: Any) -> Any:
    return (values[1] - values[0]) / np.log(LATE[1] / LATE[0])
