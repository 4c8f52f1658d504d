"""Validate any port of LIGHT, and name its bug."""

from . import adapters, vectors
from .case import Case
from .cases import cases
from .causes import CAUSES
from .checker import CHECKS, check
from .declaration import Declaration
from .grading import judge
from .judging import expected
from .measuring import needed_constant
from .port import load
from .quantities import FUNCTIONS
from .report import Group, Report, Tally
from .training.own_run import RunReport, check_run
from .training.recorders import record_jax, record_keras, record_torch
from .training.runs import training_data
from .training.trace import Trace
from .vectors.program import Program

__all__ = [
    "CAUSES",
    "CHECKS",
    "FUNCTIONS",
    "Case",
    "Declaration",
    "Group",
    "Program",
    "Report",
    "RunReport",
    "Tally",
    "Trace",
    "adapters",
    "cases",
    "check",
    "check_run",
    "expected",
    "judge",
    "load",
    "needed_constant",
    "record_jax",
    "record_keras",
    "record_torch",
    "training_data",
    "vectors",
]
