"""The tables of docs/results.md, from the stored results."""

from dataclasses import replace

import numpy as np

from light_ref import study
from light_ref.printed.experiments import GRID_R, GRID_T
from light_ref.study import tables
from light_ref.study.methods import LIGHT, PREDEFINED, READINGS, UNHARVESTED
from light_ref.study.statistics import epochs_to_target, gain, interval, loss_quantile
from light_ref.study.tables import TextTable, epochs, plus_minus

from .asides import ASIDES
from .campaign import GROWING
from .evidence import INDEPENDENT, SIGMOIDS, TABULATED, pooled, searched, stored, under

ER = ["V-Er", "G-Er"]


def final(result: study.Result) -> np.ndarray:
    return result.accuracy[..., -1]


def over_sgd(result: study.Result) -> np.ndarray:
    return final(result) - final(result)[result.row("sigmoid-sgd")]


def chosen(column: int):
    return lambda result: result.chosen[..., column]


def headline() -> TextTable:
    (table,) = tables.readings([stored(setting) for setting in study.plan("readings")])
    return replace(table, note="")


def totals() -> TextTable:
    """Each method over every run of every independent setting."""
    cases = [("N_T", m) for m in SIGMOIDS + LIGHT + PREDEFINED]
    cases += [("N_0", m) for m in LIGHT + PREDEFINED + UNHARVESTED]
    rows = []
    for reading, method in cases:
        first, last, balanced, time, dead, diverged = (
            pooled(reading, [method], quantity)
            for quantity in (
                lambda r: r.accuracy[..., 0],
                final,
                lambda r: r.balanced_accuracy[..., -1],
                epochs_to_target,
                lambda r: r.dead,
                lambda r: r.diverged,
            )
        )
        row = ["" if method in SIGMOIDS else reading, method]
        row += [f"{scores.mean():.3f}" for scores in (first, last, balanced)]
        rows.append([*row, epochs(np.median(time)), str(dead.sum()), str(diverged.sum())])
    constant = f"{pooled('N_T', ['sigmoid-sgd'], lambda r: r.constant).mean():.3f}"
    rows.append(["", "constant guess", constant, constant, "0.500", "", "", ""])
    header = ["reading", "method", "after 1 epoch", "final", "balanced", "to target"]
    return TextTable("", [*header, "dead", "diverged"], rows)


def duels() -> TextTable:
    """V and G together under N_0, each run against its partner."""
    pairs = [("Er", other) for other in (*SIGMOIDS, "r", "E", "E0")]
    pairs += [("Estar", "Er"), ("Estar", "sigmoid-adam"), ("E0", "sigmoid-tuned")]
    rows = []
    for ours, theirs in pairs:
        own = [f"{family}-{ours}" for family in "VG"]
        other = [theirs if theirs in SIGMOIDS else f"{family}-{theirs}" for family in "VG"]
        a, b = (pooled("N_0", methods, epochs_to_target) for methods in (own, other))
        difference = pooled("N_0", own, final) - pooled("N_0", other, final)
        # V and G share a run's rows, so their mean is the independent unit.
        overall = interval(difference.reshape(2, -1).mean(axis=0))
        each = [
            gain(under("N_0", setting), *pair).sign
            for setting in INDEPENDENT
            for pair in zip(own, other, strict=True)
        ]
        rows.append(
            [
                f"-{ours}-",
                theirs if theirs in SIGMOIDS else f"-{theirs}-",
                " / ".join(str(count.sum()) for count in (a < b, a == b, a > b)),
                plus_minus(overall, "+"),
                " / ".join(str(each.count(sign)) for sign in (1, 0, -1)),
            ]
        )
    header = ["LIGHT", "against", "sooner / level / later", "final accuracy"]
    return TextTable("", [*header, "higher / unclear / lower"], rows)


def growth() -> TextTable:
    """-r- has one candidate, so its r is a fair random draw."""
    methods = ["V-r", "G-r"]
    r, time, change = (pooled("N_0", methods, q) for q in (chosen(0), epochs_to_target, over_sgd))
    sgd = pooled("N_0", ["sigmoid-sgd"] * 2, epochs_to_target)
    rows = [
        [
            f"{rate:g}",
            f"{0.01 * rate**2:.2g}",
            str((some := r == rate).sum()),
            epochs(np.median(time[some])),
            epochs(np.median(sgd[some])),
            plus_minus(interval(change[some]), "+"),
        ]
        for rate in GRID_R
    ]
    header = ["r", "0.01 r²", "runs", "to target", "sigmoid-sgd's", "final, vs sigmoid-sgd"]
    return TextTable("", header, rows)


def harvesting() -> TextTable:
    """-E- has one candidate too, so its E and T are fair random draws."""
    rows = []
    for name, methods in (("-E-", ["V-E", "G-E"]), ("-Er-", ER)):
        E, T, change = (pooled("N_0", methods, q) for q in (chosen(1), chosen(2), over_sgd))
        groups = {"none: E = 0": E == 0} | {
            f"from T = {t:g}": (E > 0) & (t == T) for t in GRID_T[::-1]
        }
        rows += [
            [name, group, str(some.sum()), plus_minus(interval(change[some]), "+")]
            for group, some in groups.items()
        ]
    return TextTable("", ["LIGHT", "harvesting", "runs", "final, vs sigmoid-sgd"], rows)


def selected() -> TextTable:
    """The means of A's 18 tables, and ours over the same 18 settings."""
    cells = [("-r-: r", "r", 0), ("-Er-: r", "Er", 0), ("-E-: E", "E", 1), ("-Er-: E", "Er", 1)]
    rows = [["paper A"], *([reading] for reading in READINGS)]
    for _, variant, column in cells:
        cases = [(setting, f"{family}-{variant}") for setting in TABULATED for family in "VG"]
        printed = [tables.papers_rows(setting)[method] for setting, method in cases]
        means = [[float((row.r_mean, row.E_mean)[column]) for row in printed]]
        for reading in READINGS:
            results = [(searched(reading, setting), method) for setting, method in cases]
            means.append([r.chosen[r.row(method), :, column].mean() for r, method in results])
        for row, values in zip(rows, means, strict=True):
            row.append("{:.1f} ± {:.1f}".format(*interval(np.array(values))))
    rows.append(["a blind draw", *[f"{np.mean(GRID_R):.1f}"] * 2, "8.0", "8.0"])
    return TextTable("", ["", *(name for name, _, _ in cells)], rows)


def datasets() -> TextTable:
    methods = [*SIGMOIDS, *ER, *PREDEFINED]
    settings = study.plan("datasets")
    rows = [[method] for method in (*methods, "constant guess")]
    for setting in settings:
        result = under("N_0", setting)
        summaries = {s.method: s for s in study.summarise(result)}
        for row, s in zip(rows, map(summaries.get, methods), strict=False):
            accuracy = "{:.1f} ± {:.1f}".format(*(100 * x for x in s.accuracy))
            row.append(f"{accuracy} ({100 * s.balanced_accuracy.mean:.0f})")
        rows[-1].append(f"{100 * result.constant.mean():.1f} (50)")
    return TextTable("", ["method", *(setting.data for setting in settings)], rows)


def growing() -> TextTable:
    rows = [[method] for method in (*GROWING[0].methods, "sigmoid-tuned, steps 0.1 to 10")]
    header = ["method"]
    for setting in GROWING:
        header += [f"loss, d_l = {setting.width}", "accuracy", "r", "diverged"]
        results = stored(setting), *study.load(ASIDES / f"{setting.slug}.npz")
        entries = [(r, i, s) for r in results for i, s in enumerate(study.summarise(r))]
        for row, (result, i, s) in zip(rows, entries, strict=True):
            low, high = (loss_quantile(result, level)[i, -1] for level in (0.25, 0.75))
            r = f"{np.median(result.chosen[i, :, 0]):.2g}" if "growing" in s.method else ""
            row += f"{s.loss:.4f} ({low:.4f}–{high:.4f})", plus_minus(s.accuracy), r
            row.append(str(s.diverged))
    return TextTable("", header, rows)


def open_grid() -> TextTable:
    results = [study.load(ASIDES / f"{s.slug}.npz")[0] for s in study.plan("readings")]
    return replace(tables.readings(results)[0], note="")


TABLES = (headline, totals, duels, growth, harvesting, selected, datasets, growing, open_grid)
