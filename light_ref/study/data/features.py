"""A sheet's columns as features: numbers kept, categories encoded, the rest left out aloud."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from ...arguments import Floats, InputError
from ...delimited import shown
from . import numerals
from .dataset import Indices, check_size, listed
from .sheet import Sheet
from .words import encode, folded

MAX_CATEGORIES = 100  # unless the user or the file declares the column categorical

_TO_KEEP = "list it in --columns to use it"
_ID_NAME = re.compile(
    r"(?i:(.*[ _.-])?(id|uuid)|id[ _.-].*|index|idx|row|rownames?|no\.?|#|unnamed: \d+"
    r"|sample[ _]code[ _]number)|.*[a-z](Id|ID)"
)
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
    if not chosen:
        columns = [c for c in columns if c in categorical or not _is_named_id(sheet, c)]
    readings = {
        column: numerals.readings(sheet.cells(column), decimals)
        for column in columns
        if column not in categorical
    }
    proven = {mark for found in readings.values() if len(found) == 1 for mark in found}
    kept: dict[int, Floats | _Categories] = {}
    for column in columns:
        feature: Floats | _Categories | str
        if column in categorical:
            feature = _Categories(*encode(sheet.cells(column)))
        elif found := readings.pop(column):
            feature = _numbers(sheet, column, found, proven)
            if np.isnan(feature).all():
                feature = "it is empty"
            elif not chosen and len(columns) > 1 and _is_unnamed_id(sheet, column, feature):
                feature = f"it looks like an identifier; {_TO_KEEP}"
        else:
            feature = _words(sheet, column, decimals)
        if not isinstance(feature, str):
            kept[column] = feature
        elif chosen:
            raise InputError(f"--columns cannot use {sheet.title(column)}: {feature}")
        else:
            sheet.notes.append(f"left out {sheet.title(column)}: {feature}")
    return _matrix(sheet, kept)


def _is_named_id(sheet: Sheet, column: int) -> bool:
    if not _ID_NAME.fullmatch(sheet.names[column][-100:]):
        return False
    sheet.notes.append(f"left out {sheet.title(column)}: it is named as an identifier; {_TO_KEEP}")
    return True


def _is_unnamed_id(sheet: Sheet, column: int, x: Floats) -> bool:
    """Row numbers anywhere, or long and nearly distinct codes in a first column with no name."""
    unnamed = column == 0 and sheet.names[0] == "column 1"
    if unnamed and sheet.named:  # as pandas and R write their index
        return bool((x == np.round(x)).all()) and len(np.unique(x)) == len(x)
    if len(x) < 10 or not (x == np.round(x)).all():
        return False
    if x.min() in (0, 1) and x.max() - x.min() == len(x) - 1 == len(np.unique(x)) - 1:
        return True
    if column > 0:
        return False
    distinct = len(np.unique(x))
    long_codes = x.min() >= 10_000 and distinct >= 0.9 * len(x)
    if (long_codes and not unnamed) or (not long_codes and distinct == len(x) >= 30):
        sheet.notes.append(f"used {sheet.title(0)}; if it is an identifier, pass --ignore 1")
    return bool(long_codes and unnamed)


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
    sample = map(folded, cells[:: 1 + len(cells) // 1000])
    filled = Counter(word for word in sample if word not in numerals.GAPS)
    if 2 * sum(n for word, n in filled.items() if _DATE.fullmatch(word)) > filled.total():
        return "it holds dates or times; write them as numbers to use them"
    if 2 * sum(n for word, n in filled.items() if numerals.is_amount(word)) >= filled.total() > 0:
        raise _not_a_number(sheet, column, decimals)
    names, codes = encode(cells)
    if len(names) > min(MAX_CATEGORIES, max(2, np.count_nonzero(codes >= 0) // 2)):
        return (
            f"it holds {len(names):,} different texts, such as {shown(names[0])}; "
            f"pass --categorical {column + 1} if they are categories"
        )
    return _Categories(names, codes)


def _not_a_number(sheet: Sheet, column: int, decimals: Sequence[str]) -> InputError:
    """Blame the first cell that does not fit the decimal mark which most of the column has."""
    cells = sheet.cells(column)
    sample = cells[:: 1 + len(cells) // 1000]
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
            sheet.notes.append(
                f"encoded {sheet.title(column)} as categories: {listed(feature.names, 5)}"
            )
        else:
            names.append(name)
    if not names:
        raise InputError("; ".join([f"{sheet.name} has no features to train on", *sheet.notes]))
    check_size(sheet.name, len(sheet.lines) * len(names))
    X = np.empty((len(sheet.lines), len(names)))
    targets = iter(X.T)
    for feature in kept.values():
        if isinstance(feature, _Categories):
            for code in _indicated(feature):
                next(targets)[:] = np.where(feature.codes < 0, np.nan, feature.codes == code)
        else:
            next(targets)[:] = feature
    return X, tuple(names)


def _indicated(feature: _Categories) -> range:
    return range(1 if len(feature.names) == 2 else 0, len(feature.names))
