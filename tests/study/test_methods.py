import math
from collections import Counter

import numpy as np
import pytest
from scipy.special import expit

import light_ref as lr
from light_ref.study.methods import METHODS, candidates


def points(method, seed, reading="N_T"):
    return [(c.r, c.E, c.T, c.anchor) for c in candidates(method, reading, seed)]


def test_budgets_are_the_papers_and_the_controls_are_equal():
    searched = {"Er", "Estar", "E0", "tuned", "k1", "k2", "k3", "k4"}
    for method in METHODS:
        assert len(candidates(method, "N_T", 0)) == (5 if method.split("-")[1] in searched else 1)


@pytest.mark.parametrize(
    ("method", "rates", "efforts"),
    [
        ("V-r", np.linspace(0.1, 20, 5, endpoint=False), [0]),
        ("G-E", [1], [0, 4, 8, 12, 16]),
        ("V-Er", np.linspace(0.1, 20, 5, endpoint=False), [0, 4, 8, 12, 16]),
    ],
)
def test_draws_cover_the_grid_evenly_without_repeats(method, rates, efforts):
    draws = [points(method, seed) for seed in range(150)]
    assert all(len(set(draw)) == len(draw) for draw in draws)
    columns = zip(*(point for draw in draws for point in draw), strict=True)
    grids = rates, efforts, np.linspace(0.1, 20, 3), np.linspace(0.2, 0.8, 3)
    for column, grid in zip(columns, grids, strict=True):
        counts = Counter(column)
        assert sorted(counts) == pytest.approx(grid)
        assert min(counts.values()) > len(column) / len(grid) / 2


@pytest.mark.parametrize(("family", "share"), [("V", 0.5), ("G", 1)])
def test_predefined_and_unharvested_change_only_E(family, share):
    drawn = points(f"{family}-Er", 3)
    assert points(f"{family}-Estar", 3) == [(r, share * r, T, N) for r, _, T, N in drawn]
    assert points(f"{family}-E0", 3) == [(r, 0, T, N) for r, _, T, N in drawn]
    assert points(f"{family}-Er", 3, "N_0") == drawn != points(f"{family}-Er", 4)


def test_each_reading_pins_the_curve_where_it_says():
    for c in candidates("V-Er", "N_T", 1):
        assert c.loss.curve(c.T) == pytest.approx(c.anchor)
    for c in candidates("G-Er", "N_0", 1):
        assert c.loss.curve(0) == pytest.approx(c.anchor)
        assert c.loss.curve.limit == pytest.approx(math.exp(-c.E / c.r))
    z = np.linspace(-2, 30, 9)
    for c in candidates("V-Er", "N_0-off", 1):
        assert c.loss.curve(z) == pytest.approx(expit(c.r * z - math.log(1 / c.anchor - 1)))


def test_growing_descent_takes_paper_Bs_step():
    for c in candidates("growing-k3", "N_T", 0):
        assert 0 < c.r <= 4 and c.loss.k == 3
        assert c.optimizer.learning_rate == pytest.approx(math.log(2) * c.r * 0.01)


def test_baselines_have_the_authors_defaults():
    (adagrad,) = candidates("sigmoid-adagrad", "N_T", 0)
    assert adagrad.optimizer == lr.Adagrad(0.01, convention="keras2")
    assert adagrad.loss.clip == 1e-7
    assert adagrad.loss.curve(1.5) == pytest.approx(expit(1.5))
