"""Weka's ARFF format as a sheet. SciPy's reader refuses string columns and names no lines."""

import os
import re
from collections.abc import Iterator

from ...arguments import InputError
from ...delimited import Row, read_lines, shown
from .sheet import Sheet, pack
from .words import label_key

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{'\"]+)\s*(.*)", re.IGNORECASE)
_CELL = re.compile(rf"""(?:\s*({_QUOTED})\s*|(?!\s*['"])([^,%]*))(,|%.*|$)""")
_TYPE = re.compile(r"(numeric|real|integer|string|date)\b", re.IGNORECASE)


def read_sheet(path: str | os.PathLike[str], encoding: str | None) -> Sheet:
    name = os.fspath(path)
    stripped = enumerate(map(str.strip, read_lines(path, encoding)), 1)
    lines = ((line, text) for line, text in stripped if text and not text.startswith("%"))
    names, declared = _header(name, lines)
    rows = (Row(line, _cells(name, line, text)) for line, text in lines)
    sheet = Sheet(name, names, *pack(name, rows, len(names)), nominal=frozenset(declared))
    for column, values in declared.items():
        allowed = {label_key(value) for value in (*values, "?")}
        cells = sheet.cells(column)
        for cell in dict.fromkeys(cells):
            if label_key(cell) not in allowed:
                raise sheet.refusal(cells.index(cell), column, "is not in its @attribute's list")
    return sheet


def _header(
    name: str, lines: Iterator[tuple[int, str]]
) -> tuple[tuple[str, ...], dict[int, list[str]]]:
    """The attributes' names and each nominal one's values, from the lines up to @data."""
    names: list[str] = []
    declared: dict[int, list[str]] = {}
    for line, text in lines:
        keyword = text.split()[0].lower()
        if keyword == "@data" and names and text.partition("%")[0].strip().lower() == keyword:
            return tuple(names), declared
        if keyword == "@relation":
            continue
        attribute = _ATTRIBUTE.fullmatch(text)
        kind = attribute[2] if attribute else ""
        if kind.startswith("{") and "}" in kind:
            declared[len(names)] = _cells(name, line, kind[1 : kind.rindex("}")])
        elif not _TYPE.match(kind):
            raise InputError(
                f"{name}, line {line}: {shown(text)} is not '@attribute NAME TYPE', with a type "
                "of numeric, string, date or {a, list}"
            )
        assert attribute
        names.append(_unquoted(attribute[1]))
    raise InputError(f"{name} has no @data line, so it is not a whole ARFF file")


def _cells(name: str, line: int, text: str) -> list[str]:
    if text.startswith("{"):
        raise InputError(f"{name}, line {line}: a sparse row; save the data as dense ARFF or CSV")
    if "'" not in text and '"' not in text and "%" not in text:
        return text.split(",")
    cells, position = [], 0
    while cell := _CELL.match(text, position):
        cells.append(_unquoted(cell[1]) if cell[1] else cell[2])
        if cell[3] != ",":
            return cells
        position = cell.end()
    raise InputError(f"{name}, line {line}: a stray quote in {shown(text[position:])}")


def _unquoted(text: str) -> str:
    return re.sub(r"\\(['\"\\%])", r"\1", text[1:-1]) if text[0] in "'\"" else text
