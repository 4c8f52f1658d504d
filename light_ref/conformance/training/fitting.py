"""Name why steps depart, by fitting models of mistakes to them.

A model is named only if, judged under it, every step passes: those that failed and those that
passed. Models are tried alone, then under a condition on the step, then in pairs.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ...arguments import Floats
from ...learning import Adam
from ..port import Fault
from ..precision import PRECISIONS, Array
from .judge import Verdict, judge, predict
from .mistakes import Condition, Mistake, counter_mistakes, mistakes
from .steps import Steps

Model = tuple[Mistake, ...]
Diagnosis = list[tuple[str | None, str]]  # causes, each with what was fitted

SLACK = 1e-3  # the share of a departure that a fitted model may leave unexplained
BUDGET = 1e9  # the work of one search, in array entries; counted, so that the answer repeats
# A model may leave the domain, or set an option that the other of a pair has taken away.
_NO_MODEL = (ValueError, TypeError, ArithmeticError, Fault)


def diagnose(verdicts: Sequence[Verdict], known: Sequence[Mistake] = ()) -> Diagnosis:
    """The causes of the failures in some runs of one port. `known` models are tried first."""
    with np.errstate(all="ignore"):
        search = _Search(verdicts, known)
        model, nearest = search.extend(())
        found = [] if model else _free_rate(verdicts) or _lower_precision(verdicts)
        for first in [] if model or found else nearest:
            if model := search.extend(first)[0]:
                break
        found = [(m.cause, m.detail) for m in model] or found
        return found or _in_the_biases(verdicts) or [(None, _extent(verdicts))]


def _alter(model: Model, stage: str, value: Any, steps: Steps) -> Any:
    for part in model:
        value = part.apply(stage, value, steps)
    return value


def _under(model: Model, verdict: Verdict) -> Verdict:
    """The verdict on the same steps, if the model is taken for the declared way to train."""
    if not model:
        return verdict
    new = judge(verdict.steps, partial(_alter, model))
    allowed = new.allowed + SLACK * np.nan_to_num(np.abs(new.update - verdict.update))
    # A model explains nothing by being vague, or by overflowing where the port did not.
    gap = np.abs(verdict.steps.moved - verdict.update)
    allowed = np.minimum(allowed, np.where(np.isfinite(gap), verdict.allowed + gap / 2, np.inf))
    allowed = np.where(np.isnan(gap) & np.isfinite(new.update), verdict.allowed, allowed)
    return replace(new, allowed=allowed)


@dataclass
class _Search:
    verdicts: Sequence[Verdict]
    known: Sequence[Mistake]
    work: float = 0.0

    def extend(self, base: Model) -> tuple[Model, list[Model]]:
        """`base` with one more mistake that explains everything, or else the nearest misses."""
        verdicts = [_under(base, verdict) for verdict in self.verdicts]
        failing = [verdict for verdict in verdicts if verdict.onset is not None]
        if not failing:
            return (), []
        sample = _Sample(self, base, failing)
        ranked = []
        for candidate in self._candidates(base, verdicts, failing):
            if self.work > BUDGET:
                break
            model = sample.fit((*base, candidate))
            if sample.is_near(model) and (confirmed := self._confirmed(model, sample)):
                return confirmed, []
            ranked.append((sample.unexplained(model), model))
        ranked.sort(key=lambda entry: entry[0])
        best: dict[str, Model] = {}
        for unexplained, model in ranked:
            if unexplained < 0.98 * sample.unexplained(base):
                best.setdefault(model[-1].cause, model)
        return (), list(best.values())[:4]

    def _candidates(
        self, base: Model, verdicts: Sequence[Verdict], failing: Sequence[Verdict]
    ) -> list[Mistake]:
        table = [*self.known, *mistakes(failing)]
        plain = [m for m in table if m.common or not base]
        onset = min(int(v.steps.number[v.onset]) for v in failing)
        if onset > 2 and isinstance(failing[0].steps.method.optimizer, Adam):
            plain += counter_mistakes(onset)
        local = [m for m in table if m.local is not None]
        conditional = [m.under(when) for when in _conditions(verdicts) for m in local]
        # The fewer numbers a model has, the less likely it is to fit by chance.
        return sorted([*plain, *conditional], key=lambda m: bool(m.guesses))

    def _confirmed(self, model: Model, sample: "_Sample") -> Model:
        """The model, with its numbers as short as they can be written, if every step follows it."""
        digits: Sequence[int] = [1]
        if any(m.guesses for m in model):
            sample = _Sample(self, (), self.verdicts, whole=True)
            model, digits = sample.fit(model, from_guesses=False), range(1, 14)
        try:
            rounded = dict.fromkeys(tuple(float(f"{m.x:.{n}g}") for m in model) for n in digits)
            for numbers in rounded if sample.is_near(model) else ():
                short = tuple(replace(m, x=x) for m, x in zip(model, numbers, strict=True))
                if sample.is_near(short) and self._explains(short):
                    alone = [(m,) for m in short if len(short) > 1 and self._explains((m,))]
                    return alone[0] if alone else short
        except _NO_MODEL:
            pass
        return ()

    def _explains(self, model: Model) -> bool:
        for verdict in sorted(self.verdicts, key=lambda v: (v.onset is None, len(v.steps))):
            self.work += 4 * _work(verdict.steps)
            if _under(model, verdict).failed.any():
                return False
        numbers = sum(bool(m.guesses) for m in model)
        return sum(int((v.miss > 2).sum()) for v in self.verdicts) > numbers


def _work(steps: Steps) -> float:
    loop = 2_000 * bool(steps.method.optimizer.slots) * len(steps)
    return 10_000 + loop + steps.before.size + steps.X.size


class _Sample:
    """The steps around the first failures of a few runs, on which models are fitted quickly."""

    def __init__(
        self, search: _Search, base: Model, failing: Sequence[Verdict], whole: bool = False
    ) -> None:
        self.search = search
        if not whole:
            ranked = sorted(failing, key=lambda v: (v.onset or 0) > 32)
            early = [v for v in ranked if (v.onset or 0) <= 32] or ranked[:1]
            failing = sorted(early, key=lambda v: _work(v.steps.between(0, 8)))[:8][::-1][:5]
        self.parts, cuts = [], []
        for verdict in failing:
            steps, onset = verdict.steps, verdict.onset or 0
            start, stop = (0, len(steps)) if whole else (max(onset - 32, 0), onset + 8)
            slots = judge(steps.between(0, start), partial(_alter, base)).slots if start else None
            self.parts.append(steps.between(start, stop, slots))
            cuts.append((verdict, slice(start, stop)))
        self.moved = np.concatenate([part.moved.ravel() for part in self.parts])
        self.allowed = np.concatenate([v.allowed[rows].ravel() for v, rows in cuts])
        gap = np.abs(self.moved - np.concatenate([v.update[rows].ravel() for v, rows in cuts]))
        self.usable = np.isfinite(gap) & np.isfinite(self.allowed)
        self.moved, self.allowed, gap = (a[self.usable] for a in (self.moved, self.allowed, gap))
        # Against this scale a departure counts as about 1, however large it is.
        wrong = gap > self.allowed
        typical = np.median(np.fmin(gap / np.abs(self.moved), 1)[wrong]) if wrong.any() else 0
        self.scale, self.gap = self.allowed + gap + typical * np.abs(self.moved), gap
        if whole:  # the fit is close by now, so each entry counts as precisely as it is known
            self.scale = self.allowed + SLACK * gap
        self.last: tuple[Model, Floats] | None = None

    def residual(self, model: Model) -> Floats:
        if self.last is None or self.last[0] is not model:
            self.search.work += sum(map(_work, self.parts))
            try:
                updates = [predict(part, partial(_alter, model)).ravel() for part in self.parts]
                residual = np.concatenate(updates)[self.usable] - self.moved
            except _NO_MODEL:
                residual = np.full_like(self.moved, np.inf)
            self.last = model, np.where(np.isfinite(residual), residual, 1e30 * self.scale)
        return self.last[1]

    def is_near(self, model: Model) -> bool:
        """A lenient test, which spares most models the full one."""
        near = np.abs(self.residual(model)) <= 4 * self.allowed + self.gap / 20
        return bool(near.size and near.mean() > 0.98 and near[self.gap > self.allowed].sum())

    def unexplained(self, model: Model) -> float:
        """How many digits of the steps the model misses, on average."""
        return float(np.log10(np.maximum(np.abs(self.residual(model)) / self.allowed, 1)).mean())

    def fit(self, model: Model, from_guesses: bool = True) -> Model:
        """The model with its numbers fitted by least squares, in logarithms."""
        from scipy.optimize import least_squares

        free = [i for i, m in enumerate(model) if m.guesses]
        if not free or len(self.moved) < len(free):
            return model

        def scaled(model: Model) -> Floats:
            return np.arcsinh(self.residual(model) / self.scale)  # outliers weigh less

        if from_guesses and model[-1].guesses:
            starts = [(*model[:-1], replace(model[-1], x=float(x))) for x in model[-1].guesses]
            model = min(starts, key=lambda start: np.square(scaled(start)).sum())

        def at(u: Floats) -> Model:
            factors = dict(zip(free, np.exp(np.clip(u - 1, -200, 200)).tolist(), strict=True))
            return tuple(replace(m, x=m.x * factors.get(i, 1)) for i, m in enumerate(model))

        options = {"diff_step": 1e-5, "ftol": 1e-3, "xtol": 1e-14, "gtol": 1e-15, "max_nfev": 24}
        start = np.ones(len(free))
        return at(least_squares(lambda u: scaled(at(u)), start, method="lm", **options).x)


def _conditions(verdicts: Sequence[Verdict]) -> Iterator[Condition]:
    """What every run's first failing step has, and the steps before it lack."""
    failing = [verdict for verdict in verdicts if verdict.onset is not None]

    def at_onsets(measure: Any) -> list[Any]:
        return [measure(verdict.steps)[verdict.onset] for verdict in failing]

    def norm(s: Steps) -> Floats:
        return np.linalg.norm(s.g, axis=1)

    def largest(s: Steps) -> Floats:
        return np.abs(s.g).max(axis=1)

    def count(s: Steps) -> Array:
        return s.positive.sum(axis=1)

    first, rows = int(min(at_onsets(lambda s: s.number))), at_onsets(lambda s: s.rows)
    wrong = [v.steps.number[v.failed.any(axis=1)] for v in failing]
    last, longest = int(max(map(max, wrong))), max(wrong, key=len)
    norms, top = at_onsets(norm), min(at_onsets(largest))
    depth = min(len(verdict.steps.layout.widths) for verdict in failing)
    candidates = [
        ("on a batch that is short", lambda s: s.rows < s.batch_size, "short"),
        ("on a batch of one class", lambda s: count(s) % s.rows == 0, "batch"),
        ("on a batch without a positive row", lambda s: count(s) == 0, "batch"),
        ("on a batch without a negative row", lambda s: count(s) == s.rows, "batch"),
        ("on a batch of one row", lambda s: s.rows == 1, "batch"),
        (f"from step {first:,} on", lambda s: s.number >= first, "time"),
        (f"at step {first:,}", lambda s: s.number == first, "time"),
        (
            f"from step {first:,} to step {last:,}",
            lambda s: abs(2 * s.number - first - last) <= last - first,
            "time",
        ),
    ]
    for period in dict.fromkeys([first - 1, first, *np.diff(longest[:2]).tolist()]):
        if period > 1:
            holds = partial(
                lambda m, s: (s.number >= first) & ((s.number - first) % m == 0), period
            )
            candidates.append((f"at step {first:,} and every {period:,} steps on", holds, "time"))
    candidates += [
        (f"on a batch of {max(rows)} or fewer rows", lambda s: s.rows <= max(rows), "batch"),
        (f"on a batch of {min(rows)} or more rows", lambda s: s.rows >= min(rows), "batch"),
        ("on a batch of other than 75 rows", lambda s: s.rows != 75, "short"),
        (
            f"where the gradient's norm reaches {min(norms):.3g}",
            lambda s: norm(s) >= min(norms),
            "batch",
        ),
        (f"where an entry of the gradient reaches {top:.3g}", lambda s: largest(s) >= top, "batch"),
        (
            f"where the gradient's norm is down to {max(norms):.3g}",
            lambda s: norm(s) <= max(norms),
            "batch",
        ),
        (
            f"with {depth} or more layers",
            lambda s: np.full(len(s), len(s.layout.widths) >= depth),
            "batch",
        ),
    ]
    tried = set()
    for words, holds, kind in candidates:
        masks = [holds(v.steps) for v in verdicts]
        early = sum(
            (mask & ~v.undecided.all(axis=1))[: v.onset].sum()
            for mask, v in zip(masks, verdicts, strict=True)
        )
        key = np.concatenate(masks).tobytes()
        if all(at_onsets(holds)) and not early and not all(key) and key not in tried:
            tried.add(key)
            yield Condition(words, holds, kind)


def _free_rate(verdicts: Sequence[Verdict]) -> Diagnosis:
    """Whether the steps have the right direction, and a length set by the step's number alone."""
    last = max(int(verdict.steps.number[-1]) for verdict in verdicts)
    overlap, square, decided = np.zeros((3, last + 1))
    for v in verdicts:
        moved, update = (np.nan_to_num(a / v.allowed) for a in (v.steps.moved, v.update))
        overlap[v.steps.number] += (moved * update).sum(axis=1)
        square[v.steps.number] += (update * update).sum(axis=1)
        decided[v.steps.number] += (np.abs(update) > 4).sum(axis=1)
    factors = np.where(square > 0, overlap / square, 1)
    scale = Mistake("", "", {"update": lambda u, s, x: u * factors[s.number, None]})
    wrong = np.unique(np.concatenate([v.steps.number[v.failed.any(axis=1)] for v in verdicts]))
    if len(wrong) < 2 or decided[wrong].mean() < 2 or (factors[wrong] < 0).any():
        return []
    if any(_under((scale,), verdict).failed.any() for verdict in verdicts):
        return []
    shown = wrong[np.unique(np.geomspace(1, len(wrong), 4).round().astype(int) - 1)]
    listed = ", ".join(f"{factors[k]:.6g} at step {k:,}" for k in shown)
    return [
        ("rate_schedule", f"each step has the right direction, and its length is times {listed}")
    ]


def _lower_precision(verdicts: Sequence[Verdict]) -> Diagnosis:
    """Whether the errors are scattered like the rounding of a narrower dtype, and of its size."""
    method = verdicts[0].steps.method
    wrong = np.concatenate([v.failed.any(axis=1)[v.steps.seen] for v in verdicts])
    longer = np.concatenate(
        [((v.steps.moved - v.update) * v.update > 0)[v.failed] for v in verdicts]
    )
    if wrong.mean() < 0.5 or not 0.25 < longer.mean() < 0.75:
        return []
    for stored in (False, True):
        for name in ("float32", "float16", "bfloat16"):
            narrow = PRECISIONS[name]
            if narrow.eps <= method.declaration.precision.eps:
                continue
            misses, kept = [], True
            for v in [v for v in verdicts if v.departure]:
                own = v.steps.method
                declaration = replace(own.declaration, dtype=name)
                own = replace(
                    own, declaration=declaration, storage=narrow if stored else own.storage
                )
                misses.append(judge(replace(v.steps, method=own)).miss[v.failed].max())
                kept &= np.array_equal(narrow.round(v.steps.after), v.steps.after)
            if (
                np.median(misses) > 3e-4
                and max(misses) <= (0.5 if stored else 0.2)
                and (kept or not stored)
            ):
                what = "the weights are held in" if stored else "they are within the rounding of"
                return [("lower_precision", f"{what} {name}")]
    return []


def _in_the_biases(verdicts: Sequence[Verdict]) -> Diagnosis:
    wrong = np.concatenate([v.steps.layout.is_bias[v.failed.nonzero()[1]] for v in verdicts])
    return [("bias_gradient", "")] if len(wrong) >= 10 and wrong.all() else []


def _extent(verdicts: Sequence[Verdict]) -> str:
    """What the failures have in common, when no model fits."""
    failing = [verdict for verdict in verdicts if verdict.onset is not None]
    if all(not np.isfinite(v.steps.after[v.onset]).all() for v in failing):
        facts = ["the weights become NaN or infinite"]
    else:
        gaps = [np.abs(v.steps.moved / v.update - 1)[v.failed] for v in failing]
        facts = [
            f"the steps are typically off by {np.nanmedian(np.concatenate(gaps)):.2g} of their size"
        ]
    if not any(
        v.failed[:, v.steps.layout.layer == v.steps.layout.layer[-1]].any() for v in failing
    ):
        facts.append("never in the last layer")
    if when := next(_conditions(verdicts), None):
        facts.append(f"first {when.words}")
    return ", ".join(facts)
