"""A sheet's columns as features: numbers kept, categories encoded, the rest left out aloud."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ...arguments import Floats, InputError, option
from ...delimited import shown
from ...learning.split import Indices
from . import numerals
from .categories import categories
from .dataset import check_size, listed
from .identifiers import is_id, is_named_as_id
from .sheet import Sheet
from .words import MISSING, Categories, folded, label_key

MAX_CATEGORIES = 100  # unless the user or the file declares the column categorical

_DATE = re.compile(
    r"(\d{1,4}([-/.])\d{1,2}\2\d{1,4}|\d{1,2}[ -][a-z]{3,9}[ -]\d{2,4}|[a-z]{3,9} \d{1,2},? \d{4})"
    r"([ t]\d.*)?|\d{1,2}:\d\d(:\d\d)?"
)


def features(
    sheet: Sheet, columns: Sequence[int], y: Indices, *, chosen: bool, decimal: str | None
) -> tuple[Floats, tuple[str, ...]]:
    """X and its columns' names. Columns that the user has `chosen` are used or refused."""
    decimals = numerals.DECIMALS if decimal is None else (decimal,)
    to_keep = f"list it in {option('columns')} to use it"
    left_out = sheet.unusable | {
        column: f"it is named as an identifier; {to_keep}"
        for column in columns
        if not chosen and column not in sheet.categorical and is_named_as_id(sheet, column)
    }
    words = sheet.categorical | sheet.as_written | left_out.keys()
    readings = {c: numerals.readings(sheet.packed[c], decimals) for c in columns if c not in words}
    proven = {mark for found in readings.values() if len(found) == 1 for mark in found}
    kept: dict[int, Floats | Categories] = {}
    for column in columns:
        feature: Floats | Categories | str
        if column in sheet.categorical:
            feature = categories(sheet, column)
        elif column in left_out:
            feature = left_out[column]
        elif (found := readings.pop(column, None)) and not np.isnan([*found.values()]).all():
            feature = _numbers(sheet, column, found, proven)
            if not chosen and len(columns) > 1 and is_id(sheet, column, feature, y):
                feature = f"it looks like an identifier; {to_keep}"
        else:
            feature = _words(sheet, column, decimals)
        if not isinstance(feature, str):
            kept[column] = feature
        elif chosen:
            raise InputError(f"{option('columns')} cannot use {sheet.title(column)}: {feature}")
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
            values = " or ".join(f"{found[mark][row]:.15g}" for mark in numerals.DECIMALS)
            options = " or ".join(option("decimal", mark) for mark in numerals.DECIMALS)
            raise sheet.refusal(row, column, f"may be {values}; pass {options}")
        x = found[str(next(iter(marks)))]
    if np.isinf(x).any():
        problem = f"is infinite or beyond 1.8e308. Mend it, or list it in {option('missing')}"
        raise sheet.refusal(int(np.isinf(x).argmax()), column, problem)
    if gaps := np.flatnonzero(np.isnan(x)).tolist():
        for word in sorted(set(map(str.strip, map(sheet.cells(column).__getitem__, gaps)))):
            sheet.gaps[word].append(column)
    return x


def _words(sheet: Sheet, column: int, decimals: Sequence[str]) -> Categories | str:
    """A column that is not all numbers: its categories, or why it is no feature."""
    cells = sheet.cells(column)
    sample = _sample(cells)
    filled = Counter(map(folded, sample))
    if 2 * sum(n for word, n in filled.items() if _DATE.fullmatch(word)) > filled.total():
        return "it holds dates or times; write them as numbers to use them"
    amounts = sum(n for word, n in filled.items() if numerals.is_amount(word))
    if 2 * amounts >= filled.total() > 0 and column not in sheet.as_written:
        raise _not_a_number(sheet, column, sample, decimals)
    # The sample alone may show too many, which spares folding a column of free text.
    counts = Counter(cells) if len(filled) <= MAX_CATEGORIES else filled
    words = [word for word in counts if folded(word) not in MISSING]
    most = min(MAX_CATEGORIES, max(2, sum(counts[word] for word in words) // 2))
    if len(set(map(label_key, words))) > most:
        return (
            f"it holds too many different texts, such as {shown(words[0])}; "
            f"pass {option('categorical', column + 1)} if they are categories"
        )
    found = categories(sheet, column)
    if not found.names:
        return "it is empty"
    # One word among gaps is a tick, where an empty cell means "no".
    return found if np.ptp(found.codes) else "it holds one text throughout"


def _sample(cells: list[str]) -> list[str]:
    """Up to a thousand filled cells, from all over the column."""
    gaps = {cell for cell, _ in Counter(cells).most_common(100) if folded(cell) in numerals.GAPS}
    filled = [cell for cell in cells if cell not in gaps]
    return filled[:: 1 + len(filled) // 1000]


def _not_a_number(
    sheet: Sheet, column: int, sample: list[str], decimals: Sequence[str]
) -> InputError:
    """Blame the first cell that does not fit the decimal mark which most of the column has."""
    cells = sheet.cells(column)
    mark = min(decimals, key=lambda mark: [numerals.value(c, mark) for c in sample].count(None))
    row = next(
        row
        for row, cell in enumerate(cells)
        if folded(cell) not in numerals.GAPS and numerals.value(cell, mark) is None
    )
    if numerals.is_number(cells[row]):
        return sheet.refusal(row, column, f"is not a number with a decimal {mark}; mend it")
    others = f"{option('ignore', column + 1)} or {option('categorical', column + 1)}"
    remedy = f"Mend it, or list it in {option('missing')} if it marks a gap, or pass {others}"
    return sheet.refusal(row, column, f"is not a plain number, in a column of numbers. {remedy}")


def _matrix(sheet: Sheet, kept: dict[int, Floats | Categories]) -> tuple[Floats, tuple[str, ...]]:
    """Numbers as they are, and a 0/1 column for each category, or just one for two."""
    names: list[str] = []
    sources: list[tuple[Floats | Categories, int]] = []
    for column, feature in kept.items():
        name = sheet.names[column]
        if not isinstance(feature, Categories):
            names.append(name)
            sources.append((feature, 0))
            continue
        for code in range(len(feature.names) == 2, len(feature.names)):
            names.append(f"{name}={feature.names[code]}")
            sources.append((feature, code))
        note = f"encoded {sheet.title(column)} as categories: {listed(feature.names, 5)}"
        if len(feature.names) != 2 and (gaps := np.count_nonzero(feature.codes < 0)):
            note += f", and none of them in {gaps:,} of the rows"
        sheet.notes.append(note)
    if not names:
        raise InputError("; ".join([f"{sheet.name} has no features to train on", *sheet.notes[:5]]))
    check_size(sheet.name, len(sheet.lines) * len(names))
    X = np.empty((len(sheet.lines), len(names)), order="F")  # it is filled by column
    for target, (feature, code) in zip(X.T, sources, strict=True):
        if isinstance(feature, Categories):
            gap = np.nan if len(feature.names) == 2 else 0  # there 0 is the other category
            feature = np.where(feature.codes < 0, gap, feature.codes == code)
        target[:] = feature
    return X, tuple(names)
