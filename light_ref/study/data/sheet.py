"""A table of text held by column: what CSV and ARFF files have in common."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from ...arguments import Floats, InputError
from ...delimited import Row, shown
from .dataset import listed
from .numerals import DECIMALS, readings
from .words import folded

MAX_COLUMNS = 100_000
_BLOCK_CELLS = 4000  # small enough to stay in cache while it is transposed


class Deferred(dict[int, str]):
    """Packed columns of which some are cut from the file only if their text is asked for."""

    def __init__(self, known: dict[int, str], cut: Callable[[], dict[int, str]]) -> None:
        super().__init__(known)
        self.cut = cut

    def __missing__(self, column: int) -> str:
        self.update(self.cut() | self)
        return self[column]


@dataclass
class Sheet:
    name: str
    names: tuple[str, ...]
    lines: list[int]
    # A column is one string, its cells joined by NUL: a tenth of the memory of a list of them.
    packed: dict[int, str]
    # Columns already read under a decimal point. Each has more than two values.
    numbers: dict[int, Floats] = field(default_factory=dict)
    named: bool = True
    nominal: frozenset[int] = frozenset()  # columns declared to hold categories
    usual_decimal: str | None = "point"  # how to read 1.234 when nothing else tells
    notes: list[str] = field(default_factory=list)

    def cells(self, column: int) -> list[str]:
        return self.packed[column].split("\0")

    def rewrite(self, column: int, cells: Iterable[str]) -> None:
        self.packed[column] = "\0".join(cells)
        self.numbers.pop(column, None)

    def readings(self, column: int, decimals: Sequence[str] = DECIMALS) -> dict[str, Floats]:
        """The column's numbers under each decimal mark that it may have."""
        if column in self.numbers and "point" in decimals:
            return {"point": self.numbers[column].copy()}
        return readings(self.packed[column], decimals)

    def title(self, column: int) -> str:
        """A column as messages call it."""
        name = self.names[column]
        return name if name == f"column {column + 1}" else f"column {column + 1} ({shown(name)})"

    def refusal(self, row: int, column: int, problem: str) -> InputError:
        cell = shown(self.cells(column)[row].strip())
        return InputError(
            f"{self.name}, line {self.lines[row]}, {self.title(column)}: {cell} {problem}"
        )

    def find(self, option: str, wanted: Iterable[str | int]) -> list[int]:
        """Columns given by name, by number from 1 (or from -1 at the right) or as a range, 2-9."""
        keys = [folded(name) for name in self.names]
        found: list[int] = []
        for item in wanted:
            matches = [] if isinstance(item, int) else _matches(keys, folded(item))
            if len(matches) > 1:
                raise InputError(
                    f"{option} {shown(str(item))}: columns {matches[0] + 1} and {matches[1] + 1} "
                    "both have that name; give the number"
                )
            found += matches or self._numbered(option, str(item).strip())
        return list(dict.fromkeys(found))

    def _numbered(self, option: str, item: str) -> range:
        width = len(self.names)
        first, dash, last = item.partition("-")
        try:
            low = int(first) if first else width + 1 - int(last)
            high = int(last) if first and dash else low
        except ValueError:
            low = high = 0
        if not 1 <= low <= high <= width:
            names = f"one of {listed(self.names, 30)}, or " if self.named else ""
            raise InputError(
                f"{option} {shown(item)}: {self.name} has no such column; "
                f"give {names}a number from 1 to {width}"
            )
        return range(low - 1, high)


def _matches(keys: Sequence[str], key: str) -> list[int]:
    return [index for index, other in enumerate(keys) if other == key]


def pack(name: str, rows: Iterable[Row], width: int) -> tuple[list[int], dict[int, str]]:
    """The rows' line numbers and their packed columns. Every row must be `width` cells wide."""
    if width > MAX_COLUMNS:
        raise InputError(f"{name} has {width:,} columns, over the limit of {MAX_COLUMNS:,}")
    lines: list[int] = []
    pieces: list[list[str]] = [[] for _ in range(width)]
    rows = iter(rows)
    while block := list(islice(rows, max(16, _BLOCK_CELLS // width))):
        lines += [row.line for row in block]
        cells = [row.cells if len(row.cells) == width else _fit(name, row, width) for row in block]
        for piece, column in zip(pieces, zip(*cells, strict=True), strict=True):
            piece.append("\0".join(column))
    if not lines:
        raise InputError(f"{name} has no rows of data")
    return lines, dict(enumerate(map("\0".join, pieces)))


def _fit(name: str, row: Row, width: int) -> list[str]:
    """Drop a trailing separator. A short row is never padded: any cell may be the absent one."""
    if len(row.cells) > width and not "".join(row.cells[width:]).strip():
        return row.cells[:width]
    raise InputError(
        f"{name}, line {row.line}: {len(row.cells)} cell{'s' * (len(row.cells) != 1)}, starting "
        f"with {shown(row.cells[0])}, where the table has {width} columns. Mend or delete the "
        "line, quote cells that hold the separator, or pass --skip N for N lines above the table"
    )
