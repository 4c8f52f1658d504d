"""Name the causes of a function's failures. A wrong cause is worse than none."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...learning.loss import Bools
from .pool import Pool
from .symptoms import FITTED, MOST, Finding, ends, epsilon_in_log, share
from .trials import fitting_models
from .weak_spots import weak_spots

STRAGGLERS = 0.01  # a share of the failures so small that it goes with the main cause, untested
# These touch a few points of every curve, so sharing a curve with them is no evidence.
LOCAL = ("flushed_to_zero", "hidden_clipping", "offset")
# These leave like marks on slopes and losses. The first function to show one tells which it is.
ALIKE = ("clamped_input", "flushed_to_zero", "hidden_clipping"), ("kink", "finite_differences")


class Known(NamedTuple):
    """What the functions diagnosed so far say about the next."""

    causes: set[str | None]
    by_curve: dict[tuple[float, ...], Finding]  # what is wrong with N or N′ on each curve
    finite: dict[str, bool]  # for each function, whether it is free of wrong NaNs


def findings_of(pool: Pool, known: Known) -> list[Finding]:
    """Split the failures by cause, and add to what is known. None means that no cause fits."""
    left, findings = pool.failed.copy(), []

    def take(finding: Finding | None) -> None:
        if finding and (points := finding.points & left).any():
            findings.append(finding._replace(points=points))
            left[points] = False

    take(epsilon_in_log(pool, left))  # before the models, since a clip fits its tails too
    candidates = [] if findings else fitting_models(pool, known.causes)
    while candidates and left.any():
        best = max(candidates, key=lambda finding: (finding.points & left).sum())
        if (best.points & left).sum() < best.points.sum() / 4:
            break  # the rest of it coincides with a cause already taken
        take(best)
        candidates = [finding for finding in candidates if finding is not best]
    take(_inherited(pool, left, known))
    take(_from_the_loss(pool, known))
    for symptom in FITTED:
        take(_read_with(known, symptom(pool, left)) if left.any() else None)
    _record(pool, findings, known)

    if findings and left.sum() < STRAGGLERS * pool.failed.sum():
        take(max(findings, key=lambda finding: finding.points.sum())._replace(points=left))
    if left.any():
        spots = list(weak_spots(pool, left, known.finite))
        marked = np.any([spot.points for spot in spots], axis=0)
        finite, other = (share(marked, left & kind) > MOST for kind in (pool.finite, ~pool.finite))
        for spot in spots:
            take(spot._replace(points=spot.points & np.where(pool.finite, finite, other)))
    if findings and left.sum() < STRAGGLERS * pool.failed.sum():
        take(max(findings, key=lambda finding: finding.points.sum())._replace(points=left))
    known.causes.update(finding.cause for finding in findings if pool.function == "cross_entropy")
    take(Finding(None, "", pool.failed))
    return findings


def _read_with(known: Known, finding: Finding | None) -> Finding | None:
    for causes in ALIKE:
        seen = [cause for cause in causes if cause in known.causes]
        if finding and finding.cause in causes and seen and finding.cause not in seen:
            return finding._replace(cause=seen[0], detail="")
    return finding


def _record(pool: Pool, findings: Sequence[Finding], known: Known) -> None:
    for finding in findings:
        known.causes.add(finding.cause)
        if pool.function in ("value", "derivative"):
            for i in np.unique(pool.owner[finding.points]):
                known.by_curve.setdefault(tuple(pool.cases[i].parameters.values()), finding)


def _from_the_loss(pool: Pool, known: Known) -> Finding | None:
    """A loss that rounds N or 1 − N spoils its slope at the same ends, in many ways."""
    if pool.function != "cross_entropy_derivative":
        return None
    if "log_of_rounded_output" in known.causes:
        return Finding("log_of_rounded_output", "", ends(pool))
    if "complement_by_subtraction" in known.causes:
        return Finding("complement_by_subtraction", "", ends(pool) & (pool.y == 0))
    return None


def _inherited(pool: Pool, left: Bools, known: Known) -> Finding | None:
    """Failures on just the curves where N or N′ is known to be wrong follow from that."""
    earlier = [known.by_curve.get(tuple(case.parameters.values())) for case in pool.cases]
    for cause in {finding.cause for finding in earlier if finding}:
        same = [finding if finding and finding.cause == cause else None for finding in earlier]
        points = np.array([finding is not None for finding in same])[pool.owner]
        points &= (np.abs(pool.tau) < 0.25) | (cause != "kink")
        if cause not in LOCAL and share(points, left) > MOST:
            return next(filter(None, same))._replace(points=points)
    return None
