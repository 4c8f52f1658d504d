"""LIGHT: logistic growth with harvesting (A eqs. 5 to 8), for every q."""

import math
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property, partial

from numpy.typing import ArrayLike

from ..arguments import Floats, choice, real, real_array
from . import equilibria, gradient, initial
from .curve import Curve
from .equilibria import Equilibrium, Yield
from .piece import Piece, room, shape
from .pieces import Pieces
from .precise import precisely

LONGEST_GROWTH = 1e12  # of the exponent between t = 0 and T, which a Wide number must hold


@dataclass(frozen=True)
class Light(Curve):
    """The solution of dN/dt = −r N ln_q(N/K) − E N [t ≥ T] with N(T) = N_T.

    Here ln_q(x) = q (x^(1/q) − 1). q = 1 is LIGHT-V (A eq. 6), q = math.inf is LIGHT-G (A eq. 8),
    and any other q > 0 is a Richards curve. With harvest="always", harvesting is in force before
    T as well, as those equations read; that curve can have a pole, and is NaN past it.

    >>> float(Light()(0.0))  # the sigmoid
    0.5
    >>> round(float(Light(r=4, E=4, T=0.1)(1.0)), 6)  # A eq. 6 is 0/0 here
    0.178571
    """

    r: float = 1.0
    E: float = 0.0
    K: float = 1.0
    T: float = 0.0
    N_T: float = 0.5
    q: float = 1.0
    harvest: str = "after"

    N_0 = None  # type: float | None

    def __post_init__(self) -> None:
        self._check(self.anchor)
        choice("harvest", self.harvest, ("after", "always"))

    @staticmethod
    def from_initial(
        N_0: float = 0.5,
        r: float = 1.0,
        E: float = 0.0,
        K: float = 1.0,
        T: float = 0.0,
        q: float = 1.0,
        harvest: str = "after",
    ) -> "Light":
        """The curve whose N_T is where unharvested growth from N(0) = N_0 stands at T."""
        return _FromInitial(N_0=N_0, r=r, E=E, K=K, T=T, q=q, harvest=harvest)

    @staticmethod
    def predefined(
        r: float,
        *,
        K: float = 1.0,
        T: float = 0.0,
        N_T: float = 0.5,
        q: float = 1.0,
        harvest: str = "after",
    ) -> "Light":
        """Paper A's pre-defined strategy (§5.1): the E* that maximises the yield at this r."""
        curve = Light(r=r, K=K, T=T, N_T=N_T, q=q, harvest=harvest)
        return curve.replace(E=curve.msy().E)

    @cached_property
    @precisely
    def pieces(self) -> Pieces:
        return self._harvested_from(self._free.w0)

    def parameter_gradient(self, t: ArrayLike) -> dict[str, Floats]:
        names = "r", "E", "K", "T", self.anchor, "nu"
        return dict(zip(names, self._gradient(real_array("t", t)), strict=True))

    def equilibria(self) -> tuple[Equilibrium, ...]:
        """The equilibria under harvesting, in ascending order."""
        return equilibria.proportional(self.pieces.after)

    def sustainable_yield(self, E: float | None = None) -> float:
        """H = E N*, the harvest per unit time at equilibrium. E defaults to the curve's own."""
        curve = self if E is None else self.replace(E=E)
        return equilibria.sustainable_yield(curve.pieces.after)

    def msy(self) -> Yield:
        """The maximum sustainable yield H*, with the E* and N* that give it."""
        return equilibria.maximum_yield(self.pieces.after)

    @cached_property
    def _free(self) -> Piece:
        """Unharvested growth through the anchor."""
        start, height = (self.T, self.N_T) if self.N_0 is None else (0.0, self.N_0)
        K, nu = Decimal(self.K), shape(self.q)
        w0 = room(K, Decimal(height), nu)
        return Piece(Decimal(self.r), Decimal(0), K, nu, Decimal(start), w0, Decimal(self.E))

    def _harvested_from(self, w_T: Decimal) -> Pieces:
        after = replace(self._free, E=Decimal(self.E), start=Decimal(self.T), w0=w_T)
        return Pieces(after if self.harvest == "always" else self._free, after)

    @cached_property
    def _start(self) -> gradient.Start | None:
        """How the pieces' starts move with the parameters. Under N_T they are the anchor."""
        return None if self.N_0 is None else initial.moving_start(self._free, self.pieces)

    def _gradient(self, t: Floats) -> Floats:
        formula = partial(
            gradient.light,
            T=self.T,
            always=self.harvest == "always",
            settles=self.pieces.settles,
            start=self._start,
        )
        return self._stack(formula, t)


@dataclass(frozen=True, repr=False)
class _FromInitial(Light):
    """A Light anchored at N_0. Its N_T often rounds to K, so nothing is computed from that."""

    N_T: float = field(init=False, compare=False, default=math.nan)
    N_0: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        real("(r + E/q) * abs(T)", (self.r + self.E / self.q) * abs(self.T), at_most=LONGEST_GROWTH)
        vars(self)["N_T"] = float(self.pieces.after.N0)

    @property
    def anchor(self) -> str:
        return "N_0"

    @cached_property
    @precisely
    def pieces(self) -> Pieces:
        free, T = self._free, Decimal(self.T)
        pieces = self._harvested_from(initial.room_at(free, T, T))
        if self._harvested_at_zero:
            at_zero = replace(
                pieces.after, start=free.start, w0=initial.room_at(free, T, free.start)
            )
            if at_zero.u0 > 0:  # else t = 0 is past the pole
                return replace(pieces, at_zero=at_zero)
        return pieces

    @property
    def _harvested_at_zero(self) -> bool:
        return self.T < 0 or (self.T > 0 and self.harvest == "always")

    def _gradient(self, t: Floats) -> Floats:
        result = super()._gradient(t)
        if self._harvested_at_zero:
            initial.redo_between(result, self._free, self.T, t)
        return result

    def __repr__(self) -> str:
        arguments = {"N_0": self.N_0} | self._arguments()
        return f"Light.from_initial({', '.join(f'{k}={v!r}' for k, v in arguments.items())})"
