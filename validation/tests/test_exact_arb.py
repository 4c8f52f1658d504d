"""`exact` against Arb (python-flint) on the points of the accuracy sweep, and by a search."""

import math
import random
from collections import Counter

import numpy as np
import pytest

pytest.importorskip("flint")

from flint import arb, ctx

import light_ref as lr
from light_ref import exact
from light_ref.exact import certain
from light_ref.exact.digits import evaluate
from validation.accuracy import arb_oracle, points, quantities

# Significand bits, the exponent of the smallest subnormal, and that of overflow.
FORMATS = {
    "float64": (53, -1074, 1024),
    "float32": (24, -149, 128),
    "float16": (11, -24, 16),
    "bfloat16": (8, -133, 128),
}
CASES = points.cases(450)[::45] + points.cases(90, seed=1, with_grid=False, generalized=0.2)
# Beyond these, the Arb oracle may give a stand-in for N.
SMALL, LARGE = arb(2) ** -(2**20), arb(2) ** 2**20


def ball(number):
    sign, mantissa, exponent, _ = number._mpf_
    return arb(int(-mantissa if sign else mantissa)) * arb(2) ** int(exponent)


def may_round_to(got, truth, dtype):
    """Whether the ball meets the set of reals that round to `got`."""
    bits, smallest, overflow = FORMATS[dtype]
    if math.isinf(got):
        return not truth * np.sign(got) < arb(2) ** overflow * (1 - arb(2) ** -(bits + 1))
    fraction, exponent = math.frexp(abs(got))
    quantum = max(exponent - bits, smallest) if got else smallest
    above = arb(2) ** (quantum - 1)
    below = above / 2 if fraction == 0.5 and quantum > smallest else above
    error = truth * math.copysign(1, got) - abs(got)
    return math.ldexp(abs(got), -quantum).is_integer() and not (error > above or error < -below)


def arguments(curve, key):
    """The quantity, subject and label that `exact` takes for a key of the Arb oracle."""
    quantity, y = (key, None) if isinstance(key, str) else key[1:]
    return quantity, quantities.subject(curve, key), y


def compare(curve, t, keys, counts):
    found, _ = arb_oracle.settled(curve, t, [*keys, "log"])
    stand_in = not abs(found.get("log", 0)) < 2**60  # for N, which spoils a term in 1/N
    for key in keys:
        quantity, subject, y = arguments(curve, key)
        where = quantity, subject, t, y
        got = {dtype: float(exact.rounded(quantity, subject, t, dtype, y)) for dtype in FORMATS}
        truth = found.get(key)
        if truth is None:
            assert all(map(math.isnan, got.values())), where
            counts["not real"] += 1
        elif truth == arb("-inf"):
            assert set(got.values()) == {-math.inf}, where
        elif not arb_oracle.tight(truth) or (stand_in and quantity == "loss_gradient.a"):
            counts["Arb cannot tell"] += 1
        else:
            with ctx.workprec(400):
                for dtype, number in got.items():
                    assert may_round_to(number, truth, dtype), (*where, dtype)
                counts["roundings"] += len(got)
                if SMALL < abs(truth) < LARGE and truth.rel_accuracy_bits() > 140:
                    mine = ball(evaluate(quantity, subject, t, 40, y))
                    assert abs(mine - truth) < abs(mine) * 1e-40, where
                    counts["to 40 digits"] += 1


def test_digits_and_roundings():
    counts = Counter()
    for curve, times in CASES:
        keys = quantities.of_t(curve)
        for t in times.tolist():
            compare(curve, t, keys, counts)
    print(dict(counts))
    assert counts["to 40 digits"] > 50_000
    assert counts["not real"] > 50
    assert counts["Arb cannot tell"] < 1000


def mutated(curve, t, rng):
    """The point with one input moved: a little, to any size, or onto a relation with another."""
    constructor, x = quantities.arguments(curve)
    numbers = {name: v for name, v in x.items() if name != "harvest"} | {"t": t}
    name = rng.choice([*numbers, "t"])
    old, other, r = numbers[name], rng.choice(list(numbers.values())), curve.r
    size = rng.choice([10 ** rng.uniform(-323, 308), 10 ** rng.uniform(-3, 3), 5e-324, 1.7e308])
    moves = [size, -size, old * 10 ** rng.uniform(-30, 30), math.nextafter(old, 0), 0.0, 1.0, other]
    moves += [r * x.get("q", 1), x.get("T", 0) + rng.choice([-size, size]) / r, math.inf]
    x[name] = rng.choice(moves)
    t = x.pop("t", t)
    make = lr.Light.from_initial if "N_0" in x else getattr(lr, constructor)
    return (make(**x), t) if math.isfinite(t) else (curve, 0.0)


def search(steps, seed, monkeypatch):
    """Keep a point for each quantity, number of attempts and size of result, and mutate those.

    A point that takes many attempts is one where a formula cancels or leaves the range.
    """
    rng, counts, tried, attempts = random.Random(seed), Counter(), [], certain.attempts
    monkeypatch.setattr(
        certain, "attempts", lambda *given: (tried.append(x) or x for x in attempts(*given))
    )
    starts = points.cases(60, seed, with_grid=False, extreme=0.5, generalized=0.2)
    kept = {i: (curve, float(rng.choice(times))) for i, (curve, times) in enumerate(starts)}
    while counts["points"] < steps:
        try:
            curve, t = mutated(*rng.choice(list(kept.values())), rng)
        except lr.InputError:  # outside the domain
            continue
        counts["points"] += 1
        keys = rng.sample(quantities.of_t(curve), 4)
        compare(curve, t, keys, counts)
        for key in keys:
            quantity, subject, y = arguments(curve, key)
            exact.sensitivities(quantity, subject, t, y)
            tried.clear()
            result = abs(exact.rounded(quantity, subject, t, y=y))
            kept[type(curve), key, len(tried), result == 0, result == math.inf] = curve, t
            counts["past the first attempt"] += len(tried) > 1
    return counts


def test_a_guided_search(monkeypatch):
    counts = search(1000, 0, monkeypatch)
    print(dict(counts))
    assert counts["roundings"] > 10_000
    assert counts["past the first attempt"] > 300


def test_sensitivities():
    compared = 0
    for curve, times in CASES[::2]:
        for t in times.tolist()[2::4]:
            # Arb's are finite differences, which need N and the function to be tame over the step.
            measured = arb_oracle.measure(curve, t)
            if "log" not in measured or not measured["log"][1] < 1e12:
                continue
            for key, (f, size) in measured.items():
                if not (1e-300 < abs(f) < 1e300 and size < abs(f) * 1e12):
                    continue
                quantity, subject, y = arguments(curve, key)
                if isinstance(subject, lr.Excess) and curve.r * curve.q == curve.E:
                    continue  # ℓ(∞) has a kink there, and `exact` takes the side on which it is 0
                got = exact.sensitivities(quantity, subject, t, y)
                total = abs(f) + sum(abs(ball(got[x])) for x in arb_oracle.inexact_inputs(curve))
                assert abs(total / size - 1) < 1e-4, (quantity, subject, t, y)
                compared += 1
    print(compared, "sums of sensitivities")
    assert compared > 5000


def test_the_comparison_rejects_a_neighbouring_float():
    with ctx.workprec(400):
        for truth in (arb(1) / 3, 1 - arb(2) ** -55, -(arb(2) ** -1074) / 3):
            nearest = float(truth.mid()) if abs(truth) > 1e-300 else -0.0
            assert may_round_to(nearest, truth, "float64")
            for side in (-math.inf, math.inf):
                assert not may_round_to(math.nextafter(nearest, side), truth, "float64")


def test_convergence_rate():
    rng, counts = np.random.default_rng(2), Counter()
    for curve, _ in CASES:
        if keys := quantities.of_rate(curve):
            for t in points.rate_times(curve, rng).tolist():
                compare(curve, t, keys, counts)
    print(dict(counts))
    assert min(counts["to 40 digits"], counts["not real"]) > 50


def test_equilibria_and_yields():
    keys, counts = [key for key in quantities.OF_PARAMETERS if key != "limit"], Counter()
    for curve, _ in CASES:
        if isinstance(curve, lr.Light):
            compare(curve, curve.E, keys, counts)
    assert counts["to 40 digits"] > 200
