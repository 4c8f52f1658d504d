"""A column of words as categories. What the file quotes or declares stands as written."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import compress

from ...arguments import option
from .dataset import listed
from .sheet import Sheet
from .words import MISSING, Categories, encode, folded, label_key


def categories(sheet: Sheet, column: int, label: bool = False) -> Categories:
    """The column's categories. Notes name the words taken as missing and the spellings merged."""
    cells = list(map(str.strip, sheet.cells(column)))
    words = set(cells) - {""}
    gaps = {word for word in words if folded(word) in MISSING}
    if not gaps and len(set(map(label_key, words))) == len(words):
        return encode(cells)
    quoted = [True] * len(cells) if column in sheet.as_written else sheet.quoted(column)
    bare = {cell for cell, stands in zip(cells, quoted, strict=True) if not stands}
    instead = f"pass {option('as_written', column + 1)} to keep each as written"
    for word in sorted(gaps & bare):
        if folded(word) == "na" and (peers := _codes_like(word, bare - gaps)):
            problem = f"may be missing, or a code like {listed(peers, 3)}"
            remedy = f"Pass {option('missing', word)} for a gap, or {instead}"
            raise sheet.refusal(cells.index(word), column, f"{problem}. {remedy}")
        sheet.gaps[word].append(column)
    cells = ["" if c in gaps and not stands else c for c, stands in zip(cells, quoted, strict=True)]

    counts, spellings = Counter(cells), defaultdict(list)
    # A label needs two classes, so there quotes do not keep "Yes" and "yes" apart beside "no".
    two = label and column not in sheet.as_written and len(set(map(label_key, words - gaps))) == 2
    fixed = set() if sheet.ignore_case or two else set(compress(cells, quoted))
    for word, _ in counts.most_common():
        if word and word not in fixed:
            spellings[label_key(word)].append(word)
    merged: dict[str, str] = {}
    for group in (group for group in spellings.values() if len(group) > 1):
        alone, code = len(group) == len(counts.keys() - {""}), _case_counts(group)
        if not sheet.ignore_case and code and alone:
            continue
        if not sheet.ignore_case and (code or (alone and "" not in counts)):
            problem = f"may or may not be the same as {listed(group[:1])}"
            remedy = f"Pass {option('ignore_case', True)} to merge them, or {instead}"
            raise sheet.refusal(cells.index(group[1]), column, f"{problem}. {remedy}")
        merged |= dict.fromkeys(group, group[0])
        sheet.notes.append(f"took {listed(group)} as one in {sheet.title(column)}; {instead}")
    return encode(list(map(merged.get, cells, cells)))


def _codes_like(word: str, others: Collection[str]) -> list[str]:
    """The two-letter codes in the word's own case, as EU is beside NA, or Mg beside Na."""
    codes = (code for code in others if len(code) == 2 and code.isalpha() and folded(code) != "no")
    return sorted(
        c for c in codes if (c.isupper(), c.islower()) == (word.isupper(), word.islower())
    )


def _case_counts(spellings: list[str]) -> bool:
    """Whether these look like codes whose case has a meaning: AA and Aa, or mW and MW."""
    usual = (str.lower, str.upper, str.title, str.capitalize)
    return len({word.casefold() for word in spellings}) < len(spellings) and any(
        re.fullmatch(r"(?i)(([a-z])\W?\2)+", word) or all(case(word) != word for case in usual)
        for word in spellings
    )
