"""Test wrong models against one function's results: on a few points, a few cases, then all."""

from collections.abc import Collection, Iterator

import numpy as np

from ...learning.loss import Bools
from ..precision import Array
from .pool import Pool
from .query import Query
from .symptoms import Finding, share
from .wrong_models import Model, wrong_models

SAMPLE = 7  # cases that fail, and as many others, which may refute a model


def fitting_models(pool: Pool, suspects: Collection[str | None]) -> list[Finding]:
    """Each model whose departures from the truth the port follows for some q, suspects first."""
    found = list(_fitting(pool, suspects, np.full(pool.t.shape, True)))
    # Ports write the two sides of T apart, so a mistake may be in one side's formula alone.
    for name, side in {"before T": pool.tau < 0, "from T on": pool.tau >= 0}.items():
        worthwhile = pool.function == "value" or share(side, pool.failed) == 1
        if not (found or pool.key) and worthwhile and share(pool.failed, side) > 1 / 10:
            found = [
                finding._replace(detail=", ".join(filter(None, [finding.detail, name])))
                for finding in _fitting(pool, suspects, side)
            ]
    return found


def _fitting(pool: Pool, suspects: Collection[str | None], side: Bools) -> Iterator[Finding]:
    shapes = np.unique(pool.q[pool.failed & pool.finite & side])
    trials = [_Trial(pool, pool.q == q, side) for q in shapes]
    first = pool.cases[0].parameters
    models = wrong_models(pool.declaration, pool.function, pool.key, first)
    for model in sorted(models, key=lambda model: model.cause not in suspects):
        if pool.key and model.is_costly and model.cause not in suspects:
            continue
        if model.cause == "hidden_clipping" and not pool.declaration.clip:
            continue  # any underflow fits the deep tail of a clip; `flat_tail` finds its edge
        points = np.full(pool.t.shape, False)
        for trial in trials:
            points |= trial.explained(model)
        if points.any():
            yield Finding(model.cause, model.detail, points)
            if share(points, pool.failed & pool.finite) > 0.97:
                return


class _Points:
    """Some points of one case."""

    def __init__(self, pool: Pool, index: Array):
        self.pool, self.index = pool, index
        owner = pool.owner[index[0]]
        case = pool.cases[owner].at(index - pool.starts[owner])
        self.query = Query(pool.declaration, case, pool.key)

    def compare(self, model: Model) -> tuple[Bools, Bools]:
        """Where the port follows the model, and where the model departs plainly from the truth."""
        pool, predicted = self.pool, model.prediction(self.query)
        got, truth, allowed = (x[self.index] for x in (pool.got, pool.truth, pool.allowed))
        if predicted is None:  # the mistake leads out of the domain, where anything may come back
            return np.full(got.shape, True), np.full(got.shape, False)
        gap, miss = np.abs(predicted - truth), np.abs(got - predicted)
        # The port has its own rounding, and often a careless formula, so ask for no more than 1%.
        slack = max(1e-2, 2 * pool.constant * pool.precision.eps) * np.abs(predicted)
        follows = miss <= np.fmin(slack, gap / 20 + 2 * allowed) + pool.precision.tiny
        follows |= (got == pool.precision.round(predicted)) | (np.isnan(got) & np.isnan(predicted))
        follows |= ~np.isfinite(got) & ~(gap <= 2 * allowed)  # a wrong curve may overflow too
        departs = (gap > 2 * allowed) & np.isfinite(predicted) & np.isfinite(got)
        return follows, departs & ~pool.undecided[self.index]


class _Trial:
    """The cases of one q. A model is held to the points of `side`."""

    def __init__(self, pool: Pool, inside: Bools, side: Bools):
        self.pool, self.failed, self.side = pool, pool.failed & inside & side, side
        telling = self.failed & pool.finite & (pool.error > 3 * pool.allowed)
        failing, counts = np.unique(pool.owner[telling], return_counts=True)
        worst = failing[np.argsort(-counts, kind="stable")]
        self.sample = sorted(
            {*_spread(failing), *_spread(np.setdiff1d(pool.owner[inside], failing))}
        )
        # The library is many times quicker on the middle of a curve than in its tails.
        self.probes = []
        for i in dict.fromkeys([failing[0], worst[worst.size // 4]] if failing.size else []):
            points = np.flatnonzero(telling & (pool.owner == i))
            points = points[np.argsort(np.abs(pool.r * pool.tau)[points], kind="stable")]
            middle = np.abs(pool.r * pool.tau)[points] < 4
            self.probes.append(_Points(pool, points[: max(middle.sum(), 8)]))

    def explained(self, model: Model) -> Bools:
        """The failures that a model accounts for."""
        pool = self.pool
        follows, departs = np.full((2, pool.t.size), False)

        def compare(cases: Collection[int]) -> None:
            for i in cases:
                points = _Points(pool, np.arange(pool.starts[i], pool.starts[i + 1]))
                follows[points.index], departs[points.index] = points.compare(model)

        if any(_fits(*probe.compare(model), least=3) for probe in self.probes):
            compare(self.sample)
        if not _fits(follows, departs & self.side, least=10):
            return np.full(pool.t.size, False)
        if share(follows, self.failed & np.isin(pool.owner, self.sample)) > 0.95:
            return self.failed
        compare({*pool.owner[self.failed]} - {*self.sample})
        # A model that fits most of a case accounts for its other finite results too.
        fitted, failures = (
            np.bincount(pool.owner, x) for x in (follows & self.failed, self.failed)
        )
        return self.failed & (follows | (pool.finite & (fitted > failures / 2)[pool.owner]))


def _fits(follows: Bools, departs: Bools, least: int) -> bool:
    return share(follows, departs) > 3 / 4 and (follows & departs).sum() >= least


def _spread(cases: Array) -> Array:
    return cases[:: cases.size // SAMPLE + 1]
