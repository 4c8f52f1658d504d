"""The papers' experiments: data, protocols, statistics and plots."""

from . import data
from .plans import PLANS, plan
from .report import write_report
from .result import Result, load
from .runner import run
from .setting import Setting
from .statistics import Summary, summarise
from .tables import all_tables

__all__ = [
    "PLANS",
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
