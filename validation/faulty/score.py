"""What the checker makes of each fault."""

from typing import NamedTuple

import light_ref as lr

from . import behaviour, first_attempts, model, numerics, second_round, third_round, training
from .fault import Fault

KINDS = {
    "wrong model": model.FAULTS,
    "numerics": numerics.FAULTS,
    "behaviour": behaviour.FAULTS,
    "training": training.FAULTS,
    "first attempts": first_attempts.FAULTS,
    "second round": second_round.FAULTS,
    "third round": third_round.FAULTS,
}
FAULTS = [fault for faults in KINDS.values() for fault in faults]


class Score(NamedTuple):
    caught: bool
    named: bool  # whether the cause that the report puts first is a true one
    causes: list[str]


def score(fault: Fault) -> Score:
    report = lr.check(fault.build(), **fault.declares)
    return Score(report.failed, any(c in fault.causes for c in report.causes[:1]), report.causes)
