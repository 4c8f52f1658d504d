"""`light-ref check`: validate a Python port."""

import argparse
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

from ..conformance import CHECKS, check
from ..conformance.declaration import OPTIONS
from ..learning import OPTIMIZERS, SGD
from .port_options import add_declaration, add_output, check_output, declared, show

EXAMPLE = """\
  light-ref check my_port.py
  light-ref check my_package.light:port --dtype float64 --q 1 2 inf --gradients autodiff
  light-ref check my_port.py --only training --optimizer adam --convention torch"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("port", help="file.py, file.py:object, module or module:object")
    parser.add_argument(
        "--only",
        nargs="+",
        choices=CHECKS,
        metavar="CHECK",
        help=f"run only these of {', '.join(CHECKS)}",
    )
    add_declaration(parser)
    group = parser.add_argument_group("how its step trains (for more, set `declares` in the port)")
    group.add_argument("--optimizer", type=str.lower, choices=OPTIMIZERS, help="default: sgd")
    group.add_argument("--learning-rate", type=float, help="default: the convention's")
    group.add_argument("--convention", choices=tuple(SGD.DEFAULTS), help="default: keras2")
    group.add_argument("--reduction", choices=OPTIONS["reduction"], help="default: mean")
    add_output(parser)


def run(arguments: argparse.Namespace) -> int:
    check_output(arguments)
    keywords = declared(arguments) | {"reduction": arguments.reduction}
    if arguments.optimizer or arguments.convention or arguments.learning_rate is not None:
        keywords["optimizer"] = OPTIMIZERS[arguments.optimizer or "sgd"](
            arguments.learning_rate, convention=arguments.convention or "keras2"
        )
    with _printing_to_stderr():
        report = check(arguments.port, only=arguments.only, **keywords)
    return show(report, arguments)


@contextmanager
def _printing_to_stderr() -> Iterator[None]:
    """What a port prints, from Python or below it, must not mix with the report."""
    sys.stdout.flush()
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(stdout, 1)
        os.close(stdout)
