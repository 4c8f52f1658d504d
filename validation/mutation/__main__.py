"""python -m validation.mutation [FILE ...] [--sample N] [--seed S]

Prints each survivor, and then the share of mutants killed, by area and by operator.
Ctrl-C gives the shares so far.
"""

import argparse
import random
import tempfile
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from .bench import Bench, Verdict, on_a_copy
from .mutants import Mutant, mutants_of
from .order import Order

PROJECT = Path(__file__).resolve().parents[2]
AREAS = {
    "curves": ["light_ref/curves/*.py"],
    "learning": ["light_ref/learning/**/*.py"],
    "error rule": ["light_ref/conformance/rule.py", "light_ref/conformance/edges.py"],
}
TESTS = [
    "tests/curves",
    "tests/learning",
    "tests/conformance/test_rule*.py",
    "tests/test_users_arrays.py",
]


def matching(root: Path, patterns: list[str]) -> list[str]:
    return sorted(str(path.relative_to(root)) for each in patterns for path in root.glob(each))


def measure(bench: Bench, files: list[str], sample: int | None, seed: int) -> None:
    area = {path: name for name in AREAS for path in matching(bench.root, AREAS[name])}
    mutants = [mutant for path in files or area for mutant in mutants_of(bench.root, path)]
    random.Random(seed).shuffle(mutants)  # so that the first few are a uniform sample
    baseline = bench.baseline(matching(bench.root, TESTS))
    print(f"{len(mutants)} mutants, {len(baseline.seconds)} tests", flush=True)
    order, verdicts = Order(baseline), {}
    control = replace(mutants[0], new=mutants[0].old)  # so that no kill is the bench's own doing
    verdict = bench.trial(control, order(control, baseline.seconds), baseline)
    if verdict.outcome != "survived":
        raise SystemExit(f"the true code does not survive the tests in another order: {verdict}")
    with suppress(KeyboardInterrupt):
        for mutant in mutants[:sample]:
            tests = order(mutant, baseline.reaching(mutant))
            verdicts[mutant] = verdict = bench.trial(mutant, tests, baseline)
            order.note(mutant, verdict.test)
            if verdict.outcome != "failed":
                print(f"{len(verdicts)}. {verdict.outcome}: {mutant}", flush=True)
    _table("Area", verdicts, lambda mutant: area.get(mutant.path, mutant.path))
    _table("Operator", verdicts, lambda mutant: mutant.operator.partition(".")[0])
    _table("", verdicts, lambda mutant: "all")
    print(dict(Counter(verdict.outcome for verdict in verdicts.values())))


def _table(title: str, verdicts: dict[Mutant, Verdict], group: Callable[[Mutant], str]) -> None:
    tried = Counter(map(group, verdicts))
    killed = Counter(group(m) for m, verdict in verdicts.items() if verdict.outcome != "survived")
    print(f"\n| {title} | Mutants | Killed | Share |\n|---|--:|--:|--:|")
    for name, count in tried.most_common():
        print(f"| {name} | {count} | {killed[name]} | {killed[name] / count:.1%} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", help="paths from the root; by default, all three areas")
    parser.add_argument("--sample", type=int, help="try this many mutants, drawn uniformly")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        on_a_copy(
            PROJECT,
            Path(folder).resolve(),
            lambda bench: measure(bench, given.files, given.sample, given.seed),
        )


if __name__ == "__main__":
    main()
