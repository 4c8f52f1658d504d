import pytest

from light_ref import InputError
from light_ref.study import PLANS, Grid, Setting, plan


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"runs": 0}, "runs must be at least 1"),
        ({"runs": 10**9}, "runs must be at most 1,000"),
        ({"epochs": 10**9}, "epochs must be at most"),
        ({"runs": 1000, "epochs": 100_000}, "methods × runs × epochs"),
        ({"m": 10**6, "n": 10**6}, "m × n"),
        ({"width": 10**9}, "width must be at most"),
        ({"layers": 10**9}, "layers must be at most"),
        ({"m": 5}, "m must be at least 20"),
        ({"n": 1}, "n must be at least 2"),
        ({"std": float("nan")}, "std must be a finite"),
        ({"methods": ["V-Er", "adam"]}, "'sigmoid-adam'"),
        ({"methods": []}, "methods is empty"),
        ({"methods": 3}, "each method"),
        ({"reading": "N0"}, "'N_0'"),
        ({"data": "pima", "std": 0.5}, "std does not apply"),
        ({"positive": 1}, "positive does not apply"),
        ({"loss": "hinge"}, "'excess'"),
        ({"loss": "excess", "methods": ["V-Er", "V-r"]}, "no curve that V-r can draw"),
        ({"loss": "excess", "reading": "N_0-off"}, "no curve"),
        ({"methods": "G-step"}, "need excess"),
        ({"grid": [1, 2]}, "must be a Grid"),
        ({"grid": {"N_T": 0.5}}, "'anchor'"),
        ({"grid": {"r": []}}, "grid.r must hold from 1 to 100"),
        ({"grid": {"r": range(1, 10**12)}}, "grid.r must hold from 1 to 100"),
        ({"grid": {"r": "12"}}, "real numbers"),
        ({"grid": {"E": [1, -1]}}, "grid.E must be at least 0"),
        ({"grid": {"anchor": 1}}, "grid.anchor must be below 1"),
        ({"grid": {"candidates": 0}}, "grid.candidates must be at least 1"),
        ({"grid": dict.fromkeys("rET", range(1, 30))}, "points in the grid"),
        ({"data": [[1, 2]]}, "datasets="),
    ],
)
def test_bad_settings_are_refused(fields, message):
    with pytest.raises(InputError, match=message):
        Setting(**fields)


def test_one_experiment_has_one_spelling():
    assert Setting(m=1000, n=2, std=0.25) == Setting()
    assert Setting(std=1, methods=["V-r", "V-r"]) == Setting(std=1.0, methods="V-r")
    assert Setting(grid={"r": [2, 2], "T": 0}) == Setting(grid=Grid(r=2.0, T=(0.0,)))
    assert Setting("mnist") == Setting("mnist", m=1000, positive=5)


def test_labels_name_what_differs_from_the_default():
    assert Setting().reading == "N_0"
    assert Setting(layers=0, loss="deficit", grid={"r": [1, 2]}).label.endswith("deficit r=1,2")
    assert Setting(layers=0, std=0.5).label == "blobs L=0 std=0.5"
    assert PLANS["growing"][0].label == "separable L=1 d_l=4"
    assert Setting("../a/b\n$.csv", runs=3).slug == "b-.csv-L1-d_l100-runs3"


def test_plans_hold_every_sweep_of_paper_A():
    blobs = [s for s in PLANS["all"] if s.data == "blobs"]
    for name, values in {
        "layers": {0, 1, 2, 3},
        "width": {1, 10, 100, 1000},
        "m": {100, 1000, 5000, 10000},
        "n": {2, 20, 200, 2000},
        "std": {0.25, 0.5, 0.75, 1},
        "h_epoch": {1, 10, 100},
        "epochs": {1500},
        "batch_size": {75},
        "runs": {10},
    }.items():
        assert {getattr(s, name) for s in blobs} == values
    assert len({s.label for s in PLANS["all"]}) == len(PLANS["all"])
    assert [s.width for s in plan("datasets")] == [10] * 6
    assert len(plan("headline")[0].methods) == 9


def test_excess_brings_its_controls_and_leaves_out_what_it_cannot_train():
    settings = plan("quick", loss="excess")
    assert [s.reading for s in settings] == ["N_T", "N_0"]
    assert settings[1] == Setting(loss="excess", epochs=100)
    assert set(settings[1].methods) ^ set(Setting().methods) == {
        *("V-r", "G-r", "V-step", "G-step", "excess-tuned")
    }
    with pytest.raises(InputError, match="no curve that V-r"):
        plan("quick", loss="excess", methods="V-r")


def test_a_plan_takes_changes():
    assert plan("width", width=7, runs=2) == [Setting(width=7, runs=2)]
    with pytest.raises(InputError, match="'headline'"):
        plan("headlines")
    with pytest.raises(InputError, match="'epochs'"):
        plan("headline", epoch=3)
