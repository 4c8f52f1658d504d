"""Record a PyTorch loop, a JAX loop or Keras' `fit`, by one line each. None changes the run."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from ...arguments import InputError
from ...extras import require
from .trace import Trace

Layers = tuple[list[Any], list[Any] | None]  # the weights and the biases, as a Trace takes them


class TorchRecorder:
    """Stands in for the batches of a PyTorch loop. See `record_torch`."""

    def __init__(self, layers: Callable[[], Layers], batches: Iterable[Any] | None) -> None:
        self._layers, self._batches, self.trace = layers, batches, Trace(*layers())

    def __call__(self, X: Any, y: Any) -> None:
        """Record the step that was just taken on this batch."""
        self.trace.append(X.reshape(len(X), -1), y, *self._layers())

    def __iter__(self) -> Iterator[Any]:
        if self._batches is None:
            raise InputError("this recorder has no batches; use record_torch(model, loader)")
        for batch in self._batches:
            if not isinstance(batch, list | tuple) or len(batch) != 2:
                raise InputError(
                    "each batch must be a pair (X, y); for others, make recorder = "
                    "record_torch(model), and call recorder(X, y) after each step"
                )
            try:
                yield batch
            except GeneratorExit:  # the loop was left, before its step or after it
                if not self.trace.ends_with(*self._layers()):
                    self(*batch)
                raise
            self(*batch)

    def __len__(self) -> int:
        return len(self._batches)  # type: ignore[arg-type]

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("_batches"), name)  # such as a loader's `dataset`


def record_torch(model: Any, batches: Iterable[Any] | None = None) -> TorchRecorder:
    """Record the training of the `nn.Linear` layers of `model`, in the order of `modules()`.

    Loop over the result in place of `batches`, which gives pairs (X, y). Without `batches`, call
    the result with X and y after each step. Its `trace` is what `check_run` takes.
    """
    nn = require("torch").nn
    if not isinstance(model, nn.Module):
        raise InputError(f"model must be a torch.nn.Module, not a {type(model).__name__}")
    linear = [module for module in model.modules() if isinstance(module, nn.Linear)]
    trained = {name: x for name, x in model.named_parameters() if x.requires_grad}
    _only_linear("nn.Linear", trained, [x for layer in linear for x in layer.parameters()])
    return TorchRecorder(lambda: ([x.weight.T for x in linear], [x.bias for x in linear]), batches)


class JaxRecorder:
    """Stands in for the function that takes a step in a JAX loop. See `record_jax`."""

    def __init__(self, step: Callable[..., Any], layers: Callable[[Any], Layers]) -> None:
        self._step, self._layers, self._jax = step, layers, require("jax")
        self._trace: Trace | None = None

    def __call__(self, parameters: Any, *others: Any, **keywords: Any) -> Any:
        batch = others[-1] if others and isinstance(others[-1], tuple | list) else others[-2:]
        if len(batch) != 2 or not all(hasattr(x, "shape") for x in batch):
            raise InputError(
                "the step must be called as step(parameters, ..., X, y) or with a pair (X, y) "
                "last; otherwise append to a Trace yourself"
            )
        tree, before = self._jax.tree, self._layers(parameters)
        if self._trace is None:  # before the step, which may take over the parameters' memory
            _on_host(self._start, before)
        result = self._step(parameters, *others, **keywords)
        alone = tree.structure(result) == tree.structure(parameters)
        after = self._layers(result if alone else result[0])
        _on_host(lambda *step: self._trace.append(*step), *batch, *after)  # type: ignore[union-attr]
        return result

    def _start(self, layers: Layers) -> None:
        self._trace = Trace(*layers) if self._trace is None else self._trace

    @property
    def trace(self) -> Trace:
        self._jax.effects_barrier()
        if self._trace is None:
            raise InputError("no step was recorded; call the recorder in place of the step")
        return self._trace


def record_jax(
    step: Callable[..., Any], layers: Callable[[Any], Layers] | None = None
) -> JaxRecorder:
    """Record each call of `step(parameters, ..., X, y)`, which returns the new parameters first.

    `layers` gives (weights, biases) from the parameters. By default those are the matrices and the
    vectors among their leaves, or among those of their `params`, in the order of `jax.tree`.
    """
    if not callable(step):
        raise InputError(f"step must be the function that takes one step, not {step!r}")
    return JaxRecorder(step, layers or _layers_of_tree)


def _layers_of_tree(parameters: Any) -> Layers:
    leaves = require("jax").tree.leaves(getattr(parameters, "params", parameters))
    weights = [x for x in leaves if np.ndim(x) == 2]
    biases = [x for x in leaves if np.ndim(x) != 2]
    if not weights:  # logistic regression, with a vector of weights and a number for a bias
        weights = [x[:, None] for x in leaves if np.ndim(x) == 1]
        biases = [x for x in leaves if np.ndim(x) != 1]
    if not weights or len(biases) not in (0, len(weights)):
        raise InputError(
            f"the parameters' leaves have the shapes {[np.shape(x) for x in leaves]}, which are "
            "not a matrix and a vector for each layer; pass layers=, a function from the "
            "parameters to (weights, biases)"
        )
    return weights, [require("jax").numpy.ravel(b) for b in biases] or None


def _on_host(record: Callable[..., None], *arrays: Any) -> None:
    """Call `record` now, or under `jit` and `scan`, each time that the compiled code runs."""
    jax = require("jax")
    if not any(isinstance(x, jax.core.Tracer) for x in jax.tree.leaves(arrays)):
        jax.effects_barrier()
        return record(*arrays)
    # A callback runs in a thread that may lack 64-bit mode, so the numbers travel as bytes.
    leaves, structure = jax.tree.flatten(arrays)
    leaves = [jax.numpy.asarray(x) for x in leaves]
    leaves = [x.astype("uint8") if x.dtype == bool else x for x in leaves]
    kinds = [(x.dtype, x.shape) for x in leaves]

    def receive(*raw: Any) -> None:
        pairs = zip(raw, kinds, strict=True)
        found = [np.array(x).ravel().view(dtype).reshape(shape) for x, (dtype, shape) in pairs]
        record(*jax.tree.unflatten(structure, found))

    as_bytes = partial(jax.lax.bitcast_convert_type, new_dtype="uint8")
    return jax.debug.callback(receive, *map(as_bytes, leaves), ordered=True)


class KerasRecorder:
    """Takes the place of a model's `train_step`, and calls it. See `record_keras`."""

    def __init__(self, model: Any, dense: list[Any], backend: str) -> None:
        self._model, self._dense, self._step = model, dense, model.train_step
        self._in_jax, self._trace = backend == "jax", Trace(*self._layers({}))

    def __call__(self, *arguments: Any) -> Any:
        result, (X, y, *_) = self._step(*arguments), arguments[-1]
        X = X.reshape(len(X), -1)
        if self._in_jax:  # the step is pure, and returns the logs and the new variables
            variables = self._model.trainable_variables + self._model.non_trainable_variables
            new = dict(zip(map(id, variables), [*result[1][0], *result[1][1]], strict=True))
            _on_host(self._trace.append, X, y, *self._layers(new))
        else:
            self._trace.append(X, y, *self._layers({}))
        return result

    def _layers(self, new: dict[int, Any]) -> Layers:
        def value(variable: Any) -> Any:
            return None if variable is None else new[id(variable)] if new else variable.value

        return [value(x.kernel) for x in self._dense], [value(x.bias) for x in self._dense]

    @property
    def trace(self) -> Trace:
        if self._in_jax:
            require("jax").effects_barrier()
        return self._trace


def record_keras(model: Any) -> KerasRecorder:
    """Record every later step of `fit` or `train_on_batch` on a built model of `Dense` layers."""
    keras = require("keras")
    if not isinstance(model, keras.Model) or not model.built:
        raise InputError("model must be a built keras.Model; begin it with keras.Input(shape)")
    if (backend := keras.backend.backend()) not in ("jax", "torch"):
        raise InputError(
            f"Keras is recorded on its JAX and PyTorch backends, not on {backend}; set "
            "KERAS_BACKEND, or call train_on_batch and append to a Trace yourself"
        )

    def leaves(layer: Any) -> list[Any]:
        inner = getattr(layer, "layers", None)
        return [layer] if inner is None else [x for part in inner for x in leaves(part)]

    dense = [layer for layer in leaves(model) if isinstance(layer, keras.layers.Dense)]
    trained = {x.path: x for x in model.trainable_variables}
    _only_linear("Dense", trained, [x for layer in dense for x in layer.weights])
    recorder = model.train_step = KerasRecorder(model, dense, backend)
    model.train_function = None  # so that it is made again, around the recorder
    return recorder


def _only_linear(kind: str, trained: dict[str, Any], of_layers: list[Any]) -> None:
    if not of_layers:
        raise InputError(f"the model has no {kind} layer; give a Trace its weights yourself")
    if others := [name for name, x in trained.items() if id(x) not in map(id, of_layers)]:
        raise InputError(
            f"the model also trains {', '.join(others)}, but a run is judged on {kind} layers "
            "alone, with a fixed curve; freeze the rest"
        )
