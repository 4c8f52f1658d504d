"""How a port treats arrays: shapes, lengths, strides, and calls that follow one another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .case import Case
from .declaration import Declaration
from .judging import Judged, judge_case
from .port import Fault, Port
from .precision import Array
from .report import Group
from .report.reproducers import Source, literal, outcome


class Layout(NamedTuple):
    region: str
    shape: tuple[int, ...]
    view: str = ""

    def arrange(self, x: Array) -> Array:
        whole = np.resize(x, self.shape)
        return whole.T if self.view == ".T" else whole[::2] if self.view else whole

    @property
    def template(self) -> str:
        return f"np.resize({{}}, {self.shape}){self.view}"


LAYOUTS = (
    Layout("on an empty array", (0,)),
    *(Layout(f"at length {n}", (n,)) for n in (1, 2, 7, 64, 1001, 65539)),
    Layout("on a column", (7, 1)),
    Layout("on a matrix", (3, 5)),
    Layout("on a 3-D array", (2, 3, 4)),
)
STRIDED = (
    Layout("on a transposed matrix", (5, 3), ".T"),
    Layout("on a strided array", (14,), "[::2]"),
)
FORWARD = "value", "cross_entropy"
SCALAR = Layout("on a 0-d array", ())


@dataclass(frozen=True)
class Behaviour:
    """Each check yields None for a pass or a Group for a failure, on points that have passed."""

    port: Port
    declaration: Declaration
    source: Source

    def answer(self, case: Case, *arguments: Array) -> Any:
        arguments = arguments or tuple(x.copy() for x in case.arguments)
        answer = self.port.call(case.function, *arguments, **case.parameters)
        return self.port.results(case.function, answer, arguments[0].shape)

    def judged(self, case: Case) -> list[Judged]:
        return judge_case(self.declaration, case, self.answer(case))

    def verdicts(self, results: Sequence[Sequence[Judged]]) -> Iterator[Group | None]:
        """`results` are one function's, case by case."""
        if case := self.unrepeatable(results):
            region, code = f"in {case.function} on a later call", self.source.of_case(case)
            later = Group("behaviour", region, 1, "keeps_state", code)
            yield self.sequel(case, case, "on a second call") or later
            return
        is_right = not any(part.failed.any() for parts in results for part in parts)
        for q in self.declaration.q:
            own = [parts for parts in results if parts[0].case.parameters["q"] == q]
            if parts := min(own, key=_strangeness, default=None):
                yield from self.layouts(parts)
                if is_right and not any(_strangeness(parts)):
                    yield from self.sequels(parts[0].case)

    def layouts(self, parts: Sequence[Judged]) -> Iterator[Group | None]:
        """`parts` are the results of one case."""
        case = parts[0].case
        tau = case.points[0] - case.parameters["T"]
        sound = ~np.any([part.failed for part in parts], axis=0) & (np.abs(tau) < 3)
        pool = np.flatnonzero(sound & (np.abs(tau) > 0.01))
        if pool.size < 11:
            return
        mixed = pool[np.arange(11) * 7 % 11 * (pool.size - 1) // 10][::-1]  # out of order
        extra = [SCALAR] if self.declaration.domain == "extreme" else []
        # Autodiff takes its shapes from the forward pass, and compiles anew for each of them.
        derived = self.declaration.gradients == "autodiff" and case.function not in FORWARD
        for layout in STRIDED if derived else (*LAYOUTS, *STRIDED, *extra):
            yield self.laid_out(parts, mixed, layout)
        for side, points in {"before": pool[tau[pool] < 0], "after": pool[tau[pool] > 0]}.items():
            if points.size:
                yield self.laid_out(parts, points[-7:], Layout(f"with every t {side} T", (7,)))

    def laid_out(self, parts: Sequence[Judged], points: Array, layout: Layout) -> Group | None:
        case = parts[0].case.at(points)
        inputs = self.source.inputs(case, layout.template)
        region = f"in {case.function} {layout.region}"
        try:
            got = self.answer(case, *map(layout.arrange, case.arguments))
        except Fault as fault:
            code = f"{inputs}\nprint({self.source.call(case)})"
            return Group("behaviour", region, 1, fault.cause, code, fault.detail)
        index = layout.arrange(points).ravel()
        for part in parts:
            results = got.get(part.key, np.full(index.shape, np.nan)) if part.key else got
            if (wrong := self.first_wrong(part, index, results.ravel())) is not None:
                i, numbers = wrong
                call = f"np.ravel({self.source.call(case, part.key)})[{i}]"
                code = f"{inputs}\nprint({call}){outcome(*numbers)}"
                return Group("behaviour", region, 1, "depends_on_layout", code, "", "", *numbers)
        return None

    def first_wrong(
        self, part: Judged, index: Array, got: Array
    ) -> tuple[int, tuple[float, float, float]] | None:
        changed = np.flatnonzero(got != part.got[index])
        rule = part.rule.at(index[changed])
        # Vectorised and scalar loops round differently, so a pass at the limit gets some room.
        constant = 1.5 * self.declaration.constant
        failed, _ = rule.verdicts(rule.needed(got[changed]), constant)
        if not failed.any():
            return None
        j = int(np.argmax(failed))
        numbers = got[changed[j]], rule.truth[j], rule.allowance(constant)[j]
        return int(changed[j]), (float(numbers[0]), float(numbers[1]), float(numbers[2]))

    def unrepeatable(self, results: Sequence[Sequence[Judged]]) -> Case | None:
        """A case that no longer gives what it gave at first."""
        for parts in results[:: len(results) // 3 + 1]:
            try:
                again = self.judged(parts[0].case)
            except Fault:
                return parts[0].case
            for new, old in zip(again, parts, strict=False):
                allowed = old.rule.allowance(2 * self.declaration.constant)
                with np.errstate(all="ignore"):
                    close = np.abs(new.got - old.got) <= allowed
                same = (new.got == old.got) | (np.isnan(new.got) & np.isnan(old.got))
                if not np.all(close | same | old.undecided):
                    return old.case
        return None

    def sequels(self, case: Case) -> Iterator[Group | None]:
        """A call, and then the same call with one thing changed. `case` has passed in full."""
        tau = np.abs(case.points[0] - case.parameters["T"])
        near = np.flatnonzero((tau > 0.01) & (tau < 2))
        first = case.at(near[np.linspace(0, near.size - 1, 7).astype(int)])
        p, anchor = dict(first.parameters), self.declaration.anchor
        changes = {"r": 2 * p["r"], "E": p["E"] / 2, "T": p["T"] + 0.5, anchor: p[anchor] / 2}
        if self.declaration.domain != "paper":
            changes["K"] = p["K"] * 0.875
        for name, x in changes.items():
            second = Case(case.function, p | {name: x}, *first.arguments)
            yield self.sequel(first, second, f"after a call with another {name}")
        yield self.sequel(first, first.at(slice(None, None, -1)), "after a call with another t")
        yield self.sequel(first, first, "on a second call")

    def sequel(self, first: Case, second: Case, region: str) -> Group | None:
        """The second call gets the very same arrays, refilled, while the first's result is held."""
        source, name = self.source, first.function
        refills = zip("ty", second.arguments, strict=False)
        code = "\n".join(
            [
                source.inputs(first),
                f"first = {source.call(first)}; print(first)",
                *(f"{variable}[:] = {literal(x)}" for variable, x in refills),
                f"print({source.call(second)}, first)",
            ]
        )
        region = f"in {name} {region}"
        try:
            arrays = [x.copy() for x in first.arguments]
            held = self.port.call(name, *arrays, **first.parameters)
            before = self.port.results(name, held, first.t.shape)
            if any(not np.array_equal(a, x) for a, x in zip(arrays, first.arguments, strict=True)):
                return None  # reported as such, and its result may well be its input
            for array, x in zip(arrays, second.arguments, strict=True):
                array[:] = x
            parts = judge_case(self.declaration, second, self.answer(second, *arrays))
            after = self.port.results(name, held, first.t.shape)
        except Fault as fault:
            return Group("behaviour", region, 1, fault.cause, code, fault.detail)
        if not np.array_equal(_stacked(before), _stacked(after), equal_nan=True):
            detail = "a later call overwrites an earlier result"
            return Group("behaviour", region, 1, "keeps_state", code, detail)
        for part in parts:
            if part.failed.any():
                i = int(np.argmax(part.failed))
                allowed = part.rule.allowance(self.declaration.constant)[i]
                numbers = float(part.got[i]), float(part.rule.truth[i]), float(allowed)
                code += f"{outcome(*numbers)}, at index {i} of the second {part.name}"
                return Group("behaviour", region, 1, "keeps_state", code, "", "", *numbers)
        return None


def _strangeness(parts: Sequence[Judged]) -> tuple[bool, bool]:
    """Behaviour is tried on a mild harvested curve, so that no other fault shows in it."""
    p = parts[0].case.parameters
    share = p.get("N_T", p.get("N_0", 0)) / p["K"]
    return not (0 < p["E"] < 0.6 * p["r"] < 6 and share < 0.3), any(
        part.failed.any() for part in parts
    )


def _stacked(results: Any) -> Array:
    return np.array(list(results.values())) if isinstance(results, dict) else results
