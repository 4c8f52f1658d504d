"""Train on part of a dataset and score on the rest."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...arguments import Floats, InputError, integer, real
from ...delimited import shown
from ...learning import SGD, Run
from ...learning.network import layer_widths
from ...learning.optimizer import Optimizer
from ...learning.split import Indices, stratified_split
from ..data import Dataset, Standardiser
from .ladder import LADDER, CurveLoss, Trainer, boundary, level_start, natural_rate

MAX_EPOCHS = 1_000_000
MAX_WEIGHTS = 5_000_000  # the ladder trains nine copies at once
STEPS = 2000  # in a run of the default length
ROWS_A_FEATURE = 10  # with fewer, the step size is chosen on validation rows
_PLAIN_SGD = SGD()


@dataclass(frozen=True)
class Score:
    """Balanced accuracy is the mean of the classes' accuracies, or None if one is absent."""

    rows: int
    correct: int
    accuracy: float
    balanced_accuracy: float | None

    @classmethod
    def of(cls, predicted: Indices | int, y: Indices) -> "Score":
        right = np.equal(predicted, y)
        recalls = [float(right[y == label].mean()) for label in np.unique(y)]
        balanced = sum(recalls) / 2 if len(recalls) == 2 else None
        return cls(len(y), int(right.sum()), float(right.mean()), balanced)


@dataclass(frozen=True, eq=False)
class Holdout:
    """A trained network and its scores. `run.predict(standardise(X))` classifies new rows."""

    run: Run
    standardise: Standardiser
    trainer: Trainer
    learning_rate: float
    chosen_on: str | None  # "training" or "validation" rows, or None if the rate was given
    training: Score
    test: Score
    constant: Score  # of guessing the commoner training class for each test row


def holdout(
    dataset: Dataset,
    loss: CurveLoss,
    *,
    hidden: Sequence[int] = (),
    optimizer: Optimizer = _PLAIN_SGD,
    learning_rate: float | None = None,
    batch_size: int | None = None,
    epochs: int | None = None,
    test_fraction: float | None = None,
    seed: int = 0,
) -> Holdout:
    """Split, impute, standardise, train and score. The test rows decide nothing but the score.

    `optimizer` gives the rule, and `learning_rate` its constant step. Without one, it is the
    best of a ladder of falling steps. Messages name the options of `light-ref train`.
    """
    check_size(dataset.X.shape[1], hidden, epochs)
    X, y, X_test, y_test = _split(dataset.binary(), test_fraction, integer("--seed", seed))
    standardise = Standardiser.fit(X)
    X = standardise(X)
    if batch_size is None:
        batch_size = max(75, len(y) // 100)  # the papers' 75, grown to bound the steps an epoch
    batch_size = min(integer("--batch-size", batch_size, at_least=1), len(y))
    if epochs is None:
        epochs = math.ceil(STEPS / math.ceil(len(y) / batch_size))

    z = boundary(loss)
    start = level_start(X.shape[1], hidden, z, seed)
    trainer = Trainer(loss, start, optimizer, batch_size, epochs, seed, learning_rate is None)
    if learning_rate is not None:
        rates, chosen_on = [real("--learning-rate", learning_rate, above=0)], None
    else:
        natural = natural_rate(loss, z, optimizer)
        rates, chosen_on = [rung * natural for rung in LADDER], "training"
        # With few rows a feature, the least training loss is that of a network that memorises.
        if len(y) < ROWS_A_FEATURE * X.shape[1] and np.bincount(y).min() >= 10:
            kept, held = stratified_split(y, 0.25, seed)
            trial = trainer.best(X[kept], y[kept], rates, validation=(X[held], y[held]))
            rates, chosen_on = [trial[0]], "validation"
    rate, run = trainer.best(X, y, rates)
    return Holdout(
        run,
        standardise,
        trainer,
        rate,
        chosen_on,
        training=Score.of(run.predict(X), y),
        test=Score.of(run.predict(standardise(X_test)), y_test),
        constant=Score.of(int(np.bincount(y).argmax()), y_test),
    )


def check_size(n: int, hidden: Sequence[int], epochs: int | None) -> None:
    """Refuse a run on n features that is past the limits."""
    if epochs is not None:
        integer("--epochs", epochs, at_least=1, at_most=MAX_EPOCHS)
    weights = sum(a * b for a, b in pairwise(layer_widths(n, hidden)))
    if weights > MAX_WEIGHTS:
        raise InputError(
            f"--layers asks for at least {weights:,} weights, over the limit of {MAX_WEIGHTS:,}; "
            "use narrower layers"
        )


def _split(
    dataset: Dataset, test_fraction: float | None, seed: int
) -> tuple[Floats, Indices, Floats, Indices]:
    counts = np.bincount(dataset.y, minlength=2)
    if counts.min() < 2:
        raise InputError(
            f"the class {shown(dataset.classes[counts.argmin()])} has "
            f"{'one row' if counts.min() else 'no rows'}; training and testing need at least two"
        )
    if dataset.X_test is not None and dataset.y_test is not None:
        if test_fraction is not None:
            raise InputError("the data has its own test set; leave --test-fraction out")
        return dataset.X, dataset.y, dataset.X_test, dataset.y_test
    fraction = 0.2 if test_fraction is None else test_fraction
    train, test = stratified_split(
        dataset.y, real("--test-fraction", fraction, above=0, below=1), seed
    )
    return dataset.X[train], dataset.y[train], dataset.X[test], dataset.y[test]
