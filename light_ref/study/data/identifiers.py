"""Columns that number the rows. As features they would leak the order of a sorted file."""

import re

import numpy as np

from ...arguments import Floats, option
from ...learning.split import Indices
from .numerals import readings
from .sheet import Sheet

_NAME = re.compile(
    r"(?i:(.*[ _.-])?(id|uuid)|id[ _.-].*|index|idx|row(?:[ _.-]?(num|number|no))?|no\.|#"
    r"|unnamed: \d+|sample[ _]code[ _]number)|.*[a-z](Id|ID)|No"
)
_FEWEST_BREAKS = 10  # in a column's order; with fewer, it was sorted, perhaps group by group


def is_named_as_id(sheet: Sheet, column: int) -> bool:
    """By its name, unless it holds fractions, as a price "index" or a pipe's "ID" does."""
    if re.fullmatch(r"(?i)row[ _.-]?names?", sheet.names[column]):
        return True
    if not _NAME.fullmatch(sheet.names[column][-100:]):
        return False
    found = readings(sheet.packed[column])
    likely = [found[sheet.usual_decimal]] if sheet.usual_decimal in found else found.values()
    return not likely or any(len(_whole_numbers(x)) or np.isnan(x).all() for x in likely)


def is_id(sheet: Sheet, column: int, x: Floats, y: Indices) -> bool:
    """Row numbers anywhere, or nearly distinct codes in a first column that has no name.

    Only their order tells other codes from incomes. In no order, even codes leak nothing, so the
    column is used. Sorted in a file that is sorted by its label, they would give the label away.
    """
    codes = _whole_numbers(x)
    distinct = len(np.unique(codes))
    if distinct == len(codes) >= 10 and codes.min() in (0, 1) and np.ptp(codes) == distinct - 1:
        return True
    unnamed = column == 0 and sheet.names[0] == "column 1"
    if unnamed and sheet.named:  # pandas and R give their index no name
        return distinct == len(codes) > 0
    if len(codes) < 10 or distinct < 0.9 * len(codes):
        return False
    steps = np.diff(codes)
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    long_codes = unnamed and codes.min() >= 10_000
    in_blocks = 10 * np.count_nonzero(np.diff(y)) < len(y)
    breaks = min(rises, falls)
    ignore = option("ignore", column + 1)
    if (in_blocks and not breaks) or (long_codes and breaks < min(_FEWEST_BREAKS, len(steps) / 4)):
        problem = "starts a sorted column, which may be an identifier or a measurement"
        remedy = f"Pass {ignore} to leave it out, or list it in {option('columns')} to use it"
        raise sheet.refusal(int(np.isnan(x).argmin()), column, f"{problem}. {remedy}")
    if long_codes and rises >= 3 * falls:  # issued in turn, with late entries among them
        return True
    if column < 2 and len(codes) >= 20:
        sheet.notes.append(f"used {sheet.title(column)}; if it is an identifier, pass {ignore}")
    return False


def _whole_numbers(x: Floats) -> Floats:
    """The column without its gaps, or nothing if it holds a fraction."""
    present = x[~np.isnan(x)]
    return present if (present == np.round(present)).all() else present[:0]
