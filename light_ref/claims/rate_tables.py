"""The 108 rows of paper A's 18 tables of rates, as printed."""

import csv
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from importlib.resources import files


@dataclass(frozen=True)
class RateRow:
    """The mean and deviation of r and E over ten runs, and the yields derived from the means.

    Figures are Decimals, which keep the number of printed digits.
    """

    table: str
    dataset: str
    L: int
    cluster_std: Decimal | None  # None for the real datasets
    curve: str  # "V" or "G"
    configuration: str  # "r", "E" or "Er"
    r_mean: Decimal
    r_sd: Decimal
    E_mean: Decimal
    E_sd: Decimal
    H: Decimal
    E_star: Decimal
    H_star: Decimal

    @property
    def name(self) -> str:
        return f"Table {self.table} {self.curve} -{self.configuration}-"


@cache
def rows() -> tuple[RateRow, ...]:
    """Every row, in the paper's order."""
    lines = (files(__package__) / "rate_tables.csv").read_text(encoding="utf-8").splitlines()
    _, *records = csv.reader(line for line in lines if not line.startswith("#"))
    return tuple(
        RateRow(
            table, data, int(L), Decimal(std) if std else None, curve, name, *map(Decimal, figures)
        )
        for table, data, L, std, curve, name, *figures in records
    )
