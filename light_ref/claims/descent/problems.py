"""Seeded random separable sets and losses, and what is measured on them."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from ...arguments import Floats
from ...curves import Definition1, Light
from ...learning import Excess, Network, gradient_flow, max_margin
from ..evidence import Evidence, at_most

FLOW = "gradient flow: on random separable sets to t = 1e100, float64"
LATE = np.array([1e50, 1e100])
SLOPE = 1e-2  # a slope in ln t between the two late times is off by O(1/ln t) at most
SEEDS = range(2)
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

    def flow(self, loss: Any, t: Any = LATE, start: Network | None = None) -> Floats:
        """The weights at the times t. A far start is as far as the slope stays a float."""
        distance = (3.5 if isinstance(loss, Excess) else 30) / loss.curve.r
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

    def gap_is_bounded(self, case: str, loss: Any, theta: Floats) -> Evidence:
        """Is the gap O(1/‖θ‖)? For an exponential tail, ρ‖θ‖ · gap cannot rise by more than ln m.

        A gap that stayed at a share s of the margin would raise it by 115 s.
        """
        early, late = tail_rate(loss) * np.linalg.norm(theta, axis=1) * self.best.gap(theta)
        bound = math.log(len(self.rows))
        return at_most(f"{case}: the rise of ρ‖θ‖ · gap, and ln m", late - early, bound)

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
        # Support vectors that are nearly in line would take until long after `LATE` to settle.
        angles = 2 * np.pi / 3 * np.arange(3) + random.uniform(-0.6, 0.6, 3)
        support = random.uniform(0.5, 1, (3, 1)) * np.column_stack([np.cos(angles), np.sin(angles)])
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
