"""Why an answer can be refused, and the signals that pass between a formula and its driver."""

from ..arguments import InputError


class PrecisionError(InputError, ArithmeticError):
    """The answer was still uncertain at the cap on working precision."""


class RangeError(InputError, ArithmeticError):
    """The answer is too large or too small for an mpmath number of workable size."""


class Undecided(Exception):
    """The working precision cannot settle a sign or a digit. The driver tries a higher one."""


class Undefined(Exception):
    """The quantity is certainly NaN here."""
