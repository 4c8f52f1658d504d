"""`light-ref train` with its defaults, beside scikit-learn's logistic regression on its split.

python -m validation.tables.agreement FILE... [--seeds 100]
"""

import argparse
import contextlib
import io
import json
from pathlib import Path

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from light_ref.cli.main import main
from light_ref.study.data import stratified_split


def accuracies(path: Path, seed: int) -> tuple[float, float]:
    """Ours and theirs, on a file of numbers. The two share nothing but the split's indices."""
    with contextlib.redirect_stdout(io.StringIO()) as output:
        main(["train", str(path), "--json", "--seed", str(seed)])
    table = np.genfromtxt(path, delimiter=",")
    X, y = table[:, :-1], table[:, -1]
    train, test = stratified_split(y, 0.2, seed)
    peer = make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression())
    theirs = peer.fit(X[train], y[train]).score(X[test], y[test])
    return json.loads(output.getvalue())["test"]["accuracy"], theirs


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--seeds", type=int, default=100)
    arguments = parser.parse_args()
    print("| File | Ours | Theirs | Range of the difference, in points | Seeds beyond 3 points |")
    print("| --- | --- | --- | --- | --- |")
    for file in arguments.files:
        ours, theirs = np.transpose([accuracies(file, seed) for seed in range(arguments.seeds)])
        points = 100 * (ours - theirs)
        print(
            f"| {file.stem} | {ours.mean():.3f} | {theirs.mean():.3f} "
            f"| {points.min():+.1f} to {points.max():+.1f} "
            f"| {(points < -3).sum()} below, {(points > 3).sum()} above |"
        )
