"""A quantity at each point of a curve or loss, its times and its labels, broadcast together."""

from collections.abc import Callable
from functools import partial
from itertools import repeat
from typing import Any

import numpy as np

from ..arguments import InputError, as_array
from ..learning.loss import samples
from .certain import Computation
from .curve import Result
from .errors import Undefined
from .inputs import Real, exact_real
from .numbers.arithmetic import Arithmetic
from .quantities import OF_THE_HARVEST, Formula, entries, formula_for, is_loss
from .twins import cached_twin


def tabulate(
    settle: Callable[[Computation, Real], Any],
    quantity: str,
    subject: Any,
    t: Any,
    y: Any,
    dtype: Any = object,
) -> Any:
    """What `settle` makes of the quantity's computation at each t, or a dict of its entries."""
    named = entries(quantity, subject)
    formulas = [formula_for(name, subject) for name in named.values() or [quantity]]
    name, arrays = _arrays(quantity, subject, t, y)

    def at(one: Any, t: Any, positive: Any = True) -> list[Any]:
        time = exact_real(name, t)
        return [settle(partial(_compute, f, one, time, bool(positive)), time) for f in formulas]

    points = each(at, **arrays)
    results = [column(points, i, dtype) for i in range(len(formulas))]
    return dict(zip(named, results, strict=True)) if named else results[0]


def _compute(formula: Formula, one: Any, t: Real, positive: bool, arithmetic: Arithmetic) -> Result:
    if t != t:
        raise Undefined
    return formula(cached_twin(one, arithmetic), t, positive)


def _arrays(quantity: str, subject: Any, t: Any, y: Any) -> tuple[str, dict[str, Any]]:
    """What t is called here, and the arrays to broadcast, by name."""
    if quantity in OF_THE_HARVEST:
        return "E", {"curve": subject, "E": getattr(subject, "E", 0) if t is None else t}
    if t is None:
        raise InputError(f"{quantity!r} needs t; pass a number or an array after the subject")
    if not is_loss(subject):
        return "t", {"curve": subject, "t": t}
    if y is None:
        raise InputError("a loss needs the label; pass y=1, or y=0 or -1 for the other class")
    if isinstance(y, int) and y in (-1, 0, 1):
        return "z", {"loss": subject, "z": t, "y": y == 1}
    z = as_array("z", t, object)
    return "z", {"loss": subject, "z": z, "y": samples(np.zeros(z.shape), y)[1]}


def each(function: Callable[..., Any], **arrays: Any) -> Any:
    """`function` of each entry of the arrays: an array of objects, or for scalars, one result."""
    objects = {name: _objects(name, array) for name, array in arrays.items()}
    shapes = {name: x.shape for name, x in objects.items() if isinstance(x, np.ndarray)}
    if not shapes:
        return function(*objects.values())
    try:
        shape = np.broadcast_shapes(*shapes.values())
    except ValueError:
        found = " and ".join(f"{name} has shape {shape}" for name, shape in shapes.items())
        raise InputError(f"{found}; give shapes that broadcast") from None
    columns = [
        np.broadcast_to(x, shape).flat if name in shapes else repeat(x)
        for name, x in objects.items()
    ]
    return np.fromiter(map(function, *columns), object).reshape(shape)


def _objects(name: str, x: Any) -> Any:
    """One object or an array of them, so that no number is rounded on the way in."""
    if name not in ("curve", "loss"):
        return x if isinstance(x, (float, int)) else as_array(name, x, object)[()]
    if not x.shape:
        return x
    return np.fromiter((x[index] for index in np.ndindex(x.shape)), object).reshape(x.shape)


def column(points: Any, key: Any, dtype: Any = object) -> Any:
    """That entry of each result of `each`."""
    if not isinstance(points, np.ndarray):
        return points[key] if dtype is object else np.dtype(dtype).type(points[key])
    return np.fromiter((x[key] for x in points.flat), dtype).reshape(points.shape)
