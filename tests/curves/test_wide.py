"""Wide numbers: float64's own bits in its range, and mpmath's beyond."""

import mpmath
import numpy as np
import pytest

from light_ref.curves.remainders import phi, psi
from light_ref.curves.wide import Wide, narrow

EPS = np.finfo(float).eps
rng = np.random.default_rng(0)
SPECIAL = [0, -0.0, 1, -1, np.inf, -np.inf, np.nan, 2.0**-61, 709.78, -708.39, 1.7e308, 2.3e-308]
X = np.concatenate([SPECIAL, rng.normal(size=300) * 10 ** rng.uniform(-20, 3, 300)])


def to_mpf(wide):
    return [mpmath.ldexp(m, int(k)) for m, k in zip(wide.m, wide.k, strict=True)]


@pytest.mark.parametrize(
    "ufunc",
    [
        *(np.add, np.subtract, np.multiply, np.divide, np.minimum, np.maximum),
        *(np.less, np.less_equal, np.greater, np.greater_equal, np.equal),
        *(np.negative, np.absolute, np.exp, np.expm1, np.log, np.log1p),
    ],
)
def test_the_same_bits_as_float64(ufunc):
    arguments = np.meshgrid(X[:40], X) if ufunc.nin == 2 else [X]
    with np.errstate(all="ignore"):
        expected, found = ufunc(*arguments), narrow(ufunc(Wide(arguments[0]), *arguments[1:]))
    normal = ~(abs(expected) < np.finfo(float).tiny) | (expected == 0)
    np.testing.assert_array_equal(found[normal], expected[normal])


@pytest.mark.parametrize(
    ("name", "x"),
    [
        ("exp", Wide(np.array([-1e5, -745.2, -708.4, 709.79, 1234.5, 1e6]))),
        (
            "expm1",
            Wide(np.array([0.7, -0.7, 0.7, 0.7, -0.7]), np.array([-5000, -1070, 10, 14, 14])),
        ),
        ("log", Wide(np.full(5, 0.7), np.array([-(10**9), -1060, -1022, 1025, 10**6]))),
        ("log1p", Wide(np.array([0.7, -0.7, 0.7, 0.7]), np.array([-5000, -1060, 1025, 10**6]))),
    ],
)
def test_beyond_the_range_of_float64(name, x):
    with np.errstate(all="ignore"), mpmath.workdps(40):
        for found, argument in zip(to_mpf(getattr(np, name)(x)), to_mpf(x), strict=True):
            assert abs(found / getattr(mpmath, name)(argument) - 1) < EPS


def test_other_uses_are_refused():
    for attempt in np.sin, np.add.reduce, lambda x: np.add(x, 1, out=np.empty(2)):
        with pytest.raises(TypeError):
            attempt(Wide(np.ones(2)))


@pytest.mark.parametrize("y", [np.linspace(-1.4, 1.4, 30), np.linspace(-60, 60, 400), [1.5, -30]])
def test_remainders(y):
    with mpmath.workdps(40):
        for found_phi, found_psi, x in zip(phi(np.array(y)), psi(np.array(y)), y, strict=True):
            assert abs(found_phi / (mpmath.hyp1f1(1, 3, x) / 2) - 1) < 2 * EPS
            assert abs(found_psi / (mpmath.hyp1f1(2, 3, x) / 2) - 1) < 2 * EPS
