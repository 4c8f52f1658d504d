"""A port made from the user's curve and loss by a framework's autodiff."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...arguments import InputError, choice
from ..precision import PRECISIONS
from .framework import Curve, Framework, Tensor, Tensors
from .source import LEARNABLE, Source, taken_by

Array = NDArray[Any]


class _Model(NamedTuple):
    """The user's code at one set of parameters."""

    learnable: Tensors
    curve: Curve
    loss: Any  # of t and y; None if there is none


class AdaptedPort:
    """The functions of a port, on NumPy arrays. Those that the source cannot give are None."""

    def __init__(
        self,
        framework: Framework,
        source: Source,
        train_with: Any,
        declares: Mapping[str, Any],
        dtype: str | None = None,
    ) -> None:
        self._framework, self._source, self._optimizer = framework, source, train_with
        self._dtype = dtype
        self.declares = {"gradients": "autodiff", "anchor": source.anchor, **declares}
        sample = {"r": 1.0, "E": 0.25, "K": 1.0, "T": 1.0, self.declares["anchor"]: 0.5}
        sample["q"] = float(np.ravel(self.declares.get("q", 1))[0])
        with self._model(dtype or "float32", sample) as model:
            learns, has_loss = bool(model.learnable), model.loss is not None
        if train_with is not None and not has_loss:
            raise InputError("train_with needs a loss to descend; pass cross_entropy= too")
        self.parameter_gradient = self._parameter_gradient if learns else None
        self.cross_entropy = self._cross_entropy if has_loss else None
        self.cross_entropy_derivative = self._cross_entropy_derivative if has_loss else None
        self.step = None if train_with is None else self._step

    def for_dtype(self, dtype: str) -> "AdaptedPort":
        """This port fixed to one dtype. Only bfloat16 needs it, since it travels as float32."""
        choice("dtype", dtype, PRECISIONS)
        return AdaptedPort(self._framework, self._source, self._optimizer, self.declares, dtype)

    def value(self, t: Array, **parameters: float) -> Array:
        return self._evaluate(lambda m, t: m.curve(m.learnable, t), [t], parameters)

    def derivative(self, t: Array, **parameters: float) -> Array:
        def slope(model: _Model, t: Tensor) -> Tensor:
            return self._slope(partial(model.curve, model.learnable), t)

        return self._evaluate(slope, [t], parameters)

    def _cross_entropy(self, t: Array, y: Array, **parameters: float) -> Array:
        return self._evaluate(lambda m, t, y: m.loss(t, y), [t, y], parameters)

    def _cross_entropy_derivative(self, t: Array, y: Array, **parameters: float) -> Array:
        def slope(model: _Model, t: Tensor, y: Tensor) -> Tensor:
            return self._slope(lambda t: model.loss(t, y), t)

        return self._evaluate(slope, [t, y], parameters)

    def _parameter_gradient(self, t: Array, **parameters: float) -> dict[str, Array]:
        framework, dtype = self._framework, self._dtype_of(t)
        with self._model(dtype, parameters) as (at, curve, _):
            if not np.size(t):
                return {name: np.array(t) for name in at}
            rows = framework.tensor(np.reshape(t, (-1, 1)), dtype)
            try:
                mapped = framework.mapped_gradient(curve, at, rows)
                columns = {name: framework.array(mapped[name]) for name in at}
            except Exception:  # code that branches on t cannot be mapped; a real fault recurs here
                each = [framework.gradient(partial(_at, curve, row), at) for row in rows]
                columns = {n: np.stack([framework.array(g[n]) for g in each]) for n in at}
        return {name: column.reshape(np.shape(t)) for name, column in columns.items()}

    def _step(
        self,
        weights: Sequence[Array],
        biases: Sequence[Array],
        state: Any,
        X: Array,
        y: Array,
        **parameters: float,
    ) -> tuple[list[Array], list[Array], Any]:
        framework, dtype, depth = self._framework, self._dtype_of(X), range(len(weights))
        count = len(y) if self.declares.get("reduction", "mean") == "mean" else 1
        with self._model(dtype, parameters) as model:
            rows, labels = framework.tensor(X, dtype), framework.tensor(y, dtype)
            network = {f"W{k}": framework.tensor(weights[k], dtype) for k in depth}
            network |= {f"b{k}": framework.tensor(biases[k], dtype) for k in depth}

            def losses(network: Tensors) -> Tensor:
                z = rows
                for k in depth:  # z @ W is written out, since a GPU's may keep only 11 bits
                    z = framework.sum(z[:, :, None] * network[f"W{k}"], 1) + network[f"b{k}"]
                return model.loss(z[:, 0], labels) / count

            gradients = framework.gradient(losses, network)
            network, state = framework.descend(self._optimizer, network, gradients, state)
            new = {name: framework.array(tensor) for name, tensor in network.items()}
        return [new[f"W{k}"] for k in depth], [new[f"b{k}"] for k in depth], state

    def _slope(self, function: Callable[[Tensor], Tensor], t: Tensor) -> Tensor:
        return self._framework.gradient(lambda at: function(at["t"]), {"t": t})["t"]

    def _evaluate(
        self, function: Callable[..., Tensor], arrays: list[Array], parameters: dict[str, float]
    ) -> Array:
        framework, dtype = self._framework, self._dtype_of(arrays[0])
        with self._model(dtype, parameters) as model:
            tensors = [framework.tensor(np.asarray(array), dtype) for array in arrays]
            before = [framework.array(tensor) for tensor in tensors]
            result = framework.array(function(model, *tensors))
            for array, tensor, old in zip(arrays, tensors, before, strict=True):
                if not np.array_equal(new := framework.array(tensor), old, equal_nan=True):
                    array[...] = new  # the copy must not hide code that writes to its input
        return result

    def _dtype_of(self, array: Array) -> str:
        return self._dtype or choice("the array's dtype", np.asarray(array).dtype.name, PRECISIONS)

    @contextmanager
    def _model(self, dtype: str, parameters: dict[str, float]) -> Iterator[_Model]:
        bind = self._module if self._source.builds else self._function
        with self._framework.scope(dtype):
            yield bind(dtype, parameters)

    def _module(self, dtype: str, parameters: dict[str, float]) -> _Model:
        light = self._source.light
        make = partial(light, **taken_by(light, parameters))
        module, named, curve = self._framework.build(make, dtype)
        given = self._source.cross_entropy
        loss = partial(given, module) if given else getattr(module, "cross_entropy", None)
        return _Model({name: named[name] for name in LEARNABLE if name in named}, curve, loss)

    def _function(self, dtype: str, parameters: dict[str, float]) -> _Model:
        source = self._source
        floats = taken_by(source.light, parameters)
        learnable = {
            name: self._framework.tensor(np.array(floats[name]), dtype)
            for name in source.learnable
            if name in floats
        }

        def curve(learnable: Tensors, t: Tensor) -> Tensor:
            try:
                return source.light(t, **floats | learnable)
            except TypeError as error:
                if source.learnable or "float" not in str(error):
                    raise
                hint = "the parameters are floats; learnable=True makes them tensors"
                raise TypeError(f"{error} ({hint})") from error

        loss = source.cross_entropy
        if loss is not None:
            loss = partial(loss, **taken_by(loss, parameters | learnable))
        return _Model(learnable, curve, loss)


def _at(curve: Curve, t: Tensor, learnable: Tensors) -> Tensor:
    return curve(learnable, t)
