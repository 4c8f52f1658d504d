"""Apply the error rule to a port's results on one case."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from ..arguments import Floats, InputError, real_array
from ..learning.loss import Bools
from .batch import Batch, gradient_keys
from .case import QUANTITIES, Case
from .declaration import Declaration
from .leeway import with_leeway
from .oracles import Oracle, quick, rounded, rounded_truth
from .rule import Reference, reference

# The float64 library is within C = 2 of the truth, and rounding the truth costs another 1/2.
DOUBT = 2.5


@dataclass(frozen=True, eq=False)
class Judged:
    """One array of results: a case's, or one entry's of its parameter gradient."""

    case: Case
    key: str | None
    got: Floats
    rule: Reference
    needed: Floats
    failed: Bools
    undecided: Bools

    @property
    def name(self) -> str:
        return self.case.function + (f'["{self.key}"]' if self.key else "")


def batch_of(declaration: Declaration, cases: Sequence[Case]) -> Batch:
    """Cases of one function and one length."""
    t = np.array([case.t for case in cases], float)
    y = None if cases[0].y is None else np.array([case.y for case in cases], float)
    return Batch([case.subject(declaration) for case in cases], t, y)


def rules_for(
    declaration: Declaration, cases: Sequence[Case], oracle: Oracle = quick
) -> list[Reference]:
    """The rule on cases of one function and one length, with the leeway that a port is granted."""
    function, batch = cases[0].function, batch_of(declaration, cases)
    rule = reference(oracle, QUANTITIES[function], batch, declaration.precision)
    rule = with_leeway(rule, function, batch, declaration)
    return [rule.at(np.s_[..., row, :]) for row in range(len(cases))]


@lru_cache(maxsize=10)
def _remembered(
    cases: tuple[Case, ...], dtype: str, gradients: str, harvest: str, clip: float
) -> list[Reference]:
    return rules_for(Declaration(dtype, gradients=gradients, harvest=harvest, clip=clip), cases)


def expected(declaration: Declaration, case: Case) -> Any:
    """The truth on a case in float64, from `exact` where the dtype is float64 itself."""
    (rule,) = rules_for(
        declaration, [case], rounded_truth if declaration.dtype == "float64" else quick
    )
    if case.function == "parameter_gradient":
        return dict(zip(gradient_keys(case.curve(declaration)), rule.truth, strict=True))
    return rule.truth


def judge_cases(
    declaration: Declaration, answers: Iterable[tuple[Case, Any]]
) -> list[list[Judged]]:
    """The verdicts on each answer: an array, or for the gradient a dict of some of its keys."""
    d, answers = declaration, list(answers)
    alike = defaultdict(list)
    for case, _ in answers:
        alike[case.function, case.t.size, d.anchor in case.parameters].append(case)
    rules: dict[Case, Reference] = {}
    for cases in map(tuple, alike.values()):
        if len(cases) > 20:  # a suite of tests checks one port after another on the same cases
            found = _remembered(cases, d.dtype, d.gradients, d.harvest, d.clip)
        else:
            found = rules_for(d, cases)
        rules.update(zip(cases, found, strict=True))
    return [_entries(d, case, got, rules[case]) for case, got in answers]


def judge_case(declaration: Declaration, case: Case, got: Any) -> list[Judged]:
    return judge_cases(declaration, [(case, got)])[0]


def _entries(d: Declaration, case: Case, got: Any, rule: Reference) -> list[Judged]:
    if case.function != "parameter_gradient":
        return [_judge(d, case, None, got, rule)]
    if not isinstance(got, Mapping):
        raise InputError("a parameter gradient is a dict, such as {'r': ..., 'E': ...}")
    keys = enumerate(gradient_keys(case.curve(d)))
    return [_judge(d, case, key, got[key], rule.at(i)) for i, key in keys if key in got]


def _judge(d: Declaration, case: Case, key: str | None, got: Any, rule: Reference) -> Judged:
    got = real_array("got", got)
    if got.shape != case.t.shape:
        raise InputError(f"got has shape {got.shape}; give one result a point, {case.t.shape}")
    needed = rule.needed(got)
    if d.dtype == "float64" and (doubtful := _in_doubt(rule, needed, d.constant)).any():
        quantity = f"gradient.{key}" if key else QUANTITIES[case.function]
        rule = _certain(rule, quantity, batch_of(d, [case.at(doubtful)]), doubtful)
        needed = rule.needed(got)
    failed, undecided = rule.verdicts(needed, d.constant)
    impossible = undecided & ~_possible(d, case, got)
    # Where the curve does not exist, only its value has to say so.
    moot = np.isnan(rule.truth) & (case.function != "value")
    failed, undecided = (failed | impossible) & ~moot, (undecided & ~impossible) | moot
    return Judged(case, key, got, rule, needed, failed, undecided)


def _certain(rule: Reference, quantity: str, batch: Batch, points: Bools) -> Reference:
    """The rule with the truth at some points taken from `exact`."""
    truth = rule.truth.copy()
    truth[points] = rounded(quantity, batch)[0]
    return replace(rule, truth=truth, other=np.where(rule.other == rule.truth, truth, rule.other))


def _in_doubt(rule: Reference, needed: Floats, constant: float) -> Bools:
    """The float64 results on which `exact` decides: those near the limit, and lone failures."""
    clear = (needed > constant + DOUBT) & np.isfinite(rule.truth)
    near = (needed > constant - DOUBT) & (needed <= constant + DOUBT)
    return near | (clear & (clear.sum() <= 2))


def _possible(declaration: Declaration, case: Case, got: Floats) -> Bools:
    """Whether each result lies in the function's range."""
    slack = declaration.constant * declaration.precision.eps
    if case.function == "value":
        top = case.parameters["K"] * (1 + slack) if declaration.harvest == "after" else np.inf
        return ~((got < -declaration.precision.tiny) | (got > top))
    return ~(got < -slack) if case.function == "cross_entropy" else np.full(got.shape, True)
