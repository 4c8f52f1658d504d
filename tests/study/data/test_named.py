import gzip
from unittest.mock import create_autospec

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from light_ref import InputError
from light_ref.cli.main import main
from light_ref.study import data


@pytest.mark.parametrize(
    ("name", "stem", "forms", "shape", "positives"),
    [
        ("pima", "pima", 2, (768, 8), 268),
        ("wisconsin", "breast-cancer-wisconsin", 3, (699, 9), 241),
        ("heart", "heart-statlog", 3, (270, 13), 120),
    ],
)
def test_the_forms_of_a_table_give_the_same_arrays(shared, name, stem, forms, shape, positives):
    folder = shared / "data"
    expected = np.genfromtxt(folder / f"{stem}.csv", delimiter=",")
    datasets = [data.load(name, folder), *map(data.read, folder.glob(f"{stem}.*"))]
    assert len(datasets) == forms + 1
    for dataset in datasets:
        assert (dataset.X.shape, dataset.y.sum()) == (shape, positives)
        assert_array_equal(dataset.X, expected[:, :-1])
        assert_array_equal(dataset.y, expected[:, -1] == expected[:, -1].max())


@pytest.mark.parametrize("name", ["mnist", "fashion-mnist", "cifar10"])
def test_images_are_as_numpy_loads_them(shared, name):
    dataset = data.load(name, shared / "data")
    with np.load(shared / "data" / f"{name}.npz") as arrays:
        assert dataset.image_shape == data.DATASETS[name].image_shape
        assert_array_equal(dataset.X.ravel(), arrays["x_train"].ravel())
        assert_array_equal(dataset.X_test.ravel(), arrays["x_test"].ravel())
        assert_array_equal(dataset.y, arrays["y_train"])
        assert_array_equal(dataset.y_test, arrays["y_test"])


def test_unknown_names_and_absent_files(tmp_path):
    with pytest.raises(InputError, match="one of 'pima'"):
        data.load("iris", tmp_path)
    with pytest.raises(InputError, match="no file named heart-statlog"):
        data.load("heart", tmp_path)


@pytest.fixture
def openml(monkeypatch):
    """A stand-in with the loader's signature. Its liac-arff parser gives labels as str objects."""
    datasets = pytest.importorskip("sklearn.datasets")
    from sklearn.utils import Bunch

    def serve(X, y, names=()):
        bunch = Bunch(data=np.array(X, float), target=np.array(y, object), feature_names=names)
        loader = create_autospec(datasets.fetch_openml, return_value=bunch)
        monkeypatch.setattr(datasets, "fetch_openml", loader)
        return loader

    return serve


def test_a_table_from_openml(openml):
    loader = openml([[1, np.nan], [3, 4]], ["malignant", "benign"], ["size", "shape"])
    dataset = data.load("wisconsin")
    loader.assert_called_once_with(data_id=15, as_frame=False, parser="liac-arff")
    assert_array_equal(dataset.X, [[1, np.nan], [3, 4]])
    assert (dataset.y.tolist(), dataset.feature_names) == ([1, 0], ("size", "shape"))


def test_openml_colour_planes_become_pixels(openml, monkeypatch):
    images = np.random.default_rng(0).integers(0, 256, (3, 32, 32, 3))
    openml([np.concatenate([im[..., c].ravel() for c in range(3)]) for im in images], list("101"))
    source = data.DATASETS["cifar10"]._replace(training_rows=2)
    monkeypatch.setitem(data.DATASETS, "cifar10", source)
    dataset = data.load("cifar10")
    assert_array_equal(dataset.X.reshape(2, 32, 32, 3), images[:2])
    assert_array_equal(dataset.X_test.reshape(1, 32, 32, 3), images[2:])
    assert (dataset.y.tolist(), dataset.y_test.tolist()) == ([1, 0], [1])


def test_a_failed_download_suggests_a_folder(openml):
    openml([], []).side_effect = OSError("no route")
    with pytest.raises(InputError, match=r"data id 37\): no route.*folder"):
        data.load("pima")


@pytest.mark.parametrize("damage", [lambda z: z[:-20], lambda z: z[:10] + b"\xff" * 20])
def test_a_download_that_is_cut_short_exits_2(openml, damage, tmp_path, capsys):
    pytest.importorskip("tqdm", reason="needs the study extra")
    body = damage(gzip.compress(bytes(range(256))))
    openml([], []).side_effect = lambda **_: gzip.decompress(body)
    assert main(["study", "pima", "--workers", "1", "--no-report", "--out", str(tmp_path)]) == 2
    assert "could not get pima from OpenML" in capsys.readouterr().err


def test_blobs_have_the_papers_centres_and_spread():
    blobs = data.blobs(m=20_000, n=3, std=0.5, seed=1)
    assert blobs.y.sum() == 10_000 and 0 < blobs.y[:20].sum() < 20
    for label, centre in enumerate([(-0.75, 2.25, 0), (1, 2, 0)]):
        assert_allclose(blobs.X[blobs.y == label].mean(axis=0), centre, atol=0.02)
        assert_allclose(blobs.X[blobs.y == label].std(axis=0), 0.5, atol=0.02)
    assert_array_equal(data.blobs(seed=1).X, data.blobs(seed=1).X)
    assert not np.array_equal(data.blobs(seed=1).X, data.blobs(seed=2).X)
    with pytest.raises(InputError, match="over the limit"):
        data.blobs(m=10**9)
