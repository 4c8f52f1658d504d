"""Paper A's tables of rates, recomputed from their own rows."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache, reduce
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from mpmath import mp, mpf

from ...printed.experiments import GRID_E, GRID_R
from ..claim import Cases, claim
from ..evidence import Evidence, Number, at_most, corrected, equal, less, under_condition
from ..population import GOMPERTZ, Population
from ..rate_tables import Row, rows

RUNS = 10

# The fewest changes that we found to make every row agree with itself.
_EMENDATIONS: dict[str, dict[str, Any]] = {
    "Table B.1 G -Er-": {"r_mean": Decimal("12.04")},
    "Table B.2 G -E-": {"H": Decimal("0.00")},
    "Table B.4 V -r-": {"E_star": Decimal("5.22")},
    "Table B.5 V -Er-": {"r_mean": Decimal("12.04")},
    "Table B.6 V -E-": {"H": Decimal("0.00")},
    "Table B.8 V -Er-": {"E_mean": Decimal(8)},
    "Table B.10 V -r-": {"r_mean": Decimal("7.66")},
}


def _number(figure: Decimal) -> Number:
    return mpf(str(figure))


def _where(*configurations: str, curve: str = "VG") -> list[Row]:
    return [row for row in rows() if row.configuration in configurations and row.curve in curve]


@lru_cache(maxsize=256)
def _derived(curve: str, r: Decimal, E: Decimal, dps: int) -> tuple[Number, Number, Number]:
    """H by root finding, and E* and H* by optimisation."""
    p = Population(r=_number(r), q=1 if curve == "V" else GOMPERTZ)
    best_E, _, best_H = p.best_harvest()
    return p.sustained(_number(E)), best_E, best_H


def _cells(row: Row) -> Cases:
    truths = _derived(row.curve, row.r_mean, row.E_mean, mp.dps)
    printed = {"H": row.H, "E*": row.E_star, "H*": row.H_star}
    for (name, figure), truth in zip(printed.items(), truths, strict=True):
        decimals = len(str(figure).partition(".")[2])
        allowed = mpf("0.01" if decimals > 1 else "0.05") + 1e-20  # a tie agrees
        size = max(truth, 1)
        yield equal(f"{row.name}, {name}", _number(figure), truth, allowed / size, scale=size)


@claim(
    "A.tables.cells",
    "A Tables 1, B.1–B.11, D.2–D.7",
    "In each of the 108 rows, H, E* and H* follow from the mean r and E by section 3. We allow "
    "0.01, or 0.05 for a figure with at most one decimal, and take H as 0 after a collapse.",
    route="root finding, optimisation",
    correction="All 324 cells agree after seven changes. The mean r is 12.04, not 12, in "
    "B.1 G -Er- and B.5 V -Er-, and 7.66 in B.10 V -r-. The mean E is 8 in B.8 V -Er-. E* is 5.22 "
    "in B.4 V -r-. H is 0.00 in B.2 G -E- and B.6 V -E-.",
)
def cells() -> Cases:
    for row in rows():
        yield from _cells(row)
    for row in rows():
        if row.name in _EMENDATIONS:
            yield from map(corrected, _cells(replace(row, **_EMENDATIONS[row.name])))
    others = [cell for row in rows() if row.name not in _EMENDATIONS for cell in _cells(row)]
    yield corrected(equal("cells that disagree in other rows", 0, sum(not c.holds for c in others)))


def _reported(rate: str, chosen: Iterable[Row]) -> Any:
    """The means and deviations of r or E, as two arrays."""
    return np.array(
        [[getattr(row, f"{rate}_{s}") for s in ("mean", "sd")] for row in chosen], float
    ).T


def _rows_that_fit(rate: str, grid: Any) -> int:
    """How many rows have the mean and the deviation of some ten values from the grid."""
    draws = np.array(list(combinations_with_replacement(grid, RUNS)))
    mean, sd = _reported(rate, _where(rate, "Er"))[:, :, None]
    near = (abs(draws.mean(1) - mean) < 0.0101) & (abs(draws.std(1, ddof=1) - sd) < 0.0101)
    return int(near.any(axis=1).sum())


@claim(
    "A.tables.grid",
    "A §5.1",
    "The search takes five values of r from [0.1, 20], and five of E from [0.1, 20). We read them "
    "as evenly spaced, and ask that nine rows in ten be possible for ten runs.",
    route="enumeration",
    correction="The rows fit r in {0.1, 4.08, 8.06, 12.04, 16.02}, without the end point, and E in "
    "{0, 4, 8, 12, 16}, from 0.",
)
def grid() -> Cases:
    printed = {"r": np.linspace(0.1, 20, 5), "E": np.linspace(0.1, 20, 5, endpoint=False)}
    for rate, fitting in (("r", GRID_R), ("E", GRID_E)):
        needed = mp.ceil(0.9 * len(_where(rate, "Er")))
        case = f"{rate}: rows needed, against rows that fit"
        yield at_most(case, needed, _rows_that_fit(rate, printed[rate]))
        yield corrected(at_most(case, needed, _rows_that_fit(rate, fitting)))


@lru_cache(maxsize=4)
def _ways(scores: tuple[int, ...], draws: int) -> Any:
    """In how many ways the draws add up to 0, 1, 2 and so on, in Python's unbounded integers."""
    return reduce(np.convolve, [np.bincount(scores).astype(object)] * draws)


def p_value(scores: Sequence[int], draws: int, total: int) -> Number:
    """The exact chance that a sum of uniform `draws` from `scores` is as far from its mean."""
    ways = _ways(tuple(scores), draws)
    distance = abs(np.arange(len(ways)) * len(scores) - draws * sum(scores))
    return mpf(ways[distance >= distance[total]].sum()) / len(scores) ** draws


def _uniformity(rate: str, configuration: str) -> dict[str, Number]:
    """p-values for the level and the spread of a rate, counted in steps of its grid."""
    first, second, *_ = GRID_R if rate == "r" else GRID_E
    mean, sd = _reported(rate, chosen := _where(configuration))
    level, spread = (mean - first) / (second - first), sd / (second - first)
    squares = (RUNS - 1) * spread**2 + RUNS * (level - 2) ** 2  # about the grid's middle
    draws = RUNS * len(chosen)
    return {
        "level": p_value((0, 1, 2, 3, 4), draws, round(RUNS * level.sum())),
        "spread": p_value((4, 1, 0, 1, 4), draws, round(squares.sum())),
    }


@claim(
    "A.tables.selection",
    "A §5.1, Appendices B and D",
    "The tables show the search favouring some values of E: in -Er-, the selected E differs from a "
    "uniform draw from its grid, at the 5% level.",
    route="exact test",
    correction="Taken as independent, the 360 selected values of E pass for uniform draws, in "
    "level and in spread. The same test does detect a preference in r. This does not prove that E "
    "has no effect.",
)
def selection() -> Cases:
    for name, p in _uniformity("E", "Er").items():
        yield less(f"the p-value for the {name} of E in -Er-", p, 0.05)
        yield corrected(less(f"E in -Er- passes for uniform in {name}", 0.05, p))
    yield corrected(less("r in -Er- does not", _uniformity("r", "Er")["level"], 1e-9))
    for rate in "rE":  # a 2.5% pick of 45 candidates is one, so nothing is selected
        for name, p in _uniformity(rate, rate).items():
            yield corrected(less(f"control: {rate} in -{rate}- is uniform in {name}", 0.05, p))


@claim(
    "A.tables.larger-r",
    "A §5.1",
    "The selected r is larger in -Er- than in -r-. (The paper credits the harvest. A 2.5% pick "
    "also gives -Er- five candidates to choose from, and -r- one.)",
    route="the tables",
)
def larger_r() -> Cases:
    for curve in "VG":
        alone, harvested = (_where(name, curve=curve) for name in ("r", "Er"))
        yield less(f"Table 1 {curve}", _number(alone[0].r_mean), _number(harvested[0].r_mean))
        means = (_reported("r", chosen)[0].mean() for chosen in (alone, harvested))
        yield less(f"{curve}, over all tables", *means)


@claim(
    "A.tables.balance",
    "A Appendices B and D",
    "A balanced pair, with E ≤ r/2 for V or E ≤ r for G, guarantees a higher H*.",
    route="optimisation",
    correction="H* is proportional to r, and does not depend on E.",
)
def balance() -> Cases:
    def best(row: Row) -> Number:
        return _derived(row.curve, row.r_mean, row.E_mean, mp.dps)[2]

    for curve, share, constant in (("V", 2, 1 / mpf(4)), ("G", 1, 1 / mp.e)):
        chosen = _where("Er", curve=curve)
        worst = min((row for row in chosen if share * row.E_mean <= row.r_mean), key=best)
        rival = max((row for row in chosen if share * row.E_mean > row.r_mean), key=best)
        case = f"H* in {rival.name}, which is not balanced, and {worst.name}, which is"
        yield at_most(case, best(rival), best(worst))
        for row in (worst, rival):
            yield corrected(equal(f"{row.name}: H*/r", constant, best(row) / _number(row.r_mean)))


@claim(
    "A.tables.closest",
    "A §5.2",
    "Of the six real datasets, breast cancer has the selected E that is closest to the pre-defined "
    "E*.",
    route="the tables",
    condition="The curve is LIGHT-V.",
)
def closest() -> Cases:
    def nearest(curve: str) -> Evidence:
        real = [row for row in _where("Er", curve=curve) if row.dataset != "blobs"]
        gaps = {row.dataset: _number(abs(row.E_mean - row.E_star)) for row in real}
        own = gaps.pop("breast cancer wisc")
        return at_most(
            f"{curve}: its distance, and the least of the others", own, min(gaps.values())
        )

    yield nearest("G")
    yield under_condition(nearest("V"))
