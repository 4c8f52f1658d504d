"""The dynamics of the map M(u) = −r u ln_q(u), found by iteration and root finding alone."""

from dataclasses import dataclass

from mpmath import mp, mpf

from ..evidence import Number
from .population import GOMPERTZ, Population
from .routes import maximise, roots


@dataclass(frozen=True)
class Map:
    """Paper B's map: the right side of its eq. 4 with A = 0 and K = 1. Its q is `nu`."""

    r: Number
    nu: Number = 1

    def __str__(self) -> str:
        return f"r = {float(self.r):g}, ν = {self.nu:g}"

    def __call__(self, u: Number, k: int = 1) -> Number:
        """M composed k times."""
        step = Population(r=self.r, q=1 / mpf(self.nu) if self.nu else GOMPERTZ).growth
        for _ in range(k):
            u = step(u)
        return u

    def multiplier(self, u: Number, period: int = 1) -> Number:
        """The factor by which a small error at u grows in one period."""
        return mp.diff(lambda x: self(x, period), u)

    def fixed_points(self) -> list[Number]:
        """The positive u with M(u) = u."""
        logs = roots(lambda x: self(mp.exp(x)) / mp.exp(x) - 1, (-60, -8, -2, 0))
        return [mp.exp(x) for x in logs]

    def peak(self) -> Number:
        """The u at which M is greatest."""
        return maximise(self, 0.125, 1)

    def cycle(self, period: int) -> Number:
        """A point on the attracting cycle, which draws in the orbit of the peak."""
        return mp.findroot(lambda u: self(u, period) - u, _pair(self(self.peak(), 40 * period)))

    def lyapunov(self, period: int) -> Number:
        """The Lyapunov exponent, where a cycle of this period attracts."""
        return mp.log(abs(self.multiplier(self.cycle(period), period))) / period


def _pair(u: Number) -> tuple[Number, Number]:
    return u, u * (1 + 1e-9)


def doubling(nu: Number, period: int, stable_at: float) -> Number:
    """The r at which the cycle of this period, which attracts at r = `stable_at`, flips."""

    def conditions(u: Number, r: Number) -> tuple[Number, Number]:
        step = Map(r, nu)
        return step(u, period) - u, step.multiplier(u, period) + 1

    return mp.findroot(conditions, (Map(stable_at, nu).cycle(period), stable_at))[1]


def invariant_rate(nu: Number) -> Number:
    """The r at which the peak of M reaches 1. M is proportional to r."""
    unit = Map(1, nu)
    return 1 / unit(unit.peak())
