"""Which column of a sheet is the label, and its classes."""

from itertools import compress

import numpy as np

from ...arguments import InputError
from ...delimited import shown
from ...learning.split import Indices
from .sheet import Sheet
from .words import MISSING, encode, folded, label_key

_ALWAYS_LABELS = ("label", "target")
_OFTEN_LABELS = ("class", "outcome", "diagnosis", "y")


def label_column(sheet: Sheet, label: str | int | None) -> int:
    """The column asked for, or else the one whose name says so, or else the last."""
    if label is not None:
        found = sheet.find("--label", [label])
        if len(found) > 1:
            raise InputError(f"--label must be one column, not {shown(str(label))}")
        return found[0]
    last = len(sheet.names) - 1
    names = [folded(name) for name in sheet.names]
    if names[last] in _ALWAYS_LABELS + _OFTEN_LABELS and names[last] != "y":
        return last
    named = [
        column
        for column, name in enumerate(names)
        if name in _ALWAYS_LABELS or (name in _OFTEN_LABELS and _has_two_values(sheet, column))
    ]
    if not named or last in named:
        return last
    # A passenger's class or a grid's y may be a feature, and the last column the label.
    rivals = [*named, last] if _has_two_values(sheet, last) else named
    if len(rivals) > 1 and [names[column] in _ALWAYS_LABELS for column in named] != [True]:
        raise InputError(
            f"{sheet.name}: the label may be {' or '.join(map(sheet.title, rivals))}; "
            "pass --label with its name or number"
        )
    return named[0]


def labelled_rows(sheet: Sheet, column: int, drop: bool) -> None:
    """Refuse rows that have no label, or take them out of the sheet."""
    cells = sheet.cells(column)
    gaps = {cell for cell in set(cells) if folded(cell) in MISSING}
    if not gaps:
        return
    keep = [cell not in gaps for cell in cells]
    first, count = keep.index(False), keep.count(False)
    if not drop or count == len(keep):
        raise sheet.refusal(
            first,
            column,
            f"is no label ({count:,} of {len(keep):,} rows have none). Delete such rows or pass "
            "--drop-unlabelled, or pass --label if another column is the label",
        )
    sheet.notes.append(f"left out {count:,} rows with no label, first on line {sheet.lines[first]}")
    sheet.lines = list(compress(sheet.lines, keep))
    sheet.packed = ["\0".join(compress(packed.split("\0"), keep)) for packed in sheet.packed]


def classes(sheet: Sheet, column: int) -> tuple[tuple[str, ...], Indices, str]:
    """The classes, each row's index among them, and advice in case two were expected."""
    names, y = encode(sheet.cells(column))
    if len(names) <= 2:
        return names, y, ""
    rarest = int(np.bincount(y).argmin())
    line = sheet.lines[int(np.argmax(y == rarest))]
    advice = f"The rarest, {shown(names[rarest])}, is first on line {line} of {sheet.name}. "
    others = [other for other in range(len(sheet.names)) if _has_two_values(sheet, other)]
    if others:
        advice += (
            f"Two values stand in {', '.join(map(sheet.title, others[:5]))}; "
            f"to train on one of those, pass it as in --label {others[0] + 1}. "
        )
    return names, y, advice


def _has_two_values(sheet: Sheet, column: int) -> bool:
    spellings = set(sheet.cells(column))
    if len(spellings) > 50:
        return False
    return len({label_key(cell) for cell in spellings if folded(cell) not in MISSING}) == 2
