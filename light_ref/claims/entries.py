"""Every claim, in the papers' order, and the choice among them."""

import difflib
from collections.abc import Iterable

from ..arguments import InputError, integer
from . import model
from .claim import Claim
from .library import functions, harvest, losses
from .library import growing as library_growing
from .paper_a import appendix, definition, descent, experiments, harvesting, rate, shape, tables
from .paper_a.theorem import assumptions, convergence, speed
from .paper_b import generalized, growing, logistic_map, problem
from .report import Report

LEAST_DPS, MOST_DPS = 30, 100
GROUPS = "A", "B", "model", "exact", "float64"

_CHAPTERS = (
    *(descent, harvesting, shape, definition, appendix),
    *(assumptions, convergence, speed, rate, experiments, tables),
    *(problem, generalized, logistic_map, growing),
    *(model, functions, harvest, losses, library_growing),
)


def ledger() -> tuple[Claim, ...]:
    """Every entry, without running any."""
    found = [
        value
        for chapter in _CHAPTERS
        for member in vars(chapter).values()
        for value in (member if isinstance(member, tuple) else (member,))
        if isinstance(value, Claim)
    ]
    return tuple(sorted(found, key=lambda entry: GROUPS.index(entry.id.partition(".")[0])))


def select(ids: str | Iterable[str]) -> tuple[Claim, ...]:
    """The entries so named, in the ledger's order. "A.eq9" also names "A.eq9.verhulst"."""
    names = list(ids) if isinstance(ids, Iterable) and not isinstance(ids, str) else [ids]
    entries = ledger()
    for name in names:
        if not isinstance(name, str):
            raise InputError(f'ids must be strings such as "A.eq11", not {name!r}')
        if not any(_is_named(entry, name) for entry in entries):
            raise InputError(_unknown(name, entries))
    return tuple(entry for entry in entries if any(_is_named(entry, name) for name in names))


def verify(ids: str | Iterable[str] | None = None, *, dps: int = 30, slow: bool = False) -> Report:
    """Compute the verdict on each claim, holding its check to `dps` digits (30 to 100).

    Without `ids`, every entry runs except the slow experiments, which `slow=True` adds.
    """
    dps = integer("dps", dps, at_least=LEAST_DPS, at_most=MOST_DPS)
    chosen = ledger() if ids is None else select(ids)
    if not chosen:
        raise InputError("ids is empty; name a claim, or leave ids out to run the ledger")
    left_out = tuple(entry for entry in chosen if entry.slow and ids is None and not slow)
    findings = tuple(entry.examine(dps) for entry in chosen if entry not in left_out)
    return Report(findings, left_out, dps)


def _is_named(entry: Claim, name: str) -> bool:
    return f"{entry.id}.".lower().startswith(f"{name}.".lower())


def _unknown(name: str, entries: tuple[Claim, ...]) -> str:
    known = [entry.id for entry in entries]
    near = [id for id in known if name and name.lower() in id.lower()][:5]
    near = near or difflib.get_close_matches(name, known)
    hint = f" Did you mean {' or '.join(near)}?" if near else ""
    return f"no claim has the id {name!r}.{hint} `light-ref verify --list` shows every id."
