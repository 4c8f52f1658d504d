"""Results as tables: what each method reached, and paper A's tables of selected rates."""

import math
import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from ..claims import rate_tables
from ..curves import Light
from .failures import CAUSES
from .methods import CONFIGURATIONS, GROWING, READINGS, SIGMOIDS, Q
from .plans import PLANS
from .result import Result
from .setting import Setting
from .statistics import NEAR, Estimate, crossover, gain, interval, reference, summarise

_PAPERS_NAMES = {
    "pima": "pima indians",
    "wisconsin": "breast cancer wisc",
    "heart": "heart statlog",
    "fashion-mnist": "fashion mnist",
}


@dataclass(frozen=True)
class TextTable:
    """Cells of plain text. `str(table)` suits a terminal."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""

    def __str__(self) -> str:
        lines = ["  ".join(row).rstrip() for row in _padded([self.header, *self.rows])]
        return "\n".join([self.title, *lines, *self.note.splitlines()])

    def markdown(self) -> str:
        """The cells and the note. The title is left to the page."""
        head, *body = _padded([list(map(escaped, row)) for row in (self.header, *self.rows)])
        lines = [f"| {' | '.join(row)} |" for row in (head, ["-" * len(c) for c in head], *body)]
        return "\n".join(lines) + (f"\n\n{escaped(self.note)}" if self.note else "")


def _padded(rows: Sequence[Sequence[str]]) -> list[list[str]]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [list(map(str.ljust, row, widths)) for row in rows]


def escaped(text: str) -> str:
    """A user's file name stays text in Markdown. An underscore inside a word is harmless."""
    return re.sub(r"[\\`*\[\]<>|&#~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)


def plus_minus(value: Estimate, sign: str = "") -> str:
    mean = f"{round(value.mean, 3) + 0:{sign}.3f}"  # adding 0 turns -0.0 into 0.0
    return mean if math.isnan(value.half_width) else f"{mean} ± {value.half_width:.3f}"


def epochs(median: float) -> str:
    return "never" if math.isinf(median) else f"{median:g}"


def verdict(result: Result) -> str:
    """Balanced, since on 9:1 labels a dead run can have the higher plain accuracy."""
    other = reference(result)
    signs = {m: gain(result, m, other, balanced=True).sign for m in result.setting.methods}
    above, below = (", ".join(m for m in signs if signs[m] == sign) or "none" for sign in (1, -1))
    return f"clearly above {other} in balanced accuracy: {above}. Clearly below: {below}."


def outcomes(result: Result, target: float | None = None) -> TextTable:
    """Each method's final test scores and speed, with its failed runs counted in."""
    setting = result.setting
    header = ["method", "accuracy", "balanced", f"vs {reference(result)}", "to target", "reached"]
    header += ["dead", "diverged"]
    by_loss = setting.select == "loss"
    rows = [
        [
            s.method,
            plus_minus(s.accuracy),
            plus_minus(s.balanced_accuracy),
            plus_minus(s.gain, "+"),
            epochs(s.epochs_to_target),
            f"{s.reached}/{setting.runs}",
            str(s.dead),
            str(s.diverged),
            *[f"{s.loss:.4f}"] * by_loss,
        ]
        for s in summarise(result, target)
    ]
    header += ["loss"] * by_loss
    constant = ["constant guess", plus_minus(interval(result.constant[0])), "0.500"]
    goal = target or f"{NEAR} below {setting.methods[0]}'s last"
    return TextTable(
        f"{setting.label}: after {setting.epochs} epochs, on the test rows",
        header,
        [*rows, constant + [""] * (len(header) - len(constant))],
        f"Means of the paired runs ({setting.runs}), failed ones included, with 95% intervals.\n"
        f"To target: the median epochs until balanced accuracy is {goal}.\n"
        "Dead: ends predicting one class, or with mistakes and no gradient.\n"
        f"By paired intervals, {verdict(result)}",
    )


def failures(result: Result) -> TextTable | None:
    """Why the dead and diverged runs failed."""
    summaries = [s for s in summarise(result) if s.causes]
    seen = [cause for cause in CAUSES if any(cause in s.causes for s in summaries)]
    rows = [[s.method, *(str(s.causes.get(cause, 0)) for cause in seen)] for s in summaries]
    note = "\n".join(f"{cause.capitalize()}: {CAUSES[cause]}." for cause in seen)
    title = f"{result.setting.label}: why runs failed, of {result.setting.runs} for each method"
    return TextTable(title, ["method", *seen], rows, note) if rows else None


def crossovers(result: Result) -> TextTable | None:
    """Paper B's n′, for growing descent against each sigmoid, whose loss is on the same scale."""
    growing, others = (
        [m for m in result.setting.methods if m in kind] for kind in (GROWING, SIGMOIDS)
    )
    rows = [
        [method, *(epochs(np.median(crossover(result, method, other))) for other in others)]
        for method in growing
    ]
    title = f"{result.setting.label}: when growing descent overtakes each sigmoid"
    note = "The median epoch from which its training loss stays the lower of the two."
    return TextTable(title, ["method", *others], rows, note) if growing and others else None


def papers_rows(setting: Setting) -> dict[str, rate_tables.RateRow]:
    """Paper A's rows for this setting, by method; none if it has no table for it."""
    free = "reading", "methods", "epochs", "runs", "seed"
    if setting.but_for(*free) not in [
        s.but_for(*free) for s in PLANS["layers"] + PLANS["datasets"]
    ]:
        return {}
    key = _PAPERS_NAMES.get(setting.data, setting.data), setting.layers, setting.std
    return {
        f"{row.curve}-{row.configuration}": row
        for row in rate_tables.rows()
        if (row.dataset, row.L, row.cluster_std) == key
    }


def rates(result: Result) -> TextTable | None:
    """The rates that the search selected, in the form of paper A's tables and beside them."""
    setting, paper, rows = result.setting, papers_rows(result.setting), []
    for family, q in Q.items():
        for configuration in CONFIGURATIONS:
            if (method := f"{family}-{configuration}") not in setting.methods:
                continue
            r, E = result.chosen[result.row(method), :, :2].T
            curve = Light(r=r.mean(), E=E.mean(), q=q)  # A derives its yields from the means
            yields = curve.sustainable_yield(), curve.msy().E, curve.msy().H
            rows.append([method, _spread(r), _spread(E), *(f"{y:.2f}" for y in yields)])
            if row := paper.get(method):
                rows[-1] += [f"{row.r_mean} ± {row.r_sd}", f"{row.E_mean} ± {row.E_sd}"]
                rows[-1] += map(str, (row.H, row.E_star, row.H_star))
    header = ["r", "E", "H", "E*", "H*"]
    note = "Mean ± standard deviation over the runs."
    if paper:
        header += [f"A's {name}" for name in header]
        note += f" A's figures are its Table {paper['V-r'].table}, as printed."
    title = f"{setting.label}: the selected rates"
    return TextTable(title, ["method", *header], rows, note) if rows else None


def _spread(values: np.ndarray) -> str:
    return f"{values.mean():.2f}" + (f" ± {values.std(ddof=1):.2f}" if len(values) > 1 else "")


def readings(results: Sequence[Result], target: float | None = None) -> list[TextTable]:
    """Side by side, the results whose settings differ in the reading alone."""
    groups: dict[tuple[Hashable, str], dict[str, Result]] = {}
    for result in results:
        key = result.setting.but_for("reading"), result.provenance["data_sha256"]
        groups.setdefault(key, {})[result.setting.reading] = result
    tables = []
    for group in groups.values():
        if len(group) > 1:
            setting = next(iter(group.values())).setting
            header, rows = ["method"], [[method] for method in setting.methods]
            for reading, result in group.items():
                header += [reading, "to target", "failed"]
                for row, s in zip(rows, summarise(result, target), strict=True):
                    row += plus_minus(s.accuracy), epochs(s.epochs_to_target)
                    row.append(str(s.dead + s.diverged))
            note = "; ".join(f"{name} {meaning}" for name, meaning in READINGS.items())
            note += f".\nFailed: dead or diverged, of {setting.runs} runs."
            note += "".join(f"\nUnder {name}, {verdict(r)}" for name, r in group.items())
            label = setting.label.replace(f" reading={setting.reading}", "")
            title = f"{label}: final test accuracy under each reading of the curve"
            tables.append(TextTable(title, header, rows, note))
    return tables


def tables_of(result: Result, target: float | None = None) -> list[TextTable]:
    every = outcomes(result, target), failures(result), crossovers(result), rates(result)
    return list(filter(None, every))


def all_tables(results: Sequence[Result], target: float | None = None) -> list[TextTable]:
    """Every table of these results."""
    each = (table for result in results for table in tables_of(result, target))
    return [*each, *readings(results, target)]
