"""The twin of `Light`: dN/dt = −r N ln_q(N/K) − E N [t ≥ T] (A eqs. 5 and 7)."""

import math
from fractions import Fraction
from functools import cached_property

from ..curves import Light
from .arithmetic import Arithmetic
from .inputs import Real
from .number import Number
from .piece import Piece
from .point import Point
from .shape import ln_q_ratio, ln_q_slope, shape_parameter
from .solutions import PiecePoint, RichardsPoint
from .twins import CurveTwin, twin


@twin.register(Light)
class LightTwin(CurveTwin):
    def __init__(self, curve: Light, arithmetic: Arithmetic) -> None:
        self.curve, self.arithmetic = curve, arithmetic
        self.names = ("r", "E", "K", "T", curve.anchor, "nu")
        self.r, self.E, self.K, self.T, self.height = (
            arithmetic.parameter(name, getattr(curve, name)) for name in self.names[:5]
        )
        self.q = shape_parameter(curve.q, arithmetic)
        self.from_initial = curve.anchor == "N_0"
        self.w_anchor = ln_q_ratio(self.K, self.height, self.q)

    @cached_property
    def free(self) -> "LightPiece":
        return LightPiece(self, harvesting=False)

    @cached_property
    def final(self) -> "LightPiece":
        return LightPiece(self, harvesting=True) if self.curve.E else self.free

    @cached_property
    def log_room(self) -> Number:
        """ln(K/anchor)."""
        return ln_q_ratio(self.K, self.height, None)

    @cached_property
    def u_anchor(self) -> Number | int:
        """(K/anchor)^ν."""
        return 1 if self.q is None else self.w_anchor / self.q + 1

    def at(self, t: Real) -> Point:
        harvested = t >= self.curve.T or self.curve.harvest == "always"
        return (self.final if harvested else self.free).at(t, harvested)


class LightPiece(Piece):
    """Its origin is the anchor's time, but T for the harvested piece of `from_initial`."""

    def __init__(self, light: LightTwin, harvesting: bool) -> None:
        self.light, self.arithmetic = light, light.arithmetic
        self.K, self.r, self.q = light.K, light.r, light.q
        zero = self.arithmetic.number(0)
        self.E = light.E if harvesting else zero
        self.a = self.r if self.q is None else self.r - self.E / self.q
        self.a_sign = a_sign(light.curve, light.curve.E if harvesting else 0)

        self.origin = zero if light.from_initial and not harvesting else light.T
        # The time for which the population grew unharvested between its anchor and the origin.
        self.lead = light.T if light.from_initial and harvesting else zero
        self.lead_decay = (-self.r * self.lead).exp()
        self.start = light.w_anchor * self.lead_decay
        self.anchor = light.height if self.lead.is_zero else None

    @property
    def final(self) -> Piece:
        return self.light.final

    def log_gradient(self, point: PiecePoint, name: str) -> Number:
        """From w = start·e^(−aτ) + E ∫ e^(−as) ds, and ∂ ln N/∂w = −1/u."""
        u = point.u if isinstance(point, RichardsPoint) else self.arithmetic.number(1)
        if name == "r":
            return self._moment(point, point.tau + self.lead) / u
        if name == "E":
            return -self._harvest_effect(point) / u
        if name == "K":
            return self._capacity_effect(point) / (u * self.K)
        if name == "T":
            return self._shift(point, u)
        if name == "nu":
            return self._shape(point, u)
        return self._anchor_share(point, u) / self.light.height

    def _moment(self, point: PiecePoint, elapsed: Number) -> Number:
        """−∂w/∂a for elapsed = τ, and −∂w/∂r for the time since the anchor."""
        return elapsed * self.start * point.decay + self.E * point.moment()

    def _harvest_effect(self, point: PiecePoint) -> Number:
        """∂w/∂E."""
        if not point.harvested:
            return self.arithmetic.number(0)
        if self.origin is self.light.T:
            integral, moment = point.integral(), self._moment(point, point.tau)
        elif point.t is None:
            return 1 / self.r
        else:  # E = 0 and the origin is 0, but a harvest would still start at T
            span = point.t - self.light.T
            integral, moment = -(-self.r * span).expm1() / self.r, span * point.w
        return integral if self.q is None else integral + moment / self.q

    def _capacity_effect(self, point: PiecePoint) -> Number:
        """u·∂ ln N/∂ ln K."""
        exponent = -self.r * self.lead - self.a * point.tau
        settled = self.arithmetic.number(1) if point.t is None else -exponent.expm1()
        if self.q is None:
            return settled
        if self.lead.is_zero and not self.arithmetic.differentiate:
            return self.r * point.integral()  # the same, and exact in its limit r/a
        return settled + self.E * point.integral() / self.q

    def _origin_share(self, point: PiecePoint, u: Number) -> Number:
        """∂ ln N/∂ ln N(origin) = e^(−aτ) u(0)/u."""
        u_start = 1 if self.q is None else self.start / self.q + 1
        if point.at_origin and self.q is not None:  # the same, but exactly 1
            return point.decay / (point.decay + self.r * point.integral() / u_start)
        return point.decay * u_start / u

    def _anchor_share(self, point: PiecePoint, u: Number) -> Number:
        """∂ ln N/∂ ln anchor."""
        return self.light.u_anchor * self.lead_decay * point.decay / u

    def _shift(self, point: PiecePoint, u: Number) -> Number:
        """∂ ln N/∂T. With N_T fixed the curve slides; with N_0 fixed only the harvest does."""
        if self.light.from_initial:
            return self.E * self._origin_share(point, u)
        return -point.log_derivative()

    def _shape(self, point: PiecePoint, u: Number) -> Number:
        """∂ ln N/∂ν: directly, through the anchor's w, and through a = r − νE."""
        room = self.light.log_room
        if point.anchored:  # 0, with its slope in τ from the differential equation
            return -self.r * ln_q_slope(-room, self.q) / self.light.u_anchor * point.tau
        direct = ln_q_slope(point.log_headroom(), self.q)
        through_anchor = ln_q_slope(room, self.q) * self._anchor_share(point, u)
        return direct - through_anchor - self.E * self._moment(point, point.tau) / u


def a_sign(curve: Light, E: Real) -> int:
    """The sign of r − νE, in rational arithmetic."""
    if curve.q == math.inf:
        return 1
    surplus = Fraction(curve.r) * Fraction(curve.q) - Fraction(E)
    return (surplus > 0) - (surplus < 0)
