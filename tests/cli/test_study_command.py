import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from light_ref.cli.main import main

for package in ("tqdm", "threadpoolctl", "matplotlib", "loky"):
    pytest.importorskip(package, reason="needs the study extra")

TINY = "--epochs 2 --runs 2 --methods sigmoid-sgd V-Er"
ROWS = [(i * 7 % 11 + 0.5, i % 3 + i % 2, ("no", "yes")[i % 2]) for i in range(30)]


@pytest.fixture
def study(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("light_ref.study.runner.local_processes", ThreadPoolExecutor)
    return lambda line: (main(["study", *line.split()]), *capsys.readouterr())


def test_the_headline_prints_tables_beside_the_papers_and_writes_a_report(study, tmp_path):
    status, out, errors = study(f"headline {TINY}")
    assert status == 0
    assert "constant guess" in out and "13.23 ± 3.78" in out
    (page,) = tmp_path.glob("light-study/report-*/report.md")
    assert "2/2" in errors and page.parent.name in errors


def test_target_is_not_mistaken_for_the_label(study, capsys):
    with pytest.raises(SystemExit, match="2"):
        study("--target diagnosis")
    assert "the label's column is --label" in capsys.readouterr().err


def test_several_values_make_a_grid(study):
    _, out, errors = study(f"headline {TINY} --std 0.5 1 --width 1 2 --json --no-report --quiet")
    settings = [result["setting"] for result in json.loads(out)["results"]]
    assert [(s["width"], s["std"]) for s in settings] == [(1, 0.5), (1, 1), (2, 0.5), (2, 1)]
    assert errors == ""


def test_the_grid_and_the_loss_can_be_given(study):
    line = f"headline {TINY} --loss deficit excess --grid-r 2 --grid-E 0.5 3 --grid-T -1"
    results = json.loads(study(f"{line} --grid-anchor 0.5 --json --no-report")[1])["results"]
    chosen = {r["setting"]["loss"]: r["methods"][1]["chosen"] for r in results}
    assert chosen["deficit"]["E"] == [0.5, 0.5]  # only this curve rises, and only the other falls
    assert chosen["excess"]["E"] == [3, 3]
    assert (chosen["excess"]["r"], chosen["excess"]["T"]) == ([2, 2], [-1, -1])


def test_the_tables_say_why_runs_died(study):
    _, out, _ = study(f"headline {TINY} --reading N_T --grid-r 8 --grid-T 20 --grid-E 0")
    assert "method  flat start\nV-Er    2\n" in out and "the weights never moved" in out


def test_growing_descent_is_timed_against_each_sigmoid(study):
    line = "growing --width 1 --m 200 --epochs 3 --runs 1 --grid-growing-r 4 --no-report"
    _, out, _ = study(f"{line} --methods sigmoid-sgd growing-k1")
    assert "when growing descent overtakes" in out


def test_an_untidy_table_gives_the_clean_ones_result(study, tmp_path):
    (tmp_path / "clean.csv").write_text("".join(f"{a},{b},{y}\n" for a, b, y in ROWS))
    lines = [f'" {y.upper() if b % 2 else y}";{str(a).replace(".", ",")};{b}' for a, b, y in ROWS]
    text = "\r\n".join(["\ufeffA survey", "", "ill;age;dose", *lines, ""])
    (tmp_path / "untidy.csv").write_bytes(text.encode())
    clean, untidy = (
        json.loads(study(f"{what} {TINY} --json --no-report")[1])["results"]
        for what in ("clean.csv", "untidy.csv --label ill")
    )
    said = study(f"untidy.csv --label ill {TINY} --no-report")[2]
    assert "30 rows of 2 features; the label is 'ill'" in said
    assert [r["setting"]["reading"] for r in clean] == ["N_T", "N_0", "N_0-off"]
    assert [r["methods"] for r in clean] == [r["methods"] for r in untidy]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("headlines", "is not a file, an experiment (quick"),
        ("--runs 1000000", "--runs must be at most 1,000"),
        ("--h-epoch 0", "--h-epoch must be at least 1"),
        ("--grid-anchor 2", "--grid-anchor must be below 1"),
        ("pima --std 1", "--std does not apply"),
        ("--loss excess --methods V-r", "--loss excess is defined on no curve that V-r"),
        ("-", "/dev/stdin"),
        ("--target 95", "target must be at most 1"),
        ("--label y", "--label applies only to a file"),
        ("pima --folder .", "no file named pima"),
        ("--methods sgd", "'sigmoid-sgd'"),
    ],
)
def test_mistakes_exit_2_before_any_work(study, tmp_path, line, message):
    status, out, errors = study(line)
    assert (status, out) == (2, "") and message in errors
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("module", ["matplotlib", "tqdm.auto", "threadpoolctl", "loky"])
def test_a_missing_extra_is_named(study, monkeypatch, module):
    monkeypatch.setitem(sys.modules, module, None)
    status, _, errors = study(TINY)
    assert status == 2 and 'pip install ".[study]"' in errors
