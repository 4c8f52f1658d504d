"""The judge of accuracy itself: Arb's oracle against mpmath, and the rule's clauses."""

import math
import subprocess
import sys

import numpy as np
import pytest
from mpmath import mp, mpf

pytest.importorskip("flint")

import light_ref as lr
from validation.accuracy import arb_oracle, quantities, rule, search

EPS = np.finfo(float).eps
SHARED = {"r": 1.3, "E": 0.4, "K": 0.9, "T": -0.7}
CURVES = [
    *(lr.Light(N_T=0.2, q=q, **SHARED) for q in (1, 2.5, math.inf)),
    lr.Light(N_T=0.85, q=0.6, harvest="always", **SHARED),
    lr.Light(r=1, E=2, K=0.9, T=-0.7, N_T=0.3, q=2),
    *(lr.Light.from_initial(N_0=0.3, q=q, **SHARED) for q in (0.7, math.inf)),
    lr.Definition1(N_T=0.2, q=3, **SHARED),
    lr.Definition1(N_T=0.8, q=3, epsilon=0.6, **SHARED),
    lr.GeneralizedLogistic(r=2.5, a=0.1, b=0.9, P_0=0.3, nu=0.5),
    lr.GeneralizedLogistic(r=2.5, a=0, b=0.9, P_0=0.3, nu=0),
]


def ln_nu(x, nu):
    return mp.expm1(nu * mp.log(x)) / nu if nu else mp.log(x)


def textbook(curve, x):
    """N, as the papers write it: Bernoulli's equation solved, or A eq. 9."""
    t, r, nu = x["t"], x["r"], x["nu"] or mpf(10) ** -60

    def solved(start, E, K, tau):
        a = r - nu * E
        span = -mp.expm1(-a * tau) / a if a else tau
        return K * ((K / start) ** nu * mp.exp(-a * tau) + r * span) ** (-1 / nu)

    if "b" in x:
        return x["a"] + solved(x["P_0"] - x["a"], 0, x["b"] - x["a"], t)
    E, K, T = x["E"], x["K"], x["T"]
    if isinstance(curve, lr.Definition1):
        c = ln_nu(x["N_T"] / K, nu) + E / r
        return x.get("epsilon", mp.exp(-E / r)) * K * mp.exp(c * mp.exp(-r * (t - T)))
    start = solved(x["N_0"], 0, K, T) if "N_0" in x else x["N_T"]
    return solved(start, E if t >= T or curve.harvest == "always" else 0, K, t - T)


def diff(f, name):
    def partial(x):  # no extra digits: they would compound in nested derivatives
        with mp.workdps(100):
            return mp.diff(lambda v: f(x | {name: v}), x[name], h=mpf(10) ** -25, addprec=0)

    return partial


def definition(curve, key):
    """The quantity as a function of the inputs, with every derivative left to mpmath."""

    def N(x):
        return textbook(curve, x)

    def limit(x):
        return N(x | {"t": mpf(10) ** 60})

    def folded(x):  # B eq. 11
        u = (N(x) - x["a"]) / (x["b"] - x["a"])
        for _ in range(quantities.FOLDS[key[0]]):
            u = -x["r"] * u * ln_nu(u, x["nu"])
        return -(x["b"] - x["a"]) * u / N(x)

    f, name = N, key
    if isinstance(key, tuple):
        f = {
            "CrossEntropy": lambda x: -mp.log(N(x) if key[2] else 1 - N(x)),
            "Deficit": lambda x: limit(x) - N(x),
            "Excess": lambda x: N(x) - limit(x),
        }.get(key[0], lambda x: mp.log(limit(x) / N(x)))
        name = key[1].replace("loss_", "").replace("loss", "value")
    slope = folded if key[0] in quantities.FOLDS else diff(f, "t")
    return {
        "value": f,
        "limit": limit,
        "log": lambda x: mp.log(N(x)),
        "log_complement": lambda x: mp.log(1 - N(x)),
        "log_derivative": lambda x: slope(x) / N(x),
        "derivative": slope,
        "second_derivative": diff(slope, "t"),
    }.get(name) or diff(f, name.removeprefix("gradient."))


def inputs(curve, t):
    x = {name: mpf(getattr(curve, name)) for name in quantities.gradient_keys(curve)}
    return x | {"t": mpf(t)} | ({"nu": 1 / mpf(curve.q)} if "K" in x else {})


def number(ball):
    return mpf(tuple(map(int, ball.mid().man_exp())))


@pytest.mark.parametrize("curve", CURVES, ids=quantities.source)
def test_every_quantity_and_its_sum_agree_with_mpmath(curve):
    t = 1.7 if CURVES.index(curve) % 2 else -0.9
    keys = [*quantities.of_t(curve), "limit"]
    found = arb_oracle.measure(curve, t, keys)
    with mp.workdps(200):
        x = inputs(curve, t)
        for key in keys:
            f, (truth, size) = definition(curve, key), map(number, found[key])
            assert abs(truth - f(x)) < 1e-24, key
            if "gradient" in str(key) and "gradient.r" not in str(key):
                continue  # one entry of each gradient is enough for the sum, which is slow here
            terms = (x[name] * diff(f, name)(x) for name in arb_oracle.inexact_inputs(curve))
            assert abs(size - abs(truth) - sum(map(abs, terms))) < 1e-5 * size + 1e-20, key


@pytest.mark.parametrize("curve", CURVES[:4], ids=quantities.source)
def test_the_equilibrium_rests_and_the_maximum_yield_is_one(curve):
    with mp.workdps(200):
        found, _ = arb_oracle.settled(curve, 0.0, quantities.OF_PARAMETERS)
        at, x = {key: number(ball) for key, ball in found.items()}, inputs(curve, 0)
        assert abs(x["r"] * ln_nu(at["equilibrium"] / x["K"], x["nu"]) + x["E"]) < 1e-50
        assert abs(at["sustainable_yield"] - x["E"] * at["equilibrium"]) < 1e-50

        def harvest(N):
            return -x["r"] * N * ln_nu(N / x["K"], x["nu"])

        assert abs(mp.diff(harvest, at["msy.N"])) < 1e-50
        assert abs(harvest(at["msy.N"]) - at["msy.H"]) < 1e-50
        assert abs(at["msy.E"] * at["msy.N"] - at["msy.H"]) < 1e-50


@pytest.mark.parametrize("N_T", [0.2, 0.8])
def test_g_inverts_f(N_T):
    curve = lr.Definition1(N_T=N_T, q=3, **SHARED)
    with mp.workdps(80):
        x = inputs(curve, 30)
        g = number(arb_oracle.settled(curve, 30.0, ["convergence_rate"])[0]["convergence_rate"])
        y, s = x["r"] * (g - x["T"]), x["E"] / x["r"]
        c = ln_nu(x["N_T"] / x["K"], x["nu"]) + s
        assert abs(y - c * mp.exp(-y) + s - mp.log(30)) < 1e-50


def needed(curve, key, t, got):
    return float(rule.needed(np.float64(got), *rule.reference(curve, [t], [key])[:, 0, 0]))


def test_the_clauses_of_the_rule():
    sigmoid, falling = lr.Light(), lr.Light(E=0.75, harvest="always")
    assert needed(sigmoid, "value", 0.0, 0.5 + 6 * EPS) == pytest.approx(6)  # ½ + N_T ∂N/∂N_T = 1
    assert needed(sigmoid, "value", 0.0, math.nan) == math.inf
    assert needed(sigmoid, "value", -720.0, 0) == 0 < needed(sigmoid, "value", -700.0, 0) - 1e9
    gompertz = lr.Light(q=math.inf)
    assert needed(gompertz, "log", -800.0, -math.inf) == 0
    assert needed(gompertz, "log", -700.0, -math.inf) > 1e9
    pole = -4 * math.log(2)
    assert needed(falling, "value", pole + 1e-15, math.nan) < 2
    assert needed(falling, "value", pole + 1e-9, math.nan) > 1e3
    assert needed(falling, "value", pole - 1e-9, 1e9) > 1e3
    assert needed(falling, "value", pole - 1e-9, math.nan) == 0


def test_the_search_climbs_to_a_fault_that_its_sample_only_grazes(monkeypatch):
    true = lr.Light.log

    def faulty(curve, t):  # the error fades slowly away from one point, where it is largest
        distance = abs(math.log(curve.r / 7)) + abs(t - curve.T - 0.3)
        return true(curve, t) * (1 + 1e-13 / (1e-6 + distance))

    monkeypatch.setattr(lr.Light, "log", faulty)
    found = search.worst("log", 1000, seed=0)
    assert found.curve.r == pytest.approx(7, rel=0.05)
    assert found.t - found.curve.T == pytest.approx(0.3, abs=0.05)


@pytest.mark.parametrize("curve", CURVES[4::2], ids=quantities.source)
def test_a_printed_point_repeats_its_result(curve):
    for key in quantities.of_t(curve) + quantities.of_rate(curve) + quantities.of_parameters(curve):
        got = quantities.evaluate(quantities.subject(curve, key), key, 9.5)
        assert eval(quantities.source(curve, key, 9.5)) == got


def test_the_judge_shares_no_code_with_the_checker():
    code = "import sys, validation.accuracy.__main__; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert b"light_ref.conformance" not in loaded
