import math
from fractions import Fraction

import mpmath
import pytest

import light_ref as lr
from light_ref import exact
from light_ref.conformance import needed_constant
from light_ref.curves import quota_equilibria

SHAPES = [0.01, 0.5, 1, 3, 1e12, math.inf]


@pytest.mark.parametrize("q", SHAPES)
@pytest.mark.parametrize("E", [0, 0.004, 0.45, 0.9 - 1e-16, 0.9, 2.7, 600])
def test_equilibria_and_yields_need_a_constant_of_at_most_2(q, E):
    curve = lr.Light(r=0.9, E=E, K=7, q=q)
    assert [point.stable for point in curve.equilibria()] == [s for _, s in exact.equilibria(curve)]
    assert curve.equilibria()[-1].N == curve.equilibrium() == curve.limit
    assert curve.sustainable_yield() == curve.replace(E=1).sustainable_yield(E)
    assert curve.equilibrium() == curve.replace(E=1).equilibrium(E)
    results = {"equilibrium": curve.equilibrium(), "sustainable_yield": curve.sustainable_yield()}
    results |= {f"msy.{name}": x for name, x in curve.msy()._asdict().items()}
    for quantity, got in results.items():
        assert needed_constant(quantity, curve, E, got) <= 2, quantity


@pytest.mark.parametrize("q", [0.1, 1 / 3, 0.7, 3.3])
def test_extinction_is_decided_exactly_beside_E_equal_to_qr(q):
    nearest = q * 0.9
    for E in math.nextafter(nearest, 0), nearest, math.nextafter(nearest, 9):
        survives = Fraction(E) < Fraction(q) * Fraction(0.9)
        assert len(lr.Light(r=0.9, E=E, q=q).equilibria()) == 1 + survives


def test_the_predefined_strategy():
    assert lr.Light.predefined(8) == lr.Light(r=8, E=4)
    others = {"K": 2, "T": 3, "N_T": 0.1, "q": math.inf, "harvest": "always"}
    assert lr.Light.predefined(8, **others) == lr.Light(r=8, E=8, **others)


@pytest.mark.parametrize("q", SHAPES)
@pytest.mark.parametrize("share", [1e-30, 0.3, 1 - 1e-9])
def test_a_quota_below_the_maximum_has_two_equilibria(q, share):
    curve = lr.Light(r=0.9, E=5, K=7, q=q)
    H = share * curve.msy().H
    lower, upper = quota_equilibria(curve, H)
    assert lower.N < curve.msy().N < upper.N
    assert (lower.stable, upper.stable) == (False, True)

    def surplus(N):
        y = mpmath.log(N / 7)
        return -0.9 * N * (y if q == math.inf else q * mpmath.expm1(y / q)) - H

    with mpmath.workdps(80):
        for N in lower.N, upper.N:  # the root is within half an ulp
            ends = [(N + mpmath.mpf(math.nextafter(N, side))) / 2 for side in (0, math.inf)]
            assert surplus(ends[0]) * surplus(ends[1]) < 0


def test_the_fold_of_a_quota():
    curve = lr.Light(r=2, K=3)
    assert quota_equilibria(curve, 0) == ((3, True),)
    assert quota_equilibria(curve, 1.5) == ((1.5, False),)
    assert quota_equilibria(curve, math.nextafter(1.5, 2)) == ()


def test_refusals():
    with pytest.raises(lr.InputError, match=r"^H must be at least 0"):
        quota_equilibria(lr.Light(), -1)
    with pytest.raises(lr.InputError, match=r"^curve must be a Light, not Definition1"):
        quota_equilibria(lr.Definition1(), 0.1)
    with pytest.raises(lr.InputError, match=r"^E must be at least 0"):
        lr.Light().sustainable_yield(-1)
