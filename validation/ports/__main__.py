"""Check the right ports in every dtype that they declare, and print the C that each needs."""

import argparse
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from light_ref import InputError
from light_ref.conformance import FUNCTIONS, Report

from .catalogue import ALL, DTYPES, checked, obstacle

PAGE = Path(__file__).parents[2] / "docs" / "evidence.md"
HEADER = (
    "| Port | dtype | Verdict | C allowed | Value | Slope | Loss | Loss slope | Gradient "
    "| Training |\n|" + " --- |" * 10
)


def row(name: str, dtype: str, report: Report) -> str:
    tallies = [report.checks[function] for function in FUNCTIONS]
    training = report.checks.get("training")
    cells = [name, dtype, "passed" if report.passed else "FAILED"]
    cells += [f"{report.declaration.constant:g}"]
    cells += [f"{tally.needed:.1f}" if tally.cases else "–" for tally in tallies]
    cells += [training.status if training and training.cases else "–"]
    return f"| {' | '.join(cells)} |"


def reports(
    names: Iterable[str], dtypes: Iterable[str], device: str
) -> Iterator[tuple[str, str, Report]]:
    os.environ.setdefault("KERAS_BACKEND", "torch")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # PyTorch shares the GPU
    for name in names:
        try:
            if reason := obstacle(name, device):
                raise InputError(reason)
            for dtype in (dtype for dtype in DTYPES[name] if dtype in dtypes):
                yield name, dtype, checked(name, dtype, device)
        except InputError as error:
            print(f"{name} is left out: {error}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m validation.ports", description=__doc__)
    parser.add_argument("--device", default="cpu", help="such as cpu, cuda or cuda:1")
    parser.add_argument("--ports", nargs="+", choices=DTYPES, default=list(DTYPES))
    parser.add_argument("--dtypes", nargs="+", choices=ALL, default=ALL)
    parser.add_argument("--write", action="store_true", help=f"put the table in docs/{PAGE.name}")
    arguments = parser.parse_args()
    print(f"The C that each port needs on {arguments.device}:\n\n{HEADER}", flush=True)
    rows, verdicts = [HEADER], []
    for name, dtype, report in reports(arguments.ports, arguments.dtypes, arguments.device):
        rows.append(row(name, dtype, report))
        print(rows[-1], flush=True)
        verdicts.append(report.passed)
        if not report.passed:
            print(f"\n{report}\n", flush=True)
    if arguments.write:
        from ..pages import rewrite

        rewrite(PAGE, "ports", "\n".join(rows))
    return 0 if verdicts and all(verdicts) else 1


if __name__ == "__main__":
    raise SystemExit(main())
