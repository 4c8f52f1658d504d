"""*Growing descent of stochastic gradient with the generalized logistic map*, as printed.

This paper's `q` is the library's `nu`: 1 is Verhulst, and 0 is Gompertz.
"""

from collections.abc import Callable

import numpy as np

from ..arguments import choice, integer
from .arithmetic import Number, deformed_ln, exp, formula, ln


@formula
def eq2(theta: Number, X: Number, y: Number, *, loss: Callable[[Number], Number]) -> Number:
    """The total loss. With the paper's labels, 0 and 1, class 0 adds only a constant."""
    return np.sum(loss(y * (X @ theta)))


@formula
def eq3(
    theta: Number, X: Number, *, i: int, eta: Number, derivative: Callable[[Number], Number]
) -> Number:
    """One stochastic step. It sums over the first i rows, where the text means the i-th batch."""
    rows = X[: integer("i", i, at_least=1, at_most=len(X))]
    return theta - eta * (derivative(rows @ theta) @ rows)


@formula
def eq4(P: Number, *, r: Number, A: Number, K: Number, q: Number) -> Number:
    """dP/dt, which is right."""
    return -r * (P - A) * eq5((P - A) / (K - A), q=q)


@formula
def eq5(x: Number, *, q: Number) -> Number:
    """The generalized logarithm, which is right."""
    return deformed_ln(x, q)


@formula
def eq6(t: Number, *, r: Number, A: Number, K: Number, P_0: Number, q: Number) -> Number:
    """The solution of eq. 4, but with P_0 + A for P_0 − A."""
    return A + (K - A) / (1 - (1 - ((K - A) / (P_0 + A)) ** q) * exp(-r * t)) ** (1 / q)


@formula
def delta_P(P: Number, *, r: Number) -> Number:
    """ΔP of §2.2. The text goes on to use it as the next P, not as the change in P."""
    return r * P * (1 - P)


@formula
def eq7(P: Number, *, r: Number, k: int) -> Number:
    """rP(1 − P), composed k times."""
    for _ in range(integer("k", k, at_least=1)):
        P = delta_P(P, r=r)
    return P


@formula
def c(*, a: Number, b: Number, P_0: Number) -> Number:
    """c(a, b), with P_0 + a for P_0 − a. The paper requires it to be negative."""
    return ln((P_0 + a) / (b - a))


def _eq8_at(ell: Number, r: Number, a: Number, b: Number, q: Number) -> Number:
    return r * (ell - a) * eq5((ell - a) / (b - a), q=q)


@formula
def eq8(t: Number, *, r: Number, a: Number, b: Number, P_0: Number, q: Number) -> Number:
    """The slope of eq. 9, but without the minus sign of eq. 4."""
    return _eq8_at(eq9(t, r=r, a=a, b=b, P_0=P_0, q=q), r, a, b, q)


@formula
def eq9(t: Number, *, r: Number, a: Number, b: Number, P_0: Number, q: Number) -> Number:
    """Eq. 6 in terms of c(a, b), so with the same P_0 + a."""
    return a + (b - a) / (1 - (1 - exp(-c(a=a, b=b, P_0=P_0)) ** q) * exp(-r * t)) ** (1 / q)


@formula
def eq10(
    theta: Number, X: Number, *, r: Number, a: Number, b: Number, P_0: Number, q: Number
) -> Number:
    """The loss of the batch X, whose labels are all 1."""
    return -np.sum(ln(eq9(X @ theta, r=r, a=a, b=b, P_0=P_0, q=q)))


@formula
def eq11(
    theta: Number,
    X: Number,
    *,
    r: Number,
    a: Number,
    b: Number,
    P_0: Number,
    q: Number,
    k: int = 1,
    composing: str = "eq7",
) -> Number:
    """The right side of eq. 11, which the paper labels minus the gradient of eq. 10.

    The text takes the map from eq. 7. At k = 1, a = 0, b = 1, q = 1 this is then the gradient
    itself. `composing="eq8"` reads the map as eq. 8, whose missing minus flips the sign back.
    """
    mapped = ell = eq9(X @ theta, r=r, a=a, b=b, P_0=P_0, q=q)
    sigmoid = eq9(X @ theta, r=r, a=0, b=1, P_0=P_0, q=q)
    if choice("composing", composing, ("eq7", "eq8")) == "eq7":
        mapped = eq7(ell, r=r, k=k)
    else:
        for _ in range(integer("k", k, at_least=1)):
            mapped = _eq8_at(mapped, r, a, b, q)
    return -(((1 - ell) * mapped / (sigmoid * (1 - sigmoid))) @ X)


@formula
def eta_r(*, eta: Number, r: Number, a: Number, b: Number, P_0: Number) -> Number:
    """The step of growing descent, with `r` for r_k. It is negative, since c(a, b) is."""
    return (b - a) * c(a=a, b=b, P_0=P_0) * r * eta


@formula
def update(
    theta: Number,
    X: Number,
    *,
    eta: Number,
    r: Number,
    a: Number,
    b: Number,
    P_0: Number,
    q: Number,
    k: int = 1,
    composing: str = "eq7",
) -> Number:
    """The step after eq. 11. With eq. 7's map, the signs of η_r and of eq. 11's label cancel."""
    gradient = -eq11(theta, X, r=r, a=a, b=b, P_0=P_0, q=q, k=k, composing=composing)
    return theta - eta_r(eta=eta, r=r, a=a, b=b, P_0=P_0) * gradient
