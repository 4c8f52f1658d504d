"""Each printed formula is pinned by how it relates to the truth, or by arithmetic done by hand."""

import inspect
import math

import mpmath
import numpy as np
import pytest
from mpmath import mp, mpf
from pytest import approx

import light_ref as lr
from light_ref.printed import A, B

X = {"r": 0.9, "E": 0.1, "K": 0.8, "T": 4, "N_T": 0.2}
CURVE = {"r": 1.5, "a": 0.1, "b": 0.9, "P_0": 0.3, "q": 2}
SIGMOID = {"r": 1, "a": 0, "b": 1, "P_0": 0.5, "q": 1}
ROWS, THETA = np.array([[0.5, 0.2], [0.1, -0.4], [0.3, 0.3]]), np.array([0.7, -0.2])
VALUES = X | CURVE | {"t": 5.5, "x": 0.3, "P": 0.4, "A": 0.1, "eta": 0.1, "k": 3, "i": 2}
VALUES |= {"theta": THETA, "X": ROWS, "y": [1, 0, 1], "B": [0, 2], "Theta": [np.eye(2), THETA]}
VALUES |= {"loss": lambda t: t * t, "derivative": lambda t: 2 * t}
FORMULAS = [
    member
    for paper in (A, B)
    for name, member in vars(paper).items()
    if getattr(member, "__module__", None) == paper.__name__ and not name.startswith("_")
]


@pytest.mark.parametrize("formula", FORMULAS, ids=lambda f: f"{f.__module__[-1]}.{f.__name__}")
def test_one_text_serves_numpy_and_mpmath(formula):
    given = {name: VALUES[name] for name in inspect.signature(formula).parameters if name in VALUES}
    first = "X" if "X" in given else next(iter(given))
    precise = given | {first: np.frompyfunc(mpf, 1, 1)(given[first])}
    with mp.workdps(60):
        sixty = np.ravel(formula(**precise))
    with mp.workdps(40):
        forty = np.ravel(formula(**precise))
        assert all(isinstance(x, mpf) for x in forty)
        assert all(abs(x / y - 1) < 1e-37 for x, y in zip(forty, sixty, strict=True))
    assert np.ravel(formula(**given)) == approx(sixty.astype(float), rel=1e-13)


@pytest.mark.parametrize("t", [3.0, 4.0, 6.5])
def test_eqs_6_8_and_9_are_the_curves_that_always_harvest(t):
    for formula, q in ((A.eq6, 1), (A.eq8, math.inf)):
        with mp.workdps(40):
            truth = lr.exact.value(lr.Light(**X, q=q, harvest="always"), t)
            assert abs(formula(mpf(t), **X) / truth - 1) < 1e-35
    for epsilon in (None, 0.7):
        curve = lr.Definition1(**X, q=3, epsilon=epsilon)
        assert A.eq9(t, **X, q=3, epsilon=epsilon) == approx(curve(t), rel=1e-14)


def test_eq11_differs_from_the_slope_by_its_two_misprints():
    at_zero = X | {"T": 0, "q": 2}
    slope = lr.Definition1(**at_zero).derivative(0.3)
    assert A.eq11(0.3, **at_zero) == approx(slope * math.exp(-0.1 / 0.9))
    assert A.eq11(4, **X | {"K": 1}, q=math.inf) == approx(1.0365, abs=5e-5)


def test_the_three_f_and_the_two_g():
    p, s = X | {"q": 2}, 0.1 / 0.9
    scale = math.exp(-s) * 0.8 * 0.9 * (1 - s)  # −εKrc, with ln_q(1/4) = −1
    assert A.eq11(2, **p) == approx(scale * np.exp(-A.f_eq11(2, **p)))
    assert A.derivative_appendix(2, **p) == approx(scale * np.exp(-A.f_appendix(2, **p)))
    assert A.f_appendix(2, **p) == approx(-1.8 + math.exp(-1.8))
    g = A.eq12(7, **p)
    assert A.f_eq12(g, **p) == approx(math.log(7))
    assert A.f_eq11(g, **p) == approx(math.log(7) + 2 * s)
    assert A.g_appendix(7, **p | {"E": 0.9, "T": 0.9, "N_T": 0.1}) == approx(
        A.eq12(7, **p | {"E": 0.9, "T": 0.9, "N_T": 0.1})
    )
    w = float(mpmath.lambertw((s - 1) * math.exp(-4 / 0.9 - 3.6) / 7).real)
    assert A.g_appendix(7, **p) == approx(s / 0.9 + 4 + (math.log(7) + w) / 0.9, rel=1e-14)


def test_appendix_one():
    assert A.eq14(4, **X | {"K": 1}) == approx(1.1811, abs=5e-5)
    p = {"r": 2, "E": 1, "K": 1, "T": 0, "N_T": 0.25}
    by_hand = 0.5 / (1 + math.exp(0.5 - 2) / 16)
    assert [A.eq13(1, **p), A.eq13_expanded(1, **p)] == approx([by_hand] * 2)


def test_the_two_q_logarithms():
    assert A.ln_q(4, [1, 2, math.inf]) == approx([3, 2, math.log(4)])
    assert A.ln_q_tsallis(4, [0, 1, 2]) == approx([3, math.log(4), 0.75])


def test_the_updates_and_sums():
    loss, slope, z = VALUES["loss"], VALUES["derivative"], [0.31, 0.15, 0.15]
    assert A.eq2(THETA, ROWS, eta=0.5, derivative=slope) == approx(THETA - z @ ROWS)
    assert B.eq3(THETA, ROWS, i=1, eta=0.5, derivative=slope) == approx(THETA - 0.31 * ROWS[0])
    assert A.eq3([2 * np.eye(2), THETA], ROWS, loss=loss) == approx(4 * np.square(z).sum())
    assert A.eq4([THETA], ROWS, B=[0], loss=loss) == approx(0.31**2)
    assert B.eq2(THETA, ROWS, [1, 0, 0], loss=lambda t: 1 + t) == approx(3.31)


def test_paper_b_starts_from_p0_plus_2a_and_flips_the_slope():
    t, true = np.array([-1, 0, 2.0]), lr.GeneralizedLogistic(1.5, 0.1, 0.9, 0.3 + 2 * 0.1, 2)
    assert B.eq6(t, r=1.5, A=0.1, K=0.9, P_0=0.3, q=2) == approx(true(t))
    assert B.eq9(t, **CURVE) == approx(true(t))
    assert B.eq8(t, **CURVE) == approx(-true.derivative(t))
    assert B.eq4(true(t), r=1.5, A=0.1, K=0.9, q=2) == approx(true.derivative(t))
    assert B.eq10(THETA, ROWS, **CURVE) == approx(-true.log(ROWS @ THETA).sum())
    assert (B.delta_P(0.5, r=3), B.eq7(0.5, r=3, k=2)) == (0.75, 0.5625)
    assert B.eta_r(eta=0.1, r=3, a=0.1, b=0.9, P_0=0.3) == approx(-0.24 * math.log(2))


@pytest.mark.parametrize("k", [1, 3])
def test_the_two_signs_of_paper_b_cancel_on_the_sigmoid(k):
    loss = lr.GrowingLoss(lr.GeneralizedLogistic(r=3), k)
    gradient = loss.derivative(ROWS @ THETA, 1) @ ROWS
    p = SIGMOID | {"r": 3, "k": k}
    assert B.eq11(THETA, ROWS, **p) == approx(gradient)
    assert B.update(THETA, ROWS, eta=0.1, **p) == approx(THETA - loss.step_size(0.1) * gradient)


def test_eq11_of_b_off_the_sigmoid():
    p = CURVE | {"q": 1}  # at θ = 0: ℓ = 0.5, and the sigmoid is 0.3
    assert B.eq11([0], [[1]], **p) == approx([-0.5 * 0.375 / 0.21])
    assert B.eq11([0], [[1]], **p, composing="eq8") == approx([0.5 * 0.3 / 0.21])


@pytest.mark.parametrize("number", [float, mpf])
def test_no_real_value_is_nan_without_a_warning(number):
    assert math.isnan(A.eq6(number(1), r=4, E=4, K=1, T=0, N_T=0.5))
    assert math.isnan(A.eq12(number(1e-9), **X, q=1))
    assert math.isnan(B.eq5(number(-1), q=0))


def test_eq12_is_real_at_the_branch_point():
    assert A.eq12(1, r=1, E=0, K=1, T=1, N_T=0, q=1) == approx(0, abs=1e-7)


def test_bad_input_is_named():
    with pytest.raises(lr.InputError, match="t is complex"):
        A.eq6(1j, **X)
    with pytest.raises(lr.InputError, match="k must be at least 1"):
        B.eq7(0.5, r=3, k=0)
