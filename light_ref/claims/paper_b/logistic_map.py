"""Paper B's logistic map (section 2.2 and eq. 7)."""

from mpmath import mp, mpf

from ...printed import B
from ..claim import Cases, claim
from ..evidence import at_most, corrected, equal, less, under_condition
from ..iteration import Map, doubling, invariant_rate


@claim(
    "B.map.increment",
    "B §2.2",
    "With Δt = 1, ΔP = rP(1 − P) is the map that sends P to rP(1 − P).",
    route="iteration",
    correction="It sends P to P + rP(1 − P). That is the logistic map with rate 1 + r, in the "
    "variable u = rP/(1 + r).",
)
def increment() -> Cases:
    r, P = mpf(2), mpf(0.25)
    yield equal("r = 2, P = 0.25: the next P", B.eq7(P, r=r, k=1), P + B.delta_P(P, r=r))
    u = r * P / (1 + r)
    for _ in range(5):
        P += B.delta_P(P, r=r)
    yield corrected(equal("r = 2, five steps", Map(1 + r)(u, 5) * (1 + r) / r, P))


@claim(
    "B.eq7",
    "B eq. 7",
    "The population after k steps is rP(1 − P), composed k times.",
    route="the map's known solutions",
)
def eq7() -> Cases:
    P = mpf(0.3)
    for k in (1, 2, 6):
        angle = 2**k * mp.asin(mp.sqrt(P))
        yield equal(f"r = 4, k = {k}", B.eq7(P, r=4, k=k), mp.sin(angle) ** 2)
        yield equal(f"r = 2, k = {k}", B.eq7(P, r=2, k=k), (1 - (1 - 2 * P) ** 2**k) / 2)


@claim(
    "B.map.range",
    "B §2.2, §3",
    "For r in (0, 4], the generalized map keeps P in [0, 1].",
    route="optimisation",
    condition="The paper's q, our ν, is at least 1.",
    correction="It does so for r ≤ (1 + ν)^(1+1/ν), which is e at ν = 0 and 4 at ν = 1.",
)
def invariant_range() -> Cases:
    for step in (Map(4, 0.5), Map(4, 0)):
        yield at_most(f"{step}: the greatest value", step(step.peak()), 1)
    yield under_condition(equal("r = 4, ν = 1: the greatest value", 1, Map(4)(Map(4).peak())))
    yield under_condition(at_most("r = 4, ν = 2: the greatest value", 4 / invariant_rate(2), 1))
    yield corrected(equal("ν = 0", mp.e, invariant_rate(0)))
    for nu in (0.01, 0.5, 1, 2, 10):
        yield corrected(equal(f"ν = {nu}", (1 + mpf(nu)) ** (1 + 1 / mpf(nu)), invariant_rate(nu)))


@claim(
    "B.map.extinction",
    "B §2.2",
    "For 0 < r ≤ 1 the population dies out.",
    route="iteration, root finding",
)
def extinction() -> Cases:
    for r in (0.5, 1):
        yield equal(f"r = {r}: positive fixed points", 0, len(Map(r).fixed_points()), scale=1)
    yield equal("r = 0.5: far along the orbit", 0, Map(0.5)(0.3, 4 * mp.dps), scale=1)
    yield less("r = 1: P is below 1/k after k = 1000 steps", Map(1)(0.3, 1000), 0.001)
    yield equal("r = 1.001: positive fixed points", 1, len(Map(1.001).fixed_points()))


@claim(
    "B.map.cycles",
    "B §2.2",
    "A larger r first lets the population settle, and then makes it swing between booms and busts. "
    "(It settles at 1 − 1/r for r < 3. The period doubles at 3, and again at 1 + √6.)",
    route="root finding",
)
def cycles() -> Cases:
    (settled,) = Map(2.5).fixed_points()
    yield equal("r = 2.5: the fixed point", 1 - 1 / mpf(2.5), settled)
    yield less("r = 2.5: it attracts", abs(Map(2.5).multiplier(settled)), 1)
    yield equal("the first doubling", 3, doubling(1, 1, 2.9))
    boom = Map(3.25).cycle(2)
    yield equal(
        "r = 3.25: boom and bust add up to 1 + 1/r", 1 + 1 / mpf(3.25), boom + Map(3.25)(boom)
    )
    yield less("r = 3.25: the cycle attracts", Map(3.25).lyapunov(2), 0)
    yield equal("the second doubling", 1 + mp.sqrt(6), doubling(1, 2, 3.44))


@claim(
    "B.map.chaos",
    "B §2.2",
    "High growth rates give chaos: a positive Lyapunov exponent, which is ln 2 at r = 4. (Windows "
    "of order remain, such as a 3-cycle at r = 3.83.)",
    route="quadrature",
)
def chaos() -> Cases:
    step = Map(4)
    # In u = sin²φ the map doubles φ, so φ is uniform along a typical orbit.
    yield equal("the map doubles φ", step(mp.sin(0.3) ** 2), mp.sin(2 * mpf(0.3)) ** 2)
    # The halves on either side of the peak, φ = π/4, mirror each other.
    stretch = mp.quad(lambda phi: mp.log(step.multiplier(mp.sin(phi) ** 2)), [0, mp.pi / 4])
    yield equal("r = 4: the exponent", mp.ln2, stretch / (mp.pi / 4))
    yield less("r = 3.83: the exponent", Map(3.83).lyapunov(3), 0)
