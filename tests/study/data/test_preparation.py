import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal

from light_ref import InputError
from light_ref.study.data import Standardiser, stratified_split

NAN = np.nan


@given(st.integers(2, 60), st.integers(2, 60), st.floats(0.01, 0.99), st.integers(0, 9))
def test_a_split_partitions_each_class_in_proportion(zeros, ones, fraction, seed):
    y = np.repeat([0, 1], [zeros, ones])
    train, test = stratified_split(y, fraction, seed)
    assert sorted([*train, *test]) == list(range(len(y)))
    assert set(y[train]) == set(y[test]) == {0, 1}
    assert_allclose(np.bincount(y[test]), [fraction * zeros, fraction * ones], rtol=0, atol=1)


def test_a_split_is_seeded_and_mixes_a_sorted_file():
    y = np.repeat(["a", "b"], 100)
    train, test = stratified_split(y, 0.2, seed=1)
    assert len(test) == 40 and set(y[train[:20]]) == {"a", "b"}
    assert_array_equal(test, stratified_split(y, 0.2, seed=1)[1])
    assert set(test) != set(stratified_split(y, 0.2, seed=2)[1])


def test_a_class_of_one_row_cannot_be_split():
    with pytest.raises(InputError, match="class '1' has too few rows"):
        stratified_split([0, 0, 0, 1])


@pytest.mark.parametrize("scale", [1, 1e-300, 1e307])
def test_new_rows_are_scaled_by_the_training_rows_alone(scale):
    standardise = Standardiser.fit(scale * np.array([[1], [7], [NAN], [NAN]]))
    deviation = np.std([1, 7, 4, 4])
    found = standardise(scale * np.array([[10], [NAN], [1]]))
    assert_allclose(found, [[6 / deviation], [0], [-3 / deviation]], rtol=1e-14)


def test_constant_and_empty_features_carry_nothing():
    standardise = Standardiser.fit([[0.1, NAN, 0]] * 3)
    assert_array_equal(standardise([[5, 5, 5], [0.1, NAN, 0]]), np.zeros((2, 3)))


def test_it_agrees_with_scikit_learn():
    impute = pytest.importorskip("sklearn.impute")
    from sklearn.preprocessing import StandardScaler

    X = np.random.default_rng(0).normal(5, 3, (50, 4))
    X[X > 9] = NAN
    imputer = impute.SimpleImputer().fit(X[:40])
    expected = StandardScaler().fit(imputer.transform(X[:40])).transform(imputer.transform(X))
    assert_allclose(Standardiser.fit(X[:40])(X), expected, atol=1e-14)


@given(arrays(float, (6, 2), elements=st.floats(allow_infinity=False)))
def test_any_finite_features_stay_finite_and_unmodified(X):
    before = X.copy()
    assert np.isfinite(Standardiser.fit(X[:4])(X)).all()
    assert_array_equal(X, before)


def test_wrong_shapes_and_infinities_are_refused():
    for rows, message in [
        ([1, 2], "a row for each"),
        ([[1, 2]], "2 features"),
        ([[np.inf]], "inf"),
    ]:
        with pytest.raises(InputError, match=message):
            Standardiser.fit([[1], [2]])(rows)
