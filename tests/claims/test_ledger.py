"""The whole ledger: its verdicts, its coverage of the papers, and its errata page."""

import csv
import json
import re

import pytest
from mpmath import mp

from light_ref.claims import ledger, verify
from light_ref.claims.rate_tables import rows
from validation.claims import errata

ENTRIES = ledger()
EQUATIONS = {"A": range(1, 15), "B": range(1, 12)}


@pytest.mark.parametrize("id", [entry.id for entry in ENTRIES])
def test_the_computed_verdict_is_the_documented_one(whole_ledger, id):
    assert whole_ledger[id].problem is None


def test_ids_are_unique():
    ids = [entry.id.lower() for entry in ENTRIES]
    assert len(ids) == len(set(ids))


@pytest.mark.parametrize("paper", EQUATIONS)
def test_every_numbered_equation_has_an_entry(paper):
    places = {
        entry.id: entry.place for entry in ENTRIES if re.fullmatch(rf"{paper}\.eq\d+", entry.id)
    }
    assert set(places) == {f"{paper}.eq{number}" for number in EQUATIONS[paper]}
    for number in EQUATIONS[paper]:
        assert f"eq. {number}" in places[f"{paper}.eq{number}"]


@pytest.mark.parametrize(("paper", "name"), [("A", "light.txt"), ("B", "growing-descent.txt")])
def test_those_are_the_numbers_in_the_papers(shared, paper, name):
    text = (shared / "papers" / name).read_text(encoding="utf-8").replace("⁽²⁾", "(2)")
    tags = re.findall(r"\\tag\{(\d+)\}|\\q?quad \((\d+)\)\$\$|^ ?\((\d+)\)$", text, re.MULTILINE)
    assert sorted(int("".join(tag)) for tag in tags) == list(EQUATIONS[paper])


def test_the_shipped_tables_are_the_transcription(shared):
    with (shared / "papers" / "light-tables.csv").open(encoding="utf-8") as file:
        records = list(csv.DictReader(file))
    shipped = [{k: "" if v is None else str(v) for k, v in vars(row).items()} for row in rows()]
    assert shipped == records
    assert len(shipped) == 108


def test_no_counterexample_is_numerical_noise(whole_ledger):
    for finding in whole_ledger:
        shown, *_ = finding.counterexamples or [None]
        for case in (c for c in finding.counterexamples if c.relation == "=" or c is shown):
            assert not abs(case.left - case.right) <= 1e-4 * abs(case.right), case


def test_the_cells_that_disagree(whole_ledger):
    # Found again here in plain floats, from the formulas of paper A's section 3.
    expected = set()
    for row in rows():
        r, E = float(row.r_mean), float(row.E_mean)
        verhulst = max(0, E * (1 - E / r)), r / 2, r / 4
        truths = verhulst if row.curve == "V" else (E * mp.exp(-E / r), r, r / mp.e)
        cells = zip(("H", "E*", "H*"), (row.H, row.E_star, row.H_star), truths, strict=True)
        for name, cell, truth in cells:
            if abs(float(cell) - truth) > (0.01 if cell.as_tuple().exponent < -1 else 0.05) + 1e-9:
                expected.add(f"{row.name}, {name}")
    finding = whole_ledger["A.tables.cells"]
    assert len(finding.cases("stated")) == 324
    assert {case.case for case in finding.counterexamples} == expected
    assert len(expected) == 11


def test_more_digits_are_really_checked():
    for finding in verify(["A.eq6", "A.eq12", "B.eq5", "exact.msy"], dps=60):
        assert finding.passed
        assert finding.worst.residual < finding.worst.tolerance < 1.1e-60


def test_json_is_strict_and_keeps_the_digits(whole_ledger):
    data = json.loads(json.dumps(whole_ledger.to_dict(), allow_nan=False))
    assert (data["format_version"], data["passed"], data["left_out"]) == (1, True, [])
    (entry,) = (entry for entry in data["claims"] if entry["id"] == "A.light.sigmoid")
    assert entry["verdict"] == entry["documented"] == "conditional"
    (case,) = (c for c in entry["evidence"] if c["case"] == "LIGHT-V, t = 2")
    with mp.workdps(40):
        assert abs(mp.mpf(case["right"]) - 1 / (1 + mp.exp(-2))) < 1e-29


COMPARISON = re.compile(r"`(\S+) ([≠≮≰]) (\S+)`")


def test_the_errata_page_is_the_ledger(whole_ledger):
    """The words agree exactly, and computed numbers to three digits, which every platform has."""
    written, fresh = errata.PAGE.read_text(encoding="utf-8"), errata.page(whole_ledger)
    remedy = "run  python -m validation.claims.errata"
    assert COMPARISON.sub(r"\2", written) == COMPARISON.sub(r"\2", fresh), remedy
    numbers = [
        [float(side) for left, _, right in COMPARISON.findall(text) for side in (left, right)]
        for text in (written, fresh)
    ]
    assert len(numbers[0]) >= 2 * sum(entry.documented != "holds" for entry in ENTRIES)
    assert numbers[0] == pytest.approx(numbers[1], rel=2e-3, abs=1e-25, nan_ok=True), remedy
