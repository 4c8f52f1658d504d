"""A fault is a small edit to the right NumPy port, so that nothing else about it is wrong."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from . import right

Edit = tuple[str, str]  # text of the right port, and what replaces it


@dataclass(frozen=True)
class Fault:
    """`causes` has the checker's ids of what is truly wrong, or a label that it has no id for."""

    name: str
    causes: tuple[str, ...]
    build: Callable[[], Any]
    declares: dict[str, Any] = field(default_factory=dict)
    replaces: tuple[str, ...] = ()  # the functions that it writes anew


def edited(*edits: Edit) -> ModuleType:
    source = inspect.getsource(right)
    for old, new in edits:
        if old not in source:
            raise LookupError(f"the right port no longer has {old!r}")
        source = source.replace(old, new, 1) if old else f"{source}\n{new}"
    port = ModuleType("faulty")
    exec(compile(source, "<faulty port>", "exec"), vars(port))
    return port


def fault(name: str, cause: str, *edits: Edit, **declares: Any) -> Fault:
    replaces = tuple(re.findall(r"def (\w+)", " ".join(new for _, new in edits)))
    return Fault(name, tuple(cause.split()), lambda: edited(*edits), declares, replaces)


def first(statement: str) -> Edit:
    """Run a statement before the curve is solved."""
    return "    tau = t", f"    {statement}\n    tau = t"


def after(line: str, statement: str) -> Edit:
    """Run a statement after the line that ends so."""
    return f"{line}\n", f"{line}\n    {statement}\n"


def returns(function: str, expression: str) -> Edit:
    """Replace a function by an expression in t, y, the parameters p, and `right`, the original."""
    arguments = "t, y" if function.startswith("cross_entropy") else "t"
    return "", (
        f"@np.errstate(all='ignore')\n"
        f"def {function}({arguments}, right={function}, **p):\n    return {expression}"
    )


def added(source: str) -> Edit:
    return "", source
