"""The closed forms, in SymPy. Each is proved in `identities`, and tied there to the code.

The symbols are those of docs/mathematics.md. A population is written as its logarithm, so that no
step needs a rule for powers that holds only for some bases.
"""

from typing import Any

from sympy import LambertW, Rational, exp, log, symbols

r, K, N_T, nu, epsilon, P_0 = symbols("r K N_T nu epsilon P_0", positive=True)
E = symbols("E", nonnegative=True)
t, T, c, a, b = symbols("t T c a b", real=True)
x = symbols("x", real=True)  # ln N, or ln u for the map

tau, L = t - T, log(K) - log(N_T)

# Three cases cover every q and every E. Before T, E is 0.
REGIMES: dict[str, dict[Any, Any]] = {
    "ν > 0 and νE ≠ r": {},
    "νE = r": {E: r / nu},
    "ν = 0": {nu: 0},
}


def ln_q(log_of: Any, nu: Any = nu) -> Any:
    """The q-logarithm of a number, from its logarithm."""
    return log_of if nu == 0 else (exp(nu * log_of) - 1) / nu


def per_head(x: Any, nu: Any = nu) -> Any:
    """N′/N at ln N = x: the differential equation itself."""
    return -r * ln_q(x - log(K), nu) - E


def _curve(E: Any, nu: Any) -> dict[str, Any]:
    """ln N, with its derivatives in t and in each parameter."""
    a, w_T = r - nu * E, ln_q(L, nu)
    g, u_T = exp(-a * tau), 1 + nu * w_T
    area = (1 - g) / a if a != 0 else tau
    w = w_T * g + E * area
    u, slope = 1 + nu * w, (a * w_T - E) * g
    w_a = -tau * w_T * g + E * ((tau * g - area) / a if a != 0 else -(tau**2) / 2)
    w_nu = -E * w_a + g * ((L * u_T - w_T) / nu if nu != 0 else L**2 / 2)
    return {
        "log": log(K) - (log(u) / nu if nu != 0 else w),
        "N′/N": slope / u,
        "N″/N": slope * (slope - r) / u**2,
        "r": -w_a / u,
        "E": (nu * w_a - area) / u,
        "K": (1 - u_T * g / u) / K,
        "T": -slope / u,
        "N_T": u_T * g / (u * N_T),
        "nu": ((log(u) / nu - w / u) / nu if nu != 0 else w**2 / 2) - w_nu / u,
    }


def formulas() -> dict[Any, Any]:
    """Every formula by its name, and by its regime where it has one."""
    s_V, s_G, decay = K * (1 - E / r), E / r - L, exp(-r * tau)
    start = log(P_0 - a) - log(b - a)
    found: dict[Any, Any] = {
        "A eq. 6": s_V / (1 - (1 - s_V / N_T) * exp(-(r - E) * tau)),
        "A eq. 8": log(K) - E / r + s_G * decay,
        "A eq. 13": s_V / (1 - (E / r + N_T / K - 1) * decay * K / N_T * exp(E * tau)),
        "A eq. 14": log(K) + s_G * decay - E / r,
        "A eq. 9": epsilon * K * exp(c * decay),
        "A eq. 11": -epsilon * K * r * c * exp(-r * tau + c * decay),
        "curvature of eq. 9": epsilon * K * r**2 * c * decay * (1 + c * decay) * exp(c * decay),
        "f": r * tau - c * decay + E / r,
        "g": T - E / r**2 + (log(t) + LambertW(c * exp(E / r) / t)) / r,
        "A eq. 12": E / r**2 + T + (log(t) + LambertW(c * exp(-E / r - T * r) / t)) / r,
        ("B eq. 6", nu): -log(1 - (1 - exp(-nu * start)) * exp(-r * t)) / nu,
        ("B eq. 6", 0): start * exp(-r * t),
    }
    for name, regime in REGIMES.items():
        curve = _curve(regime.get(E, E), regime.get(nu, nu))
        found |= {(quantity, name): formula for quantity, formula in curve.items()}
    for n in (nu, 0):
        log_1p = (lambda z: log(1 + nu * z) / nu) if n != 0 else (lambda z: z)
        found |= {
            ("equilibrium", n): log(K) + log_1p(-E / r),
            ("best E", n): r / (1 + n),
            ("best N", n): log(K) - log_1p(Rational(1)),
            ("fixed point", n): log_1p(-1 / r),
            ("multiplier", n): 1 + n - r,
            ("peak", n): -log_1p(Rational(1)),
            ("greatest r", n): (1 + n) * exp(log_1p(Rational(1))),
        }
    return found
