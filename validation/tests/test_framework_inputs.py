"""The oracle takes the frameworks' own tensors and dtypes."""

import math

import pytest

import light_ref as lr

SIGMOID = lr.Light()


@pytest.mark.parametrize("framework", ["torch", "jax.numpy"])
def test_tensors_and_dtypes(framework):
    xp = pytest.importorskip(framework)
    t = xp.asarray([0.0, 1.0], dtype=xp.float32)
    assert SIGMOID(t) == pytest.approx([0.5, 1 / (1 + 1 / math.e)], rel=1e-15)
    assert lr.exact.value(SIGMOID, t[0]) == 0.5
    assert lr.exact.rounded("value", SIGMOID, t, xp.bfloat16).tolist() == [0.5, 187 / 256]


def test_tensors_that_numpy_cannot_read_name_the_remedy():
    torch = pytest.importorskip("torch")
    for t in torch.zeros(1, requires_grad=True), torch.zeros(1, dtype=torch.bfloat16):
        with pytest.raises(lr.InputError, match=r"t\.detach\(\)\.cpu\(\)\.double\(\)"):
            SIGMOID(t)
        assert SIGMOID(t.detach().cpu().double()).tolist() == [0.5]
