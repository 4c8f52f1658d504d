"""Seeded draws from the corners of the domain: each gets an answer, and the answers agree."""

import math
import random
from contextlib import suppress
from functools import partial

import numpy as np
import pytest

import light_ref as lr
from light_ref import exact
from light_ref.exact.digits import evaluate

INF = math.inf
SIZES = 5e-324, 1e-300, 1e-20, 0.1, 1, 1, 3, 1e20, 1e300, 1.7e308
OF_A_CURVE = "value", "log", "log_complement", "derivative", "log_derivative", "second_derivative"
OF_A_LOSS = "loss", "loss_derivative", "loss_second_derivative"
LOSSES = (
    *(lr.CrossEntropy, lr.LogMargin, lr.Deficit, lr.Excess, lr.GrowingLoss),
    *(partial(lr.CrossEntropy, clip=0.25), partial(lr.GrowingLoss, k=3)),
)


def extreme_parameters(pick):
    r, K = pick(SIZES), pick(SIZES + (1,) * 8)
    q = pick([1e-9, 0.01, 0.5, 1, 1, 2, 1e12, 1e308, INF, INF])
    E = pick([*SIZES, 0, 0, r, r * q, r * q / 2, math.nextafter(r * q, 0)])
    height = pick([K, K / 2, K * 1e-300, 5e-324, math.nextafter(K, 0)])
    return height, r, E, K, pick([0, *SIZES]) * pick([1, -1]), q


def round_parameters(pick):
    """Numbers of few bits, some of them ties of bfloat16, so that results are often rational."""
    tie = 257 / 256
    r, K, q = pick([1, 2, 3, tie]), pick([1, 1, 2, 3, 4, tie]), pick([1, 1, 2, 0.5, 3, INF, 2**-20])
    E = pick([0, 0, r, r * q, r * q / 2, r * q * 0.75, 2 * r * q])
    return pick([K, K / 2, K / 4, 1, 0.75, tie / 2]), r, E, K, pick([0, 0, 1, -1]), q


def draws(parameters, count, seed=0):
    """(quantity, subject, T, y, a way to draw more)"""
    pick = random.Random(seed).choice
    while count:
        with suppress(lr.InputError):  # outside the domain
            height, r, E, K, T, q = parameters(pick)
            kind, harvest = pick("LLIDG"), pick(["after", "after", "always"])
            keys = [*"rEKT", "nu", "N_0" if kind == "I" else "N_T"]
            if kind == "L":
                subject = lr.Light(r, E, K, T, height, q, harvest)
            elif kind == "I":
                subject = lr.Light.from_initial(height, r, E, K, T, q, harvest)
            elif kind == "D":
                subject = lr.Definition1(r, E, K, T, height, q, pick([None, 1, 0.5]))
            else:
                a, T, keys = height * pick([0, 0, 0.5, 2**-900]), 0, ["r", "a", "b", "P_0", "nu"]
                subject = lr.GeneralizedLogistic(r, a, K, height, 1 / q)
            quantity = pick([pick(OF_A_CURVE), "gradient.", pick(OF_A_LOSS), "loss_gradient."])
            if quantity.startswith("loss"):
                subject = pick(LOSSES)(subject)
            count -= 1
            yield quantity + pick(keys) * quantity.endswith("."), subject, T, pick([0, 1]), pick


@pytest.mark.parametrize(
    ("parameters", "count"), [(extreme_parameters, 150), (round_parameters, 400)]
)
def test_everything_is_decided(parameters, count):
    held = 0
    for quantity, subject, T, y, pick in draws(parameters, count):
        far = pick([1, 2, 700, 257 * 2**12, 1e308]) * pick([1, -1])
        t = pick([T, 0, math.nextafter(T, INF), T + far, T + far])
        exact.rounded(quantity, subject, t, "bfloat16", y)
        exact.sensitivities(quantity, subject, t, y)
        got = exact.rounded(quantity, subject, t, y=y)
        try:
            digits = evaluate(quantity, subject, t, 30, y == 1)
        except exact.RangeError:
            assert abs(got) in (0, INF), (quantity, subject, t)
            continue
        held += 1
        # A value within 30 digits of a tie may round to either neighbour from those digits.
        expected = pytest.approx(exact.round_to(digits), rel=2.3e-16, abs=5e-324, nan_ok=True)
        assert got == expected, (quantity, subject, t)
    assert held > 0.8 * count


def test_infinity_gives_what_a_far_time_tends_to():
    for quantity, subject, _, y, pick in draws(round_parameters, 300):
        curve, sign = getattr(subject, "curve", subject), pick([1, -1])
        if curve.nu > 2:
            continue  # N can fall as slowly as t^−q
        times = [sign * INF, sign * 2**500, sign * 2**1000]
        limit, far, farther = exact.rounded(quantity, subject, times, "float32", y)
        if np.isinf(limit) and np.isfinite(farther):  # ln N falls only as −q ln t
            assert np.sign(farther - far) == np.sign(limit), (quantity, subject, sign)
        else:
            np.testing.assert_array_equal(limit, farther, f"{quantity} of {subject} at {sign}")
