"""From a port's answers to a report: the rule, the diagnosis and the groups."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from .case import FUNCTIONS, Case
from .declaration import Declaration
from .diagnosis.findings import Known, diagnose
from .diagnosis.symptoms import Finding
from .judging import Judged, judge_cases
from .pool import Pool
from .report import Group, Report, Tally
from .report.regions import groups
from .report.reproducers import Source


def judge(declaration: Declaration, answers: Iterable[tuple[Case, Any]]) -> Report:
    """Judge results that are already computed, exactly as `check` judges its own.

    Each answer is a case and its results: an array, or a dict for the parameter gradient.
    """
    judged = [part for parts in judge_cases(declaration, answers) for part in parts]
    found = explain(declaration, judged, Source(), {})
    return Report(declaration, tallies(judged, declaration.constant), found, (), judged)


def tallies(judged: Sequence[Judged], constant: float) -> dict[str, Tally]:
    counts = {function: Tally() for function in FUNCTIONS}
    for part in judged:
        tally = counts[part.case.function]
        tally.cases += part.got.size
        tally.failures += int(part.failed.sum())
        tally.undecided += int(part.undecided.sum())
        decided = part.needed[part.failed | (~part.undecided & (part.needed <= constant))]
        tally.needed = max(tally.needed, float(decided.max(initial=0)))
    return counts


def explain(
    declaration: Declaration, judged: Sequence[Judged], source: Source, shown: Mapping[str, str]
) -> list[Group]:
    """The groups of failures. `shown` has the cause for functions where calls have shown it."""
    by_name: dict[str, list[Judged]] = defaultdict(list)
    for part in sorted(judged, key=lambda part: FUNCTIONS.index(part.case.function)):
        if part.got.size:
            by_name[part.name].append(part)
    finite = {
        name: not any((part.failed & np.isnan(part.got)).any() for part in parts)
        for name, parts in by_name.items()
    }
    known = Known(set(), {}, finite)
    found: list[Group] = []
    with np.errstate(all="ignore"):
        for parts in by_name.values():
            if not any(part.failed.any() for part in parts):
                continue
            pool = Pool(declaration, parts)
            if pool.function in shown:
                findings = [Finding(shown[pool.function], "", pool.failed)]
            else:
                findings = diagnose(pool, known)
            for cause in dict.fromkeys(finding.cause for finding in findings):
                same = [finding for finding in findings if finding.cause == cause]
                points = np.any([finding.points for finding in same], axis=0)
                found += groups(pool, points, cause, same[0].detail, source)
    return found
