"""LIGHT as a Keras 3 layer with its losses, for every shape and any backend.

A branch that `where` does not select still reaches the gradient, as 0 · inf = NaN. So each branch
gets a harmless argument wherever the other one is selected.
"""

import math

import keras
from keras import ops
from keras.ops import exp, expm1, log, log1p, where
from keras.ops import stop_gradient as frozen

from light_ref.conformance.adapters import from_keras  # only for the last line


def is_double(x):
    return keras.backend.standardize_dtype(x.dtype) == "float64"


def tensors(t, *parameters):
    """t and the parameters in one dtype. Half precision is only for storage."""
    real = "float64" if is_double(t) else "float32"
    return ops.cast(t, real), *(ops.convert_to_tensor(x, real) for x in parameters)


def horizon(tau):
    """Further from T than this, nothing changes but logarithms, and those linearly."""
    return 1e150 if is_double(tau) else 1e18


def within(tau):
    return where(abs(tau) > horizon(tau), frozen(ops.sign(tau)) * horizon(tau), tau)


def beyond(tau, wanted):
    """The part of τ that `within` cuts off."""
    return where(wanted & (abs(tau) > horizon(tau)), tau - within(tau), 0)


def ramp(b, x):
    """(1 − e^(−bx))/b for b, x ≥ 0. It is x at b = 0, and its gradient does not cancel there."""
    small = b * x < 1
    short = where(small, x, 0)
    z, fraction = b * short, 0
    for k in range(30, 2, -4):  # the continued fraction of e^z, good to 1e-19 for z < 1
        fraction = z * z / (k + fraction)
    return where(small, 2 * short / (2 + z + fraction), (1 - exp(-b * x)) / where(small, 1, b))


def start(nu, L):
    """−ln_q(e^(−L)), from L = ln(K/N_T). At L = 0 it passes on even an infinite gradient."""
    return where(L == 0, L, ramp(nu, L))


def scaled(m, s):
    """m e^s, whose factors stay finite and keep their gradients."""
    half, cap = s / 2, 0.75 * (709 if is_double(s) else 88)
    root = exp(ops.minimum(frozen(half), cap) + (half - frozen(half)))
    return m * root * root


def rest(x):
    """1 − e^(−x) for x ≥ 0. The gradient of expm1 cancels in the tail."""
    return where(x < 1, -expm1(-x), 1 - exp(-x))


def drop(m, s, nu, is_gompertz):
    """ln(1 + νw)/ν, where w = m e^s overflows long before this does."""
    if is_gompertz:
        return scaled(m, s)
    far = s + log(nu * m) > 0
    w = scaled(where(far, 0, m), where(far, 0, s))
    return where(far, s + log(where(far, exp(-s) + nu * m, 1)), log1p(nu * w)) / nu


def log_rest(log_N, wanted):
    """ln(1 − N)"""
    near = log_N > -1
    close, distant = where(wanted & near, log_N, -1), where(wanted & ~near, log_N, -1)
    return where(near, log(-expm1(close)), log1p(-exp(distant)))


def exponents(t, r, E, K, T, N_T, q):
    """ln(K/N) = ln(1 + νw)/ν within the horizon, and ln w without harvest."""
    t, r, E, K, T, N_T, nu = tensors(t, r, E, K, T, N_T, 1 / q)
    tau, a, L = within(t - T), r - nu * E, -log(N_T / K)
    since = where(tau >= 0, tau, 0)
    g = nu * L - where(tau >= 0, a, r) * tau
    s, v = where(g > 0, g, 0), start(nu, L)
    harvest = E * ramp(where(a < 0, -a, a), since) * exp(-where(a < 0, nu * L, s))
    m = v * exp(where(g > 0, 0, g)) + where(tau >= 0, harvest, 0)
    return drop(m, s, nu, q == math.inf), log(v) + g


def further_drop(t, wanted, r, E, K, T, N_T, q):
    """How much more ln N falls beyond the horizon: far before T, and as the curve collapses."""
    t, r, E, K, T, N_T, nu = tensors(t, r, E, K, T, N_T, 1 / q)
    a = r - nu * E
    extra = beyond(t - T, wanted & where(t < T, N_T < K, a < 0))
    return -where(t < T, r, a) * extra / where(extra == 0, 1, nu)  # infinite for Gompertz


def light(t, *, r, E, K, T, N_T, q):
    return ops.cast(K * exp(-exponents(t, r, E, K, T, N_T, q)[0]), t.dtype)


def cross_entropy(t, y, *, r, E, K, T, N_T, q):
    below, log_w = exponents(t, r, E, K, T, N_T, q)
    wide, rate, top, onset = tensors(t, r, K, T)
    log_N = log(top) - below
    tail = (y != 1) & (log_w < -40) & (E == 0) & (K == 1)  # here 1 − N = w, which may underflow
    loss = -where(y == 1, log_N, where(tail, log_w, log_rest(log_N, (y != 1) & ~tail)))
    loss = loss + rate * beyond(wide - onset, tail & (wide > onset))
    return ops.cast(loss + further_drop(t, y == 1, r, E, K, T, N_T, q), t.dtype)


def margin(t, y, r, E, K, T, N_T, q):
    """ln(N(∞)/N) at ±t within the horizon, and N(∞), for a rising curve."""
    t, r, E, K, T, N_T, nu = tensors(where(y == 1, t, -t), r, E, K, T, N_T, 1 / q)
    tau, a, L = within(t - T), r - nu * E, -log(N_T / K)
    g = nu * L - where(tau >= 0, a, r) * tau
    v, lost = ramp(nu, L), drop(E / a, 0 * a, nu, q == math.inf)  # ln(K/N(∞))
    distant = r * tau < -60  # where ln N(∞) − ln N does not cancel
    pull = a * v - E * exp(r * where(distant | (tau >= 0), 0, tau) - nu * L)
    m = where(distant, v, pull / r) * exp(where(g > 0, 0, g))
    gap = drop(m, where(g > 0, g, 0), nu, q == math.inf) - where(distant, lost, 0)
    return gap, K * exp(-lost)


def log_margin(t, y, *, r, E, K, T, N_T, q):
    further = further_drop(where(y == 1, t, -t), True, r, E, K, T, N_T, q)
    return ops.cast(margin(t, y, r, E, K, T, N_T, q)[0] + further, t.dtype)


def deficit(t, y, *, r, E, K, T, N_T, q):
    gap, limit = margin(t, y, r, E, K, T, N_T, q)
    return ops.cast(limit * rest(gap), t.dtype)


class LightLayer(keras.layers.Layer):
    def __init__(self, r, E, K, T, N_T, q, **options):
        super().__init__(**options)
        self.curve = {"r": r, "E": E, "K": K, "T": T, "N_T": N_T, "q": q}

    def call(self, t):
        return light(t, **self.curve)

    def get_config(self):
        return {**super().get_config(), **self.curve}


functions = {
    "log": lambda t, **curve: -cross_entropy(t, ops.ones_like(t), **curve),
    "log_complement": lambda t, **curve: -cross_entropy(t, ops.zeros_like(t), **curve),
    "cross_entropy": cross_entropy,
    "log_margin": log_margin,
    "deficit": deficit,
}
port = from_keras(LightLayer, **functions)  # what `light-ref check` tries
