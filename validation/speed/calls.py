"""Small calls: a curve at one point, a correctly rounded value, and the import."""

import math
import subprocess
import sys
import timeit

import mpmath
import numpy as np
from scipy.special import expit

import light_ref as lr

from .formulas import N_T, T
from .measuring import agreement, best
from .page import figure, markdown, verdict

R, E = 0.9, 0.1
UNWANTED = {"mpmath", "scipy", "matplotlib", "pytest", "hypothesis"}


def table() -> str:
    lines = [_scalar("V", 1), _scalar("G", math.inf), _rounded(), _import()]
    return markdown(["Call", "light_ref", "Peer", "Target", ""], lines)


def _scalar(name: str, q: float) -> list[str]:
    sigmoid = lr.Light()
    agreement("expit", [np.array(sigmoid(0.7))], [expit(0.7)], tolerance=1e-15)
    curve = lr.Light(r=R, E=E, T=T, N_T=N_T, q=q)
    ours, theirs = (
        min(timeit.repeat("f(0.7)", globals={"f": f}, number=10_000, repeat=5)) * 100
        for f in (curve, expit)
    )
    return [
        f"LIGHT-{name} at one point",
        f"{figure(ours)} µs",
        f"`scipy.special.expit`: {figure(theirs)} µs",
        "15 times the peer, or 10 µs",
        verdict(ours <= max(15 * theirs, 10)),
    ]


def _rounded() -> list[str]:
    curve = lr.Light(r=R, E=E, T=T, N_T=N_T)
    t = np.random.default_rng(0).uniform(-5, 5, 5000)

    def plain() -> list[float]:
        with mpmath.workdps(50):
            r, values = mpmath.mpf(R), []
            for x in t.tolist():  # A eq. 6
                a = r - E if x >= T else r
                s = a / r
                values.append(float(s / (1 + (s / N_T - 1) * mpmath.exp(a * (T - mpmath.mpf(x))))))
        return values

    def hoisted() -> list[float]:
        with mpmath.workdps(50):
            r, start = mpmath.mpf(R), mpmath.mpf(T)
            sides = [(a, a / r, a / r / N_T - 1) for a in (r, r - E)]
            points = ((x, *sides[x >= T]) for x in t.tolist())
            return [float(s / (1 + c * mpmath.exp(a * (start - x)))) for x, a, s, c in points]

    def certified() -> np.ndarray:
        return lr.exact.rounded("value", curve, t)

    agreement("An mpmath loop", [certified()] * 2, [plain(), hoisted()], tolerance=0)
    ours, theirs, tuned = (best(call, 5) / len(t) * 1e6 for call in (certified, plain, hoisted))
    return [
        "`exact.rounded`, a point",
        f"{figure(ours)} µs",
        f"A eq. 6 in mpmath at 50 digits: {figure(theirs)} µs "
        f"({figure(tuned)} µs with its constants hoisted)",
        "twice the plain loop",
        verdict(ours <= 2 * theirs),
    ]


def _import() -> list[str]:
    def python(code: str) -> str:
        return subprocess.check_output([sys.executable, "-c", code], text=True)

    loaded = UNWANTED & set(python("import sys, light_ref; print(*sys.modules)").split())
    return [
        "`python -c 'import light_ref'`",
        f"{figure(best(lambda: python('import light_ref'), 5) * 1e3)} ms",
        f"the same for NumPy: {figure(best(lambda: python('import numpy'), 5) * 1e3)} ms",
        "loads no mpmath, SciPy, plotting or test library",
        verdict(not loaded),
    ]
