"""Gradient flow, dθ/dt = −∇L(θ) (A Appendix A.2), to times that no descent could reach.

On separable data the gradient falls like 1/t. In the time s = ln(1 + t) the flow is therefore
dθ/ds = −(1 + t) ∇L, which moves at a steady pace, and t = 1e100 is only s = 230.
"""

import warnings
from dataclasses import dataclass
from functools import partial
from itertools import count
from threading import RLock
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...arguments import Floats, InputError, real, real_array
from ...curves import Light
from ..descent import gradients
from ..loss import Bools, Loss
from ..losses import CrossEntropy
from ..network import Network, flatten, unflatten
from ..samples import labelled

LATEST = 1e250  # the slopes, near 1/t, stay normal numbers
MAX_PARAMETERS = 1000  # a stiff stretch needs their dense Jacobian
_MAX_GRADIENTS = 50_000
_LSODA = RLock()  # in older SciPy it keeps its state in globals, and refuses a second thread


@dataclass(frozen=True, eq=False)
class Flow:
    """The network at each of the times `t`."""

    t: Floats
    networks: tuple[Network, ...]

    @property
    def theta(self) -> Floats:
        """A row of collapsed weights for each time. The bias, if there is one, goes last."""
        theta = np.array([np.append(*network.collapsed()) for network in self.networks])
        return theta[:, :-1] if self.networks[0].biases is None else theta


class _Bridged:
    """The derivative of `loss` on fixed labels, its jump at T bridged by a short straight line.

    The flow can slide along the kink, pushed towards it from both sides, and no integrator gets
    through that. The bridge gives the sliding motion, to within its own width.
    """

    def __init__(self, loss: Loss, positive: Bools) -> None:
        self.plain, self.positive, self.width = loss.kernel([loss]), positive, 0.0
        curve = getattr(loss, "curve", None)
        if isinstance(curve, Light) and curve.E and curve.harvest == "after":
            self.kink = np.where(positive | isinstance(loss, CrossEntropy), curve.T, -curve.T)
            self.width = 1e-6 * max(1 / curve.r, abs(curve.T))
            self.left = self.plain.slope(self.kink - self.width, positive)
            self.right = self.plain.slope(self.kink + self.width, positive)

    def derivative(self, z: Any, y: ArrayLike) -> Floats:
        slopes = self.plain.slope(z, self.positive)
        if not self.width:
            return slopes
        along = (z - self.kink) / (2 * self.width) + 0.5
        inside = (along > 0) & (along < 1)
        return np.where(inside, self.left + along * (self.right - self.left), slopes)


def gradient_flow(
    X: ArrayLike,
    y: ArrayLike | None,
    loss: Loss,
    t: ArrayLike,
    *,
    init: Network | None = None,
    positive: Any = None,
    tolerance: float = 1e-10,
) -> Flow:
    """Follow the summed loss down from `init`, and return the network at each of the times `t`.

    n steps of size η come close to the time t = ηn, or ηn/m for the mean over m rows.

    y: any two labels, or None if every label is 1, as in the papers.
    t: increasing times, from 0 to 1e250.
    init: a network of any depth, with or without biases. The default is θ = 0 without a bias.
    tolerance: the error allowed in one step, relative to a weight or absolute if that is below 1.

    >>> from light_ref import Light, LogMargin
    >>> flow = gradient_flow([[1.0]], None, LogMargin(Light()), [1e100])  # θ + e^θ = 1 + t
    >>> round(float(flow.theta[0, 0]), 5)
    230.25851
    """
    from scipy.integrate import solve_ivp

    samples, times = labelled(X, y, positive), _checked_times(t)
    start = Network([np.zeros((samples.X.shape[1], 1))]) if init is None else init
    _check_problem(loss, start)
    tolerance = real("tolerance", tolerance, at_least=1e-13, at_most=1e-2)
    bridged: Any = _Bridged(loss, samples.positive)
    network, calls = partial(unflatten, like=start), count()

    def velocity(s: float, state: Floats) -> Floats:
        slopes = gradients(network(state), samples.X, samples.positive, bridged, "sum")
        result = -np.exp(s) * flatten(slopes)
        if next(calls) > _MAX_GRADIENTS + 100 * len(state) or not np.isfinite(result).all():
            raise _stalled(s)
        return result

    s, state = np.log1p(times), flatten(start.parameters)
    with _LSODA, np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "lsoda")  # the error below says it better
        solution = solve_ivp(
            velocity, (0, s[-1]), state, "LSODA", dense_output=True, rtol=tolerance, atol=tolerance
        )
    if not solution.success or solution.sol is None:
        raise _stalled(solution.t[-1])
    states = [solution.sol(x) if x else state for x in s]
    return Flow(times.copy(), tuple(map(network, states)))


def _checked_times(t: ArrayLike) -> Floats:
    times = np.atleast_1d(real_array("t", t))
    if times.ndim > 1 or not times.size or not (np.diff(times) > 0).all():
        raise InputError("t must be a flat list of increasing times, such as [1, 1e10, 1e100]")
    real("t", times[0], at_least=0)
    real("t", times[-1], at_most=LATEST)
    return times


def _check_problem(loss: Loss, start: Network) -> None:
    if not isinstance(loss, Loss):
        raise InputError(f"loss must be a Loss, such as LogMargin(Light()), not {loss!r}")
    if isinstance(loss, CrossEntropy) and loss.clip:
        raise InputError("the flow stops where a clip cuts the slope to 0; pass a loss with clip=0")
    if not isinstance(start, Network):
        raise InputError(f"init must be a Network, such as Network.glorot(n), not {start!r}")
    if (size := sum(array.size for array in start.parameters)) > MAX_PARAMETERS:
        raise InputError(
            f"the flow takes at most {MAX_PARAMETERS:,} weights, not {size:,}; "
            "use fewer features or a narrower init"
        )


def _stalled(s: float) -> InputError:
    return InputError(
        f"the flow could not be followed past t = {np.expm1(s):.3g}: its gradient overflows, or is "
        "lost in rounding, as at the minimum of data that are not separable. "
        "Ask for earlier times, or start nearer to the right side"
    )
