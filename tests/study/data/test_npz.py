import io
import zipfile

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from light_ref import InputError
from light_ref.study import data

X = np.arange(8).reshape(4, 2)
Y = np.array([1, 0, 1, 0])


def read(tmp_path, **arrays):
    np.savez_compressed(tmp_path / "a.npz", **arrays)
    return data.read(tmp_path / "a.npz")


@pytest.mark.parametrize(
    "y",
    [Y, Y[:, None], Y == 1, 2.0 * Y - 1, np.eye(2)[Y], ["B", "a", "b", "a"], [b"b", b"a"] * 2],
)
def test_forms_of_labels(tmp_path, y):
    dataset = read(tmp_path, X=X, y=y).binary()
    assert_array_equal(dataset.X, X)
    assert_array_equal(dataset.y, Y)
    assert dataset.X.dtype == np.float64 and dataset.X_test is dataset.image_shape is None


def test_images_with_a_test_set(tmp_path):
    images = np.tile(np.array([255, 0, 51], np.uint8), (3, 2, 2, 1))
    dataset = read(tmp_path, x_train=images, y_train=[2, 10, 5], x_test=images[:2], y_test=[5, 7])
    assert (dataset.classes, dataset.image_shape) == (("2", "5", "7", "10"), (2, 2, 3))
    with pytest.raises(InputError, match=r"4 values.*positive"):
        dataset.binary()
    grey = dataset.binary(5).pixels()
    assert (grey.y.tolist(), grey.y_test.tolist()) == ([0, 0, 1], [1, 0])
    assert_allclose(grey.X, np.full((3, 4), 0.3 + 0.11 / 5))
    assert_allclose(grey.X_test, np.full((2, 4), 0.3 + 0.11 / 5))


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"a": X}, "holds the arrays 'a'"),
        ({"x_train": X, "y_train": Y, "x_test": X}, "both or neither"),
        ({"x_train": X, "y_train": Y, "x_test": X[:, :1], "y_test": Y}, r"\(1,\) in x_test"),
        ({"X": X, "y": Y[:3]}, "one label for each of 4 rows"),
        ({"X": X, "y": X}, "one label for each of 4 rows"),
        ({"X": X, "y": [0, 1, np.nan, 1]}, r"y\[2\] is 'nan'"),
        ({"X": X * 1j, "y": Y}, "complex"),
        ({"X": np.where(X == 5, np.inf, X), "y": Y}, r"X\[2\] holds an infinite"),
        ({"X": X[:0], "y": Y[:0]}, "a row for each sample"),
        ({"X": 1, "y": 1}, "a row for each sample"),
    ],
)
def test_unusable_arrays_are_named(tmp_path, arrays, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, **arrays)


def test_a_pickle_is_never_loaded(tmp_path):
    class Tripwire:
        def __reduce__(self):
            return open, (str(tmp_path / "unpickled"), "w")

    with pytest.raises(InputError, match="pickled objects"):
        read(tmp_path, X=X, y=np.array([Tripwire()] * 4))
    assert not (tmp_path / "unpickled").exists()


@pytest.mark.parametrize(("descr", "shape"), [("|u1", (10**6, 10**6)), ("<U1000000", (10**4,))])
def test_the_expanded_size_is_refused_from_the_header_alone(tmp_path, descr, shape):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": descr, "fortran_order": False, "shape": shape}
    )
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("X.npy", header.getvalue())
        archive.writestr("y.npy", header.getvalue())
    with pytest.raises(InputError, match="over the limit"):
        data.read(tmp_path / "a.npz")


def test_compression_whose_expansion_has_no_bound_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.npz", "w", zipfile.ZIP_BZIP2) as archive:
        for name, array in (("X.npy", X), ("y.npy", Y)):
            with archive.open(name, "w") as file:
                np.save(file, array)
    with pytest.raises(InputError, match="compression method"):
        data.read(tmp_path / "a.npz")


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    save=st.sampled_from([np.savez, np.savez_compressed]),
    edits=st.lists(st.tuples(st.integers(0, 600), st.binary(max_size=2)), min_size=1, max_size=3),
)
def test_a_damaged_archive_gives_the_true_arrays_or_a_refusal(tmp_path, save, edits):
    save(tmp_path / "a.npz", X=X, y=Y)
    content = bytearray((tmp_path / "a.npz").read_bytes())
    for place, piece in edits:
        content[place : place + 1] = piece
    (tmp_path / "a.npz").write_bytes(content)
    try:
        dataset = data.read(tmp_path / "a.npz")
    except InputError as error:
        assert "a.npz" in str(error)
    else:
        assert_array_equal(dataset.X, X)
        assert_array_equal(dataset.y, Y)
