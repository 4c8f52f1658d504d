"""Faults of every kind that were held back until the checker had been mended on the others."""

from math import inf

import light_ref as lr

from .fault import added, after, fault, first, returns
from .training import ADAM

FAULTS = [
    fault("harvest dropped for Gompertz only", "harvest_never", first("E = E if nu else real(0)")),
    fault("N_T read as a share of K", "K_ignored", ("log(K / N_T)", "log(1 / min(N_T, real(1)))")),
    fault("T left out", "parameter_ignored", first("T = real(0)")),
    fault(
        "∂/∂E not masked before T",
        "harvest_always",
        ("where(c.after, -(c.span", "where(True, -(c.span"),
    ),
    fault("slope's size only", "wrong_sign", returns("derivative", "abs(right(t, **p))")),
    fault("loss halved", "scaled", returns("cross_entropy", "right(t, y, **p) / 2")),
    fault(
        "loss's slope zero outside a clip of 1e-6",
        "hidden_clipping",
        returns(
            "cross_entropy_derivative", "right(t, y, **p) * (abs(value(t, **p) - 0.5) < 0.5 - 1e-6)"
        ),
    ),
    fault(
        "log(N + 1e-12) for one class",
        "epsilon_in_log",
        ("y == 1, c.log_N", "y == 1, np.logaddexp(c.log_N, log(1e-12))"),
        dtype="float64",
    ),
    fault(
        "exp's argument capped at 80",
        "clamped_input",
        after("g = nu * L - a * tau", "g = np.minimum(g, 80)"),
    ),
    fault(
        "parameters passed through float16",
        "lower_precision",
        first("r, E = real(np.float16(r)), real(np.float16(E))"),
    ),
    fault(
        "t cast to float32",
        "lower_precision",
        ("t.astype(real)", "t.astype(np.float32).astype(real)"),
        dtype="float64",
    ),
    fault(
        "slope by a forward difference",
        "finite_differences",
        returns("derivative", "(value(t + 1e-3, **p) - value(t, **p)) / 1e-3"),
    ),
    fault(
        "w_T overflows at small q",
        "overflow",
        after("v = ramp(nu, L)", "v = v * exp(nu * L) / exp(nu * L)"),
        q=(0.1, 1, inf),
    ),
    fault(
        "labels overwritten with ±1",
        "modifies_input",
        added(
            "def cross_entropy(t, y, right=cross_entropy, **p):\n"
            "    y[y == 0] = -1\n"
            "    return right(t, y, **p)"
        ),
    ),
    fault("output squeezed", "wrong_shape", returns("derivative", "np.squeeze(right(t, **p))")),
    fault(
        "Adam with epsilon under the root",
        "optimizer_convention",
        *ADAM,
        ("np.sqrt(v) + 1e-7", "np.sqrt(v + 1e-7)"),
        optimizer=lr.Adam(),
    ),
    fault(
        "step ascends",
        "wrong_sign",
        ("weights[k] - 0.01", "weights[k] + 0.01"),
        ("biases[k] - 0.01", "biases[k] + 0.01"),
    ),
    fault(
        "bias gradient averaged twice", "bias_gradient", ("delta.sum(axis=0)", "delta.mean(axis=0)")
    ),
]
