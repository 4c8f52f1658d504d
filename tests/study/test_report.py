import json
import re

import numpy as np
import pytest

from light_ref.study import plots, write_report
from light_ref.study.report import as_data

CURVES = {"sigmoid-sgd": [[0.6, 0.9], [0.9, 0.9]], "V-Er": [[0.5, 0.5], [0.7, 0.9]]}


def test_the_page_shows_its_figures_and_keeps_a_name_as_text(made_up, tmp_path):
    pytest.importorskip("matplotlib")
    results = [made_up(CURVES, data=r"<i>$\oops$.csv", reading=r) for r in ("N_T", "N_0")]
    page = write_report(results, tmp_path)
    text = page.read_text(encoding="utf-8")
    figures = re.findall(r"!\[.*\]\((.*)\)", text)
    assert len(figures) == 3
    assert all((page.parent / name).read_bytes().startswith(b"\x89PNG") for name in figures)
    assert "<i>" not in text and "0.700 ± 2.541" in text
    assert "Low curve: the curve never passes 1/2" in text
    assert write_report(results[:1], tmp_path).parent != page.parent


def test_a_curve_is_the_mean_of_every_run(made_up):
    pytest.importorskip("matplotlib")
    arrays = {"balanced_accuracy": np.full((2, 2, 2), 0.6), "constant": np.full((2, 2), 0.75)}
    result = made_up(CURVES, arrays, select="loss")
    loss, plain, balanced = plots.curves(result).axes
    drawn = {line.get_label(): list(line.get_ydata()) for line in plain.lines}
    assert drawn == {
        "sigmoid-sgd": [0.75, 0.9],
        "LIGHT-V": [0.6, 0.7],
        "constant guess": [0.75, 0.75],
    }
    assert list(balanced.lines[1].get_ydata()) == [0.6, 0.6]
    assert loss.lines[1].get_ydata() == pytest.approx([0.5, 0.4])


def test_the_data_is_strict_json(made_up):
    data = json.loads(json.dumps(as_data([made_up({"V-Er": [[0.5]]})]), allow_nan=False))
    (method,) = data["results"][0]["methods"]
    assert method["accuracy"] == {"mean": 0.5, "half_width": None}
    assert (method["epochs_to_target"], method["dead"]) == (None, 1)
    assert method["causes"] == {"low curve": 1}
    assert method["chosen"]["step"] == [0.01]
