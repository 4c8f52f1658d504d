"""Ids and numbers in vector files and results, and the complaints about them."""

import re
from collections import defaultdict

from ... import delimited
from ...arguments import InputError

# The vectors' fingerprint is part of each id, so results say which vectors they answer.
ID = re.compile(r"v([0-9a-f]{8})-([0-9]{1,9})", re.IGNORECASE)
SHOWN = 5  # examples of each complaint
ENOUGH = 10_000  # complaints of one kind, after which reading stops

_NAN = re.compile(r"[-+]?(?:[qs]?nan[qs]?(?:\(\w*\))?|1[.,]#(?:ind|[qs]nan)0*)")
_INFINITY = re.compile(r"([-+]?)(?:1[.,]#inf0*|∞)")


def identifier(fingerprint: str, row: int) -> str:
    return f"v{fingerprint}-{row}"


def spelt(text: str) -> str:
    """Python's numbers with ∞ and NaN as C, Java, JavaScript, Rust and Python all read them."""
    return text.replace("inf", "Infinity").replace("nan", "NaN")


def number(cell: str) -> float:
    """A float as C, Fortran, Java or a spreadsheet prints it. Raises ValueError otherwise."""
    try:
        return delimited.number(cell)
    except ValueError:
        text = cell.strip().lower()
    if _NAN.fullmatch(text):
        return float("nan")
    if infinity := _INFINITY.fullmatch(text):
        return float(f"{infinity[1]}inf")
    if text.lstrip("+-").startswith("0x"):
        try:
            return float.fromhex(text.replace(",", "."))
        except OverflowError:
            raise ValueError(cell) from None
    return delimited.number(text.replace("d", "e"))  # Fortran's exponent


class Complaints:
    """Everything that is wrong with a file, so that one run names it all."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.found: dict[str, list[str]] = defaultdict(list)

    def add(self, kind: str, where: str) -> None:
        self.found[kind].append(where)
        if len(self.found[kind]) == ENOUGH:
            self.refuse()

    def refuse(self) -> None:
        lines = []
        for kind, places in self.found.items():
            rest = "many" if len(places) == ENOUGH else f"{len(places) - SHOWN:,}"
            more = f"; and {rest} more" if len(places) > SHOWN else ""
            lines.append(f"\n  {kind}:\n    {'; '.join(places[:SHOWN])}{more}")
        if lines:
            raise InputError(f"{self.name} cannot be graded.{''.join(lines)}")
