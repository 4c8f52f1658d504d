"""From Definition 1 to the speed of descent: paper A's eqs. 11 and 12, and their upshot."""

from functools import partial

from mpmath import mp, mpf

from ...printed import A
from ..claim import Cases, Topic
from ..evidence import Number, corrected, equal, less
from ..truth.curves import exponent, rate
from ..truth.population import FIGURE_G, GENERIC_G, Population
from ..truth.routes import Function
from .assumption import FALLING
from .slips import SLIPS

SLOPE_CAUSE = Topic(
    "error",
    "A's eq. 11 is not the slope of eq. 9",
    effect="The inner exponential has lost its T, which changes the shape of the slope. There is "
    "also a factor e^(−E/r) beside ε, which only rescales the step. At T = 0 and E = 0 eq. 11 is "
    "right.",
    use="ℓ′(t) = −εKrc exp(−r(t−T) + c e^(−r(t−T))), which is `Definition1.derivative`.",
)
SPEED_CAUSE = Topic(
    "error",
    "A's rate g(t) is of the same order as ln t, not faster",
    effect="§4.2 states its rates as orders, and O(1/g(t)) is O(1/ln t) for every r and E. For "
    "r < 1, g is larger by the factor 1/r. Where the support vectors span the space, the constant "
    "inside the O is larger by the same factor, and the two cancel. Where they do not, LIGHT can "
    "stay ahead for ever by a constant factor, such as 1/r² (`A.faster.margin`). At a finite time "
    "it can be ahead as a longer step would be.",
    use="g(t) = (ln t)/r + O(1). `convergence_rate` gives the whole of g.",
)


def _slope(p: Population, t: Number) -> Number:
    return mp.diff(partial(A.eq9, **p.numbers("q")), t)


def _without_epsilon(p: Population) -> Function:
    """The f for which Definition 1's slope is −εKrc e^(−f)."""
    return lambda t: exponent(p)(t) - mpf(p.E) / p.r


@SLOPE_CAUSE.claim(
    "A.eq11",
    "A eq. 11",
    route="numerical differentiation",
    correction="It is −εKrc exp(−r(t−T) + c e^(−r(t−T))).",
    proof="definition1",
)
def eq11() -> Cases:
    """The slope of eq. 9 is −εKrc exp(−r(t−T) + c e^(−rt) − E/r)."""
    falling = [(p, 1) for p in FALLING]
    for p, t in falling:
        yield equal(f"{p}, t = {t}", A.eq11(t, **p.numbers("q")), _slope(p, t))
    for p, t in (*falling, (FIGURE_G, 4), (FIGURE_G.but(E=0), 4)):
        mended = -p.c * p.K * p.r * mp.exp(-exponent(p)(t))
        yield corrected(equal(f"{p}, t = {t}", mended, _slope(p, t)))
    p = FIGURE_G.but(T=0, E=0)
    yield corrected(equal(f"{p}: as printed", A.eq11(1, **p.numbers("q")), _slope(p, 1)))


@SLOPE_CAUSE.claim(
    "A.f.appendix",
    "A Appendix A.2",
    route="numerical differentiation",
    correction="With that factor in front, f is r(t−T) − c e^(−r(t−T)). The last e^(−rt) is not "
    "in eq. 11, and may be a fault of our copy of the text.",
    proof="definition1",
)
def f_appendix() -> Cases:
    """The slope of eq. 9 is −εKrc e^(−f), with f = r(t−T) − c e^(−rt) + (E/r) e^(−rt)."""
    for p in FALLING:
        r, E, K, T, _ = p.numbers().values()
        printed = A.derivative_appendix(T, **p.numbers("q"))
        yield equal(f"{p}, t = T", printed, _slope(p, T))
        yield corrected(equal(f"{p}, t = T", -K * r * p.c * mp.exp(p.c - E / r), _slope(p, T)))


@SLIPS.claim(
    "A.eq12",
    "A eq. 12, Appendix A.2",
    route="root finding",
    correction="That inverts eq. 11's f with −E/r for E/r, and keeps its lost T. It is off by a "
    "bounded amount, which changes nothing in Theorem 1. With ε in front, as in Appendix A.2, the "
    "inverse for eq. 9's slope is T + (ln t + W₀(c/t))/r. `convergence_rate` takes ε = e^(−E/r) "
    "into f, and gives T − E/r² + (ln t + W₀(c e^(E/r)/t))/r. That is a convention, which lowers "
    "g by E/r² at late times.",
    proof="rate",
)
def eq12() -> Cases:
    """The rate f⁻¹(ln t) is E/r² + T + (ln t + W₀(c e^(−E/r−Tr)/t))/r."""
    for p in (*FALLING, GENERIC_G):
        r, E, _, T, _ = p.numbers().values()
        printed = A.eq12(100, **p.numbers("q"))
        for name, f in (("eq. 11's", A.f_eq11), ("Appendix A.2's", A.f_appendix)):
            truth = rate(partial(f, **p.numbers("q")), 100)
            yield equal(f"{p}, t = 100, against {name} f", printed, truth)
        flipped = rate(partial(A.f_eq12, **p.numbers("q")), 100)
        yield corrected(equal(f"{p}, t = 100: what it inverts", printed, flipped))
        g = T - E / r**2 + (mp.log(100) + mp.lambertw(p.c * mp.exp(E / r) / 100)) / r
        yield corrected(equal(f"{p}, t = 100, ε in f", g, rate(exponent(p), 100)))
        g, bare = T + (mp.log(100) + mp.lambertw(p.c / 100)) / r, _without_epsilon(p)
        yield corrected(equal(f"{p}, t = 100, ε in front", g, rate(bare, 100)))
        late = mpf(10) ** mp.dps
        shift = rate(bare, late) - rate(exponent(p), late)
        yield corrected(equal(f"{p}: the late shift between the two", E / r**2, shift))


@SPEED_CAUSE.claim(
    "A.faster",
    "A §4.2",
    route="limits: the printed eq. 12 at t = 1e100 and 1e1000",
    correction="g(t)/ln t tends to 1/r, as printed and as corrected.",
    proof="rate",
)
def faster() -> Cases:
    """The estimate g(t) allows a faster rate of convergence than ln t, read as an order."""
    for p in (FALLING[0].but(r=0.1), *FALLING):
        early, late = mpf(10) ** 100, mpf(10) ** 1000
        g: Function = partial(A.eq12, **p.numbers("q"))
        ratios = 1.1 * g(early) / mp.log(early), g(late) / mp.log(late)
        yield less(f"{p}: g/ln t gains a tenth from t = 1e100 to 1e1000", *ratios)
        slope = (g(late) - g(early)) / mp.log(late / early)
        yield corrected(equal(f"{p}: dg/d ln t", 1 / mpf(p.r), slope, tolerance=1e-30))
