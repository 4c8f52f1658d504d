"""Corrupt each operator in the closed forms in turn, and see whether the ledger notices.

    python -m validation.claims.mutants [FILE ...]

A mutant runs in a forked process, on a copy of the function in memory. No file is changed.
"""

import ast
import gc
import inspect
import multiprocessing
import signal
import sys
from collections.abc import Iterator
from functools import _lru_cache_wrapper, cached_property
from pathlib import Path
from types import CodeType, FunctionType

import light_ref
from light_ref.claims.entries import select
from light_ref.curves import Curve, GeneralizedLogistic

PACKAGE = Path(light_ref.__file__).parent
FILES = [
    *sorted(path for path in (PACKAGE / "curves").glob("*.py") if path.stem != "wide"),
    PACKAGE / "learning" / "losses.py",
    PACKAGE / "learning" / "growing_loss.py",
]
SWAPS = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Div,
    ast.Div: ast.Mult,
    ast.USub: ast.UAdd,
}
SECONDS = 20  # of CPU, after which a mutant counts as looping


def mutants(path: Path) -> Iterator[tuple[str, dict[tuple[str, int], CodeType]]]:
    """Each swap of one operator inside a function, with the functions that it changes."""
    tree = ast.parse(path.read_text(encoding="utf-8"))
    original = dict(_functions(compile(tree, str(path), "exec")))
    for node in ast.walk(tree):
        if isinstance(node, ast.BinOp | ast.UnaryOp) and type(node.op) in SWAPS:
            before, node.op = node.op, SWAPS[type(node.op)]()
            name = f"{path.name}:{node.lineno}: {ast.unparse(node)}"
            changed = dict(_functions(compile(tree, str(path), "exec")))
            node.op = before
            if changed := {key: code for key, code in changed.items() if code != original[key]}:
                yield name, changed


def _functions(code: CodeType) -> Iterator[tuple[tuple[str, int], CodeType]]:
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            if inner.co_name in ("<listcomp>", "<genexpr>", "<dictcomp>"):
                continue  # a table of constants, which is built at import
            if inner.co_flags & inspect.CO_OPTIMIZED:  # a function's body, not a class's
                yield (inner.co_name, inner.co_firstlineno), inner
            else:
                yield from _functions(inner)


def _try(path: Path, changed: dict, entries: list, things: list) -> None:
    """Exit 0 if every entry still passes."""
    signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS)
    sys.stderr = None  # a mutant's warnings are of no interest
    for thing in things:
        if isinstance(thing, FunctionType):
            code = thing.__code__
            if code.co_filename == str(path):
                thing.__code__ = changed.get((code.co_name, code.co_firstlineno), code)
        elif isinstance(thing, _lru_cache_wrapper):
            thing.cache_clear()
        else:  # forget what the library worked out before the corruption
            for name in list(vars(thing)):
                if isinstance(getattr(type(thing), name, None), cached_property):
                    del vars(thing)[name]
    sys.exit(0 if all(entry.examine().passed for entry in entries) else 1)


def _of_the_library(thing: object) -> bool:
    if isinstance(thing, FunctionType | _lru_cache_wrapper):
        module = thing.__module__ or ""
        return module.startswith("light_ref.") and not module.startswith("light_ref.claims")
    return isinstance(thing, Curve | GeneralizedLogistic)


def main(paths: list[Path]) -> None:
    sides = {"exact" if path.parent.name == "exact" else "float64" for path in paths}
    entries = list(select(sides))
    if not all(entry.examine().passed for entry in entries):  # this also caches the true values
        raise SystemExit("the ledger fails without any corruption")
    things = [thing for thing in gc.get_objects() if _of_the_library(thing)]
    context, total, missed = multiprocessing.get_context("fork"), 0, 0
    for path, found in [(path, list(mutants(path))) for path in paths]:
        for name, changed in found:
            child = context.Process(target=_try, args=(path, changed, entries, things))
            child.start()
            child.join()
            total += 1
            if child.exitcode == 0:
                missed += 1
                print(f"not noticed: {name}", flush=True)
    print(f"{total - missed} of {total} corruptions noticed")


if __name__ == "__main__":
    main([Path(name).resolve() for name in sys.argv[1:]] or FILES)
