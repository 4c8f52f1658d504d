"""Name the causes of a function's failures. A wrong cause is worse than none."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..arguments import Floats
from ..learning.loss import Bools
from .pool import Pool
from .symptoms import FITTED, MOST, Finding, share
from .weak_spots import weak_spots
from .wrong_models import Model, Query, wrong_models

SAMPLE = 8  # cases of each q on which a wrong model is tried before it is tried on all


def diagnose(pool: Pool, value_is_finite: bool) -> list[Finding]:
    """Split the failures by cause. Those that nothing fits come last, with the cause None."""
    left, findings = pool.failed.copy(), []

    def take(finding: Finding) -> None:
        if (points := finding.points & left).any():
            findings.append(finding._replace(points=points))
            left[points] = False

    candidates = list(_fitting_models(pool))
    while candidates and left.any():
        best = max(candidates, key=lambda finding: (finding.points & left).sum())
        if (best.points & left).sum() < best.points.sum() / 4:
            break  # what remains of it is a coincidence with a cause already taken
        take(best)
        candidates = [finding for finding in candidates if finding is not best]

    for symptom in FITTED:
        if left.any() and (finding := symptom(pool, left)):
            take(finding)

    if left.any():
        spots = list(weak_spots(pool, left, value_is_finite))
        marked = np.any([spot.points for spot in spots], axis=0)
        believed = [
            kind for kind in (pool.finite, ~pool.finite) if share(marked, left & kind) > MOST
        ]
        for spot in spots if believed else ():
            take(spot._replace(points=spot.points & np.any(believed, axis=0)))
    take(Finding(None, "", pool.failed))
    return findings


def _fitting_models(pool: Pool) -> Iterator[Finding]:
    """Each wrong model whose departures from the truth the port follows, for some q."""
    queries = [Query(pool.declaration, part.case, pool.key) for part in pool.parts]
    owners = [np.unique(pool.owner[pool.q == q]) for q in np.unique(pool.q[pool.failed])]
    failures = np.add.reduceat(pool.failed & pool.finite, pool.starts[:-1], dtype=int)
    for model in wrong_models(pool.declaration, pool.function, pool.key, queries[0].p):
        points = np.full(pool.t.shape, False)
        for indices in owners:
            if not _is_established(model, pool, queries, indices, failures):
                continue
            for i in indices[[pool.parts[i].failed.any() for i in indices]]:
                failed = pool.parts[i].failed
                follows, _ = _compare(model, pool, queries, i)
                # A model that fits most of a case accounts for the rest of it too.
                points[pool.span(i)] = (
                    failed if share(follows, failed) > 1 / 2 else follows & failed
                )
        if points.any():
            yield Finding(model.cause, model.detail, points)


def _is_established(
    model: Model, pool: Pool, queries: Sequence[Query], indices: Floats, failures: Floats
) -> bool:
    failing = indices[failures[indices] > 0]
    if not failing.size:
        return False
    worst = failing[np.argsort(-failures[failing], kind="stable")]
    promising = False
    for i in dict.fromkeys([worst[0], worst[worst.size // 4], failing[0]]):  # most models end here
        follows, departs = _compare(model, pool, queries, i)
        promising |= bool(share(follows, departs) > 0.7 and (follows & departs).sum() >= 3)
    if not promising:
        return False
    sample = {*_spread(failing), *_spread(indices)}
    pairs = [_compare(model, pool, queries, i) for i in sample]
    follows, departs = (np.concatenate(masks) for masks in zip(*pairs, strict=True))
    return share(follows, departs) > 0.8 and (follows & departs).sum() >= 10


def _spread(indices: Floats) -> Floats:
    return indices[:: -(-indices.size // SAMPLE)]


def _compare(model: Model, pool: Pool, queries: Sequence[Query], i: int) -> tuple[Bools, Bools]:
    """Where the port follows the model, and where the model departs plainly from the truth."""
    span, predicted = pool.span(i), model.prediction(queries[i])
    got, truth, allowed = pool.got[span], pool.truth[span], pool.allowed[span]
    if predicted is None:
        return np.full(got.shape, False), np.full(got.shape, False)
    gap, miss = np.abs(predicted - truth), np.abs(got - predicted)
    # The port has its own rounding, and often a careless formula, so ask for no more than 1%.
    slack = max(1e-2, 2 * pool.constant * pool.precision.eps) * np.abs(predicted)
    close = miss <= np.fmin(slack, gap / 20 + 2 * allowed) + pool.precision.tiny
    follows = (
        close | (got == pool.precision.round(predicted)) | (np.isnan(got) & np.isnan(predicted))
    )
    departs = (gap > 4 * allowed) & np.isfinite(predicted) & np.isfinite(got)
    return follows, departs & ~pool.undecided[span]
