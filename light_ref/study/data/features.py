"""A sheet's columns as features: numbers kept, categories encoded, the rest left out aloud."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from ...arguments import Floats, InputError
from ...delimited import shown
from ...learning.split import Indices
from . import numerals
from .dataset import check_size, listed
from .identifiers import is_id, is_named_as_id, may_be_id
from .sheet import Sheet
from .words import encode, folded

MAX_CATEGORIES = 100  # unless the user or the file declares the column categorical

_TO_KEEP = "list it in --columns to use it"
_DATE = re.compile(
    r"(\d{1,4}([-/.])\d{1,2}\2\d{1,4}|\d{1,2}[ -][a-z]{3,9}[ -]\d{2,4}|[a-z]{3,9} \d{1,2},? \d{4})"
    r"([ t]\d.*)?|\d{1,2}:\d\d(:\d\d)?"
)


class _Categories(NamedTuple):
    names: tuple[str, ...]
    codes: Indices


def features(
    sheet: Sheet,
    columns: Sequence[int],
    *,
    chosen: bool,
    categorical: Collection[int],
    decimal: str | None,
) -> tuple[Floats, tuple[str, ...]]:
    """X and its columns' names. Columns that the user has `chosen` are used or refused."""
    decimals = numerals.DECIMALS if decimal is None else (decimal,)
    left_out = {
        column: f"it is named as an identifier; {_TO_KEEP}"
        for column in columns
        if not chosen and column not in categorical and is_named_as_id(sheet, column)
    }
    readings = {
        column: sheet.readings(column, decimals)
        for column in columns
        if column not in categorical and column not in left_out
    }
    proven = {mark for found in readings.values() if len(found) == 1 for mark in found}
    kept: dict[int, Floats | _Categories] = {}
    for column in columns:
        feature: Floats | _Categories | str
        if column in left_out:
            feature = left_out[column]
        elif column in categorical:
            feature = _Categories(*encode(sheet.cells(column)))
        elif found := readings.pop(column):
            feature = _numbers(sheet, column, found, proven)
            if np.isnan(feature).all():
                feature = "it is empty"
            elif not chosen and len(columns) > 1 and is_id(sheet, column, feature):
                feature = f"it looks like an identifier; {_TO_KEEP}"
            elif not chosen and may_be_id(column, feature):
                sheet.notes.append(
                    f"used {sheet.title(column)}; if it is an identifier, "
                    f"pass --ignore {column + 1}"
                )
        else:
            feature = _words(sheet, column, decimals)
        if not isinstance(feature, str):
            kept[column] = feature
        elif chosen:
            raise InputError(f"--columns cannot use {sheet.title(column)}: {feature}")
        else:
            sheet.notes.append(f"left out {sheet.title(column)}: {feature}")
    return _matrix(sheet, kept)


def _numbers(sheet: Sheet, column: int, found: dict[str, Floats], proven: set[str]) -> Floats:
    """The column's one reading. Where it has two, other columns may prove the decimal mark."""
    x = next(iter(found.values()))
    if len(found) == 2 and not np.array_equal(found["point"], found["comma"], equal_nan=True):
        row = int(np.argmax((found["point"] != found["comma"]) & ~np.isnan(x)))
        usual = sheet.usual_decimal if "," not in sheet.packed[column] else None
        marks = proven or {usual} - {None}
        if len(marks) != 1:
            raise sheet.refusal(
                row,
                column,
                f"may be {found['point'][row]:.15g} or {found['comma'][row]:.15g}; "
                "pass --decimal point or --decimal comma",
            )
        x = found[str(next(iter(marks)))]
    if np.isinf(x).any():
        raise sheet.refusal(
            int(np.isinf(x).argmax()),
            column,
            "is infinite or beyond 1.8e308. Mend it, or pass it to --missing to have it imputed",
        )
    return x


def _words(sheet: Sheet, column: int, decimals: Sequence[str]) -> _Categories | str:
    """A column that is not all numbers: its categories, or why it is no feature."""
    cells = sheet.cells(column)
    filled = Counter(map(folded, _sample(cells)))
    if 2 * sum(n for word, n in filled.items() if _DATE.fullmatch(word)) > filled.total():
        return "it holds dates or times; write them as numbers to use them"
    if 2 * sum(n for word, n in filled.items() if numerals.is_amount(word)) >= filled.total() > 0:
        raise _not_a_number(sheet, column, decimals)
    # The sample alone may show too many, which spares sorting a column of free text.
    names, codes = encode(cells if len(filled) <= 2 * MAX_CATEGORIES else list(filled))
    if len(names) == 1:  # a tick, where an empty cell means "no" and is not a gap
        return _Categories(names, codes) if codes.min() < 0 else "it holds one text throughout"
    if len(names) > min(MAX_CATEGORIES, max(2, int(np.sum(codes >= 0)) // 2)):
        return (
            f"it holds too many different texts, such as {shown(names[0])}; "
            f"pass --categorical {column + 1} if they are categories"
        )
    return _Categories(names, codes)


def _sample(cells: list[str]) -> list[str]:
    """Up to a thousand filled cells, from all over the column."""
    gaps = {cell for cell in set(cells) if folded(cell) in numerals.GAPS}
    filled = [cell for cell in cells if cell not in gaps]
    return filled[:: 1 + len(filled) // 1000]


def _not_a_number(sheet: Sheet, column: int, decimals: Sequence[str]) -> InputError:
    """Blame the first cell that does not fit the decimal mark which most of the column has."""
    cells = sheet.cells(column)
    sample = _sample(cells)
    mark = min(decimals, key=lambda mark: [numerals.value(c, mark) for c in sample].count(None))
    row = next(
        row
        for row, cell in enumerate(cells)
        if folded(cell) not in numerals.GAPS and numerals.value(cell, mark) is None
    )
    if numerals.is_number(cells[row]):
        return sheet.refusal(row, column, f"is not a number with a decimal {mark}; mend it")
    return sheet.refusal(
        row,
        column,
        "is not a plain number, in a column of numbers. Mend it, or pass it to --missing if it "
        f"marks a gap, or pass --ignore {column + 1} or --categorical {column + 1}",
    )


def _matrix(sheet: Sheet, kept: dict[int, Floats | _Categories]) -> tuple[Floats, tuple[str, ...]]:
    """Numbers as they are, and a 0/1 column for each category, or just one for two."""
    names: list[str] = []
    for column, feature in kept.items():
        name = sheet.names[column]
        if isinstance(feature, _Categories):
            names += [f"{name}={feature.names[code]}" for code in _indicated(feature)]
            note = f"encoded {sheet.title(column)} as categories: {listed(feature.names, 5)}"
            if len(feature.names) != 2 and (gaps := np.count_nonzero(feature.codes < 0)):
                note += f", and none of them in {gaps:,} of the rows"
            sheet.notes.append(note)
        else:
            names.append(name)
    if not names:
        raise InputError("; ".join([f"{sheet.name} has no features to train on", *sheet.notes[:5]]))
    check_size(sheet.name, len(sheet.lines) * len(names))
    X = np.empty((len(sheet.lines), len(names)), order="F")  # it is filled by column
    targets = iter(X.T)
    for feature in kept.values():
        if isinstance(feature, _Categories):
            gap = np.nan if len(feature.names) == 2 else 0  # there 0 is the other category
            for code in _indicated(feature):
                next(targets)[:] = np.where(feature.codes < 0, gap, feature.codes == code)
        else:
            next(targets)[:] = feature
    return X, tuple(names)


def _indicated(feature: _Categories) -> range:
    return range(1 if len(feature.names) == 2 else 0, len(feature.names))
