"""The twin of `Definition1`: ℓ = εK exp(c e^(−rτ)) with c = ln_q(N_T/K) + E/r (A eq. 9)."""

from ..curves import Definition1
from .arithmetic import Arithmetic
from .inputs import Real
from .number import Number
from .piece import Piece
from .point import Point
from .shape import ln_q_ratio, ln_q_slope, shape_parameter
from .solutions import PiecePoint
from .twins import CurveTwin, twin


@twin.register(Definition1)
class Definition1Twin(CurveTwin):
    def __init__(self, curve: Definition1, arithmetic: Arithmetic) -> None:
        self.curve, self.arithmetic = curve, arithmetic
        self.names = ("r", "E", "K", "T", "N_T", "nu")
        self.r, self.E, self.K, self.T, self.height = (
            arithmetic.parameter(name, getattr(curve, name)) for name in self.names[:5]
        )
        self.q = shape_parameter(curve.q, arithmetic)
        self.epsilon = None
        if curve.epsilon is not None:
            self.names += ("epsilon",)
            self.epsilon = arithmetic.parameter("epsilon", curve.epsilon)
        self.ln_q = ln_q_ratio(self.height, self.K, self.q)
        self.c = self.ln_q + self.E / self.r
        self.final = Definition1Piece(self)

    def at(self, t: Real) -> Point:
        return self.final.at(t)


class Definition1Piece(Piece):
    """A Gompertz piece whose gap is −c e^(−rτ). The default ε = e^(−E/r) acts as its harvest."""

    def __init__(self, curve: Definition1Twin) -> None:
        self.curve, self.arithmetic = curve, curve.arithmetic
        self.r = self.a = curve.r
        self.q, self.a_sign, self.origin = None, 1, curve.T
        if curve.epsilon is None:
            self.K, self.E = curve.K, curve.E
        else:
            self.K, self.E = curve.epsilon * curve.K, self.arithmetic.number(0)
        self.start_gap = -curve.c
        self.anchor = None
        if curve.q is None:
            self.anchor = curve.height
            if curve.epsilon is not None:
                self.anchor = curve.epsilon * curve.height * (curve.E / curve.r).exp()

    @property
    def final(self) -> Piece:
        return self

    def log_gradient(self, point: PiecePoint, name: str) -> Number:
        """From ln ℓ = ln ε + ln K + c e^(−rτ)."""
        curve, r, decay = self.curve, self.r, point.decay
        if name in ("r", "E"):
            through_ratio = decay - 1 if curve.epsilon is None else decay  # ∂ ln ℓ/∂(E/r)
            if name == "E":
                return through_ratio / r
            return point.tau * point.gap - through_ratio * curve.E / (r * r)
        if name == "T":
            return -r * point.gap
        if name == "epsilon" and curve.epsilon is not None:
            return 1 / curve.epsilon
        share = decay if curve.q is None else decay * (curve.height / curve.K).power(1 / curve.q)
        if name == "K":
            return (1 - share) / curve.K
        if name == "nu":
            return share * ln_q_slope(ln_q_ratio(curve.height, curve.K, None), curve.q)
        return share / curve.height
