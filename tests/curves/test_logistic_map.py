import math

import numpy as np
import pytest
from pytest import approx

import light_ref as lr


@pytest.mark.parametrize("nu", [0, 1e-320, 1e-12, 0.3, 1, 2, 1e9])
@pytest.mark.parametrize("k", [1, 2, 4])
def test_it_agrees_with_exact(nu, k):
    u, r = [0, 1e-280, 1e-9, 0.2, 0.77, 1 - 1e-15, 1], 0.9 * lr.invariant_limit(nu)
    truth = [float(lr.exact.logistic_map(x, r, nu, k, dps=20)) for x in u]
    assert lr.logistic_map(u, r, nu, k) == approx(truth, rel=5e-16 * 3 ** (k - 1), abs=0)


def test_by_hand():
    assert [lr.logistic_map(0.5, 3, k=k) for k in (1, 2)] == [0.75, 0.5625]
    assert lr.logistic_map(0.5, 8) == 2  # one fold needs no invariant range
    assert lr.logistic_map(0.5, 4, k=10_000) == 0
    assert lr.invariant_limit() == 4


@pytest.mark.parametrize("nu", [0, 1e-9, 0.1, 0.5, 1, 2, 3, 7])
def test_the_limit_is_where_the_peak_reaches_one(nu):
    peak = math.exp(-math.log1p(nu) / nu) if nu else 1 / math.e
    limit = lr.invariant_limit(nu)
    assert float(lr.exact.logistic_map(peak, limit, nu)) == approx(1, rel=5e-16, abs=0)
    rounded_up = limit * (1 + 4e-16)
    assert 0 <= lr.logistic_map(peak, rounded_up, nu, k=2) < 1e-14
    before = np.linspace(0, 1, 1001)
    assert (lr.logistic_map(before, rounded_up, nu, k=3) <= 1).all()
    with pytest.raises(lr.InputError, match=rf"r must be at most {limit}.*use k=1.*index \[1\]"):
        lr.logistic_map(0.5, [1, limit * (1 + 2e-15)], nu, k=2)


def test_the_last_fold_stays_in_range():
    assert lr.logistic_map((2 - math.sqrt(2)) / 4, 4 * (1 + 4e-16), k=2) == 1


def test_ufunc_habits():
    u = np.array([[0.5], [np.nan]])
    u.flags.writeable = False
    np.testing.assert_array_equal(lr.logistic_map(u, [1, 2]), [[0.25, 0.5], [np.nan, np.nan]])
    assert type(lr.logistic_map(0.5, 1)) is np.float64
    assert lr.logistic_map([], [], k=2).shape == (0,)
    assert not np.signbit(lr.logistic_map(1, 2, nu=0))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((1.5, 2), r"u must lie in \[0, 1\], not 1.5"),
        (([0.5, -0.1], 2), r"u must lie.*not -0.1.*index \[1\]"),
        ((0.5, [1, 0]), r"r must be above 0.*index \[1\]"),
        ((0.5, [1, np.inf]), r"r must be a finite.*index \[1\]"),
        ((0.5, np.nan), "r must be a finite"),
        (([0.1, 0.2], [1, 2, 3]), "must broadcast"),
        ((0.5, [1, 2], [1, 2, 3]), "must broadcast"),
        ((0.5, 2, [[1], [np.nan]]), r"nu must be a finite.*index \[1, 0\]"),
        ((0.5, 3, [1, 0], 2), r"nu = 0.0, r must be at most 2.718.*index \[1\]"),
        ((0.5, 2, -1), "nu must be at least 0"),
        ((0.5, 1, 2e9), "nu must be at most"),
        ((0.5, 2, 1, 0), "k must be at least 1"),
        ((0.5, 2, 1, 1.5), "k must be a whole number"),
        ((0.5, 2, 1, 10_001), "k must be at most 10,000"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(lr.InputError, match=message):
        lr.logistic_map(*arguments)


def test_the_limit_forgives_four_roundings_and_no_more():
    assert lr.logistic_map(0, 4 * (1 + 4 * 2**-52), k=2) == 0
    with pytest.raises(lr.InputError, match="r must be at most 4"):
        lr.logistic_map(0, 4 * (1 + 5 * 2**-52), k=2)


def test_nu_broadcasts_with_the_bits_of_each_entry_alone():
    nu, u = [0, 1e-320, 1e-12, 0.3, 1, 2, 1e9], [0, 1e-280, 0.2, 0.77, 1]
    with np.errstate(all="raise"):
        limits = lr.invariant_limit(nu)
        together = lr.logistic_map(np.c_[u], 0.9 * limits, nu, k=3)
    assert limits.tolist() == [lr.invariant_limit(x) for x in nu]
    assert limits[[0, 4, 5]] == approx([math.e, 4, 3**1.5], rel=4e-16)
    pairs = list(zip(0.9 * limits, nu, strict=True))
    assert together.tolist() == [[lr.logistic_map(x, *pair, k=3) for pair in pairs] for x in u]
