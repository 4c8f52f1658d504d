"""Check a port's training: step by step from the oracle's weights, and on whole trajectories."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...arguments import Floats
from ...learning.network import flatten
from ..declaration import Declaration
from ..port import Fault, Port
from ..precision import Array
from ..report import Group, Tally
from ..report.reproducers import Reproducer, keywords, outcome
from .forecast import Forecast, forecast
from .runs import PLANS, training_runs
from .wrong_recipes import Trace, diagnose_training


@dataclass(frozen=True)
class Training:
    port: Port
    declaration: Declaration
    source: Reproducer

    def check(self, slope_cause: str | None) -> tuple[Tally, list[Group]]:
        """`slope_cause` is what is known to be wrong with the port's own slope of the loss."""
        tally = Tally()
        groups: list[Group] = []
        if not {"step", "train_epochs"} & set(self.port.functions):
            return tally, groups
        with np.errstate(all="ignore"):
            runs = [forecast(self.declaration, *run) for run in training_runs(self.declaration)]
            for mode in ("step by step", "along its own trajectory", "in train_epochs"):
                needs = "train_epochs" if mode == "in train_epochs" else "step"
                # A wrong step spoils every trajectory, which would tell nothing new.
                if needs in self.port.functions and not (groups and needs == "step"):
                    groups += self._check_runs(runs, mode, tally, slope_cause)
        return tally, _merged(groups)

    def _check_runs(
        self, runs: Sequence[Forecast], mode: str, tally: Tally, slope_cause: str | None
    ) -> list[Group]:
        groups: list[Group] = []
        traces: list[Trace] = []
        for run in runs:
            try:
                traces += self._traces(run, mode)
            except Fault as fault:
                tally.cases += 1
                tally.failures += 1
                code = self._reproducer(run, mode, len(run.steps), "weights")
                region = f"{mode}, {run.name}"
                groups.append(Group("training", region, 1, fault.cause, code, fault.detail))
        for trace in traces:
            tally.cases += trace.got.size
            tally.failures += int(trace.failed.sum())
            vague = trace.allowed > np.abs(trace.expected - trace.start) / 2
            tally.undecided += int((vague & ~trace.failed).sum())
            ratio = np.nan_to_num(np.abs(trace.got - trace.expected) / trace.allowed, nan=np.inf)
            tally.needed = max(tally.needed, self.declaration.constant * float(ratio.max()))
        if failing := [trace for trace in traces if trace.failed.any()]:
            cause, detail = diagnose_training(self.declaration, traces, self.port, slope_cause)
            groups += [self._group(trace, mode, cause, detail) for trace in failing]
        return groups

    def _traces(self, run: Forecast, mode: str) -> Iterator[Trace]:
        if mode != "in train_epochs":
            if run.steps:
                own = mode != "step by step"
                yield Trace(run, np.array(list(self._steps(run, own))), own)
        elif len(run.steps) == len(run.data.batches):
            plan, data = PLANS[run.name], run.data
            settings = {"batch_size": plan.batch_size, "epochs": plan.epochs, **run.parameters}
            layers = self._layers(run, run.steps[0].before)
            answer = self._call("train_epochs", layers, data.X, data.y, settings)
            yield Trace(run, self._flat(run, answer, "weights, biases")[None], own=True)

    def _steps(self, run: Forecast, own: bool) -> Iterator[Floats]:
        flat, state = run.steps[0].before, None
        for step, (X, y) in zip(run.steps, run.data.batches, strict=False):
            layers = self._layers(run, flat if own else step.before)
            answer = self._call("step", (*layers, state), X, y, run.parameters)
            flat, state = self._flat(run, answer, "weights, biases, state"), answer[2]
            yield flat

    def _call(self, name: str, leading: Sequence[Any], X: Array, y: Array, settings: Any) -> Any:
        rows, labels = X.copy(), y.copy()
        answer = self.port.call(name, *leading, rows, labels, **settings)
        if not (np.array_equal(rows, X) and np.array_equal(labels, y)):
            raise Fault("modifies_input", f"{name} changed X or y")
        return answer

    def _layers(self, run: Forecast, flat: Floats) -> tuple[list[Array], list[Array]]:
        arrays = [self.port.precision.round(x) for x in run.network(flat).parameters]
        return arrays[::2], arrays[1::2]

    def _flat(self, run: Forecast, answer: Any, names: str) -> Floats:
        layers = len(run.data.weights)
        try:
            complete = len(answer) == names.count(",") + 1
            complete = complete and len(answer[0]) == len(answer[1]) == layers
            entries = [answer[j][i] for i in range(layers) for j in (0, 1)]
        except (TypeError, LookupError):
            complete = False
        if not complete:
            raise Fault("bad_result", f"expected ({names}), with an array for each layer")
        wanted = run.network(run.steps[0].before).parameters
        arrays = [self.port.array(x, like.shape) for x, like in zip(entries, wanted, strict=True)]
        if foreign := self.port.foreign_dtype(dict(enumerate(entries))):
            raise Fault("wrong_dtype", f"returned {foreign} weights or biases")
        return flatten(arrays)

    def _group(self, trace: Trace, mode: str, cause: str | None, detail: str) -> Group:
        row = int(np.argmax(trace.failed.any(axis=1)))
        ratio = np.abs(trace.got[row] - trace.expected[row]) / trace.allowed[row]
        i = int(np.argmax(np.where(trace.failed[row], np.nan_to_num(ratio, nan=np.inf), 0)))
        places = trace.run.network(np.arange(trace.got.shape[1])).parameters
        j, place = next((j, x) for j, x in enumerate(places) if i in x)
        entry = f"{('weights', 'biases')[j % 2]}[{j // 2}]{np.argwhere(place == i)[0].tolist()}"
        numbers = [float(x[row, i]) for x in (trace.got, trace.expected, trace.allowed)]
        code = self._reproducer(trace.run, mode, row + 1, entry) + outcome(*numbers)
        region, count = f"{mode}, {trace.run.name}", int(trace.failed.sum())
        return Group("training", region, count, cause, code, detail, "", *numbers)

    def _reproducer(self, run: Forecast, mode: str, steps: int, shown: str) -> str:
        source, curve, plan = self.source, keywords(run.parameters), PLANS[run.name]
        lines = [
            source.setup,
            "from light_ref.conformance import training_data",
            f"weights, biases, X, y, batches = training_data{run.name, self.declaration.dtype}",
        ]
        if mode == "in train_epochs":
            settings = f"batch_size={plan.batch_size}, epochs={plan.epochs}, {curve}"
            call = f"{source.function('train_epochs')}(weights, biases, X, y, {settings})"
            lines.append(f"weights, biases = {call}")
        else:
            call = f"{source.function('step')}(weights, biases, state, X, y, {curve})"
            lines += [
                "state = None",
                f"for X, y in batches[:{steps}]: weights, biases, state = {call}",
                "",
            ]
        return "\n".join([*lines, f"print({shown})"])


def _merged(groups: Sequence[Group]) -> list[Group]:
    """One group for a run's failures at every q."""
    alike: dict[tuple[str, str | None], list[Group]] = defaultdict(list)
    for group in groups:
        alike[group.region, group.cause].append(group)
    return [replace(same[0], count=sum(group.count for group in same)) for same in alike.values()]
