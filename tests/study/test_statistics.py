import math

import numpy as np
import pytest
from scipy import stats

from light_ref import InputError
from light_ref.study import summarise
from light_ref.study.statistics import crossover, epochs_to_target, loss_quantile

CURVES = {
    "sigmoid-sgd": [[0.6, 0.96, 0.97], [0.5, 0.6, 0.8], [0.9, 0.9, 0.9]],
    "sigmoid-tuned": [[0.97, 0.9, 0.98], [0.7, 0.8, 0.85], [0.5, 0.7, 0.88]],
    "V-Er": [[0.5, 0.5, 0.5], [0.5, 0.5, 0.5], [0.99, 0.99, 0.99]],
}


def test_intervals_are_students_over_paired_runs(made_up):
    sgd, tuned, light = summarise(made_up(CURVES))
    paired = stats.ttest_rel([0.97, 0.8, 0.9], [0.98, 0.85, 0.88]).confidence_interval()
    mean, half = sgd.gain
    assert (mean - half, mean + half) == pytest.approx(tuple(paired))
    alone = stats.ttest_1samp([0.5, 0.5, 0.99], 0).confidence_interval()
    assert sum(light.accuracy) == pytest.approx(alone.high)
    assert (tuned.gain, light.dead, light.reached) == ((0, 0), 2, 1)


def test_epochs_to_target_keep_the_runs_that_never_reach_it(made_up):
    result = made_up(CURVES)
    inf = math.inf
    assert epochs_to_target(result).tolist() == [[2, 3, 1], [1, 2, inf], [inf, inf, 1]]
    assert [s.epochs_to_target for s in summarise(result)] == [2, 2, inf]
    assert epochs_to_target(result, 0.9).tolist() == [[2, inf, 1], [1, inf, inf], [inf, inf, 1]]
    with pytest.raises(InputError, match="target must be at most 1"):
        summarise(result, 95)


def test_a_constant_reaches_no_target(made_up):
    result = made_up({"V-r": [[0.9, 0.9]]}, {"balanced_accuracy": [[[0.5, 0.5]]]})
    (summary,) = summarise(result)
    assert (summary.reached, summary.balanced_accuracy.mean) == (0, 0.5)
    assert math.isnan(summary.accuracy.half_width)  # one run has no interval


def test_a_crossover_is_the_last_time_that_the_lead_changes(made_up):
    ours = [[1, 1, 1, 1], [1, 3, 1, 1], [1, 1, 1, 2], [1, 1, np.nan, np.nan], [3, 3, 3, 3]]
    theirs = [[2, 2, 2, 2]] * 4 + [[2, 2, 2, np.nan]]
    curves = dict.fromkeys(("growing-k1", "sigmoid-sgd"), np.ones((5, 4)))
    result = made_up(curves, {"loss": np.array([ours, theirs])})
    assert crossover(result, *curves).tolist() == [1, 3, math.inf, math.inf, 4]


def test_a_diverged_runs_loss_counts_as_infinite(made_up):
    result = made_up(
        {"V-r": np.ones((4, 2))}, {"loss": [[[1, 1], [2, 2], [4, np.nan], [np.nan] * 2]]}
    )
    assert loss_quantile(result, 0.5).tolist() == [[3, math.inf]]
