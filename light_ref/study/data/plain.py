"""A short cut for plain comma-separated tables: their numbers come from one numpy.loadtxt call.

It decides nothing. Columns that are not plainly numbers stay text, and at the first surprise it
gives up, so that every rule and every refusal is the general reader's.
"""

import csv
from collections.abc import Mapping

import numpy as np

from ...arguments import Floats
from ...delimited import Table
from .numerals import DECIMALS, readings


def read_columns(
    table: Table, start: int, sample: Mapping[int, str]
) -> tuple[list[int], dict[int, str], dict[int, Floats]] | None:
    """From line `start` on: the rows' lines, the packed text columns and the numeric ones.

    `sample` holds the packed columns of the first rows.
    """
    if table.separator != ",":  # only then can no unquoted cell hold a decimal comma
        return None
    numeric = [_is_measurement(packed) for packed in sample.values()]
    if 3 * sum(numeric) < 2 * len(numeric):  # loadtxt is the slower of the two at text
        return None
    lines = [line for line in range(start, len(table.lines) + 1) if table.lines[line - 1]]
    body = [table.lines[line - 1] for line in lines]
    if any('"' in text for text in body) or max(map(len, body)) > csv.field_size_limit():
        return None
    fields = [(str(column), float if number else object) for column, number in enumerate(numeric)]
    try:
        rows = np.loadtxt(body, fields, delimiter=",", comments=None, ndmin=1)
    except ValueError:
        return None
    texts, numbers = {}, {}
    for column, number in enumerate(numeric):
        if number:
            numbers[column] = rows[str(column)]
            continue
        texts[column] = "\0".join([cell.lstrip(" ") for cell in rows[str(column)].tolist()])
        if set(readings(texts[column], DECIMALS)) == {"comma"}:  # 1.234.567 makes 1.234 a thousand
            return None
    return lines, texts, numbers


def _is_measurement(packed: str) -> bool:
    """Numbers with no gap, and too many values for a label."""
    x = readings(packed, ["point"]).get("point")
    return x is not None and bool(np.isfinite(x).all()) and len(np.unique(x)) > 2
