"""A Richards curve while it is still an exponential to hundreds of digits, as at a tiny q.

There u_anchor = (K/anchor)^ν can have billions of digits. It is divided out by hand, since it
would cancel between terms: u = u_anchor e^(−X) (1 + brake), with X = `LightPiece.log_growth`.
"""

from typing import TYPE_CHECKING

from .number import Number
from .solutions import RichardsPoint

if TYPE_CHECKING:
    from .light import LightPiece


class SteepPoint(RichardsPoint):
    piece: "LightPiece"

    def __init__(self, piece: "LightPiece", t: Number, harvested: bool) -> None:
        super().__init__(piece, t, harvested)
        self.log_growth = piece.log_growth(self)
        self.inherited = piece.light.u_anchor * (-self.log_growth).exp()
        self.brake = piece.acquired(self) / self.inherited

    def value(self) -> Number:
        """N = anchor · e^(qX) (1 + brake)^(−q)."""
        return self.piece.light.height * (self.q * (self.log_growth - self.brake.log1p())).exp()

    def shape_gradient(self) -> Number:
        """∂ ln N/∂ν of that form, where ∂X/∂ν = −Eτ."""
        piece, q, E = self.piece, self.q, self.piece.E
        faded = self.tau * piece.lead_decay * self.decay
        of_acquired = E * (self.integral() + E * self.moment() / q - faded)
        of_brake = of_acquired / self.inherited - self.brake * (piece.light.log_room + E * self.tau)
        unbraked = piece.r * (piece.lead + self.tau)
        return q * (q * (self.brake.log1p() - unbraked) - of_brake / (1 + self.brake))
