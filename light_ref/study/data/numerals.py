"""Cells as numbers, under a decimal point or a decimal comma, with or without thousands marks."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from ...arguments import Floats
from .words import MISSING, folded

DECIMALS = ("point", "comma")

# Among numbers, these too can only mean a gap.
GAPS = MISSING | {"-", "--", "—", "–", ".", "none", "missing", "-nan"}


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?P<mark>[{thousands} '’])\d{{3}}(?:(?P=mark)\d{{3}})*|\d+"
    fraction = rf"[{decimal}]\d+"
    return re.compile(
        rf"[-+]?(?:(?:(?:{whole})(?:{fraction}|[{decimal}])?|{fraction})(?:e[-+]?\d+)?|inf(?:inity)?)"
    )


_PATTERNS = {"point": _pattern(".", ","), "comma": _pattern(",", ".")}
_TO_PLAIN = {
    "point": str.maketrans("", "", ", '’"),
    "comma": str.maketrans(",", ".", ". '’"),
}
_TYPED = str.maketrans("−－＋．，", "--+.,")
_COMMON_GAPS = dict.fromkeys(("", "?", "NA", "N/A", "NULL", "null"), "nan")


def value(cell: str, decimal: str) -> float | None:
    """The cell's number under that decimal mark, or None if it has none."""
    text = " ".join(cell.lower().split()).translate(_TYPED)  # NFKC would make 10² into 102
    if not _PATTERNS[decimal].fullmatch(text):
        return None
    return float(text.translate(_TO_PLAIN[decimal]))


def is_number(cell: str) -> bool:
    return any(value(cell, decimal) is not None for decimal in DECIMALS)


def is_amount(cell: str) -> bool:
    """Whether the cell is a number, if only inside brackets or with a currency or percent sign."""
    bare = "".join(c for c in cell if unicodedata.category(c) != "Sc").strip("-+−()% \xa0")
    return is_number(bare)


def readings(column: str, decimals: Sequence[str]) -> dict[str, Floats]:
    """A packed column's numbers, with NaN for gaps, under each decimal mark that fits them all."""
    cells = column.split("\0")
    if "." in column or "," in column:
        found = {decimal: _values(column, cells, decimal) for decimal in decimals}
    else:
        found = dict.fromkeys(decimals, _values(column, cells, "point"))
    return {decimal: numbers for decimal, numbers in found.items() if numbers is not None}


def _values(column: str, cells: list[str], decimal: str) -> Floats | None:
    if "_" not in column and (decimal == "point" or "." not in column):
        # Most columns need no more than `float`, which is ten times as fast as the pattern.
        plain = cells if decimal == "point" else column.replace(",", ".").split("\0")
        attempts: list[Iterable[str]] = [plain, map(_COMMON_GAPS.get, plain, plain)]
        for attempt in attempts:
            with suppress(ValueError):
                return np.fromiter(map(float, attempt), np.float64, len(cells))
    known: dict[str, float] = {}
    for cell in cells:
        if cell not in known:
            number = np.nan if folded(cell) in GAPS else value(cell, decimal)
            if number is None:
                return None
            known[cell] = number
    return np.fromiter(map(known.__getitem__, cells), np.float64, len(cells))
