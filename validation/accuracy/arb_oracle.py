"""Every quantity in Arb's ball arithmetic, by automatic differentiation.

Of a curve, only ln N and N′/N are written down, and of a loss only its definition and its slope.
So none of the library's hand-derived formulas is repeated here. A quantity's key is its name in
`exact`, such as "log" or "gradient.r"; a loss's key is (loss, name, label).
"""

import math
from functools import cached_property

from flint import arb, ctx

import light_ref as lr

from . import quantities
from .jet import FAR, ONE, SEEDS, ZERO, Jet, expm1_over, log1p_over

PRECISIONS = 256, 640, 1536, 4096, 16384  # bits, tried in turn
NEGLIGIBLE = arb(2) ** -1150  # far below the smallest subnormal
STEP = arb(2) ** -70  # relative, for the sensitivities
GOOD_BITS = 90  # leaves 20 bits in a difference over STEP


class Solution:
    """One curve at one t, at the working precision. `moved` names an input to nudge by STEP."""

    def __init__(self, curve, t, moved=None):
        self.curve, self.names = curve, ("t", *quantities.gradient_keys(curve))
        given = {name: arb(getattr(curve, name)) for name in self.names[1:]} | {"t": arb(t)}
        if "K" in given:
            given["nu"] = arb(0) if curve.q == math.inf else 1 / arb(curve.q)
        if moved:  # the anchor goes down, and so stays below K
            given[moved] *= 1 - STEP if moved in ("N_T", "N_0", "P_0") else 1 + STEP
        self.x = x = {name: Jet(given[name], SEEDS[i]) for i, name in enumerate(self.names)}
        self.t, self.r, self.nu = x["t"], x["r"], x["nu"]
        if isinstance(curve, lr.GeneralizedLogistic):  # P − a is an unharvested curve (B eq. 4)
            self.E, self.K, self.T, self.harvesting = ZERO, x["b"] - x["a"], ZERO, False
            self.L = ((x["b"] - x["P_0"]) / (x["P_0"] - x["a"])).log1p()
        else:
            self.E, self.K, self.T, anchor = x["E"], x["K"], x["T"], x[curve.anchor]
            self.harvesting = t >= curve.T or getattr(curve, "harvest", "always") == "always"
            self.L = ((self.K - anchor) / anchor).log1p()  # ln(K/anchor)

    @cached_property
    def w_T(self):
        """w = ln_ν(K/N) at T. Definition 1 has −ln_ν(N_T/K) in its place."""
        if isinstance(self.curve, lr.Definition1):
            return -expm1_over(self.nu, -self.L)
        w = expm1_over(self.nu, self.L)
        return w * (-self.r * self.T).exp() if "N_0" in self.x else w

    @cached_property
    def growth(self):
        """ln(N/K) and N′/N. None past the pole."""
        r, nu, tau = self.r, self.nu, self.t - self.T
        if isinstance(self.curve, lr.Definition1):  # A eq. 9
            decay = (-r * tau).exp()
            transient = (self.E / r - self.w_T) * decay
            if "epsilon" in self.x:
                return self.x["epsilon"].log() + transient, -r * transient
            return self.E * expm1_over(r, -tau) - self.w_T * decay, -r * transient
        # A eqs. 5 and 7 are linear in w = ((K/N)^ν − 1)/ν:  w′ = E − a w.
        E = self.E if self.harvesting else ZERO
        a = r - nu * E
        decay = (-a * tau).exp()
        if "N_0" in self.x:  # one exponential, or the partials in T of two would have to cancel
            free = expm1_over(nu, self.L) * (nu * E * tau - r * self.t).exp()
            fall = a * free - E * decay
        else:
            free, fall = self.w_T * decay, (a * self.w_T - E) * decay
        w = free + E * expm1_over(-a, tau)
        u = ONE + nu * w
        return None if u.v < 0 else (-log1p_over(nu, w), fall / u)

    @cached_property
    def curve_jets(self):
        """N, ln N and N′/N. For paper B's curve, N is P."""
        log, rate = self.K.log() + self.growth[0], self.growth[1]
        N, a = log.saturating_exp(), self.x.get("a")
        if a is None:
            return N, log, rate
        b = self.x["b"]
        if self.growth[0].v > -1:  # as a shortfall from b, which may be minute
            shortfall = self.K * self.growth[0].expm1() / b
            return a + N, b.log() + shortfall.log1p(), rate * self.share
        if a.v > N.v:
            return a + N, a.log() + (N / a).log1p(), rate * self.share
        # Where 1/N is a stand-in, it must still outweigh the other term of ∂ln P/∂a.
        inverse = (-log).saturating_exp() * (Jet(1 + log.v * log.v) if log.v < -FAR else ONE)
        return a + N, log + (a * inverse).log1p(), rate * self.share

    @cached_property
    def share(self):
        """(P − a)/P"""
        a, rise = self.x["a"], self.K * self.growth[0].saturating_exp()
        return ONE if a.v.is_zero() else rise / (a + rise)

    @cached_property
    def complement(self):
        """1 − N and its logarithm. None where N > 1."""
        N, log, _ = self.curve_jets
        if log.v > 0:
            return None
        if N.v < 0.5:
            return ONE - N, (-N).log1p()
        rest = -log.expm1()
        return rest, Jet(arb("-inf")) if rest.v.is_zero() else rest.log()

    def log_equilibrium(self, E):
        """ln N(∞) under the harvesting rate E. None if the population dies out."""
        if "b" in self.x:
            return self.x["b"].log()
        if "epsilon" in self.x:
            return (self.x["epsilon"] * self.K).log()
        nu = ZERO if isinstance(self.curve, lr.Definition1) else self.nu
        return self.K.log() + log1p_over(nu, -E / self.r) if (self.r - nu * E).v > 0 else None

    def equilibrium(self, E):
        log = self.log_equilibrium(E)
        return ZERO if log is None else log.saturating_exp()

    def of_parameters(self):
        best = self.r / (ONE + self.nu)
        N, peak = self.equilibrium(self.E).v, self.equilibrium(best).v
        yields = {"msy.E": best.v, "msy.N": peak, "msy.H": best.v * peak}
        return {"limit": N, "equilibrium": N, "sustainable_yield": self.E.v * N} | yields

    def convergence_rate(self):
        """g(t) = T + (ln t − E/r + W₀(c e^(E/r)/t))/r, with c = E/r − w_T."""
        t, s = self.t.v, (self.E / self.r).v
        z = (s - self.w_T.v) * s.exp() / t
        if z < -arb(-1).exp():
            return {}
        return {"convergence_rate": self.T.v + (t.log() - s + z.lambertw()) / self.r.v}

    def edge(self, of_rate):
        """The t of W's branch point, or else of the pole. None if there is none."""
        if of_rate:
            c = self.E / self.r - self.w_T
            return -c * (ONE + self.E / self.r).exp() if c.v < 0 else None
        if getattr(self.curve, "harvest", None) != "always" or self.nu.v.is_zero():
            return None
        a, y = self.r - self.nu * self.E, -(ONE + self.nu * self.w_T) / self.r
        return self.T + log1p_over(a, y) if (a * y).v > -1 else None

    def of_t(self):
        N, log, rate = self.curve_jets
        found = {"value": N.v, "log": log.v, "log_derivative": rate.v, "derivative": N.d[0, 0]}
        if "a" in self.x:  # P′ is that of P − a, also where P′/P is not
            slope = self.K * self.growth[0].saturating_exp() * self.growth[1]
        else:
            slope = N * rate
        found["second_derivative"] = slope.d[0, 0]
        if self.complement:
            found["log_complement"] = self.complement[1].v
        return found | self.partials("gradient", N)

    def loss(self, name, y):
        """A loss and its slope. A margin loss has y = 1, since the other label only mirrors z."""
        N, log, rate = self.curve_jets
        if name == "CrossEntropy":
            if y == 1:
                return -log, -rate
            return -self.complement[1], rate * N / self.complement[0]
        if name == "Deficit":
            return self.equilibrium(self.E) - N, -N * rate
        if name == "Excess":
            return N - self.equilibrium(self.E), N * rate
        # B eq. 11 has M^k(u)/u, the product of the growth per capita at each fold.
        log_u, per_capita = self.growth
        for _ in range(quantities.FOLDS.get(name, 1) - 1):
            log_u = log_u + per_capita.log()
            per_capita = -self.r * expm1_over(self.nu, log_u)
            rate = rate * per_capita
        return self.log_equilibrium(self.E) - log, -rate

    def of_loss(self, name, y):
        if name == "CrossEntropy" and not self.complement:
            return {}
        value, slope = self.loss(name, y)
        found = {"loss": value.v, "loss_derivative": slope.v}
        found |= {"loss_second_derivative": slope.d[0, 0]} | self.partials("loss_gradient", value)
        return {(name, quantity, y): ball for quantity, ball in found.items()}

    def partials(self, prefix, jet):
        entries = zip(self.names[1:], jet.d.entries()[1:], strict=False)
        return {f"{prefix}.{name}": ball for name, ball in entries}

    def evaluate(self, keys):
        """A ball for each key. One that is NaN here is left out."""
        found, losses = {}, {(key[0], key[2]) for key in keys if isinstance(key, tuple)}
        others = {key for key in keys if isinstance(key, str)}
        if "convergence_rate" in others:
            found |= self.convergence_rate()
        if others & set(quantities.OF_PARAMETERS):
            found |= self.of_parameters()
        if others - {"convergence_rate", *quantities.OF_PARAMETERS} and self.growth:
            found |= self.of_t()
        for name, y in losses:
            found |= self.of_loss(name, y) if self.growth else {}
        return {key: found[key] for key in keys if key in found}


def tight(ball):
    return (
        ball.rel_accuracy_bits() >= GOOD_BITS
        or ball.rad() < NEGLIGIBLE
        or (ball.rel_accuracy_bits() > 2 and abs(ball) * NEGLIGIBLE > 1)
    )


def settled(curve, t, keys=None, moved=None, least=0):
    """key → ball, and the bits that made every ball tight. Past the last precision some are not."""
    keys = quantities.of_t(curve) if keys is None else keys
    for bits in (bits for bits in PRECISIONS if bits >= least):
        with ctx.workprec(bits):
            found = Solution(curve, t, moved).evaluate(keys)
        if all(map(tight, found.values())):
            break
    return found, bits


def inexact_inputs(curve):
    """The inputs in the error rule's sum: all but the exact constants, and those that are 0."""
    names = quantities.gradient_keys(curve)
    top, anchor = ("b", "P_0") if "b" in names else ("K", curve.anchor)
    constants = {top} if getattr(curve, top) == 1 else set()
    constants |= {top, anchor} if getattr(curve, anchor) == getattr(curve, top) else set()
    constants |= {"nu"} if curve.nu == 1 else set()
    return ["t", *(name for name in names if getattr(curve, name) and name not in constants)]


def measure(curve, t, keys=None, inputs=None):
    """key → (f, |f| + Σ |x ∂f/∂x|), summed over `inputs`. Both are NaN if Arb cannot tell."""
    found, bits = settled(curve, t, keys)
    loose = {key for key, ball in found.items() if not tight(ball)}
    keys = [key for key in found if key not in loose]
    change = dict.fromkeys(keys, arb(0))
    for name in inexact_inputs(curve) if inputs is None else inputs:
        nudged, _ = settled(curve, t, keys, name, PRECISIONS[1] if loose else bits)
        with ctx.workprec(PRECISIONS[0]):
            for key, ball in nudged.items():
                change[key] += abs(ball - found[key])
        loose.update(key for key, ball in nudged.items() if not tight(ball))
    with ctx.workprec(PRECISIONS[0]):
        measured = {key: (found[key], abs(found[key]) + change[key] / STEP) for key in keys}
    return measured | dict.fromkeys(loose, (arb("nan"), arb("nan")))


def edge(curve, of_rate):
    """The t of the pole or the branch point, and its |t| + Σ |x ∂t/∂x|. None if there is none."""
    with ctx.workprec(PRECISIONS[-2]):
        solution = Solution(curve, 0.0)
        if (place := solution.edge(of_rate)) is None:
            return None
        partials = dict(zip(solution.names, place.d.entries(), strict=False))
        terms = (abs(solution.x[name].v * partials[name]) for name in inexact_inputs(curve))
        return place.v, abs(place.v) + sum(terms)
