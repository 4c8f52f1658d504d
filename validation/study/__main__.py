"""Redraw the tables and figures of docs/study.md from the stored results, or print every table."""

import argparse
from dataclasses import replace
from pathlib import Path

from light_ref import study
from light_ref.study import plots
from light_ref.study.methods import CONFIGURATIONS
from light_ref.study.tables import rates, tables_of

from ..pages import rewrite
from .campaign import EXCESS, PAPER_B
from .evidence import SETTINGS, SIGMOIDS, TABULATED, searched, stored, under
from .findings import FURTHER, ON_THE_PAGE

DOCS = Path(__file__).resolve().parents[2] / "docs"


def readings_figure():
    figure = plots.new_figure(10, 7.6)
    grid = figure.subplots(3, 3, sharex=True, sharey=True)
    for row, setting in zip(grid, study.plan("readings"), strict=True):
        for axes, name in zip(row, CONFIGURATIONS, strict=True):
            plots.draw_accuracy(axes, stored(setting), [*SIGMOIDS, f"V-{name}", f"G-{name}"])
            axes.set_title(f"{setting.reading}, -{name}-", fontsize="medium")
            axes.label_outer()
    plots.add_legend(figure)
    return figure


def growing_figure():
    figure = plots.new_figure(10, 4.2)
    for axes, setting in zip(figure.subplots(1, 2, sharey=True), PAPER_B, strict=True):
        plots.draw_loss(axes, stored(setting), setting.methods)
        axes.set_title(f"hidden neurons: {setting.width}", fontsize="medium")
        axes.label_outer()
    plots.add_legend(figure)
    return figure


def every_table() -> list:
    """The summaries that the page leaves out, and then each setting's own tables."""
    results = [under(reading, s) for s in SETTINGS for reading in ("N_0", "N_T")]
    results += [under("N_0", s) for settings in EXCESS.values() for s in settings]
    results += map(stored, (study.Setting(reading="N_0-off"), *PAPER_B))
    found = [replace(table(), title=title) for title, table in FURTHER.items()]
    found += [table for result in results for table in tables_of(result)]
    return found + [rates(searched("N_0-off", s)) for s in TABULATED if s != study.Setting()]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m validation.study", description=__doc__)
    parser.add_argument("--tables", action="store_true", help="print them, and write nothing")
    if parser.parse_args().tables:
        print(*every_table(), sep="\n\n")
        return
    for table in ON_THE_PAGE:
        rewrite(DOCS / "study.md", table.__name__, table().markdown())
    for name, figure in {"readings": readings_figure(), "growing": growing_figure()}.items():
        plots.save(figure, DOCS / "figures" / f"study-{name}.png")


if __name__ == "__main__":
    main()
