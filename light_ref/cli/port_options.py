"""The options that `check`, `vectors` and `grade` share: a declaration in, a report out."""

import argparse
from collections.abc import Collection
from typing import Any

from ..conformance import Report
from ..conformance.declaration import OPTIONS
from ..conformance.report.plot import plot_format

_DECLARATION: dict[str, dict[str, Any]] = {
    "dtype": {"help": "the dtype under test (default: float32)"},
    "q": {"type": float, "nargs": "+", "help": "the shapes covered (default: 1 inf)"},
    "gradients": {"help": "how the slopes are found (default: analytic)"},
    "anchor": {"help": "the keyword that fixes the curve (default: N_T)"},
    "harvest": {"help": "whether E acts after T only (default: after)"},
    "clip": {"type": float, "help": "the losses' clip, such as 1e-7 (default: 0)"},
    "domain": {"help": "paper A's grid, or more (default: whole)"},
    "constant": {"type": float, "metavar": "C", "help": "the error rule's C (default: calibrated)"},
}


def add_declaration(
    parser: argparse.ArgumentParser, names: Collection[str] = tuple(_DECLARATION)
) -> None:
    group = parser.add_argument_group("what the port covers")
    for name in names:
        group.add_argument(f"--{name}", choices=OPTIONS.get(name), **_DECLARATION[name])


def declared(arguments: argparse.Namespace) -> dict[str, Any]:
    """The keywords of a declaration that were given."""
    return {name: x for name in _DECLARATION if (x := getattr(arguments, name, None)) is not None}


def add_output(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the report")
    group.add_argument("--json", action="store_true", help="print it as JSON")
    group.add_argument("--full", action="store_true", help="give every group its own reproducer")
    group.add_argument(
        "--plot", metavar="FILE", help="plot error against allowance (.png, .pdf or .svg)"
    )


def check_output(arguments: argparse.Namespace) -> None:
    """Refuse a plot that cannot be drawn before the work starts."""
    if arguments.plot:
        plot_format(arguments.plot)


def show(report: Report, arguments: argparse.Namespace) -> int:
    """Print the report, and give the exit status."""
    print(report.to_json() if arguments.json else report.text(full=arguments.full))
    if arguments.plot:
        report.plot(arguments.plot)
    return 0 if report.passed else 1
