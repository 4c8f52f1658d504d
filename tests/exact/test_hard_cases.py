"""Cases that broke other software, exact zeros, rounding ties, poles and far tails."""

import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from mpmath import mpf

import light_ref as lr
from light_ref import exact

INF = math.inf
QUANTITIES = "value", "log", "log_complement", "derivative", "log_derivative", "second_derivative"


def V(**parameters):
    return lr.Light(**{"T": 0.1} | parameters)


def G(**parameters):
    return V(q=INF, **parameters)


def about(expected, rel=3e-3):
    return pytest.approx(expected, rel=rel, abs=0)


class TestWhatBrokeOtherSoftware:
    @pytest.mark.parametrize("r", [4, 4.000001])
    def test_zero_over_zero(self, r):
        assert float(exact.value(V(r=r, E=4), 1)) == about(0.178571, 5e-6)

    def test_overflow_in_the_branch_not_taken(self):
        with mpmath.workdps(60):
            w = mpmath.log(2) * mpmath.exp(4.08 * (1 + mpf(0.1)))
            assert (
                abs(exact.derivative(G(r=4.08, E=8), -1) / (4.08 * w / mpmath.exp(w)) - 1) < 1e-50
            )

    def test_slopes_in_the_tail(self):
        assert float(exact.derivative(G(r=4.08, E=4), 5)) == about(-9.1e-10, 6e-3)
        assert float(exact.derivative(lr.Light(), 20)) == about(2.06e-9)

    def test_one_minus_N(self):
        assert math.exp(exact.log_complement(G(r=4.08), 5)) == about(1.44e-9)

    def test_a_confident_mistake(self):
        loss = lr.CrossEntropy(V(r=16.02, E=4, T=10.05, N_T=0.2))
        assert float(exact.loss(loss, 0, 1)) == about(162.387, 5e-6)

    def test_hidden_clipping(self):
        loss = lr.CrossEntropy(V(r=4.08))
        assert float(exact.loss(loss, -5, 1)) == about(20.808, 1e-8)
        assert float(exact.loss_derivative(loss, -5, 1)) == about(-4.08, 1e-8)

    def test_the_kink(self):
        slopes = exact.rounded("derivative", V(r=4.08, E=4), [math.nextafter(0.1, 0), 0.1])
        assert slopes == about([1.02, -0.98], 1e-14)

    def test_rounded_parameters(self):
        r = exact.round_to(16.02, "bfloat16")
        assert r == 16
        assert exact.rounded("value", V(r=r, E=16, T=0), 1, "bfloat16") == 228 / 4096  # 1/18

    def test_lambert_w_at_its_branch_point(self):
        curve = lr.Definition1(N_T=0.5)  # c = −1/2, so g is real from t = e/2, where it is −ln 2
        with mpmath.workdps(120):
            edge, step = mpmath.e / 2, mpf(10) ** -100
            assert mpmath.isnan(exact.convergence_rate(curve, edge * (1 - step)))
            rise = exact.convergence_rate(curve, edge * (1 + step), 70) + mpmath.log(2)
            assert abs(rise / mpmath.sqrt(2 * step) - 1) < 1e-15

    def test_an_oracle_at_fixed_precision(self):
        with mpmath.workdps(110):
            assert abs(exact.log(lr.Light(), 500, 100) * mpmath.exp(500) + 1) < 1e-100

    @pytest.mark.parametrize("dps", [1, 50, 3000])
    def test_an_exact_zero(self, dps):
        assert exact.derivative(V(r=8, E=6, N_T=0.25), 7, dps) == 0

    def test_rounding_twice(self):
        with mpmath.workprec(200):
            just_over_a_tie = mpmath.ldexp(mpf(2.5) + mpf(2) ** -80, -1074)
        assert exact.round_to(just_over_a_tie) == 3 * 5e-324


@pytest.mark.parametrize(
    ("quantity", "curve", "t"),
    [
        ("derivative", lr.Light(r=3, E=3, N_T=0.25, q=2), 5),  # N* = (1 − 1/2)², by a square root
        ("derivative", lr.Light(r=2, E=3, K=8, N_T=1, q=3, harvest="always"), -1e300),
        ("derivative", lr.Light(N_T=1, q=INF), -3),
        ("derivative", lr.Definition1(r=2, E=1, N_T=0.5), 4),  # c = 0
        ("second_derivative", lr.Light(), 0),
        ("second_derivative", lr.Light(r=3, K=9, N_T=4, q=2), 0),  # the inflection, K (2/3)²
        ("log", lr.Light(K=3, N_T=1, q=0.7), 0),
        ("log", lr.Light(r=1, E=1, K=4, N_T=2), 2),  # N = 4/(2 + t)
        ("gradient.nu", lr.Light(E=0.3, T=2, N_T=0.3, q=0.7), 2),
        ("gradient.K", lr.Light.from_initial(0.3, T=-2, q=0.7), 0),
        ("gradient.r", lr.Light.from_initial(0.3, T=-2, q=INF), 0),
        ("gradient.E", lr.Light(E=0.3, T=2), 1),
        ("convergence_rate", lr.Light(E=0.1, N_T=0.5, q=INF), 2),
    ],
)
def test_exact_zeros(quantity, curve, t):
    assert exact.digits.evaluate(quantity, curve, t, 200) == 0
    assert math.copysign(1, exact.rounded(quantity, curve, t)) == 1


def test_an_exact_zero_of_a_gradient_between_irrational_terms():
    # ln(N*/N) = ln(1 + v), where 3v = (3 − 2E) e^(−(3 − E) t) is stationary in E at this point.
    loss = lr.LogMargin(lr.Light(r=3, E=0.5))
    assert exact.loss_parameter_gradient(loss, 1, 1)["E"] == 0


def test_a_gradient_that_is_minute_at_the_time_of_the_anchor():
    # Here ln(N*/N) = g (L e^(−rT) − E/r), and at t = 0 the first term does not depend on r.
    T = -(10**6)
    loss = lr.LogMargin(lr.Light.from_initial(0.5, r=2, E=0.5, T=T, q=INF))
    with mpmath.workdps(60):
        expected = mpmath.exp(2 * T) * (0.125 - 0.25 * T)
        assert abs(exact.loss_parameter_gradient(loss, 0, 1)["r"] / expected - 1) < 1e-49


# Ties of float16. To even, the first rounds down and the second up.
DOWN, UP = 1 + 2**-11, 1 + 3 * 2**-11
ABOVE_DOWN = BELOW_UP = 1 + 2**-10


@pytest.mark.parametrize("q", [1, 0.7, INF, 1e-9])
def test_an_anchor_on_a_tie(q):
    for tie, before, at, after in (
        (DOWN, 1, 1, ABOVE_DOWN),
        (UP, BELOW_UP, 1 + 2**-9, 1 + 2**-9),
    ):
        curve = lr.Light(r=0.3, K=3, N_T=tie, q=q)
        got = exact.rounded("value", curve, [-5e-324, 0, 5e-324], "float16")
        assert got.tolist() == [before, at, after]


@pytest.mark.parametrize("t", [1e6, 1e308])
@pytest.mark.parametrize(
    ("quantity", "subject", "sign", "expected"),
    [
        ("value", lr.Light(K=UP), 1, BELOW_UP),
        ("value", lr.Light(K=UP, q=INF), 1, BELOW_UP),
        ("value", lr.Light(r=3, E=2, K=3 * UP), 1, BELOW_UP),  # from below
        ("value", lr.Light(r=3, E=2, K=3 * DOWN, N_T=2), 1, ABOVE_DOWN),  # from above
        ("value", lr.Light(r=3, E=4, K=9 * DOWN, N_T=2, q=2), 1, ABOVE_DOWN),
        ("log", lr.Light(r=1, E=DOWN, N_T=0.1, q=INF), 1, -ABOVE_DOWN),
        ("log_derivative", lr.Light(r=UP / 2, N_T=0.3, q=2), -1, BELOW_UP),
        ("gradient.E", lr.Light(r=3, E=1, K=3 * DOWN), 1, -ABOVE_DOWN),
        ("loss", lr.Deficit(lr.Light(K=UP, q=INF)), 1, BELOW_UP),
        ("loss_derivative", lr.CrossEntropy(lr.Light(r=UP, q=INF)), 1, BELOW_UP),
        ("loss_derivative", lr.CrossEntropy(lr.Light(r=UP, N_T=0.3, q=3)), 1, BELOW_UP),
    ],
)
def test_the_side_of_an_asymptote_decides_a_tie(quantity, subject, sign, expected, t):
    assert exact.rounded(quantity, subject, sign * t, "float16", y=0) == expected


def test_the_limit_itself_is_a_tie():
    assert exact.rounded("value", lr.Light(K=UP), INF, "float16") == 1 + 2**-9


def test_a_linear_tail_on_a_tie():
    # ∂/∂r is z times the slope, which is just below 1 in size. 259·2^12 would round up to even.
    for z, y in ((259 * 2**12, 0), (-259 * 2**12, 1)):
        loss = lr.CrossEntropy(lr.Light(N_T=0.3, q=1 if y else 3))
        assert exact.rounded("loss_gradient.r", loss, z, "bfloat16", y) == 258 * 2**12
    t = 257 * 2**12  # ln of the sigmoid is just below −t, a tie of bfloat16
    assert exact.rounded("log", lr.Light(), -t, "bfloat16") == -258 * 2**12
    assert exact.rounded("log_complement", lr.Light(), t, "bfloat16") == -258 * 2**12


def test_a_tie_long_after_a_harvest_that_starts_from_almost_nothing():
    # N stays minute, so ∂ ln N/∂E is just short of −(t − T), which is a tie of bfloat16.
    loss = lr.CrossEntropy(lr.Light.from_initial(0.3, r=2, E=1, T=-259 * 2**12, q=3))
    assert exact.rounded("loss_gradient.E", loss, 0, "bfloat16", y=1) == 258 * 2**12


def test_ties_at_a_harvest_that_starts_long_after_the_curve_has_levelled():
    T = 257 * 2**12
    curve = lr.Light.from_initial(0.5, E=0.25, T=T)  # the sigmoid, up to T
    assert exact.rounded("log_complement", curve, T, "bfloat16") == -258 * 2**12
    loss = lr.CrossEntropy(curve.replace(N_0=0.3, T=259 * 2**12, q=3))  # just short of T
    assert exact.rounded("loss_gradient.r", loss, loss.curve.T, "bfloat16", y=0) == 258 * 2**12
    loss = lr.Deficit(lr.Light.from_initial(0.5, K=UP, T=T, q=INF))  # ∂ℓ(∞)/∂E is −K/r
    assert exact.rounded("loss_gradient.E", loss, T, "float16", y=1) == -1 - 2**-9
    loss = lr.Deficit(lr.Definition1(K=UP, T=T))
    assert exact.rounded("loss_gradient.E", loss, T, "float16", y=1) == -1 - 2**-9


def test_a_tie_at_a_tiny_q():
    # E = rq, and (K/N_T)^ν has a million bits. N falls from N_T by about its reciprocal.
    curve = lr.Light(r=1, E=2**-20, K=3, N_T=UP, q=2**-20)
    assert exact.rounded("value", curve, [0, 5], "float16").tolist() == [1 + 2**-9, BELOW_UP]


def test_a_complement_that_vanishes_at_a_harvested_equilibrium():
    curve = lr.Light(r=2, E=1, K=2)  # N* = 1, and N is the sigmoid after T
    assert exact.log_complement(curve, 10**6) == -(10**6)
    assert exact.log(curve, 10**6) == exact.log(lr.Light(), 10**6) != 0
    assert exact.log_complement(curve, INF) == -INF


def test_rational_values_at_E_equal_r():
    assert exact.value(lr.Light(r=4, E=4), "1/2", 1000) == 0.25


def test_overflow_subnormals_and_signed_zero():
    flat = lr.Light(K=65520, N_T=65520)  # the tie between float16's largest number and overflow
    assert exact.rounded("value", flat, 1, "float16") == INF
    assert exact.rounded("value", flat.replace(N_T=1), 1e6, "float16") == 65504
    tail = exact.rounded("value", lr.Light(), [-743, -744.5, -745.1, -745.2])
    assert tail.tolist() == [4 * 5e-324, 5e-324, 5e-324, 0]
    assert np.signbit(exact.rounded("log", lr.Light(), 800))
    assert np.signbit(exact.rounded("loss_derivative", lr.Deficit(G()), -1e308, y=1))


def test_poles():
    curve = lr.Light(E=0.75, harvest="always")
    with mpmath.workdps(120):
        pole = -4 * mpmath.log(2)
        assert exact.value(curve, pole + mpf(10) ** -100) > 1e99
        assert mpmath.isnan(exact.value(curve, pole - mpf(10) ** -100))
    for quantity in (*QUANTITIES, "gradient.nu"):
        assert np.isnan(exact.rounded(quantity, curve, [-2.773, -1e308, -INF, math.nan])).all()
    rational = lr.Light(E=1, harvest="always")  # N = 1/(2 + t)
    assert exact.value(rational, -2 + Fraction(1, 2**90)) == 2**90
    assert mpmath.isnan(exact.value(rational, -2))


@pytest.mark.parametrize(
    ("curve", "t", "expected"),
    [
        (lr.Light(r=3), -INF, [0, -INF, 0, 0, 3, 0]),
        (lr.Light(r=3), INF, [1, 0, -INF, 0, 0, 0]),
        (lr.Light(E=3, q=2), INF, [0, -INF, 0, 0, -1, 0]),
        (lr.Light(E=1), INF, [0, -INF, 0, 0, 0, 0]),
        (lr.Light(N_T=1), -INF, [1, 0, -INF, 0, 0, 0]),
        (G(), -INF, [0, -INF, 0, 0, INF, 0]),
        (G(E=2, harvest="always"), -INF, [INF, INF, math.nan, -INF, -INF, INF]),
    ],
)
def test_limits(curve, t, expected):
    np.testing.assert_array_equal([exact.rounded(name, curve, t) for name in QUANTITIES], expected)
    np.testing.assert_array_equal(
        [float(getattr(exact, name)(curve, t)) for name in QUANTITIES], expected
    )


def test_limits_of_gradients_and_losses():
    settled = exact.parameter_gradient(lr.Light(r=4, E=1, K=2), INF)  # of K (1 − E/r)
    assert [settled[x] for x in ("r", "E", "K", "T", "N_T")] == [0.125, -0.5, 0.75, 0, 0]
    unstable = exact.parameter_gradient(lr.Light(N_T=1), -INF)
    assert list(unstable.values()) == [0, 0, -INF, 0, INF, 0]
    entropy, ends = lr.CrossEntropy(G(r=3)), [-INF, INF]
    assert exact.rounded("loss_derivative", entropy, ends, y=0).tolist() == [0, 3]
    assert exact.rounded("loss", entropy, ends, y=1).tolist() == [INF, 0]
    assert exact.rounded("loss", lr.LogMargin(V()), ends, y=-1).tolist() == [0, INF]
    assert exact.rounded("loss", lr.Deficit(V(r=4, E=1)), ends, y=1).tolist() == [0.75, 0]


@pytest.mark.parametrize("q", [0.5, 1, 2])
def test_limits_of_gradients_where_the_decline_is_only_a_power(q):
    curve = lr.Light(r=4, E=4 * q, K=0.75, q=q)
    far = exact.rounded("parameter_gradient", curve, 1e300, "float32")
    assert exact.rounded("parameter_gradient", curve, INF, "float32") == far
    assert far["r"] == {0.5: INF, 1: 0.75 / 8, 2: 0}[q]


@pytest.mark.parametrize("t", [-1e308, -6000])
def test_gompertz_where_no_mpf_can_hold_the_result(t):
    for curve, limit in ((G(), 0), (G(E=2, harvest="always"), INF)):
        assert exact.rounded("value", curve, t) == limit
        assert set(exact.sensitivities("derivative", curve, t).values()) == {0}
        for function in (exact.value, exact.derivative, exact.parameter_gradient):
            with pytest.raises(exact.RangeError, match=r"exact\.rounded gives its limit"):
                function(curve, t)


def test_an_overflow_on_the_way_is_not_the_result():
    assert exact.rounded("value", lr.Definition1(E=1e100, q=1e300), 3) == 0
    falling = lr.Excess(lr.Definition1(E=2))  # it grows as exp(1.5 e^−t) to the left
    signs = {"loss": 1, "loss_derivative": -1, "loss_second_derivative": 1, "loss_gradient.T": 1}
    for quantity, sign in signs.items():
        got = exact.rounded(quantity, falling, [-30, -1e308, -INF], y=1)
        assert got.tolist() == [sign * INF] * 3
    assert exact.rounded("loss_derivative", falling, 1e308, y=0) == INF
    assert np.isnan(exact.rounded("log_complement", falling.curve, -1e308))
    growing = lr.GrowingLoss(lr.GeneralizedLogistic(r=2, nu=0), k=3)
    assert exact.rounded("loss_second_derivative", growing, -1e308, y=1) == INF
    assert exact.rounded("loss_gradient.a", growing, -1e308, y=1) == -INF  # −1/P


@pytest.mark.parametrize("z", [30, 10**6, -(10**6)])
def test_the_logistic_loss_far_into_its_tails(z):
    with mpmath.workdps(60):
        p, not_p = mpmath.sigmoid(z), mpmath.sigmoid(-z)
        for kind, y, slope_in_r in (
            (lr.CrossEntropy, 0, z * p),
            (lr.CrossEntropy, 1, -z * not_p),
            (lr.LogMargin, 1, -z * not_p),
        ):
            loss = kind(lr.Light())
            assert abs(exact.loss_second_derivative(loss, z, y) / (p * not_p) - 1) < 1e-49
            assert abs(exact.loss_parameter_gradient(loss, z, y)["r"] / slope_in_r - 1) < 1e-49


def test_gompertz_far_out_where_an_mpf_still_can():
    curve = lr.Light(q=INF)
    with mpmath.workprec(1700):
        for t in (-1e308, -1000):
            assert abs(exact.log(curve, t) / (-mpmath.log(2) * mpmath.exp(-t)) - 1) < 1e-50
        assert abs(exact.value(curve, -1000) / mpf(0.5) ** mpmath.exp(1000) - 1) < 1e-50
    assert exact.value(curve, 1e308) == 1
    assert 0 < exact.derivative(curve, 1e308) < mpmath.ldexp(1, -(10**308))


def test_clip_edges_count_as_inside():
    for N_T, outward in ((0.25, -5e-324), (0.75, 5e-324)):
        loss = lr.CrossEntropy(lr.Light(N_T=N_T), clip=0.25)
        slopes = exact.rounded("loss_derivative", loss, [[0, outward]], y=[[1], [0]])
        assert slopes.tolist() == [[N_T - 1, 0], [N_T, 0]]
        for quantity in ("loss_second_derivative", "loss_gradient.N_T"):
            inside, outside = exact.rounded(quantity, loss, [0, outward], y=1)
            assert inside != 0 == outside
    clipped = lr.CrossEntropy(G(), clip=1e-7)
    losses = exact.rounded("loss", clipped, [[-1e308, 1e308]], y=[[1], [0]])
    high, low = -math.log(1e-7), -math.log1p(-1e-7)
    np.testing.assert_allclose(losses, [[high, low], [low, high]], rtol=3e-16)


@pytest.mark.parametrize(
    "curve",
    [
        lr.Definition1(r=0.9, E=0.1, T=4, N_T=0.2, q=2),
        lr.Definition1(r=0.01, E=9, N_T=0.2),  # W's argument overflows a float
        lr.Light(r=2, E=3, T=-1, q=INF),
        lr.Light.from_initial(0.5, T=2, q=INF),
    ],
    ids=repr,
)
def test_the_convergence_rate_inverts_f(curve):
    with mpmath.workdps(80):
        r, ratio, q = mpf(curve.r), mpf(curve.E) / curve.r, curve.q
        log = mpmath.log(curve.N_T) if curve.anchor == "N_T" else -mpmath.log(2) / mpmath.exp(2)
        c = ratio + (log if q == INF else q * mpmath.expm1(log / q))
        for t in (100, 1e300):
            tau = exact.convergence_rate(curve, t, 60) - curve.T
            assert abs(r * tau - c * mpmath.exp(-r * tau) + ratio - mpmath.log(t)) < 1e-50
    ends = exact.rounded("convergence_rate", curve, [-1, 0, INF])
    np.testing.assert_array_equal(ends, [math.nan, -INF if c >= 0 else math.nan, INF])


def test_equilibria_and_yields():
    curve = lr.Light(r=3, E=3, K=4, q=2)
    assert exact.equilibria(curve) == ((0, False), (1, True))
    assert exact.equilibria(curve.replace(E=6)) == ((0, True),)
    assert [exact.sustainable_yield(curve, E) for E in (None, 0, "3/2", 7)] == [3, 0, 3.375, 0]
    assert exact.msy(lr.Light(r=3, K=2)) == (1.5, 1, 1.5)
    assert exact.rounded("msy", G(r=2)) == {"E": 2, "N": math.exp(-1), "H": 2 * math.exp(-1)}
