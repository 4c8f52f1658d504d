"""Each quantity by name, as a formula on a twin."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ..arguments import InputError, choice
from . import definition1, light, losses, rate, yields  # noqa: F401  (they register their twins)
from .certain import decide
from .inputs import Real
from .point import Result
from .twins import CurveTwin, LossTwin, cached_twin

# Takes the twin, t, and whether the label is positive.
Formula = Callable[[Any, Real, bool], Result]

OF_A_CURVE: dict[str, Formula] = {
    "value": lambda curve, t, _: curve.at(t).value(),
    "log": lambda curve, t, _: curve.at(t).log(),
    "log_complement": lambda curve, t, _: curve.at(t).log_complement(),
    "derivative": lambda curve, t, _: curve.at(t).derivative(),
    "log_derivative": lambda curve, t, _: curve.at(t).log_derivative(),
    "second_derivative": lambda curve, t, _: curve.at(t).second_derivative(),
    "convergence_rate": lambda curve, t, _: rate.convergence_rate(curve, t),
    "equilibrium": lambda curve, E, _: yields.equilibrium(curve, E),
    "sustainable_yield": lambda curve, E, _: yields.sustainable_yield(curve, E),
    "msy.E": lambda curve, _t, _: yields.maximum_yield(curve, "E"),
    "msy.N": lambda curve, _t, _: yields.maximum_yield(curve, "N"),
    "msy.H": lambda curve, _t, _: yields.maximum_yield(curve, "H"),
}
# These take a harvesting rate in place of t, or ignore it.
OF_THE_HARVEST = ("equilibrium", "sustainable_yield", "msy.E", "msy.N", "msy.H")
OF_A_LOSS: dict[str, Formula] = {
    "loss": lambda loss, z, positive: loss.value(z, positive),
    "loss_derivative": lambda loss, z, positive: loss.derivative(z, positive),
}


def formula_for(quantity: str, subject: Any) -> Formula:
    """The formula of that name, if `subject` has one."""
    mirror = _any_twin(subject)
    if isinstance(quantity, str) and quantity.startswith("cross_entropy"):  # a port's name for it
        raise InputError(
            f"here {quantity!r} is called {quantity.replace('cross_entropy', 'loss')!r}, "
            "and its subject is CrossEntropy(curve)"
        )
    if isinstance(mirror, LossTwin):
        if quantity not in tuple(OF_A_LOSS):
            raise InputError(
                f"a loss has the quantities 'loss' and 'loss_derivative', not {quantity!r}; "
                "for those of its curve, pass loss.curve"
            )
        return OF_A_LOSS[quantity]
    if quantity in tuple(OF_A_LOSS):
        raise InputError(f"{quantity!r} needs a loss, such as CrossEntropy(curve), not a curve")
    if quantity in tuple(OF_A_CURVE):
        return OF_A_CURVE[quantity]
    choice("quantity", quantity, [*OF_A_CURVE, *(f"gradient.{name}" for name in mirror.names)])
    name = quantity.removeprefix("gradient.")
    return lambda curve, t, _: curve.at(t).gradient(name)


def parameter_names(subject: Any) -> tuple[str, ...]:
    return _any_twin(subject).names


def _any_twin(subject: Any) -> CurveTwin | LossTwin:
    return decide(partial(cached_twin, subject), bits=53)
