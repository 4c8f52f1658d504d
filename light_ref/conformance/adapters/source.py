"""The user's code, and which of the curve's parameters it takes."""

import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from ...arguments import InputError, choice

LEARNABLE = ("r", "E", "K", "T", "N_T", "N_0", "nu")
_NAMES = (*LEARNABLE, "q")
_LOOSE = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


@dataclass(frozen=True)
class Source:
    light: Callable[..., Any]
    cross_entropy: Callable[..., Any] | None
    learnable: tuple[str, ...]
    builds: bool  # whether `light` makes a module from the parameters, and takes no t

    @classmethod
    def of(
        cls,
        light: Callable[..., Any],
        cross_entropy: Callable[..., Any] | None,
        learnable: bool | Collection[str],
    ) -> "Source":
        """Read the signatures, so that a mismatch is refused once and not at every case."""
        arguments = _arguments("light", light)
        builds = inspect.isclass(light) or not any(
            a.name not in _NAMES and a.kind != a.VAR_KEYWORD for a in arguments[:1]
        )
        _refuse_strangers("light", arguments[0 if builds else 1 :])
        if not builds and not any(a.name in _NAMES or a.kind == a.VAR_KEYWORD for a in arguments):
            raise InputError(
                "light takes none of r, E, K, T, N_T and q, and the check has to vary them. For a "
                "module or layer, pass its class, or a function that builds one from them"
            )
        if cross_entropy is not None and not builds:
            _refuse_strangers("cross_entropy", _arguments("cross_entropy", cross_entropy)[2:])
        if builds and learnable:
            raise InputError("a module's learnable parameters are found by name; drop learnable=")
        if isinstance(learnable, bool):
            learnable = LEARNABLE if learnable else ()
        names = [learnable] if isinstance(learnable, str) else learnable
        return cls(
            light, cross_entropy, tuple(choice("learnable", n, LEARNABLE) for n in names), builds
        )

    @property
    def anchor(self) -> str:
        names = {argument.name for argument in _arguments("light", self.light)}
        return "N_0" if "N_0" in names and "N_T" not in names else "N_T"


def taken_by(function: Callable[..., Any], parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the parameters that the function names, with ν = 1/q if it names that instead."""
    arguments = _arguments("light", function)
    names = {argument.name for argument in arguments}
    offered = dict(parameters)
    if "nu" in names and "q" not in names:
        offered.setdefault("nu", 1 / offered.pop("q"))
    if any(argument.kind == argument.VAR_KEYWORD for argument in arguments):
        return offered
    return {name: value for name, value in offered.items() if name in names}


def _arguments(role: str, function: Any) -> list[inspect.Parameter]:
    if not inspect.isclass(function):  # a module's or layer's own __call__ hides its signature
        function = getattr(function, "forward", None) or getattr(function, "call", function)
    try:
        return list(
            inspect.signature(
                function.__init__ if inspect.isclass(function) else function
            ).parameters.values()
        )[inspect.isclass(function) :]
    except (TypeError, ValueError):
        raise InputError(
            f"{role} must be a Python function or class, not {function!r}; "
            "wrap it, as in lambda t, r, E, K, T, N_T, q: ..."
        ) from None


def _refuse_strangers(role: str, arguments: list[inspect.Parameter]) -> None:
    for argument in arguments:
        needed = argument.default is argument.empty and argument.kind not in _LOOSE
        if needed and argument.name not in _NAMES:
            raise InputError(
                f"{role} needs {argument.name!r}, which is not one of {', '.join(_NAMES)}. "
                "Wrap it in a lambda that takes these names"
            )
