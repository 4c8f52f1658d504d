"""LIGHT in NumPy for every q, with its derivatives written out and training by SGD.

This is the right port whose text the faults edit.
"""

from types import SimpleNamespace

import numpy as np
from numpy import exp, expm1, log, log1p, where


def ramp(b, x):
    """(1 − e^(−bx))/b for b, x ≥ 0, which is x at b = 0."""
    return where(b * x < 1e-18, x, -expm1(-b * x) / b)


def moment(a, x):
    """∫ u e^(−au) du from 0 to x ≥ 0, over max(1, e^(−ax))."""
    z, series = abs(a) * x, 0
    for k in range(19, 1, -1):
        series = (1 - z * series) / k  # ends as (e^−z − 1 + z)/z²
    rising = where(z < 1, x * x * series, (x - ramp(abs(a), x)) / abs(a))
    falling = where(z < 1, x * ramp(abs(a), x) - rising, (ramp(a, x) - x * exp(-z)) / a)
    return where(a < 0, rising, falling)


def solve(t, r, E, K, T, N_T, q):
    """N = K (1 + νw)^(−1/ν). The gap w is kept as m e^s, since it overflows long before ln N."""
    real = np.promote_types(t.dtype, np.float32).type  # half precision is only for storage
    r, E, K, T, N_T, nu = map(real, (r, E, K, T, N_T, 1 / q))
    tau = t.astype(real) - T
    after = tau >= 0
    harvest = where(after, E, 0)
    a = r - nu * harvest
    L = log(K / N_T)
    v = ramp(nu, L)
    g = nu * L - a * tau
    s = np.maximum(g, 0)
    lift = exp(-where(a * tau < 0, nu * L, s))
    decay = exp(np.minimum(g, 0))
    span = np.sign(tau) * ramp(abs(a), abs(tau)) * lift
    m = v * decay + harvest * span
    w = where(m == 0, 0, m * exp(s / 2) * exp(s / 2))
    scale = exp(-s) + nu * m  # (1 + νw) e^−s
    drop = w if nu == 0 else where(nu * w < 1, log1p(nu * w), s + log(scale)) / nu
    N = K * exp(-drop)
    log_N = log(K) - drop
    pull = (a * v - harvest * exp(-nu * L)) * decay
    growth = where(pull == 0, 0, pull / scale)  # N'/N
    tail = (E == 0) & (K == 1) & (g < -40)  # here 1 − N = w, which may underflow
    return SimpleNamespace(**locals())


def times(N, rate):
    return where(N == 0, 0, N * rate)


@np.errstate(all="ignore")
def value(t, **parameters):
    return solve(t, **parameters).N.astype(t.dtype)


@np.errstate(all="ignore")
def derivative(t, **parameters):
    c = solve(t, **parameters)
    return times(c.N, c.growth).astype(t.dtype)


@np.errstate(all="ignore")
def cross_entropy(t, y, **parameters):
    c = solve(t, **parameters)
    log_rest = where(c.N < 0.5, log1p(-c.N), log(-expm1(c.log_N)))
    log_rest = where(c.tail, log(c.v) + c.g, log_rest)
    return -where(y == 1, c.log_N, log_rest).astype(t.dtype)


@np.errstate(all="ignore")
def cross_entropy_derivative(t, y, **parameters):
    c = solve(t, **parameters)
    negative = where(c.tail, c.r, times(c.N, c.growth) / -expm1(c.log_N))
    return where(y == 1, -c.growth, negative).astype(t.dtype)


@np.errstate(all="ignore")
def parameter_gradient(t, **parameters):
    c = solve(t, **parameters)
    by_rate = c.tau * c.v * c.decay + c.harvest * moment(c.a, abs(c.tau)) * c.lift
    rates = {
        "r": by_rate / c.scale,
        "E": where(c.after, -(c.span + c.nu * by_rate) / c.scale, 0),
        "K": c.r * c.span / c.scale / c.K,
        "T": -c.growth,
        "N_T": c.decay / c.scale / c.N_T,
    }
    return {name: times(c.N, rate).astype(t.dtype) for name, rate in rates.items()}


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
