"""One run of paper A's headline setting against Keras' `fit`, both measuring every epoch."""

from typing import Any

import jax.numpy as jnp
import keras
import numpy as np

import light_ref as lr
from light_ref.study.data import Standardiser, blobs, stratified_split

from .formulas import N_T, T, cross_entropy, masked, verhulst
from .measuring import agreement, best
from .page import figure, markdown, times
from .problem import BATCH, LEARNING_RATE, TOLERANCE
from .training import PAPER_EPOCHS

R, E = 4.08, 1.0
KERAS_EPOCHS = 40


def table() -> str:
    data = blobs()
    train, test = stratified_split(data.y, 0.2, seed=0)
    X, y = Standardiser.fit(data.X[train])(data.X), data.y.astype(float)
    init = lr.Network.glorot(2, (100,))
    loss = lr.CrossEntropy(lr.Light(r=R, E=E, T=T, N_T=N_T))
    settings: dict[str, Any] = {"batch_size": BATCH, "shuffle": False}

    def ours(epochs: int = PAPER_EPOCHS) -> lr.Run:
        held_out = X[test], y[test]
        return lr.train(
            X[train], y[train], loss, init=init, test=held_out, epochs=epochs, **settings
        )

    model = _model(init)

    def theirs() -> dict[str, list[float]]:
        model.set_weights(init.parameters)
        return model.fit(
            X[train],
            y[train, None],
            validation_data=(X[test], y[test, None]),
            epochs=KERAS_EPOCHS,
            verbose=0,
            **settings,
        ).history

    history, run = theirs(), ours(KERAS_EPOCHS)
    worst = agreement(
        "Keras",
        [*run.network.parameters, run.history.test_loss, run.history.test_accuracy],
        [*model.get_weights(), history["val_loss"], history["val_accuracy"]],
        tolerance=TOLERANCE,
    )
    seconds, keras_seconds = best(ours), best(theirs) * PAPER_EPOCHS / KERAS_EPOCHS
    line = [figure(seconds), figure(keras_seconds), times(keras_seconds / seconds)]
    header = ["light_ref, s", "Keras `fit`, s", "Ratio"]
    return (
        f"{markdown(header, [line])}\n\nWeights, test loss and test accuracy agree to {worst:.0e}."
    )


def _model(init: lr.Network) -> keras.Model:
    keras.config.set_floatx("float64")
    keras.config.set_x64_mode("explicit_x64")
    layers = [keras.layers.Dense(width, dtype="float64") for width in init.widths[1:]]
    model = keras.Sequential([keras.Input(init.widths[:1], dtype="float64"), *layers])

    def accuracy(y: np.ndarray, z: np.ndarray) -> np.ndarray:
        return (masked(verhulst, jnp, z, R, E) > 0.5) == y

    model.compile(
        keras.optimizers.SGD(LEARNING_RATE),
        loss=lambda y, z: cross_entropy(jnp, z, y, R, E),
        metrics=[accuracy],
    )
    return model
