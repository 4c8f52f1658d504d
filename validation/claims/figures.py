"""Draw the figures of the README and docs/mathematics.md:  python -m validation.claims.figures"""

import math
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import light_ref as lr

FOLDER = Path(__file__).resolve().parents[2] / "docs" / "figures"
RED, BLUE, GREEN, ORANGE, PURPLE = "#c0392b", "#2166ac", "#1b7837", "#d9820f", "#762a83"


def curves() -> Figure:
    """Paper A's figure 3, from the parameters in its caption."""
    figure = Figure(figsize=(11, 3.4), layout="constrained")
    value, phase, slope = figure.subplots(1, 3)
    verhulst = lr.Light(r=0.9, E=0.1, T=4, N_T=0.2)
    for name, curve, colour in (
        ("sigmoid", lr.Light(), RED),
        ("LIGHT-V", verhulst, BLUE),
        ("LIGHT-G", verhulst.replace(q=math.inf), GREEN),
    ):
        # Each side of T by itself, so that the jump in the slope shows as a gap.
        for t in (np.linspace(-8, curve.T - 1e-9, 300), np.linspace(curve.T, 16, 300)):
            value.plot(t, curve(t), color=colour, label=name if t[0] < 0 else None)
            phase.plot(curve(t), curve.derivative(t), color=colour)
            slope.plot(t, curve.derivative(t), color=colour)
        value.axhline(curve.limit, color=colour, linewidth=0.6, linestyle=":")
        phase.plot(curve.limit, 0, "o", color=colour, ms=5 if curve.q > 1 else 9, clip_on=False)
    for axes in (value, slope):
        axes.axvline(4, color="grey", linewidth=0.6, linestyle="--")
        axes.set(xlim=(-6, 14), xticks=[-4, 0, 4, 8, 12], xticklabels=["−4", 0, "T = 4", 8, 12])
    value.set(title="(a) The curves and their limits", xlabel="t", ylabel="N")
    phase.set(title="(b) Slope against value; ● equilibria", xlabel="N", ylabel="dN/dt", ylim=0)
    slope.set(title="(c) The slope drops by E·N_T at T", xlabel="t", ylabel="dN/dt", ylim=0)
    value.legend(loc="lower right", frameon=False)
    return figure


def parameters() -> Figure:
    """The README's picture: what r, E and T each do to LIGHT-V."""
    figure = Figure(figsize=(10, 2.7), layout="constrained")
    t, colours = np.linspace(-5, 7, 601), (RED, BLUE, GREEN)
    for axes, (name, values, others, title) in zip(
        figure.subplots(1, 3, sharey=True),
        (
            ("r", [1, 0.5, 4], {}, "r sets how steeply it rises"),
            ("E", [0, 0.3, 0.8], {}, "E lowers where it ends"),
            ("T", [0, -2, 2], {"E": 0.8}, "T starts the harvest (E = 0.8)"),
        ),
        strict=True,
    ):
        for value, colour in zip(values, colours, strict=True):
            curve = lr.Light(**others, **{name: value})
            label = f"{name} = {value}" + " (the sigmoid)" * (curve == lr.Light())
            axes.plot(t, curve(t), color=colour, label=label)
        axes.set(title=title, xlabel="t", ylim=(0, 1.02))
        axes.legend(loc="upper left", frameon=False, fontsize=8, handlelength=1)
    figure.axes[0].set(ylabel="N")
    return figure


def harvest() -> Figure:
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    proportional, quota = figure.subplots(1, 2)
    for q, name, colour in (
        (0.5, "q = 0.5", ORANGE),
        (1, "q = 1 (V)", BLUE),
        (3, "q = 3", PURPLE),
        (math.inf, "q = ∞ (G)", GREEN),
    ):
        curve = lr.Light(q=q)
        best, rates = curve.msy(), np.linspace(0, 4, 401)
        yields = [curve.sustainable_yield(E) for E in rates]
        proportional.plot(rates, yields, color=colour, label=name)
        proportional.plot(best.E, best.H, "o", color=colour)
        quotas = best.H * (1 - np.linspace(0.999, 0.001, 60) ** 2)
        low, high = np.transpose(
            [[N for N, _ in lr.curves.quota_equilibria(curve, H)] for H in quotas]
        )
        quota.plot(quotas, high, color=colour)
        quota.plot(quotas, low, color=colour, linestyle="--")
        quota.plot(best.H, best.N, "o", color=colour)
    proportional.set(
        title="Harvest EN; ● the greatest yield", xlabel="E / r", ylabel="yield / (rK)"
    )
    proportional.legend(frameon=False)
    quota.set(
        title="Constant quota: ● the fold; dashed repels",
        xlabel="H / (rK)",
        ylabel="equilibrium / K",
    )
    return figure


def bifurcation() -> Figure:
    figure = Figure(figsize=(10, 5.2), layout="constrained")
    panels = figure.subplots(2, 2, sharex="col", sharey="row", height_ratios=(2.4, 1))
    for (orbit, exponent), nu, name in zip(panels.T, (1, 0), ("Verhulst", "Gompertz"), strict=True):
        rates = np.linspace(nu + 1.6, lr.invariant_limit(nu), 900)
        visits = [lr.logistic_map(0.3, rates, nu, k=2000)]
        for _ in range(250):
            visits.append(lr.logistic_map(np.minimum(visits[-1], 1), rates, nu))
        orbit.plot(np.tile(rates, len(visits)), np.ravel(visits), ",", color="black", alpha=0.25)
        orbit.set(title=f"ν = {nu} ({name}); dotted: the first doublings", ylim=(0, 1))
        exponent.plot(rates, lr.lyapunov_exponent(rates, nu, 4000), color=BLUE, linewidth=0.7)
        exponent.axhline(0, color="grey", linewidth=0.6)
        exponent.set(xlabel="r", xlim=rates[[0, -1]], ylim=(-1.2, 0.8))
        for rate in lr.period_doublings(nu, 3):
            for axes in (orbit, exponent):
                axes.axvline(rate, color=RED, linewidth=0.7, linestyle=":")
    panels[0, 0].set_ylabel("u on the attractor")
    panels[1, 0].set_ylabel("Lyapunov exponent")
    return figure


if __name__ == "__main__":
    figures = {"curves": curves, "parameters": parameters, "yield": harvest}
    for name, draw in (figures | {"bifurcation": bifurcation}).items():
        draw().savefig(FOLDER / f"{name}.png", dpi=90)
