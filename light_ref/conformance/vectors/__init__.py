"""Test vectors for a port in any language, and the grading of its results."""

import math
import os
from dataclasses import replace

from ..grading import judge
from ..report import Report
from . import file, results
from .file import MAX_ROWS, VERSION, Vectors, read, write

__all__ = ["MAX_ROWS", "VERSION", "Vectors", "grade", "read", "write"]


def grade(
    vectors_path: str | os.PathLike[str],
    results_path: str | os.PathLike[str],
    *,
    gradients: str | None = None,
    constant: float | None = None,
    encoding: str | None = None,
) -> Report:
    """Judge a file of results as `check` would. The cases and C are the vector file's own.

    `gradients` and `constant` replace what that file declares. `encoding` is the results'.
    """
    vectors = file.read(vectors_path)
    printed, present = results.read(results_path, vectors, encoding)
    stored = vectors.declaration
    declaration = replace(
        stored,
        gradients=gradients or stored.gradients,
        constant=stored.constant if constant is None else constant,
    )
    precision = declaration.precision
    report = judge(declaration, vectors.answered(precision.round(printed), present))
    needed = math.ceil(1 + (precision.fraction_bits + 1) * math.log10(2))
    if report.failed and 1 < (digits := results.usual_digits(printed)) < needed - 1:
        note = (
            f"The results seem to be printed with {digits} digits, and {precision.name} needs "
            f"{needed}, which may explain the failures. Print them with %.17g."
        )
        return replace(report, notes=[*report.notes, note])
    return report
