"""Where one step of growing descent is paper B's printed update, and where it departs."""

import math

import numpy as np
import pytest
from scipy.special import expit, logit

import light_ref as lr
from light_ref.printed import B

MARGINS = [-2.0, -0.3, 0.0, 0.7, 2.5]


def ours(margin, r=2.0, a=0.0, b=1.0, P_0=0.3, nu=1.0, k=1):
    """The change in θ from one row, x = 1 with y = 1, at η = 1."""
    loss = lr.GrowingLoss(lr.GeneralizedLogistic(r=r, a=a, b=b, P_0=P_0, nu=nu), k)
    return -loss.step_size(1) * float(loss.derivative(margin, 1))


def printed(margin, r=2.0, a=0.0, b=1.0, P_0=0.3, nu=1.0, **options):
    theta = B.update([margin], [[1.0]], eta=1, r=r, a=a, b=b, P_0=P_0, q=nu, **options)
    return float(theta[0]) - margin


@pytest.mark.parametrize("k", [1, 2, 4])
@pytest.mark.parametrize(("r", "P_0"), [(0.5, 0.5), (2.0, 0.1), (3.9, 0.8)])
def test_they_agree_at_the_papers_parameters(r, P_0, k):
    for margin in MARGINS:
        assert ours(margin, r, P_0=P_0, k=k) == pytest.approx(printed(margin, r, P_0=P_0, k=k))


@pytest.mark.parametrize("nu", [0.25, 3.0])
def test_another_nu_changes_the_curve_but_not_the_printed_map(nu):
    for margin in MARGINS:
        u = (1 + (0.3**-nu - 1) * math.exp(-2 * margin)) ** (-1 / nu)
        ratio = printed(margin, nu=nu) / ours(margin, nu=nu)
        assert ratio == pytest.approx(nu * (1 - u) / (1 - u**nu))
        # Read as eq. 8, the map follows ν, and only that equation's missing minus is left.
        assert printed(margin, nu=nu, composing="eq8") == pytest.approx(-ours(margin, nu=nu))


def test_below_b_of_1_the_printed_step_grows_on_rows_that_are_already_right():
    assert printed(9, b=0.8) / printed(8, b=0.8) == pytest.approx(math.exp(2), rel=1e-4)
    assert ours(9, b=0.8) / ours(8, b=0.8) == pytest.approx(math.exp(-2), rel=1e-4)
    as_eq8 = [-printed(margin, b=0.8, composing="eq8") for margin in (8, 9)]
    assert as_eq8[0] == pytest.approx(as_eq8[1], rel=1e-4) and as_eq8[0] > 0.1


def test_above_a_of_0_the_printed_step_grows_on_rows_that_are_far_wrong():
    assert printed(-9, a=0.1) / printed(-8, a=0.1) == pytest.approx(math.exp(2), rel=1e-4)
    assert ours(-9, a=0.1) / ours(-8, a=0.1) == pytest.approx(math.exp(-2), rel=1e-4)
    as_eq8 = [-printed(margin, a=0.1, composing="eq8") for margin in (-8, -9)]
    assert as_eq8[0] == pytest.approx(as_eq8[1], rel=1e-4) and as_eq8[0] > 0.1


@pytest.mark.parametrize(("a", "b"), [(0.1, 1.0), (0.0, 0.8), (0.1, 0.8)])
def test_only_ours_follows_the_gradient_of_eq_10(a, b):
    def descent(u_0):
        """η_r times minus the slope of −ln ℓ, on the curve that starts at u_0."""
        u = expit(2 * np.array(MARGINS) + logit(u_0))
        return (b - a) * -math.log(u_0) * 2 * (b - a) * 2 * u * (1 - u) / (a + (b - a) * u)

    assert [ours(m, a=a, b=b) for m in MARGINS] == pytest.approx(descent((0.3 - a) / (b - a)))
    # The printed curve starts at P_0 + 2a, and is held to its own loss.
    ratio = [printed(m, a=a, b=b) for m in MARGINS] / descent((0.3 + a) / (b - a))
    assert ratio.max() > 2 * ratio.min() > 0
