"""Numerical routes to an answer, in mpmath. None of them knows a closed form."""

from collections.abc import Callable, Iterable
from itertools import pairwise

from mpmath import mp, mpf

from ..evidence import Number

Function = Callable[[Number], Number]

_MOST_HALVINGS = 40


def integrate(slope: Function, start: Number, duration: Number) -> Number:
    """y(duration), where dy/dt = slope(y) and y(0) = start.

    This is Gragg's midpoint rule, extrapolated to step zero (Bulirsch and Stoer). `mpmath.odefun`
    gives the same digits, too slowly for a ledger, and cannot run backward.
    """
    y, left = mpf(start), mpf(duration)
    step, halvings = mp.sign(left), 0
    while left:
        step = min(step, left, key=abs)
        reached = _extrapolated(slope, y, step)
        if reached is not None:
            y, left = reached, left - step
        elif halvings < _MOST_HALVINGS:
            step, halvings = step / 2, halvings + 1
        else:
            raise ArithmeticError("the solution has a pole or leaves its domain")
    return y


def _extrapolated(slope: Function, y: Number, step: Number) -> Number | None:
    """One step, or None if it is too long to converge."""
    tolerance = mpf(10) ** (4 - mp.dps)
    columns = mp.dps // 2 + 2
    first = slope(y)
    row: list[Number] = []
    with mp.extradps(columns // 2):  # extrapolation doubles the rounding error with each column
        for k in range(1, columns + 1):
            h = step / k
            before, now = y, y + first * h / 2
            for _ in range(2 * k - 1):
                before, now = now, before + h * slope(now)
                if not isinstance(now, mpf) or mp.mag(now) > mp.mag(y) + 64:
                    return None
            previous, row = row, [now]
            for j, earlier in enumerate(previous, 1):  # Neville's rule in h²
                row.append(row[-1] + (row[-1] - earlier) * (k - j) ** 2 / (j * (2 * k - j)))
            if k > 2 and abs(row[-1] - row[-2]) <= tolerance * abs(row[-1]):
                return row[-1]
    return None


def root(f: Function, low: Number, high: Number) -> Number:
    """The zero of f at `low`, or between two points at which its signs differ."""
    low, high = mpf(low), mpf(high)
    sign = mp.sign(f(low))
    if not sign:
        return low
    if sign * f(high) >= 0:
        raise ArithmeticError(f"no sign change between {mp.nstr(low)} and {mp.nstr(high)}")
    for _ in range(12):  # the secant's speed needs a bracket in which f is nearly straight
        middle = (low + high) / 2
        value = f(middle)
        if not value:
            return middle
        low, high = (middle, high) if mp.sign(value) == sign else (low, middle)
    return mp.findroot(f, (low, high), solver="anderson", maxsteps=100)


def roots(f: Function, points: Iterable[Number]) -> list[Number]:
    """The zeros of f that lie on the ascending `points`, or change its sign between two."""
    samples = [(mpf(x), f(mpf(x))) for x in points]
    on = [x for x, value in samples if not value]
    between = [root(f, a, b) for (a, fa), (b, fb) in pairwise(samples) if fa * fb < 0]
    return sorted(on + between)


def maximise(f: Function, low: Number, high: Number) -> Number:
    """Where f, which rises at `low` and falls at `high`, has its peak."""
    if not mp.diff(f, low) > 0 > mp.diff(f, high):
        raise ArithmeticError(f"no peak between {mp.nstr(mpf(low))} and {mp.nstr(mpf(high))}")
    return root(lambda x: mp.diff(f, x), low, high)


def far() -> Number:
    """A number so large that its reciprocal is lost at the working precision: for limits."""
    return mpf(10) ** (mp.dps + 5)
