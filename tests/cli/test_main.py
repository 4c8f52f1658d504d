"""What all the commands share: how they name arguments, and what reaches the terminal."""

import math

import pytest

from light_ref import InputError, Light
from light_ref.arguments import COMMAND_OPTIONS, option
from light_ref.cli.main import main

CODES = "\x1b[2J\x9b31m\x07\rx\u202e"
AS_TEXT = r"\x1b[2J\x9b31m\x07\rx\u202e"


@pytest.mark.parametrize(
    ("given", "in_python", "in_a_shell"),
    [
        (["a_b"], "a_b", "--a-b"),
        (["a_b", "comma"], "a_b='comma'", "--a-b comma"),
        (["a_b", math.inf], "a_b=math.inf", "--a-b inf"),
        (["a_b", [1, 2]], "a_b=[1, 2]", "--a-b 1 2"),
        (["a_b", True], "a_b=True", "--a-b"),
        (["a_b", False], "a_b=False", "--no-a-b"),
        (["other", 1], "other=1", "other=1"),
    ],
)
def test_an_argument_is_named_as_it_is_typed(given, in_python, in_a_shell):
    before = COMMAND_OPTIONS.set({"a_b": "--a-b"})
    assert option(*given) == in_a_shell
    COMMAND_OPTIONS.reset(before)
    assert option(*given) == in_python


def test_one_refusal_names_the_option_and_afterwards_the_argument(capsys):
    assert main(["train", "--N-T", "-1"]) == 2
    assert "error: --N_T must" in capsys.readouterr().err
    with pytest.raises(InputError, match=r"^N_T must"):
        Light(N_T=-1)


@pytest.mark.parametrize("command", [["train"], ["check"], ["grade", "v.csv"], ["verify", "--x"]])
def test_escape_codes_in_an_argument_stay_text(command, capsys):
    try:
        assert main([*command, f"a{CODES}.py"]) == 2
    except SystemExit as usage:
        assert usage.code == 2
    assert not set("".join(capsys.readouterr())) & set("\x1b\x9b\x07\r\u202e")


def test_escape_codes_in_a_report_stay_text(tmp_path, capsys):
    path = tmp_path / f"a{CODES}.csv"
    path.write_text("x,label\n" + "".join(f"{i / 7},{i % 2}\x1b[0m\n" for i in range(20)))
    assert main(["train", str(path), "--epochs", "1"]) == 0
    out = capsys.readouterr().out
    assert AS_TEXT in out and r"1\x1b[0m" in out and "\x1b" not in out


def test_escape_codes_in_a_ports_exception_stay_text(tmp_path, capsys):
    (tmp_path / "port.py").write_text(f"raise ValueError({'a' + CODES!r})")
    assert main(["check", str(tmp_path / "port.py")]) == 2
    err = capsys.readouterr().err
    assert r"a\x1b[2J" in err and "\x1b" not in err
