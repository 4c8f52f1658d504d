"""A Dask cluster, local processes and a notebook-like session give identical studies."""

import json
import subprocess
import sys
import time

import numpy as np
import pytest

from light_ref import study
from light_ref.cli.main import main
from light_ref.study.report import as_data
from light_ref.study.result import ARRAYS

distributed = pytest.importorskip("distributed")

SETTINGS = [
    study.Setting(std=0.75, epochs=10, runs=3, reading="N_0"),
    study.Setting(n=200, m=200, epochs=5, runs=2),  # large enough for BLAS to want threads
    *study.plan("growing", epochs=3, h_epoch=2, runs=2, width=4),
]


LOCAL = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(n_workers=2, **LOCAL) as cluster,
        cluster.get_client() as client,
    ):
        yield client


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    return study.run(SETTINGS, tmp_path_factory.mktemp("local"), workers=2, progress=False)


def assert_identical(ours, theirs):
    for name in ARRAYS:
        np.testing.assert_array_equal(getattr(ours, name), getattr(theirs, name))


def test_dask_gives_identical_results(client, local, tmp_path):
    remote = study.run(SETTINGS, tmp_path, executor=client.get_executor(), progress=False)
    for ours, theirs in zip(local, remote, strict=True):
        assert_identical(ours, theirs)


def test_the_command_reaches_a_scheduler(client, local, tmp_path, capsys):
    line = "blobs --std 0.75 --epochs 10 --runs 3 --reading N_0 --json --no-report --quiet"
    where = ["--scheduler", client.scheduler.address, "--out", str(tmp_path)]
    with distributed.get_task_stream(client) as stream:
        assert main(["study", *line.split(), *where]) == 0
    assert stream.data
    assert json.loads(capsys.readouterr().out) == json.loads(json.dumps(as_data(local[:1])))


def test_a_cluster_that_closes_gives_one_line_and_keeps_what_was_done(tmp_path):
    line = "study headline --m 100 10000 20000 --methods V-r --quiet --no-report"
    with distributed.LocalCluster(n_workers=1, **LOCAL) as cluster:
        where = ["--scheduler", cluster.scheduler_address, "--out", str(tmp_path)]
        command = [sys.executable, "-m", "light_ref", *line.split(), *where]
        process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        while not list(tmp_path.glob("*.npz")) and process.poll() is None:
            time.sleep(0.05)
    try:
        _, errors = process.communicate(timeout=60)
    finally:
        process.kill()
    assert process.returncode == 2
    assert errors.count("\n") == 1 and "run the study again to resume" in errors
    assert study.load(tmp_path)


def test_a_session_with_no_file_can_start_workers(local, tmp_path):
    """Like a notebook's, this `__main__` cannot be imported by a child process."""
    code = f"from light_ref.study import *\nrun({SETTINGS[0]!r}, {str(tmp_path)!r}, workers=2)"
    subprocess.run([sys.executable, "-"], input=code, text=True, check=True)
    assert_identical(local[0], *study.load(tmp_path))
