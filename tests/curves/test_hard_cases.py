"""Cases that broke other software. Each figure is checked against `exact` as well."""

import math

import numpy as np
import pytest

import light_ref as lr
from light_ref import exact
from light_ref.conformance import needed_constant


def V(**parameters):
    return lr.Light(**{"T": 0.1} | parameters)


def G(**parameters):
    return V(q=math.inf, **parameters)


CONFIDENT = lr.CrossEntropy(V(r=16.02, E=4, T=10.05, N_T=0.2))
UNCLIPPED = lr.CrossEntropy(V(r=4.08))
CASES = {
    "0/0": ("value", V(r=4, E=4), 1, None, 0.178571),
    "next to 0/0": ("value", V(r=4.000001, E=4), 1, None, 0.178571),
    "overflow in the branch not taken": ("derivative", G(r=4.08, E=8), -1, None, 4.21e-25),
    "slope lost in the tail": ("derivative", G(r=4.08, E=4), 5, None, -9.1e-10),
    "slope lost once the output rounds to 1": ("derivative", lr.Light(), 20, None, 2.06e-9),
    "1 - N by subtraction": ("log_complement", G(r=4.08), 5, None, math.log(1.44e-9)),
    "a confident mistake": ("loss", CONFIDENT, 0, 1, 162.387),
    "hidden clipping, loss": ("loss", UNCLIPPED, -5, 1, 20.808),
    "hidden clipping, slope": ("loss_derivative", UNCLIPPED, -5, 1, -4.08),
    "the kink, left": ("derivative", V(r=4.08, E=4), math.nextafter(0.1, 0), None, 1.02),
    "the kink, right": ("derivative", V(r=4.08, E=4), 0.1, None, -0.98),
    "an oracle at fixed precision": ("log", lr.Light(), 500, None, -7.1e-218),
}


@pytest.mark.parametrize("name", CASES)
def test_case(name):
    quantity, subject, t, y, figure = CASES[name]
    method = {"value": "__call__", "loss": "__call__", "loss_derivative": "derivative"}
    got = getattr(subject, method.get(quantity, quantity))(*([t] if y is None else [t, y]))
    assert got == pytest.approx(figure, rel=1e-2, abs=0)
    assert got == pytest.approx(exact.rounded(quantity, subject, t, y=y), rel=1e-12, abs=0)
    assert needed_constant(quantity, subject, t, got, y=y) <= 2


def test_parameters_that_bfloat16_makes_equal():
    r, E = (exact.round_to(x, "bfloat16") for x in (16.02, 16))
    assert r == E
    t = np.linspace(-2, 5, 15)
    curve = V(r=r, E=E)
    assert needed_constant("value", curve, t, curve(t)).max() <= 2
    assert np.isfinite(list(curve.parameter_gradient(t).values())).all()


@pytest.mark.parametrize(
    "curve", [V(r=8, E=6, N_T=0.25), V(r=4, E=1, N_T=0.75), V(r=1, E=1, N_T=0.25, q=2)]
)
def test_a_start_at_the_equilibrium_has_a_slope_of_exactly_zero(curve):
    t = [0.1, 1, 1e3, 1e308]
    assert not curve.derivative(t).any()
    assert not curve.second_derivative(t).any()
    assert not curve.increasing


def test_lambert_w_is_real_from_its_branch_point():
    curve = G(r=1, N_T=math.exp(-1))
    branch = math.e * -math.log(curve.N_T) * (1 + 1e-15)
    t = branch * (1 + np.array([0, 1e-15, 1e-9]))
    g = lr.convergence_rate(curve, t)
    assert np.isfinite(g).all()
    assert needed_constant("convergence_rate", curve, t, g).max() <= 2


def test_the_pole_of_a_curve_harvested_always():
    curve = lr.Light(E=0.75, harvest="always")
    assert curve(-2.772) > 1e3
    assert np.isnan(curve([-2.773, -50, -np.inf])).all()
    assert np.isnan(list(curve.parameter_gradient(-3.0).values())).all()


def test_from_initial_outlives_the_rounding_of_its_N_T():
    curve = lr.Light.from_initial(N_0=0.5, r=16, E=4, T=10)
    assert curve.N_T == 1
    assert curve(0) == 0.5
    assert curve.log_complement(10) == pytest.approx(-160, rel=1e-15)


@pytest.mark.parametrize("T", [-5000, -1e4, -1e9])
def test_a_gompertz_curve_anchored_far_after_T_is_flat_at_T(T):
    """N(T) is about e^(−e^5000), which no factor lifts from 0."""
    for E in 0, 0.5:
        curve = lr.Light.from_initial(E=E, T=T, q=math.inf)
        assert curve(T) == curve.derivative(T) == curve.second_derivative(T) == 0
        assert not any(curve.parameter_gradient(T).values())


def test_a_slope_that_only_the_long_harvest_leaves():
    """N' = −N E e^(rT) at t = 0, where N = e^(−E/r)."""
    curve = lr.Light.from_initial(N_0=1, E=0.5, T=-200, q=math.inf)
    assert curve.derivative(0) == pytest.approx(-0.5 * math.exp(-200.5), rel=1e-13, abs=0)


@pytest.mark.parametrize("nu", [0, 0.5, 1])
def test_paper_Bs_curve_keeps_the_distance_from_P_0_to_b(nu):
    curve = lr.GeneralizedLogistic(a=0.026214733484506727, P_0=0.999999999999999, nu=nu)
    assert curve.log(0) == pytest.approx(math.log(curve.P_0), rel=1e-15, abs=0)
    assert curve.log_complement(0) == pytest.approx(math.log(1 - curve.P_0), rel=1e-15)


def test_definition_1_falls_for_a_c_of_any_size():
    for curve in lr.Definition1(E=1, N_T=3e-69), lr.Definition1(E=0.5, N_T=1e-300, q=0.5):
        assert curve.decreasing
        with pytest.raises(lr.InputError, match="reaches inf"):
            lr.CrossEntropy(curve)
