"""The columns of a data frame are matched by name."""

import numpy as np
import pytest
from numpy.testing import assert_equal

import light_ref as lr

X = np.random.default_rng(0).normal(size=(40, 3))
Y = X @ [1, -2, 0.5] > 0
LOGISTIC = lr.CrossEntropy(lr.Light())


class Frame:
    """All that the library asks of a data frame, so that these tests also run without pandas."""

    def __init__(self, rows, columns):
        self.rows, self.columns = rows, list(columns)

    def __array__(self, dtype=None, copy=None):
        return self.rows


@pytest.fixture(params=["stand-in", "pandas"])
def frame(request):
    kind = Frame if request.param == "stand-in" else pytest.importorskip("pandas").DataFrame
    return lambda names, order=(0, 1, 2): kind(X[:, order], columns=[names[i] for i in order])


@pytest.mark.parametrize("names", ["abc", range(3), ["column_names", "columns", 7]])
def test_reordered_columns_give_the_same_answers(frame, names):
    rotated, options = frame(names, (1, 2, 0)), {"epochs": 20}
    run = lr.train(frame(names), Y, LOGISTIC, optimizer=lr.SGD(1), test=(rotated, Y), **options)
    assert_equal(run.history.test_loss, run.history.loss)
    for each in run, lr.growing_descent(frame(names), Y, **options):
        assert each.columns == tuple(names)
        assert_equal(each.predict(rotated), each.predict(X))
        assert (each.predict(np.asarray(rotated)) != each.predict(X)).any()


@pytest.mark.parametrize(
    ("names", "order", "message"),
    [
        ("abd", (0, 1, 2), r"lacks \['c'\] and adds \['d'\]"),
        ("abc", (0, 1), r"lacks \['c'\]"),
        ("abc", (0, 1, 2, 2), "each once"),
    ],
)
def test_other_columns_are_refused(frame, names, order, message):
    with pytest.raises(lr.InputError, match=f"^X must have the columns .*{message}"):
        lr.train(frame("abc"), Y, LOGISTIC, epochs=1).predict(frame(names, order))
    with pytest.raises(lr.InputError, match=f"^the X of test must have .*{message}"):
        lr.train(frame("abc"), Y, LOGISTIC, test=(frame(names, order), Y))


def test_repeated_names_cannot_be_reordered(frame):
    run = lr.train(frame("aab"), Y, LOGISTIC, epochs=1)
    assert_equal(run.predict(frame("aab")), run.predict(X))
    with pytest.raises(lr.InputError, match="each once"):
        run.predict(frame("aab", (2, 0, 1)))


def test_without_names_on_both_sides_columns_go_by_position(frame):
    for trained, asked in (
        (X, frame("cba")),
        (frame(range(3)), frame("abc")),
        (frame("abc"), frame(range(3))),
    ):
        run = lr.train(trained, Y, LOGISTIC, epochs=1)
        assert_equal(run.predict(asked), run.predict(X))
