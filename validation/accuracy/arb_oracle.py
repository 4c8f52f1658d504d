"""Every quantity in Arb's ball arithmetic (python-flint), by automatic differentiation.

Only ln N is written down. Each derivative comes from forward-mode differentiation, so none of
the library's hand-derived formulas is repeated here.
"""

from functools import lru_cache

import numpy as np
from flint import arb, ctx

import light_ref as lr
from light_ref.conformance.batch import curve_of, gradient_keys
from light_ref.conformance.oracles import Measured, inexact_inputs

ZERO, ONE = arb(0), arb(1)
NEGLIGIBLE = arb(2) ** -1150  # far below the smallest subnormal
MINUTE = arb(2) ** -(2**16)  # its square is lost at any precision used here
STEP = arb(2) ** -70  # relative, for the sensitivities
GOOD_BITS = 90  # leaves 20 bits in a difference over STEP


class Jet:
    """A ball with its derivatives in the named inputs."""

    __slots__ = ("d", "v")

    def __init__(self, v, d=None):
        self.v, self.d = v, d or {}

    def chain(self, v, slope):
        return Jet(v, {name: slope * x for name, x in self.d.items()})

    def __add__(self, other):
        d = dict(self.d)
        for name, x in other.d.items():
            d[name] = d[name] + x if name in d else x
        return Jet(self.v + other.v, d)

    def __neg__(self):
        return Jet(-self.v, {name: -x for name, x in self.d.items()})

    def __sub__(self, other):
        return self + -other

    def __mul__(self, other):
        return self.chain(self.v * other.v, other.v) + other.chain(ZERO, self.v)

    def __truediv__(self, other):
        inverse = 1 / other.v
        return self * other.chain(inverse, -inverse * inverse)

    def exp(self):
        v = self.v.exp()
        return self.chain(v, v)

    def log(self):
        return self.chain(self.v.log(), 1 / self.v)


def expm1(x):
    return x if abs(x) < MINUTE else x.expm1()


def log1p(x):
    return x if abs(x) < MINUTE else x.log1p()


def expm1_over(k, y):
    """(e^(ky) − 1)/k, and its limit at k = 0."""
    if k.v.contains(0):
        return y + k * y * y * Jet(ONE / 2)
    x = k * y
    return x.chain(expm1(x.v), x.v.exp()) / k


def log1p_over(k, y):
    """ln(1 + ky)/k, and its limit at k = 0."""
    if k.v.contains(0):
        return y - k * y * y * Jet(ONE / 2)
    x = k * y
    return x.chain(log1p(x.v), 1 / (1 + x.v)) / k


def solution(curve, x, harvesting):
    """ln N and N'/N as jets, and ln(N(∞)/N), at the inputs `x`. None past the pole."""
    t, r, E, K, T, nu = (x[name] for name in ("t", "r", "E", "K", "T", "nu"))
    height = x[curve.anchor] / K if x[curve.anchor].v != K.v else one(x[curve.anchor] / K)
    if isinstance(curve, lr.Definition1):  # A eq. 9
        ln_q, decay = expm1_over(nu, height.log()), (-r * (t - T)).exp()
        transient = (ln_q + E / r) * decay
        if "epsilon" in x:
            return (x["epsilon"] * K).log() + transient, -r * transient, -transient.v
        log = K.log() + ln_q * decay + E * expm1_over(r, T - t)
        return log, -r * transient, -transient.v
    w = expm1_over(nu, -height.log())
    start = T
    if curve.anchor == "N_0":
        start = T if harvesting else Jet(ZERO)
        w = w * (-r * start).exp()
    rate = E if harvesting else Jet(ZERO)
    a = r - nu * rate
    decay = (-a * (t - start)).exp()
    pull = (a * w - rate) * decay  # −w'
    w = w * decay + rate * expm1_over(-a, t - start)
    u = Jet(ONE) + nu * w
    if u.v < 0:
        return None
    final_a = r.v - nu.v * E.v
    gap = pull.v / a.v if harvesting else w.v - E.v / final_a
    deficit = log1p_over(Jet(nu.v), Jet(gap * final_a / r.v)).v
    return K.log() - log1p_over(nu, w), pull / u, deficit


def one(jet):
    return Jet(ONE, jet.d)


def quantities(curve, inputs, harvesting):
    """Each quantity at one point, by the names of `exact`; a loss's also by class and label."""
    x = {name: Jet(v, {name: ONE}) for name, v in inputs.items()}
    solved = solution(curve, x, harvesting)
    if solved is None:
        return {}
    log, rate, deficit = solved
    # Far out, Arb's exp gives a loose ball; but any product with N is then out of range anyway.
    far = abs(log.v) > 2**60
    N = (log.v if not far else arb(2**60)).exp() if not log.v < -(2**60) else ZERO
    complement = 1 - N if far else -expm1(log.v)
    found = {
        "value": N,
        "log": log.v,
        "log_derivative": rate.v,
        "derivative": N * log.d["t"],
        "second_derivative": N * (log.d["t"] * rate.v + rate.d["t"]),
        **{f"gradient.{key}": N * log.d.get(key, ZERO) for key in gradient_keys(curve)},
    }
    if not complement < 0:
        log_complement = (-N).log1p() if N < 0.5 else complement.log()
        found["log_complement"] = log_complement if not complement.is_zero() else arb("-inf")
    if complement > 0 or not (complement <= 0):
        found["CrossEntropy", "loss", 1] = -log.v
        found["CrossEntropy", "loss", 0] = -log_complement
        found["CrossEntropy", "loss_derivative", 1] = -rate.v
        found["CrossEntropy", "loss_derivative", 0] = rate.v * N / complement
    if curve.increasing:  # with y = 1; the other label only mirrors z
        limit = (log.v + deficit).exp() if deficit < 1 else arb(final_value(curve, inputs))
        found["LogMargin", "loss", 1] = deficit
        found["LogMargin", "loss_derivative", 1] = -rate.v
        found["Deficit", "loss", 1] = -limit * expm1(-deficit) if deficit < 2**60 else limit
        found["Deficit", "loss_derivative", 1] = -N * rate.v
    return found


def final_value(curve, x):
    if "epsilon" in x:
        return x["epsilon"] * x["K"]
    nu = ZERO if isinstance(curve, lr.Definition1) else x["nu"]
    return x["K"] * log1p_over(Jet(nu), Jet(-x["E"] / x["r"])).v.exp()


def settled(curve, t, moved=None, bits=256):
    """`quantities`, at a precision that makes every ball tight; `moved` names an input to nudge."""
    harvesting = t >= curve.T or getattr(curve, "harvest", "always") == "always"
    while bits <= 2**15:
        with ctx.workprec(bits):
            inputs = {name: arb(v) for name, v in curve.parameters.items() if name != "q"}
            inputs |= {"t": arb(t), "nu": ZERO if curve.q == np.inf else 1 / arb(curve.q)}
            if getattr(curve, "epsilon", None) is not None:
                inputs["epsilon"] = arb(curve.epsilon)
            if moved:
                inputs[moved] *= 1 + STEP if moved != curve.anchor else 1 - STEP
            found = quantities(curve, inputs, harvesting)
        if all(map(tight, found.values())):
            return found, bits
        bits *= 2
    loose = [name for name, ball in found.items() if not tight(ball)]
    raise ArithmeticError(f"Arb does not settle {loose} of {curve} at {t!r}")


def tight(ball):
    return ball.rel_accuracy_bits() >= GOOD_BITS or ball.rad() < NEGLIGIBLE


@lru_cache(maxsize=256)
def measure(curve, t):
    """name → (f, |f| + Σ |x ∂f/∂x|) at one point. A quantity that is NaN there is left out."""
    found, bits = settled(curve, t)
    nudged = [settled(curve, t, name, bits)[0] for name in ["t", *inexact_inputs(curve)]]
    with ctx.workprec(256):
        return {
            name: (f, abs(f) + sum(abs(other.get(name, f) - f) for other in nudged) / STEP)
            for name, f in found.items()
        }


def to_float(ball):
    middle = ball.mid()
    if not abs(middle) < 2**1024:
        return np.inf if middle > 0 else -np.inf
    return float(middle) if abs(middle) > NEGLIGIBLE else 0.0


def oracle(quantity, batch, eps):
    """Arb as an oracle for `light_ref.conformance.rule.reference`."""
    truth, residual, unit = np.full((3, *batch.t.shape), np.nan)
    for at, time in np.ndenumerate(batch.t):
        subject, key = batch.subjects[at[0]], quantity
        if batch.y is not None:
            key = type(subject).__name__, quantity, int(batch.y[at])
        if found := measure(curve_of(subject), float(time)).get(key):
            f, size = found
            truth[at] = to_float(f)
            if np.isfinite(truth[at]):
                with ctx.workprec(256):
                    residual[at], unit[at] = to_float(f - truth[at]), to_float(eps * size)
    return Measured(truth, np.nan_to_num(residual), unit)
