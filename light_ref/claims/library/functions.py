"""The library's closed forms for a curve, against its differential equation."""

import math
import sys
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from mpmath import mp

from ... import exact
from ...curves import Definition1, GeneralizedLogistic, Light
from ..claim import Cases, Claim, Topic
from ..evidence import Evidence, Number, equal
from ..truth.curves import equation, integrated, of_the_value, textbook, true_gradient
from ..truth.population import FIGURE_G, FIGURE_V, GENERIC_G, GENERIC_V, GOMPERTZ
from ..truth.routes import far
from .twins import FLOAT64, Twin, twin_claims

VALUES = Topic("library", "Curves, their logarithms and their slopes")
GRADIENTS = Topic("library", "Gradients in the parameters, and the far tails")

_V = GENERIC_V
CURVES: dict[str, Any] = {
    "figure 3, V": FIGURE_V.light(),
    "figure 3, G": FIGURE_G.light(),
    "falling, q = 3": _V.but(q=3).light(),
    "falling, G": GENERIC_G.light(),
    "E = r": _V.but(E=_V.r).light(),
    "E beside r": _V.but(E=_V.r + 1e-9).light(),
    "νE > r": _V.but(q=0.5).light(),
    "q = 1e9": _V.but(q=1e9).light(),
    "K = 3": Light(r=0.5, E=0.125, K=3, T=1, N_T=0.125, q=2),
    "always harvested": _V.but(q=0.75, N_T=0.125).light("always"),
    "from N_0": Light.from_initial(0.25, r=0.75, E=0.25, K=0.875, T=0.5, q=2),
    "from N_0, always, G": Light.from_initial(0.25, 0.75, 0.25, 0.875, -0.5, GOMPERTZ, "always"),
    "Definition 1": Definition1(r=0.75, E=0.125, K=0.875, T=0.5, N_T=0.25, q=2),
    "Definition 1, falling": Definition1(0.75, 0.625, 0.875, 0.5, 0.5, 1, epsilon=0.375),
}

GENERALIZED = (
    GeneralizedLogistic(r=1.5, a=0, b=1, P_0=0.375, nu=1),
    GeneralizedLogistic(r=1.5, a=0.125, b=0.75, P_0=0.25, nu=0.5),
    GeneralizedLogistic(r=0.75, a=0.125, b=0.75, P_0=0.5, nu=0),
)

# Points at which the library changes to another form of its formula.
_CORNERS: dict[str, tuple[Any, float]] = {
    "near a pole": (Light(r=0.5, E=1, K=0.125, N_T=0.1, q=0.5, harvest="always"), -0.625),
    "harvested before 0": (Light.from_initial(0.25, r=0.75, E=0.25, T=-0.5, q=2), -0.25),
    "harvested before 0, later": (Light.from_initial(0.25, r=0.75, E=0.25, T=-0.5, q=2), 1.0),
    "harvested before T": (Light.from_initial(0.25, 0.75, 0.25, 0.875, 0.5, 3, "always"), 0.125),
    "from N_0, no harvest": (Light.from_initial(0.25, r=0.75, T=0.5, q=2), 1.0),
    "from N_0, at T = 0": (Light.from_initial(0.25, r=0.75, E=0.25, q=2), 0.0),
    "Definition 1 with ε, G": (Definition1(0.75, 0.25, 0.875, 0.5, 0.5, GOMPERTZ, 0.375), 0.5),
    "soon after T, q = 1/2": (Light(r=0.5, E=0.25, N_T=0.25, q=0.5), 1.0),
    "nearly exponential": (Light(r=0.5, E=0.25, N_T=0.25, q=0.125), 1.0),
    "harvest outruns growth": (Light(r=0.0625, E=2, N_T=0.75, q=2), 1.0),
}

# Where N, 1 − N or an intermediate result leaves the range or the precision of a float.
_TAILS: list[tuple[Any, float]] = [
    *((Light(), t) for t in (-800.0, -600.0, -40.0, 40.0, 600.0)),
    *((Light(r=2, E=0.5, N_T=0.25, q=q), t) for q in (0.5, 4) for t in (-400.0, -16.0, 16.0)),
    *((Light(E=2, N_T=0.25), t) for t in (32.0, 600.0, 800.0)),
    *((Light(N_T=0.25, q=GOMPERTZ), t) for t in (-64.0, -4.0, 40.0)),
    (Light(r=1e-9, E=2, N_T=0.75, q=2), 1.0),  # the harvest all but hides the growth
    (Light(N_T=1e-12, q=1 / 64), 2.0),
    (Light(E=2**-13, N_T=1e-12, q=1 / 64), 1778.0),  # where that curve at last bends
    (Light(K=0.5, N_T=1e-12, q=2), 8.0),
    (Light(r=2, E=1, K=2, N_T=0.25), 16.0),  # N* is 1, though K is not
    (Light.from_initial(0.25, r=2, E=0.5, T=0.5, q=2), 4.0),
]


def _points() -> Iterator[tuple[str, Any, float]]:
    for name, curve in CURVES.items():
        for tau in (-1, 0, 2):
            yield f"{name}, t = T{tau:+}".removesuffix("+0"), curve, curve.T + tau
    for name, (curve, t) in _CORNERS.items():
        yield name, curve, t


def _quantity(name: str, formula: str, proof: str) -> tuple[Claim, ...]:
    def check(twin: Twin) -> Cases:
        for case, curve, t in _points():
            truth = of_the_value(curve, t, integrated(curve, t))[name]
            yield twin.equal(case, twin(name, curve, t), truth)

    check.__doc__ = f"`{name}` is {formula}, where N solves the curve's differential equation."
    return twin_claims(VALUES, name, route="ODE integration", proof=proof)(check)


@VALUES.claim("model.solution", "every q", route="ODE integration", proof="solution")
def solution() -> Cases:
    """With ν = 1/q, (K/N)^ν obeys a linear equation. It relaxes to r/(r − νE) at the rate r − νE,
    and grows linearly if that rate is 0.
    """
    for p in (*(_V.but(q=q) for q in (0.5, 0.75, 1, 3, GOMPERTZ)), _V.but(q=0.5, E=0.625)):
        for t in (p.T - 0.25, p.T + 2):
            yield equal(f"{p}, t = {t}", p.solved(t), p.at(t, "always"))


quantities = (
    *_quantity("value", "N(t)", "solution"),
    *_quantity("log", "ln N(t)", "solution"),
    *_quantity("log_complement", "ln(1 − N(t))", "solution"),
    *_quantity("derivative", "N'(t)", "slopes"),
    *_quantity("log_derivative", "N'(t)/N(t)", "slopes"),
    *_quantity("second_derivative", "N''(t)", "slopes"),
)


@twin_claims(VALUES, "generalized", route="ODE integration", proof="generalized")
def generalized(twin: Twin) -> Cases:
    """`GeneralizedLogistic`, with its logarithm and derivatives, solves B eq. 4 from P(0) = P₀."""
    for curve in GENERALIZED:
        for t in (-0.5, 1.0):
            case = f"{equation(curve, t)}, t = {t:g}"
            for name, truth in of_the_value(curve, t, integrated(curve, t)).items():
                yield twin.equal(f"{case}: {name}", twin(name, curve, t), truth)
            got = twin("parameter_gradient", curve, t)
            for name, truth in true_gradient(curve, t, mp.dps).items():
                yield twin.equal(f"{case}: ∂/∂{name}", got[name], truth)


@twin_claims(GRADIENTS, "parameter_gradient", route="numerical differentiation", proof="gradients")
def parameter_gradient(twin: Twin) -> Cases:
    """`parameter_gradient` is the derivative of N(t) in r, E, K, T, the anchor, ν and ε."""
    for case, curve, t in _points():
        N, got = integrated(curve, t), twin("parameter_gradient", curve, t)
        yield equal(f"{case}: the formula that is differentiated", textbook(curve, t), N)
        for name, truth in true_gradient(curve, t, mp.dps).items():
            # Some entries are 0, at T or before it.
            yield twin.equal(f"{case}: ∂/∂{name}", got[name], truth, scale=N / 1000)


@lru_cache(maxsize=64)
def _in_the_tail(curve: Any, t: float, dps: int) -> dict[str, Number]:
    lost = abs(curve.r * t + curve.nu * mp.log(curve.N_T))  # to cancellation, as a power of e
    with mp.extraprec(int(1.5 * lost) + 64):
        gradient = true_gradient(curve, t, mp.dps)
        return of_the_value(curve, t, textbook(curve, t)) | gradient


def _within_the_rule(case: str, got: float, truth: Number, responses: Any) -> Evidence:
    """The error rule with C = 2, and stricter: its sum runs over t, r and E alone."""
    total = abs(truth) + sum(abs(responses[x]) for x in ("t", "r", "E"))
    allowance = 2 * sys.float_info.epsilon * total + sys.float_info.min
    size = max(abs(truth), sys.float_info.min / sys.float_info.epsilon)  # a float may underflow
    return equal(case, got, truth, allowance / size, size)


@twin_claims(GRADIENTS, "tails", route="the checked solution")
def tails(twin: Twin) -> Cases:
    """Each of those stays right far out, where N or 1 − N is lost to rounding or underflow."""
    for curve, t in _TAILS:
        gradient = twin("parameter_gradient", curve, t)
        for name, truth in _in_the_tail(curve, t, mp.dps).items():
            got = gradient[name] if name in gradient else twin(name, curve, t)
            case = f"{equation(curve, curve.T)}, t = {t:g}: {'∂/∂' * (name in gradient)}{name}"
            if twin is FLOAT64:
                quantity = f"gradient.{name}" if name in gradient else name
                yield _within_the_rule(case, got, truth, exact.sensitivities(quantity, curve, t))
            else:
                yield equal(case, got, truth)


@VALUES.claim("exact.rounded", "the library", route="ODE integration")
def rounded() -> Cases:
    """`exact.rounded` gives the float nearest to the true value."""
    for case, curve, t in _points():
        truth = integrated(curve, t)
        for dtype, bits in (("float64", 53), ("float32", 24), ("float16", 11), ("bfloat16", 8)):
            got = float(exact.rounded("value", curve, t, dtype))
            yield equal(f"{case}, {dtype}", got, mp.fadd(truth, 0, prec=bits), tolerance=0)


@VALUES.claim("float64.bounds", "the library", route="root finding, quadrature")
def bounds() -> Cases:
    """`limit`, `supremum` and `above` give where a curve ends, its peak, and when it passes a
    level.
    """
    for name, curve in CURVES.items():
        before, after = equation(curve, curve.T - 1), equation(curve, curve.T)
        yield FLOAT64.equal(f"{name}: limit", curve.limit, after.settled(), scale=1 / far())
        yield FLOAT64.equal(f"{name}: N(∞)", curve(math.inf), after.settled(), scale=1 / far())
        if before.slope(before.N_T) > 0:
            yield FLOAT64.equal(
                f"{name}: supremum", curve.supremum, max(after.N_T, after.settled())
            )
    for name in ("figure 3, V", "falling, q = 3", "E = r"):
        curve = CURVES[name]
        rising, after = curve.increasing, equation(curve, curve.T)
        laws = (after,) if rising else (after.but(E=0), after)
        for end, law in zip(curve.above(0.5625), laws, strict=False):
            time = law.T + mp.quad(lambda N, law=law: 1 / law.slope(N), [law.N_T, 0.5625])
            yield FLOAT64.equal(f"{name}: the time at 0.5625", end, time)
