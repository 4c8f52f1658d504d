"""Paper A's eqs. 10 and 11, as printed, in the form that `train` takes."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arguments import Floats, InputError, choice
from ..curves import Definition1
from ..curves.in_force import per_curve
from ..learning.loss import Bools, Kernel, Loss
from . import A


@dataclass(frozen=True)
class Eq11Loss(Loss):
    """The loss whose slope in the margin yz is the printed eq. 11, with the parameters of `curve`.

    Trained with `reduction="sum"`, it takes the steps of the printed eq. 10. Where the curve
    increases, those steps lower the margins, so the network learns the wrong labels.
    `flip_sign=True` adds eq. 11 instead of subtracting it, as Appendix A.2 does, and so learns.
    """

    curve: Definition1
    flip_sign: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.curve, Definition1):
            raise InputError(
                f"curve must be a Definition1, whose slope eq. 11 is, not {self.curve!r}"
            )
        choice("flip_sign", self.flip_sign, (False, True))

    @property
    def kind(self) -> Hashable:
        return self.curve.q, self.curve.epsilon is None, self.flip_sign

    @classmethod
    def kernel(cls, losses: Sequence[Any]) -> Kernel:
        return _Eq11Kernel(losses)


class _Eq11Kernel:
    def __init__(self, losses: Sequence[Eq11Loss]) -> None:
        first = losses[0]
        names = ["r", "E", "K", "T", "N_T"] + ["epsilon"] * (first.curve.epsilon is not None)
        self.parameters: dict[str, Any] = {"q": first.curve.q} | {
            name: per_curve([getattr(loss.curve, name) for loss in losses]) for name in names
        }
        self.flip_sign = first.flip_sign

    def value(self, z: Floats, positive: Bools) -> Floats:
        """Eq. 11 integrates to εK e^(rT − E/r) exp(c e^(−rt)). Flipped, that less its limit."""
        p = self.parameters
        r, E, K = p["r"], p["E"], p["K"]
        with np.errstate(all="ignore"):
            limit = p.get("epsilon", np.exp(-E / r)) * K * np.exp(r * p["T"] - E / r)
            c = A.ln_q(p["N_T"] / K, p["q"]) + E / r
            exponent = c * np.exp(-r * np.where(positive, z, -z))
            return limit * (-np.expm1(exponent) if self.flip_sign else np.exp(exponent))

    def slope(self, z: Floats, positive: Bools) -> Floats:
        y = np.where(positive, 1.0, -1.0)
        return (-y if self.flip_sign else y) * A.eq11(y * z, **self.parameters)
