"""Which formulas a curve is given, and when they are run on Wide numbers.

A slip here costs time, or keeps curves from stacking, before it costs a digit.
"""

import math
import sys

import numpy as np
import pytest

import light_ref as lr
from light_ref import exact
from light_ref.conformance import needed_constant
from light_ref.curves import shape_gradient
from light_ref.curves.point import Verhulst
from light_ref.curves.stack import Stack
from light_ref.curves.wide import Wide
from validation.accuracy import points, quantities

initial = lr.Light.from_initial
CURVES = [
    lr.Light(),
    lr.Light(N_T=1),
    lr.Light(K=0.5, N_T=0.01),
    lr.Light(K=1.5, q=2),
    lr.Light(K=2, E=0.5, N_T=0.75),
    lr.Light(K=2, E=0.5, N_T=1),
    lr.Light(K=1.5, E=0.5, N_T=0.01, q=math.inf),
    lr.Light(K=1.5, E=0.25),
    lr.Light(r=4, E=4, N_T=0.01, q=0.5),
    lr.Light(E=0.75, harvest="always"),
    lr.Light(E=0.25, harvest="always"),
    initial(E=0.25, T=0.5),
    initial(E=0.25, T=-0.5),
    initial(T=-0.5),
]


@pytest.mark.parametrize("curve", CURVES, ids=repr)
def test_a_form_says_what_is_true_of_its_curve(curve):
    form, far = curve.pieces.form, [-1e3, curve.T, 1e3]
    N = exact.rounded("value", curve, far)
    assert form.unit == (curve.K == 1)
    assert form.bounded == (curve.K <= 1 and (N <= 1).all())
    assert form.topped == (curve.K > 1 and N[1] < N[2] <= 1)
    assert form.remote == (curve.q != 1 and curve.N_T < curve.K / 6)
    assert form.harvested == (curve.E > 0)
    assert form.backward == (curve.E > 0 and (curve.harvest == "always" or curve.T < 0))


def test_the_papers_grid_makes_one_stack_for_V_and_one_for_G():
    assert len({curve.pieces.kind() for curve in [*points.grid(), lr.Light(r=4, E=4)]}) == 2


@pytest.mark.parametrize("harvest", ["after", "always"])
@pytest.mark.parametrize("T", [-3, -0.5, 0, 0.5, 3])
def test_a_harvested_time_is_measured_from_the_nearer_of_T_and_zero(T, harvest):
    pieces, changes = initial(N_0=0.1, E=0.25, T=T, harvest=harvest).pieces.segments
    for t in T * np.array([0.01, 0.45, 0.55, 0.99]):
        piece = pieces[np.searchsorted(changes, t)]
        harvested = t > T or harvest == "always"
        assert piece.start == (T if harvested and abs(t - T) < abs(t) else 0)
    assert len(pieces) == 2 + (T < 0)


@pytest.fixture
def widened(monkeypatch):
    """How many times each pass on Wide numbers was given."""
    sizes, time = [], Wide.time
    monkeypatch.setattr(Wide, "time", lambda t: sizes.append(np.size(t)) or time(t))
    return sizes


@pytest.mark.parametrize(
    "curve",
    [
        lr.Light(r=4, E=4, T=0.1),
        lr.Light(r=2, E=0.3, K=0.9, N_T=0.01, q=3),
        lr.Light(r=2, E=0.3, N_T=0.2, q=0.7, harvest="always"),
        lr.Light(r=2, E=0.3, N_T=0.2, q=math.inf),
        initial(N_0=0.2, r=2, E=0.3, T=0.5),
        lr.Definition1(E=0.3, q=2),
    ],
    ids=repr,
)
def test_ordinary_times_stay_in_float64(widened, curve):
    for t in np.linspace(-2, 6, 17), np.float64(0.3):
        assert list(quantities.results(curve, t))
    assert not widened


def test_only_the_tails_are_widened(widened):
    t = np.array([-1e4, -40, 0, 3, 43, 400, np.inf])
    lr.Light(r=4, E=1, T=3).log(t)
    lr.Light(r=0.125, T=-1e3).log(t)
    lr.Light(r=4, E=4).log(t)
    assert widened == [4, 3, 2]


def test_a_gompertz_curve_underflows_without_a_wide_pass(widened):
    curve, t = lr.Light(q=math.inf), np.array([-100, -7.5, -6.95, -6.9, 0])
    np.testing.assert_allclose(curve(t), exact.rounded("value", curve, t), 1e-12, 1e-323)
    assert not widened


def test_the_constants_that_were_cached_cannot_go_stale():
    pieces = lr.Light().pieces
    for frozen, name in (pieces, "after"), (pieces.after, "r"):
        with pytest.raises(AttributeError):
            setattr(frozen, name, None)


def test_a_curve_without_a_kink_looks_up_no_piece(monkeypatch):
    monkeypatch.delattr(Stack, "_index")
    assert lr.Light(E=0.25, harvest="always")([0, 50]) == pytest.approx([0.5, 0.75])


def test_a_stack_needs_the_terms_that_any_of_its_curves_needs():
    curves = lr.Light(), lr.Light(r=4, E=4)
    found = Stack([curve.pieces for curve in curves])(Verhulst.value, np.full((2, 1), 2.0))
    assert found[:, 0] == pytest.approx([1 / (1 + math.exp(-2)), 0.1])


@pytest.mark.parametrize("r", [sys.float_info.min, sys.float_info.max])
def test_a_constant_at_the_end_of_the_range_stays_in_float64(widened, r):
    assert lr.Light(r=r)(0) == 0.5
    assert not widened


def test_the_quadrature_is_spent_only_where_the_closed_forms_cancel(monkeypatch):
    monkeypatch.delattr(shape_gradient, "_as_divergence")
    for curve, t in (
        (lr.Light(r=1, E=0.01, N_T=0.01), [-3, -0.1, 0.1, 0.5]),  # growth outruns harvesting
        (lr.Light(r=1, E=0.5, N_T=1, q=2), [4.5, 9]),  # too long for it
        (lr.Light(r=1e-3, E=2, N_T=1, q=0.5), [2.1, 9]),
    ):
        assert (
            needed_constant("gradient.nu", curve, t, curve.parameter_gradient(t)["nu"]).max() <= 2
        )
