"""The stored results are complete, are what the code computes, and are what the page shows."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from light_ref import study
from validation.study.campaign import RESULTS, SETTINGS
from validation.study.evidence import stored
from validation.study.findings import TABLES

PAGE = Path(__file__).resolve().parents[2] / "docs" / "results.md"


def test_every_setting_is_stored_at_its_full_size():
    assert {result.setting for result in study.load(RESULTS)} == set(SETTINGS)


@pytest.mark.parametrize("table", TABLES)
def test_the_page_is_up_to_date(table):
    assert table().markdown() in PAGE.read_text(encoding="utf-8"), "run python -m validation.study"


@pytest.mark.parametrize(
    "setting",
    [*study.plan("readings"), study.Setting(layers=0, std=0.5, reading="N_0")],
    ids=lambda setting: setting.slug,
)
def test_todays_code_repeats_the_first_epochs(setting, tmp_path):
    """Only the first: a step past the stable range magnifies each machine's rounding."""
    kept = stored(setting)
    with ThreadPoolExecutor(1) as executor:
        (fresh,) = study.run(replace(kept.setting, epochs=2), tmp_path, executor=executor)
    np.testing.assert_array_equal(fresh.chosen, kept.chosen)
    np.testing.assert_allclose(fresh.accuracy, kept.accuracy[..., :2])
