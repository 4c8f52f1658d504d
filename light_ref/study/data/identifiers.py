"""Columns that number the rows. As features they would leak the order of a sorted file."""

import re

import numpy as np

from ...arguments import Floats
from .sheet import Sheet

_NAME = re.compile(
    r"(?i:(.*[ _.-])?(id|uuid)|id[ _.-].*|index|idx|row|rownames?|no\.|#|unnamed: \d+"
    r"|sample[ _]code[ _]number)|.*[a-z](Id|ID)|No"
)


def is_named_as_id(name: str) -> bool:
    return _NAME.fullmatch(name[-100:]) is not None


def is_id(sheet: Sheet, column: int, x: Floats) -> bool:
    """Row numbers anywhere, or nearly distinct codes in a first column that has no name."""
    codes = _whole_numbers(x)
    distinct = len(np.unique(codes))
    if distinct == len(codes) >= 10 and codes.min() in (0, 1) and np.ptp(codes) == distinct - 1:
        return True
    if column > 0 or sheet.names[0] != "column 1" or not len(codes):
        return False
    if sheet.named:  # pandas and R give their index no name
        return distinct == len(codes)
    return len(codes) >= 10 and distinct >= 0.9 * len(codes) and bool(codes.min() >= 10_000)


def may_be_id(column: int, x: Floats) -> bool:
    """Whole numbers that hardly repeat, near the left edge: an identifier, or perhaps an income."""
    codes = _whole_numbers(x if column < 2 else x[:0])
    return len(codes) >= 20 and len(np.unique(codes)) >= 0.9 * len(codes)


def _whole_numbers(x: Floats) -> Floats:
    """The column without its gaps, or nothing if it holds a fraction."""
    present = x[~np.isnan(x)]
    return present if (present == np.round(present)).all() else present[:0]
