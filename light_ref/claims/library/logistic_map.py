"""Paper B's map at every ν, and the library's functions of it."""

from mpmath import mp, mpf

from ... import curves
from ..claim import Cases, Topic
from ..evidence import equal, less
from ..truth.iteration import Map, doubling, invariant_rate
from .twins import FLOAT64, Twin, twin_claims

MAP = Topic("library", "The logistic map")


@MAP.claim("model.map.fixed-points", "the map, every ν", route="root finding", proof="fixed_points")
def every_fixed_point() -> Cases:
    """For r ≤ ν the only fixed point is 0. For r > ν there is also (1 − ν/r)^(1/ν), with the
    multiplier 1 + ν − r, so it attracts nearby orbits for r < 2 + ν.
    """
    for nu in (0, 0.5, 1, 3):
        step = Map(nu + 1.5, nu)
        (u,), r = step.fixed_points(), mpf(step.r)
        yield equal(f"{step}", (1 - nu / r) ** (1 / mpf(nu)) if nu else mp.exp(-1 / r), u)
        yield equal(f"{step}: the multiplier", 1 + nu - r, step.multiplier(u))
    for step in (Map(0.25, 0.5), Map(0.5, 0.5)):
        yield equal(f"{step}: positive fixed points", 0, len(step.fixed_points()), scale=1)


@MAP.claim("model.map.range", "the map, every ν", route="optimisation", proof="map_range")
def invariant_range() -> Cases:
    """It keeps [0, 1] to itself for r ≤ (1 + ν)^(1+1/ν), which is e at ν = 0 and 4 at ν = 1."""
    yield equal("ν = 0", mp.e, invariant_rate(0))
    for nu in (0.01, 0.5, 1, 2, 10):
        yield equal(f"ν = {nu}", (1 + mpf(nu)) ** (1 + 1 / mpf(nu)), invariant_rate(nu))


@MAP.claim("model.map.cascade", "the map, ν = 1", route="root finding")
def cascade() -> Cases:
    """The period goes on doubling, and each gap in r is shorter than the last by a factor that
    approaches Feigenbaum's 4.669.
    """
    rates = [doubling(1, period, r) for period, r in ((4, 3.543), (8, 3.5642), (16, 3.5687))]
    ratio = (rates[1] - rates[0]) / (rates[2] - rates[1])
    yield less("periods 4, 8 and 16: the factor's distance from 4.669", abs(ratio - 4.669), 0.002)


@twin_claims(MAP, "logistic_map", route="iteration")
def logistic_map(twin: Twin) -> Cases:
    """`logistic_map` is the right side of B eq. 4 on [0, 1], composed k times."""
    for step in (Map(3.75), Map(2.5, 0), Map(2.5, 1e-9), Map(3.25, 0.5), Map(5, 3)):
        for k in (1, 4):
            got = twin("logistic_map", 0.3, step.r, step.nu, k)
            yield twin.equal(f"{step}, k = {k}", got, step(0.3, k))


@MAP.claim("float64.invariant_limit", "the library", route="optimisation")
def invariant_limit() -> Cases:
    """`invariant_limit` is the rate at which the map's peak reaches 1."""
    for nu in (0, 1e-9, 0.5, 1, 10):
        yield FLOAT64.equal(f"ν = {nu}", curves.invariant_limit(nu), invariant_rate(nu))


@MAP.claim("float64.fixed_points", "the library", route="root finding")
def fixed_points() -> Cases:
    """`fixed_points` gives each u with M(u) = u, its multiplier, and whether it attracts."""
    for step in (Map(0.5), Map(1.5), Map(2.5), Map(3.5), Map(1.5, 0), Map(3, 0.5), Map(4.5, 3)):
        (zero, *got), found = curves.fixed_points(step.r, step.nu), step.fixed_points()
        yield equal(f"{step}: positive ones", len(got), len(found))
        tiny = mp.eps**4
        if step.nu:
            yield FLOAT64.equal(f"{step}: the multiplier at 0", zero.multiplier, step(tiny) / tiny)
        yield equal(f"{step}: 0 attracts (1) or not (0)", int(zero.stable), int(step(tiny) < tiny))
        for point, u in zip(got, found, strict=False):
            multiplier = step.multiplier(u)
            yield FLOAT64.equal(f"{step}: u", point.u, u)
            yield FLOAT64.equal(f"{step}: its multiplier", point.multiplier, multiplier)
            yield equal(f"{step}: it attracts", int(point.stable), int(abs(multiplier) < 1))


@MAP.claim("float64.period_doublings", "the library", route="root finding")
def period_doublings() -> Cases:
    """`period_doublings` gives the rates at which a cycle's multiplier passes −1."""
    for nu, stable_at in ((1, (2.9, 3.44, 3.543)), (0, (1.9, 2.35, 2.43))):
        for order, (got, r) in enumerate(
            zip(curves.period_doublings(nu, 3), stable_at, strict=True)
        ):
            yield FLOAT64.equal(f"ν = {nu}, period {2**order}", got, doubling(nu, 2**order, r))


@MAP.claim("float64.lyapunov_exponent", "the library", route="root finding")
def lyapunov_exponent() -> Cases:
    """`lyapunov_exponent` is the mean of ln|M'| on the attractor."""
    for step, period in ((Map(2.5), 1), (Map(3.25), 2), (Map(3.83), 3), (Map(2.25, 0), 2)):
        got = curves.lyapunov_exponent(step.r, step.nu, steps=1200)
        yield equal(f"{step}", got, step.lyapunov(period), tolerance=1e-11)  # 1200 roundings
    dying = mp.log(Map(0.5, 2)(mp.eps) / mp.eps)
    yield FLOAT64.equal("r = 0.5, ν = 2", curves.lyapunov_exponent(0.5, 2), dying)
