"""The proofs. Each takes the table of formulas, shows them true, and ties them to the code.

A solution is shown to obey the differential equation and its start, which only one function does.
Each identity holds wherever its two sides are defined.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from mpmath import mpf
from sympy import Function, LambertW, Symbol, exp, limit, log, oo, symbols

from ... import exact
from ...curves import Definition1, GeneralizedLogistic, Light
from ...learning import CrossEntropy, Deficit, Excess, LogMargin
from ...printed import A, B
from ..claim import Cases
from ..evidence import Evidence
from .formulas import (
    N_T,
    P_0,
    REGIMES,
    E,
    K,
    L,
    T,
    a,
    b,
    c,
    epsilon,
    formulas,
    ln_q,
    nu,
    per_head,
    r,
    t,
    x,
)
from .steps import POINT, identity, positive, tie, value

Formulas = dict[Any, Any]
PROOFS: dict[str, Callable[[Formulas], Cases]] = {}

_SHAPES = {"ν > 0": nu, "ν = 0": 0}
_ANY, _CRITICAL, _GOMPERTZ = REGIMES
_C = ln_q(-L) + E / r
_UP, _DOWN = symbols("p m", positive=True)


def prove(name: str) -> tuple[Evidence, ...]:
    return tuple(PROOFS[name](formulas()))


def _proof(function: Callable[[Formulas], Cases]) -> Callable[[Formulas], Cases]:
    PROOFS[function.__name__] = function
    return function


def _parameters(regime: dict[Any, Any]) -> dict[str, Any]:
    """`POINT`, moved into a regime, as the library takes it."""
    r_, E_, K_, T_, N_T_, nu_ = (float(value(regime.get(s, s))) for s in (r, E, K, T, N_T, nu))
    return {"r": r_, "E": E_, "K": K_, "T": T_, "N_T": N_T_, "q": 1 / nu_ if nu_ else math.inf}


def _tied(case: str, quantity: Any, curve: Any, formula: Any, key: Any = None) -> Cases:
    """On both sides of T. A `Light` is not harvested before it."""

    def code(time: float, dps: int) -> Any:
        found = quantity(curve, time, dps=dps)
        return found if key is None else found[key]

    yield tie(case, partial(code, POINT["t"]), formula)
    if not isinstance(curve, Light):
        yield tie(f"{case}, t = −1", partial(code, -1.0), formula, t=-1)
    elif curve.r * curve.q != curve.E and key != "E":
        yield tie(f"{case}, before T", partial(code, -1.0), formula, t=-1, E=0)


def _solves(case: str, log_N: Any, regime: dict[Any, Any]) -> Cases:
    equation = per_head(log_N, regime.get(nu, nu)).subs(E, regime.get(E, E))
    yield identity(f"{case}: it obeys the equation", log_N.diff(t), equation)
    yield identity(f"{case}: N(T) = N_T", log_N.subs(t, T), log(N_T))


@_proof
def solution(F: Formulas) -> Cases:
    for name, regime in REGIMES.items():
        log_N, curve = F["log", name], Light(**_parameters(regime))
        yield from _solves(name, log_N, regime)
        yield from _tied(f"{name}: value", exact.value, curve, exp(log_N))
        yield from _tied(f"{name}: log", exact.log, curve, log_N)
        complement = log(1 - exp(log_N))
        yield from _tied(f"{name}: log_complement", exact.log_complement, curve, complement)


@_proof
def slopes(F: Formulas) -> Cases:
    for name, regime in REGIMES.items():
        log_N, first, second = (F[quantity, name] for quantity in ("log", "N′/N", "N″/N"))
        yield identity(f"{name}: N′/N", first, log_N.diff(t))
        yield identity(f"{name}: N″/N", second, first.diff(t) + first**2)
        for quantity, formula in (
            (exact.log_derivative, first),
            (exact.derivative, exp(log_N) * first),
            (exact.second_derivative, exp(log_N) * second),
        ):
            curve = Light(**_parameters(regime))
            yield from _tied(f"{name}: {quantity.__name__}", quantity, curve, formula)


@_proof
def gradients(F: Formulas) -> Cases:
    """S = ∂ ln N/∂p obeys the equation differentiated in p, also where a regime fixes p."""
    for name, regime in REGIMES.items():
        log_N, curve = F["log", name], Light(**_parameters(regime))

        def along(partial_derivative: Any, log_N: Any = log_N, regime: Any = regime) -> Any:
            if nu in regime:
                return limit(partial_derivative, nu, 0).subs(x, log_N)
            return partial_derivative.subs(regime).subs(x, log_N)

        starts = {N_T: 1 / N_T, T: -along(per_head(x)).subs(t, T)}
        for p in (r, E, K, T, N_T, nu):
            S, case = F[str(p), name], f"{name}: ∂/∂{p}"
            varied = along(per_head(x).diff(x)) * S + along(per_head(x).diff(p))
            yield identity(f"{case} obeys the varied equation", S.diff(t), varied)
            yield identity(f"{case} at T", S.subs(t, T), starts.get(p, 0))
            yield from _tied(case, exact.parameter_gradient, curve, exp(log_N) * S, str(p))
    # The other curves are explicit in their parameters, so SymPy's derivative is the formula.
    ell = F["A eq. 9"].subs(c, _C)
    nine = Definition1(**_parameters({}), epsilon=POINT["epsilon"])
    for p in (r, E, K, T, N_T, nu, epsilon):
        yield from _tied(f"eq. 9: ∂/∂{p}", exact.parameter_gradient, nine, ell.diff(p), str(p))
    free = F["log", _ANY].subs(E, 0).subs(T, 0).subs(N_T, P_0).subs(t, T)  # N(0) = P_0, at T > 0
    N = exp(F["log", _ANY].subs(N_T, exp(free)))
    given = _parameters({T: 0.5})
    anchored = Light.from_initial(POINT["P_0"], **{k: v for k, v in given.items() if k != "N_T"})
    for p in (r, E, K, T, P_0, nu):
        key = "N_0" if p == P_0 else str(p)
        code = partial(_entry, key, exact.parameter_gradient, anchored, POINT["t"])
        yield tie(f"from N_0: ∂/∂{key}", code, N.diff(p), T=0.5)


def _entry(key: Any, quantity: Any, *arguments: Any, dps: int) -> Any:
    return quantity(*arguments, dps=dps)[key]


@_proof
def loss_slopes(F: Formulas) -> Cases:
    """First for any curve ℓ and limit, and then tied on curves whose slopes are proved."""
    ell, end = Function("ell")(t), K
    slope, light = ell.diff(t), (Light(**_parameters({})), exp(F["log", _ANY]))
    nine = _parameters({E: 2}) | {"epsilon": POINT["epsilon"]}
    falling = Definition1(**nine), F["A eq. 9"].subs(c, _C.subs(E, 2))
    for make, y, loss, formula, (curve, N) in (
        (CrossEntropy, 1, -log(ell), -slope / ell, light),
        (CrossEntropy, -1, -log(1 - ell), slope / (1 - ell), light),
        (LogMargin, 1, -log(ell / end), -slope / ell, light),
        (Deficit, 1, end - ell, -slope, light),
        (Excess, 1, ell - end, slope, falling),
    ):
        case = f"{make.__name__}, y = {y}"
        plain = {slope: _UP, ell: _DOWN}
        yield identity(case, formula.xreplace(plain), loss.diff(t).xreplace(plain))
        code = partial(exact.loss_derivative, make(curve), POINT["t"], y)
        yield tie(case, code, formula.subs(ell, N).doit())


@_proof
def equilibria(F: Formulas) -> Cases:
    for name, n in _SHAPES.items():
        rate, level = per_head(x, n), F["equilibrium", n]
        yield identity(f"{name}: N* is an equilibrium", rate.subs(x, level), 0)
        yield positive(f"{name}: N′/N falls with N, so N* is alone and attracts", -rate.diff(x))
        yield identity(f"{name}: it does so at r − νE", -rate.diff(x).subs(x, level), r - n * E)
        curve = Light(**_parameters({nu: n}))
        yield tie(f"{name}: N*", partial(exact.equilibrium, curve), exp(level))
    beyond = r / nu + Symbol("m", nonnegative=True)
    yield positive("νE ≥ r: every population falls", -per_head(x).subs(E, beyond))


@_proof
def yields(F: Formulas) -> Cases:
    """At an equilibrium the yield is the growth, so the best yield is the greatest growth."""
    for name, n in _SHAPES.items():
        growth = exp(x) * per_head(x, n).subs(E, 0)
        marginal = (growth.diff(x) / exp(x)).expand()  # d growth/dN
        best_E, best_N, level = F["best E", n], F["best N", n], F["equilibrium", n]
        yield positive(f"{name}: the growth is concave in N", -marginal.diff(x))
        yield identity(f"{name}: it peaks at N*", marginal.subs(x, best_N), 0)
        yield identity(f"{name}: E* holds N there", per_head(best_N, n).subs(E, best_E), 0)
        curve = Light(**_parameters({nu: n}))
        for index, formula in enumerate((best_E, exp(best_N), best_E * exp(best_N))):
            yield tie(f"{name}: {'ENH'[index]}*", partial(_entry, index, exact.msy, curve), formula)
        yield tie(f"{name}: the yield", partial(exact.sustainable_yield, curve), E * exp(level))


def _printed(formula: Any, *names: str, dps: int) -> Any:
    return formula(value(t), **{name: value(Symbol(name)) for name in names})


@_proof
def printed_solutions(F: Formulas) -> Cases:
    N = F["A eq. 6"]
    yield identity("eq. 6 obeys eq. 5", N.diff(t), r * N * (1 - N / K) - E * N)
    yield identity("eq. 6: N(T) = N_T", N.subs(t, T), N_T)
    yield identity("eq. 6 as E → r", limit(N, E, r), exp(F["log", _CRITICAL].subs(nu, 1)))
    yield from _solves("eq. 8", F["A eq. 8"], {nu: 0})
    for formula, proved in ((A.eq6, N), (A.eq8, exp(F["A eq. 8"]))):
        code = partial(_printed, formula, "r", "E", "K", "T", "N_T")
        yield tie(f"printed.A.{formula.__name__}", code, proved)


@_proof
def appendix(F: Formulas) -> Cases:
    yield identity("eq. 13, corrected, is eq. 6", F["A eq. 13"], F["A eq. 6"])
    yield identity("eq. 14, corrected, is eq. 8", F["A eq. 14"], F["A eq. 8"])
    yield from _tied("eq. 13", exact.value, Light(**_parameters({nu: 1})), F["A eq. 13"])
    yield from _tied("eq. 14", exact.value, Light(**_parameters({nu: 0})), exp(F["A eq. 14"]))


def _tied_to_definition1(quantity: Any, formula: Any) -> Cases:
    curve = Definition1(**_parameters({}), epsilon=POINT["epsilon"])
    yield from _tied(quantity.__name__, quantity, curve, formula.subs(c, _C))


@_proof
def definition1(F: Formulas) -> Cases:
    ell, slope = F["A eq. 9"], F["A eq. 11"]
    yield identity("eq. 11, corrected, is the slope", slope, ell.diff(t))
    yield identity("eq. 9 obeys Gompertz's law", slope, r * ell * log(epsilon * K / ell))
    limiting = {c: limit(ln_q(-L), nu, 0) + E / r, epsilon: exp(-E / r)}
    yield identity("as q → ∞ it is eq. 8", ell.subs(limiting), exp(F["A eq. 8"]))
    yield from _tied_to_definition1(exact.value, ell)
    yield from _tied_to_definition1(exact.derivative, slope)


@_proof
def assumption2(F: Formulas) -> Cases:
    ell, curvature = F["A eq. 9"], F["curvature of eq. 9"]
    yield positive("the slope has the sign of −c", -ell.diff(t) / c)
    yield identity("the limit is εK", limit(ell, t, oo), epsilon * K)
    yield identity("the curvature", curvature, ell.diff(t, 2))
    v = c * exp(-r * (t - T))
    factors = epsilon * K * r**2 * v * (1 + v) * exp(v)
    yield identity("it is εKr²v (1 + v) e^v, with v = c e^(−r(t−T))", curvature, factors)
    yield from _tied_to_definition1(exact.second_derivative, curvature)


@_proof
def rate(F: Formulas) -> Cases:
    """W₀(z) is the W ≥ −1 with W e^W = z. So t is put as a function of W, which has c's sign."""
    f, g = F["f"], F["g"]
    slope = F["A eq. 11"].subs(epsilon, exp(-E / r))
    yield identity("the slope is −Krc e^(−f)", slope, -K * r * c * exp(-f))
    (lambert,) = g.atoms(LambertW)
    for name, sign in (("c > 0", 1), ("c < 0", -1)):
        W = sign * _DOWN
        put = {c: sign * _UP, t: _UP * exp(E / r - W) / _DOWN}
        yield identity(f"{name}: W₀'s argument", lambert.args[0].subs(put), W * exp(W))
        at = g.subs(lambert, W).subs(put).expand()
        f_here = f.subs(c, put[c])
        yield identity(f"{name}: f(g) = ln t", f_here.subs(t, at), log(put[t]).expand())
        yield identity(f"{name}: f′(g) = r(1 + W₀) ≥ 0", f_here.diff(t).subs(t, at), r * (1 + W))
    yield identity("c = 0: f(g) = ln t", f.subs(t, g.subs(t, _UP)).subs(c, 0), log(_UP))
    for name, formula, sign in (("g", g, -1), ("the printed g", F["A eq. 12"], 1)):
        rest = limit((formula - log(t) / r).expand().subs(t, 1 / _DOWN), _DOWN, 0)
        yield identity(f"the limit of {name} less (ln t)/r", rest, T + sign * E / r**2)
    printed = partial(A.eq12, mpf(100), **_parameters({}))
    yield tie("printed.A.eq12", lambda dps: printed(), F["A eq. 12"].subs(c, _C), t=100)
    for harvest in (POINT["E"], 2):  # c < 0 and c > 0
        code = partial(exact.convergence_rate, Definition1(**_parameters({E: harvest})), 100)
        yield tie(f"E = {harvest}", code, g.subs(c, _C), t=100, E=harvest)


@_proof
def generalized(F: Formulas) -> Cases:
    """In u = (P − a)/(b − a), B eq. 4 is u′ = −r u ln_q(u)."""
    for name, n in _SHAPES.items():
        log_u = F["B eq. 6", n]
        P = a + (b - a) * exp(log_u)
        yield identity(f"{name}: it obeys B eq. 4", log_u.diff(t), -r * ln_q(log_u, n))
        start = {P_0: a + _DOWN, b: a + _UP}
        yield identity(f"{name}: P(0) = P₀", P.subs(t, 0).subs(start), a + _DOWN)
        numbers = {str(s): float(value(s)) for s in (r, a, b, P_0)}
        curve = GeneralizedLogistic(**numbers, nu=float(value(n)))
        for order, quantity in enumerate((exact.value, exact.derivative, exact.second_derivative)):
            yield from _tied(f"{name}: {quantity.__name__}", quantity, curve, P.diff(t, order))
        for p in (r, a, b, P_0, nu)[: 5 if n != 0 else 4]:
            yield from _tied(f"{name}: ∂/∂{p}", exact.parameter_gradient, curve, P.diff(p), str(p))
        if n != 0:
            printed = partial(B.eq8, r=value(r), a=0, b=value(b), P_0=value(P_0), q=value(nu))
            code = lambda dps, printed=printed: -printed(value(t))  # noqa: E731
            yield tie("minus printed.B.eq8", code, P.diff(t), a=0)


def _map(n: Any) -> Any:
    """M(u) at ln u = x."""
    return -r * exp(x) * ln_q(x, n)


def _tied_to_the_map(name: str, n: Any, log_u: Any) -> Evidence:
    def code(dps: int) -> Any:
        return exact.logistic_map(value(exp(log_u)), POINT["r"], float(value(n)), dps=dps)

    return tie(f"{name}: logistic_map there", code, _map(n).subs(x, log_u))


@_proof
def fixed_points(F: Formulas) -> Cases:
    for name, n in _SHAPES.items():
        ratio, point = _map(n) / exp(x), F["fixed point", n]
        yield identity(f"{name}: M(u) = u", ratio.subs(x, point), 1)
        yield positive(f"{name}: M(u)/u falls, so there is no other", -ratio.diff(x))
        multiplier = (_map(n).diff(x) / exp(x)).expand().subs(x, point)
        yield identity(f"{name}: the multiplier", F["multiplier", n], multiplier)
        yield _tied_to_the_map(name, n, point)
    below = r + Symbol("m", nonnegative=True)
    yield positive("r ≤ ν: M(u) < u", (1 - _map(nu) / exp(x)).subs(nu, below))


@_proof
def map_range(F: Formulas) -> Cases:
    for name, n in _SHAPES.items():
        slope, peak = (_map(n).diff(x) / exp(x)).expand(), F["peak", n]
        yield positive(f"{name}: M is concave", -slope.diff(x))
        yield identity(f"{name}: M(1) = 0", _map(n).subs(x, 0), 0)
        yield identity(f"{name}: the peak", slope.subs(x, peak), 0)
        yield identity(f"{name}: its height", _map(n).subs(x, peak), r / F["greatest r", n])
        yield _tied_to_the_map(name, n, peak)
