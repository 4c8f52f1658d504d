"""Imputing and scaling features by what the training rows alone show."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...arguments import Floats, InputError, real_array

# Far beyond any training row, and small enough that sums of products stay finite.
_FARTHEST = 1e100


@dataclass(frozen=True, eq=False)
class Standardiser:
    """Maps a feature to (x − mean)/deviation, and a missing cell to the mean, which is 0.

    A feature that was constant or absent in training maps to 0, since nothing was learnt of it.
    """

    unit: Floats  # a power of two near each feature's size, so that squares cannot overflow
    mean: Floats  # in that unit
    deviation: Floats  # likewise, after imputation; infinite for a constant

    @classmethod
    def fit(cls, X: ArrayLike) -> "Standardiser":
        rows = _rows(X)
        if not len(rows):
            raise InputError("X has no rows to learn the means from")
        low, high = np.fmin.reduce(rows), np.fmax.reduce(rows)
        unit = np.ldexp(0.5, np.frexp(np.nan_to_num(np.maximum(-low, high)))[1])
        missing = np.isnan(rows)
        scaled = rows / unit
        scaled[missing] = 0
        mean = scaled.sum(axis=0) / np.maximum(len(rows) - missing.sum(axis=0), 1)
        scaled -= mean
        scaled[missing] = 0
        deviation = np.sqrt(np.einsum("ij,ij->j", scaled, scaled) / len(rows))
        return cls(unit, mean, np.where(low < high, deviation, np.inf))

    def __call__(self, X: ArrayLike) -> Floats:
        rows = _rows(X)
        if rows.shape[1] != len(self.mean):
            raise InputError(f"X has {rows.shape[1]} features, but {len(self.mean)} were fitted")
        with np.errstate(over="ignore", invalid="ignore"):
            result = rows / self.unit
            result -= self.mean
            result /= self.deviation
        result[np.isnan(result)] = 0
        return np.clip(result, -_FARTHEST, _FARTHEST, out=result)

    def unfolded(self, weights: Floats, bias: float) -> tuple[Floats, float]:
        """The weights and bias that give, on raw features, what these give on standardised ones."""
        with np.errstate(all="ignore"):
            slopes = weights / self.deviation
            return slopes / self.unit, float(bias - slopes @ self.mean)


def _rows(X: ArrayLike) -> Floats:
    rows = real_array("X", X)
    if rows.ndim != 2:
        raise InputError(f"X must have a row for each sample, not shape {rows.shape}")
    if np.isinf(rows).any():
        raise InputError("X holds an infinite value; write NaN for a missing one")
    return rows
