import math

import numpy as np
import pytest
from mpmath import mp, mpf
from pytest import approx

import light_ref as lr
from light_ref.conformance import needed_constant

G = lr.Light(q=math.inf)


def hard_curve(random, index):
    """E/r from 0 to 1e200, N_T/K from 1e-280 to 1, and c = ln_q(N_T/K) + E/r beside 0."""

    def decades(low, high):
        return 10 ** random.uniform(low, high)

    r, K = decades(-3, 2), random.choice([1, decades(-3, 3)])
    height = random.choice([1, 1 - decades(-15, -1), decades(-1, 0), decades(-12, 0), 1e-280])
    q, T = random.choice([1, math.inf, decades(-2, 12)]), random.choice([0, random.uniform(-9, 9)])
    L = float(lr.printed.A.ln_q(height, q))
    beside = -L * (1 + random.choice([0, 1e-15, -1e-15, 1e-8, -1e-8]))
    s = [0, decades(-12, 0), decades(-1, 1.5), decades(2, 4), decades(4, 200), beside][index % 6]
    if index % 7 == 0:
        return lr.Light.from_initial(K * height, r, s * r, K, T / 10, math.inf), L, s
    return lr.Definition1(r, s * r, K, T, K * height, q), L, s


@pytest.mark.parametrize("index", range(72))
def test_the_error_rule_holds_with_c_of_two(index):
    random = np.random.default_rng(index)
    curve, L, s = hard_curve(random, index)
    with np.errstate(over="ignore", invalid="ignore"):
        t = np.r_[
            10 ** random.uniform(-323, 308, 3),
            10 ** random.uniform(-2, 4, 3),
            abs(L + s) * np.exp(1 + s) * (1 + np.array([-1e-12, 3e-16, 1e-9, 0.01, 0.5, 8, 1e4])),
            np.exp(-L) * np.array([1 + 1e-9, 0.7]),  # where g − T cancels
            np.exp(s) * 1.5,  # where ln t − E/r does
        ]
    t = t[np.isfinite(t)]
    assert needed_constant("convergence_rate", curve, t, lr.convergence_rate(curve, t)).max() <= 2


@pytest.mark.parametrize("E", [0, 0.1, 3, 900, 9000])
def test_it_inverts_f(E):
    curve = lr.Definition1(r=0.9, E=E, K=0.8, T=4, N_T=0.2, q=2)
    with mp.workdps(50):
        r, s = mpf(0.9), E / mpf(0.9)
        for t in (30, 1e6, 1e300):
            g = lr.convergence_rate(curve, t)
            y = mp.findroot(lambda y, t=t: y - (s - 1) * mp.exp(-y) + s - mp.log(t), r * (g - 4))
            assert g == approx(float(4 + y / r), rel=5e-16, abs=0)


def test_beside_the_branch_point_it_loses_no_digits():
    curve = lr.Definition1(r=2, E=0.5, T=3, N_T=0.25)  # c = −1/2
    with mp.workdps(40):
        branch = mp.exp(1.25) / 2
    above = float(branch) if float(branch) > branch else np.nextafter(float(branch), 9)
    t = above * (1 + np.array([0, 3e-16, 1e-15, 1e-13, 1e-10, 1e-5, 0.1, 1, 5, 50, 1e4]))
    truth = lr.exact.rounded("convergence_rate", curve, t)
    assert lr.convergence_rate(curve, t) == approx(truth, rel=4e-16, abs=0)
    assert lr.convergence_rate(curve, np.nextafter(above, 0)) == approx(3 - math.log(2) / 2, 1e-15)
    assert np.isnan(lr.convergence_rate(curve, above * (1 - np.array([5e-16, 1e-9, 0.5])))).all()


@pytest.mark.parametrize(("E", "at_zero"), [(0.25, np.nan), (0.5, -np.inf), (0.75, -np.inf)])
def test_the_ends(E, at_zero):
    g = lr.convergence_rate(lr.Definition1(E=E), [-np.inf, -1, -1e-300, 0, np.inf, np.nan])
    np.testing.assert_array_equal(g, [np.nan, np.nan, np.nan, at_zero, np.inf, np.nan])


def test_c_of_exactly_zero_is_a_logarithm_down_to_the_least_float():
    curve = lr.Definition1(r=3, E=2, K=3, T=1, N_T=1)
    t = np.array([5e-324, 1e-70, 9.0])
    assert lr.convergence_rate(curve, t) == approx(1 + (np.log(t) - 2 / 3) / 3, rel=1e-15)


def test_a_c_too_small_for_a_float_keeps_its_branch_point():
    curve = lr.Light.from_initial(r=1, T=730, q=math.inf)  # c = −ln 2 · e^−730
    branch = math.exp(math.log(math.log(2)) - 729)
    assert np.isnan(lr.convergence_rate(curve, [0.9 * branch, 1.1 * branch])).tolist() == [1, 0]
    tiny = lr.Definition1(E=1e-320, N_T=1)  # e^(−y) overflows
    assert needed_constant("convergence_rate", tiny, 5e-324, lr.convergence_rate(tiny, 5e-324)) <= 2


def test_ufunc_habits():
    t = np.array([[2, 3], [4, 5]], dtype=np.float32)
    t.flags.writeable = False
    g = lr.convergence_rate(G, t)
    assert (g.shape, g.dtype) == ((2, 2), np.float64)
    assert type(lr.convergence_rate(G, 3)) is np.float64
    assert lr.convergence_rate(G, 3) == g[0, 1]
    assert lr.convergence_rate(G, []).shape == (0,)


def test_epsilon_and_the_harvest_mode_do_not_enter():
    p = {"r": 2, "E": 1, "T": 3, "N_T": 0.2, "q": math.inf}
    curves = lr.Light(**p), lr.Light(**p, harvest="always"), lr.Definition1(**p, epsilon=0.3)
    assert {lr.convergence_rate(curve, 50) for curve in curves} == {
        lr.convergence_rate(lr.Definition1(**p), 50)
    }


@pytest.mark.parametrize(
    ("curve", "t", "message"),
    [
        (lr.Light(), 3, "curve must be a Definition1, or a Light with q=math.inf"),
        (lr.GeneralizedLogistic(nu=0), 3, "curve must be a Definition1"),
        (G, 3j, "t is complex"),
        (lr.Definition1(r=1e-10, E=1e299), 3, "lower E, or raise r or N_T"),
        (lr.Light.from_initial(T=-800, q=math.inf), 3, "raise r or N_0"),
    ],
)
def test_refusals(curve, t, message):
    with pytest.raises(lr.InputError, match=message):
        lr.convergence_rate(curve, t)
