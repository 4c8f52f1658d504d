"""The least C that each float64 quantity needs, with truth and sensitivities from Arb."""

from light_ref.conformance.batch import Batch
from light_ref.conformance.precision import PRECISIONS
from light_ref.conformance.rule import reference

from .arb_oracle import oracle
from .quantities import results


def needed(case):
    """(row, C, result, truth), each with an entry for every time of one curve."""
    curve, t = case
    rows = []
    for row, quantity, subject, y, got in results(curve, t):
        batch = Batch([subject], t[None], None if y is None else y[None])
        rule = reference(oracle, quantity, batch, PRECISIONS["float64"]).at(0)
        rows.append((row, rule.needed(got), got, rule.truth))
    return rows
