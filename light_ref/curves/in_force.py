"""The constants of a stack's pieces, rounded for NumPy and looked up for each time."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import fields
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np

from ..arguments import Floats
from .piece import Piece
from .precise import to_wide
from .wide import Number


class Table(dict[str, tuple[Any, bool]]):
    """name → (values, whether to index them), each made when it is first needed."""

    def __init__(self, make: Callable[[str], tuple[Any, bool]]) -> None:
        self.make = make

    def __missing__(self, name: str) -> tuple[Any, bool]:
        self[name] = self.make(name)
        return self[name]


class Constants:
    """A table for each arithmetic, given a row of pieces for each curve."""

    def __init__(self, rows: Sequence[Sequence[Piece]]) -> None:
        def decimals(name: str) -> list[Decimal]:
            return [getattr(piece, name) for row in rows for piece in row]

        def shared_if_possible(name: str) -> tuple[Floats, bool]:
            values = _to_floats(decimals(name))
            grid = values.reshape(len(rows), -1).tolist()
            if any(len(set(row)) > 1 for row in grid):
                return values, True
            return per_curve([row[0] for row in grid]), False

        # NumPy is quickest with scalars beside scalars, and with arrays beside arrays.
        self.scalars = Table(lambda name: (_to_floats(decimals(name)), True))
        self.floats = Table(shared_if_possible)
        self.wides = Table(lambda name: (to_wide(decimals(name)), True))


class InForce:
    """The piece in force at each time. It has the attributes of a Piece, as Numbers."""

    def __init__(self, table: Table, index: Any) -> None:
        self.table, self.index = table, index


class _Lookup:
    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, piece: InForce, owner: type) -> Number:
        values, indexed = piece.table[self.name]
        found = piece.__dict__[self.name] = values.take(piece.index) if indexed else values
        return found


# Descriptors, because `__getattr__` would cost as much as the lookup itself.
for _name in [field.name for field in fields(Piece)] + [
    name for name, member in vars(Piece).items() if isinstance(member, cached_property)
]:
    setattr(InForce, _name, _Lookup(_name))


def per_curve(values: Sequence[float]) -> Floats:
    """One number for each curve, shaped to broadcast against a stack's times."""
    return np.array(values[0]) if len(set(values)) == 1 else np.array(values)[:, np.newaxis]


def _to_floats(decimals: Sequence[Decimal]) -> Floats:
    floats = [float(number) for number in decimals]
    for number, rounded in zip(decimals, floats, strict=True):
        if number and not sys.float_info.min <= abs(rounded) <= sys.float_info.max:
            raise FloatingPointError("a constant is out of float64's range")
    return np.array(floats)
