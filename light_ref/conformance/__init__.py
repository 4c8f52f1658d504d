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
from .training.runs import training_data

__all__ = [
    "CAUSES",
    "CHECKS",
    "FUNCTIONS",
    "Case",
    "Declaration",
    "Group",
    "Report",
    "Tally",
    "adapters",
    "cases",
    "check",
    "expected",
    "judge",
    "load",
    "needed_constant",
    "training_data",
    "vectors",
]
