"""Delimited text as people save it, read into rows of cells that remember their lines."""

import csv
import os
import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, islice
from typing import NamedTuple

from .arguments import InputError, choice, integer, option

MAX_BYTES = 256 * 2**20
MAX_LINES = 5_000_000
MAX_LINE_LENGTH = 2_000_000

SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}

# A number with either decimal mark. It serves to find the layout, never to give a value.
_NUMERAL = re.compile(r"[-+−]?(?:\d+(?:[.,]\d+)*\.?|[.,]\d+)(?:[eE][-+]?\d+)?")
# A whole quoted cell, under any separator.
_QUOTED = re.compile(r'(?<![^\t;|, \n])"(?:[^"]|"")*"(?![^\t;|, \n])')
_SAMPLE_LINES = 200
_SAMPLE_CHARACTERS = 1_000_000


class Row(NamedTuple):
    """The cells of one record, unquoted, and the line that it starts on, counted from 1.

    A cell may end in spaces, which `float` ignores; strip it to compare it.
    """

    line: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    """A file's layout. `rows()` is everything below the title, so a header is its first row."""

    name: str
    separator: str
    width: int  # the commonest number of cells in a row
    title: tuple[Row, ...]
    lines: list[str]
    start: int  # how many lines stand above the first row

    def rows(self) -> Iterator[Row]:
        """Each row that is not blank, whatever its width."""
        return _rows(self.name, self.lines, self.separator, self.start)

    def quoted(self, row: Row) -> list[bool]:
        """Which of a row's cells stood in quotes, which the csv module does not tell."""
        lines = self.lines[row.line - 1 : row.line + "".join(row.cells).count("\n")]
        text, position, found = "".join(_source(lines, self.separator, 0)), 0, []
        for cell in row.cells:
            while text.startswith(" ", position):
                position += 1
            found.append(text.startswith('"', position))
            position += len(cell) + 1 + (2 + cell.count('"') if found[-1] else 0)
        return found


def read(
    path: str | os.PathLike[str],
    *,
    encoding: str | None = None,
    separator: str | None = None,
    skip: int = 0,
) -> Table:
    """Find the separator, unless it is named, and the title that follows the first `skip` lines."""
    name, skip = os.fspath(path), integer("skip", skip)
    lines = read_lines(path, encoding)
    head = _head(lines[skip:])
    if separator is None:
        outside_quotes = _QUOTED.sub("x", "\n".join(head)).split("\n")
        mark = max(SEPARATORS.values(), key=lambda mark: _fit(outside_quotes, mark))
    else:
        mark = SEPARATORS[choice("separator", separator, SEPARATORS)]
    sample = list(islice(_rows(name, lines, mark, skip), len(head)))
    if not sample:
        raise InputError(f"{name} has no rows" + (f" after line {skip}" if skip else ""))
    width = _commonest_width([row.cells for row in sample])
    count = _title_length(sample, width, mark)
    return Table(name, mark, width, tuple(sample[:count]), lines, sample[count].line - 1)


def read_lines(path: str | os.PathLike[str], encoding: str | None = None) -> list[str]:
    """The lines of a text file within the limits, without their ends."""
    name = os.fspath(path)
    size = os.stat(path).st_size
    if size <= MAX_BYTES:
        with open(path, "rb") as file:
            content = file.read(size or MAX_BYTES + 1)  # a pipe has no size
        size = len(content)
    if size > MAX_BYTES:
        raise InputError(f"{name} is over the limit of {MAX_BYTES // 2**20} MiB for a text file")
    examples = f"{option('encoding', 'cp1252')} or {option('encoding', 'utf-16')}"
    remedy = f"Save it as CSV in UTF-8, or name its encoding, as in {examples}"
    try:
        text = content.decode(encoding or "utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line}: not {encoding or 'UTF-8'} text. {remedy}") from None
    except (LookupError, UnicodeError):
        raise InputError(f"{encoding!r} is not a text encoding. {remedy}") from None
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{name}, line {line}: a NUL character, which is not text. {remedy}")
    if text.count("\n") > MAX_LINES:
        raise InputError(f"{name} is over the limit of {MAX_LINES:,} lines")
    lines = text.split("\n")
    longest = max(lines, key=len)
    if len(longest) > MAX_LINE_LENGTH:
        raise InputError(
            f"{name}, line {lines.index(longest) + 1}: "
            f"over the limit of {MAX_LINE_LENGTH:,} characters for a line"
        )
    return lines


def number(cell: str) -> float:
    """A cell of a file that programs write: one decimal point or comma, and no thousands marks.

    Raises ValueError for anything else. Spellings such as "-nan" and "Infinity" are numbers.
    """
    if "_" in cell:  # Python alone reads 1_000
        raise ValueError(f"could not convert string to float: {cell!r}")
    return float(cell.replace(",", ".").replace("−", "-"))


def shown(text: str) -> str:
    """A user's text for a message: quoted, short, and with its control characters escaped."""
    return repr(text if len(text) <= 40 else text[:39] + "…")


def _source(lines: list[str], separator: str, start: int) -> Iterator[str]:
    """The lines as the csv module takes them. Between spaces, R writes a quote as \\"."""
    rest = islice(lines, min(start, len(lines)), None)
    if separator == " ":
        return (line.replace("\t", " ").replace('\\"', '""').strip() + "\n" for line in rest)
    return (line + "\n" for line in rest)


def _rows(name: str, lines: list[str], separator: str, start: int) -> Iterator[Row]:
    source = _source(lines, separator, start)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
    end = start
    try:
        for cells in reader:
            if cells and (cells[0].strip() or "".join(cells).strip()):
                yield Row(end + 1, cells)
            end = start + reader.line_num
    except csv.Error as error:
        reason = str(error).replace("\t", "\\t")  # it quotes the separator raw
        raise InputError(
            f"{name}, line {end + 1}: a stray quote or an overlong cell ({reason}). "
            'Close each quoted cell, and write a quote inside it as ""'
        ) from None


def _head(lines: list[str]) -> list[str]:
    """The first lines that are not blank: enough to show the layout, however long they are."""
    head = list(islice(filter(str.strip, lines), _SAMPLE_LINES))
    return head[: max(3, bisect(list(accumulate(map(len, head))), _SAMPLE_CHARACTERS))]


def _commonest_width(rows: list[list[str]]) -> int:
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    return max(widths, key=lambda width: (widths[width], width), default=1)


def _fit(head: list[str], separator: str) -> float:
    """How much punctuation the separator explains, as cell borders and as decimal commas.

    Spaces are common in text, so they count for less than one of any other mark.
    """
    lines = [line for line in head if not line.startswith("#")] or head
    sample = [line.split(separator.strip(" ") or None) for line in lines]
    width = _commonest_width(sample)
    borders = 0.5 if separator == " " else width - 1
    rows = (cells for cells in sample if len(cells) == width > 1)
    return sum(borders + sum("," in cell and _is_numeral(cell) for cell in row) for row in rows)


def _is_numeral(cell: str) -> bool:
    return _NUMERAL.fullmatch(cell.strip()) is not None


def _reach(row: Row) -> int:
    """A row's length without the empty cells that spreadsheets pad it with."""
    return max(index for index, cell in enumerate(row.cells, 1) if cell.strip())


def _title_length(sample: list[Row], width: int, separator: str) -> int:
    """How many leading rows are a title. In doubt a row is kept, for its reader to refuse."""
    span = max(_reach(row) for row in sample if len(row.cells) == width)

    def is_comment(row: Row) -> bool:
        return row.cells[0].startswith("#")

    first = next(
        (i for i, row in enumerate(sample) if _reach(row) == span and not is_comment(row)), 0
    )
    headed = not any(map(_is_numeral, sample[first].cells))

    def is_title(row: Row) -> bool:
        filled = list(filter(str.strip, row.cells))
        if is_comment(row):  # numpy.savetxt writes its header as a comment
            return headed or _reach(row) != span or (separator == " " and row.cells[0] == "#")
        if _is_numeral(filled[0]):
            return False
        if len(filled) == 1:
            return True
        if headed:
            return len(row.cells) != width or (len(filled) == 2 and span > 3)
        return 2 * len(row.cells) <= span and not any(map(_is_numeral, filled))

    return next((i for i in range(first) if not is_title(sample[i])), first)
