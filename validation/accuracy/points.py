"""The curves and times of the sweep: paper A's grid, then seeded draws from the whole domain."""

import itertools
import math

import numpy as np

import light_ref as lr
from light_ref.printed.experiments import GRID_ANCHOR, GRID_E, GRID_R, GRID_T

LONGEST_GROWTH = 0.99e12  # `from_initial` takes (r + E/q)·|T| up to 1e12


class Dice:
    def __init__(self, rng):
        self.rng = rng

    def spread(self, low, high):
        """Uniform in the logarithm."""
        return math.exp(self.rng.uniform(math.log(low), math.log(high)))

    def one_of(self, *options):
        return options[self.rng.integers(len(options))]

    def q(self, extreme):
        spread, one_of = self.spread, self.one_of
        q = one_of(1, 1, math.inf, math.inf, spread(0.01, 100), spread(0.1, 10), spread(100, 1e12))
        q = one_of(*[q] * 12, 0.01, 0.5, 2, 1e12)
        return one_of(q, q, spread(1e-9, 1e-2), spread(1e12, 1e300)) if extreme else q

    def r(self):
        return self.one_of(1.0, self.spread(0.1, 20), self.spread(0.1, 20), self.spread(1e-3, 1e3))

    def capacity_and_fraction(self, extreme):
        """K, and the anchor over K."""
        spread, one_of, uniform = self.spread, self.one_of, self.rng.uniform
        K = one_of(1, 1, 1, uniform(0.1, 1), spread(1e-6, 1e6))
        fraction = one_of(uniform(0.05, 0.95), spread(1e-12, 1), 1 - spread(1e-15, 0.1))
        fraction = one_of(*[fraction] * 9, 0.5, 1e-12, 1)
        if extreme:
            return one_of(K, spread(1e-100, 1e300)), one_of(fraction, spread(1e-200, 1))
        return K, fraction


def grid():
    """Paper A's search grid, for V and G: 450 curves."""
    for q, r, E, T, N_T in itertools.product((1, math.inf), GRID_R, GRID_E, GRID_T, GRID_ANCHOR):
        yield lr.Light(r=r, E=E, T=T, N_T=N_T, q=q)


def draw(rng, extreme=False):
    """One of paper A's curves, with weight on the hard places. `extreme` nears float64's ends."""
    dice = Dice(rng)
    spread, one_of = dice.spread, dice.one_of
    q, r, (K, fraction) = dice.q(extreme), dice.r(), dice.capacity_and_fraction(extreme)
    critical = r * (q if q <= 100 else 1)  # where a = r − νE vanishes, or else E = r
    nearby = critical * (1 + one_of(-1, 1) * spread(2e-16, 0.1))
    E = one_of(0, critical, nearby, r * rng.random(), r * spread(1e-9, 1), r * spread(1, 200))
    E = one_of(*[E] * 5, r * spread(0.3, 10))
    far = one_of(-1, 1) * one_of(spread(20, 2000), spread(20, 1e12)) / r
    T = one_of(0, 0.1, rng.uniform(-3, 3), rng.uniform(-20, 20), far)
    if extreme:
        scale = one_of(1, spread(1e-200, 1e200), spread(1e-200, 1e200))
        r, E, T = r * scale, E * scale * one_of(1, spread(1e-80, 1e3), spread(1, 1e100)), T / scale
    shared = {"r": r, "E": E, "K": K, "q": q}
    harvest, kind = one_of("after", "after", "after", "always"), rng.random()
    if kind < 0.5:
        return lr.Light(T=T, N_T=K * fraction, harvest=harvest, **shared)
    if kind < 0.8 and math.isfinite(r + E / q):
        T = math.copysign(min(abs(T), LONGEST_GROWTH / (r + E / q)), T)
        return lr.Light.from_initial(T=T, N_0=K * fraction, harvest=harvest, **shared)
    return lr.Definition1(T=T, N_T=K * fraction, epsilon=one_of(None, spread(1e-3, 2)), **shared)


def draw_generalized(rng, extreme=False):
    """One of paper B's curves. Many have an r at which the map can be composed."""
    dice = Dice(rng)
    nu, (b, fraction) = 1 / dice.q(extreme), dice.capacity_and_fraction(extreme)
    limit = (1 + nu) * math.exp(math.log1p(nu) / nu) if nu else math.e
    r = dice.one_of(dice.r(), limit * rng.uniform(0.1, 1), limit * (1 - dice.spread(1e-15, 0.1)))
    r *= dice.one_of(1, dice.spread(1e-200, 1e200)) if extreme else 1
    a = b * dice.one_of(0, 0, rng.random(), dice.spread(1e-20, 1), 1 - dice.spread(1e-12, 0.1))
    P_0 = min(max(a + (b - a) * fraction, math.nextafter(a, b)), b)
    return lr.GeneralizedLogistic(r=r, a=a, b=b, P_0=P_0, nu=nu)


def times(curve, rng):
    """The kink and its neighbours, the body on each time scale, and both tails out to overflow."""
    r, nu, E, T = curve.r, curve.nu, getattr(curve, "E", 0.0), getattr(curve, "T", 0.0)
    rates = r, r, r + E, r + nu * E, abs(r - nu * E)
    scales = [1 / rate for rate in rates if 1e-300 < rate < math.inf]

    def offsets(count, low, high):
        sizes = np.exp(rng.uniform(math.log(low), math.log(high), count))
        return rng.choice([-1, 1, 1], count) * sizes * rng.choice(scales, count)

    origin = 0.0 if getattr(curve, "N_0", None) else T  # where the anchor stands
    return np.concatenate(
        [
            [T, np.nextafter(T, rng.choice([-np.inf, np.inf]))],
            T + offsets(2, 1e-18, 0.01),
            T + offsets(8, 0.01, 12),
            origin + offsets(3, 0.01, 12),
            [0.0, T * rng.random()] if origin != T else T + offsets(2, 0.01, 12),
            T + offsets(3, 12, 700),
            T + offsets(2, 690, 760),
            T + offsets(1, 760, 1e6),
            [rng.choice([-1, 1]) * rng.choice([10 ** rng.uniform(6, 308), 1e308])],
        ]
    )


def rate_times(curve, rng):
    """Times for g(t): any size, beside W's branch point, and where g − T and ln t − E/r cancel."""
    with np.errstate(all="ignore"):
        L, s = np.log(np.float64(getattr(curve, curve.anchor)) / curve.K), curve.E / curve.r
        L *= np.exp(-curve.r * curve.T) if curve.anchor == "N_0" else 1
        L = curve.q * np.expm1(L / curve.q) if curve.q < math.inf else L
        places = np.array([*[abs(L + s) * np.exp(1 + s)] * 4, np.exp(-L), np.exp(-L), np.exp(s)])
        beside = 1 + rng.choice([-1, 1, 1], 7) * 10 ** rng.uniform(-16, 1, 7)
        t = np.r_[10 ** rng.uniform(-323, 308, 2), 10 ** rng.uniform(-2, 4, 3), places * beside]
    return np.where((t > 0) & (t < math.inf), t, 10 ** rng.uniform(-2, 20, t.size))


def cases(count, seed=0, with_grid=True, extreme=0.1, generalized=0.0):
    """`count` curves, each with its times. Shares of the drawn are `extreme` and `generalized`."""
    rng = np.random.default_rng(seed)
    drawn = (
        (draw_generalized if rng.random() < generalized else draw)(rng, rng.random() < extreme)
        for _ in itertools.count()
    )
    curves = itertools.chain(grid() if with_grid else (), drawn)
    return [(curve, times(curve, rng)) for curve in itertools.islice(curves, count)]
