"""Cells that name a class or a category, however they were typed."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...delimited import number

# "none" and "-" are not here: they name categories as often as they mark gaps.
MISSING = frozenset({"", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null"})


class Categories(NamedTuple):
    names: tuple[str, ...]
    codes: NDArray[np.intp]  # each row's index into the names, or -1 for a gap


def folded(text: str) -> str:
    """Text without the differences of case, spacing and Unicode form that people overlook."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def label_key(text: str) -> tuple[int, float, str]:
    """Equal for spellings of one class, such as 1 and 1.0. Numbers sort by value, before words."""
    word = folded(text)
    try:
        value = number(word)
    except ValueError:
        return 1, 0.0, word.removesuffix(".")
    # Beyond 2^53, different codes would round to one float.
    return (0, value, "") if abs(value) < 2**53 else (1, 0.0, word)


def encode(cells: Sequence[str]) -> Categories:
    """A category for each spelling but the empty one, sorted by `label_key`."""
    names = sorted(set(cells) - {""}, key=lambda name: (label_key(name), name))
    indices = {"": -1} | {name: index for index, name in enumerate(names)}
    return Categories(tuple(names), np.fromiter(map(indices.get, cells), np.intp, len(cells)))
