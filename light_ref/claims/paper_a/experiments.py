"""Paper A, section 5: what can be checked of the experiments without running them."""

from mpmath import mp

from ...curves import Light
from ..claim import Cases, claim
from ..evidence import corrected, equal, less, under_condition
from ..population import GOMPERTZ, Population
from ..routes import maximise


@claim(
    "A.range",
    "A §5.1",
    "With K = 1, the output ranges over the whole of (0, 1).",
    route="root finding",
    condition="E = 0.",
    correction="A harvest caps the output at the larger of N_T and the equilibrium. Where that is "
    "at most 1/2, a classifier with the threshold 1/2 is constant.",
)
def output_range() -> Cases:
    for q in (1, GOMPERTZ):
        p = Population(r=8.06, E=4, T=0.1, N_T=0.2, q=q)
        yield equal(f"{p}: the level that it rises to", 1, p.settled())
        yield under_condition(equal(f"{p.but(E=0)}", 1, p.but(E=0).settled()))
        falling = p.but(N_T=0.8)
        for t in (0, 0.25):
            yield corrected(less(f"{falling}: below N_T at t = {t}", falling.at(t), falling.N_T))
        yield corrected(less(f"{p}: below the equilibrium at t = 0.5", p.at(0.5), p.settled()))


@claim(
    "A.predefined",
    "A §5.1",
    "The pre-defined E* gives the greatest yield for the chosen r. (It settles the output at 1/2 "
    "for V and 1/e for G, so from N_T ≤ 1/2 the output never passes 1/2.)",
    route="optimisation",
)
def predefined() -> Cases:
    for q, level in ((1, 0.5), (GOMPERTZ, 1 / mp.e)):
        p = Population(r=8, q=q)
        # Directly in E, where other entries maximise the growth in N.
        best = maximise(p.sustained, 2, 7 if q == 1 else 12)
        yield equal(f"{p}: E*", Light.predefined(p.r, q=q).E, best)
        yield equal(f"{p}: the level", level, p.but(E=best).settled())
