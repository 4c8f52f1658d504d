"""The printed formulas on arrays, in both arithmetics."""

import math

import numpy as np
import pytest
from mpmath import mpf
from numpy.testing import assert_allclose

import light_ref as lr
from light_ref.printed import A

DEFAULTS = {"r": 1, "E": 0, "K": 1, "T": 0, "N_T": 0.5}


@pytest.mark.parametrize("number", [float, mpf])
def test_zero_over_zero_costs_only_its_own_points(number):
    N = A.eq6([[number(0)], [number(1)]], **DEFAULTS | {"E": [0, 1]})
    found = [[float(x) for x in row] for row in N]
    assert_allclose(found, [[0.5, math.nan], [1 / (1 + 1 / math.e), math.nan]], 1e-15)


def test_the_far_tail_of_gompertz_ends_at_once_in_mpmath():
    assert A.eq8(mpf(-1e9), **DEFAULTS) == 0
    assert A.eq8(mpf(-1e9), **DEFAULTS | {"E": 1}) == math.inf
    assert A.eq8(mpf(-5000), **DEFAULTS) > 0  # e^5000 is below 2^8192


def test_an_empty_array_of_shapes_gives_an_empty_result():
    assert A.ln_q(0.5, []).shape == (0,)


@pytest.mark.parametrize("number", [float, mpf])
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"r": None}, "^r must hold real numbers"),
        ({"r": "fast"}, "^r must hold real numbers"),
        ({"r": lr.Light()}, "^r must hold real numbers"),
        ({"r": 1j}, "^r .*real numbers"),
        ({"r": np.ones(3)}, r"^t has shape \(2,\) and r has shape \(3,\)"),
    ],
)
def test_refusals(number, changes, message):
    with pytest.raises(lr.InputError, match=message):
        A.eq8([number(0), number(1)], **DEFAULTS | changes)


def test_a_parameter_given_by_position_is_not_dropped():
    with pytest.raises(TypeError, match="too many positional"):
        A.eq9(0, 2, **DEFAULTS, q=1)
