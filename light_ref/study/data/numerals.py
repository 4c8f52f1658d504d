"""Cells as numbers, under a decimal point or a decimal comma, with or without thousands marks."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from ...arguments import Floats
from .words import MISSING, folded

DECIMALS = ("point", "comma")

# Among numbers, these too can only mean a gap.
GAPS = MISSING | {"-", "--", "—", "–", ".", "none", "missing", "-nan", "+nan"}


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
_COMMON_GAP = re.compile(r"\0(?:\?|NA|N/A|NULL|null|)(?=\0)")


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


def readings(column: str, decimals: Sequence[str] = DECIMALS) -> dict[str, Floats]:
    """A packed column's numbers, with NaN for gaps, under each decimal mark that fits them all."""
    if "." in column or "," in column:
        found = {decimal: _values(column, decimal) for decimal in decimals}
    else:
        found = dict.fromkeys(decimals, _values(column, "point"))
    return {decimal: numbers for decimal, numbers in found.items() if numbers is not None}


def _values(column: str, decimal: str) -> Floats | None:
    first = column.partition("\0")[0]
    if folded(first) not in GAPS and value(first, decimal) is None:
        return None
    if decimal == "point" or "." not in column:
        # Most columns need no more than NumPy's conversion, which is far faster than the pattern.
        plain = "\0".join(["0", column if decimal == "point" else column.replace(",", "."), "0"])
        for fill in (str, partial(_COMMON_GAP.sub, "\0nan")):
            with suppress(ValueError):
                return np.loadtxt([fill(plain)], delimiter="\0", comments=None)[1:-1]
    cells = column.split("\0")
    known: dict[str, float] = {}
    for cell in cells:
        if cell not in known:
            number = np.nan if folded(cell) in GAPS else value(cell, decimal)
            if number is None:
                return None
            known[cell] = number
    return np.fromiter(map(known.__getitem__, cells), np.float64, len(cells))
