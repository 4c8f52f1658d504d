"""Columns that number the rows. As features they would leak the order of a sorted file."""

import re

import numpy as np

from ...arguments import Floats
from .sheet import Sheet

_NAME = re.compile(
    r"(?i:(.*[ _.-])?(id|uuid)|id[ _.-].*|index|idx|row|rownames?|no\.|#|unnamed: \d+"
    r"|sample[ _]code[ _]number)|.*[a-z](Id|ID)|No"
)
_FEWEST_BREAKS = 10  # in a column's order; with fewer, it was sorted, perhaps group by group


def is_named_as_id(sheet: Sheet, column: int) -> bool:
    """By its name, unless it holds fractions, as a price "index" or a pipe's "ID" does."""
    if not _NAME.fullmatch(sheet.names[column][-100:]):
        return False
    found = sheet.readings(column)
    likely = [found[sheet.usual_decimal]] if sheet.usual_decimal in found else found.values()
    return not likely or any(len(_whole_numbers(x)) or np.isnan(x).all() for x in likely)


def is_id(sheet: Sheet, column: int, x: Floats) -> bool:
    """Row numbers anywhere, or nearly distinct codes in a first column that has no name.

    Without a header, only their order tells codes from incomes. In no order, even codes leak
    nothing, so the column is used.
    """
    codes = _whole_numbers(x)
    distinct = len(np.unique(codes))
    if distinct == len(codes) >= 10 and codes.min() in (0, 1) and np.ptp(codes) == distinct - 1:
        return True
    if column > 0 or sheet.names[0] != "column 1" or not len(codes):
        return False
    if sheet.named:  # pandas and R give their index no name
        return distinct == len(codes)
    if len(codes) < 10 or distinct < 0.9 * len(codes) or codes.min() < 10_000:
        return False
    steps = np.diff(codes)
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    if min(rises, falls) < min(_FEWEST_BREAKS, len(steps) / 4):
        raise sheet.refusal(
            int(np.isnan(x).argmin()),
            column,
            "starts a sorted column, which may be an identifier or a measurement. Pass "
            "--ignore 1 to leave it out, or list the features in --columns to use it",
        )
    return bool(rises >= 3 * falls)  # issued in turn, with late entries among them


def may_be_id(column: int, x: Floats) -> bool:
    """Whole numbers that hardly repeat, near the left edge: an identifier, or perhaps an income."""
    codes = _whole_numbers(x if column < 2 else x[:0])
    return len(codes) >= 20 and len(np.unique(codes)) >= 0.9 * len(codes)


def _whole_numbers(x: Floats) -> Floats:
    """The column without its gaps, or nothing if it holds a fraction."""
    present = x[~np.isnan(x)]
    return present if (present == np.round(present)).all() else present[:0]
