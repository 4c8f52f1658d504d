"""The numerical routes, on problems from outside the papers."""

import pytest
from mpmath import mp, mpf

from light_ref.claims.truth.routes import integrate, maximise, root, roots


@pytest.fixture(autouse=True)
def forty_digits():
    with mp.workdps(40):
        yield


@pytest.mark.parametrize("t", [0, 0.001, 0.75, -0.25])
def test_integration_gives_the_tangent(t):
    found = integrate(lambda y: 1 + y * y, mp.tan(0.5), t)
    assert abs(found / mp.tan(mpf(0.5) + t) - 1) < 1e-34


def test_integration_stops_at_a_pole():
    with mp.workdps(15), pytest.raises(ArithmeticError, match="pole"):
        integrate(lambda y: y * y, 1, 1.5)


def test_roots_and_peaks():
    assert abs(root(mp.cos, 1, 2) - mp.pi / 2) < 1e-38
    assert abs(maximise(lambda x: x * mp.exp(-3 * x), 0, 2) - mpf(1) / 3) < 1e-38
    found = roots(mp.sin, range(-1, 8))
    assert [abs(x - k * mp.pi) < 1e-38 for k, x in enumerate(found)] == [True] * 3


def test_a_bracket_must_hold_what_is_sought():
    with pytest.raises(ArithmeticError, match="no sign change"):
        root(mp.cos, 0, 1)
    with pytest.raises(ArithmeticError, match="no peak"):
        maximise(mp.cos, 2, 4)  # a trough
