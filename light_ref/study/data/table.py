"""A delimited file as a sheet: its header told from its data."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, islice

from ... import delimited
from ...arguments import InputError, option
from ...delimited import Row, Table, shown
from .dataset import numbered
from .numerals import GAPS, is_amount
from .sheet import Sheet, pack
from .words import folded

_SAMPLE_CELLS = 20_000
_SUMMARY = re.compile(r"(grand |sub)?totals?:?|sum:?|mean:?|average:?")


def read_sheet(
    path: str | os.PathLike[str],
    encoding: str | None,
    separator: str | None,
    skip: int,
    header: bool | None,
) -> Sheet:
    table = delimited.read(path, encoding=encoding, separator=separator, skip=skip)
    name, rows = table.name, table.rows()
    first = next(rows)
    if table.width < 2:
        raise InputError(
            f"{name}, line {first.line}: one column, {shown(first.cells[0])}; a table needs "
            "features and a label, separated by commas, semicolons, tabs, bars or spaces"
        )
    below = list(islice(rows, max(30, _SAMPLE_CELLS // table.width)))
    if not below:
        raise InputError(f"{name} has only one row, on line {first.line}")
    if header is not False and _lacks_name_of_rows(table, first, below):
        first, header = Row(first.line, ["row.names", *first.cells]), True
    width = _width([first, *below], table.width)
    pack(name, [first, *below], width)  # a ragged row is the likelier cause of any later doubt
    title = list(table.title)
    if header is None:
        header = _is_header(name, first, below, width)
        # Between spaces, the mark before numpy.savetxt's header is a cell of its own.
        if not header and title and title[-1].cells[0] == "#" and len(title[-1].cells) == width + 1:
            below, header = [first, *below], True
            first = Row(title[-1].line, title.pop().cells[1:])
    names = _names(first.cells[:width]) if header else numbered(width)
    body = chain(below if header else [first, *below], rows)
    sheet = Sheet(name, names, *pack(name, body, width), named=header)
    sheet.quotes = cache(lambda: _quotes(table))  # few columns hold a word that quotes would settle
    if table.separator in ";\t":  # usual in the countries where 1.234 is over a thousand
        sheet.usual_decimal = None
    sheet.notes += [
        f"skipped line {row.line}, above the table: {shown(' '.join(row.cells).strip())}"
        for row in title
    ]
    for column in (column for column, text in enumerate(sheet.packed) if "\n" in text):
        row = sheet.packed[column].partition("\n")[0].count("\0")
        sheet.notes.append(  # two stray quotes would also join the rows between them
            f"quoted cells span lines in {sheet.title(column)}, first from line {sheet.lines[row]}"
        )
    _refuse_summary(sheet)
    return _without_trailing_blanks(sheet)


def _quotes(table: Table) -> dict[int, bytes]:
    rows = table.rows() if any('"' in line for line in table.lines) else ()
    return {row.line: bytes(table.quoted(row)) for row in rows}


def _lacks_name_of_rows(table: Table, first: Row, below: list[Row]) -> bool:
    """R's layout: a header that is one cell short, over rows that start with distinct names."""
    names = [row.cells[0] for row in below]
    if len(first.cells) != table.width - 1 or not any(row.cells[-1].strip() for row in below):
        return False
    counted = names == [str(number) for number in range(1, len(names) + 1)]
    words = [*first.cells, *([] if counted else names)]
    all_quoted = all(table.quoted(first)) and table.quoted(below[0])[0]
    return len(set(names)) == len(names) and (all_quoted or not any(map(is_amount, words)))


def _width(sample: list[Row], commonest: int) -> int:
    """A separator may end some rows and not others."""
    shortest = min(len(row.cells) for row in sample)
    trailing = not any("".join(row.cells[shortest:]).strip() for row in sample)
    return shortest if trailing else commonest


def _names(cells: Sequence[str]) -> tuple[str, ...]:
    names = [cells[0].removeprefix("# "), *cells[1:]]
    return tuple(a.strip() or b for a, b in zip(names, numbered(len(names)), strict=True))


def _is_header(name: str, first: Row, below: list[Row], width: int) -> bool:
    """Each column says whether its top cell is like those below. They must agree."""
    tops = [folded(cell) for cell in first.cells[:width]]
    numeric: dict[int, bool] = {}  # True where the top cell stands out
    textual: dict[int, bool] = {}
    for column in sorted({*range(width)[:100], *range(width)[-100:]}):
        filled = [word for row in below if (word := folded(row.cells[column])) not in GAPS]
        if tops[column] in GAPS or not filled:
            continue
        counts, few = Counter(filled), filled[:30]
        if 2 * sum(map(is_amount, few)) > len(few):
            numeric[column] = not is_amount(tops[column])
        elif tops[column] in counts:
            textual[column] = False
        elif min(counts.values()) >= 3 and 5 * len(counts) <= counts.total():
            textual[column] = True  # the only stranger among a few recurring words
    if len(numeric) >= 2 and all(numeric.values()):
        return True  # even if a column of "spam" and "ham" is headed "spam"
    witness = {odd: shown(first.cells[column]) for column, odd in (numeric | textual).items()}
    # pandas heads unnamed columns 0, 1, 2, ..., after an empty name for its index.
    counted = tops if tops[0] else tops[1:]
    if len(witness) == 2:
        cause = f"{witness[True]} is unlike the cells below it, but {witness[False]} is like them"
    elif len(counted) > 2 and counted == [str(n) for n in range(len(counted))]:
        cause = "its cells count 0, 1, 2, …"
    elif witness:
        return True in witness
    else:
        cause = "no column tells"
    raise InputError(
        f"{name}, line {first.line} may be a header or data: {cause}. Pass "
        f"{option('header', True)} or {option('header', False)}, or set {option('skip')} to the "
        "lines above the table"
    )


def _refuse_summary(sheet: Sheet) -> None:
    for column in (0, 1)[: len(sheet.names)]:
        above, _, last = sheet.packed[column].rpartition("\0")
        if _SUMMARY.fullmatch(folded(last)) and folded(last) not in above.casefold():
            raise sheet.refusal(-1, column, "starts a row of totals; delete that line")


def _without_trailing_blanks(sheet: Sheet) -> Sheet:
    """Drop the unnamed, empty columns that a separator at the end of each row makes."""
    width, blank = len(sheet.names), numbered(len(sheet.names))
    while sheet.names[width - 1] == blank[width - 1] and not sheet.packed[width - 1].strip("\0 "):
        width -= 1
    return replace(sheet, names=sheet.names[:width])
