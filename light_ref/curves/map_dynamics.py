"""What paper B's map M(u) = −r u ln_q(u) does when it is iterated. Here ν is that paper's q."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arguments import Floats, InputError, integer, real, real_array
from .logistic_map import invariant_limit, logistic_map

MOST_DOUBLINGS = 8
MOST_STEPS = 10**6
LARGEST_NU = 100.0  # beyond it, rounding in u^ν blurs the later doublings


class FixedPoint(NamedTuple):
    u: float
    multiplier: float  # M'(u)
    stable: bool  # attracts every nearby u in [0, 1]


def fixed_points(r: float, nu: float = 1.0) -> tuple[FixedPoint, ...]:
    """0, and for r > ν also (1 − ν/r)^(1/ν), which attracts up to r = 2 + ν.

    >>> fixed_points(2.5)[1]
    FixedPoint(u=0.6, multiplier=-0.5, stable=True)
    """
    r, nu = real("r", r, above=0), real("nu", nu, at_least=0)
    zero = FixedPoint(0.0, r / nu if nu else math.inf, stable=r <= nu)
    if r <= nu:
        return (zero,)
    share = nu / r
    if share >= 0.5:  # r − ν is exact here, where 1 − ν/r would cancel
        u = ((r - nu) / r) ** (1 / nu)
    else:
        u = math.exp((math.log1p(-share) / share if share else -1) / r)
    return zero, FixedPoint(u, math.fsum((1, nu, -r)), stable=math.fsum((2, nu, -r)) >= 0)


def period_doublings(nu: float = 1.0, count: int = 4) -> tuple[float, ...]:
    """The first rates at which the attracting cycle doubles: from period 1 to 2, 2 to 4, and so on.

    >>> [round(r, 6) for r in period_doublings()]
    [3.0, 3.44949, 3.54409, 3.564407]
    """
    from scipy.optimize import brentq

    nu = real("nu", nu, at_least=0, at_most=LARGEST_NU)
    count = integer("count", count, at_least=1, at_most=MOST_DOUBLINGS)
    peak = (1 + nu) / invariant_limit(nu)  # (1 + ν)^(−1/ν), where M' = 0
    rates, centre = [2 + nu], 1 + nu

    def miss(r: float, period: int) -> float:
        return float(logistic_map(peak, r, nu, period)) - peak

    def flip(r: float, period: int) -> float:
        return _cycle_multiplier(peak, r, nu, period) + 1

    # Each cycle is born at one doubling, passes through the peak at its centre, and flips at the
    # next. Steps that are short against the last gap cannot skip one of these.
    while len(rates) < count:
        period, stride = 2 ** len(rates), (rates[-1] - centre) / 16
        low = rates[-1] + stride / 4
        for event in (miss, flip):
            while event(low, period) * event(low + stride, period) > 0:
                low += stride
            low = brentq(event, low, low + stride, args=(period,), xtol=1e-15, rtol=1e-15)
            centre = low if event is miss else centre
        rates.append(low)
    return tuple(rates)


def lyapunov_exponent(r: ArrayLike, nu: float = 1.0, steps: int = 10_000) -> Floats:
    """The mean of ln|M'| along an orbit, for each r. It is positive where the map is chaotic.

    Up to r = 2 + ν it is exact. Beyond, it is an average over `steps` steps, after a tenth as many
    to settle, and its error in a chaotic range is about 1/√steps.

    >>> round(float(lyapunov_exponent(4.0)), 2)  # ln 2
    0.69
    """
    rates, nu = real_array("r", r), real("nu", nu, at_least=0, at_most=LARGEST_NU)
    steps = integer("steps", steps, at_least=1, at_most=MOST_STEPS)
    limit = invariant_limit(nu)
    if not ((rates > 0) & (rates <= limit)).all():
        raise InputError(
            f"r must be above 0 and at most {limit!r} at nu={nu}; past that, orbits leave [0, 1]"
        )
    with np.errstate(divide="ignore"):
        exponents = np.array(np.log(np.where(rates <= nu, rates / nu, abs((nu - rates) + 1))))
        cycling = rates > 2 + nu
        if cycling.any():
            exponents[cycling] = _orbit_average(rates[cycling], nu, steps)
    return exponents[()]


def _orbit_average(rates: Floats, nu: float, steps: int) -> Floats:
    start = (math.sqrt(5) - 1) / 2  # any start serves that is not special to the map
    u, total = logistic_map(start, rates, nu, steps // 10 + 1), np.zeros_like(rates)
    for _ in range(steps):
        # At the limit of r, rounding can land on 1, and the orbit would then stay at 0.
        u, slope = _step(np.minimum(u, math.nextafter(1, 0)), rates, nu)
        total += np.log(abs(slope))
    return total / steps


def _step(u: Floats | float, r: Floats | float, nu: float) -> tuple[Floats, Floats]:
    """M(u), and M'(u) = M(u)/u − r u^ν."""
    image = logistic_map(u, r, nu)
    return image, image / u - r * u**nu


def _cycle_multiplier(near: float, r: float, nu: float, period: int) -> float:
    """The multiplier of the cycle through a point `near`, which Newton's method finds."""
    start, change = near, math.inf
    while True:
        u, multiplier = start, 1.0
        for _ in range(period):
            u, slope = map(float, _step(u, r, nu))
            multiplier *= slope
        last, change = change, (u - start) / (1 - multiplier)
        if not abs(change) < abs(last):  # only rounding is left
            return multiplier
        start += change
