"""Dispatch to a command. Exit 0 is success, 1 a failed check, 2 bad input."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from .. import __version__
from ..arguments import InputError
from ..extras import MissingExtraError

# Each is a module here with EXAMPLE, add_arguments(parser) and run(arguments) -> exit status.
COMMANDS = {
    "verify": "check the papers' claims and the library's closed forms",
    "train": "train on a table with two labels, or on the paper's blobs",
    "check": "validate a Python port and name its bugs",
    "vectors": "write test vectors for a port in any language",
    "grade": "judge a port's results on the test vectors",
    "study": "rerun the papers' experiments",
}


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="light-ref",
        description="The reference implementation of the LIGHT neuron and of growing descent.",
        epilog="example:  light-ref train --help",
    )
    parser.add_argument("--version", action="version", version=f"light-ref {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        if name in argv[:1]:  # only the command in use pays for its imports
            module = import_module(f".{name}", __package__)
            module.add_arguments(command)
            command.epilog = f"example:\n{module.EXAMPLE}"
            command.set_defaults(run=module.run)
    arguments, unknown = parser.parse_known_args(argv)
    if unknown:  # the command's own usage lists its options
        commands.choices[arguments.command].error(f"unrecognized arguments: {' '.join(unknown)}")
    return arguments


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # ν and ≠ must not stop a narrow console
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        arguments = parse(sys.argv[1:] if argv is None else argv)
        return int(arguments.run(arguments))
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, MissingExtraError, OSError) as error:
        print(f"light-ref: error: {error}", file=sys.stderr)
        return 2
    except MemoryError:
        print("light-ref: error: out of memory; use less data or a smaller model", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("light-ref: interrupted", file=sys.stderr)
        return 130
