import math
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import light_ref as lr
from light_ref.study import data
from light_ref.study.holdout import Score, holdout

SIGMOID = lr.CrossEntropy(lr.Light())
# The centres are 1.768 apart, so at std 1 the best possible accuracy is Φ(0.884) = 0.81.
OVERLAPPING = data.blobs(m=3000, std=1)


def dataset(X, y, **test):
    X = np.array(X, float)
    return data.Dataset(X, np.array(y), ("x",) * X.shape[1], ("no", "yes"), **test)


@pytest.mark.parametrize(
    ("loss", "options"),
    [
        (lr.CrossEntropy(lr.Light(r=16, q=math.inf)), {}),
        (lr.CrossEntropy(lr.Light(r=8, q=math.inf)), {"hidden": (20, 5)}),
        (lr.CrossEntropy(lr.Light(r=16, E=4, T=20, N_T=0.2)), {"optimizer": lr.Adam()}),
        (lr.CrossEntropy(lr.Light(r=0.01, q=0.01)), {}),
        (lr.LogMargin(lr.Light(r=8, T=4, N_T=0.2, q=math.inf)), {}),
        (lr.Deficit(lr.Definition1(r=2)), {"optimizer": lr.Adagrad()}),
    ],
)
def test_the_default_step_suits_steep_flat_and_shifted_curves(loss, options):
    result = holdout(OVERLAPPING, loss, epochs=10, **options)
    assert result.chosen_on == "training"
    assert result.test.accuracy > 0.78


def test_a_given_rate_is_plain_gradient_descent_from_zero():
    result = holdout(OVERLAPPING, SIGMOID, learning_rate=0.5, batch_size=10**6, epochs=3, seed=4)
    train, _ = data.stratified_split(OVERLAPPING.y, 0.2, seed=4)
    X, y = OVERLAPPING.X[train], OVERLAPPING.y[train]
    X, theta = np.c_[(X - X.mean(axis=0)) / X.std(axis=0), np.ones(len(y))], np.zeros(3)
    for _ in range(3):
        theta -= 0.5 * X.T @ (1 / (1 + np.exp(-X @ theta)) - y) / len(y)
    assert_allclose(np.append(*result.run.network.collapsed()), theta, atol=1e-13)


def test_the_test_rows_do_not_touch_the_network():
    _, test = data.stratified_split(OVERLAPPING.y, 0.2, seed=0)
    X = OVERLAPPING.X.copy()
    X[test] = [1e300, np.nan]
    runs = [holdout(d, SIGMOID, epochs=2).run for d in (OVERLAPPING, replace(OVERLAPPING, X=X))]
    assert_array_equal(runs[0].network.weights[0], runs[1].network.weights[0])


def test_a_wide_table_chooses_its_step_on_validation_rows():
    result = holdout(data.blobs(m=200, n=200, std=1), SIGMOID, epochs=50)
    assert (result.chosen_on, result.training.rows) == ("validation", 160)
    assert result.training_loss > 0.05  # the largest steps memorise every row


def test_the_smallest_table_trains():
    result = holdout(dataset([[0], [1], [8], [9]], [0, 0, 1, 1]), SIGMOID, epochs=20)
    assert (result.test, result.constant) == (Score(2, 2, 1, 1), Score(2, 1, 0.5, 0.5))


def test_a_datasets_own_test_set_is_used():
    own = dataset(
        [[0], [1], [7], [8], [9]], [0, 0, 1, 1, 1], X_test=np.eye(1), y_test=np.array([0])
    )
    result = holdout(own, SIGMOID, epochs=20)
    assert (result.test, result.constant) == (Score(1, 1, 1, None), Score(1, 0, 0, None))
    with pytest.raises(lr.InputError, match="own test set"):
        holdout(own, SIGMOID, test_fraction=0.5)


def test_balanced_accuracy_weighs_the_classes_equally():
    score = Score.of(np.array([0, 0, 0, 1, 1]), np.array([0, 0, 0, 0, 1]))
    assert score == Score(5, 4, 0.8, (0.75 + 1) / 2)


def test_a_class_of_one_row_is_named():
    with pytest.raises(lr.InputError, match="'yes' has one row"):
        holdout(dataset([[0], [1], [8]], [0, 0, 1]), SIGMOID)
