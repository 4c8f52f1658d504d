"""Causes that results alone cannot show, found by calling the port again."""

import math

import numpy as np

from ..behaviour import unrepeatable
from ..judging import Results
from ..verdict import Verdict


def probe(verdict: Verdict, results: Results) -> str | None:
    """The cause of one function's failures, if more calls show it."""
    if verdict.port is None:
        return None
    failing = [results.of_case(i) for i in np.unique(results.owner[results.failed])]
    varied = [part.got.tobytes() for part in failing if np.unique(part.got).size > 8]
    if len(set(varied)) < len(varied) / 4 or unrepeatable(verdict.port, [results]):
        return "keeps_state"
    sample = failing[:: len(failing) // 6 + 1]
    if sum(_passes_nudged(verdict, *pair) for pair in enumerate(sample, 1)) > 0.8 * len(sample):
        return "keeps_state"
    if sum(_passes_alone(verdict, part) for part in sample) > 0.8 * len(sample):
        return "depends_on_layout"
    return "reciprocal_q" if len(failing) > 10 and _reads_nu(verdict, failing[0]) else None


def _passes_alone(verdict: Verdict, part: Results) -> bool:
    """Whether the worst failure of a case goes away in an array of its own."""
    worst = int(np.argmax(np.where(part.failed, part.needed, -1)))
    alone = verdict.ask([part.cases[0].at([worst])]).get(part.name)
    limit = min(part.needed[worst] / 8, verdict.declaration.constant)
    return alone is not None and bool(alone.needed[0] < limit)


def _passes_nudged(verdict: Verdict, nudge: int, part: Results) -> bool:
    """Whether a case that fails broadly passes with rates that no cache has seen."""
    if part.failed.mean() < 1 / 10 or verdict.declaration.curve is not None:
        return False
    case, rounded = part.cases[0], verdict.declaration.precision.parameter
    rates = {
        n: rounded(x * (1 + nudge / 64)) for n, x in case.parameters.items() if n in ("r", "E")
    }
    nudged = verdict.ask([case.changed(**rates)]).get(part.name)
    return nudged is not None and not nudged.failed.any()


def _reads_nu(verdict: Verdict, part: Results) -> bool:
    """Reading q as ν gives only junk at q = inf, so ask the port what it makes of q = 2."""
    if part.cases[0].parameters.get("q") != math.inf:
        return False
    got, meant = verdict.probe(part.points.changed(q=2.0)), part.points.changed(q=0.5).evaluate()
    return bool(np.isclose(got, meant, rtol=1e-2, atol=0).mean() > 0.8)
