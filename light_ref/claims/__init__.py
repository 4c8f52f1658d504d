"""Each claim of the two papers, and each closed form of the library, with its check.

>>> report = verify("A.eq11")
>>> report.passed, report["A.eq11"].verdict
(True, 'false')
"""

from .claim import Claim, Examination
from .entries import ledger, verify
from .evidence import Evidence
from .report import LedgerReport

__all__ = ["Claim", "Evidence", "Examination", "LedgerReport", "ledger", "verify"]
