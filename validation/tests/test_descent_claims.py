"""Each statement on descent, on the ledger's random sets and on two more of each kind."""

import pytest

from light_ref.claims import ledger
from validation import convergence


@pytest.mark.parametrize("claim", [claim for claim in ledger() if claim.slow], ids=lambda c: c.id)
def test_the_computed_verdict_is_the_documented_one(claim):
    found = claim.examine()
    assert found.problem is None
    if claim.topic.kind == "ours" and claim.condition:  # each witness is one
        assert found.counterexamples == found.cases("stated")


def test_other_sets_give_no_counterexample():
    assert convergence.main(2) == 0
