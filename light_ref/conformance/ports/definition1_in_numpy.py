"""Paper A's Definition 1 in NumPy for every shape, with derivatives by hand and training by SGD.

This file is a port as it stands: `light-ref check FILE`.
"""

from types import SimpleNamespace

import numpy as np
from numpy import exp, expm1, log1p, where
from numpy import log as ln  # `log` is a function of the port
from scipy.special import lambertw, wrightomega

from .shared_in_numpy import hazard, ramp, stored, times

declares = {"family": "definition1"}


def of_curve(formula):
    """A port's function of t, from a formula in the quantities that `solve` gives."""

    @np.errstate(all="ignore")
    def function(t, **parameters):
        return stored(formula(solve(t, **parameters)), t)

    return function


def of_margin(formula, order=0):
    """A loss that takes the curve at ±t by the label, or its derivative of some order."""

    @np.errstate(all="ignore")
    def function(t, y, **parameters):
        sign = where(y == 1, 1, -1).astype(t.dtype)
        return stored(sign**order * formula(solve(sign * t, **parameters)), t)

    return function


def by_label(positive, negative):
    """A loss with a formula for each label."""

    @np.errstate(all="ignore")
    def function(t, y, **parameters):
        c = solve(t, **parameters)
        return stored(where(y == 1, positive(c), negative(c)), t)

    return function


def solve(t, r, E, K, T, N_T, q, epsilon=None):
    """ℓ = εK exp(c e^(−rτ)) (A eq. 9), with v = −c."""
    real = np.promote_types(t.dtype, np.float32).type  # half precision is only for storage
    r, E, K, T, N_T, nu = map(real, (r, E, K, T, N_T, 1 / q))
    tau = t.astype(real) - T
    L = ln(K / N_T)
    v = ramp(nu, L) - E / r
    g = -r * tau
    w = times(times(v, exp(g / 2)), exp(g / 2))
    log_limit = ln(K) + (-E / r if epsilon is None else ln(real(epsilon)))
    log_N = log_limit - w
    N = exp(log_N)
    growth, braking = r * w, r  # ℓ′/ℓ, and the rate at which it slows
    slope = times(N, growth)
    tail = (log_limit == 0) & (g < -40)  # here 1 − ℓ = w, which may underflow
    return SimpleNamespace(**locals())


def log_rest(c):
    """ln(1 − N)"""
    plain = where(c.N < 0.5, log1p(-c.N), ln(-expm1(c.log_N)))
    return where(c.tail, ln(c.v) + c.g, plain)


def bend_of_log(c):
    """−(ln ℓ)″"""
    return c.r * c.growth


def limit(c):
    return exp(c.log_limit)


def gap(c):
    """ln(ℓ(∞)/ℓ)"""
    return c.w


def gradient(c):
    by_share = expm1(c.g) if c.epsilon is None else exp(c.g)  # in E/r
    by_anchor = exp(c.g - c.nu * c.L)
    rates = {
        "r": times(c.w, c.tau) - times(c.E / c.r**2, by_share),
        "E": by_share / c.r,
        "K": -expm1(c.g - c.nu * c.L) / c.K,
        "T": -c.growth,
        "N_T": by_anchor / c.N_T,
    }
    return {name: times(c.N, rate) for name, rate in rates.items()}


value = of_curve(lambda c: c.N)
derivative = of_curve(lambda c: c.slope)
second_derivative = of_curve(lambda c: times(c.slope, c.growth - c.braking))
log = of_curve(lambda c: c.log_N)
log_derivative = of_curve(lambda c: c.growth)
log_complement = of_curve(log_rest)
parameter_gradient = of_curve(gradient)

cross_entropy = by_label(lambda c: -c.log_N, lambda c: -log_rest(c))
cross_entropy_derivative = by_label(lambda c: -c.growth, hazard)
cross_entropy_second_derivative = by_label(
    bend_of_log, lambda c: times(hazard(c), c.growth - c.braking + hazard(c))
)
log_margin = of_margin(gap)
log_margin_derivative = of_margin(lambda c: -c.growth, 1)
log_margin_second_derivative = of_margin(bend_of_log, 2)
deficit = of_margin(lambda c: -limit(c) * expm1(-gap(c)))
deficit_derivative = of_margin(lambda c: -c.slope, 1)
deficit_second_derivative = of_margin(lambda c: -times(c.slope, c.growth - c.braking), 2)
excess = of_margin(lambda c: times(expm1(c.w), -c.N))
excess_derivative = of_margin(lambda c: c.slope, 1)
excess_second_derivative = of_margin(lambda c: times(c.slope, c.growth - c.r), 2)


@np.errstate(all="ignore")
def convergence_rate(t, *, r, E, K, T, N_T, q):
    """g = T − E/r² + (ln t + W₀(c e^(E/r)/t))/r, which is NaN where W₀ is not real."""
    c, log_t = E / r - ramp(1 / np.float64(q), ln(K / N_T)), ln(t.astype(float))
    log_x = ln(abs(c)) + E / r - log_t
    W = wrightomega(log_x) if c > 0 else where(log_x < -1, lambertw(-exp(log_x)).real, np.nan)
    return (T - E / r**2 + (log_t + W) / r).astype(t.dtype)


def step(weights, biases, state, X, y, **parameters):
    layers = [X]
    for W, b in zip(weights, biases, strict=True):
        layers.append(layers[-1] @ W + b)
    delta = cross_entropy_derivative(layers[-1], y[:, None], **parameters) / len(y)
    weights, biases = list(weights), list(biases)
    for k in reversed(range(len(weights))):
        slope_W, slope_b = layers[k].T @ delta, delta.sum(axis=0)
        delta = delta @ weights[k].T
        weights[k] = weights[k] - 0.01 * slope_W
        biases[k] = biases[k] - 0.01 * slope_b
    return weights, biases, state


def train_epochs(weights, biases, X, y, *, batch_size, epochs, **parameters):
    state = None
    for _ in range(epochs):
        for start in range(0, len(y), batch_size):
            rows = slice(start, start + batch_size)
            weights, biases, state = step(weights, biases, state, X[rows], y[rows], **parameters)
    return weights, biases
