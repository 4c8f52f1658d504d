"""Hypothesis strategies. They shrink towards the sigmoid, plain numbers and small arrays."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from ..arguments import InputError, integer
from ..conformance import Declaration
from ..conformance.case import curve_with
from ..conformance.cases import exponent_limit, is_probability, ratio_is_in_range
from ..conformance.precision import Array
from ..curves import Light
from ..extras import require
from ..learning import Network
from ..printed.experiments import GRID_ANCHOR, GRID_E, GRID_R, GRID_T

hypothesis, st = require("hypothesis", "test"), require("hypothesis.strategies", "test")
Strategy = Any


def _scale(low: float, high: float) -> Strategy:
    """Numbers spread evenly in their logarithm; the simplest is 1, or the bound nearest it."""
    powers = st.integers(math.ceil(math.log2(low)), math.floor(math.log2(high)) - 1)
    return st.builds(math.ldexp, st.just(1.0) | st.floats(1, 2), powers)


def _signed(sizes: Strategy) -> Strategy:
    return st.builds(math.copysign, sizes, st.sampled_from([1.0, -1.0]))


def curves(
    *,
    dtype: Any = "float64",
    q: float | Sequence[float] | None = None,
    anchor: str = "N_T",
    harvest: str = "after",
    domain: str = "whole",
    probability: bool = False,
    increasing: bool = False,
) -> Strategy:
    """`Light` curves whose parameters are exact in the dtype. E is often at or near q·r.

    `q` is one shape or several, and any from 1/4 to ∞ unless given. With `probability` the curve
    has a cross-entropy, and with `increasing` the margin losses. `curve.parameters` are the
    keywords of a port's functions.
    """
    shapes = (1, math.inf) if q is None else q
    declaration = Declaration(dtype, shapes, anchor=anchor, harvest=harvest, domain=domain)
    precision = declaration.precision
    qs = st.sampled_from(declaration.q)
    qs = qs | _scale(1 / 4, 1024) if q is None else qs

    @st.composite
    def drawn(draw: Any) -> Light:
        q = float(precision.round(draw(qs)))
        r, E, K, T, share = draw(_paper() if domain == "paper" else _whole(q, probability))
        numbers = precision.round([r, E, K, T, share * K, q]).tolist()
        try:
            names = ("r", "E", "K", "T", anchor, "q")
            curve = curve_with(harvest, **dict(zip(names, numbers, strict=True)))
        except InputError:  # rounding took it out of the domain
            hypothesis.reject()
        hypothesis.assume(not any(0 < abs(x) < precision.tiny for x in numbers))
        hypothesis.assume(domain != "whole" or ratio_is_in_range(curve, precision))
        hypothesis.assume(is_probability(curve) or not probability)
        hypothesis.assume(curve.increasing or not increasing)
        return curve

    return drawn()


def _paper() -> Strategy:
    return st.tuples(*map(st.sampled_from, (GRID_R, GRID_E, [1], GRID_T, GRID_ANCHOR)))


@st.composite
def _whole(draw: Any, q: float, probability: bool) -> tuple[float, ...]:
    """r, E, K, T, and the anchor as a share of K."""
    r = draw(_scale(1 / 64, 64))
    efforts = st.just(0.0) | _scale(1 / 1024, 8).map(lambda share: share * r)
    if q * r <= 256:
        gaps = st.just(0.0) | _signed(_scale(2.0**-30, 1 / 4))
        efforts |= gaps.map(lambda gap: q * r * (1 + gap))
    K = st.just(1.0) | _scale(1 / 256, 1 if probability else 256)
    T = st.just(0.0) | _signed(_scale(1 / 16, 32))
    shares = _scale(2.0**-20, 1) | _scale(2.0**-12, 1).map(lambda gap: 1 - gap)
    full = not probability and draw(st.integers(0, 9)) == 9
    return r, draw(efforts), draw(K), draw(T), max(draw(shares), full)


def inputs(
    curve: Light, *, dtype: Any = "float64", min_size: int = 1, max_size: int = 16
) -> Strategy:
    """Flat arrays of finite t in the dtype: at the curve's kink, on its bend and in its tails."""
    precision = Declaration(dtype).precision
    least = integer("min_size", min_size)
    most = integer("max_size", max_size, at_least=least)
    T, r = curve.T, curve.r
    exponents = _signed(_scale(2.0**-20, 2 * math.log(precision.max)))
    points = st.one_of(
        st.integers(-20, 20).map(float),
        st.sampled_from([0, 1, -1]).map(lambda k: T + k * float(precision.spacing(T or 1))),
        st.floats(-16, 16).map(lambda x: T + x / r),
        exponents.map(lambda x: T + x / r),
    )
    reach = exponent_limit(curve, precision) / (r + curve.E)

    def rounded(t: list[float]) -> Array:
        near = np.clip(t, max(T - reach, -precision.max), min(T + reach, precision.max))
        # Frameworks flush subnormals, which would move t across a kink at 0.
        return precision.round(np.where(np.abs(near) < precision.tiny, 0, near))

    return st.lists(points, min_size=least, max_size=most).map(rounded)


def datasets(
    *, n: int | None = None, max_rows: int = 40, separable: bool = False, dtype: Any = "float64"
) -> Strategy:
    """Pairs (X, y) with n features, or 1 to 5, and both of the labels 0 and 1.

    With `separable`, a plane through the origin parts the classes, as A's Theorem 1 assumes.
    """
    widths = st.integers(1, 5) if n is None else st.just(integer("n", n, at_least=1))
    lengths = st.integers(2, integer("max_rows", max_rows, at_least=2))
    precision = Declaration(dtype).precision

    @st.composite
    def drawn(draw: Any) -> tuple[Array, Array]:
        m, n = draw(lengths), draw(widths)
        X = draw(_matrices((m, n), 4))
        rest = draw(st.lists(st.integers(0, 1), min_size=m - 2, max_size=m - 2))
        y = np.array(draw(st.permutations([0, 1, *rest])))
        if separable:
            normal = draw(_matrices((n,), 1))
            normal = normal / np.linalg.norm(normal) if normal.any() else np.eye(n)[0]
            along = X @ normal
            X = X + np.outer((2 * y - 1) * (np.abs(along) + 1 / 2) - along, normal)
        return precision.round(X), y

    return drawn()


def networks(
    n: int,
    *,
    max_hidden_layers: int = 3,
    max_width: int = 6,
    bias: bool | None = None,
    dtype: Any = "float64",
) -> Strategy:
    """`Network`s on n features, exact in the dtype; with biases or without, unless `bias` says."""
    n, precision = integer("n", n, at_least=1), Declaration(dtype).precision
    width = st.integers(1, integer("max_width", max_width, at_least=1))
    hidden = st.lists(width, max_size=integer("max_hidden_layers", max_hidden_layers))

    @st.composite
    def drawn(draw: Any) -> Network:
        shapes = list(pairwise([n, *draw(hidden), 1]))
        weights = [precision.round(draw(_matrices(shape, 1))) for shape in shapes]
        if not (draw(st.booleans()) if bias is None else bias):
            return Network(weights)
        return Network(weights, [precision.round(draw(_matrices(s[1:], 1))) for s in shapes])

    return drawn()


def _matrices(shape: tuple[int, ...], bound: float) -> Strategy:
    arrays = require("hypothesis.extra.numpy", "test").arrays
    return arrays(np.int32, shape, elements=st.integers(-(2**20), 2**20)).map(
        lambda whole: whole * (bound / 2**20)
    )
