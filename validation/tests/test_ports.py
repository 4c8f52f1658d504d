"""Every right port passes in every dtype that it declares, and every faulty port is caught."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

import light_ref as lr
from validation.faulty.fault import edited
from validation.faulty.score import FAULTS, score
from validation.faulty.training import ADAM
from validation.ports.catalogue import DTYPES, checked, obstacle

os.environ.setdefault("KERAS_BACKEND", "jax")
ROOT = Path(__file__).parents[2]
scored = cache(lambda index: score(FAULTS[index]))


@pytest.mark.parametrize(
    ("name", "dtype"), [(n, d) for n in DTYPES if n != "Keras" for d in DTYPES[n]]
)
def test_a_right_port_passes(name, dtype):
    if reason := obstacle(name, "cpu"):
        pytest.skip(reason)
    report = checked(name, dtype)
    assert report.passed, str(report)
    for function in ("value", "derivative", "cross_entropy", "cross_entropy_derivative"):
        assert report.checks[function].status == "passed"


def test_the_right_keras_port_passes():
    if reason := obstacle("Keras", "cpu") or obstacle("PyTorch", "cpu"):
        pytest.skip(reason)
    # A process has one backend, and JAX would spend minutes compiling one operation at a time.
    command = [sys.executable, "-m", "validation.ports", "--ports", "Keras"]
    environment = os.environ | {"KERAS_BACKEND": "torch"}
    run = subprocess.run(command, env=environment, cwd=ROOT, capture_output=True, encoding="utf-8")
    assert run.returncode == 0, run.stdout + run.stderr
    assert all(f"| Keras | {dtype} | passed |" in run.stdout for dtype in DTYPES["Keras"])


def test_the_adam_that_the_faults_spoil_is_right():
    assert lr.check(edited(*ADAM), only="training", optimizer=lr.Adam()).passed


@pytest.mark.parametrize("index", range(len(FAULTS)), ids=[fault.name for fault in FAULTS])
def test_a_faulty_port_is_caught(index):
    assert scored(index).caught


def test_nine_in_ten_get_their_true_cause():
    misnamed = [fault.name for index, fault in enumerate(FAULTS) if not scored(index).named]
    assert len(misnamed) <= len(FAULTS) / 10, misnamed
