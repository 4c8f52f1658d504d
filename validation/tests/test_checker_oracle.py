"""The checker screens with the float64 library. On its own cases, that must be nearly exact."""

import math

import numpy as np
import pytest

from light_ref.conformance import FUNCTIONS, Declaration, cases
from light_ref.conformance.case import QUANTITIES
from light_ref.conformance.judging import DOUBT, batch_of
from light_ref.conformance.oracles import quick, rounded_truth
from light_ref.conformance.precision import PRECISIONS
from light_ref.conformance.rule import reference


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize(
    "declared",
    [{"q": (1, math.inf)}, {"q": 3, "harvest": "always"}, {"q": 0.5, "anchor": "N_0"}],
    ids=["default", "always", "N_0"],
)
def test_the_library_is_within_the_margin_in_which_exact_is_asked(function, declared):
    declaration, precision = Declaration("float64", **declared), PRECISIONS["float64"]
    batch = batch_of(
        declaration, [case for case in cases(declaration) if case.function == function]
    )
    rule = reference(rounded_truth, QUANTITIES[function], batch, precision)
    needed = rule.needed(quick(QUANTITIES[function], batch, precision.eps).truth)
    print(f"{function}: C = {needed.max():.2f} on {needed.size:,} results")
    assert np.max(needed) <= DOUBT
