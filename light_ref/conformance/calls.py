"""Call a port on the fixed cases, and keep its results and the calls that went wrong."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from .batch import gradient_keys
from .behaviour import Behaviour
from .case import Case
from .judging import Judged, judge_cases
from .port import Fault
from .report import Group


class Calls:
    def __init__(self, behaviour: Behaviour, cases: Sequence[Case]):
        self.behaviour, self.declaration = behaviour, behaviour.declaration
        self.faults: dict[tuple[str, str, str], list[tuple[Case, Fault]]] = defaultdict(list)
        self.strange_keys: set[str] = set()
        self.results: dict[str, list[list[Judged]]] = defaultdict(list)  # by function, then case
        answers = [(case, got) for case in cases if (got := self._call(case)) is not None]
        for parts in filter(None, judge_cases(self.declaration, answers)):
            self.results[parts[0].case.function].append(parts)

    def _call(self, case: Case) -> Any:
        """The results of a case, or None. What else is wrong with the call is kept as a fault."""
        port, name = self.behaviour.port, case.function
        arguments = [x.copy() for x in case.arguments]

        def keep(check: str, fault: Fault) -> None:
            self.faults[check, name, fault.cause].append((case, fault))

        try:
            answer = port.call(name, *arguments, **case.parameters)
            got = port.results(name, answer, case.t.shape)
        except Fault as fault:
            keep(name, fault)
            return None
        if isinstance(got, dict):
            self.strange_keys |= set(map(str, got)) - {*gradient_keys(case.curve(self.declaration))}
        if foreign := port.foreign_dtype(answer):
            keep("behaviour", Fault("wrong_dtype", f"{foreign} for {self.declaration.dtype}"))
        if any(x.tobytes() != y.tobytes() for x, y in zip(arguments, case.arguments, strict=True)):
            keep("behaviour", Fault("modifies_input", ""))
        return got

    def groups(self) -> Iterator[Group]:
        """A call that gave nothing to judge fails at all its points."""
        for (check, function, cause), calls in self.faults.items():
            case, fault = calls[0]
            shapes = {case.parameters["q"] for case, _ in calls}
            where = f"q = {shapes.pop():g}" if len(shapes) == 1 < len(self.declaration.q) else ""
            if check == "behaviour":
                region, count, code = f"in {function}", len(calls), self._showing(case, cause)
            else:
                region, count = f"in {len(calls)} calls", sum(case.t.size for case, _ in calls)
                code = self.behaviour.source.of_case(self._shrunk(case, cause))
            yield Group(check, region, count, cause, code, fault.detail, where)

    def _showing(self, case: Case, cause: str) -> str:
        source, small = self.behaviour.source, case.at([0, -1])
        if cause == "wrong_dtype":
            return f"{source.inputs(small)}\nprint(repr({source.call(small)}))"
        shown = f"print({', '.join('ty'[: len(small.arguments)])})"
        return f"{source.inputs(small)}\n{shown}; {source.call(small)}; {shown}"

    def _shrunk(self, case: Case, cause: str) -> Case:
        """As few of the case's points as still bring on the same fault."""
        middle = case.t.size // 2
        for half in (case.at(slice(middle, None)), case.at(slice(middle))) if middle else ():
            try:
                self.behaviour.answer(half)
            except Fault as fault:
                if fault.cause == cause:
                    return self._shrunk(half, cause)
        return case
