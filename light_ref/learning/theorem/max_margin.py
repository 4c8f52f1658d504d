"""The L2 max-margin solution, towards which A Theorem 1 says descent turns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...arguments import Floats, InputError, real_array
from ..samples import labelled, with_ones

TOLERANCE = 1e-9  # on the optimality conditions, each relative to its own scale


@dataclass(frozen=True, eq=False)
class MaxMargin:
    """θ̂ = argmin ‖θ‖ subject to y_i θᵀx_i ≥ 1 for every i.

    rows: the y_i x_i.
    dual: the α_i ≥ 0 with θ̂ = Σ α_i y_i x_i. They are unique if the support rows are independent.
    """

    theta: Floats
    dual: Floats
    rows: Floats

    @property
    def margin(self) -> float:
        """d = 1/‖θ̂‖, the largest margin that any direction has."""
        return float(1 / np.hypot.reduce(np.abs(self.theta)))

    @property
    def support(self) -> NDArray[np.intp]:
        """The rows with α_i > 0."""
        return np.flatnonzero(self.dual)

    @property
    def residual(self) -> float:
        """The worst violation of the Karush–Kuhn–Tucker conditions, which prove θ̂ optimal."""
        slack = self.rows @ self.theta - 1
        # Σ α_i y_i x_i cancels when the margin is thin, so its scale is that of its terms.
        scale = np.max(np.abs(self.dual) @ np.abs(self.rows))
        violations = (
            -slack.min(),
            -self.dual.min() / np.abs(self.dual).max(),
            np.abs(slack[self.support]).max(),
            np.abs(self.dual @ self.rows - self.theta).max() / scale,
        )
        return float(np.max(violations))

    def gap(self, theta: ArrayLike) -> Floats:
        """d − min_i y_i θᵀx_i/‖θ‖, for one θ or for a row of θ each. NaN at θ = 0."""
        return self.margin - (self._direction(theta) @ self.rows.T).min(axis=-1)

    def direction_error(self, theta: ArrayLike) -> Floats:
        """‖θ/‖θ‖ − θ̂/‖θ̂‖‖, for one θ or for a row of θ each. NaN at θ = 0."""
        return np.linalg.norm(self._direction(theta) - self.theta * self.margin, axis=-1)

    def _direction(self, theta: ArrayLike) -> Floats:
        weights = real_array("theta", theta)
        if weights.shape[-1:] != self.theta.shape:
            raise InputError(
                f"theta must have {len(self.theta)} weights along its last axis, not the shape "
                f"{weights.shape}; a bias goes last"
            )
        with np.errstate(invalid="ignore"):
            return weights / np.hypot.reduce(np.abs(weights), axis=-1, keepdims=True)


def max_margin(
    X: ArrayLike, y: ArrayLike | None = None, *, bias: bool = False, positive: Any = None
) -> MaxMargin:
    """The max-margin solution of separable data, with its optimality conditions checked.

    y has any two labels; without it every label is 1, as in the papers. With `bias`, the last
    weight is the bias. It counts in ‖θ‖, as it does for descent, unlike an SVM's intercept.

    >>> best = max_margin([[2, 1], [-2, 1], [5, 0]], ["yes", "no", "yes"])
    >>> round(best.margin, 12), best.support.tolist()
    (2.0, [0, 1])
    """
    samples = labelled(X, y, positive)
    rows = with_ones(samples.X, bias) * np.where(samples.positive, 1.0, -1.0)[:, np.newaxis]
    lengths = np.hypot.reduce(np.abs(rows), axis=1)
    if lengths.all():  # no θ gives a row of zeros a margin
        if not 1e-140 < lengths.min() <= lengths.max() < 1e140:  # α goes as 1/length²
            raise InputError("X has rows of extreme length; scale them to within 1e±140")
        solution = _least_distance(rows, lengths)
        if solution is not None and solution.residual <= TOLERANCE:
            return solution
    remedy = "" if bias else " If the boundary need not pass through the origin, pass bias=True."
    raise InputError(
        "the classes in X and y are not linearly separable, or by too thin a margin to prove in "
        f"float64 (about 1e-6 of the features' size).{remedy}"
    )


def _least_distance(rows: Floats, lengths: Floats) -> MaxMargin | None:
    """Least distance programming: non-negative least squares finds the support rows."""
    from scipy.optimize import nnls

    units = rows / lengths[:, np.newaxis]
    # The row of zeros changes nothing, but SciPy 1.15's nnls goes wrong once it has used every row.
    system = np.vstack([units.T, lengths.min() / lengths, np.zeros(len(rows))])
    target = np.eye(1, len(system), len(system) - 2)[0]
    try:
        weights = nnls(system, target, maxiter=100 * len(rows))[0] / lengths
    except (RuntimeError, np.linalg.LinAlgError):  # it cycled, or met a singular system
        return None
    support = weights > 0
    # On them the constraints are equations, which give θ̂ to more digits than the weights do.
    theta: Any = np.linalg.lstsq(units[support], 1 / lengths[support], rcond=None)[0]
    if not (rows @ theta > 0).all():
        return None
    return MaxMargin(theta, weights / weights.sum() * (theta @ theta), rows)  # Σα = ‖θ̂‖²
