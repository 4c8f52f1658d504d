"""Arrays of features or images, with their labels, checked and made a dataset."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...arguments import Floats, InputError, real_array
from .dataset import Dataset, listed, numbered
from .words import encode, label_key

MAX_CLASSES = 10_000
MAX_FEATURES = 1_000_000


def from_arrays(
    name: str,
    X: NDArray[Any],
    y: NDArray[Any],
    X_test: NDArray[Any] | None = None,
    y_test: NDArray[Any] | None = None,
) -> Dataset:
    """Each row is flattened. Labels may be a vector, a column or one-hot rows."""
    features, labels = _features(f"{name}: X", X), _labels(f"{name}: y", y, len(X))
    test = None
    if X_test is not None and y_test is not None:
        test = _features(f"{name}: x_test", X_test)
        test_labels = _labels(f"{name}: y_test", y_test, len(test))
        if X_test.shape[1:] != X.shape[1:]:
            raise InputError(
                f"{name}: rows have shape {X.shape[1:]} in x_train but {X_test.shape[1:]} in x_test"
            )
        labels = np.concatenate([labels, test_labels])
    distinct, inverse = np.unique(labels, return_inverse=True)
    if len(distinct) > MAX_CLASSES:
        raise InputError(f"{name}: y has {len(distinct):,} different values; it must hold classes")
    words = ["" if (word := str(label).strip()) in ("nan", "?") else word for label in distinct]
    spellings, notes = {label_key(word): word for word in words if word}, []
    if len(spellings) == 2 < len(set(words) - {""}):  # two classes, typed in several ways
        notes.append(f"took the labels {listed(words)} as two classes")
        words = [spellings.get(label_key(word), "") for word in words]
    classes, codes = encode(words)
    codes = codes[inverse]
    if (codes < 0).any():
        row = int(codes.argmin())
        place = f"y[{row}]" if row < len(X) else f"y_test[{row - len(X)}]"
        raise InputError(f"{name}: {place} is {str(labels[row])!r}, not a label; remove that row")
    return Dataset(
        features,
        codes[: len(X)],
        numbered(features.shape[1]),
        classes,
        label_name="y",
        X_test=test,
        y_test=None if test is None else codes[len(X) :],
        image_shape=X.shape[1:] if X.ndim > 2 else None,
        notes=tuple(notes),
    )


def _features(name: str, X: NDArray[Any]) -> Floats:
    if X.ndim == 0 or X.size == 0 or math.prod(X.shape[1:]) > MAX_FEATURES:
        raise InputError(
            f"{name} has shape {X.shape}; it needs a row for each sample, "
            f"of 1 to {MAX_FEATURES:,} numbers"
        )
    with np.errstate(over="ignore", invalid="ignore"):
        rows = real_array(name, X).reshape(len(X), -1)
    if np.isinf(rows).any():
        row = int(np.isinf(rows).any(axis=1).argmax())
        raise InputError(f"{name}[{row}] holds an infinite value; write NaN for a missing one")
    return rows


def _labels(name: str, y: NDArray[Any], count: int) -> NDArray[Any]:
    if y.dtype.kind not in "biufUS":
        raise InputError(f"{name} must hold numbers or text, not {y.dtype}")
    if y.shape not in ((count,), (count, 1)):
        numeric = y.ndim == 2 and len(y) == count and y.dtype.kind in "biuf"
        if numeric and ((y == 0) | (y == 1)).all() and (y.sum(axis=1) == 1).all():
            return y.argmax(axis=1)
        raise InputError(f"{name} has shape {y.shape}; it needs one label for each of {count} rows")
    return (np.char.decode(y, "utf-8", "replace") if y.dtype.kind == "S" else y).reshape(count)
