"""Every right port passes in every dtype that it declares, and every faulty port is caught."""

import os
from functools import cache

import pytest

import light_ref as lr
from validation.faulty.fault import edited
from validation.faulty.score import FAULTS, score
from validation.faulty.training import ADAM
from validation.ports.catalogue import DTYPES, checked, obstacle

os.environ.setdefault("KERAS_BACKEND", "jax")
scored = cache(lambda index: score(FAULTS[index]))


@pytest.mark.parametrize(("name", "dtype"), [(n, d) for n in DTYPES for d in DTYPES[n]])
def test_a_right_port_passes(name, dtype):
    if reason := obstacle(name, "cpu"):
        pytest.skip(reason)
    report = checked(name, dtype)
    assert report.passed, str(report)
    for function in ("value", "derivative", "cross_entropy", "cross_entropy_derivative"):
        assert report.checks[function].status == "passed"


def test_the_adam_that_the_faults_spoil_is_right():
    assert lr.check(edited(*ADAM), only="training", optimizer=lr.Adam()).passed


@pytest.mark.parametrize("index", range(len(FAULTS)), ids=[fault.name for fault in FAULTS])
def test_a_faulty_port_is_caught(index):
    assert scored(index).caught


def test_nine_in_ten_get_their_true_cause():
    misnamed = [fault.name for index, fault in enumerate(FAULTS) if not scored(index).named]
    assert len(misnamed) <= len(FAULTS) / 10, misnamed
