"""Training is checked step by step and on whole trajectories, and its faults are named."""

import pytest

import light_ref as lr

ADAM = "sgd(backpropagate", "adam(backpropagate"
BY_ADAM = {"optimizer": lr.Adam()}
SLOPE = "cross_entropy_derivative(layers[-1], y[:, None], **p)"


def check(edited, *edits, keep="step", **declared):
    return lr.check(edited(*edits, keep=[keep]), **{"q": 1} | declared)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_right_optimizers_and_reductions_pass(edited, dtype):
    assert check(edited, *ADAM, dtype=dtype, **BY_ADAM).passed
    assert check(edited, " / len(y)", "", dtype=dtype, reduction="sum").passed


def test_half_precision_is_decided(edited):
    narrow = (
        "y[:, None], **p)",
        "y[:, None], **p).astype(X.dtype)",
        "(layers[-1],",
        "(layers[-1].astype(float),",
    )
    assert check(edited, *narrow, dtype="float16").passed
    assert check(edited, *narrow, "0.01 *", "0.02 *", dtype="float16").causes == ["learning_rate"]


@pytest.mark.parametrize(
    ("cause", "edits", "declared"),
    [
        ("sum_for_mean", (" / len(y)", ""), {}),
        ("mean_for_sum", (), {"reduction": "sum"}),
        ("last_batch_size", (" / len(y)", " / 75"), {}),
        ("last_batch_size", (" / len(y)", " / 32"), {}),
        ("learning_rate", ("0.01 *", "0.010003 *"), {}),
        ("wrong_sign", ("-0.01 *", "0.01 *"), {}),
        ("biases_not_updated", ("delta.sum(axis=0)", "0 * delta[0]"), {}),
        ("weight_decay", ("layer.T @ delta", "layer.T @ delta + 0.01 * W"), {}),
        ("updated_weights_in_backprop", ("@ W.T", "@ (W - 0.01 * by_weights[0]).T"), {}),
        (
            "hidden_clipping",
            (SLOPE, f"{SLOPE} * (abs(cross_entropy(layers[-1], 1, **p) - 8.059) < 8.059)"),
            {},
        ),
        ("gradient_clipping", ("0.01 * g", "0.01 * np.clip(g, -1, 1)"), {}),
        ("bias_gradient", ("delta.sum(axis=0)", "delta.mean(axis=0)"), {}),
        ("optimizer_convention", (*ADAM, "np.sqrt(b) + 1e-7", "np.sqrt(b + 1e-7)"), BY_ADAM),
        ("wrong_optimizer", ADAM, {}),
        ("optimizer_convention", (*ADAM, "1e-7", "1e-8"), BY_ADAM),
        ("optimizer_convention", (*ADAM, "+ 1e-7", "+ 1e-7 * (1 - 0.999**k) ** 0.5"), BY_ADAM),
        ("state_not_carried", (*ADAM, "(k + 1, m, v)", "None"), BY_ADAM),
        ("no_bias_correction", (*ADAM, "(k + 1, m, v)", "(k, m, v)"), BY_ADAM),
        ("modifies_input", ("    layers = [X]", "    X *= 2\n    layers = [X / 2]"), {}),
        ("wrong_dtype", ("x + update", "x.astype(float) + update"), {}),
        ("wrong_shape", ("x + update", "(x + update).T"), {}),
        ("bad_result", ("moved[len(weights) :], state", "moved[len(weights) :]"), {}),
        ("raises", ("@ W.T", "@ W"), {}),
    ],
)
def test_a_fault_of_a_step_is_named(edited, cause, edits, declared):
    assert check(edited, *edits, **declared).causes == [cause]


def test_another_optimizer_is_named_with_its_own_convention(edited):
    report = check(edited, *ADAM, "+ 1e-7", "+ 1e-8 * (1 - 0.999**k) ** 0.5")
    assert {group.detail for group in report.groups} == {f"it is {lr.Adam(convention='torch')}"}


@pytest.mark.parametrize("end", ["len(y) - batch_size + 1", "len(y) - batch_size"])
def test_a_dropped_last_batch_is_named(edited, end):
    edits = "range(0, len(y), batch_size)", f"range(0, {end}, batch_size)"
    assert check(edited, *edits, keep="train_epochs").causes == ["dropped_last_batch"]


def test_a_transposed_square_layer_is_caught_without_a_cause(edited):
    report = check(edited, "@ W.T", "@ (W if len(W) == len(W.T) else W.T)")
    assert report.failed
    assert report.causes == []


def test_steps_that_are_right_are_also_followed_along_the_ports_own_trajectory(edited):
    port, calls = edited(), []

    def step(weights, biases, state, X, y, **p):
        calls.append((state, weights))
        weights, biases, _ = port.step(weights, biases, None, X, y, **p)
        return weights, biases, weights

    assert lr.check({"step": step}, q=1).passed
    carried = [
        all((a == b).all() for a, b in zip(state, weights, strict=True)) if state else None
        for state, weights in calls
    ]
    assert False in carried[: len(calls) // 2]  # reset to the oracle's weights
    assert False not in carried[len(calls) // 2 :]
