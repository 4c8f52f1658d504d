"""Two checks on choices of our own, each a rerun with one grid changed.

python -m validation.study.asides
"""

from dataclasses import replace
from unittest.mock import patch

from light_ref import study
from light_ref.study import methods
from light_ref.study.protocol import train_part
from light_ref.study.splits import open_source

from .campaign import GROWING, READINGS, RESULTS, compact

ASIDES = RESULTS.with_name("asides")

# A's tables show r and E spaced without their end points. Were T and N_T spaced like that too?
OPEN_GRID = {"GRID_T": (0.1, 0.1 + 19.9 / 3, 0.1 + 2 * 19.9 / 3), "GRID_ANCHOR": (0.2, 0.4, 0.6)}
# On B's data the control mostly picks its longest step, so its grid may be what holds it back.
LONGER_STEPS = {"CONTROL_STEPS": (0.1, 0.3, 1.0, 3.0, 10.0)}


def rerun(setting: study.Setting, grid: dict) -> study.Result:
    source = open_source(setting, None, {})
    with patch.multiple(methods, **grid):
        arrays = train_part(setting, setting.methods, [*map(source.split, range(setting.runs))])
    return study.Result(setting, {"data_sha256": None, "grid": grid}, **arrays)


def main() -> None:
    ASIDES.mkdir(exist_ok=True)
    for setting in READINGS:
        result = rerun(replace(setting, methods=("sigmoid-sgd", "V-Er", "G-Er")), OPEN_GRID)
        compact(result).save(ASIDES / f"{setting.slug}.npz")
    for setting in GROWING:
        result = rerun(replace(setting, methods=(methods.CONTROL,)), LONGER_STEPS)
        result.save(ASIDES / f"{setting.slug}.npz")


if __name__ == "__main__":
    main()
