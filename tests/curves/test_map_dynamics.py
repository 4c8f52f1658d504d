import math

import numpy as np
import pytest
from mpmath import mp
from scipy.special import boxcox

from light_ref import InputError, fixed_points, invariant_limit, lyapunov_exponent, period_doublings
from light_ref.claims.truth.iteration import Map, doubling
from light_ref.curves import map_dynamics


@pytest.fixture(autouse=True)
def forty_digits():
    with mp.workdps(40):
        yield


@pytest.mark.parametrize(
    ("r", "nu"),
    [(2.5, 1), (1 + 1e-9, 1), (2, 1), (1.5, 0), (1.5, 1e-12), (1.5, 5e-324), (4, 3), (0.75, 0.25)],
)
def test_the_positive_fixed_point(r, nu):
    zero, point = fixed_points(r, nu)
    step = Map(r, nu)
    (u,) = step.fixed_points()
    assert point.u == pytest.approx(float(u), rel=1e-15, abs=0)
    assert point.multiplier == pytest.approx(float(step.multiplier(u)), rel=1e-15, abs=1e-25)
    assert zero == (0, r / nu if nu else math.inf, False)


def test_stability_changes_at_nu_and_at_two_more():
    assert fixed_points(0.25, 0.5) == ((0, 0.5, True),)
    assert fixed_points(1) == ((0, 1, True),)
    rates = math.nextafter(1, 2), 3, math.nextafter(3, 4)
    assert [fixed_points(r)[1].stable for r in rates] == [True, True, False]


@pytest.mark.parametrize("nu", [0, 0.3, 1, 5, 100])
def test_doublings_against_newton_at_forty_digits(nu):
    rates = period_doublings(nu)
    assert (len(rates), rates[0]) == (4, 2 + nu)
    for order in (1, 2, 3):
        inside = rates[order] - (rates[order] - rates[order - 1]) / 8
        assert rates[order] == pytest.approx(float(doubling(nu, 2**order, inside)), rel=1e-14)


def test_the_cascade_has_feigenbaums_ratio():
    gaps = np.diff(period_doublings(count=8))
    assert gaps[-2] / gaps[-1] == pytest.approx(4.6692016, abs=1e-4)
    assert period_doublings(0.5, count=1) == (2.5,)


def test_lyapunov_exponents():
    rates = [[0.5, 1, 1.5, 2], [2.75, 3, 3.25, 3.5]]
    two_cycle = math.log(abs(4 + 2 * 3.25 - 3.25**2)) / 2
    expected = [
        [-math.log(2), 0, -math.log(2), -math.inf],
        [math.log(0.75), 0, two_cycle, float(Map(3.5).lyapunov(4))],
    ]
    np.testing.assert_allclose(lyapunov_exponent(rates, steps=1000), expected, rtol=1e-11)
    assert lyapunov_exponent(4) == pytest.approx(math.log(2), abs=1e-3)
    assert lyapunov_exponent(0.25, nu=2) == pytest.approx(math.log(0.125))
    assert lyapunov_exponent(1e-4, nu=0) == pytest.approx(math.log1p(-1e-4))  # u underflows
    assert lyapunov_exponent(2.25, 0, 1000) == pytest.approx(float(Map(2.25, 0).lyapunov(2)))
    assert lyapunov_exponent([]).shape == (0,)


@pytest.mark.parametrize("nu", [0, 0.5, 3, 100])
def test_the_map_is_chaotic_at_its_limit(nu):
    r = invariant_limit(nu)

    def step(u):
        return -r * u * boxcox(u, nu)

    # Many short orbits in place of one long one, and the slope by differences.
    u, logs = np.random.default_rng(0).uniform(0.01, 0.99, 200), []
    for _ in range(600):
        logs.append(np.log(abs(step(u * (1 + 1e-7)) - step(u * (1 - 1e-7))) / (2e-7 * u) + 1e-9))
        u = np.minimum(step(u), 1 - 1e-15)
    expected = np.mean(logs[200:])
    assert expected > 0.1
    assert lyapunov_exponent(r, nu, steps=2000) == pytest.approx(expected, abs=2000**-0.5)


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (fixed_points, (0,), "^r must be above 0"),
        (fixed_points, (2, -1), "^nu must be at least 0"),
        (period_doublings, (-1,), "^nu must be at least 0"),
        (period_doublings, (101,), "^nu must be at most 100"),
        (period_doublings, (1, 0), "^count must be at least 1"),
        (period_doublings, (1, 9), "^count must be at most 8"),
        (lyapunov_exponent, (0,), "^r must be above 0 and at most 4.0"),
        (lyapunov_exponent, ([3, 4.001],), r"^r must be .* at most 4.0.*not 4.001.*index \[1\]"),
        (lyapunov_exponent, (math.nan,), "^r must be above 0"),
        (lyapunov_exponent, (3, 0), "^r must be above 0 and at most 2.718"),
        (lyapunov_exponent, (3, 101), "^nu must be at most 100"),
        (lyapunov_exponent, (3j,), "^r is complex"),
        (lyapunov_exponent, (3, 1, 0), "^steps must be at least 1"),
        (lyapunov_exponent, (3, 1, 10**6 + 1), "^steps must be at most 1,000,000"),
    ],
)
def test_bad_input(function, arguments, message):
    with pytest.raises(InputError, match=message):
        function(*arguments)


@pytest.mark.parametrize(("r", "nu"), [(0.5, 0.75), (0.75, 0.25), (2.125, 0.25), (1.9, 0.5)])
def test_an_attracting_fixed_point_gives_its_exponent_without_an_orbit(r, nu):
    multiplier = r / nu if r < nu else Map(r, nu).multiplier(*Map(r, nu).fixed_points())
    assert lyapunov_exponent(r, nu, steps=1) == pytest.approx(math.log(abs(multiplier)), rel=1e-15)


def test_the_defaults():
    assert period_doublings() == pytest.approx([3, 1 + math.sqrt(6), 3.5440903596, 3.5644072661])


def test_an_orbit_settles_before_it_is_averaged():
    two_cycle = math.log(abs(4 + 2 * 3.3 - 3.3**2)) / 2
    assert lyapunov_exponent(3.3, steps=600) == pytest.approx(two_cycle, rel=1e-12)


def test_an_orbit_that_rounds_onto_1_does_not_stay_at_0():
    assert map_dynamics._orbit(0.5, 4.0, 1.0, 40)[-1] > 0.01


@pytest.mark.parametrize("steps", [100_000, 10**6])
def test_every_length_up_to_the_limit_is_taken(steps):
    assert lyapunov_exponent(4, steps=steps) == pytest.approx(math.log(2), abs=steps**-0.5)


@pytest.mark.parametrize("nu", [0, 0.5, 1, 3])
def test_a_rate_has_the_same_bits_alone_and_among_others(nu):
    rates = np.linspace(1, invariant_limit(nu), 5000).reshape(2, -1)
    with np.errstate(all="raise"):
        together = lyapunov_exponent(rates, nu, steps=300)[:, ::-500]
        alone = [[lyapunov_exponent(r, nu, steps=300) for r in row] for row in rates[:, ::-500]]
    assert together.tolist() == alone
