"""The proofs hold, and neither a corrupted formula nor corrupted code gets past them."""

import json

import pytest
import sympy
from mpmath import mp

from light_ref import exact
from light_ref.claims import ledger, verify
from light_ref.claims.proofs import identities, steps
from light_ref.claims.proofs.formulas import E, formulas, nu, r, t
from light_ref.cli.main import main


class Watched(dict):
    """A table of formulas that notes which of them are read."""

    def __init__(self):
        super().__init__(formulas())
        self.read = set()

    def __getitem__(self, name):
        self.read.add(name)
        return super().__getitem__(name)


@pytest.fixture(autouse=True)
def forty_digits():
    with mp.workdps(40):
        yield


@pytest.fixture(scope="module")
def readers():
    tables = {name: Watched() for name in identities.PROOFS}
    with mp.workdps(40):
        for name, table in tables.items():
            list(identities.PROOFS[name](table))
    return {name: table.read for name, table in tables.items()}


def test_every_proved_entry_is_proved_and_tied_to_the_code(capsys):
    assert main(["verify", "--prove", "--json"]) == 0
    for entry in json.loads(capsys.readouterr().out)["claims"]:
        roles = {case["role"] for case in entry["evidence"]}
        assert ({"identity", "tie"} <= roles) == (entry["basis"] == "proved"), entry["id"]
    assert {claim.proof for claim in ledger() if not claim.slow} - {""} == set(identities.PROOFS)


@pytest.mark.parametrize("name", formulas(), ids=str)
def test_a_corrupted_formula_fails_an_identity(readers, name, monkeypatch):
    """The error is too small for the sample point to show, so only the algebra can."""
    table = formulas()
    monkeypatch.setitem(steps.POINT, "error", 1e-60)
    table[name] *= 1 + sympy.Symbol("error", positive=True)
    proofs = (identities.PROOFS[proof] for proof, read in readers.items() if name in read)
    assert any(not s.holds for proof in proofs for s in proof(table) if s.role == "identity")


def test_the_printed_misprints_fail():
    table = formulas()
    table["g"] = table["g"].subs(E, -E)  # the sign in A eq. 12
    assert not all(step.holds for step in identities.rate(table) if step.role == "identity")


def test_agreement_at_the_sample_point_is_not_a_proof():
    assert not steps.identity("", t**2, t * sympy.Rational(steps.POINT["t"])).holds
    assert not steps.positive("", r - nu).holds
    assert not steps.positive("", E).holds


def test_code_that_leaves_the_proved_formula_fails(monkeypatch):
    right = exact.msy
    monkeypatch.setattr(
        exact, "msy", lambda curve, dps: [x * (1 + 1e-15) for x in right(curve, dps)]
    )
    assert verify("model.yield").passed  # its own cases do not call the library
    problem = verify("model.yield", prove=True)["model.yield"].problem
    assert problem == "the code differs from the proved formula"
