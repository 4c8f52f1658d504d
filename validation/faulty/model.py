"""Ports that compute another curve or loss, or another function's derivative."""

from math import inf

from .fault import added, after, fault, first, returns

PRINTED = added("from light_ref.printed import A")
SWITCH = "after = tau >= 0"
RICHARDS = (0.5, 1, 3, inf)

FAULTS = [
    fault("harvest never starts", "harvest_never", first("E = real(0)")),
    fault("harvest before T too", "harvest_always", (SWITCH, "after = np.full(tau.shape, True)")),
    fault("harvest starts at t = 0", "harvest_from_zero", (SWITCH, "after = t >= 0")),
    fault("declared always, starts at T", "harvest_after_only", harvest="always"),
    fault("harvest starts 0.001 late", "kink", (SWITCH, "after = tau >= 1e-3")),
    fault(
        "switch smoothed by a steep sigmoid",
        "kink",
        ("where(after, E, 0)", "E / (1 + exp(-200 * tau))"),
    ),
    fault(
        "N_T taken as the value at 0",
        "N_0_for_N_T",
        (
            "L = log(K / N_T)",
            "L = log1p(expm1(nu * log(K / N_T)) * exp(-r * T)) / nu if nu"
            " else log(K / N_T) * exp(-r * T)",
        ),
    ),
    fault(
        "N_0 taken as the value at T",
        "N_T_for_N_0",
        ("def solve(t, r, E, K, T, N_T, q):", "def solve(t, r, E, K, T, N_0, q):\n    N_T = N_0"),
        ('"N_T": c.decay', '"N_0": c.decay'),
        anchor="N_0",
    ),
    fault("paper B's q", "reciprocal_q", ("1 / q))", "q))"), q=(0.5, 1, 3)),
    fault("every finite q is Verhulst", "q_ignored", first("nu = real(nu > 0)"), q=RICHARDS),
    fault("K fixed at 1", "K_ignored", first("K = real(1)")),
    fault("t + T for t − T", "T_sign", ("t.astype(real) - T", "t.astype(real) + T")),
    fault("negative T mirrored", "T_sign", first("T = abs(T)")),
    fault("N_T fixed at a half", "parameter_ignored", first("N_T = real(0.5)")),
    fault("r − E for r − νE", "net_rate", ("r - nu * harvest", "r - harvest")),
    fault("E capped at r", "clamped_parameter", first("E = min(E, r)")),
    fault(
        "A eq. 9 as printed",
        "printed_eq9",
        PRINTED,
        returns("value", "A.eq9(t, **p).astype(t.dtype)"),
    ),
    fault(
        "A eq. 11 as printed",
        "printed_eq11",
        PRINTED,
        returns("derivative", "A.eq11(t, **p).astype(t.dtype)"),
        q=inf,
    ),
    fault(
        "labels swapped",
        "labels_swapped",
        ("where(y == 1, c.log_N", "where(y == 0, c.log_N"),
        ("where(y == 1, -c.growth", "where(y == 0, -c.growth"),
    ),
    fault(
        "labels read as ±1",
        "signed_labels",
        returns(
            "cross_entropy",
            "(1 + y) / 2 * right(t, 1 + 0 * y, **p) + (1 - y) / 2 * right(t, 0 * y, **p)",
        ),
    ),
    fault("loss in bits", "scaled", returns("cross_entropy", "right(t, y, **p) / 0.6931471805599")),
    fault("value too large by 4e-5", "scaled", returns("value", "right(t, **p) * (1 + 4e-5)")),
    fault(
        "slope too large by 300 ulp",
        "scaled",
        returns("derivative", "right(t, **p) * (1 + 300 * 2.0**-52)"),
        dtype="float64",
    ),
    fault("1e-7 added to the output", "offset", returns("value", "right(t, **p) + 1e-7")),
    fault(
        "slope lacks −EN",
        "slope_without_harvest",
        ("times(c.N, c.growth).astype", "times(c.N, c.growth + c.harvest).astype"),
    ),
    fault("slope lacks r", "missing_factor", returns("derivative", "right(t, **p) / p['r']")),
    fault("slope lacks K", "missing_factor", returns("derivative", "right(t, **p) / p['K']")),
    fault("loss ascends", "wrong_sign", returns("cross_entropy_derivative", "-right(t, y, **p)")),
    fault("∂/∂T has the slope's sign", "wrong_sign", ('"T": -c.growth', '"T": c.growth')),
    fault(
        "∂/∂r and ∂/∂E swapped",
        "gradients_swapped",
        ('"E": where', '"r": where'),
        ('"r": by_rate', '"E": by_rate'),
    ),
    fault(
        "the sigmoid's N − y as the loss's slope",
        "sigmoid_shortcut",
        returns("cross_entropy_derivative", "value(t, **p) - y"),
    ),
    fault(
        "output capped at 1 though K is larger",
        "hidden_clipping",
        after("N = K * exp(-drop)", "N = np.minimum(N, 1)"),
    ),
]
