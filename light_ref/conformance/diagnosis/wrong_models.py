"""Functions that ports compute by mistake. A port's outputs are tested against each."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from ... import printed
from ...arguments import Floats, InputError
from ..declaration import Declaration
from ..precision import PRECISIONS, Precision
from .query import Query

_OF_GRADIENTS = (
    *("harvest_never", "harvest_always", "harvest_after_only", "N_0_for_N_T", "N_T_for_N_0"),
    *("gradient_in_q", "gradients_swapped", "wrong_sign", "missing_factor", "detached"),
)
_APPENDIX = {"eq. 13": printed.A.eq13, "eq. 14": printed.A.eq14}


class Model(NamedTuple):
    cause: str
    detail: str
    predict: Callable[[Query], Floats]

    @property
    def is_costly(self) -> bool:
        """Whether it takes another curve, and is an unlikely mistake for a gradient alone."""
        return self.cause not in _OF_GRADIENTS

    def prediction(self, query: Query) -> Floats | None:
        """None where the mistake leads out of the domain."""
        try:
            return self.predict(query)
        except (InputError, ArithmeticError):
            return None


def wrong_models(
    declaration: Declaration, function: str, key: str | None, first: Mapping[str, float]
) -> Iterator[Model]:
    """The models for one function, the likelier first. `first` is the first call's parameters."""
    yield from _of_harvesting(declaration)
    yield from _of_parameters(declaration.anchor, first)
    yield from _of_held_parameters(declaration)
    if declaration.anchor == "N_T":
        yield from _of_the_papers(function)
    if function.startswith("cross_entropy"):
        yield from _of_losses(declaration, function)
    if function.endswith("derivative"):
        yield from _of_slopes()
    if key:
        yield from _of_gradients(declaration.anchor, key)
    if key or function.endswith("derivative"):
        yield Model("detached", "", lambda c: np.zeros_like(c.t))
    yield Model("wrong_sign", "", lambda c: -c.truth)
    for name in dict.fromkeys(["r", "K", key if key in ("E", "T", "N_T", "N_0") else "r"]):
        yield Model("missing_factor", f"divided by {name}", _bind(_times, name, -1))
        yield Model("missing_factor", f"multiplied by {name}", _bind(_times, name, 1))


def _bind(predict: Callable[..., Floats], *arguments: Any) -> Callable[[Query], Floats]:
    return lambda query: predict(query, *arguments)


def _times(c: Query, name: str, power: int) -> Floats:
    return c.truth * c.p[name] ** power


def _fixed(**changes: float) -> Callable[[Query], Floats]:
    return lambda c: c.changed(None, **changes)


def _of_harvesting(declaration: Declaration) -> Iterator[Model]:
    yield Model("harvest_never", "", _fixed(E=0))
    if declaration.harvest == "after":
        yield Model("harvest_always", "", lambda c: c.changed("always"))
    else:
        yield Model("harvest_after_only", "", lambda c: c.changed("after"))
    yield Model("harvest_from_zero", "", lambda c: c.switched(c.t >= 0))
    yield Model("net_rate", "it is r - E", _bind(_net_rate, lambda nu: 1))
    yield Model("net_rate", "it is r", _bind(_net_rate, lambda nu: 0))
    yield Model("net_rate", "it is r + E/q", _bind(_net_rate, lambda nu: -nu))
    yield Model("net_rate", "it is r - E·q", _bind(_net_rate, lambda nu: 1 / nu))
    yield Model("harvest_reversed", "", lambda c: c.switched(~c.after))


def _net_rate(c: Query, weight: Callable[[float], float]) -> Floats:
    """a = r − weight · E, which is the curve of another r while it is harvested."""
    r = c.p["r"] + (c.curve.nu - weight(c.curve.nu)) * c.p["E"]
    return np.where(c.after | (c.curve.harvest == "always"), c.changed(r=r), c.truth)


def _of_parameters(anchor: str, first: Mapping[str, float]) -> Iterator[Model]:
    cause = "N_0_for_N_T" if anchor == "N_T" else "N_T_for_N_0"
    yield Model(cause, "", lambda c: c.reanchored())
    yield Model(cause, "and harvesting never starts", lambda c: c.reanchored(E=0))
    if anchor == "N_T":
        yield Model(cause, "t stands for t - T", lambda c: c.switched(c.after, T=0))
    yield Model("reciprocal_q", "", lambda c: c.changed(q=1 / c.p["q"]))
    yield Model("q_ignored", "Verhulst's", _fixed(q=1))
    yield Model("q_ignored", "Gompertz's", _fixed(q=math.inf))
    yield Model("K_ignored", "", _fixed(K=1))
    yield Model(
        "K_ignored",
        f"{anchor} stands for {anchor}/K",
        lambda c: c.changed(None, **{anchor: c.p[anchor] * c.p["K"]}),
    )
    yield Model("T_sign", "T becomes -T", lambda c: c.changed(T=-c.p["T"]))
    yield Model("T_sign", "T becomes |T|", lambda c: c.changed(T=abs(c.p["T"])))
    yield Model("T_sign", "T becomes max(T, 0)", lambda c: c.changed(T=max(c.p["T"], 0)))
    for name, default in {"r": 1, "T": 0, anchor: 0.5}.items():
        yield Model("parameter_ignored", f"{name} is always {default}", _fixed(**{name: default}))
    yield Model("parameters_swapped", "r and E", lambda c: c.changed(r=c.p["E"], E=c.p["r"]))
    kept = {name: x for name, x in first.items() if name != "q"}
    yield Model("keeps_state", "the first call's parameters stay", _fixed(**kept))
    for name in ("r", "E", "T", anchor):
        yield Model("keeps_state", f"the first call's {name} stays", _fixed(**{name: first[name]}))


def _of_held_parameters(declaration: Declaration) -> Iterator[Model]:
    """Parameters that are kept within bounds, or in a narrower dtype."""
    anchor = declaration.anchor
    for q in (1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e12):
        yield Model("finite_q", f"q = {q:g}", _bind(_held, "q", 0, q))
    for low in (1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-10, 1e-12):
        yield Model(
            "clamped_parameter", f"{anchor} >= {low:g}", _bind(_held, anchor, low, math.inf)
        )
    yield Model("clamped_parameter", "E <= r", _harvest_capped)
    for name in ("r", "E", "T"):  # what an array or a default of integer type does
        yield Model("clamped_parameter", f"{name} is cut to an integer", _bind(_whole, name))
    for narrow in PRECISIONS.values():
        if narrow.eps > declaration.precision.eps:
            for names in (("r", "E", "K", "T", anchor), ("r", "E"), ("K", anchor), ("T", anchor)):
                detail = f"{', '.join(names)} in {narrow.name}"
                yield Model("lower_precision", detail, _bind(_stored, narrow, names))


def _held(c: Query, name: str, low: float, high: float) -> Floats:
    return c.changed(None, **{name: min(max(c.p[name], low), high)})


def _whole(c: Query, name: str) -> Floats:
    return c.changed(None, **{name: int(c.p[name])})


def _harvest_capped(c: Query) -> Floats:
    """Close to E = r this is what an early switch to the limit gives, so that is no evidence."""
    return c.changed(E=c.p["r"]) if c.p["E"] > 1.1 * c.p["r"] else c.truth


def _stored(c: Query, narrow: Precision, names: Sequence[str]) -> Floats:
    return c.changed(None, **{name: float(narrow.round(c.p[name])) for name in names})


def _of_the_papers(function: str) -> Iterator[Model]:
    yield Model("printed_eq9", "", lambda c: c.eq9(before=True))
    yield Model("printed_eq9", "with E only after T", lambda c: c.eq9(before=False))
    yield Model("printed_eq9", "with epsilon = 1", lambda c: c.eq9(before=True, epsilon=1))
    yield Model("printed_eq9", "with epsilon = 1, after T", lambda c: c.eq9(False, epsilon=1))
    if function.endswith("derivative"):
        for epsilon, sign, before in product((None, 1), (1, -1), (True, False)):
            detail = "with epsilon = 1" if epsilon else ""
            yield Model("printed_eq11", detail, _bind(_eq11, sign, before, epsilon))
    for (name, form), before in product(_APPENDIX.items(), (True, False)):
        yield Model("printed_appendix", name, _bind(_appendix, form, before))
    yield Model("tsallis_logarithm", "", lambda c: c.differenced(lambda t: _tsallis(c, t)))
    yield Model("tsallis_logarithm", "in A eq. 9", lambda c: c.differenced(lambda t: _eq9(c, t)))


def _appendix(c: Query, form: Callable[..., Any], before: bool) -> Floats:
    p = {name: x for name, x in c.p.items() if name != "q"}
    return c.differenced(
        lambda t: np.where(c.after | before, form(t, **p), form(t, **p | {"E": 0}))
    )


def _eq11(c: Query, sign: int, before: bool, epsilon: float | None) -> Floats:
    harvested, free = (
        printed.A.eq11(c.t, **c.p | {"E": E}, epsilon=epsilon) for E in (c.p["E"], 0)
    )
    slope: Any = np.where(c.after | before, harvested, free)
    return c.slope_of(sign * slope, c.N)


def _tsallis(c: Query, t: Floats) -> Floats:
    """The curve whose ν is 1 − q, which Light refuses where it is negative."""
    r, K, N_T, nu = c.p["r"], c.p["K"], c.p["N_T"], 1 - c.p["q"] or 1e-7
    tau = t - c.p["T"]
    a = r - nu * c.p["E"] * ((tau >= 0) | (c.declaration.harvest == "always"))
    return N_T * (np.exp(-a * tau) - r * (N_T / K) ** nu * np.expm1(-a * tau) / a) ** (-1 / nu)


def _eq9(c: Query, t: Floats) -> Floats:
    r, E, K = c.p["r"], c.p["E"], c.p["K"]
    start = printed.A.ln_q_tsallis(c.p["N_T"] / K, c.p["q"]) + E / r
    return K * np.exp(start * np.exp(-r * (t - c.p["T"])) - E / r)


def _of_losses(declaration: Declaration, function: str) -> Iterator[Model]:
    def of_margin(c: Query) -> Floats:
        chain = 1 if function == "cross_entropy" else c.y
        return chain * c.on(c.curve, c.y * c.t, np.ones_like(c.t))

    def mirrored(c: Query) -> Floats:
        sign = 2 * c.y - 1
        chain = 1 if function == "cross_entropy" else sign
        return chain * c.on(c.curve, sign * c.t, np.ones_like(c.t))

    def mixed(c: Query, low: float, high: float) -> Floats:
        """The loss of a label that is `low` for y = 0 and `high` for y = 1."""
        weight = np.where(c.y == 1, high, low)
        positive, negative = (c.on(c.curve, y=np.full(c.t.shape, y)) for y in (1, 0))
        return np.where(weight == 1, positive, weight * positive + (1 - weight) * negative)

    yield Model("labels_swapped", "", lambda c: c.on(c.curve, y=c.y != 1))
    yield Model("signed_labels", "", of_margin)
    yield Model("signed_labels", "N(-t) stands for 1 - N(t)", mirrored)
    yield Model("signed_labels", "(1 + y)/2 stands for y", _bind(mixed, 0.5, 1))
    yield Model("parameter_ignored", "y is always 1", _bind(mixed, 1, 1))
    yield Model("missing_factor", "the loss of y = 0 is left out", lambda c: c.truth * c.y)
    for smoothing in (0.1, 0.05, 0.01):
        yield Model("label_smoothing", f"by {smoothing}", _bind(mixed, smoothing, 1 - smoothing))
    if declaration.clip:
        yield Model("clip_missing", "", lambda c: c.on(c.curve, clip=0))
    for clip in (1e-7, 1e-6, 1e-8, 1e-12, 1e-15):
        yield Model("hidden_clipping", f"at {clip:g}", _bind(_clipped, clip))
    if function == "cross_entropy_derivative":
        yield Model("sigmoid_shortcut", "N - y", lambda c: c.N - c.y)
        yield Model("sigmoid_shortcut", "r·(N - y)", lambda c: c.p["r"] * (c.N - c.y))
        yield Model("missing_factor", "N' is left out", lambda c: c.slope_of(c.t * 0 + 1, c.N))


def _clipped(c: Query, clip: float) -> Floats:
    return c.on(c.curve, clip=clip)


def _of_slopes() -> Iterator[Model]:
    def plus_harvest(c: Query, share: Any) -> Floats:
        harvest = c.p["E"] * share
        if c.y is None:
            return c.truth + harvest * c.N
        return c.truth + harvest * np.where(c.y == 1, -1, c.N / (1 - c.N))

    def logistic(c: Query, factor: float, K: float, E: float) -> Floats:
        return c.slope_of(c.N * (factor * (1 - c.N / K) - E * c.after), c.N)

    yield Model("slope_without_harvest", "", lambda c: plus_harvest(c, c.after))
    yield Model("slope_without_harvest", "", lambda c: plus_harvest(c, c.after - 1.0))
    yield Model("slope_without_harvest", "its sign is +", lambda c: plus_harvest(c, 2 * c.after))
    yield Model("sigmoid_shortcut", "N·(1 - N)", lambda c: logistic(c, 1, 1, 0))
    yield Model("sigmoid_shortcut", "r·N·(1 - N)", lambda c: logistic(c, c.p["r"], 1, 0))
    yield Model("K_ignored", "1 - N for 1 - N/K", lambda c: logistic(c, c.p["r"], 1, c.p["E"]))
    yield Model("q_ignored", "Verhulst's", lambda c: logistic(c, c.p["r"], c.p["K"], c.p["E"]))


def _of_gradients(anchor: str, key: str) -> Iterator[Model]:
    if key == "nu":
        yield Model("gradient_in_q", "", lambda c: -(c.curve.nu**2) * c.truth)
    for other in ("r", "E", "K", "T", anchor):
        yield Model("gradients_swapped", f'"{key}" holds "{other}"', _bind(_entry, other))


def _entry(c: Query, key: str) -> Floats:
    return c.entry(c.curve, key)
