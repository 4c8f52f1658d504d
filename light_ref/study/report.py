"""A Markdown page of a study's tables and figures, and the same summaries as plain data."""

import math
import os
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..arguments import InputError
from ..files import replacing
from . import plots
from .result import CHOSEN, FORMAT_VERSION, Result
from .result_file import fingerprint
from .statistics import Estimate, reference, summarise
from .tables import escaped, readings, tables_of


def write_report(
    results: Sequence[Result],
    out: str | os.PathLike[str] = "light-study",
    target: float | None = None,
) -> Path:
    """Write report.md and its figures into a folder of their own in `out`. Returns the page."""
    if not results:
        raise InputError("results is empty; pass what study.run or study.load returns")
    identity = [target, [(asdict(result.setting), result.provenance) for result in results]]
    folder = Path(out, f"report-{fingerprint(identity)}")
    page = ["# LIGHT study"]
    for table in readings(results, target):
        page += f"## {escaped(table.title)}", table.markdown()
    folder.mkdir(parents=True, exist_ok=True)
    if len(results) > 1:
        plots.save(plots.overview(results, target), folder / "overview.png")
        page += "## Overview", "![Every method in every setting](overview.png)"
    for number, result in enumerate(results, 1):
        name = f"{number}-{result.setting.slug}.png"
        plots.save(plots.curves(result), folder / name)
        versions = ", ".join(f"{k} {v}" for k, v in result.provenance["versions"].items())
        page += f"## {escaped(result.setting.label)}", f"![Learning curves]({name})"
        for table in tables_of(result, target):
            page += f"### {escaped(table.title)}", table.markdown()
        page.append(f"Seed {result.setting.seed}; {escaped(versions)}.")
    with replacing(folder / "report.md") as file:
        file.write(("\n\n".join(page) + "\n").encode())
    return folder / "report.md"


def as_data(results: Sequence[Result], target: float | None = None) -> dict[str, Any]:
    """For JSON. A figure that is not finite, such as a target never reached, is None."""
    return {
        "format_version": FORMAT_VERSION,
        "target": target,
        "results": [
            {
                "setting": asdict(result.setting),
                "provenance": result.provenance,
                "constant_guess": float(result.constant.mean()),
                "gain_over": reference(result),
                "methods": [
                    {name: _plain(value) for name, value in vars(summary).items()}
                    | {"chosen": dict(zip(CHOSEN, chosen.T.tolist(), strict=True))}
                    for summary, chosen in zip(
                        summarise(result, target), result.chosen, strict=True
                    )
                ],
            }
            for result in results
        ],
    }


def _plain(value: Any) -> Any:
    if isinstance(value, Estimate):
        return {name: _plain(number) for name, number in value._asdict().items()}
    return None if isinstance(value, float) and not math.isfinite(value) else value
