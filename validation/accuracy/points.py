"""The curves and times of the sweep: paper A's grid, then seeded draws from the whole domain."""

import itertools
import math

import numpy as np

import light_ref as lr
from light_ref.printed.experiments import GRID_ANCHOR, GRID_E, GRID_R, GRID_T

TIMES_PER_CURVE = 24


def grid():
    """Paper A's search grid, for V and G: 450 curves."""
    for q, r, E, T, N_T in itertools.product((1, math.inf), GRID_R, GRID_E, GRID_T, GRID_ANCHOR):
        yield lr.Light(r=r, E=E, T=T, N_T=N_T, q=q)


def draw(rng, extreme=False):
    """A curve from anywhere in the domain, with weight on the hard places."""

    def spread(low, high):
        return float(np.exp(rng.uniform(math.log(low), math.log(high))))

    def one_of(*options):
        return options[rng.integers(len(options))]

    q = one_of(1, 1, math.inf, math.inf, spread(0.01, 100), spread(0.1, 10), spread(100, 1e12))
    q = one_of(*[q] * 12, 0.01, 0.5, 2, 1e12)
    r = one_of(1.0, spread(0.1, 20), spread(0.1, 20), spread(1e-3, 1e3))
    critical = r * (q if q <= 100 else 1)  # where a = r − νE vanishes, or else E = r
    nearby = critical * (1 + one_of(-1, 1) * spread(2e-16, 0.1))
    E = one_of(0, critical, nearby, r * rng.random(), r * spread(1e-9, 1), r * spread(1, 200))
    K = one_of(1, 1, 1, rng.uniform(0.1, 1), spread(1e-6, 1e6))
    fraction = one_of(rng.uniform(0.05, 0.95), spread(1e-12, 1), 1 - spread(1e-15, 0.1))
    fraction = one_of(*[fraction] * 9, 0.5, 1e-12, 1)
    T = one_of(0, 0.1, rng.uniform(-3, 3), rng.uniform(-20, 20))
    if extreme:  # near the ends of float64
        scale = spread(1e-200, 1e200)
        r, E, T = r * scale, one_of(E * scale, E * scale * spread(1e-80, 1e3)), T / scale
        K, fraction = one_of(K, spread(1e-100, 1e300)), one_of(fraction, spread(1e-200, 1))
        q = one_of(q, q, spread(1e-6, 1e-2), spread(1e12, 1e300))
    shared = {"r": r, "E": E, "K": K, "T": T, "q": q}
    harvest = one_of("after", "after", "after", "always")
    kind = rng.random()
    if kind < 0.65:
        return lr.Light(N_T=K * fraction, harvest=harvest, **shared)
    if kind < 0.85:
        return lr.Light.from_initial(N_0=K * fraction, harvest=harvest, **shared)
    return lr.Definition1(N_T=K * fraction, epsilon=one_of(None, spread(1e-3, 2)), **shared)


def times(curve, rng):
    """The kink and its neighbours, the body on each time scale, and both tails out to overflow."""
    scales = [1 / curve.r, 1 / curve.r, 1 / (curve.r + curve.E), 1 / (curve.r + curve.nu * curve.E)]
    if a := abs(curve.r - curve.nu * curve.E):
        scales.append(1 / a)

    def offsets(count, low, high):
        sizes = np.exp(rng.uniform(math.log(low), math.log(high), count))
        return rng.choice([-1, 1, 1], count) * sizes * rng.choice(scales, count)

    origin = 0.0 if curve.anchor == "N_0" else curve.T
    return np.concatenate(
        [
            [curve.T, np.nextafter(curve.T, rng.choice([-np.inf, np.inf]))],
            curve.T + offsets(2, 1e-18, 0.01),
            curve.T + offsets(10, 0.01, 12),
            origin + offsets(3, 0.01, 12),
            curve.T + offsets(3, 12, 700),
            curve.T + offsets(2, 690, 760),
            curve.T + offsets(1, 760, 1e6),
            [rng.choice([-1, 1]) * rng.choice([10 ** rng.uniform(6, 308), 1e308])],
        ]
    )


def cases(count, seed=0, with_grid=True, extreme=0.08):
    """`count` curves, each with its times. A share of the drawn ones is `extreme`."""
    rng = np.random.default_rng(seed)
    drawn = (draw(rng, rng.random() < extreme) for _ in itertools.count())
    curves = itertools.chain(grid() if with_grid else (), drawn)
    return [(curve, times(curve, rng)) for curve in itertools.islice(curves, count)]
