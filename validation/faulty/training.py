"""Ports whose curve and loss are right, but whose training is not."""

import light_ref as lr

from .fault import Edit, added, fault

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
BY_ADAM = {"optimizer": lr.Adam()}
MOMENTUM = "v = state[key] = 0.9 * v + 0.01 * g"
BY_MOMENTUM = {"optimizer": lr.SGD(0.01, momentum=0.9)}
COUNTED = ("    layers = [X]\n", "    layers, state = [X], (state or 0) + 1\n")


def at_rate(expression: str) -> tuple[Edit, ...]:
    """SGD at a rate that may depend on `state`, the step's number."""
    return COUNTED, *((f"0.01 * slope_{x}", f"({expression}) * slope_{x}") for x in "Wb")


def skipping(condition: str) -> Edit:
    return (
        "    layers = [X]\n",
        f"    if {condition}:\n        return weights, biases, state\n    layers = [X]\n",
    )


def through(*body: str) -> tuple[Edit, ...]:
    """Another update in Adam's place, from the gradient g and one slot v."""
    lines = ["def adam(state, key, g):", "v = state.get(key, 0)", *body]
    return *ADAM[:-1], added("\n    ".join(lines))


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
    fault(
        "Adam's bias correction stops after step 100",
        "no_bias_correction",
        *ADAM,
        ("* c2 / c1 ", "* (c2 / c1 if n <= 100 else 1) "),
        **BY_ADAM,
    ),
    fault(
        "Adam's counter is one byte",
        "no_bias_correction",
        *ADAM,
        ("= n + 1,", "= min(n + 1, 255),"),
        **BY_ADAM,
    ),
    fault(
        "AMSGrad for Adam",
        "wrong_optimizer",
        *ADAM,
        (
            "    c1, c2 =",
            "    v = state[key, 0] = np.maximum(v, state.get((key, 0), 0))\n    c1, c2 =",
        ),
        **BY_ADAM,
    ),
    fault(
        "Adam with beta_2 = 0.99",
        "wrong_optimizer",
        *ADAM,
        ("0.999 * v + 0.001 *", "0.99 * v + 0.01 *"),
        ("0.999**n", "0.99**n"),
        **BY_ADAM,
    ),
    fault(
        "Adam on gradients clipped at 1000",
        "gradient_clipping",
        *ADAM,
        ("    n, m, v = state.get", "    g = np.clip(g, -1000, 1000)\n    n, m, v = state.get"),
        **BY_ADAM,
    ),
    fault("batches of one class skipped", "skipped_batch", skipping("y.min() == y.max()")),
    fault("batches of one row skipped", "skipped_batch", skipping("len(y) == 1")),
    fault(
        "step halved after 500 steps", "rate_schedule", *at_rate("0.01 if state <= 500 else 0.005")
    ),
    fault(
        "step decays as in Keras 2", "rate_schedule", *at_rate("0.01 / (1 + 1e-4 * (state - 1))")
    ),
    fault("step follows a cosine", "rate_schedule", *at_rate("0.01 * float(np.cos(state / 900))")),
    fault(
        "no zero_grad",
        "accumulated_gradients",
        *through("v = state[key] = v + g", "return 0.01 * v"),
    ),
    fault(
        "momentum of 0.5, declared none",
        "wrong_optimizer",
        *through("v = state[key] = 0.5 * v + g", "return 0.01 * v"),
    ),
    fault(
        "gradient of the step before",
        "stale_gradient",
        *through("state[key] = g", "return 0.01 * v + 0 * g"),
    ),
    fault(
        "first layer frozen in a deep network",
        "frozen_layer",
        ("reversed(range(len(weights)))", "reversed(range(len(weights) > 4, len(weights)))"),
    ),
    fault("positive rows count twice", "class_weights", (MEAN, " / len(y) * (1 + y[:, None])\n")),
    fault(
        "slopes rounded to float16",
        "lower_precision",
        (MEAN, ".astype(np.float16).astype(X.dtype) / len(y)\n"),
    ),
    fault(
        "batch summed, and weights decay",
        "sum_for_mean",
        (MEAN, "\n"),
        ("* slope_W", "* (slope_W + 0.5 * weights[k])"),
    ),
    fault(
        "rows shuffled",
        "other_batches",
        (
            "    state = None\n",
            "    state, i = None, np.random.default_rng(0).permutation(len(y))\n",
        ),
        ("X[rows], y[rows]", "X[i[rows]], y[i[rows]]"),
    ),
    fault("one epoch too few", "other_batches", ("range(epochs)", "range(1, epochs)")),
    fault(
        "Adam with epsilon squared under the root",
        "optimizer_convention",
        *ADAM,
        ("np.sqrt(v) + 1e-7", "np.sqrt(v + 1e-14)"),
        optimizer=lr.Adam(),
    ),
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
