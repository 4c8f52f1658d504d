"""Which column of a sheet is the label, and its classes."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from ...arguments import Floats, InputError
from ...delimited import shown
from ...learning.split import Indices
from .dataset import listed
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
    if not named and sheet.named and (others := _two_valued(sheet, range(last))):
        sheet.notes.append(
            f"took the last column, {shown(sheet.names[last])}, as the label; pass --label if it "
            f"is another with two values: {listed([sheet.names[other] for other in others], 5)}"
        )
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
    if len(encode(cells)[0]) == 1:  # a column of ticks: without the gaps, one class is left
        raise sheet.refusal(
            first,
            column,
            "is no label, and the other rows all have the same one. If it stands for the second "
            "class, write that class in such cells; else pass --label",
        )
    if not drop or count == len(keep):
        raise sheet.refusal(
            first,
            column,
            f"is no label ({count:,} of {len(keep):,} rows have none). Delete such rows or pass "
            "--drop-unlabelled, or pass --label if another column is the label",
        )
    sheet.notes.append(
        f"left out {count:,} row{'s' * (count != 1)} with no label, "
        f"first on line {sheet.lines[first]}"
    )
    sheet.lines = list(compress(sheet.lines, keep))
    for other in range(len(sheet.names)):
        sheet.rewrite(other, compress(sheet.cells(other), keep))


def classes(sheet: Sheet, column: int) -> tuple[tuple[str, ...], Indices, str]:
    """The classes, each row's index among them, and advice in case two were expected."""
    names, y = encode(sheet.cells(column))
    if len(names) <= 2:
        return names, y, ""
    rarest = int(np.bincount(y).argmin())
    line = sheet.lines[int(np.argmax(y == rarest))]
    advice = f"The rarest, {shown(names[rarest])}, is first on line {line} of {sheet.name}. "
    others = _two_valued(sheet, range(len(sheet.names)))
    if others:
        advice += (
            f"Two values stand in {', '.join(map(sheet.title, others[:5]))}; "
            f"to train on one of those, pass it as in --label {others[0] + 1}. "
        )
    return names, y, advice


def giveaways(X: Floats, y: Indices, names: Sequence[str]) -> list[str]:
    """A note for each feature that is the label again under another name."""
    if y.max() != 1 or np.bincount(y).min() < 10:  # fewer rows may agree by chance
        return []
    copy = X[[y.argmin(), y.argmax()]]  # what a copy would hold for each class
    likely = (copy[0] != copy[1]) & (X[:100] == copy[y[:100]]).all(axis=0)
    return [
        f"the feature {shown(names[j])} repeats the label, so the scores mean nothing; "
        "pass its column to --ignore"
        for j in map(int, np.flatnonzero(likely))
        if np.array_equal(X[:, j], copy[y, j])
    ]


def _two_valued(sheet: Sheet, columns: range) -> list[int]:
    return [column for column in columns if _has_two_values(sheet, column)]


def _has_two_values(sheet: Sheet, column: int) -> bool:
    if column in sheet.numbers:
        return False
    keys = set()
    for cell in set(sheet.cells(column)):
        if folded(cell) not in MISSING:
            keys.add(label_key(cell))
        if len(keys) > 2:
            break
    return len(keys) == 2
