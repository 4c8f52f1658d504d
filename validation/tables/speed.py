"""The time to read a table and to train on it, as ratios to peers in the same run.

python -m validation.tables.speed
"""

import contextlib
import csv
import io
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from light_ref.cli.main import main
from light_ref.study import data

TABLES = {
    "500 × 10": {"m": 500, "n": 10},
    "100,000 × 20": {},
    "1,000,000 × 20": {"m": 1_000_000},
    "1,000 × 2,000": {"m": 1000, "n": 2000},
    "100,000 × 20, gaps": {"gaps": 0.05},
    "100,000 × 20, half words, gaps": {"gaps": 0.05, "words": 10},
    "The same, with the words quoted": {"gaps": 0.05, "words": 10, "quoted": True},
}


def write(path: Path, m=100_000, n=20, gaps=0.0, words=0, quoted=False) -> None:
    random = np.random.default_rng(0)
    frame = pandas.DataFrame(random.normal(0, 100, (m, n)).round(4))
    label = (frame[n - 1] + random.normal(0, 50, m) > 0).astype(int)
    for column in range(words):
        frame[column] = random.choice(["north", "south", "far east"], m)
    frame = frame.mask(random.random((m, n)) < gaps).add_prefix("x").assign(label=label)
    quoting = csv.QUOTE_NONNUMERIC if quoted else csv.QUOTE_MINIMAL
    frame.to_csv(path, index=False, na_rep="NA", quoting=quoting)


def train(path: Path) -> None:
    with contextlib.redirect_stdout(io.StringIO()):
        assert main(["train", str(path)]) == 0


def train_peer(path: Path) -> None:
    frame = pandas.get_dummies(pandas.read_csv(path))
    y = frame.pop("label")
    X, X_test, y, y_test = train_test_split(frame, y, test_size=0.2, stratify=y, random_state=0)
    model = make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression())
    model.fit(X, y).score(X_test, y_test)


def seconds(work: Callable[[Path], object], path: Path) -> float:
    times = []
    for _ in range(3 if path.stat().st_size < 10**8 else 1):
        start = time.process_time()
        work(path)
        times.append(time.process_time() - start)
    return min(times)


if __name__ == "__main__":
    print("| Table | Reading, s | Against pandas | The command, s | Against scikit-learn |")
    print("| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for name, shape in TABLES.items():
            write(path, **shape)
            ours, theirs = seconds(data.read, path), seconds(pandas.read_csv, path)
            whole, peer = seconds(train, path), seconds(train_peer, path)
            figures = f"{ours:.2g} | {theirs / ours:.2f} | {whole:.2g} | {peer / whole:.2f}"
            print(f"| {name} | {figures} |", flush=True)
