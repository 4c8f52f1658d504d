"""An assertion that applies the error rule."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arguments import InputError, choice, real_array
from ..conformance import FUNCTIONS, Case, Declaration, judge
from ..conformance.batch import gradient_keys
from ..conformance.case import LOSSES
from ..conformance.precision import PRECISIONS
from ..curves import Light
from ..learning.loss import samples


def assert_close(
    got: Any,
    function: str,
    curve: Light,
    t: ArrayLike,
    y: ArrayLike | None = None,
    *,
    dtype: Any = None,
    gradients: str = "analytic",
    clip: float = 0,
    constant: float | None = None,
) -> None:
    """Assert that `got` is a port's `function` of the curve at t, within the error rule.

    `got` is an array, or a dict of them for "parameter_gradient". Its dtype is the one judged,
    unless `dtype` names another. t and the parameters are first rounded to that dtype. A failure
    names the likely cause. Where the dtype leaves a point undecided, only its range is checked.

    >>> import numpy as np, light_ref as lr
    >>> t = np.linspace(-30, 30, 7, dtype=np.float32)
    >>> assert_close(1 / (1 + np.exp(-t)), "value", lr.Light(), t)
    """
    __tracebackhide__ = True
    if function not in FUNCTIONS or not isinstance(curve, Light):
        raise InputError(
            f"function must be one of {', '.join(FUNCTIONS)} and curve must be a Light, not "
            f"{function!r} and {curve!r}. conformance.needed_constant measures any other quantity"
        )
    entries = _entries(function, got, curve)
    declaration = Declaration(
        dtype=_dtype_of(entries) if dtype is None else dtype,
        q=curve.q,
        gradients=gradients,
        anchor=curve.anchor,
        harvest=curve.harvest,
        clip=clip,
        constant=constant,
    )
    rounded = declaration.precision.round
    arguments = _arguments(function, t, y)
    for entry in entries.values():
        if entry.shape != arguments[0].shape:
            raise AssertionError(f"got has shape {entry.shape}, not {arguments[0].shape}")
    if arguments[0].size:
        parameters = {name: float(rounded(x)) for name, x in curve.parameters.items()}
        try:
            curve.replace(**parameters)
        except InputError as error:
            raise InputError(f"once the curve is rounded to {declaration.dtype}, {error}") from None
        case = Case(function, parameters, *(rounded(x).ravel() for x in arguments))
        flat = {key: entry.astype(float).ravel() for key, entry in entries.items()}
        report = judge(declaration, [(case, flat.get(function, flat))])
        if report.failed:
            raise AssertionError(str(report))


def _entries(function: str, got: Any, curve: Light) -> dict[str, Any]:
    if function != "parameter_gradient":
        got = {function: got}
    elif not (isinstance(got, Mapping) and got):
        raise InputError("a parameter gradient is a dict, such as {'r': ..., 'E': ...}")
    else:
        for key in got:
            choice("a key of the gradient", key, gradient_keys(curve))
    entries = {}
    for key, entry in got.items():
        try:
            entries[key] = np.asarray(entry)
        except (TypeError, RuntimeError, ValueError) as error:
            raise InputError(
                f"got is no array ({error}). For a tensor pass got.detach().cpu(), and for "
                "bfloat16 also .float() with dtype='bfloat16'"
            ) from None
        real_array("got", entries[key])
    return entries


def _dtype_of(entries: Mapping[str, Any]) -> str:
    names = {entry.dtype.name for entry in entries.values()}
    if len(names) > 1 or not names <= {*PRECISIONS}:
        raise InputError(f"got holds {' and '.join(sorted(names))}; name the dtype to judge it in")
    return names.pop()


def _arguments(function: str, t: ArrayLike, y: ArrayLike | None) -> list[Any]:
    if (y is None) == (function in LOSSES):
        raise InputError(f"labels y go with the losses, and only with them; this is {function!r}")
    if y is None:
        return [real_array("t", t)]
    return list(samples(t, y))
