"""What the formulas run on, so that they can be written as plain NumPy.

A formula takes float64 arrays. The same formula takes `Wide` numbers at the points where float64
overflows, `Doubled` numbers where it rounds too often, and `Precise` numbers where it cancels.
"""

from .bookkeeping import anywhere, everywhere, watching_the_range
from .branches import Either, cases, least_cancelling, piecewise, where
from .doubled import undoubled
from .evaluation import evaluate
from .precise import Precise, refined
from .wide import Number, exp_without_underflow

__all__ = [
    "Either",
    "Number",
    "Precise",
    "anywhere",
    "cases",
    "evaluate",
    "everywhere",
    "exp_without_underflow",
    "least_cancelling",
    "piecewise",
    "refined",
    "undoubled",
    "watching_the_range",
    "where",
]
