"""`check`: call a port on every case, judge it, and name what is wrong."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..arguments import InputError, choice
from ..learning.optimizer import Optimizer
from .behaviour import Behaviour
from .calls import Calls
from .case import FUNCTIONS
from .cases import cases
from .declaration import KEYWORDS, Declaration
from .diagnosis.probes import probe
from .grading import explain, tallies
from .notes import notes
from .port import Port, loaded, member, ready_for
from .report import Report, Tally
from .report.reproducers import Source
from .training.check import Training

CHECKS = (*FUNCTIONS, "behaviour", "training")


def check(
    port: Any,
    *,
    dtype: Any = None,
    q: float | Sequence[float] | None = None,
    gradients: str | None = None,
    anchor: str | None = None,
    harvest: str | None = None,
    clip: float | None = None,
    domain: str | None = None,
    optimizer: Optimizer | None = None,
    reduction: str | None = None,
    constant: float | None = None,
    only: str | Sequence[str] = CHECKS,
) -> Report:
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
    given = {name: x for name, x in locals().items() if name in KEYWORDS}
    names = [choice("only", name, CHECKS) for name in ([only] if isinstance(only, str) else only)]
    target = str(port) if isinstance(port, str | Path) else None
    port = loaded(port)
    declaration = declaration_of(port, given)
    ready = ready_for(port, declaration.dtype)
    source = Source.of(port, ready, declaration.dtype, target)
    return _report(Behaviour(Port(ready, declaration.precision), declaration, source), names)


def declaration_of(port: Any, given: Mapping[str, Any]) -> Declaration:
    """The port's own `declares`, overridden by the keywords given that are not None."""
    own = member(port, "declares") or {}
    if not isinstance(own, Mapping):
        raise InputError(f"the port's `declares` must be a dict of check's keywords, not {own!r}")
    for name in (*own, *given):
        choice("each keyword of a declaration", name, KEYWORDS)
    return Declaration(**{**own, **{name: x for name, x in given.items() if x is not None}})


def _report(behaviour: Behaviour, names: Sequence[str]) -> Report:
    port, declaration, source = behaviour.port, behaviour.declaration, behaviour.source
    shown = [name for name in FUNCTIONS if name in names]
    called = {*(FUNCTIONS if "behaviour" in names else shown)} & {*port.functions}
    calls = Calls(behaviour, [case for case in cases(declaration) if case.function in called])

    judged = [part for name in shown for parts in calls.results[name] for part in parts]
    probed = {name: cause for name in shown if (cause := probe(behaviour, calls.results[name]))}
    groups = explain(declaration, judged, source, probed)
    checks = tallies(judged, declaration.constant) | {"behaviour": Tally()}

    faults = list(calls.groups())
    if "behaviour" in names:
        verdicts = [v for name in FUNCTIONS for v in behaviour.verdicts(calls.results[name])]
        faults += filter(None, verdicts)
        checks["behaviour"].cases = verdicts.count(None)
    for group in faults:
        checks[group.check].cases += group.count
        checks[group.check].failures += group.count
    groups += [group for group in faults if group.check in names]

    if "training" in names:
        slopes = [group for group in groups if group.check == "cross_entropy_derivative"]
        slope_cause = max(slopes, key=lambda group: group.count).cause if slopes else None
        checks["training"], failures = Training(port, declaration, source).check(slope_cause)
        groups += failures
    remarks = notes(behaviour, calls.results["value"], calls.strange_keys)
    checks = {name: checks[name] for name in CHECKS if name in names}
    return Report(declaration, checks, groups, remarks, judged)
