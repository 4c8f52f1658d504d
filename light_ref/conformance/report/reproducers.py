"""Code to paste that repeats a failing call."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from ..case import Case
from ..port import NAMES, member
from ..precision import Array


@dataclass(frozen=True)
class Source:
    """How a reproducer reaches the port and its functions."""

    setup: str = "import numpy as np  # with your port as `port`"
    access: str = "port.{}"

    @classmethod
    def of(cls, given: Any, port: Any, dtype: str, target: str | None) -> "Source":
        """`given` is what the user passed, and `port` is that made ready for the dtype."""
        access = "port" if given is port else f'port.for_dtype("{dtype}")'
        if any(callable(member(port, name)) for name in NAMES):
            access += '["{}"]' if isinstance(port, Mapping) else ".{}"
        target = target or _target(given)
        if target is None:
            return cls(access=access)
        setup = f"import numpy as np, light_ref as lr; port = lr.conformance.load({target!r})"
        return cls(setup, access)

    def function(self, name: str) -> str:
        return self.access.format(name)

    def call(self, case: Case, key: str | None = None, names: tuple[str, ...] = ("t", "y")) -> str:
        """The call of a case's function on the variables `names`."""
        arguments = ", ".join(names[: len(case.arguments)])
        entry = f'["{key}"]' if key else ""
        return f"{self.function(case.function)}({arguments}, {keywords(case.parameters)}){entry}"

    def inputs(self, case: Case, template: str = "{}") -> str:
        """The setup, and a line that makes t and y."""
        names = ", ".join(("t", "y")[: len(case.arguments)])
        arrays = ", ".join(template.format(literal(x)) for x in case.arguments)
        return f"{self.setup}\n{names} = {arrays}"

    def of_case(self, case: Case, key: str | None = None, comment: str = "") -> str:
        return f"{self.inputs(case)}\nprint({self.call(case, key)}){comment}"


def _target(port: Any) -> str | None:
    """What `load` takes to find this module, function or class again, if anything does."""
    name = getattr(port, "__qualname__", None)
    module = port if isinstance(port, ModuleType) else sys.modules.get(_module_name(port))
    if module is None or module.__name__ == "__main__" or not getattr(module, "__file__", None):
        return None
    if module is not port and not (isinstance(name, str) and getattr(module, name, None) is port):
        return None
    source = module.__name__ if module.__package__ else str(Path(str(module.__file__)).resolve())
    return source if module is port else f"{source}:{name}"


def _module_name(port: Any) -> str:
    return str(getattr(port, "__module__", ""))


def number(x: Any) -> str:
    """The shortest Python for a float of its own dtype."""
    return str(x).replace("inf", "np.inf").replace("nan", "np.nan")


def literal(array: Array) -> str:
    return f"np.array([{', '.join(map(number, array))}], np.{array.dtype.name})"


def keywords(parameters: Mapping[str, float]) -> str:
    return ", ".join(f"{name}={number(float(x))}" for name, x in parameters.items())


def outcome(got: float, expected: float, allowed: float) -> str:
    """A closing comment, with enough digits to show the difference."""
    with np.errstate(all="ignore"):
        closeness = np.log10(np.abs(np.float64(expected) / (got - expected)))
    digits = int(np.clip(np.nan_to_num(closeness) + 3, 6, 17))
    return f"\n# got {got:.{digits}g}, expected {expected:.{digits}g}, allowed ±{allowed:.2g}"
