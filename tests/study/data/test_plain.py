from unittest import mock

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from light_ref import InputError
from light_ref.study import data
from light_ref.study.data import plain, sheet, table

ROWS = [
    f"{i + 1}.250,{7 * i % 41},{'xy'[i % 3 > 0]},{i / 7},{i % 3},{i % 2}".split(",")
    for i in range(40)
]
ODD = ["", " ", "?", "nan", "-0", "inf", "1e999", "1_0", " 5 ", "\xa05", "５", "0x1", "1d3", "5,"]
ODD += ['"5"', '"1,5"', "1.234.567", " X", "Total", "#", "5\n", "\n\n5", "1e-320", "0.1" + "7" * 30]
OPTIONS = [{}, {"missing": "7"}, {"categorical": "2"}, {"decimal": "comma"}, {"decimal": "point"}]
OPTIONS += [{"label": 1}, {"drop_unlabelled": True}, {"columns": "2,1"}]


def outcome(path, options):
    try:
        dataset = data.read(path, **options)
    except InputError as error:
        return str(error)
    return vars(dataset) | {"X": dataset.X.tobytes("A"), "y": dataset.y.tolist()}


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    above=st.sampled_from(["", "a,b,c,d,e,f\n", "Title\n\nindex,id,c,d,e,label\n"]),
    edits=st.lists(
        st.tuples(st.sampled_from([0, 35, 39]), st.integers(0, 5), st.sampled_from(ODD)), max_size=2
    ),
    options=st.sampled_from(OPTIONS),
)
def test_the_short_cut_changes_no_bit_note_or_refusal(tmp_path, monkeypatch, above, edits, options):
    monkeypatch.setattr(table, "_SAMPLE_CELLS", 0)  # so that the last rows lie past the sample
    rows = [list(row) for row in ROWS]
    for row, column, cell in edits:
        rows[row][column] = cell
    path = tmp_path / "a.csv"
    path.write_text(above + "\n".join(map(",".join, rows)), encoding="utf-8")
    with mock.patch.object(plain, "read_columns", return_value=None):
        general = outcome(path, options)
    assert outcome(path, options) == general


def test_a_plain_table_is_never_cut_into_cells(tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_text("a,b,c,d,e,f\n" + "\n".join(map(",".join, ROWS)) + "\n")
    found = table.read_sheet(tmp_path / "a.csv", None, None, 0, None)
    assert (list(found.numbers), list(found.packed)) == ([0, 1, 3, 4], [2, 5])
    monkeypatch.setattr(sheet.Deferred, "__missing__", lambda *_: pytest.fail("it was cut"))
    assert data.read(tmp_path / "a.csv").X[1].tolist() == [2.25, 7, 1, 1 / 7, 1]


@pytest.mark.parametrize(("large", "first"), [("1234567", 1.25), ("1.234.567", 1250)])
def test_another_column_still_proves_the_decimal_mark(tmp_path, large, first):
    (tmp_path / "a.csv").write_text(
        "\n".join(f"{row[0]},{large},{row[1]},{row[4]},{row[4]},{row[5]}" for row in ROWS)
    )
    assert data.read(tmp_path / "a.csv").X[0, :2].tolist() == [first, 1234567]
