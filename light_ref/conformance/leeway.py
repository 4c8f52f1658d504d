"""What the error rule grants a port, and not this library. See docs/error-rule.md."""

from dataclasses import replace

import numpy as np

from ..arguments import Floats
from .batch import Batch, gradient_keys
from .declaration import Declaration
from .rule import Reference


def with_leeway(
    rule: Reference, function: str, batch: Batch, declaration: Declaration
) -> Reference:
    eps, size, log_K = declaration.precision.eps, np.abs(rule.truth), np.log(batch.column("K"))
    with np.errstate(all="ignore"):
        depth = np.abs(batch.log_N - log_K)
        # Going through exp(ln N) costs |ln N|/2. The sum has all of it but the anchor's part.
        terms = size * (np.minimum(depth, _anchor_depth(batch)) + np.abs(log_K)) / 2
        if function == "cross_entropy_derivative":  # as exp(ln N′ − ln N), a difference of two aτ
            terms += size * _exponent(batch) / 4
        if function == "parameter_gradient":
            terms[gradient_keys(batch.curves[0]).index("nu")] += _terms_in_nu(batch, depth)
        if declaration.gradients == "autodiff":
            terms += chain_rule(function, batch, eps)
            rule = replace(rule, floor=_flushed_terms(function, batch, rule))
        if declaration.clip and batch.y is not None:
            rounding = _rounded_probability(batch, declaration)
            terms += rounding if function == "cross_entropy" else rounding * size
        leeway = eps * np.where(np.isfinite(terms), terms, 0)
        return _out_of_range(replace(rule, leeway=leeway), batch, depth)


def _anchor_depth(batch: Batch) -> Floats:
    return np.log(batch.column("K")) - np.log(batch.column(batch.curves[0].anchor))


def _exponent(batch: Batch) -> Floats:
    """|aτ|"""
    r, E, T, nu = map(batch.column, ("r", "E", "T", "nu"))
    harvested = (batch.t >= T) | (batch.curves[0].harvest == "always")
    return np.abs((r - nu * E * harvested) * (batch.t - T))


def _terms_in_nu(batch: Batch, depth: Floats) -> Floats:
    """∂ln N/∂ν is a difference in every closed form: log1p(νw)/ν² less (w/ν + ∂w/∂ν)/(1 + νw)."""
    q, E, r = map(batch.column, "qEr")
    return np.exp(batch.log_N) * depth * (np.minimum(q, 16) + _anchor_depth(batch) + depth + E / r)


def chain_rule(function: str, batch: Batch, eps: float) -> Floats:
    """The sizes of the terms that autodiff adds up, which may cancel."""
    (r, E, K, T), N, anchor = map(batch.column, "rEKT"), np.exp(batch.log_N), batch.curves[0].anchor
    if function == "derivative":
        return N * (r + E)
    if function == "cross_entropy_derivative":  # once 1 − N is below eps, all of the slope is lost
        return (r + E) * np.where(batch.y == 1, 1, N / np.maximum(1 - N, eps))
    if function != "parameter_gradient":
        return np.zeros_like(N)
    span = np.abs(batch.t - T) + np.abs(T) * (anchor == "N_0")
    terms = {
        "r": span * (1 + E / r),
        "E": span * (1 + E / r),
        "K": 2 / K,
        "T": r + E,
        "nu": (1 + _anchor_depth(batch)) * (1 + E * span),
        anchor: 1 / batch.column(anchor),
    }
    return np.array([N * terms[key] for key in gradient_keys(batch.curves[0])])


def _flushed_terms(function: str, batch: Batch, rule: Reference) -> Floats:
    """The floor under autodiff, where each term may be flushed on its own."""
    if function in ("value", "cross_entropy"):
        return rule.floor
    tiny, K = rule.precision.tiny, batch.column("K")
    if function != "parameter_gradient" or rule.precision.name == "float16":
        return 4 * rule.floor
    # Reverse mode goes on to multiply a flushed term by τ, K, 1/K or K/N_T. In float16, which
    # underflows gradually, such a floor would hide ordinary results.
    factor = 2**12 * np.maximum(K, 1 / K) * np.exp(_anchor_depth(batch))
    return np.maximum(4 * rule.floor, np.minimum(factor * tiny, np.sqrt(tiny)))


def _rounded_probability(batch: Batch, declaration: Declaration) -> Floats:
    """A port that clips holds N in the dtype: its loss inherits the rounding of N and 1 − N."""
    clip, precision = declaration.clip, declaration.precision
    held = np.clip(np.exp(batch.log_N), clip, 1 - max(clip, precision.eps / 2))
    return np.where(batch.y == 1, np.maximum(1, precision.tiny / held), 1 / (1 - held))


def _out_of_range(rule: Reference, batch: Batch, depth: Floats) -> Reference:
    """An exponential may leave the dtype's range just before a factor would bring it back."""
    precision, size = rule.precision, np.abs(rule.truth)
    K, nu, exponent = batch.column("K"), batch.column("nu"), _exponent(batch)
    exposed = np.maximum(exponent, depth * np.maximum(nu, 1)) > -np.log(4 * precision.tiny)
    exposed |= depth < 4 * precision.tiny

    factor = 2**12 * np.maximum(K, 1) * np.exp((1 + nu) * _anchor_depth(batch))
    flushed = exposed & (size <= np.minimum(factor * precision.tiny, np.sqrt(precision.tiny)))
    overflowed = exposed & (size >= precision.max / min(2**16, precision.max**0.25))
    overflowed &= rule.other == rule.truth  # a jump keeps its own far side
    return replace(
        rule,
        floor=np.where(flushed, np.maximum(rule.floor, precision.tiny + size), rule.floor),
        other=np.where(overflowed, rule.truth * np.inf, rule.other),
        to_jump=np.where(overflowed, 0, rule.to_jump),
    )
