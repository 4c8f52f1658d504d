"""What a check found, for people and for programs."""

from .outcomes import Group, Tally
from .report import Report

__all__ = ["Group", "Report", "Tally"]
