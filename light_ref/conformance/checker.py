"""`check`: call a port on every case, judge it, and name what is wrong."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..arguments import InputError, choice
from .batch import gradient_keys
from .behaviour import Behaviour
from .case import FUNCTIONS, Case
from .cases import cases
from .declaration import KEYWORDS, Declaration
from .grading import explain, tallies
from .judging import Judged, judge_case, judge_cases
from .notes import notes
from .port import Fault, Port, load, member
from .report import Group, Report, Tally
from .reproducers import Source
from .training import Training

CHECKS = (*FUNCTIONS, "behaviour", "training")


def check(port: Any, *, only: str | Sequence[str] = CHECKS, **declared: Any) -> Report:
    """Validate a port against the oracle, and name the likely cause of each failure.

    `port` is a module, object or dict with some of the functions `value`, `derivative`,
    `cross_entropy`, `cross_entropy_derivative`, `parameter_gradient`, `step` and `train_epochs`;
    or one function, taken as `value`; or what `load` takes. `only` names the checks to run.

    The other keywords declare what the port covers. Their defaults come from the port's own
    `declares`, a dict, and then from here:

        dtype="float32"        or "float64", "float16", "bfloat16"
        q=(1, math.inf)        one shape or several
        gradients="analytic"   or "autodiff"
        anchor="N_T"           or "N_0"
        harvest="after"        or "always"
        clip=0                 the losses' clip
        domain="whole"         or "paper" (A's grid), or "extreme"
        optimizer=SGD(0.01), reduction="mean"     how `step` trains
        constant=None          the error rule's C, calibrated unless given

    >>> import light_ref as lr
    >>> def value(t, **parameters):
    ...     return lr.Light(**parameters, harvest="always")(t).astype(t.dtype)
    >>> lr.check(value, q=1).causes
    ['harvest_always']
    """
    names = [choice("only", name, CHECKS) for name in ([only] if isinstance(only, str) else only)]
    target = str(port) if isinstance(port, str | Path) else None
    given = port if target is None else load(target)
    declaration = _declaration(given, declared)
    prepare = member(given, "for_dtype")
    ready = prepare(declaration.dtype) if callable(prepare) else given
    source = Source.of(given, ready, declaration.dtype, target)
    return _Inspection(Port(ready, declaration.precision), declaration, source).report(names)


def _declaration(port: Any, declared: Mapping[str, Any]) -> Declaration:
    own = member(port, "declares") or {}
    if not isinstance(own, Mapping):
        raise InputError(f"the port's `declares` must be a dict of check's keywords, not {own!r}")
    keywords = {**own, **{name: x for name, x in declared.items() if x is not None}}
    for name in (*keywords, *declared):
        choice("a keyword of the declaration", name, KEYWORDS)
    return Declaration(**keywords)


class _Inspection:
    """One run of the checks on one port."""

    def __init__(self, port: Port, declaration: Declaration, source: Source):
        self.port, self.declaration, self.source = port, declaration, source
        self.behaviour = Behaviour(port, declaration, source)
        self.results: dict[str, list[list[Judged]]] = defaultdict(list)  # by function, then case
        self.faults: dict[tuple[str, str, str], list[tuple[Case, Fault]]] = defaultdict(list)
        self.strange_keys: set[str] = set()

    def report(self, names: Sequence[str]) -> Report:
        d = self.declaration
        wanted = FUNCTIONS if "behaviour" in names else names
        asked = [case for case in cases(d) if case.function in {*wanted} & {*self.port.functions}]
        answers = [(case, got) for case in asked if (got := self._call(case)) is not None]
        for parts in filter(None, judge_cases(d, answers)):
            self.results[parts[0].case.function].append(parts)
        shown = [name for name in FUNCTIONS if name in names]
        judged = [part for name in shown for parts in self.results[name] for part in parts]
        checks = tallies(judged, d.constant) | {"behaviour": Tally(), "training": Tally()}
        known = {name: cause for name in shown if (cause := self._cause_by_calling(name))}
        groups = explain(d, judged, self.source, known)

        found = list(self._fault_groups())
        if "behaviour" in names:
            verdicts = list(self._behaviour())
            found += [group for group in verdicts if group]
            checks["behaviour"].cases = verdicts.count(None)
        for group in found:
            checks[group.check].cases += group.count
            checks[group.check].failures += group.count
        groups += [group for group in found if group.check in names]
        if "training" in names:
            slopes = [g for g in groups if g.check == "cross_entropy_derivative" and g.cause]
            cause = max(slopes, key=lambda group: group.count).cause if slopes else None
            checks["training"], failures = Training(self.port, d, self.source).check(cause)
            groups += failures
        remarks = notes(self.behaviour, self.results.get("value", []), self.strange_keys)
        return Report(
            d, {name: checks[name] for name in CHECKS if name in names}, groups, remarks, judged
        )

    def _call(self, case: Case) -> Any:
        """The results of a case, or None. What else is wrong with the call is kept as a fault."""
        name, arguments = case.function, [x.copy() for x in case.arguments]
        try:
            answer = self.port.call(name, *arguments, **case.parameters)
            got = self.port.results(name, answer, case.t.shape)
        except Fault as fault:
            self.faults[name, name, fault.cause].append((case, fault))
            return None
        if isinstance(got, dict):
            self.strange_keys |= set(map(str, got)) - {*gradient_keys(case.curve(self.declaration))}
        if foreign := self.port.foreign_dtype(answer):
            fault = Fault("wrong_dtype", f"{foreign} for {self.declaration.dtype}")
            self.faults["behaviour", name, fault.cause].append((case, fault))
        if any(x.tobytes() != y.tobytes() for x, y in zip(arguments, case.arguments, strict=True)):
            self.faults["behaviour", name, "modifies_input"].append(
                (case, Fault("modifies_input", ""))
            )
        return got

    def _fault_groups(self) -> Iterator[Group]:
        """The calls that gave nothing to judge count for all their points."""
        for (check, function, cause), calls in self.faults.items():
            case, fault = calls[0]
            shapes = {case.parameters["q"] for case, _ in calls}
            where = f"q = {shapes.pop():g}" if len(shapes) == 1 < len(self.declaration.q) else ""
            if check == "behaviour":
                small = case.at(slice(case.t.size // 2, case.t.size // 2 + 2))
                call = self.source.call(small)
                shown = f"{call}; print({', '.join('ty'[: len(small.arguments)])})"
                code = f"{self.source.inputs(small)}\n{shown}"
                code = (
                    code
                    if cause == "modifies_input"
                    else f"{self.source.inputs(small)}\nprint(repr({call}))"
                )
                yield Group(check, f"in {function}", len(calls), cause, code, fault.detail, where)
            else:
                code = self.source.of_case(self._shrunk(case, cause))
                count, region = sum(case.t.size for case, _ in calls), f"in {len(calls)} calls"
                yield Group(check, region, count, cause, code, fault.detail, where)

    def _shrunk(self, case: Case, cause: str) -> Case:
        """As few of the case's points as still bring on the same fault."""
        while case.t.size > 1:
            middle = case.t.size // 2
            for half in (case.at(slice(middle, None)), case.at(slice(middle))):
                try:
                    self.behaviour.answer(half)
                except Fault as fault:
                    if fault.cause == cause:
                        case = half
                        break
            else:
                break
        return case

    def _failing(self, function: str) -> list[Judged]:
        return [part for parts in self.results[function] for part in parts if part.failed.any()]

    def _cause_by_calling(self, function: str) -> str | None:
        """Causes that outputs alone cannot show, found by calling the port again."""
        if not (failing := self._failing(function)):
            return None
        if not self._is_repeatable(function):
            return "keeps_state"
        sample = sorted(failing, key=lambda part: -part.needed[part.failed].max())[
            :: len(failing) // 6 + 1
        ]
        if sum(map(self.behaviour.passes_alone, sample)) > 0.8 * len(sample):
            return "depends_on_layout"
        return "reciprocal_q" if self._reads_nu_for_q(failing) else None

    def _is_repeatable(self, function: str) -> bool:
        results = self.results[function]
        return all(map(self.behaviour.is_repeatable, results[:: len(results) // 3 + 1]))

    def _reads_nu_for_q(self, failing: Sequence[Judged]) -> bool:
        """At q = inf that mistake gives only junk, so ask the port what it makes of q = 2."""
        case = failing[0].case
        if case.parameters["q"] != math.inf or len(failing) < 10 or failing[0].key:
            return False
        asked, meant = (
            Case(case.function, {**case.parameters, "q": q}, *case.arguments) for q in (2.0, 0.5)
        )
        try:
            (part,) = judge_case(self.declaration, meant, self.behaviour.answer(asked))
        except Fault:
            return False
        return bool(np.isclose(part.got, part.rule.truth, rtol=1e-2, atol=0).mean() > 0.7)

    def _behaviour(self) -> Iterator[Group | None]:
        for function in FUNCTIONS:
            results = self.results[function]
            if results and not self._is_repeatable(function):
                case = results[0][0].case
                yield self.behaviour.sequel(case, case, "on a second call") or Group(
                    "behaviour",
                    f"in {function} on a later call",
                    1,
                    "keeps_state",
                    self.source.of_case(case),
                )
                continue
            for q in self.declaration.q:
                own = [parts for parts in results if parts[0].case.parameters["q"] == q]
                if parts := min(own, key=_strangeness, default=None):
                    yield from self.behaviour.layouts(parts)
                    if not self._failing(function):
                        yield from self.behaviour.sequels(parts[0].case)


def _strangeness(parts: Sequence[Judged]) -> tuple[bool, bool]:
    """Behaviour is tried on a mild harvested curve, so that no other fault shows in it."""
    p = parts[0].case.parameters
    return not 0 < p["E"] < 0.6 * p["r"] < 6, any(part.failed.any() for part in parts)
