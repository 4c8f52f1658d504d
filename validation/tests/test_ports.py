"""Every right port passes in every dtype that it declares."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from validation.ports.catalogue import DTYPES, checked, obstacle

os.environ.setdefault("KERAS_BACKEND", "jax")
ROOT = Path(__file__).parents[2]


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
