import math

import numpy as np

from light_ref.claims.rate_tables import rows
from light_ref.study import Setting, plan
from light_ref.study.tables import (
    TextTable,
    escaped,
    outcomes,
    papers_rows,
    rates,
    readings,
    verdict,
)

CURVES = {"sigmoid-sgd": [[0.6, 0.9], [0.9, 0.9]], "V-Er": [[0.5, 0.5], [0.7, 0.9]]}


def test_outcomes_count_failures_and_show_the_constant(made_up):
    table = outcomes(made_up(CURVES))
    # Student's t with one degree of freedom is Cauchy's: 0.2 tan(0.475π) = 2.541.
    spread = ["0.700 ± 2.541", "0.700 ± 2.541", "-0.200 ± 2.541"]
    assert table.rows[1] == ["V-Er", *spread, "never", "1/2", "1", "0"]
    assert table.rows[0][4] == "1.5"
    assert table.rows[2][:3] == ["constant guess", "0.500 ± 0.000", "0.500"]


def test_the_verdict_is_by_paired_balanced_accuracy(made_up):
    scores = {
        "V-r": [[0.71], [0.81], [0.91]],  # within the control's spread, but ahead in every run
        "V-E": [[0.5], [0.6], [0.7]],
        "V-Er": [[0.9], [0.75], [0.9]],
        "sigmoid-tuned": [[0.7], [0.8], [0.9]],
    }
    result = made_up(scores, {"accuracy": np.ones((4, 3, 1))})
    assert verdict(result).endswith("tuned in balanced accuracy: V-r. Clearly below: V-E.")


def test_rates_stand_beside_the_papers(made_up):
    chosen = np.tile([[8, 0, 0, 0, 0], [16, 8, 0, 0, 0]], (2, 1, 1))
    table = rates(made_up({"V-Er": np.ones((2, 1)), "G-Er": np.ones((2, 1))}, {"chosen": chosen}))
    assert table.rows[0][:6] == ["V-Er", "12.00 ± 5.66", "4.00 ± 5.66", "2.67", "6.00", "3.00"]
    assert table.rows[0][6:] == ["13.23 ± 3.78", "7.6 ± 5.8", "3.23", "6.6", "3.3"]
    assert table.rows[1][3:6] == [f"{4 * math.exp(-1 / 3):.2f}", "12.00", f"{12 / math.e:.2f}"]
    assert "Table 1," in table.note
    assert rates(made_up({"sigmoid-sgd": [[1]]})) is None


def test_each_of_the_papers_rows_belongs_to_one_setting():
    found = [row for setting in plan("all", reading="N_0") for row in papers_rows(setting).values()]
    assert sorted(row.name for row in found) == sorted(row.name for row in rows())
    assert papers_rows(Setting(layers=2, std=0.5))["G-E"].name == "Table B.7 G -E-"
    assert papers_rows(Setting(width=10)) == {}


def test_only_like_settings_are_set_side_by_side(made_up):
    results = [made_up(CURVES, reading=reading) for reading in ("N_T", "N_0")]
    (table,) = readings([*results, made_up(CURVES, reading="N_0-off", std=0.5)])
    assert table.header == ["method", "N_T", "to target", "failed", "N_0", "to target", "failed"]
    assert table.rows[1][4:] == ["0.700 ± 2.541", "never", "1"]


def test_text_stays_text_in_markdown():
    assert escaped("<b>_a|b_ [x](y) d_l") == r"\<b\>\_a\|b\_ \[x\](y) d_l"
    assert TextTable("", ["a"], [["|"]]).markdown() == "| a  |\n| -- |\n| \\| |"
