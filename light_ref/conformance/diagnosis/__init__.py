"""Name the causes of a verdict's failures."""

from collections.abc import Iterator

import numpy as np

from ..verdict import Attribution, Verdict
from .findings import Known, findings_of
from .pool import Pool
from .probes import probe

KNOWN = "value", "derivative", "cross_entropy", "cross_entropy_derivative", "parameter_gradient"


def diagnose(verdict: Verdict) -> Iterator[Attribution]:
    results = verdict.results.values()
    finite = {part.name: not (part.failed & np.isnan(part.got)).any() for part in results}
    known = Known(set(), {}, finite)
    for part in results:
        flat = all(case.is_single and len(case.shape) == 1 for case in part.cases)
        if not (part.failed.any() and flat):
            continue
        if cause := probe(verdict, part):
            yield Attribution(part.name, cause, part.failed)
        elif verdict.declaration.family == "light" and part.function in KNOWN:
            for cause, detail, points in findings_of(Pool(part), known):
                if cause:
                    yield Attribution(part.name, cause, points, detail)
