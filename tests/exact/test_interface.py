"""Inputs, limits, rounding, and what `exact` leaves alone."""

import math
import random
from concurrent.futures import ThreadPoolExecutor
from decimal import Context, Decimal, localcontext
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from mpmath import mpf

import light_ref as lr
from light_ref import exact
from light_ref.exact import certain

SIGMOID = lr.Light()
LOSS = lr.CrossEntropy(SIGMOID)
DTYPES = "float64", "float32", "float16", "bfloat16"


@pytest.mark.parametrize(
    "t",
    [
        0.75,
        np.float32(0.75),
        np.array(0.75),
        np.longdouble(0.75),
        Fraction(3, 4),
        mpf(0.75),
        Decimal("0.75"),
        "0.75",
        " 7.5e-1",
        "3/4",
    ],
    ids=repr,
)
def test_kinds_of_t(t):
    with mpmath.workdps(60):
        assert abs(exact.value(SIGMOID, t) - mpmath.sigmoid(0.75)) < 1e-50
    assert exact.rounded("value", SIGMOID, [t]) == exact.rounded("value", SIGMOID, [0.75])


def test_t_is_never_rounded():
    assert exact.value(SIGMOID, "0.1") != exact.value(SIGMOID, 0.1)
    assert exact.log(SIGMOID, -(2**70) - 1) == -(2**70) - 1
    kinked = lr.Light(r=1, E=1, T=2**70)
    assert exact.rounded("derivative", kinked, [2**70 - 1, 2.0**70])[0] > 0


@pytest.mark.parametrize("special", [math.inf, -math.inf, math.nan])
def test_spellings_of_infinity_and_nan(special):
    expected = {"inf": "1.0", "-inf": "0.0", "nan": "nan"}[str(special)]
    for t in (special, str(special), mpf(special), np.float32(special)):
        assert str(exact.value(SIGMOID, t)) == expected


@pytest.mark.parametrize("dps", [1, 15, 1000, exact.MAX_DIGITS])
def test_any_number_of_digits(dps):
    got = exact.value(SIGMOID, 1, dps)
    assert type(got) is mpf
    with mpmath.workdps(dps + 20):
        assert abs(got / mpmath.sigmoid(1) - 1) < mpf(10) ** -dps


def test_the_global_precision_is_neither_read_nor_changed():
    def everything():
        run = exact.replay([[1], [2]], [0, 1], LOSS, optimizer=lr.Adam(), epochs=1)
        rate = exact.convergence_rate(lr.Definition1(), 7)
        return exact.value(SIGMOID, "0.1"), exact.msy(SIGMOID), rate, run.loss, mpmath.mp.prec

    *expected, before = everything()
    assert before == mpmath.mp.prec == 53
    with mpmath.workprec(5):
        assert everything() == (*expected, 5)


def test_the_decimal_context_and_numpy_errors_play_no_part():
    def everything():
        tails = [exact.rounded("value", SIGMOID, [-720.0, -100, -15], dtype) for dtype in DTYPES]
        init = lr.Network([[[1e-320]]])
        run = exact.replay([[1e-320], [2]], [0, 1], LOSS, init=init, optimizer=lr.SGD(0), epochs=1)
        return np.concatenate([*tails, run.network.weights[0][0]]).tolist(), run.loss

    expected = everything()
    with np.errstate(all="raise"), localcontext(Context(prec=2, traps=[])) as context:
        assert everything() == expected
        assert exact.round_to("0.123456") == 0.123456
        with pytest.raises(lr.InputError, match="must be a number"):
            exact.value(SIGMOID, "one")
        assert not any(context.flags.values())


def test_flushed_subnormals_are_refused():
    torch = pytest.importorskip("torch")
    calls = (
        lambda: exact.rounded("value", SIGMOID, [-720.0]),
        lambda: exact.value(SIGMOID, 5e-324),
        lambda: exact.sensitivities("value", SIGMOID, 1),
        lambda: exact.logistic_map(5e-324, 2),
        lambda: exact.round_to("1e-320"),
        lambda: exact.replay([[1], [2]], [0, 1], LOSS, epochs=1),
    )
    if not torch.set_flush_denormal(True):
        pytest.skip("this processor cannot flush subnormals")
    try:
        for call in calls:
            with pytest.raises(lr.InputError, match="flush subnormal"):
                call()
    finally:
        torch.set_flush_denormal(False)


def test_a_constant_is_given_with_its_digits():
    got = exact.value(SIGMOID, mpmath.pi(dps=60), dps=40)
    with mpmath.workdps(60):
        assert abs(got - mpmath.sigmoid(mpmath.pi)) < 1e-40


def test_threads_at_different_precisions():
    def rate(dps):
        return exact.convergence_rate(lr.Definition1(q=2.5), 7, dps)

    precisions = [20, 900, 60, 400] * 4
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(rate, precisions)) == list(map(rate, precisions))


def test_curves_whose_rounded_N_T_agree_are_told_apart():
    first, second = (lr.Light.from_initial(N_0, r=16, T=10) for N_0 in (0.5, 0.25))
    assert first.N_T == second.N_T == 1
    assert (exact.value(first, 0), exact.value(second, 0)) == (0.5, 0.25)


def test_shapes_and_dtypes():
    t = np.arange(6.0).reshape(2, 3)
    for dtype, storage in (("float64", "f8"), (np.float32, "f4"), ("float16", "f2")):
        got = exact.rounded("value", SIGMOID, t, dtype)
        assert (got.shape, got.dtype) == ((2, 3), storage)
    assert exact.rounded("value", SIGMOID, t, "bfloat16").dtype == "f4"
    assert exact.rounded("value", SIGMOID, []).shape == (0,)
    assert np.ndim(exact.rounded("value", SIGMOID, 1)) == 0
    assert exact.rounded("loss_derivative", LOSS, 0, y=[True, False]).tolist() == [-0.5, 0.5]
    gradient = exact.rounded("parameter_gradient", lr.Light.from_initial(), t)
    assert list(gradient) == ["r", "E", "K", "T", "N_0", "nu"]


@pytest.mark.parametrize(("dtype", "low", "high"), [("float32", -155, 130), ("float16", -30, 18)])
def test_round_to_agrees_with_one_cast_from_float64(dtype, low, high):
    rng, bits = random.Random(0), np.finfo(dtype).nmant + 2  # every other one is a tie
    for _ in range(3000):
        x = math.ldexp(rng.randrange(-(2**bits), 2**bits), rng.randrange(low, high) - bits)
        x = rng.choice([x, math.nextafter(x, 0), math.nextafter(x, math.inf)])
        with np.errstate(over="ignore"):
            expected = float(np.float64(x).astype(dtype))
        assert repr(exact.round_to(x, dtype)) == repr(expected)


def test_round_to_agrees_with_integer_division():
    rng = random.Random(1)
    for _ in range(1000):
        x = Fraction(rng.getrandbits(55), rng.choice([1, 3])) * Fraction(2) ** rng.randint(
            -1140, 960
        )
        assert exact.round_to(x) == x.numerator / x.denominator


def test_round_to_at_the_edges():
    assert exact.round_to(1 + Fraction(1, 2**8) + Fraction(1, 2**99), "bfloat16") == 1 + 2**-7
    assert exact.round_to(2.0**-134, "bfloat16") == 0
    assert exact.round_to(3 * 2.0**-134, "bfloat16") == 2.0**-132
    assert exact.round_to(2**1024 - 2**970) == math.inf
    assert exact.round_to(2**1024 - 2**970 - 1) == np.finfo(float).max
    assert exact.round_to(mpmath.ldexp(-1, 10**30)) == -math.inf
    assert repr(exact.round_to(mpmath.ldexp(-1, -(10**30)))) == "-0.0"
    assert math.isnan(exact.round_to(mpmath.nan, "float16"))


def test_sensitivities_beside_a_far_larger_one():
    got = exact.sensitivities("loss", LOSS, 500, y=0)  # K's is e^500, and r's is z
    assert float(got["r"]) == pytest.approx(500, rel=1e-4)
    assert float(got["K"]) == pytest.approx(math.exp(500), rel=1e-4)
    assert all(map(mpmath.isnan, exact.sensitivities("value", SIGMOID, math.nan).values()))


def test_the_cap_on_precision_raises(monkeypatch):
    first = certain.attempts(169)[:3]
    monkeypatch.setattr(certain, "attempts", lambda *_: first)
    with mpmath.workprec(2000):
        near_the_pole = -4 * mpmath.log(2)
    with pytest.raises(exact.PrecisionError, match="cap on working precision"):
        exact.value(lr.Light(E=0.75, harvest="always"), near_the_pole)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: exact.value(SIGMOID, 1, dps=10_001), "dps must be at most 10,000"),
        (lambda: exact.value(SIGMOID, 1, dps=0), "dps must be at least 1"),
        (lambda: exact.value(SIGMOID, "1e999999999"), "t is past the limits"),
        (lambda: exact.value(SIGMOID, "1e-2000"), "t is past the limits"),
        (lambda: exact.value(SIGMOID, "0." + "3" * 10**6), "t is past the limits"),
        (lambda: exact.value(SIGMOID, mpmath.ldexp(1, 10**30)), "t is past the limits"),
        (lambda: exact.value(SIGMOID, 2**5000), "t is past the limits"),
        (lambda: exact.value(SIGMOID, mpmath.pi), "t is an mpmath constant"),
        (lambda: exact.rounded("value", SIGMOID, [mpmath.e]), "t is an mpmath constant"),
        (lambda: exact.round_to(mpmath.pi), "number is an mpmath constant"),
        (lambda: exact.logistic_map(0.5, mpmath.e), "r is an mpmath constant"),
        (lambda: exact.value(SIGMOID, "one"), "t must be a number"),
        (lambda: exact.value(SIGMOID, "1/0"), "t must be a number"),
        (lambda: exact.value(SIGMOID, 1j), "t must be one real number"),
        (lambda: exact.value(SIGMOID, [1, [2, 3]]), "must be rectangular"),
        (lambda: exact.value("sigmoid", 1), "no twin of str"),
        (lambda: exact.value(LOSS, 1), "pass loss.curve"),
        (lambda: exact.loss(SIGMOID, 1, 1), "needs a loss"),
        (lambda: exact.loss(LOSS, 1, 2), "y must hold 0 and 1"),
        (lambda: exact.rounded("loss", LOSS, 1), "needs the label"),
        (lambda: exact.rounded("loss", LOSS, [1, 2], y=[0, 1, 1]), r"y has shape \(3,\)"),
        (lambda: exact.rounded("value", SIGMOID, np.array([1j])), "t must be one real number"),
        (lambda: exact.rounded("slope", SIGMOID, 1), "quantity must be one of"),
        (lambda: exact.rounded("gradient.N_0", SIGMOID, 1), "gradient.N_T"),
        (lambda: exact.rounded("value", SIGMOID, 1, "int8"), "dtype must be one of"),
        (lambda: exact.convergence_rate(SIGMOID, 9), "q=math.inf"),
        (lambda: exact.msy(lr.Definition1()), "pass a Light"),
        (lambda: exact.sustainable_yield(SIGMOID, -1), "E must be"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(lr.InputError, match=message):
        call()
