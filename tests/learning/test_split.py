import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from light_ref import InputError
from light_ref.learning.split import stratified_split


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


@pytest.mark.parametrize(
    ("fraction", "counts"), [(0.01, [1, 1]), (0.26, [3, 1]), (0.5, [5, 1]), (0.99, [9, 1])]
)
def test_each_class_gives_its_rounded_share_and_keeps_a_row_on_each_side(fraction, counts):
    y = np.repeat([0, 1], [10, 2])
    assert np.bincount(y[stratified_split(y, fraction)[1]]).tolist() == counts


def test_the_defaults_are_a_fifth_and_seed_0():
    y = np.arange(100) % 2
    assert_array_equal(stratified_split(y)[1], stratified_split(y, 0.2, 0)[1])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[0, 1]] * 2,), "^y must be a flat list"),
        (([0, 0], 0), "^test_fraction must be above 0"),
        (([0, 0], 1), "^test_fraction must be below 1"),
        (([0, 0], 0.5, -1), "^seed must"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        stratified_split(*arguments)
