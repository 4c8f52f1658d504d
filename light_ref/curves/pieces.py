"""A whole curve, as the pieces that it is made of."""

from dataclasses import dataclass
from functools import cached_property

from .piece import Piece
from .point import Form, Gompertz, Point, Verhulst

_NEAR = 1.7  # within |ln(K/N₀)| ≤ 1.7, measuring from K alone costs under an ulp


@dataclass(frozen=True)
class Pieces:
    """One piece for t < T and one for t ≥ T.

    Where a curve's anchor N_0 lies among the harvested times, the times near it are better
    measured from it than from T. `at_zero` is then the harvested piece again, started at t = 0.
    """

    before: Piece
    after: Piece
    at_zero: Piece | None = None

    @cached_property
    def segments(self) -> tuple[tuple[Piece, ...], tuple[float, ...]]:
        """The pieces to compute from, in order of time, and the times at which they change."""
        T = float(self.after.start)
        if self.at_zero is None:
            return (self.before, self.after), (T,)
        if T > 0:
            return (self.at_zero, self.after), (T / 2,)
        return (self.before, self.after, self.at_zero), (T, T / 2)

    @cached_property
    def form(self) -> Form:
        nu, K = self.after.nu, self.after.K
        return Form(
            family=Verhulst if nu == 1 else Gompertz if nu == 0 else Point,
            segments=len(self.segments[0]),
            unit=K == 1,
            bounded=K <= 1 and self.before.b >= 0,
            topped=K > 1 and self.after.b > 0 and self.after.log_final_N <= 0,
            remote=nu != 1 and any(abs(float(piece.L)) > _NEAR for piece in self.segments[0]),
            backward=self.before.E > 0 or (self.at_zero is not None and self.after.E > 0),
            harvested=self.after.E > 0,
            critical=self.after.a == 0,
        )

    @property
    def settles(self) -> bool:
        """Whether there is a harvest, and it leaves an equilibrium N* > 0."""
        return self.after.E > 0 and self.after.a > 0

    def kind(self) -> tuple[object, ...]:
        """Curves of one kind can be stacked: the terms left out here only ever add zero."""
        return self.form._replace(harvested=False, critical=False)
