"""Faults that were written from the manual alone, after the checker had met all the others."""

from math import inf

import light_ref as lr

from .fault import Edit, added, after, fault, first, returns
from .training import ADAM, MEAN, through


def printed(function: str, expression: str) -> Edit:
    """Replace a function by a formula in eq. 9's c, with H for the harvest at t."""
    return added(
        f"def {function}(t, r, E, K, T, N_T, q):\n"
        "    u = t.astype(float)\n"
        "    tau, H = u - T, where(u >= T, E, 0)\n"
        "    c = H / r + (N_T / K - 1 if q == 1 else log(N_T / K))\n"
        f"    return ({expression}).astype(t.dtype)"
    )


MOMENTUM = "v = state[key] = 0.9 * v + 0.01 * g"
BY_MOMENTUM = {"optimizer": lr.SGD(0.01, momentum=0.9)}
RAMP = "where(b * x < 1e-18, x, -expm1(-b * x) / b)"

FAULTS = [
    fault("eq. 9 without ε", "printed_eq9", printed("value", "K * exp(c * exp(-r * tau))")),
    fault(
        "eq. 11 without ε",
        "printed_eq11",
        printed("derivative", "-K * r * c * exp(-H / r - r * tau + c * exp(-r * u))"),
        q=inf,
    ),
    fault(
        "eq. 13",
        "printed_appendix",
        printed("value", "K * (1 - H / r) / (1 - c * exp(-r * tau) * N_T / K * exp(1 - H / r))"),
        q=1,
    ),
    fault(
        "eq. 14", "printed_appendix", printed("value", "K * exp(c * exp(-r * tau) * -E / r)"), q=inf
    ),
    fault("E held in an integer", "clamped_parameter", first("E = real(int(E))")),
    fault(
        "harvest switched by all()",
        "depends_on_layout",
        ("where(after, E, 0)", "where(after & after.all(), E, 0)"),
    ),
    fault(
        "harvest before T for Gompertz only",
        "harvest_always",
        ("where(after, E, 0)", "where(after | (nu == 0), E, 0)"),
    ),
    fault(
        "loss without the harvest",
        "harvest_never",
        returns("cross_entropy", "right(t, y, **p | {'E': 0})"),
    ),
    fault(
        "N_0 for N_T before T only",
        "N_0_for_N_T",
        returns("value", "where(t >= p['T'], right(t, **p), right(t, **p | {'T': 0, 'E': 0}))"),
    ),
    fault(
        "q for ν, but 0 at inf", "reciprocal_q", first("nu = real(q if nu else 0)"), q=(1, 2, inf)
    ),
    fault(
        "loss held to 100",
        "hidden_clipping",
        returns("cross_entropy", "np.minimum(right(t, y, **p), 100)"),
    ),
    fault(
        "N held above 1e-12 for one class",
        "hidden_clipping",
        ("y == 1, c.log_N", "y == 1, np.maximum(c.log_N, -27.631021)"),
    ),
    fault("N held above 1e-30", "hidden_clipping", returns("value", "right(t, **p).clip(1e-30)")),
    fault(
        "sides blended by a mask",
        "unselected_branch",
        added(
            "def value(t, r, E, K, T, N_T, q):\n"
            "    on, tau, a = (t >= T).astype(t.dtype), t - T, r - E / q\n"
            "    w_T = K / N_T - 1 if q == 1 else float(log(K / N_T))\n"
            "    w = on * (w_T * exp(-a * tau) + E * (-expm1(-a * tau) / a if a else tau))\n"
            "    w += (1 - on) * w_T * exp(-r * tau)\n"
            "    return K / (1 + w) if q == 1 else K * exp(-w)"
        ),
    ),
    fault(
        "losses blended by the label",
        "unselected_branch",
        ("where(y == 1, c.log_N, log_rest)", "(y * c.log_N + (1 - y) * log_rest)"),
    ),
    fault(
        "ln(K/N_T) in float32",
        "lower_precision",
        ("log(K / N_T)", "real(np.float32(log(K / N_T)))"),
        dtype="float64",
    ),
    fault(
        "exponent cut to 16 bits",
        "lower_precision",
        after(
            "g = nu * L - a * tau",
            "x, e = np.frexp(a * tau); g = nu * L - np.ldexp(np.round(x * 2**16) / 2**16, e)",
        ),
    ),
    fault("e taken as 2.718", "scaled", ("N = K * exp(-drop)", "N = 2.718 ** (log(K) - drop)")),
    fault("exprel is 1 below 1e-3", "cancellation_near_E_r", ("b * x < 1e-18", "b * x < 1e-3")),
    fault(
        "exp(x) - 1 for expm1",
        "cancellation_near_E_r",
        (RAMP, "where(b * x == 0, x, (1 - exp(-b * x)) / b)"),
        dtype="float64",
    ),
    fault(
        "softplus is x above 20",
        "early_asymptote",
        ("s + log(scale))", "s + log(where(w > exp(20), m, scale)))"),
        dtype="float64",
    ),
    fault(
        "log(-expm1(ln N)) throughout",
        "complement_by_subtraction",
        ("c.N < 0.5, log1p", "False, log1p"),
    ),
    fault(
        "r (N - y) for the loss's slope",
        "sigmoid_shortcut",
        returns("cross_entropy_derivative", "p['r'] * (value(t, **p) - y)"),
    ),
    fault(
        "slope zeroed beyond an exponent of 30",
        "clamped_input",
        returns("derivative", "where(abs(p['r'] * (t - p['T'])) > 30, 0, right(t, **p))"),
    ),
    fault("∂/∂T with the slope's sign", "wrong_sign", ('"T": -c.growth', '"T": c.growth')),
    fault("∂/∂ln r for ∂/∂r", "missing_factor", ('"r": by_rate', '"r": c.r * by_rate')),
    fault("every batch divided by 32", "last_batch_size", (MEAN, " / 32\n")),
    fault(
        "batch summed, with momentum",
        "sum_for_mean",
        *through(MOMENTUM, "return v"),
        (MEAN, "\n"),
        **BY_MOMENTUM,
    ),
    fault(
        "last batch dropped even if full",
        "dropped_last_batch",
        ("range(0, len(y), batch_size)", "range(0, len(y) - batch_size, batch_size)"),
    ),
    fault(
        "RMSprop with PyTorch's epsilon",
        "optimizer_convention",
        *through("v = state[key] = 0.9 * v + 0.1 * g * g", "return 0.001 * g / (v**0.5 + 1e-8)"),
        optimizer=lr.RMSprop(),
    ),
    fault(
        "Adam restarted at each epoch",
        "state_not_carried",
        *ADAM,
        ("in range(epochs):\n", "in range(epochs):\n        state = None\n"),
        optimizer=lr.Adam(),
    ),
    fault(
        "Nesterov's momentum",
        "wrong_optimizer",
        *through(MOMENTUM, "return 0.9 * v + 0.01 * g"),
        **BY_MOMENTUM,
    ),
]
