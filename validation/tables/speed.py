"""The time to read a large table, as a ratio to NumPy's and pandas' in the same run.

python -m validation.tables.speed
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas

from light_ref.study import data

# Rows, features, the share of missing cells, and the decimal mark.
TABLES = [
    (10_000, 20, 0, "."),
    (100_000, 20, 0, "."),
    (1_000_000, 20, 0, "."),
    (100_000, 20, 0.05, "."),
    (100_000, 20, 0.05, ","),
    (1000, 2000, 0, "."),
]


def write(path: Path, m: int, n: int, missing: float, decimal: str, separator: str) -> None:
    random = np.random.default_rng(0)
    X = random.normal(0, 100, (m, n)).round(4)
    X[random.random((m, n)) < missing] = np.nan
    frame = pandas.DataFrame(X).add_prefix("x").assign(label=random.integers(0, 2, m))
    frame.to_csv(path, sep=separator, decimal=decimal, index=False)


def timed(read: Callable[[], np.ndarray], repeats: int) -> tuple[float, np.ndarray]:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        X = read()
        times.append(time.process_time() - start)
    return min(times), X


def row(path: Path, m: int, n: int, missing: float, decimal: str) -> str:
    separator, repeats = "," if decimal == "." else ";", 3 if m * n < 10**7 else 1
    write(path, m, n, missing, decimal, separator)
    seconds, X = timed(lambda: data.read(path).X, repeats)

    def ratio(peer: Callable[[], np.ndarray]) -> str:
        theirs, table = timed(peer, repeats)
        np.testing.assert_allclose(X, table[:, :-1], rtol=1e-15)
        return f"{theirs / seconds:.2f}"

    ratios = [
        ratio(lambda: np.genfromtxt(path, delimiter=",", skip_header=1)) if decimal == "." else "",
        ratio(lambda: pandas.read_csv(path, sep=separator, decimal=decimal).to_numpy()),
    ]
    name = f"{m:,} × {n:,}" + ", gaps" * (missing > 0) + ", decimal commas" * (decimal == ",")
    return f"| {name} | {1e9 * seconds / (m * (n + 1)):.0f} | {' | '.join(ratios)} |"


if __name__ == "__main__":
    print("| Table | ns a cell | `genfromtxt` | `pandas.read_csv` |")
    print("| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for table in TABLES:
            print(row(Path(folder, "table.csv"), *table), flush=True)
