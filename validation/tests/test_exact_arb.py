"""`exact` against Arb (python-flint) on the hard points of the accuracy sweep."""

import math
from collections import Counter
from contextlib import suppress

import numpy as np
import pytest

pytest.importorskip("flint")

from flint import arb, ctx

import light_ref as lr
from light_ref import exact
from light_ref.conformance.oracles import inexact_inputs
from validation.accuracy import arb_oracle, points

# Significand bits, the exponent of the smallest subnormal, and that of overflow.
FORMATS = {
    "float64": (53, -1074, 1024),
    "float32": (24, -149, 128),
    "float16": (11, -24, 16),
    "bfloat16": (8, -133, 128),
}
CASES = points.cases(450)[::9] + points.cases(350, seed=1, with_grid=False)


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


def subjects(curve):
    found = {None: curve}
    for kind in (lr.CrossEntropy, lr.LogMargin, lr.Deficit):
        with suppress(lr.InputError):
            found[kind.__name__] = kind(curve)
    return found


def digits(quantity, subject, t, y):
    if quantity.startswith("gradient."):
        return exact.digits.evaluate(quantity, subject, t, 40)
    return getattr(exact, quantity)(subject, t, *([] if y is None else [y]), 40)


def entries(curve, found):
    """(quantity, subject, y, Arb's answer), for each that this curve has."""
    available = subjects(curve)
    for key, answer in found.items():
        kind, quantity, y = key if isinstance(key, tuple) else (None, key, None)
        if kind in available:
            yield quantity, available[kind], y, answer


def test_digits_and_roundings():
    counts = Counter()
    for curve, times in CASES:
        for t in times.tolist():
            found, _ = arb_oracle.settled(curve, t)
            if not found:
                assert math.isnan(exact.rounded("value", curve, t)), (curve, t)
                counts["past a pole"] += 1
                continue
            in_range = abs(found["log"]) < 2**20  # beyond, the Arb oracle gives a stand-in for N
            for quantity, subject, y, truth in entries(curve, found):
                where = quantity, subject, t, y
                got = {name: float(exact.rounded(*where[:3], name, y)) for name in FORMATS}
                if truth == arb("-inf"):
                    assert set(got.values()) == {-math.inf}, where
                    continue
                with ctx.workprec(400):
                    for dtype, number in got.items():
                        assert may_round_to(number, truth, dtype), (*where, dtype)
                    counts["roundings"] += len(got)
                    if in_range:
                        mine = ball(digits(*where))
                        assert not abs(mine - truth) > abs(mine) * 1e-40, where
                        counts["values"] += 1
                        counts["to 40 digits"] += truth.rel_accuracy_bits() > 140
    print(dict(counts))
    assert counts["to 40 digits"] > 80_000
    assert counts["past a pole"] > 50


def test_sensitivities():
    compared = 0
    for curve, times in CASES[::4]:
        for t in times.tolist()[2::3]:
            for quantity, subject, y, (f, size) in entries(curve, arb_oracle.measure(curve, t)):
                # Arb's are finite differences, which need the function to be tame over the step.
                if not (1e-300 < abs(f) < 1e300 and size < abs(f) * 1e12):
                    continue
                got = exact.sensitivities(quantity, subject, t, y)
                total = abs(f) + sum(abs(ball(got[x])) for x in ["t", *inexact_inputs(curve)])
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
        if isinstance(curve, lr.Light) and curve.q < math.inf:
            continue
        with ctx.workprec(8000):
            r, E, K, T, height = (arb(getattr(curve, x)) for x in (*"rEKT", curve.anchor))
            log = (height / K).log() * ((-r * T).exp() if curve.anchor == "N_0" else 1)
            c = (log if curve.q == math.inf else curve.q * (log / curve.q).expm1()) + E / r
            edge = float(abs(c) * (1 + E / r).exp())
            near = [edge, math.nextafter(edge, 0), math.nextafter(edge, math.inf)]
            for t in [*near, 1.0, *np.exp(rng.uniform(-700, 700, 3)), *rng.uniform(0, 50, 3)]:
                if not 0 < t < math.inf:
                    continue
                got, z = exact.convergence_rate(curve, t, 40), c * (E / r).exp() / t
                if z < -arb(-1).exp():
                    assert math.isnan(got), (curve, t)
                    counts["not real"] += 1
                    continue
                truth = T - E / r**2 + (arb(t).log() + z.lambertw()) / r
                assert abs(ball(got) - truth) < abs(ball(got)) * 1e-40 + 1e-320, (curve, t)
                counts["real"] += 1
    print(dict(counts))
    assert min(counts["real"], counts["not real"]) > 100


def test_equilibria_and_yields():
    for curve in (curve for curve, _ in CASES if isinstance(curve, lr.Light)):
        with ctx.workprec(2000):
            r, E, K = arb(curve.r), arb(curve.E), arb(curve.K)

            def equilibrium(E, r=r, K=K, q=curve.q):
                if q == math.inf:
                    return K * (-E / r).exp()
                return K * (1 - E / (r * q)) ** arb(q) if r * q > E else arb(0)

            best = r if curve.q == math.inf else r / (1 + 1 / arb(curve.q))
            got = exact.equilibria(curve)[-1].N, exact.sustainable_yield(curve), *exact.msy(curve)
            N, peak = equilibrium(E), equilibrium(best)
            for number, truth in zip(got, (N, E * N, best, peak, best * peak), strict=True):
                assert abs(ball(number) - truth) <= truth * 1e-50, curve
