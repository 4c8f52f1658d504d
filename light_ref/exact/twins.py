"""The exact twin of a curve or a loss, built from its raw parameters in a given arithmetic."""

from abc import ABC, abstractmethod
from functools import lru_cache, singledispatch
from typing import Any

from ..arguments import InputError
from .arithmetic import Arithmetic
from .inputs import Real
from .point import Point, Result


class CurveTwin(ABC):
    names: tuple[str, ...]  # the parameters, as `parameter_gradient` names them

    @abstractmethod
    def at(self, t: Real) -> Point:
        """The curve at t, which is not NaN."""


class LossTwin(ABC):
    names: tuple[str, ...]  # the parameters that have a sensitivity

    @abstractmethod
    def value(self, z: Real, positive: bool) -> Result: ...

    @abstractmethod
    def derivative(self, z: Real, positive: bool) -> Result: ...


@singledispatch
def twin(subject: Any, arithmetic: Arithmetic) -> Any:
    """Each twin class registers here for the class that it mirrors."""
    raise InputError(
        f"exact has no twin of {type(subject).__name__}; pass a curve such as Light(), "
        "or a loss such as CrossEntropy(Light())"
    )


_remembered = lru_cache(maxsize=512, typed=True)(twin)


def cached_twin(subject: Any, arithmetic: Arithmetic) -> Any:
    """`twin`, with its constants kept for the next call. Frozen subjects compare by value."""
    frozen = getattr(getattr(subject, "__dataclass_params__", None), "frozen", False)
    return (_remembered if frozen else twin)(subject, arithmetic)
