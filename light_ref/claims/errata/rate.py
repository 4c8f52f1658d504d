"""From Definition 1 to the speed of descent: paper A's eqs. 11 and 12, and their upshot."""

from functools import partial

from mpmath import mp, mpf

from ...curves import Definition1, Light
from ...learning import Excess, LogMargin
from ...printed import A
from ..claim import Cases, Topic
from ..descent.problems import SLOPE, separable
from ..evidence import Number, corrected, equal, less
from ..truth.curves import exponent, rate
from ..truth.population import FIGURE_G, GENERIC_G, Population
from ..truth.routes import Function
from .assumption import FALLING

SLOPE_CAUSE = Topic(
    "error",
    "A's eq. 11 is not the slope of eq. 9",
    effect="The inner exponential has lost its T, which changes the shape of the slope. There is "
    "also a factor e^(−E/r) beside ε, which only rescales the step. At T = 0 and E = 0 eq. 11 is "
    "right.",
    use="ℓ′(t) = −εKrc exp(−r(t−T) + c e^(−r(t−T))), which is `Definition1.derivative`.",
)
INVERSE_CAUSE = Topic(
    "error",
    "A's eq. 12 has the wrong sign of E/r",
    effect="As printed, a harvest adds E/r² to g(t) at late times, and the inverse of eq. 11's f "
    "subtracts it. The order of g is the same either way. Eq. 12 also inherits the lost T of "
    "eq. 11.",
    use="g(t) = T − E/r² + (ln t + W₀(c e^(E/r)/t))/r, which is `convergence_rate`.",
)
SPEED_CAUSE = Topic(
    "error",
    "A's rate g(t) is of the same order as ln t, not faster",
    effect="O(1/g(t)) is O(1/ln t) for every r and E. For r < 1, g is larger by the factor 1/r, "
    "and the constant inside the O is larger by the same factor. At a given finite time LIGHT can "
    "still be ahead, as a longer step would be.",
    use="g(t) = (ln t)/r + O(1).",
)


def _slope(p: Population, t: Number) -> Number:
    return mp.diff(partial(A.eq9, **p.numbers("q")), t)


@SLOPE_CAUSE.claim(
    "A.eq11",
    "A eq. 11",
    route="numerical differentiation",
    correction="It is −εKrc exp(−r(t−T) + c e^(−r(t−T))).",
    proof="definition1",
)
def eq11() -> Cases:
    """The slope of eq. 9 is −εKrc exp(−r(t−T) + c e^(−rt) − E/r)."""
    for p, t in ((FIGURE_G, 4), (FIGURE_G.but(E=0), 4), (FALLING[0], 1)):
        yield equal(f"{p}, t = {t}", A.eq11(t, **p.numbers("q")), _slope(p, t))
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


@INVERSE_CAUSE.claim(
    "A.eq12",
    "A eq. 12, Appendix A.2",
    route="root finding",
    correction="That inverts eq. 11's f with −E/r in place of its last term, E/r. It inverts "
    "neither eq. 11's f nor Appendix A.2's. For eq. 9's own slope the rate is "
    "T − E/r² + (ln t + W₀(c e^(E/r)/t))/r.",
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
        yield corrected(equal(f"{p}, t = 100", g, rate(exponent(p), 100)))


@SPEED_CAUSE.claim(
    "A.faster",
    "A §4.2",
    route="limits: the printed eq. 12 at t = 1e100 and 1e1000",
    correction="g(t)/ln t tends to 1/r, as printed and as corrected.",
    proof="rate",
)
def faster() -> Cases:
    """The estimate g(t) allows a faster rate of convergence than ln t does."""
    for p in (FALLING[0].but(r=0.1), *FALLING):
        early, late = mpf(10) ** 100, mpf(10) ** 1000
        g: Function = partial(A.eq12, **p.numbers("q"))
        ratios = 1.1 * g(early) / mp.log(early), g(late) / mp.log(late)
        yield less(f"{p}: g/ln t gains a tenth from t = 1e100 to 1e1000", *ratios)
        slope = (g(late) - g(early)) / mp.log(late / early)
        yield corrected(equal(f"{p}: dg/d ln t", 1 / mpf(p.r), slope, tolerance=1e-30))


@SPEED_CAUSE.claim(
    "A.faster.margin",
    "A §4.2",
    route="gradient flow: on `Excess` and the logistic loss to t = 1e100, float64",
    correction="Under gradient flow, ln t times the margin's gap tends to the same constant as "
    "for the logistic loss, for r below 1 as for r above it. We measured that where the support "
    "vectors span the space.",
    slow=True,
)
def faster_margin() -> Cases:
    """On a LIGHT loss the margin can converge at a faster rate than the 1/ln t of Soudry et al."""
    for seed, p in enumerate((FALLING[0].but(r=0.1), *FALLING)):
        sample = separable("spanning", seed)
        logistic = sample.gap_constant(LogMargin(Light()))
        light = sample.gap_constant(Excess(Definition1(p.r, p.E, p.K, p.T, p.N_T, p.q)))
        case = f"{p}, a random set: lim ln t · gap"
        yield less(f"{case}, and 99% of the logistic loss's", light, 0.99 * logistic)
        yield corrected(equal(case, logistic, light, SLOPE))
