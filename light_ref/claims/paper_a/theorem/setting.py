"""The data, the curves and the measurements on which A Theorem 1 is tried."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ....arguments import Floats
from ....curves import Definition1, Light, convergence_rate
from ....learning import SGD, Loss, Network, Run, gradient_flow, max_margin, train_many
from ....learning.losses import LogMargin

# The y_i x_i, all shorter than 1 as §4.2 assumes. Before the rotation, which only keeps θ̂ off
# the axes, θ̂ = (2, 0) = 1·(first row) + 3·(second row), so d = 1/2 can be read off by hand.
ROWS = np.array(
    [[0.5, 0.5, 0.8, 0.7, 0.9, 0.65, 0.75, 0.85], [0.6, -0.2, 0.3, -0.5, 0.1, 0.7, -0.1, -0.4]]
).T @ np.array([[0.6, 0.8], [-0.8, 0.6]])
Y = np.array([1, -1] * 4)
X = ROWS * Y[:, np.newaxis]

LATE = np.array([1e50, 1e100])
LOGISTIC = LogMargin(Light())

# The four configurations of §4.1. E = r/2 is V's pre-defined rate, and T and N_T are from §5.1.
CURVES = {
    f"{name} {configuration}": Light(q=q, **parameters)  # type: ignore[arg-type]
    for name, q in (("V", 1.0), ("G", math.inf))
    for configuration, parameters in (
        ("-default-", {}),
        ("-r-", {"r": 4, "T": 0.1, "N_T": 0.2}),
        ("-E-", {"E": 0.5, "T": 0.1, "N_T": 0.2}),
        ("-Er-", {"r": 4, "E": 2, "T": 0.1, "N_T": 0.2}),
    )
}


def g(curve: Light, t: Floats) -> Floats:
    """The rate that Theorem 1 gives `curve`, once eq. 12 is corrected."""
    return convergence_rate(Definition1(**curve.parameters), t)


def tail_rate(curve: Light) -> float:
    """ρ = r − νE: far out, a margin loss on the curve falls like e^(−ρ · margin)."""
    return curve.r - curve.nu * curve.E


def time_factor(curve: Light) -> float:
    """κ: far out, `LogMargin` has at time t the logistic loss's weights of time κt, over ρ."""
    rho, log_room = tail_rate(curve), math.log(curve.limit / curve.N_T)
    room = math.expm1(curve.nu * log_room) / curve.nu if curve.nu else log_room
    return rho**2 * room * math.exp(rho * curve.T)


def predicted_constants() -> tuple[float, float]:
    """The limits of ln t · gap and ln t · direction error, from the data alone.

    Soudry et al. (2018) show θ = θ̂ ln t + w̃ + o(1) for the logistic loss, where the support
    rows have e^(−w̃ᵀx_i) = α_i. The gap and the error are then of first order in w̃/ln t.
    """
    best = max_margin(ROWS)
    alpha, d = best.dual[best.support], best.margin
    w = np.linalg.solve(ROWS[best.support], -np.log(alpha))
    along = w @ best.theta * d**2
    return d * (along + np.log(alpha.max())), d * float(np.linalg.norm(w - along * best.theta))


@dataclass(frozen=True, eq=False)
class Approach:
    """Weights at two late times, and the limits that they show.

    1/gap, 1/error and ‖θ‖ are each linear in ln t up to O(1/ln t). Their slopes between the two
    times drop the constant term, which would still be 1% of the whole at t = 1e100.
    """

    theta: Floats

    @property
    def gap(self) -> Floats:
        return max_margin(ROWS).gap(self.theta)

    @property
    def gap_constant(self) -> float:
        """lim ln t · gap"""
        return 1 / _per_log_time(1 / self.gap)

    @property
    def direction_constant(self) -> float:
        """lim ln t · ‖θ/‖θ‖ − θ̂/‖θ̂‖‖"""
        return 1 / _per_log_time(1 / max_margin(ROWS).direction_error(self.theta))

    @property
    def growth(self) -> float:
        """lim ‖θ‖/(‖θ̂‖ ln t)"""
        return _per_log_time(np.linalg.norm(self.theta, axis=1)) * max_margin(ROWS).margin

    def over_g(self, curve: Light) -> float:
        """lim ‖θ‖/(‖θ̂‖ g(t))"""
        return self.growth / _per_log_time(g(curve, LATE))


def _per_log_time(values: Floats) -> float:
    return float((values[1] - values[0]) / np.log(LATE[1] / LATE[0]))


def start(hidden: tuple[int, ...]) -> Network:
    """θ = 0 for one layer. A deeper network would never leave 0, so it starts as Keras' would."""
    return Network.glorot(2, hidden, bias=False) if hidden else Network([np.zeros((2, 1))])


def flow(loss: Loss, t: Iterable[float], hidden: tuple[int, ...] = ()) -> Floats:
    """The collapsed weights of gradient flow at the times t."""
    return gradient_flow(X, Y, loss, list(t), init=start(hidden)).theta


@lru_cache(maxsize=64)  # several entries read the same flows
def approach(loss: Loss, hidden: tuple[int, ...] = ()) -> Approach:
    return Approach(flow(loss, LATE, hidden))


def step_for(curve: Light, hidden: tuple[int, ...] = ()) -> float:
    """A small step. Layers multiply the curvature, so they get a smaller one."""
    return (0.01 if hidden else 0.25) / curve.r**2


def descend(epochs: int, batch_size: int | None, hidden: tuple[int, ...] = ()) -> dict[str, Run]:
    """GD or SGD on the summed `LogMargin` of every curve. An epoch takes the time `step_for`."""
    runs = train_many(
        X,
        Y,
        map(LogMargin, CURVES.values()),
        start(hidden),
        optimizer=[SGD(step_for(curve, hidden)) for curve in CURVES.values()],
        batch_size=batch_size,
        epochs=epochs,
        reduction="sum",
        record=["margins"],
    )
    return dict(zip(CURVES, runs, strict=True))
