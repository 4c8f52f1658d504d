"""A slice of the accuracy sweep, on another seed than the published one."""

import numpy as np

import light_ref as lr
from validation.accuracy import points, sweep


def test_every_quantity_needs_a_constant_of_at_most_2():
    for case in points.cases(300, seed=1, with_grid=False):
        for row, C, _, _ in sweep.needed(case):
            assert C.max() <= 2, (row, case[0], case[1][C.argmax()])


def test_the_sweep_sees_an_error_of_a_few_ulp(monkeypatch):
    true = lr.Light.derivative
    monkeypatch.setattr(lr.Light, "derivative", lambda curve, t: true(curve, t) * (1 + 2**-48))
    worst = {row: C.max() for row, C, _, _ in sweep.needed((lr.Light(), np.linspace(-1, 1, 5)))}
    assert [row for row, C in worst.items() if C > 2] == ["derivative"]
