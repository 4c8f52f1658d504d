"""Sort a function's failures into regions, and find the smallest failure of each."""

from collections.abc import Iterator

import numpy as np

from ...learning.loss import Bools
from ..pool import Pool
from .report import Group
from .reproducers import Source, outcome

TAIL = 8  # e^−8 is 3e-4


def regions(pool: Pool) -> Iterator[tuple[str, Bools]]:
    """Each point lies in the first region that holds it."""
    before = pool.tau < 0
    free = np.full(pool.t.shape, True)
    for name, inside in {
        "where t is not finite": ~np.isfinite(pool.t),
        "past the pole": np.isnan(pool.truth),
        "at t = T": pool.tau == 0,
        "in the left tail": before & (np.log(pool.anchor) - pool.log_N > TAIL),
        "before T": before,
        "after T with E = q·r": pool.a == 0,
        "after T with E near q·r": pool.near_critical,
        "after T with E > q·r": pool.a < 0,
        "in the right tail": pool.exponent > TAIL,
        "after T": ~before,
    }.items():
        yield name, inside & free
        free = free & ~inside


def traits(pool: Pool, chosen: Bools) -> str:
    """The narrowest few conditions that hold at every chosen point, and not everywhere."""
    anchor, share = pool.declaration.anchor, pool.anchor / pool.K
    conditions = {f"q = {q:g}": pool.q == q for q in np.unique(pool.q[chosen])}
    conditions |= {"y = 1": pool.y == 1, "y = 0": pool.y == 0, "t = T": pool.tau == 0}
    conditions |= {"t < T": pool.tau < 0, "t >= T": pool.tau >= 0}
    conditions |= {"E = 0": pool.E == 0, "E > 0": pool.E > 0, "E > r": pool.r < pool.E}
    conditions |= {"E = q·r": pool.a == 0, "E is near q·r": pool.near_critical}
    conditions |= {"K != 1": pool.K != 1, "K > 1": pool.K > 1, "K < 1": pool.K < 1}
    conditions |= {"T < 0": pool.T < 0, "T != 0": pool.T != 0, f"{anchor} = K": share == 1}
    for name, x in {
        "t": pool.t,
        "t - T": pool.tau,
        "r": pool.r,
        "E": pool.E,
        anchor: share,
    }.items():
        low, high = x[chosen].min(), x[chosen].max()
        band = (low <= x) & (x <= high)
        if band.mean() < 1 / 4:
            name += "/K" if name == anchor else ""
            text = f"{low:.3g} <= {name} <= {high:.3g}" if low < high else f"{name} = {low:.6g}"
            conditions[text] = band
    holding = {text: mask for text, mask in conditions.items() if mask[chosen].all()}
    kept: list[str] = []
    left = np.full(chosen.shape, True)
    while holding and len(kept) < 3:
        text = min(holding, key=lambda text: (holding[text] & left).sum())
        narrower = holding.pop(text) & left
        if narrower.sum() > 0.8 * left.sum():
            break
        kept.append(text)
        left = narrower
    return " and ".join(kept)


def smallest(pool: Pool, chosen: Bools) -> int:
    """The chosen point with the shortest numbers, among those that fail plainly."""
    points = np.flatnonzero(chosen)
    lengths = np.array([len(str(list(part.case.parameters.values()))) for part in pool.parts])
    marginal = pool.needed[points] < min(1e3 * pool.constant, pool.needed[points].max() / 10)
    t = pool.t[points]
    cost = lengths[pool.owner[points]] + 8 * (t != np.rint(t)) + np.log10(1 + np.abs(t))
    vanishing = np.abs(pool.truth[points]) < pool.precision.tiny
    cost += 100 * marginal + 20 * vanishing + 4 * pool.finite[points]
    return int(points[np.argmin(np.nan_to_num(cost))])


def groups(
    pool: Pool, chosen: Bools, cause: str | None, detail: str, source: Source
) -> Iterator[Group]:
    only_where = traits(pool, chosen) if chosen.sum() >= 5 else ""
    for region, inside in regions(pool):
        if not (here := chosen & inside).any():
            continue
        i = smallest(pool, here)
        case, position = pool.parts[pool.owner[i]].case, int(i - pool.starts[pool.owner[i]])
        numbers = float(pool.got[i]), float(pool.truth[i]), float(pool.allowed[i])
        if cause in ("keeps_state", "depends_on_layout"):  # the point alone would pass
            call = f"{source.call(case, pool.key)}[{position}]"
            code = f"{source.inputs(case)}\nprint({call}){outcome(*numbers)}"
        else:
            code = source.of_case(case.at([position]), pool.key, outcome(*numbers))
        yield Group(pool.name, region, int(here.sum()), cause, code, detail, only_where, *numbers)
