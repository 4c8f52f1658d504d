"""Ports whose curve and loss are right, but whose training is not."""

import light_ref as lr

from .fault import added, fault

MEAN = " / len(y)\n"

# A right Adam, by Keras' rule, for the faults below to spoil.
ADAM = (
    ("    layers = [X]\n", "    layers, state = [X], state or {}\n"),
    ("0.01 * slope_W", "adam(state, ('W', k), slope_W)"),
    ("0.01 * slope_b", "adam(state, ('b', k), slope_b)"),
    added(
        "def adam(state, key, g):\n"
        "    n, m, v = state.get(key, (0, 0, 0))\n"
        "    n, m, v = state[key] = n + 1, 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g\n"
        "    c1, c2 = 1 - 0.9**n, (1 - 0.999**n) ** 0.5\n"
        "    return 0.001 * c2 / c1 * m / (np.sqrt(v) + 1e-7)"
    ),
)

FAULTS = [
    fault("batch summed", "sum_for_mean", (MEAN, "\n")),
    fault("batch averaged, declared summed", "mean_for_sum", reduction="sum"),
    fault("short batch divided by 75", "last_batch_size", (MEAN, " / 75\n")),
    fault(
        "short batch dropped",
        "dropped_last_batch",
        ("range(0, len(y), batch_size)", "range(0, len(y) - batch_size + 1, batch_size)"),
    ),
    fault(
        "PyTorch's default step of 0.001",
        "learning_rate",
        ("0.01 * slope_W", "0.001 * slope_W"),
        ("0.01 * slope_b", "0.001 * slope_b"),
    ),
    fault("biases frozen", "biases_not_updated", ("0.01 * slope_b", "0 * slope_b")),
    fault(
        "backward pass through updated weights",
        "updated_weights_in_backprop",
        ("delta @ weights[k].T", "delta @ (weights[k] - 0.01 * slope_W).T"),
    ),
    fault("weight decay of 0.01", "weight_decay", ("* slope_W", "* (slope_W + 0.01 * weights[k])")),
    fault(
        "gradients clipped at 1", "gradient_clipping", ("* slope_W", "* np.clip(slope_W, -1, 1)")
    ),
    fault("Adam, declared SGD", "wrong_optimizer", *ADAM),
    fault(
        "Adam with PyTorch's epsilon",
        "optimizer_convention",
        *ADAM,
        ("+ 1e-7)", "+ 1e-8 * c2)"),
        optimizer=lr.Adam(),
    ),
    fault(
        "Adam without bias correction",
        "no_bias_correction",
        *ADAM,
        ("* c2 / c1 ", ""),
        optimizer=lr.Adam(),
    ),
    fault(
        "Adam restarted at each step",
        "state_not_carried",
        *ADAM,
        ("state or {}", "{}"),
        optimizer=lr.Adam(),
    ),
]
