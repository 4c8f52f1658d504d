"""The twins of paper B, against its differential equation and plain mpmath."""

import math

import pytest
from mpmath import mp, mpf

import light_ref as lr
from light_ref import exact


@pytest.fixture(autouse=True)
def digits():
    with mp.workdps(60):
        yield


def close(got, expected, digits=40):
    return abs(got - expected) <= abs(expected) * mpf(10) ** -digits


def M(u, r, nu):
    return -r * u * ((u**nu - 1) / nu if nu else mp.log(u))


@pytest.mark.parametrize(("nu", "a"), [(0, 0), (0, 0.1), (0.3, 0), (1, 0.1)])
def test_the_curve_solves_eq4_and_the_weight_is_eq11(nu, a):
    curve, span = lr.GeneralizedLogistic(2.5, a, 0.9, 0.3, nu), mpf(0.9) - a
    with mp.workdps(25):
        solution = mp.odefun(lambda t, P: span * M((P - a) / span, 2.5, nu), 0, mpf(0.3))
        assert close(exact.value(curve, 0.5), solution(0.5), 22)
    for t in (-1.5, 0, 0.5, 4):
        P, slope = exact.value(curve, t, 60), exact.derivative(curve, t)
        u = (P - a) / span
        assert close(slope, span * M(u, 2.5, nu), 30)
        assert close(exact.log(curve, t), mp.log(P))
        assert close(exact.log_complement(curve, t), mp.log(1 - P))
        assert close(exact.log_derivative(curve, t), slope / P)
        bend = mp.diff(lambda x: exact.derivative(curve, x, mp.dps), t)
        assert close(exact.second_derivative(curve, t), bend)
        for k in (1, 2, 3):
            loss, u = lr.GrowingLoss(curve, k), M(u, 2.5, nu)
            assert close(exact.loss(loss, -t, 0), -mp.log(P / 0.9))
            assert close(exact.loss_derivative(loss, t, 1), -span * u / P, 30)
            assert close(exact.loss_derivative(loss, -t, 0), span * u / P, 30)
            bend = mp.diff(lambda z, loss=loss: exact.loss_derivative(loss, z, 0, mp.dps), -t)
            assert close(exact.loss_second_derivative(loss, -t, 0), bend)
            assert exact.loss_parameter_gradient(loss, t, 1) == exact.loss_parameter_gradient(
                lr.GrowingLoss(curve), t, 1
            )


def test_the_tails_and_limits():
    verhulst, gompertz = (lr.GeneralizedLogistic(r=2, nu=nu) for nu in (0.5, 0))
    for z in (-1e7, -math.inf):
        assert close(exact.loss_derivative(lr.GrowingLoss(verhulst, 3), z, 1), -64)
    w = mp.log(2) * mp.exp(40)
    expected = -2 * w * 2 * (w - mp.log(2 * w))
    assert close(exact.loss_derivative(lr.GrowingLoss(gompertz, 2), -20, 1), expected)
    assert exact.loss_derivative(lr.GrowingLoss(gompertz, 2), -math.inf, 1) == -mp.inf
    assert exact.log(gompertz, -math.inf) == -mp.inf
    lifted = lr.GrowingLoss(lr.GeneralizedLogistic(a=0.25), 2)
    assert close(exact.loss(lifted, -math.inf, 1), mp.log(4))
    assert [exact.loss_derivative(lifted, z, 1) for z in (-math.inf, math.inf)] == [0, 0]


def test_exact_zeros():
    assert exact.loss_derivative(lr.GrowingLoss(lr.GeneralizedLogistic(r=4), 3), 0, 1) == 0
    assert exact.logistic_map(0.5, 4, k=3) == 0
    assert exact.log(lr.GeneralizedLogistic(a=0.5, b=3, P_0=1), 0) == 0


def test_chaos_costs_no_digits():
    with mp.workdps(200):  # at r = 4 the map doubles an angle
        expected = mp.sin(2**200 * mp.asin(mp.sqrt(mpf(1) / 10))) ** 2
    assert close(exact.logistic_map("0.1", 4, k=200), expected)


def test_the_step():
    loss = lr.GrowingLoss(lr.GeneralizedLogistic(3, 0.25, 0.75, 0.375, nu=2 / 3))
    assert close(exact.growing_step_size(loss, 0.125), 3 * mp.log(4) / 16)
    assert close(exact.growing_step_size(loss, 0.125, r=1), mp.log(4) / 16)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: exact.logistic_map(2, 1), "u must lie in"),
        (lambda: exact.logistic_map(0.5, 4.1, k=2), "r must be at most 4.0"),
        (lambda: exact.logistic_map(0.5, 4, k=1001), "k must be at most 1,000"),
        (lambda: exact.loss(lr.GrowingLoss(lr.GeneralizedLogistic(), 1001), 0, 1), "at most 1,000"),
        (lambda: exact.growing_step_size(lr.Light(), 1), "loss must be a GrowingLoss"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(lr.InputError, match=message):
        call()
