"""Dispatch to a command. Exit 0 is success, 1 a failed check, 2 bad input."""

import argparse
import io
import os
import re
import sys
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module
from typing import Any, TextIO

from .. import __version__
from ..arguments import COMMAND_OPTIONS, InputError
from ..extras import MissingExtraError

# Each is a module here with EXAMPLE, add_arguments(parser) and run(arguments) -> exit status.
# Its WORDS, if it has any, are its words for Python names that are not the name of an option.
COMMANDS = {
    "verify": "check the papers' claims and the library's closed forms",
    "train": "train on a table with two labels, or on the paper's blobs",
    "check": "validate a port, an ONNX model or any program, and name its bugs",
    "port": "print a right port to start from",
    "vectors": "write test vectors for a port in any language",
    "grade": "judge a port's results on the test vectors",
    "study": "rerun the papers' experiments",
}

# What a terminal would obey: control characters, and the marks that reverse the writing direction.
# A carriage return may only start a text, as a progress bar's does, or end a line.
_CONTROL = re.compile(r"[\0-\b\v\f\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|(?<=.)\r(?!\n)")


class _AsText:
    """A stream on which the escape codes in a file's name, a cell or an exception stay text."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        self._stream.write(_CONTROL.sub(lambda found: ascii(found[0])[1:-1], text))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="light-ref",
        description="The reference implementation of the LIGHT neuron and of growing descent.",
        epilog="example:  light-ref train --help",
    )
    vars(parser)["color"] = False  # Python 3.14 would colour the help with escape codes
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
            words = _options(command) | getattr(module, "WORDS", {})
            command.set_defaults(run=module.run, command_options=words)
    arguments, unknown = parser.parse_known_args(argv)
    if unknown:  # the command's own usage lists its options
        commands.choices[arguments.command].error(f"unrecognized arguments: {' '.join(unknown)}")
    return arguments


def _options(command: argparse.ArgumentParser) -> dict[str, str]:
    """Each option's first long spelling, under its destination and under each alias's name."""
    options: dict[str, str] = {}
    for action in command._actions:
        if flags := [flag for flag in action.option_strings if flag.startswith("--")]:
            names = [action.dest, *(flag[2:].replace("-", "_") for flag in flags)]
            options |= dict.fromkeys(names, flags[0])
    return options


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # ν and ≠ must not stop a narrow console
        sys.stdout.reconfigure(errors="backslashreplace")
    with redirect_stdout(_AsText(sys.stdout)), redirect_stderr(_AsText(sys.stderr)):
        return _run(parse(sys.argv[1:] if argv is None else argv))


def _run(arguments: argparse.Namespace) -> int:
    before = COMMAND_OPTIONS.set(arguments.command_options)
    try:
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
    finally:
        COMMAND_OPTIONS.reset(before)
