"""Sweep every float64 quantity against Arb, and print the table of docs/accuracy.md."""

import argparse
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from ..pages import rewrite
from . import points, sweep

LIMIT = 2
PAGE = Path(__file__).resolve().parents[2] / "docs/accuracy.md"


def main():
    parser = argparse.ArgumentParser(prog="python -m validation.accuracy", description=__doc__)
    parser.add_argument("--curves", type=int, default=4500, help="the first 450 are A's grid")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int, default=None)
    parser.add_argument("--worst", action="store_true", help="also list each row's worst point")
    parser.add_argument("--write", action="store_true", help="put the table in the docs")
    arguments = parser.parse_args()

    cases = points.cases(arguments.curves, arguments.seed)
    constants, worst = defaultdict(list), {}
    with ProcessPoolExecutor(arguments.workers) as pool:
        for (curve, t), rows in zip(
            cases, pool.map(sweep.needed, cases, chunksize=20), strict=True
        ):
            for row, C, _, _ in rows:
                constants[row].append(C)
                if C.max() >= worst.get(row, (0,))[0]:
                    worst[row] = float(C.max()), curve, float(t[C.argmax()])

    lines = [
        f"{len(cases):,} curves, {sum(t.size for _, t in cases):,} points.\n",
        "| Quantity | Results | C at the 99.9th percentile | Largest C |",
        "| --- | ---: | ---: | ---: |",
    ]
    for row, lists in sorted(constants.items(), key=lambda item: item[0][0].isupper()):
        C = np.concatenate(lists)
        lines.append(f"| {row} | {C.size:,} | {np.quantile(C, 0.999):.2f} | {C.max():.2f} |")
    print(table := "\n".join(lines))
    if arguments.write:
        rewrite(PAGE, "sweep", table)
    for row, (C, curve, t) in worst.items():
        if arguments.worst or C > LIMIT:
            print(f"{row}: C = {C:.2f} for {curve} at t = {t!r}")
    return int(any(C > LIMIT for C, _, _ in worst.values()))


if __name__ == "__main__":
    raise SystemExit(main())
