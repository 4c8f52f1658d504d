"""Every experiment behind docs/results.md, at the papers' sizes.

    python -m validation.study.campaign --folder DATA

This resumes from --out, and replaces the compact copies in validation/study/results.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from light_ref import study
from light_ref.study.methods import LIGHT, PREDEFINED, UNHARVESTED

RESULTS = Path(__file__).with_name("results")

READINGS = study.plan("readings")
GROWING = study.plan("growing")
SWEEPS = [s for s in study.plan("all") if s not in READINGS + GROWING]
# The baselines do not depend on the reading, and their runs are paired with these by their seeds.
SWEEPS_N_0 = [replace(s, reading="N_0", methods=LIGHT + PREDEFINED + UNHARVESTED) for s in SWEEPS]
# With harvesting off, -Er- trains as E0 does above. Only its search is needed, for A's tables.
SEARCHES_OFF = [
    replace(s, reading="N_0-off", methods=LIGHT, epochs=1)
    for s in study.plan("layers") + study.plan("datasets")
    if s != study.Setting()
]
SETTINGS = READINGS + GROWING + SWEEPS + SWEEPS_N_0 + SEARCHES_OFF


def compact(result: study.Result) -> study.Result:
    """Paper A is about accuracy, and its losses, which do not compress, would take 50 MB."""
    if result.setting in GROWING:
        return result
    return replace(result, loss=np.full_like(result.loss, np.nan))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--folder", help="where the six datasets are (default: download them)")
    parser.add_argument("--out", default="light-study", help="for the full results")
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    results = study.run(SETTINGS, arguments.out, folder=arguments.folder, workers=arguments.workers)
    RESULTS.mkdir(exist_ok=True)
    for result in results:
        compact(result).save(RESULTS / f"{result.setting.slug}.npz")


if __name__ == "__main__":
    main()
