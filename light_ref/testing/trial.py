"""A port under trial: its results on drawn curves, each with the error that the rule allows."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..arguments import Floats
from ..conformance import Case, Declaration, Report, judge
from ..conformance.judging import judge_case
from ..conformance.port import Fault, Port, ready_for
from ..conformance.precision import Array
from ..curves import Light
from . import strategies


class Result(NamedTuple):
    """`allowed` is infinite where the rule leaves a point undecided."""

    got: Floats
    truth: Floats
    allowed: Floats


class MismatchError(AssertionError):
    """A result outside the rule. Diagnosis is slow, so it waits until shrinking is over."""

    def __init__(self, diagnose: Callable[[], Report]) -> None:
        super().__init__("the port disagrees with the oracle")
        self.diagnose = diagnose


class Trial:
    def __init__(self, port: Any, declaration: Declaration, any_q: bool) -> None:
        self.port = Port(ready_for(port, declaration.dtype), declaration.precision)
        self.declaration, self.any_q = declaration, any_q
        self.round = declaration.precision.round
        self.decided = 0  # how many comparisons could have failed

    def curves(self, **wanted: Any) -> strategies.Strategy:
        d = self.declaration
        q = None if self.any_q else d.q
        return strategies.curves(
            dtype=d.dtype, q=q, anchor=d.anchor, harvest=d.harvest, domain=d.domain, **wanted
        )

    def inputs(self, curve: Light, **sizes: int) -> strategies.Strategy:
        return strategies.inputs(curve, dtype=self.declaration.dtype, **sizes)

    def result(self, function: str, curve: Light, t: Array, y: Array | None = None) -> Result:
        (part,) = judge_case(self.declaration, *self._answer(function, curve, t, y))
        allowed = part.rule.allowance(self.declaration.constant)
        open_ = part.undecided | (part.rule.other != part.rule.truth) | (part.rule.to_edge < np.inf)
        return Result(part.got, part.rule.truth, np.where(open_, np.inf, allowed))

    def match(self, function: str, curve: Light, t: Array, y: Array | None = None) -> None:
        """Assert that the port agrees with the oracle."""
        answer = self._answer(function, curve, t, y)
        parts = judge_case(self.declaration, *answer)
        if any(part.failed.any() for part in parts):
            raise MismatchError(partial(judge, self.declaration, [answer]))
        self.decided += sum(int((~part.undecided).sum()) for part in parts)

    def require(self, law: str, t: Array, left: Floats, right: Floats, allowed: Floats) -> None:
        """Assert that the two sides of a law are within `allowed`, wherever that is finite."""
        decided = np.isfinite(allowed)
        self.decided += int(decided.sum())
        for i in np.flatnonzero(decided & ~(np.abs(left - right) <= allowed)):
            raise AssertionError(
                f"{law} fails at t = {t[i]}: {left[i]} against {right[i]}, "
                f"allowed ±{allowed[i]:.2g}"
            )

    def _answer(self, function: str, curve: Light, t: Array, y: Array | None) -> tuple[Case, Any]:
        case = Case(function, curve.parameters, t, y)
        try:
            answer = self.port.call(function, *map(np.array, case.arguments), **case.parameters)
            return case, self.port.results(function, answer, case.t.shape)
        except Fault as fault:
            raise AssertionError(f"{function}: {fault.detail}") from None
