"""LIGHT as a Keras 3 activation layer with fixed parameters, for every q and any backend.

A branch that `where` does not select still reaches the gradient, as 0 · inf = NaN. So each branch
gets a harmless argument wherever the other one is selected.
"""

import math

import keras
from keras.ops import cast, exp, expm1, log, log1p, minimum, where
from keras.ops import stop_gradient as frozen


class Light(keras.layers.Layer):
    def __init__(self, r, E, K, T, N_T, q, **options):
        super().__init__(**options)
        self.r, self.E, self.K, self.T, self.nu = r, E, K, T, 1 / q
        self.L = math.log(K / N_T)
        self.v = -math.expm1(-self.nu * self.L) / self.nu if self.nu else self.L

    def log_light(self, t):
        """ln N = ln K − ln(1 + νw)/ν, and g. The gap w is kept as m e^s; at E = 0 it is v e^g."""
        nu, a = self.nu, self.r - self.nu * self.E
        real, cap = ("float64", 532.0) if self.compute_dtype == "float64" else ("float32", 66.0)
        tau = cast(t, real) - self.T  # half precision is only for storage
        since = where(tau >= 0, tau, 0.0)
        g = nu * self.L - where(tau >= 0, a * tau, self.r * tau)
        s = where(g > 0, g, 0.0)
        ramp = -expm1(-abs(a) * since) / abs(a) if a else since
        harvest = self.E * ramp * exp(max(-a, 0.0) * since - s)
        m = self.v * exp(where(g > 0, 0.0, g)) + where(tau >= 0, harvest, 0.0)
        far = s + log(nu * m) > 0
        half = where(far, 0.0, s) / 2
        root = exp(minimum(frozen(half), cap) + (half - frozen(half)))  # finite, yet not flat
        w = where(far, 0.0, m) * root * root
        if nu:
            w = where(far, s + log(where(far, exp(-s) + nu * m, 1.0)), log1p(nu * w)) / nu
        return math.log(self.K) - w, g

    def call(self, t):
        return cast(exp(self.log_light(t)[0]), self.compute_dtype)

    def cross_entropy(self, t, y):
        log_N, g = self.log_light(t)
        tail = (g < -40) & (self.E == 0 and self.K == 1)  # here 1 − N = w, which may underflow
        near = log_N > -1
        log_rest = where(
            near,
            log(-expm1(where(near & ~tail, log_N, -1.0))),
            log1p(-exp(where(near, -1.0, log_N))),
        )
        log_rest = where(tail, math.log(self.v or 1) + g, log_rest)
        return cast(-where(y == 1, log_N, log_rest), self.compute_dtype)
