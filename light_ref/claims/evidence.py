"""One comparison of two numbers: the unit from which verdicts are computed."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from mpmath import mp, mpf

# Checks work with this many digits more than they are held to.
GUARD_DIGITS = 10

Number = Any  # an mpmath number, or anything that converts to one
Role = Literal["stated", "condition", "correction", "identity", "tie"]


@dataclass(frozen=True)
class Evidence:
    """Whether `left relation right` is true in one case.

    For "=", `left` is what the claim gives and `right` is what the independent route finds.
    `role` says what is on trial: the claim as stated, the claim under its condition, the
    correction, an identity of a proof, or the tie between a proved formula and the code.
    """

    case: str
    left: Number
    relation: Literal["=", "<", "≤"]
    right: Number
    holds: bool
    residual: Number | None = None
    tolerance: Number | None = None
    role: Role = "stated"


def equal(
    case: str, claimed: Number, found: Number, tolerance: Number | None = None, scale: Number = 0
) -> Evidence:
    """Is |claimed − found| ≤ tolerance · max(|found|, scale)?

    The default tolerance is the digits that the run asks for. Give a `scale` where the truth may
    be zero. NaN equals nothing, and an infinity only itself.
    """
    claimed, found = mp.convert(claimed), mp.convert(found)
    tolerance = mpf(10) ** (GUARD_DIGITS - mp.dps) if tolerance is None else mpf(tolerance)
    size = max(abs(found), scale)
    if claimed == found:
        residual = mpf(0)
    elif mp.isfinite(claimed) and mp.isfinite(found) and size:
        residual = abs(claimed - found) / size
    else:
        residual = mp.inf
    return Evidence(case, claimed, "=", found, bool(residual <= tolerance), residual, tolerance)


def less(case: str, left: Number, right: Number) -> Evidence:
    """Is left < right? It is not if either is NaN."""
    left, right = mp.convert(left), mp.convert(right)
    return Evidence(case, left, "<", right, bool(left < right))


def at_most(case: str, left: Number, right: Number) -> Evidence:
    """Is left ≤ right? It is not if either is NaN."""
    left, right = mp.convert(left), mp.convert(right)
    return Evidence(case, left, "≤", right, bool(left <= right))


def under_condition(evidence: Evidence) -> Evidence:
    """Mark a case that meets the claim's condition."""
    return replace(evidence, role="condition")


def corrected(evidence: Evidence) -> Evidence:
    """Mark a case that tests the correction."""
    return replace(evidence, role="correction")
