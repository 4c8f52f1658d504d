"""Cells that name a class or a category, however they were typed."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from ...delimited import number

# "none" and "-" are not here: they name categories as often as they mark gaps.
MISSING = frozenset({"", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null"})

Key = tuple[int, float, str]


def folded(text: str) -> str:
    """Text without the differences of case, spacing and Unicode form that people overlook."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def label_key(text: str) -> Key:
    """Equal for spellings of one class, such as 1 and 1.0. Numbers sort by value, before words."""
    word = folded(text)
    try:
        value = number(word)
    except ValueError:
        return 1, 0.0, word.removesuffix(".")
    # Beyond 2^53, different codes would round to one float.
    return (0, value, "") if abs(value) < 2**53 else (1, 0.0, word)


def encode(
    cells: Sequence[str], missing: Collection[str] = MISSING
) -> tuple[tuple[str, ...], NDArray[np.intp]]:
    """The sorted classes, each in its commonest spelling, and each cell's index or -1."""
    counts = Counter(cells)
    keys = {cell: label_key(cell) for cell in counts if folded(cell) not in missing}
    spellings: dict[Key, str] = {}
    for cell in sorted(keys, key=lambda cell: -counts[cell]):
        spellings.setdefault(keys[cell], cell.strip())
    order = {key: index for index, key in enumerate(sorted(spellings))}
    indices = {cell: order[keys[cell]] if cell in keys else -1 for cell in counts}
    codes = np.fromiter(map(indices.__getitem__, cells), np.intp, len(cells))
    return tuple(spellings[key] for key in order), codes
