"""A port that takes arrays of parameters: each parameter along each axis, and all at once."""

from collections.abc import Iterator

import numpy as np

from .case import Case
from .domain import usable
from .judging import Results, judge_cases
from .port import Port
from .precision import Array
from .report import Group
from .report.reproducers import Reproducer, outcome

CURVES = 12  # in an array. The first chosen ones mix E = 0, E = q r, E > q r and the rest.


def broadcast_verdicts(port: Port, source: Reproducer, results: Results) -> Iterator[Group | None]:
    """None for each call that passes, and a Group for each that fails. `results` have passed."""
    regions, cases = zip(*_calls(port, results), strict=True)
    for region, case, answer in zip(regions, cases, port.answers(cases), strict=True):
        where = f"in {case.function} with {region}"
        if fault := answer.fault or next(iter(answer.misbehaviour), None):
            cause = (
                fault.cause
                if fault.cause in ("wrong_dtype", "modifies_input")
                else "wrong_broadcast"
            )
            yield Group("broadcast", where, 1, cause, source.of_case(case), fault.detail)
            continue
        parts = judge_cases(port.declaration, [(case, answer.got)]).values()
        # As in other layouts, a vectorised loop may round a little differently.
        limit = 1.5 * port.declaration.constant
        wrong = [
            (part, i) for part in parts for i in np.flatnonzero(part.failed & (part.needed > limit))
        ]
        if not wrong:
            yield None
            continue
        part, i = wrong[0]
        code = f"{source.inputs(case)}\nprint(np.ravel({source.call(case, part.key)})[{i}])"
        code += outcome(*part.numbers(i))
        yield Group("broadcast", where, 1, "wrong_broadcast", code, "", "", *part.numbers(i))


def _calls(port: Port, results: Results) -> Iterator[tuple[str, Case]]:
    d, function = port.declaration, results.function
    held, rounded = port.held(function), d.precision.round
    curves = results.points.at(results.starts[:-1]).parameters
    free = [name for name in curves if name not in (*held, "k")]
    shapes = curves["q" if "q" in curves else "nu"]
    # The first curves of each q, dealt out in turn, and a few others from all over the domain.
    rank = np.array([np.count_nonzero(shapes[:i] == q) for i, q in enumerate(shapes)])
    is_declared = np.isin(shapes, list(dict.fromkeys(shapes))[: len(d.q)])
    order = np.flatnonzero(is_declared)[np.argsort(rank[is_declared], kind="stable")]
    base = results.cases[order[0]]
    same_k = order[curves["k"][order] == curves["k"][order[0]]] if "k" in curves else order
    mixed = {name: curves[name][np.resize(same_k, CURVES)] for name in free}
    t = (
        np.linspace(0.04, 0.92, CURVES)
        if function == "logistic_map"
        else np.linspace(-2, 5, CURVES)
    )
    t = np.abs(t) + 4 if function == "convergence_rate" else t[np.arange(CURVES) * 5 % CURVES]

    def case(arrays: dict[str, Array], t: Array) -> Case:
        arguments = (t, np.resize([1, 0, 0, 1, 1], t.shape))[
            : len(results.points.quantity.arguments)
        ]
        given = {name: rounded(x) for name, x in arrays.items()}
        return Case(function, {**base.parameters, **given}, *map(rounded, arguments))

    def alone(name: str) -> Array:
        """Values of one parameter with which the first curve keeps the function."""
        x = np.append(mixed[name], base.parameters[name] * np.array([0.75, 0.875]))
        x = rounded(x if name not in ("q", "nu") else x[:-2]).astype(float)
        others = {n: np.full(x.shape, value) for n, value in base.parameters.items()}
        good = x[usable(d, function, others | {name: x}, held)]
        return np.resize(list(dict.fromkeys(good)), CURVES)

    own = {name: alone(name) for name in free if name not in results.points.quantity.ignores}
    for who, arrays in {
        "every parameter": mixed,
        **{name: {name: x} for name, x in own.items()},
    }.items():
        columns = {name: x[:, None] for name, x in arrays.items()}
        yield f"{who} down a column", case(columns, t[:5])
        yield f"{who} along a row", case(arrays, t[:5, None])
        # In a square, the wrong axis gives the right shape.
        yield f"{who} along the rows of a square", case(arrays, np.add.outer(t, t) / 2)
        yield f"{who} down the columns of a square", case(columns, np.add.outer(t, t) / 2)
        yield f"{who} point by point", case(arrays, t)
    yield "parameters of one entry", case({name: x[:1] for name, x in mixed.items()}, t)
    yield (
        "the parameters on the middle of three axes",
        case({n: x[:, None] for n, x in mixed.items()}, np.resize(t, (2, CURVES, 3))),
    )
    pairs = {name: own[name][:2].reshape(2, *[1] * axis) for axis, name in enumerate(own, 1)}
    crossed = case(pairs, t[:3])
    flat = crossed.points(d).at(np.full(crossed.shape, True))
    columns = {name: np.broadcast_to(x, flat.t.shape) for name, x in flat.parameters.items()}
    if usable(d, function, columns, held).all():
        yield "each parameter on an axis of its own", crossed
