"""The papers' experiments: data, protocols, statistics and plots."""

from . import data
from .failures import CAUSES
from .grid import Grid
from .plans import PLANS, plan
from .report import write_report
from .result import Result, load
from .runner import run
from .setting import Setting
from .statistics import Summary, summarise
from .tables import all_tables

__all__ = [
    "CAUSES",
    "PLANS",
    "Grid",
    "Result",
    "Setting",
    "Summary",
    "all_tables",
    "data",
    "load",
    "plan",
    "run",
    "summarise",
    "write_report",
]
