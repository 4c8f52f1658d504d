import numpy as np
import pytest
from scipy.optimize import linprog

from light_ref import InputError
from light_ref.study import Setting
from light_ref.study.data import Dataset
from light_ref.study.splits import open_source


def source(setting, folder=None, **datasets):
    return open_source(setting, folder, datasets)


def numbered_rows(m, positives):
    X = np.arange(m, dtype=float)[:, None] ** 2
    return Dataset(X, (np.arange(m) < positives).astype(int), ("x",), ("no", "yes"))


def test_rows_are_split_stratified_and_scaled_by_the_training_rows_alone():
    split = source(Setting("mine"), mine=numbered_rows(100, 30)).split(0)
    assert (len(split.y), split.y.sum(), len(split.y_test), split.y_test.sum()) == (80, 24, 20, 6)
    assert not set(split.X.flat) & set(split.X_test.flat)
    assert (split.X.mean(), split.X.std()) == pytest.approx((0, 1))
    assert np.diff(split.y).sum() > 10  # not sorted by label, since training does not shuffle
    held = split.validation()
    assert len(held.y_test) == 24
    assert sorted([*held.X.flat, *held.X_test.flat]) == sorted(split.X.flat)


def test_runs_differ_but_are_paired_across_readings_and_budgets():
    first = source(Setting()).split(1)
    paired = source(Setting(reading="N_0", h_epoch=10, epochs=3, runs=2, methods="V-r")).split(1)
    assert first.seeds == paired.seeds and np.array_equal(first.X, paired.X)
    for other in (source(Setting()).split(2), source(Setting(seed=1)).split(1)):
        assert not set(other.seeds) & set(first.seeds)
        assert not np.array_equal(first.X, other.X)


def test_paper_Bs_data_is_separable():
    split = source(Setting("separable", m=200)).split(0)
    signed = np.where(split.y, 1, -1)[:, None] * np.c_[split.X, np.ones(160)]
    assert linprog(np.zeros(11), -signed, -np.ones(160), bounds=(None, None)).success


def test_images_are_sampled_as_in_appendix_D(shared):
    split = source(Setting("cifar10"), shared / "data").split(0)
    assert (split.X.shape, split.X_test.shape) == ((1000, 1024), (200, 1024))
    assert split.X.min() >= 0 and 0.9 < split.X.max() <= 1
    assert 0.05 < split.y.mean() < 0.15


def test_every_form_of_a_dataset_has_one_digest(shared):
    forms = [shared / "data" / f"heart-statlog.{suffix}" for suffix in ("csv", "dat", "arff")]
    assert len({source(Setting(path)).digest for path in forms}) == 1


@pytest.mark.parametrize(
    ("setting", "datasets", "message"),
    [
        (Setting("mine"), {"mine": numbered_rows(50, 2)}, "too rare"),
        (Setting("mine", m=45), {"mine": numbered_rows(50, 20)}, "has 40 training rows"),
        (Setting("mine"), {"mine": np.ones((5, 2))}, "must be a Dataset"),
        (Setting("blobs"), {"blobs": numbered_rows(50, 20)}, "another name"),
        (Setting(layers=4, width=30_000), {}, "limit"),
    ],
)
def test_what_cannot_run_is_refused_before_any_work(setting, datasets, message):
    with pytest.raises(InputError, match=message):
        source(setting, **datasets)
