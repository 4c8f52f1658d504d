"""What a check found, for people and for programs."""

from .report import Group, Report, Tally

__all__ = ["Group", "Report", "Tally"]
