"""Which test to try first. The order decides the time, and never the verdict."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from .bench import Baseline
from .mutants import Mutant

NEARBY = 15  # lines


class Order:
    def __init__(self, baseline: Baseline) -> None:
        self.baseline = baseline
        self.kills: dict[str, list[tuple[int, str]]] = defaultdict(list)

    def note(self, mutant: Mutant, killer: str) -> None:
        self.kills[mutant.path].append((mutant.line, killer))

    def __call__(self, mutant: Mutant, tests: Iterable[str]) -> list[str]:
        """Killers of nearby mutants, then each test function's quick cases before any slow ones."""
        success: Counter[str] = Counter()
        for line, killer in self.kills[mutant.path]:
            success[killer] += max(NEARBY - abs(line - mutant.line), 0) ** 2
        spent: dict[str, float] = defaultdict(float)
        cost = {}
        for test in sorted(tests, key=lambda test: (self.baseline.seconds[test], test)):
            function = test.partition("[")[0]
            cost[test] = spent[function] = spent[function] + self.baseline.seconds[test]
        return sorted(cost, key=lambda test: (not success[test], cost[test] / (success[test] or 1)))
