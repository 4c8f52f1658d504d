"""Paper A's Definition 1 (eq. 9), which is a Gompertz curve whatever its q."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, partial

from numpy.typing import ArrayLike

from ..arguments import Floats, real, real_array
from . import gradient
from .curve import Curve
from .piece import Piece, shape
from .pieces import Pieces
from .precise import difference, exprel_slope, ln_q_of_exp, precisely, to_wide
from .wide import Wide


@dataclass(frozen=True)
class Definition1(Curve):
    """ℓ(t) = εK exp(c e^(−r(t − T))), with c = ln_q(N_T/K) + E/r (A eq. 9).

    ε is e^(−E/r) unless given, which at q = math.inf makes this A eq. 8. It is never A eq. 6:

    >>> round(float(Definition1(q=1)(0.0)), 4)
    0.6065
    """

    r: float = 1.0
    E: float = 0.0
    K: float = 1.0
    T: float = 0.0
    N_T: float = 0.5
    q: float = 1.0
    epsilon: float | None = None

    def __post_init__(self) -> None:
        self._check("N_T")
        if self.epsilon is not None:
            vars(self)["epsilon"] = real("epsilon", self.epsilon, above=0)

    @cached_property
    @precisely
    def pieces(self) -> Pieces:
        r, E, K, T = map(Decimal, (self.r, self.E, self.K, self.T))
        w0 = -ln_q_of_exp((Decimal(self.N_T) / K).ln(), shape(self.q))
        if self.epsilon is not None:  # an unharvested curve, with capacity εK and w₀ = −c
            E, K, w0 = Decimal(0), Decimal(self.epsilon) * K, difference(w0, E / r)
        piece = Piece(r=r, E=E, K=K, nu=Decimal(0), start=T, w0=w0, final_E=E)
        return Pieces(piece, piece)

    def parameter_gradient(self, t: ArrayLike) -> dict[str, Floats]:
        given = self.epsilon is not None
        formula = partial(gradient.definition1, free_epsilon=given, constants=self._constants)
        names = ["r", "E", "K", "T", "N_T", "nu"] + ["epsilon"] * given
        return dict(zip(names, self._stack(formula, real_array("t", t)), strict=True))

    @cached_property
    @precisely
    def _constants(self) -> list[Wide]:
        """What `gradient.definition1` needs beyond the piece."""
        E, K, N_T = map(Decimal, (self.E, self.K, self.N_T))
        log_ratio = (N_T / K).ln()
        log_power = shape(self.q) * log_ratio
        by_N_T, by_nu = log_power.exp() / N_T, log_ratio**2 * exprel_slope(log_power)
        at_T = by_N_T * self.pieces.after.K * min(-self.pieces.after.L, Decimal(10**14)).exp()
        constants = E, K, log_power, by_N_T, by_nu, at_T
        return [to_wide([constant] * 2) for constant in constants]
