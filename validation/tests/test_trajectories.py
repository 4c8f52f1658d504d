"""Whole runs against PyTorch's autograd, layer by layer, on the curves as the papers write them."""

import math

import numpy as np
import pytest

import light_ref as lr
from light_ref.learning import orders
from validation.speed.formulas import N_T, T, gompertz, masked, verhulst

torch = pytest.importorskip("torch")

R, E = 1.5, 0.3
M, BATCH, EPOCHS = 100, 30, 10  # the last batch has 10 rows
RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(M, 3)) / 2
Y = X[:, 0] + RANDOM.normal(size=M) / 2 > 0


def their_loss(kind, q, z, y):
    def curve(t):
        formula = verhulst if q == 1 else gompertz
        return masked(formula, torch, t, R, torch.tensor(E, dtype=torch.float64))

    limit = 1 - E / R if q == 1 else math.exp(-E / R)
    if kind is lr.CrossEntropy:
        return -torch.log(torch.where(y, curve(z), 1 - curve(z)))
    at_margin = curve(torch.where(y, z, -z))
    return -torch.log(at_margin / limit) if kind is lr.LogMargin else limit - at_margin


@pytest.mark.parametrize("hidden", [(), (100,), (7, 5), (100, 100, 100)])
@pytest.mark.parametrize(
    ("kind", "q", "name", "settings", "reduction", "bias"),
    [
        (lr.CrossEntropy, 1, "SGD", {}, "mean", True),
        (lr.CrossEntropy, math.inf, "SGD", {}, "mean", False),
        (lr.LogMargin, 1, "SGD", {}, "sum", True),
        (lr.Deficit, math.inf, "SGD", {"momentum": 0.9}, "mean", True),
        (lr.CrossEntropy, 1, "Adam", {}, "mean", True),
        (lr.LogMargin, math.inf, "Adagrad", {}, "sum", False),
        (lr.Deficit, 1, "RMSprop", {}, "mean", True),
        (lr.CrossEntropy, 1, "Adadelta", {}, "mean", True),
    ],
)
def test_every_epoch_matches(hidden, kind, q, name, settings, reduction, bias):
    init, rate = lr.Network.glorot(3, hidden, bias), 0.03 if name == "SGD" else 0.001
    rate /= BATCH if reduction == "sum" and name == "SGD" else 1
    run = lr.train(
        X,
        Y,
        kind(lr.Light(r=R, E=E, T=T, N_T=N_T, q=q)),
        optimizer=getattr(lr, name)(rate, **settings, convention="torch"),
        batch_size=BATCH,
        epochs=EPOCHS,
        reduction=reduction,
        init=init,
        record=["weights"],
    )

    parameters = [torch.tensor(array, requires_grad=True) for array in init.parameters]
    optimizer = getattr(torch.optim, name)(parameters, lr=rate, **settings)

    def losses(rows):
        z = torch.tensor(X[rows])
        for parameter in parameters:
            z = z @ parameter if parameter.ndim == 2 else z + parameter
        return their_loss(kind, q, z[:, 0], torch.tensor(Y[rows]))

    for network, loss, order in zip(run.history.weights, run.history.loss, orders(M), strict=False):
        for rows in np.split(order, range(BATCH, M, BATCH)):
            optimizer.zero_grad()
            getattr(losses(rows), reduction)().backward()
            optimizer.step()
        assert loss == pytest.approx(losses(order).mean().item(), rel=1e-11)
        for ours, theirs in zip(network.parameters, parameters, strict=True):
            assert abs(ours - theirs.detach().numpy()).max() <= 1e-11 * abs(ours).max()
