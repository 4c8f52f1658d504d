"""One check for both forms of a library quantity: `exact`'s, and the float64 one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, update_wrapper
from typing import Any

from mpmath import mp

from ... import curves, exact
from ..claim import Cases, Claim, Topic
from ..evidence import Evidence, Number, equal

# The cases are mildly conditioned, so this is a few hundred roundings. `validation/accuracy`
# measures the last digits.
FLOAT64_TOLERANCE = 1e-13

_METHODS = {
    "value": "__call__",
    "loss": "__call__",
    "loss_derivative": "derivative",
    "loss_second_derivative": "second_derivative",
    "loss_parameter_gradient": "parameter_gradient",
    "growing_step_size": "step_size",
}


@dataclass(frozen=True)
class Twin:
    """One of the two implementations. Quantities go by their names in `exact`."""

    name: str

    def __call__(self, quantity: str, subject: Any, *arguments: Any) -> Any:
        if self.name == "exact":
            return getattr(exact, quantity)(subject, *arguments, dps=mp.dps)
        if quantity in ("convergence_rate", "logistic_map"):
            return getattr(curves, quantity)(subject, *arguments)
        return getattr(subject, _METHODS.get(quantity, quantity))(*arguments)

    def equal(self, case: str, got: Number, truth: Number, scale: Number = 0) -> Evidence:
        return equal(case, got, truth, None if self.name == "exact" else FLOAT64_TOLERANCE, scale)


FLOAT64 = Twin("float64")


def twin_claims(
    topic: Topic, name: str, *, route: str, proof: str = ""
) -> Callable[[Callable[[Twin], Cases]], tuple[Claim, ...]]:
    """The entries `exact.NAME` and `float64.NAME`, from one check. A proof is tied to `exact`."""
    return lambda check: tuple(
        topic.claim(f"{twin.name}.{name}", "the library", route=route, proof=its_proof)(
            update_wrapper(partial(check, twin), check)
        )
        for twin, its_proof in ((Twin("exact"), proof), (FLOAT64, ""))
    )
