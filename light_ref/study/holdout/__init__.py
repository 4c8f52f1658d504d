"""What `light-ref train` does: one network, scored on rows that were held out."""

from .training import Holdout, Score, holdout

__all__ = ["Holdout", "Score", "holdout"]
