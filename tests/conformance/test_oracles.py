"""The quick oracle, its stacks and the dtypes, against `exact`."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import light_ref as lr
from light_ref.conformance.batch import Batch, gradient_keys
from light_ref.conformance.oracles import certified, quick
from light_ref.conformance.precision import PRECISIONS

EPS = 2.0**-52
ROWS = [(2, 1, 1, 1, 0.25, 1), (3, 9.000001, 0.5, -2, 0.1, 3), (4, 0.5, 1, 0.5, 1e-6, math.inf)]
ROWS += [(2, 0.5, 1, 3, 0.5, 1)]


@pytest.mark.parametrize("anchor", ["N_T", "N_0"])
@pytest.mark.parametrize(
    "quantity", ["value", "derivative", "loss", "loss_derivative", "parameter_gradient"]
)
def test_the_quick_oracle_agrees_with_exact(quantity, anchor):
    build = lr.Light if anchor == "N_T" else lr.Light.from_initial
    curves = [build(**dict(zip([*"rEKT", anchor, "q"], row, strict=True))) for row in ROWS]
    t = np.array([curve.T + np.array([-1.5, 0, 0.3, 7, 400]) for curve in curves])
    if quantity.startswith("loss"):
        batch = Batch(
            [lr.CrossEntropy(curve) for curve in curves], t, np.resize([0.0, 1.0], t.shape)
        )
    else:
        batch = Batch(curves, t)
    truth, _, unit = quick(quantity, batch, EPS)
    if quantity == "parameter_gradient":
        entries = [certified(f"gradient.{key}", batch, EPS) for key in gradient_keys(curves[0])]
        true, _, true_unit = map(np.array, zip(*entries, strict=True))
    else:
        true, _, true_unit = certified(quantity, batch, EPS)
    assert (np.abs(truth - true) <= 2.5 * true_unit + 1e-307).all()
    np.testing.assert_allclose(unit, true_unit, rtol=0.02, atol=1e-28 * np.abs(true).max())


@pytest.mark.parametrize("dtype", PRECISIONS)
@given(x=st.floats(allow_nan=False), exponent=st.integers(-140, 130))
def test_rounding_is_to_the_nearest(dtype, x, exponent):
    for number in (x, math.frexp(x)[0] * 2.0**exponent, 1 + 2**-8 + 2**-40, 3.4e38, 65519.9):
        assert float(PRECISIONS[dtype].round(number)) == lr.exact.round_to(number, dtype)


@pytest.mark.parametrize("dtype", ["float64", "float32", "float16"])
def test_the_limits_are_numpys(dtype):
    precision, info = PRECISIONS[dtype], np.finfo(dtype)
    assert (precision.eps, precision.tiny, precision.max) == (info.eps, info.tiny, info.max)
