"""Arrays as users hold them: masked, of long doubles or Decimals, or from another framework."""

import math
from decimal import Decimal

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import light_ref as lr
from light_ref import exact, printed

SIGMOID = lr.Light()
LOSS = lr.CrossEntropy(SIGMOID)
MASKED = np.ma.array([0, 7], mask=[False, True])
X, Y = np.array([[1.0], [-1.0], [-999.0]]), [1, 0, 1]


class Tensor:
    """Like a framework's array, it offers NumPy only `__array__`."""

    def __init__(self, data):
        self.data, self.ndim = data, np.ndim(data)

    def __array__(self, dtype=None, copy=None):
        return np.asarray(self.data, dtype)


class TrackedTensor:
    detach = None

    def __array__(self, dtype=None, copy=None):
        raise RuntimeError("it requires grad")


@pytest.mark.parametrize(
    "sigmoid",
    [
        SIGMOID,
        lambda t: exact.rounded("value", SIGMOID, t),
        lambda t: printed.A.eq6(t, r=1, E=0, K=1, T=0, N_T=0.5),
    ],
)
def test_the_data_under_a_mask_are_not_used(sigmoid):
    assert_array_equal(sigmoid(MASKED), [0.5, math.nan])
    assert_array_equal(sigmoid(np.ma.array([0.0, 0.0])), [0.5, 0.5])
    assert math.isnan(sigmoid(MASKED[1]))
    assert MASKED.data.tolist() == [0, 7]


def test_a_masked_scalar_is_not_zero():
    assert math.isnan(exact.value(SIGMOID, MASKED[1]))


def test_long_doubles_past_the_range_give_the_limit_without_a_warning():
    t = np.finfo(np.longdouble).max * np.array([-1, 1], np.longdouble)
    with np.errstate(all="raise"):
        assert SIGMOID(t).tolist() == [0, 1]


def test_decimals_and_mixed_objects_are_numbers():
    t = np.array([Decimal("-1"), np.True_, 0], object)
    assert_allclose(SIGMOID(t), [1 / (1 + math.e), 1 / (1 + 1 / math.e), 0.5], rtol=1e-15)
    assert lr.Light(r=Decimal("0.1")).r == 0.1


def test_mpmaths_constants_do_not_take_its_global_precision():
    with mpmath.workprec(8):
        assert lr.Light(r=mpmath.pi, E=[mpmath.e]).parameters["r"] == math.pi
        assert SIGMOID(mpmath.pi) == SIGMOID(math.pi)


def test_exact_takes_a_frameworks_scalars():
    assert exact.value(SIGMOID, Tensor(np.float32(0.1))) == exact.value(SIGMOID, 13421773 / 2**27)
    assert float(exact.loss(LOSS, Tensor(0), Tensor(True))) == math.log(2)


def test_every_pair_of_logit_and_label_can_still_be_asked_for():
    z, y = np.array([[1.0], [2.0]]), np.array([[0, 1]])
    expected = np.logaddexp(0, z * [1, -1])
    assert_allclose(LOSS(z, y), expected, rtol=1e-15)
    assert_allclose(exact.rounded("loss", LOSS, z, y=y), expected, rtol=1e-15)
    assert LOSS([[0.0]], [1]).tolist() == [[math.log(2)]]
    assert LOSS(np.zeros((3, 1)), [0, 1]).shape == (3, 2)


def test_rounded_yields_default_to_the_curves_own_rate():
    curve = lr.Light(r=2, E=0.5)
    assert exact.rounded("equilibrium", curve) == 1 - 0.5 / 2
    assert exact.rounded("sustainable_yield", curve) == 0.5 * (1 - 0.5 / 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lr.train(np.ma.masked_equal(X, -999), Y, LOSS), "^X has nan in row 2"),
        (lambda: lr.train(X, np.ma.array(Y, mask=[0, 0, 1]), LOSS), "^y has masked entries"),
        (lambda: LOSS([1, 2], np.ma.array([0, 1], mask=[0, 1])), "^y must hold 0 and 1"),
        (lambda: LOSS(X, Y), r"^z has shape \(3, 1\) and y has shape \(3,\); flatten"),
        (lambda: LOSS.derivative(Y, np.ones((3, 1))), "flatten the column"),
        (lambda: exact.rounded("loss", LOSS, X, y=Y), "flatten the column"),
        (lambda: exact.rounded("loss", LOSS, [1, 2, 3], y=[-1, 0, 1]), "^y must hold 0 and 1"),
        (lambda: exact.rounded("loss", LOSS, 1), "needs the label"),
        (lambda: exact.rounded("value", SIGMOID), "^'value' needs t"),
        (lambda: exact.rounded("value", SIGMOID, [1, None]), "not NoneType$"),
        (lambda: exact.rounded("cross_entropy_derivative", SIGMOID, 1), "'loss_derivative'"),
        (lambda: exact.rounded("value", SIGMOID, TrackedTensor()), r"pass t\.detach"),
        (lambda: exact.value(SIGMOID, Tensor(1j)), "one real number"),
        (lambda: SIGMOID(TrackedTensor()), r"pass t\.detach\(\)\.cpu\(\)\.double\(\)$"),
        (lambda: SIGMOID([1, None]), "not None;"),
        (lambda: SIGMOID([1, {}]), "not dict;"),
        (lambda: SIGMOID(np.datetime64("2020")), "not datetime64"),
        (lambda: SIGMOID(10**400), "too large"),
        (lambda: lr.Light(q="inf"), "not text;"),
        (lambda: lr.Light(q=-math.inf), "finite number or math.inf, not -inf"),
        (lambda: lr.Light(harvest=np.array([1, 2])), "^harvest must be one of"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(lr.InputError, match=message):
        call()
