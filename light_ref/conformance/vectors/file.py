"""The vector file: a declaration in a comment, then one row for each number to compute."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ... import delimited
from ...arguments import Floats, InputError
from ...files import replacing
from ..case import Case
from ..declaration import Declaration
from ..judging import expected
from ..quantities import FUNCTIONS, QUANTITIES
from .cells import ID, Complaints, identifier, number

VERSION = 1
MAX_ROWS = 1_000_000
GRADIENT = "gradient."  # each entry of a parameter gradient is a function of its own

# What the results depend on, and what only the verdict does. A user may edit the latter.
_COMPUTED = ("dtype", "anchor", "harvest", "clip")
_JUDGED = ("domain", "gradients", "constant")
_NUMBERS = ("clip", "constant")
_SETTING = re.compile(r"(\w+)=([\w.+-]+)")


@dataclass(frozen=True)
class Vectors:
    """Row i asks for `functions[i]` at `inputs[i]`: t, y, r, E, K, T, the anchor and q."""

    declaration: Declaration
    functions: list[str]
    inputs: Floats

    @property
    def fingerprint(self) -> str:
        """A hash of what is asked. Stored files depend on it, so it changes only with VERSION."""
        settings = [str(getattr(self.declaration, name)) for name in _COMPUTED]
        digest = hashlib.sha256(" ".join(settings + self.functions).encode())
        digest.update(
            np.where(np.isnan(self.inputs), np.nan, self.inputs + 0).astype("<f8").tobytes()
        )
        return digest.hexdigest()[:8]

    def answered(self, results: Floats, present: set[str]) -> Iterator[tuple[Case, Any]]:
        """The cases of the functions that are `present`, each with its results."""
        names = columns(self.declaration)[4:]
        groups: dict[tuple[str, tuple[float, ...]], list[int]] = defaultdict(list)
        curves = map(tuple, self.inputs[:, 2:].tolist())
        for row, group in enumerate(zip(self.functions, curves, strict=True)):
            groups[group].append(row)
        gradients: dict[Any, tuple[Case, Any]] = {}
        for (function, curve), rows in groups.items():
            if function not in present:
                continue
            parameters = dict(zip(names, curve, strict=True))
            t, y = self.declaration.precision.round(self.inputs[rows, :2].T)
            if function in FUNCTIONS:
                yield (
                    Case(function, parameters, t, y if QUANTITIES[function].loss else None),
                    results[rows],
                )
            else:
                new = Case("parameter_gradient", parameters, t), dict[str, Floats]()
                _, entries = gradients.setdefault((curve, t.tobytes()), new)
                entries[function.removeprefix(GRADIENT)] = results[rows]
        yield from gradients.values()


def columns(declaration: Declaration) -> tuple[str, ...]:
    return ("id", "function", "t", "y", "r", "E", "K", "T", declaration.anchor, "q")


def write(path: str | os.PathLike[str], declaration: Declaration, cases: Iterable[Case]) -> Vectors:
    """Write the cases with their true results. Each number reads back exactly with `strtod`."""
    asked = [(case, _functions(case, declaration)) for case in cases]
    functions = [name for case, names in asked for name in names for _ in range(case.t.size)]
    if not functions:
        raise InputError("there are no cases to write; ask for more functions")
    if len(functions) > MAX_ROWS:
        raise InputError(f"over the limit of {MAX_ROWS:,} rows; ask for fewer q or functions")
    settings = " ".join(f"{name}={getattr(declaration, name)}" for name in _COMPUTED + _JUDGED)
    with replacing(path) as file:  # opened first, since the true results take long in float64
        table = np.concatenate([_block(case, names, declaration) for case, names in asked])
        vectors = Vectors(declaration, functions, table[:, :-1])
        fingerprint = vectors.fingerprint
        file.write(f"# light_ref vectors version={VERSION} {settings}\n".encode())
        file.write(f"{','.join(columns(declaration))},expected\n".encode())
        for row, function in enumerate(functions):
            t, y, *rest = table[row].tolist()
            cells = [identifier(fingerprint, row + 1), function, t, int(y), *rest]
            file.write(f"{','.join(map(str, cells))}\n".encode())
    return vectors


def _functions(case: Case, declaration: Declaration) -> list[str]:
    if case.function != "parameter_gradient":
        return [case.function]
    return [GRADIENT + key for key in case.points(declaration).keys]


def _block(case: Case, functions: list[str], declaration: Declaration) -> Floats:
    """A case's rows: the inputs, and the true result last."""
    t, y, names = case.t, case.y, columns(declaration)[4:]
    if set(case.parameters) != set(names):
        raise InputError(f"a case of this declaration has the parameters {', '.join(names)}")
    curve = (case.parameters[name] for name in names)
    inputs = np.column_stack(np.broadcast_arrays(t, 0 if y is None else y, *curve)).astype(float)
    if not np.array_equal(declaration.precision.round(inputs), inputs, equal_nan=True):
        raise InputError(
            f"a case has numbers that are not exact in {declaration.dtype}; round them"
        )
    truth = expected(declaration, case)
    if isinstance(truth, dict):
        truth = np.concatenate([truth[name.removeprefix(GRADIENT)] for name in functions])
    repeated = np.tile(inputs, (len(functions), 1))
    return np.column_stack([repeated, declaration.precision.round(truth)])


def read(path: str | os.PathLike[str]) -> Vectors:
    """A vector file, refused unless it asks exactly what it did when it was written."""
    table = delimited.read(path)
    settings = _settings(table)
    complaints = Complaints(table.name)
    found: dict[int, tuple[str, list[float]]] = {}
    fingerprints = set()
    for line, cells in table.rows():
        if cells[0].strip().lower() == "id" or cells[0].startswith("#"):
            continue
        match = ID.fullmatch(cells[0].strip())
        try:
            if not match or len(cells) < 10:
                raise ValueError(cells)
            entry = cells[1].strip(), [number(cell) for cell in cells[2:10]]
        except ValueError:
            shown = delimited.shown(table.lines[line - 1])
            complaints.add(
                "Rows that are not an id, a function and 8 numbers", f"line {line}: {shown}"
            )
            continue
        fingerprints.add(match[1].lower())
        if found.setdefault(int(match[2]), entry) is not entry:
            complaints.add("Duplicate rows", f"line {line}: {match[0]}")
        if len(found) > MAX_ROWS:
            raise InputError(f"{table.name} is over the limit of {MAX_ROWS:,} rows")
    complaints.refuse()
    rows = [found[row] for row in sorted(found)]
    inputs = np.array([numbers for _, numbers in rows]).reshape(-1, 8)
    functions = [function for function, _ in rows]
    if fingerprints != {Vectors(Declaration(**settings), functions, inputs).fingerprint}:
        raise InputError(
            f"{table.name} has changed since it was written: rows are missing or added, or numbers "
            "or settings are altered, as when a spreadsheet rounds them. Use the original file"
        )
    return Vectors(Declaration(q=np.unique(inputs[:, -1]), **settings), functions, inputs)


def _settings(table: delimited.Table) -> dict[str, Any]:
    heading = next((line for line in table.lines[:100] if "light_ref vectors" in line), None)
    if heading is None:
        raise InputError(
            f"{table.name} is not a vector file: it lacks the line '# light_ref vectors ...'. "
            "Name the file that `light-ref vectors` wrote first, and the results second"
        )
    found = dict(_SETTING.findall(heading[:1000]))
    if found.get("version") != str(VERSION):
        version = delimited.shown(found.get("version", ""))
        raise InputError(
            f"{table.name} has version {version}, and this release reads version {VERSION}; "
            "upgrade light_ref, or write the vectors again"
        )
    settings: dict[str, Any]
    try:
        settings = {n: float(found[n]) if n in _NUMBERS else found[n] for n in _COMPUTED + _JUDGED}
        Declaration(**settings)
    except (KeyError, ValueError) as error:
        raise InputError(
            f"{table.name}: a setting in its heading is missing or wrong ({error}). "
            "Use the original file"
        ) from None
    return settings
