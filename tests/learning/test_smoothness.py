import math

import numpy as np
import pytest
from mpmath import mp
from pytest import approx
from scipy.optimize import minimize_scalar

import light_ref as lr

ALWAYS = lr.Light(r=2, E=0.5, K=0.9, T=1, N_T=0.1, q=2, harvest="always")
LOGISTIC = lr.LogMargin(lr.Light())


def growing(k=1, **curve):
    return lr.GrowingLoss(lr.GeneralizedLogistic(**curve), k)


def greatest_curvature(loss):
    """Located on a grid of difference quotients, then refined on the exact loss."""
    z, best = np.linspace(-60, 60, 24_001), 0
    for y in (0, 1):
        top = z[np.abs(np.gradient(loss.derivative(z, y), z)).argmax()]

        def curvature(x, y=y, top=top):
            with mp.workdps(20):
                return -abs(float(mp.diff(lambda z: lr.exact.loss(loss, z, y, mp.dps), top + x, 2)))

        found = minimize_scalar(curvature, bounds=(-0.01, 0.01), options={"xatol": 1e-9})
        best = max(best, -found.fun)
    return best


@pytest.mark.parametrize(
    "loss",
    [
        *(loss(ALWAYS) for loss in (lr.LogMargin, lr.Deficit, lr.CrossEntropy)),
        *(lr.Deficit(lr.Light(r=1.5, K=3, q=q)) for q in (0.02, 0.7, 1, 1e12, math.inf)),
        lr.Deficit(lr.Definition1(r=2, E=0.3, q=2, epsilon=0.7)),
        *(lr.CrossEntropy(lr.Light(r=3, K=K, q=q)) for K, q in ((1, 1), (1, 0.3), (0.99, 0.05))),
        growing(r=3, nu=2),
        *(growing(r=2, a=a, b=0.9, nu=nu) for a, nu in ((0.3, 0), (1e-9, 0), (0.1, 1), (0.2, 5))),
    ],
    ids=repr,
)
def test_beta_is_the_greatest_curvature(loss):
    assert lr.smoothness(loss) == approx(greatest_curvature(loss), rel=1e-12)


def test_the_extremes_of_nu_and_a():
    assert lr.smoothness(growing(a=1e-300)) == approx(0.25, rel=1e-12)
    assert lr.smoothness(lr.Deficit(lr.Light(q=1e-9))) == approx(0.25e-9, rel=1e-7, abs=0)


@pytest.mark.parametrize(
    ("loss", "message"),
    [
        (lr.LogMargin(lr.Light(E=0.1)), "jumps at T"),
        (lr.Deficit(lr.Light(E=0.1)), "jumps at T"),
        (lr.CrossEntropy(lr.Light(E=0.5)), "jumps at T"),  # constant from T on
        (lr.CrossEntropy(lr.Light(), clip=1e-7), "at the clip"),
        (lr.LogMargin(lr.Light(q=math.inf)), "Gompertz"),
        (lr.CrossEntropy(lr.Definition1()), "Gompertz"),
        (growing(nu=0), "Gompertz"),
        (growing(2), "for k > 1"),
    ],
)
def test_a_loss_without_one_says_why(loss, message):
    with pytest.raises(lr.NotSmoothError, match=f"no smoothness constant: .*{message}"):
        lr.safe_step(loss, [[1]])


def test_the_safe_step_by_hand():
    X = [[3, 0], [0, 1], [4, 0]]  # σ_max = 5
    assert lr.safe_step(LOGISTIC, X, reduction="sum", bias=False) == approx(8 / 25)
    assert lr.safe_step(LOGISTIC, X, bias=False) == approx(3 * 8 / 25)
    assert lr.safe_step(LOGISTIC, [[1], [1]]) == approx(2 * 8 / 4)
    assert lr.safe_step(LOGISTIC, [[0]], bias=False) == math.inf
    assert lr.safe_step(lr.CrossEntropy(lr.Light(K=0.5)), X) == math.inf  # a constant curve


def test_the_safe_step_is_sharp():
    X, y, start = [[1.0], [1.0]], [0, 1], lr.Network([[[1e-3]]], [[0.0]])
    for factor, falls in ((0.99, True), (1.01, False)):
        step = lr.SGD(factor * lr.safe_step(LOGISTIC, X))
        history = lr.train(X, y, LOGISTIC, init=start, optimizer=step, epochs=9).history
        assert (np.diff(history.loss) < 0).tolist() == [falls] * 8


def test_refusals():
    with pytest.raises(lr.InputError, match="loss must be one of the library's"):
        lr.smoothness(lr.Light())
    with pytest.raises(lr.InputError, match="reduction must be one of"):
        lr.safe_step(LOGISTIC, [[1]], reduction="max")


@pytest.mark.parametrize("a", [1e-300, 1e-100])
def test_the_narrow_peak_where_a_gompertz_curve_meets_its_floor(a):
    def slope(depth):  # P'/P where u = e^(−depth), and depth' = −depth
        return (1 - a) * depth / (a * mp.expm1(depth) + 1)

    def curvature(x):
        depth = mp.mpf(x) - math.log(a)
        return float(depth * mp.diff(slope, depth))

    with mp.workdps(30):
        found = minimize_scalar(curvature, bounds=(-3, 3), options={"xatol": 1e-9})
    assert lr.smoothness(growing(a=a, nu=0)) == approx(-found.fun, rel=1e-11)


@pytest.mark.filterwarnings("error")
def test_the_callers_error_settings_do_not_matter():
    loss = growing(a=0.1)
    with np.errstate(all="raise"):
        beta = lr.smoothness(loss)
    assert beta == lr.smoothness(loss)


def test_a_product_on_the_way_to_beta_may_overflow():
    """β = r² K/(6√3) for Deficit on a Verhulst curve."""
    loss = lr.Deficit(lr.Light(r=1e160, K=1e-100, N_T=1e-101))
    assert lr.smoothness(loss) == approx(1e220 / (6 * math.sqrt(3)), rel=1e-15)
    steep = lr.LogMargin(lr.Light(r=1e160))  # β = r²/4 overflows, and the step does not
    assert lr.safe_step(steep, [[1e-160]], bias=False) == approx(8, rel=1e-15)


def test_an_array_of_losses_gives_an_array():
    assert lr.smoothness(lr.LogMargin(lr.Light(r=[[2], [4]], q=[1, 2]))).tolist() == [
        [1, 2],
        [4, 8],
    ]


@pytest.mark.parametrize("kind", [lr.CrossEntropy, lr.LogMargin, lr.Deficit])
def test_on_paper_Bs_curve_it_is_the_largest_second_difference(kind):
    loss, z = kind(lr.GeneralizedLogistic(2, 0.1, 0.9, 0.3, 0.5)), np.arange(-9, 9, 1e-3)
    largest = max(abs(np.diff(loss(z, y), 2)).max() for y in (0, 1)) / 1e-6
    assert lr.smoothness(loss) == approx(largest, rel=1e-5)


def test_excess_has_none():
    with pytest.raises(lr.NotSmoothError, match="without bound"):
        lr.smoothness(lr.Excess(lr.Definition1(E=1)))
