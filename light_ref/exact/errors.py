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


class TooLarge(Undecided):
    """An exponential of more than 2^20 is not pinned down; `final` if no precision would do."""

    def __init__(self, final: bool) -> None:
        self.final = final


class Overflow(TooLarge):
    """That exponential, with this sign, is the result itself, so every float format overflows."""

    def __init__(self, sign: int, final: bool) -> None:
        self.sign, self.final = sign, final
