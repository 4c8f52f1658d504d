"""The property suite on a port: random cases, and a failing one shrunk by Hypothesis."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..arguments import InputError, choice
from ..conformance.case import LOSSES
from ..conformance.checker import declaration_of
from ..conformance.port import loaded
from ..extras import require
from .laws import LAWS
from .parametrization import dtypes_of, parametrized
from .strategies import hypothesis, st
from .trial import MismatchError, Trial

PROPERTIES = tuple(LAWS)


class NothingCheckedError(InputError):
    """No property applies to the port, or none could be decided."""


def check_properties(
    port: Any,
    *,
    only: str | Sequence[str] = PROPERTIES,
    settings: Any = None,
    any_q: bool = False,
    **declared: Any,
) -> list[str]:
    """Test the properties that apply to a port, and return their names. The first to fail raises.

    With `any_q` the port covers every q, and not only those declared. The other keywords are
    those of `check`. `settings` are Hypothesis' own, and default to its current profile.
    """
    __tracebackhide__ = True
    names = [choice("only", n, PROPERTIES) for n in ([only] if isinstance(only, str) else only)]
    port = loaded(port)
    trial = Trial(port, declaration_of(port, declared), any_q)
    settings = hypothesis.settings(
        settings,
        deadline=None,
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
        # Explaining a failure takes Hypothesis far longer than shrinking it, and adds little here.
        phases=set(hypothesis.settings(settings).phases) - {hypothesis.Phase.explain},
    )
    tested = [name for name in names if _applies(name, trial) and _holds(name, trial, settings)]
    if not tested:
        raise NothingCheckedError(
            f"nothing was checked: this port's functions and declaration allow none of {names}"
        )
    return tested


def parametrize_properties(
    port: Any,
    *,
    dtypes: Sequence[str] | None = None,
    expected_failures: Mapping[str, str] | None = None,
    settings: Any = None,
    any_q: bool = False,
    **declared: Any,
) -> Any:
    """As `parametrize_checks`, with one `check` for each of `PROPERTIES` and each dtype."""
    port = loaded(port)
    run = partial(_run, port, settings=settings, any_q=any_q)
    runs = {
        (name, dtype): partial(run, only=name, **declared | {"dtype": dtype})
        for dtype in dtypes_of(port, dtypes, declared)
        for name in PROPERTIES
    }
    # A random search may miss a known fault, so an expected failure is allowed to pass.
    return parametrized(runs, expected_failures or {}, strict=False)


def _run(port: Any, **keywords: Any) -> None:
    __tracebackhide__ = True
    try:
        check_properties(port, **keywords)
    except NothingCheckedError as error:
        require("pytest", "test").skip(str(error))


def _applies(name: str, trial: Trial) -> bool:
    d = trial.declaration
    conditions = {
        "semigroup": d.anchor == "N_T" and d.domain != "paper",
        "continuous_in_q": trial.any_q,
        "sigmoid": trial.any_q or 1 in d.q,
    }
    return conditions.get(name, True) and all(f in trial.port.functions for f in LAWS[name].needs)


def _holds(name: str, trial: Trial, settings: Any) -> bool:
    """Search for a counterexample. False if no comparison could have failed."""
    __tracebackhide__ = True
    law, trial.decided = LAWS[name], 0

    @settings
    @hypothesis.given(
        curve=trial.curves(probability=any(f in LOSSES for f in law.needs)), data=st.data()
    )
    def search(curve: Any, data: Any) -> None:
        __tracebackhide__ = True
        hypothesis.note(f"Property: {name}")
        with np.errstate(all="ignore"):
            law.test(trial, data.draw, curve, data.draw(trial.inputs(curve), label="t"))

    try:
        search()
    except MismatchError as error:
        error.args = (str(error.diagnose()),)
        raise
    return trial.decided > 0
