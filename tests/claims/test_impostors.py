"""Weights that do not reach the max margin must fail each entry that says that a flow does."""

import numpy as np
import pytest
from scipy.linalg import null_space
from scipy.optimize import brentq

from light_ref.claims import verify
from light_ref.claims.descent.problems import LATE, SeparableSet, tail_rate


def with_gap(best, share):
    """Weights of about θ̂'s length, whose gap is this share of the margin."""
    across = null_space([best.theta])[:, 0]
    k = brentq(lambda k: best.gap(best.theta + k * across) / best.margin - share, 0, 1e3)
    return best.theta + k * across


# Each gives ρθ at the time t.
IMPOSTORS = {
    "constant and wrong": lambda best, t: -best.theta,
    "constant and right": lambda best, t: best.theta,
    "growing and wrong": lambda best, t: -best.theta * np.log(t),
    "a gap stuck at 1.5%": lambda best, t: with_gap(best, 0.015) * np.log(t),
    "a gap that falls to 1.5%": lambda best, t: with_gap(best, 0.015 + 2 / np.log(t)) * np.log(t),
    "a gap that closes, with no growth": lambda best, t: with_gap(best, 1 / np.log(t)),
}


@pytest.mark.parametrize("impostor", IMPOSTORS)
@pytest.mark.parametrize(
    "id", ["A.thm1.margin", "descent.log-margin", "descent.deficit", "descent.deep"]
)
def test_an_impostor_is_refuted(monkeypatch, id, impostor):
    def flow(sample, loss, start=None):
        return np.array([IMPOSTORS[impostor](sample.best, t) for t in LATE]) / tail_rate(loss)

    monkeypatch.setattr(SeparableSet, "flow", flow)
    assert verify(id)[id].verdict == "false"
