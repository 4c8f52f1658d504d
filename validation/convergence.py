"""Hunt for counterexamples to each statement on descent:  python -m validation.convergence [SETS]

The ledger uses the first seeds of each kind of set. This uses the next SETS, 20 by default.
"""

import inspect
import sys
from dataclasses import replace
from functools import partial

from light_ref.claims import ledger
from light_ref.claims.descent.problems import SEEDS
from light_ref.claims.report import comparison


def main(sets: int = 20) -> int:
    seeds, failures = range(len(SEEDS), len(SEEDS) + sets), 0
    for claim in ledger():
        if "seeds" in inspect.signature(claim.check).parameters:
            found = replace(claim, check=partial(claim.check, seeds)).examine()
            cases = found.cases("condition" if claim.condition else "stated")
            against = [case for case in cases if not case.holds]
            print(f"{claim.id}: {len(against)} of {len(cases)} cases fail", found.error or "")
            for case in against:
                print(f"  {case.case}: {comparison(case)}")
            failures += not found.passed
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
