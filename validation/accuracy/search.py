"""A guided search for the largest C of one quantity.

It samples the whole domain, then climbs from the worst points by steps of every size, as in
Gladman, Innocente, Mather and Zimmermann, "Accuracy of Mathematical Functions in Single, Double,
Double Extended, and Quadruple Precision". The work is counted in evaluations, so a seed repeats.
"""

import math
import zlib
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

import light_ref as lr

from . import points, quantities, rule

SAMPLED_SHARE = 0.4  # of the budget
TIMES_PER_CURVE = 4
CLIMBERS = 32  # at first; each round drops the lower half


class Trial(NamedTuple):
    C: float
    curve: Any
    key: Any
    t: float
    got: float
    truth: float


def listing(row):
    """The function of `quantities` that lists this row's keys."""
    name = row.removeprefix("GeneralizedLogistic.")
    if name in quantities.OF_PARAMETERS:
        return quantities.of_parameters
    return quantities.of_rate if name == "convergence_rate" else quantities.of_t


def attempt(curve, key, t, to_beat=-1.0):
    """The trial at one point, or None if its C is not above `to_beat`."""
    try:
        got = float(quantities.evaluate(quantities.subject(curve, key), key, t))
    except ArithmeticError:
        return Trial(math.inf, curve, key, t, math.nan, math.nan)
    # Part of the rule's sum bounds C from above, and the whole sum is most of the cost.
    for inputs in ((), ("t",), None) if to_beat >= 0 else (None,):
        reference = rule.reference(curve, [t], [key], inputs)[:, 0, 0]
        if not (C := float(rule.needed(got, *reference))) > to_beat:
            return None
    return Trial(C, curve, key, t, got, float(reference[0]))


def draws(row, rng):
    """Endless (curve, key, t) of this row."""
    generalized, keys_of = row.startswith(("GeneralizedLogistic", "GrowingLoss")), listing(row)
    times = points.rate_times if keys_of is quantities.of_rate else points.times
    while True:
        curve = (points.draw_generalized if generalized else points.draw)(rng, rng.random() < 0.15)
        if keys := [key for key in keys_of(curve) if quantities.row(curve, key) == row]:
            count = 1 if keys_of is quantities.of_parameters else TIMES_PER_CURVE
            for t in rng.choice(times(curve, rng), count, replace=False):
                yield curve, keys[rng.integers(len(keys))], float(t)


def neighbour(trial, rng):
    """A curve and a t near the trial's. The constructor refuses one outside the domain."""
    constructor, keywords = quantities.arguments(trial.curve)
    size = 10 ** (rng.uniform(-2.5, 0.3) if rng.random() < 0.75 else rng.uniform(-15, -2.5))

    def moved(x):
        return x * math.exp(size * rng.normal())

    for name, x in keywords.items():
        special = isinstance(x, str) or (x == 1 and rng.random() < 0.9)  # V, and K = 1
        if not special and rng.random() < 0.5:
            keywords[name] = moved(x)
    # Either t keeps its distance from T, more or less, or it moves on its own scale.
    old, new = getattr(trial.curve, "T", 0.0), keywords.get("T", 0.0)
    follows = trial.key != "convergence_rate" and rng.random() < 0.75
    t = new + moved(trial.t - old) if follows else moved(trial.t)
    return attrgetter(constructor)(lr)(**keywords), t


def climb(trial, steps, rng):
    for _ in range(steps):
        try:
            curve, t = neighbour(trial, rng)
            if math.isfinite(t) and (t > 0 or trial.key != "convergence_rate"):
                trial = attempt(curve, trial.key, t, trial.C) or trial
        except lr.InputError:  # the step left the domain of the curve, of the loss or of g
            continue
    return trial


def worst(row, budget, seed, starts=()):
    """The trial with the largest C in `budget` evaluations. `starts` are more (curve, key, t)."""
    rng = np.random.default_rng([seed, zlib.crc32(row.encode())])
    drawn, sampled = draws(row, rng), math.ceil(budget * SAMPLED_SHARE)
    best = []
    for point in [*starts, *(next(drawn) for _ in range(sampled))]:
        if trial := attempt(*point, best[-1].C if len(best) == CLIMBERS else -1.0):
            best = sorted([*best, trial], key=lambda trial: -trial.C)[:CLIMBERS]
    rounds = CLIMBERS.bit_length() - 1
    for _ in range(rounds):
        if math.inf == best[0].C:
            break
        steps = (budget - sampled) // (rounds * len(best))
        best = sorted((climb(trial, steps, rng) for trial in best), key=lambda trial: -trial.C)
        best = best[: math.ceil(len(best) / 2)]
    return best[0]
