"""Training is checked step by step and on whole trajectories, and its faults are named."""

import math
from functools import cache

import numpy as np
import pytest

import light_ref as lr
from light_ref.conformance.training.runs import PLANS

ADAM = "sgd(backpropagate", "adam(backpropagate"
BY_ADAM = {"optimizer": lr.Adam()}
SLOPE = "cross_entropy_derivative(layers[-1], y[:, None], **p)"


@pytest.fixture(autouse=True)
def only_the_runs_that_a_test_needs(request, monkeypatch):
    if "long" not in request.node.originalname:
        for name in ("over a thousand steps", "over many epochs", "on a large batch"):
            monkeypatch.setitem(PLANS, name, PLANS[name]._replace(only_for="nothing"))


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
        ("backward_pass", ("@ W.T", "@ (W if len(W) == len(W.T) else W.T)"), {}),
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
    assert "epsilon=1e-08, convention='torch')" in report.groups[0].detail


@pytest.mark.parametrize("end", ["len(y) - batch_size + 1", "len(y) - batch_size"])
def test_a_dropped_last_batch_is_named(edited, end):
    edits = "range(0, len(y), batch_size)", f"range(0, {end}, batch_size)"
    assert check(edited, *edits, keep="train_epochs").causes == ["dropped_last_batch"]


def test_a_fault_that_no_model_fits_is_traced_to_its_stage_or_left_unnamed(edited):
    assert check(edited, "@ W.T", "@ np.abs(W.T)").causes == ["backward_pass"]
    report = check(edited, "layers = [X]", "layers = [np.tanh(X)]")
    assert (report.failed, report.causes) == (True, [])


@pytest.mark.parametrize(
    ("keep", "edits", "declared", "cause", "words"),
    [
        (
            "step",
            (*ADAM, "0.999**k) ** 0.5", "0.999**k * (k <= 1000)) ** 0.5"),
            BY_ADAM,
            "no_bias_correction",
            "from step 1,001 on",
        ),
        (
            "train_epochs",
            (*ADAM, "(k + 1, m, v)", "(min(k + 1, 100), m, v)"),
            BY_ADAM,
            "no_bias_correction",
            "t stops at 100",
        ),
        ("step", (" / len(y)", " / len(y) * np.ptp(y)"), {}, "skipped_batch", "of one class"),
        ("step", ("0.01 * g", "0.01 * np.clip(g, -2e4, 2e4)"), {}, "gradient_clipping", "20000"),
    ],
)
def test_a_fault_of_long_or_unusual_runs_is_caught(edited, keep, edits, declared, cause, words):
    report = check(edited, *edits, keep=keep, **declared)
    assert report.causes == [cause]
    assert words in report.groups[0].detail


def test_a_step_that_ignores_the_weights_it_is_given_is_caught(right):
    def step(weights, biases, state, X, y, **p):
        weights, biases, _ = right.step(*(state or (weights, biases)), None, X, y, **p)
        return weights, biases, (weights, biases)

    assert lr.check({"step": step}, q=1).causes == ["keeps_state"]


def library_step(build, optimizer=lambda loss: lr.SGD(0.01)):
    """A port that takes its steps by `learning.step`, on the loss that `build` makes."""

    def step(weights, biases, state, X, y, **p):
        loss = build(**p)
        network, state = lr.learning.step(
            lr.Network(weights, biases), state, X, y, loss, optimizer(loss)
        )
        layers = network.weights, network.biases
        return *([x.astype(X.dtype) for x in arrays] for arrays in layers), state

    return {"step": step}


def growing(**p):
    return lr.GrowingLoss(lr.GeneralizedLogistic(**p), k=2)


@pytest.mark.parametrize(
    ("build", "declared"),
    [
        (lambda **p: lr.LogMargin(lr.Light(**p)), {"loss": "log_margin"}),
        (lambda **p: lr.Excess(lr.Definition1(**p)), {"loss": "excess", "family": "definition1"}),
    ],
)
def test_training_takes_the_declared_loss(build, declared):
    report = lr.check(library_step(cache(build)), q=math.inf, **declared)
    assert report.passed
    assert report.checks["training"].undecided < report.checks["training"].cases / 4


def test_growing_descent_has_the_papers_step():
    port = library_step(cache(growing), lambda loss: lr.SGD(loss.step_size(0.01)))
    declared = {"family": "generalized", "q": 1, "k": 2}
    assert lr.check(port, loss="growing_descent", **declared).passed
    assert "growing descent's factor" in lr.check(port, **declared).groups[0].detail


@pytest.mark.parametrize("keep", ["step", "train_epochs"])
def test_the_reproducer_prints_the_wrong_weight(edited, keep, capsys):
    port = edited("0.01 *", "0.02 *", keep=[keep])
    for group in lr.check(port, q=1).groups[-3:]:
        with np.errstate(all="ignore"):
            exec(group.reproducer, {"port": port})
        assert np.float32(capsys.readouterr().out) == np.float32(group.got)
