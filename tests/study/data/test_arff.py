import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.io.arff import loadarff

from light_ref import InputError
from light_ref.study import data

TEXT = r"""% a comment
@RELATION weather

@attribute 'wind speed' NUMERIC % knots
@attribute rain integer [1,10]
@attribute sky{1, 2, 3}
@attribute play { 'it\'s on', "off, sadly"}
@DATA
1.5, 2, 1, 'it\'s on'
% another
?,3,3,"off, sadly" % and one more
4,5,2,'off, sadly'
"""


def read(tmp_path, text, **options):
    (tmp_path / "a.ARFF").write_text(text, encoding="utf-8")
    return data.read(tmp_path / "a.ARFF", **options)


def test_quotes_comments_and_nominal_attributes(tmp_path):
    dataset = read(tmp_path, TEXT)
    assert dataset.feature_names == ("wind speed", "rain", "sky=1", "sky=2", "sky=3")
    assert_array_equal(dataset.X, [[1.5, 2, 1, 0, 0], [np.nan, 3, 0, 0, 1], [4, 5, 0, 1, 0]])
    assert (dataset.classes, dataset.y.tolist()) == (("it's on", "off, sadly"), [0, 1, 1])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("4,5,2,", "4,5,7,", "line 12, column 3 .*'7' is not in its @attribute"),
        ("4,5,2,", "4,5,", "line 12: 3 cells"),
        ("4,5,2,", "4,'5,2,", "line 12: a stray quote"),
        ("4,5,2,", "{0 4, 3 ", "line 12: a sparse row"),
        ("4,5,2,", "4,five,2,", "line 12, column 2"),
        ("integer", "relational", "line 5"),
        ("@DATA", "", "line 9"),
        (TEXT[TEXT.index("@DATA") :], "", "no @data line"),
        (TEXT[TEXT.index("1.5") :], "", "no rows"),
    ],
)
def test_faults_name_their_line(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, TEXT.replace(old, new))


def test_an_option_that_would_do_nothing_is_refused(tmp_path):
    with pytest.raises(InputError, match="--header does not apply"):
        read(tmp_path, TEXT, header=False)


def test_pima_is_as_scipy_reads_it(shared):
    records, meta = loadarff(shared / "data" / "pima.arff")
    dataset = data.read(shared / "data" / "pima.arff")
    assert_array_equal(dataset.X.T, [records[name] for name in meta.names()[:-1]])
    assert_array_equal(dataset.y, records["class"] == b"tested_positive")
