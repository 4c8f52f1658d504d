"""`LightClassifier` with its defaults, beside scikit-learn's standardised logistic regression.

python -m validation.tables.agreement FILE... [--repeats 10]
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from light_ref.estimator import LightClassifier


def accuracies(path: Path, repeats: int) -> list[np.ndarray]:
    """Ours and theirs on each of the same five folds, for a raw table with a constant column."""
    table = np.genfromtxt(path, delimiter=",")
    X, y = np.c_[table[:, :-1], np.full(len(table), 0.1)], table[:, -1]
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=repeats, random_state=0)
    peer = make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression())
    return [
        cross_val_score(model, X, y, cv=folds, error_score="raise")
        for model in (LightClassifier(), peer)
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--repeats", type=int, default=10)
    arguments = parser.parse_args()
    print("| Table | Ours | Theirs | Difference, in points | Its range over the folds |")
    print("| --- | --- | --- | --- | --- |")
    for file in arguments.files:
        ours, theirs = accuracies(file, arguments.repeats)
        points = 100 * (ours - theirs)
        print(
            f"| {file.stem} | {ours.mean():.3f} | {theirs.mean():.3f} | {points.mean():+.2f} "
            f"| {points.min():+.1f} to {points.max():+.1f} |"
        )
