"""The twin of `Light`: dN/dt = −r N ln_q(N/K) − E N [t ≥ T] (A eqs. 5 and 7)."""

import math
from fractions import Fraction
from functools import cached_property

from ..curves import Light
from .arithmetic import Arithmetic
from .inputs import Real
from .light_gradient import LogGradient
from .number import Number
from .piece import Piece
from .point import Point, Result, Vanished
from .shape import ln_q_ratio, shape_parameter
from .solutions import PiecePoint
from .steep import SteepPoint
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
    def u_anchor(self) -> Number:
        """(K/anchor)^ν."""
        return self.K.constant(1) if self.q is None else self.w_anchor / self.q + 1

    @cached_property
    def rise(self) -> Number:
        """−ln_q(anchor/K), which is w/u at the anchor."""
        return -ln_q_ratio(self.height, self.K, self.q)

    @cached_property
    def steep(self) -> bool:
        """Whether q is so small that u at the anchor dwarfs every float."""
        return self.q is not None and not self.u_anchor.below(2048)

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

    def at(self, t: Real, harvested: bool = True) -> Point:
        if t == math.inf and self.a_sign == 0:
            return _CriticalLimit(self.light)
        return super().at(t, harvested)

    def _point(self, t: Number | None, harvested: bool) -> Point:
        if t is not None and self.light.steep:
            point = SteepPoint(self, t, harvested)
            if point.brake.below(-1):
                return point
        return super()._point(t, harvested)

    def log_gradient(self, point: PiecePoint, name: str) -> Number:
        return LogGradient(self, point).entry(name)

    def log_growth(self, point: PiecePoint) -> Number:
        """X, where e^(−X) is how far the anchor's part in w has decayed."""
        return self.r * self.lead + self.a * point.tau

    def acquired(self, point: PiecePoint) -> Number:
        """The part of u that does not come from the anchor: u − u_anchor e^(−X)."""
        if self.q is not None and self.lead.is_zero and not self.arithmetic.differentiate:
            return self.r * point.integral()  # the same as below, and exact in its limit r/a
        faded = self.r.constant(1) if point.t is None else -(-self.log_growth(point)).expm1()
        return faded if self.q is None else faded + self.E * point.integral() / self.q


class _CriticalLimit(Vanished):
    """t = ∞ at νE = r. N falls only as K (rτ)^(−q), while ∂ ln N/∂a grows as qτ/2."""

    def __init__(self, light: LightTwin) -> None:
        zero = light.arithmetic.number(0)
        super().__init__(zero, zero)
        self.light = light

    def gradient(self, name: str) -> Result:
        light, q = self.light, self.light.curve.q
        one = light.arithmetic.number(1)
        of_a = {"r": one, "E": -one, "nu": -light.E}.get(name)  # ∂a/∂name at q = 1
        if of_a is None or q > 1:
            return self.zero
        return of_a * light.K / (2 * light.r) if q == 1 else of_a.sign() * math.inf


def a_sign(curve: Light, E: Real) -> int:
    """The sign of r − νE, in rational arithmetic."""
    if curve.q == math.inf:
        return 1
    surplus = Fraction(curve.r) * Fraction(curve.q) - Fraction(E)
    return (surplus > 0) - (surplus < 0)
