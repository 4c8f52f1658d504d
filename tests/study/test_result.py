import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from light_ref import InputError
from light_ref.study import Setting, load

FIXTURE = Path(__file__).with_name("result-version-1.npz")


def test_a_version_1_file_still_opens():
    (result,) = load(FIXTURE)
    methods = ("sigmoid-sgd", "V-Er")
    assert result.setting == Setting(
        m=50, width=2, epochs=3, runs=2, methods=methods, reading="N_T"
    )
    assert "reading=N_T" in result.setting.label
    assert result.accuracy.shape == (2, 2, 3) and result.chosen.shape == (2, 2, 5)
    assert result.chosen[result.row("sigmoid-sgd"), 0].tolist() == [1, 0, 0, 0.5, 0.01]
    assert set(result.provenance) == {"data_sha256", "seeds", "versions"}


def rewritten(path, change_header=None, **arrays):
    with np.load(FIXTURE) as archive:
        entries = dict(archive)
    header = json.loads(entries["header"].item()) | (change_header or {})
    np.savez(path, **entries | {"header": json.dumps(header).encode()} | arrays)
    return path


def test_a_version_1_failure_is_given_no_cause(tmp_path):
    flags = {"dead": np.array([[0, 0], [1, 0]], bool), "diverged": np.eye(2, dtype=bool)}
    (result,) = load(rewritten(tmp_path / "a.npz", **flags))
    assert result.cause.tolist() == [["unrecorded", ""], ["unrecorded", "unrecorded"]]
    result.save(tmp_path / "b.npz")
    (again,) = load(tmp_path / "b.npz")
    assert again.setting == result.setting and (again.cause == result.cause).all()


def test_a_later_version_is_named(tmp_path):
    with pytest.raises(InputError, match=r"version 3.*upgrade"):
        load(rewritten(tmp_path / "a.npz", {"version": 3}))


@pytest.mark.parametrize("array", [np.array([print], object), np.ones((2, 2, 4))])
def test_a_pickle_or_a_misshapen_array_is_refused(tmp_path, array):
    with pytest.raises(InputError, match="damaged"):
        load(rewritten(tmp_path / "a.npz", accuracy=array))


def test_an_empty_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="no finished results"):
        load(tmp_path)


@given(st.integers(0, FIXTURE.stat().st_size - 1), st.integers(0, 255), st.booleans())
def test_a_damaged_file_is_refused_or_reads_the_same(tmp_path_factory, place, byte, cut):
    whole = FIXTURE.read_bytes()
    path = tmp_path_factory.getbasetemp() / "damaged.npz"
    path.write_bytes(whole[:place] + (b"" if cut else bytes([byte]) + whole[place + 1 :]))
    try:
        (result,) = load(path)
    except InputError as error:
        assert "damaged.npz" in str(error)
    else:
        assert np.array_equal(result.loss, load(FIXTURE)[0].loss)
