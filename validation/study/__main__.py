"""Redraw the tables and figures of docs/results.md from the stored results.

python -m validation.study
"""

from dataclasses import replace
from pathlib import Path

from light_ref import study
from light_ref.study import plots
from light_ref.study.methods import CONFIGURATIONS, READINGS
from light_ref.study.tables import escaped, outcomes, rates

from ..pages import rewrite
from .campaign import GROWING
from .evidence import SETTINGS, SIGMOIDS, TABULATED, searched, stored, under
from .findings import TABLES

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


def sweeps_figure(reading: str):
    # The title names the reading, so the rows' labels need not.
    results = [under(reading, setting) for setting in SETTINGS]
    figure = plots.overview(
        [replace(r, setting=replace(r.setting, reading="N_T")) for r in results]
    )
    figure.suptitle(f"Reading {reading}")
    return figure


def datasets_figure():
    figure = plots.new_figure(10, 5.8)
    for axes, setting in zip(figure.subplots(2, 3).flat, study.plan("datasets"), strict=True):
        plots.draw_accuracy(axes, under("N_0", setting), [*SIGMOIDS, "V-Er", "G-Er"], balanced=True)
        axes.set_title(setting.data, fontsize="medium")
    plots.add_legend(figure)
    return figure


def growing_figure():
    figure = plots.new_figure(10, 4.2)
    for axes, setting in zip(figure.subplots(1, 2, sharey=True), GROWING, strict=True):
        plots.draw_loss(axes, stored(setting), setting.methods)
        axes.set_title(f"hidden neurons: {setting.width}", fontsize="medium")
        axes.label_outer()
    plots.add_legend(figure)
    return figure


def every_table() -> str:
    found = [outcomes(under(reading, s)) for s in SETTINGS for reading in ("N_T", "N_0")]
    found += [outcomes(stored(s)) for s in (study.Setting(reading="N_0-off"), *GROWING)]
    found += [rates(searched(reading, s)) for s in TABULATED for reading in READINGS]
    return "\n\n".join(f"## {escaped(table.title)}\n\n{table.markdown()}" for table in found)


def main() -> None:
    for table in TABLES:
        rewrite(DOCS / "results.md", table.__name__, table().markdown())
    rewrite(Path(__file__).with_name("tables.md"), "tables", every_table())
    for name, figure in {
        "readings": readings_figure(),
        "sweeps-N_T": sweeps_figure("N_T"),
        "sweeps-N_0": sweeps_figure("N_0"),
        "datasets": datasets_figure(),
        "growing": growing_figure(),
    }.items():
        plots.save(figure, DOCS / "figures" / f"study-{name}.png")


if __name__ == "__main__":
    main()
