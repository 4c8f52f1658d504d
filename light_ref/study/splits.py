"""The rows and seeds of each run. Every method gets the same ones, so runs are paired."""

import hashlib
import os
import zlib
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arguments import Floats, InputError, integer, option
from ..learning.loss import Bools
from ..learning.network import parameter_count
from .data import DATASETS, Dataset, Standardiser, blobs, load, read, stratified_split
from .grid import USUAL_CANDIDATES
from .setting import SYNTHETIC, Setting

TEST_FRACTION = 0.2  # A §5.1
VALIDATION_FRACTION = 0.3  # of the training rows, as in the authors' notebooks
MAX_WEIGHTS = 5_000_000  # the usual searches hold up to 150 networks at once

Folder = str | os.PathLike[str] | None


class Seeds(NamedTuple):
    data: int
    split: int
    weights: int
    search: int


@dataclass(frozen=True, eq=False)
class RunRows:
    """One run's rows, ready to train on and in random order."""

    X: Floats
    y: Bools
    X_test: Floats
    y_test: Bools
    seeds: Seeds

    def validation(self) -> "RunRows":
        """The training rows alone, with some of them held out in the test rows' place."""
        fit, held = stratified_split(self.y, VALIDATION_FRACTION, self.seeds.search)
        return RunRows(self.X[fit], self.y[fit], self.X[held], self.y[held], self.seeds)


class SettingData:
    """A setting's data: `dataset` has two classes, or is None where each run draws its own."""

    def __init__(self, setting: Setting, dataset: Dataset | None) -> None:
        self.setting, self.dataset = setting, dataset
        rows, self.features = (
            (setting.m or 0, setting.n or 0) if dataset is None else dataset.X.shape
        )
        self.size = rows * self.features
        self.digest = None if dataset is None else _digest(dataset)
        weights = parameter_count((self.features, *setting.hidden, 1))
        limit = MAX_WEIGHTS * USUAL_CANDIDATES // max(setting.grid.widest_search, USUAL_CANDIDATES)
        integer("the number of weights in a study's network", weights, at_most=limit)

    def seeds(self, run: int) -> Seeds:
        """Independent between problems; the same for every reading, method and budget."""
        s = self.setting
        problem = zlib.crc32(repr((s.hidden, s.m, self.features, s.std)).encode())
        return Seeds(*np.random.SeedSequence([s.seed, problem, run]).generate_state(4).tolist())

    def split(self, run: int) -> RunRows:
        seeds = self.seeds(run)
        data = self.dataset or _synthetic(self.setting, seeds.data)
        if data.X_test is None or data.y_test is None:
            train, test = stratified_split(data.y, TEST_FRACTION, seeds.split)
            X_other, y_other = data.X, data.y
        else:
            generator = np.random.default_rng(seeds.split)
            X_other, y_other = data.X_test, data.y_test
            train, test = generator.permutation(len(data.y)), generator.permutation(len(y_other))
        if self.dataset is not None and (m := self.setting.m) is not None:  # A appendix D
            if m > len(train):
                raise InputError(
                    f"{option('m')} is {m}, but {self.setting.data} has {len(train)} training rows"
                )
            train, test = train[:m], test[: m // 5]
        X, y, X_test, y_test = data.X[train], data.y[train] == 1, X_other[test], y_other[test] == 1
        if min(y.sum(), (~y).sum()) < 2 or y_test.all() or not y_test.any():
            raise InputError(
                f"{self.setting.label}: a run needs two training rows and one test row of each "
                "class, and a class is too rare for that; use more rows"
            )
        if data.image_shape is None:
            standardise = Standardiser.fit(X)
            X, X_test = standardise(X), standardise(X_test)
        return RunRows(X, y, X_test, y_test, seeds)


def open_source(setting: Setting, folder: Folder, opened: dict[str, Dataset]) -> SettingData:
    """`opened` holds the datasets read so far, by name, and gains this one."""
    name = setting.data
    if name in SYNTHETIC:
        if name in opened:
            raise InputError(f"{name!r} names synthetic data; give your dataset another name")
        return SettingData(setting, None)
    if name not in opened:
        opened[name] = load(name, folder) if name in DATASETS else read(name)
    if not isinstance(opened[name], Dataset):
        raise InputError(f"datasets[{name!r}] must be a Dataset, as study.data.read returns")
    dataset = opened[name].binary(setting.positive)
    source = SettingData(setting, dataset if dataset.image_shape is None else dataset.pixels())
    source.split(0)  # data that cannot be split is refused before any work
    return source


def _synthetic(setting: Setting, seed: int) -> Dataset:
    assert setting.m and setting.n
    if setting.std is not None:
        return blobs(setting.m, setting.n, setting.std, seed)
    # B §4 says only "separable" and N(0, 1). The labels are the sides of a random hyperplane.
    generator = np.random.default_rng(seed)
    X = generator.normal(size=(setting.m, setting.n))
    side = X @ generator.normal(size=setting.n) > 0
    return Dataset(X, side.astype(np.intp), feature_names=(), classes=("0", "1"))


def _digest(dataset: Dataset) -> str:
    """Of the numbers as read, so that a changed file or a changed option gives another."""
    digest = hashlib.sha256(repr((dataset.X.shape, dataset.image_shape)).encode())
    for array in (dataset.X, dataset.y, dataset.X_test, dataset.y_test):
        if array is not None:
            digest.update(np.ascontiguousarray(array, "<f8").data)
    return digest.hexdigest()
