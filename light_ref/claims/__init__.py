"""Each claim of the two papers, and each closed form of the library, with its check.

>>> report = verify("A.eq11")
>>> report.passed, report["A.eq11"].verdict
(True, 'false')
"""

from .claim import Claim, Finding
from .entries import ledger, verify
from .evidence import Evidence
from .report import Report

__all__ = ["Claim", "Evidence", "Finding", "Report", "ledger", "verify"]
