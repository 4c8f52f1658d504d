"""The fixed cases: curves and points aimed at the places where ports break."""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import product

import numpy as np

from ..arguments import Floats, InputError
from ..curves import Light
from ..learning.losses import CrossEntropy
from ..printed.experiments import GRID_ANCHOR, GRID_E, GRID_R, GRID_T
from .case import FUNCTIONS, LOSSES, Case, curve_with
from .declaration import Declaration
from .edges import locate_edge
from .precision import PRECISIONS, Array, Precision

POINTS = 101  # a curve; one length for all, so that a jitted port compiles once
Row = tuple[float, float, float, float, float]  # r, E, K, T, and the anchor as a share of K


# fmt: off
CHOSEN: tuple[Row, ...] = (
    # Plain numbers first: they make the shortest reproducers.
    (2, 1, 1, 1, 0.25), (1, 0, 1, 0, 0.5), (2, 2, 1, 1, 0.5), (1, 3, 1, 2, 0.75), (8, 4, 1, 3, 0.5),
    (4, 0, 1, 2, 0.25), (0.9, 0.1, 1, 4, 0.2),
    # Cases that broke other software, and a start at the equilibrium.
    (4, 4, 1, 0.1, 0.5), (4.000001, 4, 1, 0.1, 0.5), (4.08, 8, 1, 0.1, 0.5), (4.08, 4, 1, 0.1, 0.5),
    (4.08, 0, 1, 0.1, 0.5), (16.02, 4, 1, 10.05, 0.2), (8, 6, 1, 0.1, 0.25),
    # K ≠ 1, and T < 0.
    (1, 0.5, 2, 0, 0.25), (2, 0.5, 0.75, 1, 0.5), (3, 0, 0.5, -1, 0.2), (1.5, 4, 100, 2, 0.3),
    (0.7, 0.2, 1e4, -6, 0.01), (2.5, 1, 1e-3, 0.5, 0.6), (1, 0.25, 1, -2, 0.5),
    (5, 7, 1, -3.5, 0.1),
    # An anchor near 0, near K and at K.
    (2, 0.5, 1, 1, 1e-3), (1, 0, 1, -1, 1e-6), (3, 1, 1, 0, 1e-9), (1, 2, 0.9, 3, 1e-13),
    (2, 0, 1, 0.5, 0.99), (1.5, 0.5, 1, 0, 0.9999), (2, 1, 1, 1, 1), (1, 3, 4, -1, 1),
    # Rates and starts far from 1.
    (100, 30, 1, 0, 0.3), (0.01, 0.002, 1, 0, 0.4), (2, 1e-3, 1, 0, 0.5), (1, 1e-8, 1, 1, 0.7),
    (1, 60, 1, 0, 0.5), (0.5, 0.2, 1, 250, 0.4),
)
# Where w_T, or a product of the inputs, leaves the dtype's range.
EXTREME: tuple[Row, ...] = (
    (2, 1, 1, 0, 1e-30), (1, 0, 1, 2, 1e-300), (1e4, 3e3, 1, 0, 0.5), (1e-6, 1e-3, 1, 0, 0.5),
    (3, 1, 1e12, -1e4, 0.5), (16, 4, 1, -20, 0.5),
)
# fmt: on


def cases(declaration: Declaration) -> tuple[Case, ...]:
    """Every case of a declaration. The functions of one curve stand together and share t."""
    d = declaration
    return _cases(d.dtype, d.q, d.anchor, d.harvest, d.domain)


@lru_cache(maxsize=8)
def _cases(
    dtype: str, shapes: tuple[float, ...], anchor: str, harvest: str, domain: str
) -> tuple[Case, ...]:
    precision = PRECISIONS[dtype]
    curves: dict[Light, dict[str, float]] = {}
    for q in shapes:
        for r, E, K, T, share in _rows(domain, q, precision):
            numbers = precision.round([r, E, K, T, share * K, q]).tolist()
            parameters = dict(zip(("r", "E", "K", "T", anchor, "q"), numbers, strict=True))
            if any(0 < abs(x) < precision.tiny for x in numbers):
                continue
            try:
                curve = curve_with(harvest, **parameters)
            except InputError:  # rounding took it out of the domain
                continue
            if domain != "whole" or ratio_is_in_range(curve, precision):
                curves[curve] = parameters
    found = []
    for index, (curve, parameters) in enumerate(curves.items()):
        t = _points(curve, index, precision, extreme=domain == "extreme")
        labelled = np.tile(t, 2), np.repeat(precision.round([0, 1]), t.size)
        for function in FUNCTIONS:
            if function not in LOSSES:
                found.append(Case(function, parameters, t))
            elif is_probability(curve):
                found.append(Case(function, parameters, *labelled))
    return tuple(found)


def is_probability(curve: Light) -> bool:
    """Whether the curve, and every curve within rounding of it, has a cross-entropy."""
    if curve.K > 1 or curve.parameters[curve.anchor] == curve.K:
        return False
    if curve.harvest == "always" and curve.E > 0:  # it must start below its equilibrium
        return bool(curve.limit * (1 - 1e-6) > curve.N_T)
    try:
        CrossEntropy(curve)
    except InputError:
        return False
    return True


def ratio_is_in_range(curve: Light, precision: Precision) -> bool:
    """Whether K and K/N_T leave a port room to multiply by them."""
    room = math.sqrt(precision.max)
    return bool(min(room, room * curve.N_T) >= curve.K)


def exponent_limit(curve: Light, precision: Precision) -> float:
    """The largest (r + E)|t − T| of the whole domain."""
    if curve.parameters[curve.anchor] == curve.K:  # w is 0 · e^x
        return math.log(precision.max) / 2
    return precision.max / 8


def _rows(domain: str, q: float, precision: Precision) -> Iterator[Row]:
    if domain == "paper":
        yield from ((r, E, 1, T, N) for r, E, T, N in product(GRID_R, GRID_E, GRID_T, GRID_ANCHOR))
        return
    yield from CHOSEN
    for i, (r, E) in enumerate(product(GRID_R, GRID_E)):
        yield r, E, 1, GRID_T[i % 3], GRID_ANCHOR[i // 3 % 3]
    if q < math.inf:  # a = r − νE is 0 at E = q r, and ports switch formulas somewhere near it
        gaps = [0, 3 * precision.eps, 0.05, -7e-3, 8e-4, -9e-5, 6e-6, -4e-7, 8e-9, -7e-11, 6e-13]
        for i, gap in enumerate(gap for gap in gaps if not 0 < abs(gap) < precision.eps):
            r = (1, 3, 0.5)[i % 3]
            yield r, q * r * (1 + gap), 1, (0, 1.5)[i % 2], (0.5, 0.125, 0.8)[i // 2 % 3]
    for u in spread(10, 5, start=int(100 / q) % 97):
        r = 0.05 * 600 ** u[0]
        K = 1 if u[2] < 0.3 else 10 ** (2.5 * u[2] - 2)
        row = r, r * 0.02 * 200 ** u[1], K, 30 * u[3] - 15, 1 / (1 + math.exp(9 - 12 * u[4]))
        yield tuple(float(f"{x:.3g}") for x in row)  # type: ignore[misc]
    if domain == "extreme":
        yield from EXTREME


def spread(count: int, dimensions: int = 1, start: int = 0) -> Floats:
    """Evenly spread points of the unit cube, the same on every platform (a Kronecker sequence)."""
    steps = np.sqrt([5, 2, 3, 7, 11, 13, 17, 19][:dimensions]) / 2
    return np.outer(np.arange(start + 1, start + count + 1), steps) % 1


def _points(curve: Light, index: int, precision: Precision, extreme: bool) -> Array:
    """The same hard places on every curve, then points that differ from curve to curve."""
    r, E, T = curve.r, curve.E, curve.T

    def fresh(count: int, more: int = 0) -> Floats:
        """Numbers in (0, 1) that go on from the last curve's, so that all leave no gap."""
        return spread(count + more, start=index * count)[:, 0]

    step = float(precision.spacing(T)) if T else precision.eps / 4
    t = [T, T - step, T + step, 0, 1, -1, 2, 5, -5, 20, -20, 1e3, -1e3, 1e6, -1e6]
    if extreme:
        t += [math.inf, -math.inf, math.nan, precision.max, -precision.max, 1e30, -1e30]
    if curve.harvest == "always" and (pole := locate_edge(curve)):
        t += [pole[0] + gap / r for gap in (-1, -1e-2, 1e-2, 0.1)]

    # Exponents at which 1 + e^x rounds to 1, and at which e^x, or its square, leaves the range.
    digits, overflow = -math.log(precision.eps), math.log(precision.max)
    x = np.array([0.9 * digits, 1.1 * digits, *(overflow * np.array([0.55, 0.8, 0.97, 1.03, 2]))])
    x *= 0.97 + 0.06 * fresh(x.size)
    a = max(abs(r - curve.nu * E), 1e-6 * r) if r != curve.nu * E else r
    # Gompertz is e^(−w), which meets the same limits at exponents ln w.
    before = [*x, *np.log(x[1::2])]
    taus = [*(-np.array(before) / r), *(x / a), *((24 * fresh(22) - 12) / r)]
    taus += [*np.where(np.arange(16) % 2, 1, -1) * 10 ** (8.5 * fresh(16) - 6)]
    t += [T + tau for tau in taus]
    t += [*np.outer(2 * fresh(15, more=2 * POINTS) - 1, [8, 32]).flat]

    points = precision.round(t).astype(float)
    if not extreme:
        with np.errstate(over="ignore"):
            exponent = (r + E) * np.abs(points - T)
        points = points[exponent <= exponent_limit(curve, precision)]
    distinct = points[np.sort(np.unique(points, return_index=True)[1])]
    return precision.round(np.sort(np.resize(distinct, POINTS)))
