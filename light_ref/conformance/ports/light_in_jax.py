"""LIGHT in JAX for every shape, with all its gradients by `jax.grad`.

A branch that `where` does not select still reaches the gradient, as 0 · inf = NaN. So each branch
gets a harmless argument wherever the other one is selected.
"""

import jax
import jax.numpy as jnp
from jax.lax import stop_gradient as frozen
from jax.numpy import exp, expm1, log, log1p, where

from light_ref.conformance.adapters import from_jax  # only for the last line


def tensors(t, *parameters):
    """t and the parameters in one dtype. Half precision is only for storage."""
    return (jnp.asarray(x, jnp.promote_types(t.dtype, jnp.float32)) for x in (t, *parameters))


def horizon(tau):
    """Further from T than this, nothing changes but logarithms, and those linearly."""
    return 1e150 if tau.dtype == jnp.float64 else 1e18


def within(tau):
    return where(abs(tau) > horizon(tau), frozen(jnp.sign(tau)) * horizon(tau), tau)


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
    half, cap = s / 2, 0.75 * log(jnp.finfo(s.dtype).max)
    root = exp(jnp.minimum(frozen(half), cap) + (half - frozen(half)))
    return m * root * root


def rest(x):
    """1 − e^(−x) for x ≥ 0. The gradient of expm1 cancels in the tail."""
    return where(x < 1, -expm1(-x), 1 - exp(-x))


def drop(m, s, nu):
    """ln(1 + νw)/ν, where w = m e^s overflows long before this does."""
    far = s + log(nu * m) > 0
    w = scaled(where(far, 0, m), where(far, 0, s))
    log_sum = where(far, s + log(where(far, exp(-s) + nu * m, 1)), log1p(nu * where(nu > 0, w, 0)))
    return where(nu > 0, log_sum / where(nu > 0, nu, 1), w)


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
    return drop(m, s, nu), log(v) + g


def further_drop(t, wanted, r, E, K, T, N_T, q):
    """How much more ln N falls beyond the horizon: far before T, and as the curve collapses."""
    t, r, E, K, T, N_T, nu = tensors(t, r, E, K, T, N_T, 1 / q)
    a = r - nu * E
    extra = beyond(t - T, wanted & where(t < T, N_T < K, a < 0))
    return -where(t < T, r, a) * extra / where(extra == 0, 1, nu)  # infinite for Gompertz


@jax.jit
def light(t, *, r, E, K, T, N_T, q):
    return (K * exp(-exponents(t, r, E, K, T, N_T, q)[0])).astype(t.dtype)


@jax.jit
def cross_entropy(t, y, *, r, E, K, T, N_T, q):
    below, log_w = exponents(t, r, E, K, T, N_T, q)
    wide, rate, top, onset = tensors(t, r, K, T)
    log_N = log(top) - below
    tail = (y != 1) & (log_w < -40) & (E == 0) & (K == 1)  # here 1 − N = w, which may underflow
    loss = -where(y == 1, log_N, where(tail, log_w, log_rest(log_N, (y != 1) & ~tail)))
    loss = loss + rate * beyond(wide - onset, tail & (wide > onset))
    return (loss + further_drop(t, y == 1, r, E, K, T, N_T, q)).astype(t.dtype)


def margin(t, y, r, E, K, T, N_T, q):
    """ln(N(∞)/N) at ±t within the horizon, and N(∞), for a rising curve."""
    t, r, E, K, T, N_T, nu = tensors(where(y == 1, t, -t), r, E, K, T, N_T, 1 / q)
    tau, a, L = within(t - T), r - nu * E, -log(N_T / K)
    g = nu * L - where(tau >= 0, a, r) * tau
    v, lost = ramp(nu, L), drop(E / a, 0 * a, nu)  # ln(K/N(∞))
    distant = r * tau < -60  # where ln N(∞) − ln N does not cancel
    pull = a * v - E * exp(r * where(distant | (tau >= 0), 0, tau) - nu * L)
    m = where(distant, v, pull / r) * exp(where(g > 0, 0, g))
    gap = drop(m, where(g > 0, g, 0), nu) - where(distant, lost, 0)
    return gap, K * exp(-lost)


@jax.jit
def log_margin(t, y, *, r, E, K, T, N_T, q):
    further = further_drop(where(y == 1, t, -t), True, r, E, K, T, N_T, q)
    return (margin(t, y, r, E, K, T, N_T, q)[0] + further).astype(t.dtype)


@jax.jit
def deficit(t, y, *, r, E, K, T, N_T, q):
    gap, limit = margin(t, y, r, E, K, T, N_T, q)
    return (limit * rest(gap)).astype(t.dtype)


functions = {
    "log": lambda t, **curve: -cross_entropy(t, jnp.ones_like(t), **curve),
    "log_complement": lambda t, **curve: -cross_entropy(t, jnp.zeros_like(t), **curve),
    "cross_entropy": cross_entropy,
    "log_margin": log_margin,
    "deficit": deficit,
    "learnable": True,
}
port = from_jax(light, **functions)  # what `light-ref check` tries
