"""The table and the figure of docs/convergence.md:  python -m validation.convergence"""

import math
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import light_ref as lr
from light_ref.claims.paper_a.theorem import setting
from light_ref.claims.paper_a.theorem.setting import CURVES, ROWS, approach, descend, flow, step_for

FIGURE = Path(__file__).resolve().parents[1] / "docs" / "figures" / "margin-convergence.png"
EPOCHS = 10_000
COLOURS = {"-default-": "#222222", "-r-": "#0072B2", "-E-": "#009E73", "-Er-": "#D55E00"}
TIMES = np.exp(np.geomspace(0.5, math.log(1e100), 150))
BEST = lr.max_margin(ROWS)


def row(*cells: object) -> None:
    print("|", " | ".join(f"{x:.4f}" if isinstance(x, float) else str(x) for x in cells), "|")


def print_flows() -> None:
    print(
        "predicted: ln t · gap = {:.5f}, ln t · error = {:.5f}".format(
            *setting.predicted_constants()
        )
    )
    row(
        "curve",
        "ρ",
        "κ",
        "‖θ‖/(‖θ̂‖g)",
        "ln t·gap",
        "ln t·error",
        "Deficit",
        "(3,)",
        "(2, 2)",
        "CE gap",
    )
    for name, curve in CURVES.items():
        found = approach(lr.LogMargin(curve))
        row(
            name,
            f"{setting.tail_rate(curve):g}",
            f"{setting.time_factor(curve):.3g}",
            found.over_g(curve),
            found.gap_constant,
            found.direction_constant,
            approach(lr.Deficit(curve)).gap_constant,
            *(approach(lr.LogMargin(curve), hidden).gap_constant for hidden in ((3,), (2, 2))),
            approach(lr.CrossEntropy(curve)).gap[-1],
        )
    late = lr.LogMargin(CURVES["V -Er-"].replace(T=20))
    print("V -Er- with T = 20, gap at 1e4 and 1e100:", BEST.gap(flow(late, [1e4, 1e100])))
    print("logistic, gap at 1e4 and 1e100:", BEST.gap(flow(setting.LOGISTIC, [1e4, 1e100])))
    stuck = lr.Deficit(CURVES["G -r-"].replace(T=2))
    print("Deficit, G -r- with T = 2, θ at 1e100:", flow(stuck, [1e100]))


def print_descents(descents: dict[tuple[str, tuple[int, ...]], dict[str, lr.Run]]) -> None:
    """The worst relative difference from the flow, of ‖θ‖, the gap and the direction's error."""
    row("method", "hidden", *CURVES)
    for (method, hidden), runs in descents.items():
        differences = []
        for name, run in runs.items():
            curve, theta = CURVES[name], run.network.collapsed()[0]
            (limit,) = flow(lr.LogMargin(curve), [EPOCHS * step_for(curve, hidden)], hidden)
            measures = np.linalg.norm, BEST.gap, BEST.direction_error
            differences.append(max(abs(size(theta) / size(limit) - 1) for size in measures))
        row(method, hidden, *(f"{x:.0e}" for x in differences))


def draw(stochastic: dict[str, lr.Run]) -> None:
    figure, (gap, norm, entropy) = plt.subplots(1, 3, figsize=(13, 4), layout="constrained")
    log_t, epochs = np.log(TIMES), np.geomspace(100, EPOCHS, 5).astype(int)
    for name, curve in CURVES.items():
        family, configuration = name.split()
        style = {"color": COLOURS[configuration], "ls": "-" if family == "V" else "--", "lw": 1.2}
        theta = flow(lr.LogMargin(curve), TIMES)
        gap.plot(log_t, BEST.gap(theta), label=name, **style)
        norm.plot(
            log_t, np.linalg.norm(theta, axis=1) * BEST.margin / setting.g(curve, TIMES), **style
        )
        entropy.plot(log_t, BEST.gap(flow(lr.CrossEntropy(curve), TIMES)), **style)
        margins = stochastic[name].history.margins[epochs - 1]
        times = np.log(epochs * step_for(curve))
        dots = gap.plot(times, BEST.margin - margins, "o", color=style["color"], ms=2.5)
    dots[0].set_label("SGD")
    gap.plot(log_t, setting.predicted_constants()[0] / log_t, ":", color="gray", label="C / ln t")
    gap.set(title="LogMargin: one rate for every curve", ylabel="margin gap", yscale="log")
    norm.set(title="LogMargin: the weights against g(t)", ylabel="‖θ‖ / (‖θ̂‖ g)", ylim=(0.5, 2.5))
    entropy.set(
        title="CrossEntropy: only unharvested V converges", ylabel="margin gap", yscale="log"
    )
    powers = 1, 3, 10, 30, 100
    for axes in (gap, norm, entropy):
        axes.set(xscale="log", xlim=(1, log_t[-1]), xlabel="t (evenly spaced in ln ln t)")
        axes.set_xticks([p * math.log(10) for p in powers], [f"$10^{{{p}}}$" for p in powers])
        axes.tick_params(axis="x", which="minor", bottom=False)
    for axes in (gap, entropy):
        axes.set_ylim(4e-4, 0.2)
    gap.legend(fontsize=8, frameon=False, loc="lower left", ncols=2)
    figure.savefig(FIGURE, dpi=90)


def main() -> None:
    print_flows()
    descents = {
        (method, hidden): descend(EPOCHS, batch_size, hidden)
        for hidden in ((), (3,), (2, 2))
        for method, batch_size in (("GD", None), ("SGD", 2))
    }
    print_descents(descents)
    draw(descents["SGD", ()])


if __name__ == "__main__":
    main()
