"""Causes that results alone cannot show, found by calling the port again."""

import math
from collections.abc import Sequence

import numpy as np

from ...arguments import InputError
from ..behaviour import Behaviour
from ..case import Case
from ..judging import Judged, judge_case
from ..port import Fault


def probe(behaviour: Behaviour, results: Sequence[Sequence[Judged]]) -> str | None:
    """The cause of one function's failures, if more calls show it."""
    failing = [part for parts in results for part in parts if part.failed.any()]
    if not failing:
        return None
    varied = [part.got.tobytes() for part in failing if np.unique(part.got).size > 8]
    if len(set(varied)) < len(varied) / 4 or behaviour.unrepeatable(results):
        return "keeps_state"
    sample = failing[:: len(failing) // 6 + 1]
    if sum(_passes_nudged(behaviour, *pair) for pair in enumerate(sample, 1)) > 0.8 * len(sample):
        return "keeps_state"
    if sum(_passes_alone(behaviour, part) for part in sample) > 0.8 * len(sample):
        return "depends_on_layout"
    return "reciprocal_q" if len(failing) > 10 and _reads_nu(behaviour, failing[0].case) else None


def _passes_alone(behaviour: Behaviour, part: Judged) -> bool:
    """Whether the worst failure of a case goes away in an array of its own."""
    worst = int(np.argmax(np.where(part.failed, part.needed, -1)))
    try:
        alone = [p for p in behaviour.judged(part.case.at([worst])) if p.key == part.key]
    except Fault:
        return False
    limit = min(part.needed[worst] / 8, behaviour.declaration.constant)
    return bool(alone) and bool(alone[0].needed[0] < limit)


def _passes_nudged(behaviour: Behaviour, nudge: int, part: Judged) -> bool:
    """Whether a case that fails broadly passes with rates that no cache has seen."""
    if part.failed.mean() < 1 / 10:
        return False
    p, rounded = part.case.parameters, behaviour.declaration.precision.round
    rates = {name: float(rounded(p[name] * (1 + nudge / 64))) for name in ("r", "E")}
    try:
        nudged = behaviour.judged(Case(part.case.function, {**p, **rates}, *part.case.arguments))
    except (Fault, InputError):
        return False
    return not any(new.failed.any() for new in nudged)


def _reads_nu(behaviour: Behaviour, case: Case) -> bool:
    """Reading q as ν gives only junk at q = inf, so ask the port what it makes of q = 2."""
    if case.parameters["q"] != math.inf:
        return False
    asked, meant = (
        Case(case.function, {**case.parameters, "q": q}, *case.arguments) for q in (2.0, 0.5)
    )
    try:
        parts = judge_case(behaviour.declaration, meant, behaviour.answer(asked))
    except Fault:
        return False
    return any(np.isclose(p.got, p.rule.truth, rtol=1e-2, atol=0).mean() > 0.8 for p in parts[:1])
