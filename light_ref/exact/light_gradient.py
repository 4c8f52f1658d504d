"""∂ ln N/∂x for each parameter x of a `Light`, in the notation of `piece`.

All follow from ∂ ln N/∂w = −1/u and w = w_anchor e^(−r·lead − aτ) + E ∫ e^(−as) ds.
"""

from typing import TYPE_CHECKING

from .number import Number
from .shape import ln_q_slope
from .solutions import PiecePoint, RichardsPoint
from .steep import SteepPoint

if TYPE_CHECKING:
    from .light import LightPiece


class LogGradient:
    def __init__(self, piece: "LightPiece", point: PiecePoint) -> None:
        self.piece, self.point, self.light = piece, point, piece.light
        self.u = point.u if isinstance(point, RichardsPoint) else piece.arithmetic.number(1)

    def entry(self, name: str) -> Number:
        piece, point = self.piece, self.point
        if name == "r":
            return self._through_rate(piece.lead + point.tau)
        if name == "E":
            return self._harvest()
        if name == "K":
            return piece.acquired(point) / (self.u * piece.K)
        if name == "T":
            return self._shift()
        if name == "nu":
            return self._shape()
        return self._anchor_share() / self.light.height

    def _anchor_share(self) -> Number:
        """∂ ln N/∂ ln anchor: the fraction of u that comes from the anchor."""
        if isinstance(self.point, SteepPoint):
            return 1 / (1 + self.point.brake)
        return self.light.u_anchor * self.piece.lead_decay * self.point.decay / self.u

    def _through_rate(self, elapsed: Number) -> Number:
        """∂ ln N/∂a for elapsed = τ, and ∂ ln N/∂r for the whole time since the anchor."""
        inherited = self.light.rise * self._anchor_share()
        return elapsed * inherited + self.piece.E * self.point.moment() / self.u

    def _harvest(self) -> Number:
        """E enters w directly, and through a = r − νE."""
        piece, point = self.piece, self.point
        if not point.harvested:
            return piece.arithmetic.number(0)
        if point.t is None:
            integral, span = 1 / piece.a, point.tau
        elif piece.origin is self.light.T:
            integral, span = point.integral(), point.tau
        else:  # E = 0 and the origin is 0, but a harvest would still start at T
            span = point.t - self.light.T
            integral = -(-piece.r * span).expm1() / piece.r
        direct = -integral / self.u
        return direct if piece.q is None else direct - self._through_rate(span) / piece.q

    def _shift(self) -> Number:
        """With N_T fixed the whole curve slides. With N_0 fixed, only the start of harvesting."""
        piece, point = self.piece, self.point
        if not self.light.from_initial:
            return -point.log_derivative()
        # E e^(−aτ) u(T)/u, in a form that is exactly E at τ = 0.
        if piece.q is None:
            return piece.E * point.decay
        if point.at_origin:
            u_start = piece.start / piece.q + 1
            return piece.E * point.decay / (point.decay + piece.r * point.integral() / u_start)
        return piece.E * (point.decay / self.u + self.light.rise * self._anchor_share() / piece.q)

    def _shape(self) -> Number:
        """ν enters ln N directly, through w_anchor, and through a = r − νE."""
        piece, point, room = self.piece, self.point, self.light.log_room
        if isinstance(point, SteepPoint):
            return point.shape_gradient()
        if point.anchored:  # 0, with its slope in τ from the differential equation
            return -piece.r * ln_q_slope(-room, piece.q) / self.light.u_anchor * point.tau
        direct = ln_q_slope(point.log_headroom(), piece.q)
        through_anchor = ln_q_slope(room, piece.q) * self._anchor_share()
        return direct - through_anchor - piece.E * self._through_rate(point.tau)
