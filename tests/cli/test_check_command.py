"""`light-ref check`: its targets, options, output and exit status."""

import json
import sys
from pathlib import Path

import pytest

from light_ref.cli.main import main

RIGHT = (Path(__file__).parents[1] / "conformance" / "in_logarithms.py").read_text(encoding="utf-8")
QUICK = ["--q", "1", "--only", "value"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("checked_port.py").write_text(RIGHT, encoding="utf-8")
    yield
    sys.modules.pop("checked_port", None)


@pytest.mark.parametrize(
    "target", ["checked_port.py", "checked_port.py:value", "checked_port", "checked_port:value"]
)
def test_a_right_port_exits_0(target, capsys):
    assert main(["check", target, *QUICK]) == 0
    assert capsys.readouterr().out.startswith("PASSED")


def test_a_faulty_port_exits_1_and_its_printing_stays_out_of_the_json(capfd):
    Path("noisy.py").write_text(
        "import os, checked_port\nprint('loading')\n"
        "def value(t, **p):\n    os.write(1, b'x')\n"
        "    return checked_port.value(t, **p | {'E': 0})"
    )
    assert main(["check", "noisy.py", "--json", *QUICK]) == 1
    assert json.loads(capfd.readouterr().out)["causes"] == ["harvest_never"]


def test_a_file_without_functions_exits_1(capsys):
    Path("empty.py").touch()
    assert main(["check", "empty.py"]) == 1
    assert "none of the functions" in capsys.readouterr().out


def test_the_options_reach_the_declaration(capsys):
    options = "--only training --q 2 --dtype float64 --optimizer SGD --learning-rate 0.02 --json"
    assert main(["check", "checked_port.py", *options.split()]) == 1
    report = json.loads(capsys.readouterr().out)
    assert (report["causes"], report["declaration"]["q"]) == (["learning_rate"], [2])


def test_the_plot_is_written():
    pytest.importorskip("matplotlib")
    assert main(["check", "checked_port.py", "--plot", "errors.svg", *QUICK]) == 0
    assert "<svg" in Path("errors.svg").read_text(encoding="utf-8")
    assert main(["check", "checked_port.py", "--plot", "errors.txt"]) == 2


@pytest.mark.parametrize(
    ("arguments", "source", "message"),
    [
        (["missing.py"], "", "not a Python file"),
        (["no_such_module"], "", "No module named"),
        (["port.py:light"], "", "has no 'light'"),
        (["port.py"], "def value(:", "SyntaxError"),
        (["port.py"], "\nraise SystemExit(0)", "(port.py, line 2)"),
        (["port.py", "--q", "0"], "", "q must be above 0"),
    ],
)
def test_bad_input_exits_2_with_its_cause(arguments, source, message, capsys):
    Path("port.py").write_text(source)
    assert main(["check", *arguments]) == 2
    assert message in capsys.readouterr().err
