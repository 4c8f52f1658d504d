"""Wide numbers: float64's own bits in its range, and mpmath's beyond."""

import mpmath
import numpy as np
import pytest

from light_ref.curves.arithmetic.wide import Wide, exp_without_underflow, narrow
from light_ref.curves.special import phi, psi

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


@pytest.mark.parametrize("sign", [-1, 1])
@pytest.mark.parametrize("size", [1e3, 2.0**47, 2.0**48 + 0.5, 1e20, 1e300])
def test_a_logarithm_undoes_an_exponential_however_large(size, sign):
    x = Wide(np.array([sign * size]))
    assert narrow(np.log(np.exp(x))) == pytest.approx(sign * size, rel=EPS)
    assert narrow(3 * np.exp(x) / (np.exp(x) + 2 * np.exp(x))) == 1


@pytest.mark.parametrize(
    ("scale", "exponent"),
    [
        (np.array([3.0, 1e300, 1e308, 1e308]), np.array([-2, 705.5, 1400.25, 1e5])),
        (Wide(np.full(3, 0.75), np.array([0, 1500, 14_427])), Wide(np.array([1.0, 1e3, 1e4]))),
    ],
)
def test_a_scale_outlives_the_underflow_of_its_exponential(scale, exponent):
    with np.errstate(all="ignore"), mpmath.workdps(40):
        scales, exponents = (
            to_mpf(x if isinstance(x, Wide) else Wide(x)) for x in (scale, exponent)
        )
        expected = [float(s * mpmath.exp(-d)) for s, d in zip(scales, exponents, strict=True)]
        assert narrow(scale * exp_without_underflow(-exponent)) == pytest.approx(
            expected, rel=4 * EPS, abs=0
        )


def test_a_function_that_wide_lacks_is_declined_so_that_numpy_names_it():
    with pytest.raises(TypeError, match=r"NotImplemented.*sin"):
        np.sin(Wide(np.ones(2)))


def test_an_exponent_does_not_wrap_at_32_bits():
    assert Wide(np.array([4.0]), np.int32(2**31 - 1)).k == 2**31 + 2
