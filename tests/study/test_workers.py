"""Real processes, started from a script that has no `__main__` guard."""

import os
import signal
import subprocess
import sys
import time

import pytest

from light_ref import study

pytest.importorskip("loky", reason="needs the study extra")

# The first setting ends at once, and the second would take hours, most of it still queued.
SCRIPT = """
from light_ref import study
short = study.Setting(m=40, epochs=2, runs=2, methods="V-Er")
long = study.Setting(m=10000, epochs=100000)
try:
    study.run([short, long], "out", workers=1, progress=False)
except KeyboardInterrupt:
    raise SystemExit(130)
"""


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("how", ["Ctrl-C", "kill"])
def test_a_stopped_study_leaves_its_results_and_no_workers(inline, tmp_path, how):
    (tmp_path / "script.py").write_text(SCRIPT)
    # As on Windows, a process goes on reporting the same parent after that parent has died.
    (tmp_path / "sitecustomize.py").write_text("import os; os.getppid = os.getppid().__int__")
    process = subprocess.Popen(
        [sys.executable, "script.py"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])},
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(
            signal.SIGINT, signal.SIG_DFL
        ),  # background jobs ignore it
    )
    try:
        deadline = time.monotonic() + 120
        while not list(tmp_path.glob("out/*.npz")):
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.05)
        if how == "kill":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGINT)  # a terminal signals the whole group
        # Workers inherit the pipe, so it closes only when the last of them has gone.
        _, errors = process.communicate(timeout=60)
    except BaseException:
        os.killpg(process.pid, signal.SIGKILL)
        raise
    if how == "Ctrl-C":
        assert (process.returncode, errors) == (130, b"")
    (saved,) = study.load(tmp_path / "out")
    (here,) = study.run(saved.setting, tmp_path / "here", executor=inline(), progress=False)
    assert (saved.loss == here.loss).all()
