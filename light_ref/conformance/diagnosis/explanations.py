"""Choose among the models. A wrong cause is worse than none."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import permutations
from typing import NamedTuple

import numpy as np

from ...learning.loss import Bools
from ..verdict import Verdict
from .conditions import Bound, Boundaries, inside, probed, right_only_at
from .evidence import MOST, Model, Observations, predictions, share, spread
from .fitting import fits
from .probes import is_rough
from .readings import readings
from .rounding import hazards
from .symbols import complement, height, is_curve

ROUNDS, FINALISTS = 3, 5
NEAR = 0.06  # the furthest from a special relation that still counts as near it


class Explanation(NamedTuple):
    cause: str
    words: str
    points: Bools  # the failures that it accounts for
    bounds: Sequence[Bound] = ()
    model: Model | None = None
    stands_alone: bool = False  # whether it is believed even if other failures stay unexplained


class Inquiry:
    """The explanation of one function's failures, a model at a time."""

    def __init__(self, verdict: Verdict, evidence: Observations, base_is_finite: bool):
        self.verdict, self.evidence, self.base_is_finite = verdict, evidence, base_is_finite
        self.left = evidence.failed.copy()
        self.found: list[Explanation] = []
        self.mistaken = evidence  # with the models found so far in place of the truth

    @cached_property
    def boundaries(self) -> Boundaries:
        return Boundaries(self.evidence)

    @property
    def is_done(self) -> bool:
        """Whether so few failures are left that they go with the main cause."""
        ordinary = self.evidence.failed & self.evidence.ordinary
        return share(self.left, ordinary) <= 0.04

    def recall(self, known: Iterable[Explanation]) -> None:
        """Try what explains another function of the port."""
        for old in known:
            if old.model and not self.is_done:
                within = inside(old.bounds, self.evidence.points, self.evidence.truth)
                new = self._tested(old.model, within, old.bounds)
                if new and new.points.sum() > self.left.sum() / 10:
                    self._take(new._replace(cause=old.cause, words=old.words))

    def follow(self, cause: str) -> None:
        """A loss that rounds or clips N is spoiled at both ends, as are its derivatives."""
        points = self.evidence.points
        clips = cause == "hidden_clipping" and points.quantity.base == "cross_entropy"
        if clips or cause in ("log_of_rounded_output", "complement_by_subtraction"):
            ends = np.fmin(height(points), complement(points)) < 0.05
            if share(ends, self.left) > MOST:
                self._take(Explanation(cause, "", ends))

    def search(self, thorough: bool) -> None:
        """Take whatever explains the most, and go on with the rest."""
        for _ in range(ROUNDS):
            if self.found and self.found[-1].model:
                self.follow(self.found[-1].cause)
            if self.is_done:
                break
            options = [
                Explanation(cause, words, points & self.left)
                for cause, words, points in hazards(self.evidence, self.left, self.base_is_finite)
                if cause != "lower_precision" or is_rough(self.verdict, self.evidence, self.left)
            ]
            best = max((x.points.sum() for x in options), default=0)
            marked = np.any([x.points for x in options], axis=0)
            undefined = share(self.evidence.telling, self.left) < 0.2
            fitted = self._best_model() if thorough and not undefined else None
            is_specific = any(x.cause in ("finite_differences", "early_asymptote") for x in options)
            # A port that clips N has rounded it too, and declaring the clip accepts both.
            clips = (
                fitted
                and fitted.cause == "hidden_clipping"
                and not any(x.words for x in options if x.cause == "log_of_rounded_output")
            )
            overruled = is_specific and fitted and fitted.model and fitted.model.is_fitted
            needed = 0.25 if clips and self.evidence.points.quantity.loss else 0.97
            if fitted and fitted.points.sum() >= needed * best and not overruled:
                self._take(self._named(fitted))
            elif share(marked, self._main(self.left)) > MOST or not fitted:
                broad = [x for x in options if x.points.sum() > 0.97 * marked.sum()]
                for option in broad[:1] + options:
                    self._take(option)
                break
            else:
                self._take(self._named(fitted))
        self._simplify()
        if not self._is_believed():
            self._retract()
            if thorough and not self.is_done:
                self._last_resorts()

    def _simplify(self) -> None:
        """A region is no fault of its own, if a model that holds everywhere explains it too."""
        e = self.evidence
        for i, j in permutations(range(len(self.found)), 2):
            local, other = self.found[i], self.found[j]
            if local.bounds and other.model and not other.bounds:
                predicted = other.model.of(e.right)(e.points)
                if share(e.explained_by(predicted), local.points & e.telling) > MOST:
                    self.found[i] = other._replace(points=local.points)

    def _is_believed(self) -> bool:
        return share(self.left, self._main(self.evidence.failed)) < 1 - MOST

    def _main(self, failures: Bools) -> Bools:
        """The failures that an explanation must cover. A wrong function may overflow as well."""
        failures, finite = failures & self.evidence.ordinary, self.evidence.finite
        return failures & finite if share(finite, failures) > 2 / 3 else failures

    def _retract(self) -> None:
        """Give up what may be a coincidence, which is likely where much stays unexplained."""
        e, found = self.evidence, self.found
        undefined = e.failed & e.ordinary & ~e.finite
        keeps_undefined = (
            share(self.left, undefined) < 1 - MOST and share(undefined, e.failed) > 0.5
        )
        self.found, self.left, self.mistaken = [], e.failed.copy(), e
        for old in found:
            if old.stands_alone:
                self._take(old)
            elif keeps_undefined and not old.model:
                self._take(old._replace(points=old.points & undefined))

    def _take(self, new: Explanation) -> None:
        if not (points := new.points & self.left).any():
            return
        self.found.append(new._replace(points=points))
        self.left = self.left & ~points
        if new.model and not new.bounds and not self.is_done and self.mistaken is self.evidence:
            # A second fault is fitted on top of the first.
            wrong = new.model.of(self.evidence.right)
            self.mistaken = replace(self.evidence, right=wrong, truth=wrong(self.evidence.points))

    def _best_model(self) -> Explanation | None:
        e = self.mistaken
        failures = self.left & e.telling
        if failures.sum() < 3:
            return None
        if share(e.mild, failures) > 1 / 4:
            failures = failures & e.mild
        sample = e.at(np.union1d(spread(failures, 40), spread(e.passed & e.mild, 24)))

        def trial(models: Iterable[Model]) -> Iterator[tuple[float, float, Model]]:
            listed = list(models)
            for model, predicted in zip(
                listed, predictions(listed, e.right, sample.points), strict=True
            ):
                refuted = share(sample.departs(predicted), sample.passed)
                yield share(sample.explained_by(predicted), sample.failed), refuted, model

        trials = list(trial(readings(self.evidence)))
        if not any(x > 0.98 and not model.is_fitted for x, _, model in trials):
            trials += trial(
                model for fit in fits(e, self.left) for model in fit.models() if model.cause
            )
        top = max(x for x, _, _ in trials)
        trials = [x for x in trials if x[0] >= max(0.5 * top, 0.08)]
        # Among those that explain about as much, the least refuted are tested on every point.
        trials.sort(key=lambda x: (-round(x[0] / top * 8), x[1] > 0))
        best, merit = None, 0.0
        for _, _, model in trials[:FINALISTS]:
            if merit > 0.97 * self.left.sum() and best and not best.bounds:
                break
            if new := self._tested(model):
                own = (new.points & e.telling).sum() * 0.95 ** len(new.bounds)
                if new.bounds and model.cause.startswith("clamped"):
                    own *= 0.98  # a clamp has a region of its own, and seldom needs another
                if own > 1.01 * merit:
                    best, merit = new, own
        return best

    def _tested(
        self, model: Model, within: Bools | None = None, bounds: Sequence[Bound] = ()
    ) -> Explanation | None:
        """The model on every point, within a region that no passing result contradicts."""
        e = self.mistaken
        predicted = model.of(e.right)(e.points)
        explained = e.explained_by(predicted) & self.left
        if within is not None:
            explained &= within
        telling, departs = explained & e.telling, e.departs(predicted)
        if telling.sum() < 3:
            return None
        refuting, spare = departs & e.passed & ~e.follows(predicted), telling.sum() / 50
        if within is None:
            found = (
                self.boundaries.between(telling, refuting, spare) if refuting.sum() > spare else []
            )
            is_zero = not e.got[telling].any() and model.cause != "flushed_to_zero"
            if found is None or (found and is_zero):  # many models give zeros somewhere
                return None
            bounds, within = found, inside(found, e.points, self.evidence.truth)
        elif (refuting & within).sum() > spare:
            return None
        purity = share(explained, departs & within & self.left & e.finite)
        # Where the mistake leads out of the domain, or out of range, anything may come back.
        anything = (np.isnan(predicted) & ~np.isnan(e.truth)) | (departs & ~e.finite)
        points = explained | (within & (e.follows(predicted) | (anything & (purity > 0.7))))
        points |= within & departs & (purity > MOST)
        alone = purity > MOST and telling.sum() >= 30 and not (model.is_fitted and bounds)
        for side in (
            (e.points.tau < 0, e.points.tau >= 0) if not (model.is_fitted or bounds) else ()
        ):
            # Ports write the two sides of T apart, so a reading may hold on one of them alone.
            tested = side & departs & self.left & e.finite & e.mild
            alone |= share(explained, tested) > 0.98 and tested.sum() > self.left.sum() / 8 > 30
        return Explanation(model.cause, model.words, points & self.left, bounds, model, alone)

    def _named(self, found: Explanation) -> Explanation:
        """With its edges probed, and under the cause that its region points to."""
        e, model = self.evidence, found.model
        having = e.at(found.points & e.ordinary & (e.telling if model else True))
        mistaken = model.of(self.mistaken.right) if model else None
        bounds = [probed(bound, self.verdict, having, mistaken) for bound in found.bounds]
        cause = _cause_of_region(bounds, e) or found.cause
        if (
            found.cause in ("lower_precision", "keeps_state")
            or found.cause.startswith("clamped")
            or (cause == "past_collapse" and found.cause in ("scaled", "offset", "wrong_sign"))
        ):
            cause = found.cause
        elif found.cause == "flushed_to_zero" and cause == found.cause:
            cause = _cause_of_zeros(bounds, e)
        return found._replace(cause=cause, bounds=bounds)

    def _last_resorts(self) -> None:
        """A number for each curve, the region alone, or the neutral values that hide the fault."""
        e, left = self.evidence, self.left & self.evidence.ordinary
        if is_curve(e.points) and share(e.telling, left) > 0.5 and (left & e.telling).sum() >= 20:
            for fit in fits(self.mistaken, self.left):
                for cause, words in fit.on_each_curve():
                    return self._take(Explanation(cause, words, self.left))
        sensitive = e.passed & e.ordinary & (np.abs(e.truth) > 100 * e.allowed)
        region = Explanation("", "", left & False)
        for spare in (left.sum() / 20, left.sum() * 4):
            if bounds := self.boundaries.between(left, sensitive, min(spare, sensitive.sum() / 10)):
                region = self._named(Explanation("", "", left, bounds))
                break
        words = "" if region.cause else right_only_at(self.verdict.results[e.points.name])
        self._take(Explanation("right_only_at", words, left) if words else region)


def _cause_of_region(bounds: Sequence[Bound], e: Observations) -> str:
    """The cause that a region points to, whatever the port computes in it."""
    for bound in bounds:
        ends = [x.inside for x in bounds if x.feature == bound.feature]
        is_near = bound.is_upper and abs(bound.inside) < NEAR
        is_narrow = len(ends) > 1 and np.ptp(ends) < max(1, 0.2 * np.max(np.abs(ends)))
        if bound.feature.strip("|") == "t - T" and np.max(np.abs(ends)) < 0.25:
            is_side = len(ends) == 1 and (
                not bound.edge if "|" not in bound.feature else not bound.is_upper
            )
            if not is_side and "E" in e.points.parameters and np.any(e.points.light.E):
                return "kink"
        if is_near and (bound.kind == "critical" or bound.feature == "|the exponent|"):
            return "cancellation_near_E_r"
        if bound.kind == "relation" and is_near:
            return "special_case"
        if bound.kind == "collapse" and not bound.edge and bound.is_upper:
            return "past_collapse"
        if bound.kind == "table" or (is_narrow and bound.kind in ("branch", "time", "exponent")):
            return "bad_interval" if bound.feature not in ("q", "nu", "k") else ""
    return ""


def _cause_of_zeros(bounds: Sequence[Bound], e: Observations) -> str:
    """Many faults give zeros. The quantity that their edge is in tells which."""
    precision, derived = e.declaration.precision, e.points.quantity.derivative_of
    ends = np.abs(np.log([precision.max, precision.tiny, precision.tiny * precision.eps]))
    for bound in bounds:
        size = abs(bound.inside if bound.kind == "exponent" else np.log(abs(bound.inside)))
        if bound.kind in ("exponent", "level") and np.isclose(size, [*ends, *ends / 2], 0.03).any():
            return "overflow"
        if bound.feature == "E/r" and np.isclose(bound.edge, ends, 0.15).any():  # of exp(±E/r)
            return "overflow"
        if bound.kind == "level" and bound.inside > 1e-20 and bound.is_upper and derived:
            return "hidden_clipping"
        if bound.kind in ("result", "level"):
            return "flushed_to_zero" if bound.is_upper else "gradient_clipping"
        if bound.kind in ("exponent", "time") or (bound.feature == "t - T" and bound.edge):
            return "clamped_input"
    return "detached" if derived else "" if bounds else "missing_factor"
