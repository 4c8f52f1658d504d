"""Everything that the library computes for one curve."""

from contextlib import suppress

import numpy as np

import light_ref as lr

FUNCTIONS = "log", "log_complement", "derivative", "log_derivative", "second_derivative"


def results(curve, t):
    """(row of the table, quantity, subject, y, what the library gives)"""
    yield "value", "value", curve, None, curve(t)
    for name in FUNCTIONS:
        yield name, name, curve, None, getattr(curve, name)(t)
    for key, got in curve.parameter_gradient(t).items():
        row = "gradient in " + ("N_T or N_0" if key == curve.anchor else key)
        yield row, f"gradient.{key}", curve, None, got
    for kind, labels in (lr.CrossEntropy, (0, 1)), (lr.LogMargin, (1,)), (lr.Deficit, (1,)):
        loss = None
        with suppress(lr.InputError):  # not every curve makes every loss
            loss = kind(curve)
        for label in labels if loss else ():
            y = np.full(t.shape, float(label))
            yield kind.__name__, "loss", loss, y, loss(t, y)
            yield f"{kind.__name__} slope", "loss_derivative", loss, y, loss.derivative(t, y)
