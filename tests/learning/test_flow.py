import math
import warnings
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import quad
from scipy.special import expi, wrightomega

import light_ref as lr
from light_ref.learning import gradients
from light_ref.learning.loss import Loss
from light_ref.learning.theorem.flow import _Bridged

LOGISTIC = lr.LogMargin(lr.Light())
X, Y = np.array([[0.5, 0.6], [-0.5, 0.2], [0.8, 0.3]]), ["b", "a", "b"]


def test_one_point_has_a_closed_form():
    t = np.array([0, 1e-3, 1, 1e5, 1e100, 1e250])
    flow = lr.gradient_flow([[1.0]], None, LOGISTIC, t)
    assert flow.theta[:, 0] == approx(np.log(wrightomega(1 + t)), abs=1e-8)  # θ + e^θ = 1 + t
    assert flow.t.tolist() == t.tolist()
    assert flow.t is not t
    assert lr.gradient_flow([[1.0]], None, LOGISTIC, 0).theta.tolist() == [[0]]


def test_threads_can_each_follow_a_flow():
    def theta(_):
        return lr.gradient_flow(X, Y, LOGISTIC, [1e20]).theta.tolist()

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(theta, range(2))) == [theta(0)] * 2


def test_the_tolerance_sets_the_error():
    def error(tolerance):
        flow = lr.gradient_flow([[1.0]], None, LOGISTIC, 10, tolerance=tolerance)
        return abs(flow.theta[0, 0] - math.log(wrightomega(11)))

    assert error(1e-13) < 1e-11 < 1e-8 < error(1e-4) < 1e-2


def test_a_hidden_layer_has_a_closed_form():
    # Two equal weights stay equal. Their product w has w' = 2w e^(−w), so Ei(w) − Ei(1) = 2t.
    loss = lr.LogMargin(lr.Light(N_T=1 / math.e, q=math.inf))
    t = np.array([1, 1e100])
    flow = lr.gradient_flow([[1.0]], None, loss, t, init=lr.Network([[[1.0]], [[1.0]]]))
    assert expi(flow.theta[:, 0]) - expi(1) == approx(2 * t, rel=1e-6)


@pytest.mark.parametrize("loss", [lr.Deficit, lr.CrossEntropy])
def test_it_is_the_limit_of_small_steps(loss):
    loss, init = loss(lr.Light(r=2, q=2)), lr.Network.glorot(2, (3,))
    options = {"init": init, "reduction": "sum", "positive": "a"}
    coarse, fine = (
        np.append(
            *lr.train(X, Y, loss, optimizer=lr.SGD(1 / n), epochs=n, **options).network.collapsed()
        )
        for n in (300, 600)
    )
    flow = lr.gradient_flow(X, Y, loss, [1], init=init, positive="a")
    assert flow.theta[0] == approx(2 * fine - coarse, abs=2e-5)


def test_it_crosses_the_kink_on_time():
    loss = lr.LogMargin(lr.Light(r=2, E=1, T=0.5, N_T=0.2))
    time = quad(lambda z: -1 / loss.derivative(z, 1), 0, 2, points=[0.5])[0]
    assert lr.gradient_flow([[1.0]], None, loss, time).theta[0, 0] == approx(2, abs=1e-6)


@pytest.mark.parametrize(
    ("loss", "y", "rest"),
    [(lr.LogMargin, [1, 0], 0.3), (lr.LogMargin, [0, 1], -0.3), (lr.CrossEntropy, [1, 0], 0.3)],
)
def test_it_comes_to_rest_on_the_kink(loss, y, rest):
    curve = lr.Light(r=1, E=0.87, T=0.3, N_T=0.1)
    flow = lr.gradient_flow([[1.0], [0.5]], y, loss(curve), [100, 1e6])
    assert flow.theta[:, 0] == approx([rest] * 2, abs=1e-6)


def test_what_cannot_be_followed_is_an_error():
    with pytest.raises(lr.InputError, match=r"followed past t = .*not separable"):
        lr.gradient_flow([[1.0], [-0.5]], None, LOGISTIC, 1e250)
    gompertz = lr.LogMargin(lr.Light(q=math.inf))
    with pytest.raises(lr.InputError, match="past t = 0: its gradient overflows"):
        lr.gradient_flow([[1.0]], None, gompertz, 1, init=lr.Network([[[-800.0]]]))


def test_the_work_is_bounded(monkeypatch):
    monkeypatch.setattr("light_ref.learning.theorem.flow._MAX_GRADIENTS", 0)
    with pytest.raises(lr.InputError, match="could not be followed"):
        lr.gradient_flow([[1.0]], None, LOGISTIC, 1e100)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"t": [2, 1]}, "increasing times"),
        ({"t": [1, 1]}, "increasing times"),
        ({"t": []}, "increasing times"),
        ({"t": [[1, 2]]}, "increasing times"),
        ({"t": [-0.5, 1]}, "t must be at least 0"),
        ({"t": [1, 1e251]}, "t must be at most"),
        ({"t": math.nan}, "t must be a finite"),
        ({"loss": lr.Light()}, "loss must be a Loss"),
        ({"loss": lr.CrossEntropy(lr.Light(), 1e-7)}, "clip=0"),
        ({"init": [0, 0]}, "init must be a Network"),
        ({"init": lr.Network.glorot(3)}, "takes 3 features"),
        ({"init": lr.Network.glorot(2, (250,))}, "at most 1,000 weights, not 1,001"),
        ({"tolerance": 1e-14}, "tolerance must be at least"),
        ({"tolerance": 0.1}, "tolerance must be at most"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(lr.InputError, match=message):
        lr.gradient_flow(X, Y, **{"loss": LOGISTIC, "t": 1} | arguments)


def test_theta_has_every_weight_and_a_bias_only_if_there_is_one():
    for bias in True, False:
        init = lr.Network([[[1.0], [2.0]]], [[3.0]] if bias else None)
        assert lr.gradient_flow(X, Y, LOGISTIC, 0, init=init).theta.tolist() == [
            [1, 2, 3][: 2 + bias]
        ]


def test_the_start_comes_back_bit_for_bit():
    init = lr.Network.glorot(2, (5,), seed=1)
    start = lr.gradient_flow(X, Y, LOGISTIC, [0, 50], init=init).networks[0]
    np.testing.assert_equal(start.parameters, init.parameters)


def test_a_thousand_weights_are_allowed():
    assert lr.gradient_flow(np.ones((1, 1000)), None, LOGISTIC, 0).theta.shape == (1, 1000)


def test_a_loss_needs_no_curve():
    class Exponential(Loss):
        kind = None

        @classmethod
        def kernel(cls, losses):
            return SimpleNamespace(slope=lambda z, positive: -np.exp(-z))

    assert lr.gradient_flow([[1.0]], None, Exponential(), 9).theta[0] == approx(math.log(10))


@pytest.mark.parametrize(("r", "T"), [(1e3, 1e-4), (1, 2), (0.01, 0.3)])
def test_the_rest_on_the_kink_is_where_the_bridged_slopes_balance(r, T):
    """The bridge reaches 1e-6 of the curve's scale to each side, and is straight."""
    loss = lr.CrossEntropy(lr.Light(r=r, E=0.89 * r, T=T, N_T=0.1))
    start = lr.Network([[[1.01 * T]]])
    pull = 0.5 * float(loss.derivative(0.5 * T, 0))
    left, right = -0.9 * r, -0.01 * r  # −N'/N on each side of T
    along = (-pull - left) / (right - left)
    assert 0 < along < 1
    flow = lr.gradient_flow([[1.0], [0.5]], [1, 0], loss, 1e3 / r**2, init=start, tolerance=1e-12)
    assert (flow.theta[0, 0] - T) / (1e-6 * max(1 / r, T)) == approx(2 * along - 1, abs=1e-3)


def test_cross_entropy_has_its_kink_at_T_for_the_negative_class_too():
    loss = lr.CrossEntropy(lr.Light(E=0.9, T=0.3, N_T=0.5))  # the curve peaks at T
    bridged = _Bridged(loss, np.array([False]))
    assert bridged.derivative(np.array([0.3]), None) == approx((0.5 - 0.4) / 2, abs=1e-5)


@pytest.mark.parametrize("curve", [lr.Light(T=1), lr.Light(E=0.2, T=1, harvest="always")])
def test_a_smooth_loss_is_not_bridged(curve):
    loss, z = lr.LogMargin(curve), 1 + np.linspace(-1e-6, 1e-6, 9)
    assert (_Bridged(loss, np.ones(9, bool)).derivative(z, None) == loss.derivative(z, 1)).all()


def test_an_overflow_or_a_stall_prints_no_warning(recwarn):
    with pytest.raises(lr.InputError, match="could not be followed"):
        lr.gradient_flow([[1e200]], None, LOGISTIC, 1, init=lr.Network([[[-1e200]], [[1e200]]]))
    with pytest.raises(lr.InputError, match=r"past t = \d\.\d+e\+\d\d"):
        lr.gradient_flow([[1.0], [-0.5]], None, LOGISTIC, 1e250)
    assert not recwarn.list


def test_the_bound_on_the_work_grows_by_a_hundred_gradients_a_weight(monkeypatch):
    counted = Mock(side_effect=gradients)
    monkeypatch.setattr("light_ref.learning.theorem.flow._MAX_GRADIENTS", 5)
    monkeypatch.setattr("light_ref.learning.theorem.flow.gradients", counted)
    with pytest.raises(lr.InputError, match="could not be followed"):
        lr.gradient_flow(X, Y, LOGISTIC, 1e250)
    assert 205 <= counted.call_count <= 207


def test_the_solvers_own_failure_is_an_error_that_says_how_far_it_came(monkeypatch, recwarn):
    def gives_up(*_, **__):
        warnings.warn("lsoda: Repeated convergence failures", stacklevel=1)
        warnings.warn("something else", stacklevel=1)
        return SimpleNamespace(success=False, t=np.log1p([0, 2, 4, 7]))

    monkeypatch.setattr("scipy.integrate.solve_ivp", gives_up)
    with pytest.raises(lr.InputError, match="past t = 7:"):
        lr.gradient_flow(X, Y, LOGISTIC, 100)
    assert [str(warning.message) for warning in recwarn] == ["something else"]
