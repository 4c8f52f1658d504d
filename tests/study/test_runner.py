"""Saving, resuming and never mixing."""

import errno
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import repeat

import numpy as np
import pytest

from light_ref import InputError, study
from light_ref.study.protocol import train_part
from light_ref.study.result import ARRAYS
from light_ref.study.splits import open_source

SMALL = study.Setting(
    m=40, std=1, width=2, epochs=3, runs=2, methods=("V-Er", "sigmoid-adam", "G-r", "V-r")
)


def run(settings, out, executor, **options):
    return study.run(settings, out, executor=executor, progress=False, **options)


def same(a, b):
    return all(np.array_equal(getattr(a, k), getattr(b, k), equal_nan=True) for k in ARRAYS)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("change", [{"runs": 11}, {"n": 100}])
def test_parts_are_joined_in_their_places(inline, tmp_path, change):
    setting = replace(SMALL, **change)
    (result,) = run(setting, tmp_path, inline())
    source = open_source(setting, None, {})
    whole = train_part(setting, setting.methods, list(map(source.split, range(setting.runs))))
    for name in ARRAYS:
        np.testing.assert_allclose(getattr(result, name), whole[name], rtol=1e-9)
    assert len(result.provenance["seeds"]) == setting.runs
    assert result.provenance["versions"]["numpy"] == np.__version__


def test_an_interrupted_study_resumes_to_the_same_result(inline, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        run(SMALL, tmp_path / "a", inline(allowed=2))
    rest, idle = inline(), inline()
    (resumed,) = run(SMALL, tmp_path / "a", rest)
    with ThreadPoolExecutor(3) as threads:
        (unbroken,) = run(SMALL, tmp_path / "b", threads)
    assert same(resumed, unbroken)
    assert same(run(SMALL, tmp_path / "a", idle)[0], unbroken)
    assert (rest.calls, idle.calls) == (1, 0)
    assert [path.suffix for path in (tmp_path / "a").iterdir()] == [".npz"]


@pytest.mark.parametrize("room", [1, 3])  # the fourth write joins the three parts
def test_a_full_disk_leaves_earlier_results_whole(inline, tmp_path, monkeypatch, room):
    run(replace(SMALL, seed=1), tmp_path, inline())
    before, writes = contents(tmp_path), iter(range(room))

    def fsync(_):
        if next(writes, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr("os.fsync", fsync)
        run(SMALL, tmp_path, inline())
    assert before.items() <= contents(tmp_path).items()
    assert len(contents(tmp_path)) == 1 + room
    rest = inline()
    assert same(run(SMALL, tmp_path, rest)[0], run(SMALL, tmp_path / "b", inline())[0])
    assert rest.calls == 3 - room


def test_other_settings_data_or_versions_never_overwrite_or_mix(inline, tmp_path, monkeypatch):
    table, out = tmp_path / "mine.csv", tmp_path / "out"
    rows = [f"{i * 7 % 11},{i % 3 + i % 2},{i % 2}\n" for i in range(30)]
    table.write_text("".join(rows))
    mine = study.Setting(table, epochs=2, runs=1, methods="sigmoid-sgd")
    (first,) = run(mine, out, inline())
    before = contents(out)

    run(replace(mine, methods="sigmoid-adam"), out, inline())  # the same label
    table.write_text("".join(rows[:-1]) + "5,1,1\n")
    (edited,) = run(mine, out, inline())
    monkeypatch.setattr("light_ref.study.result_file.__version__", "99")
    run(mine, out, inline())

    assert edited.provenance["data_sha256"] != first.provenance["data_sha256"]
    assert before.items() <= contents(out).items()
    assert len(study.load(out)) == 4


def test_a_setting_given_twice_runs_once(inline, tmp_path):
    executor = inline()
    assert len(run([SMALL, SMALL], tmp_path, executor)) == 2
    assert executor.calls == 3


def test_little_is_queued_when_rows_are_large(inline, tmp_path, monkeypatch):
    monkeypatch.setattr("light_ref.study.runner.QUEUED_BYTES", 0)
    executor = inline(allowed=0, error=BrokenExecutor)
    with pytest.raises(OSError, match="a worker process died"):
        run(SMALL, tmp_path, executor)
    assert executor.calls == 1


def test_a_callers_executor_is_left_open_and_idle(inline, tmp_path):
    class Busy(inline):
        def submit(self, *task):
            futures.append(Future() if futures else super().submit(*task))
            return futures[-1]

        def shutdown(self, *_, **__):
            pytest.fail("the caller may have more work for it")

    futures = []
    with pytest.raises(KeyboardInterrupt):
        run(SMALL, tmp_path, Busy(allowed=0))
    assert [future.cancelled() for future in futures] == [False, True, True]


def test_bad_input_is_refused_before_any_work(inline, tmp_path):
    executor = inline()
    for settings, options, message in [
        ("headline", {}, "study.plan"),
        (repeat(SMALL), {}, "at most 1,000 settings"),
        (SMALL, {"workers": 2}, "not both"),
        (SMALL, {"workers": 10**6}, "workers must be at most"),
        ([SMALL, study.Setting("pima")], {"folder": tmp_path}, "no file named pima"),
    ]:
        with pytest.raises(InputError, match=message):
            run(settings, tmp_path / "out", executor, **options)
    assert executor.calls == 0 and not (tmp_path / "out").exists()
