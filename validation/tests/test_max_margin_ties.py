"""`max_margin` on thousands of tables with ties, each proved optimal in exact fractions."""

import numpy as np
import pytest
from scipy.optimize import linprog

import light_ref as lr
from validation.margin_tables import assert_optimal, small_integers, thin


def test_separable_tables_of_small_integers():
    for seed in range(10_000, 15_000):
        assert_optimal(small_integers(np.random.default_rng(seed)))


@pytest.mark.parametrize("margin", [1e-2, 1e-4, 1e-5])
def test_thin_margins(margin):
    for seed in range(10_000, 10_300):
        best = assert_optimal(thin(np.random.default_rng(seed), margin))
        assert best.margin == pytest.approx(margin, rel=1e-9)


def test_it_refuses_just_the_tables_that_linear_programming_finds_inseparable():
    refused = 0
    for seed in range(10_000, 11_000):
        random = np.random.default_rng(seed)
        rows = small_integers(random)
        rows[random.integers(len(rows), size=2)] *= -1
        m, n = rows.shape
        if linprog(np.zeros(n), -rows, -np.ones(m), bounds=(None, None)).success:
            assert_optimal(rows)
        else:
            refused += 1
            with pytest.raises(lr.InputError, match="not linearly separable"):
                lr.max_margin(rows)
    assert 100 < refused < 900
