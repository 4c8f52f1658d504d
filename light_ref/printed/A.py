"""*Why to "grow" and "harvest" deep learning models?*, arXiv:2008.03501, as printed.

The paper gives ε no value. As in `Definition1`, it is e^(−E/r) unless `epsilon` is given.
"""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from .arithmetic import W_0, Number, deformed_ln, exp, formula, ln


@formula
def ln_q(x: Number, q: Number) -> Number:
    """q (x^(1/q) − 1). The paper prints none; A.1 and §4.1 force x − 1 at 1 and ln x at ∞."""
    return deformed_ln(x, 1 / q)


@formula
def ln_q_tsallis(x: Number, q: Number) -> Number:
    """(x^(1−q) − 1)/(1 − q), the q-logarithm of the works that §4.1 cites."""
    return deformed_ln(x, 1 - q)


def _epsilon(epsilon: Number, r: Number, E: Number) -> Number:
    return exp(-E / r) if epsilon is None else epsilon


@formula
def eq2(theta: Number, X: Number, *, eta: Number, derivative: Callable[[Number], Number]) -> Number:
    """One step of descent on eq. 1, with ℓ' = `derivative`. It drops eq. 1's labels."""
    return theta - eta * (derivative(X @ theta) @ X)


def eq3(Theta: Sequence[Number], X: Number, *, loss: Callable[[Number], Number]) -> Number:
    """The loss of a linear network with layers `Theta`. It drops the labels too."""
    return np.sum(loss(reduce(np.matmul, Theta, np.asarray(X))))


def eq4(
    Theta: Sequence[Number], X: Number, *, B: Sequence[int], loss: Callable[[Number], Number]
) -> Number:
    """Eq. 3 on the rows `B` of X, counted from 0."""
    return eq3(Theta, np.asarray(X)[list(B)], loss=loss)


@formula
def eq6(t: Number, *, r: Number, E: Number, K: Number, T: Number, N_T: Number) -> Number:
    """LIGHT-V. It is 0/0 at E = r, and harvests before T too, where it can have a pole."""
    s = K * (1 - E / r)
    return s / (1 - (1 - s / N_T) * exp(-(r - E) * (t - T)))


@formula
def eq8(t: Number, *, r: Number, E: Number, K: Number, T: Number, N_T: Number) -> Number:
    """LIGHT-G. It is right from T on, and harvests before T too."""
    s = ln(N_T / K) + E / r
    return K * exp(-E / r + s * exp(-r * (t - T)))


@formula
def eq9(
    t: Number,
    *,
    r: Number,
    E: Number,
    K: Number,
    T: Number,
    N_T: Number,
    q: Number,
    epsilon: Number = None,
) -> Number:
    """Definition 1. It is a Gompertz curve for every q, so never eq. 6."""
    return _epsilon(epsilon, r, E) * K * exp((ln_q(N_T / K, q) + E / r) * exp(-r * (t - T)))


@formula
def eq10(
    theta: Number,
    X: Number,
    *,
    eta: Number,
    r: Number,
    E: Number,
    K: Number,
    T: Number,
    N_T: Number,
    q: Number,
    epsilon: Number = None,
) -> Number:
    """One step with eq. 11. It needs eq. 9 to decrease, as Assumption 2 says, or it ascends."""
    slopes = eq11(X @ theta, r=r, E=E, K=K, T=T, N_T=N_T, q=q, epsilon=epsilon)
    return theta - eta * (slopes @ X)


@formula
def eq11(
    t: Number,
    *,
    r: Number,
    E: Number,
    K: Number,
    T: Number,
    N_T: Number,
    q: Number,
    epsilon: Number = None,
) -> Number:
    """The slope of eq. 9, but with e^(−rt) for e^(−r(t−T)), and an extra −E/r."""
    c = ln_q(N_T / K, q) + E / r
    return -_epsilon(epsilon, r, E) * K * r * c * exp(-r * (t - T) + c * exp(-r * t) - E / r)


@formula
def eq12(
    t: Number, *, r: Number, E: Number, K: Number, T: Number, N_T: Number, q: Number
) -> Number:
    """The rate g(t). It inverts `f_eq12`, which is neither of the paper's other two f."""
    c = E / r + ln_q(N_T / K, q)
    return E / r**2 + T + (ln(t) + W_0(c * exp(-E / r - T * r - ln(t)))) / r


@formula
def eq13(t: Number, *, r: Number, E: Number, K: Number, T: Number, N_T: Number) -> Number:
    """A.1's form of LIGHT-V, which is not eq. 6."""
    s = K * (1 - E / r)
    f_1 = (E / r + ln_q(N_T / K, 1)) * exp(-r * (t - T))
    epsilon_1 = -N_T / K * exp(1 - E / r)
    return s / (1 + f_1 * epsilon_1)


@formula
def eq13_expanded(t: Number, *, r: Number, E: Number, K: Number, T: Number, N_T: Number) -> Number:
    """The middle member of the line after eq. 13. It equals eq. 13, not eq. 6."""
    s = K * (1 - E / r)
    epsilon_1 = -N_T / K * exp(1 - E / r)
    return s / (1 + (N_T / (K * (1 - E / r)) - 1) * (1 - E / r) * epsilon_1 * exp(-r * (t - T)))


@formula
def eq14(t: Number, *, r: Number, E: Number, K: Number, T: Number, N_T: Number) -> Number:
    """A.1's form of LIGHT-G. It multiplies by −E/r where eq. 8 adds it."""
    f_2 = (E / r + ln(N_T / K)) * exp(-r * (t - T))
    epsilon_2 = -E / r
    return K * exp(f_2 * epsilon_2)


@formula
def f_eq11(
    t: Number, *, r: Number, E: Number, K: Number, T: Number, N_T: Number, q: Number
) -> Number:
    """The f of eq. 11: minus its exponent."""
    return r * (t - T) - (E / r + ln_q(N_T / K, q)) * exp(-r * t) + E / r


@formula
def f_eq12(
    t: Number, *, r: Number, E: Number, K: Number, T: Number, N_T: Number, q: Number
) -> Number:
    """The f that eq. 12 inverts: eq. 11's, with the sign of the last E/r flipped."""
    return r * (t - T) - (E / r + ln_q(N_T / K, q)) * exp(-r * t) - E / r


@formula
def f_appendix(
    t: Number, *, r: Number, E: Number, K: Number, T: Number, N_T: Number, q: Number
) -> Number:
    """The f that A.2 prints. E cancels from it."""
    return r * (t - T) - (E / r + ln_q(N_T / K, q)) * exp(-r * t) + E / r * exp(-r * t)


@formula
def derivative_appendix(
    t: Number,
    *,
    r: Number,
    E: Number,
    K: Number,
    T: Number,
    N_T: Number,
    q: Number,
    epsilon: Number = None,
) -> Number:
    """A.2's ℓ' = −a e^(−f), with A.2's f."""
    a = _epsilon(epsilon, r, E) * K * r * (ln_q(N_T / K, q) + E / r)
    return -a * exp(-f_appendix(t, r=r, E=E, K=K, T=T, N_T=N_T, q=q))


@formula
def g_appendix(
    t: Number, *, r: Number, E: Number, K: Number, T: Number, N_T: Number, q: Number
) -> Number:
    """The first of A.2's two forms of g. It has −T/r where the second, eq. 12, has −E/r."""
    c = E / r + ln_q(N_T / K, q)
    return E / r**2 + T + (ln(t) + W_0(c * exp(-T / r - T * r) / t)) / r
