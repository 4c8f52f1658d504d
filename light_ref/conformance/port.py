"""Find a port's functions and call them, whatever they do."""

import importlib
import importlib.util
import io
import sys
import traceback
import warnings
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from ..arguments import InputError
from .case import FUNCTIONS
from .precision import Array, Precision

NAMES = (*FUNCTIONS, "step", "train_epochs")


class Fault(Exception):
    """A call that gave nothing to judge. `cause` is a key of CAUSES."""

    def __init__(self, cause: str, detail: str):
        super().__init__(detail)
        self.cause, self.detail = cause, detail


def load(target: str | Path) -> Any:
    """The port at "file.py", "file.py:object", "module" or "module:object".

    A file or module that holds just one adapter stands for that adapter.
    """
    source, colon, attributes = str(target).rpartition(":")
    if not colon or not attributes.replace(".", "_").isidentifier():
        source, attributes = str(target), ""
    path = Path(source)
    is_file = path.suffix == ".py" or path.name != source
    if is_file and not (path.is_file() and path.suffix == ".py"):
        raise InputError(f"{source} is not a Python file; give file.py or module:object")
    folder = str(path.resolve().parent if is_file else Path.cwd())
    if folder not in sys.path:  # as `python file.py` does, so that a port finds its neighbours
        sys.path.append(folder)
    try:
        port = _run_file(path) if is_file else importlib.import_module(source)
    except (Exception, SystemExit) as error:
        raise InputError(f"importing {source} raised {describe(error)}") from None
    for attribute in filter(None, attributes.split(".")):
        if not hasattr(port, attribute):
            raise InputError(f"{source} has no {attributes!r}; check the name after the colon")
        port = getattr(port, attribute)
    return port if attributes else _adapter_in(port, source)


def _adapter_in(module: ModuleType, source: str) -> Any:
    """Beside an adapter, a function with a port's name is the one that it wraps, for tensors."""
    found = {name: x for name, x in vars(module).items() if hasattr(type(x), "for_dtype")}
    if len(set(map(id, found.values()))) > 1:
        names = " or ".join(f"{source}:{name}" for name in found)
        raise InputError(f"{source} holds several adapters; give {names}")
    return next(iter(found.values()), module)


def _run_file(path: Path) -> ModuleType:
    spec: Any = importlib.util.spec_from_file_location(f"light_ref_port_{path.stem}", path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    exec(compile(path.read_bytes(), path, "exec"), module.__dict__)  # never stale bytecode
    return module


def describe(error: BaseException) -> str:
    """An exception on one line, with the place that raised it."""
    text = " ".join(f"{type(error).__name__}: {error}".split())[:300]
    frames = traceback.extract_tb(error.__traceback__)
    own = [f for f in frames if f.filename != __file__ and "importlib" not in f.filename]
    users = [frame for frame in own if "site-packages" not in frame.filename] or own
    return f"{text} ({Path(users[-1].filename).name}, line {users[-1].lineno})" if users else text


def member(port: Any, name: str) -> Any:
    return port.get(name) if isinstance(port, Mapping) else getattr(port, name, None)


def loaded(port: Any) -> Any:
    """The port itself, whether it is given or named."""
    return load(port) if isinstance(port, str | Path) else port


def ready_for(port: Any, dtype: str) -> Any:
    """The port, told the dtype under test if it asks for it."""
    prepare = member(port, "for_dtype")
    return prepare(dtype) if callable(prepare) else port


class Port:
    """Someone's implementation, with its warnings silenced and its printing set aside."""

    def __init__(self, port: Any, precision: Precision):
        self.precision = precision
        self.printed = ""
        self.functions: dict[str, Callable[..., Any]] = {
            name: function for name in NAMES if callable(function := member(port, name))
        }
        if not self.functions and callable(port):
            self.functions["value"] = port

    def call(self, name: str, *arguments: Any, **keywords: Any) -> Any:
        output = io.StringIO()
        try:
            with warnings.catch_warnings(), np.errstate(all="ignore"), redirect_stdout(output):
                warnings.simplefilter("ignore")
                return self.functions[name](*arguments, **keywords)
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # sys.exit() in a port ends only its own check
            entered = len(traceback.extract_tb(error.__traceback__)) > 1
            refused = isinstance(error, TypeError) and not entered
            raise Fault("wrong_signature" if refused else "raises", describe(error)) from None
        finally:
            self.printed = self.printed or output.getvalue()

    def results(self, name: str, answer: Any, shape: tuple[int, ...]) -> Any:
        """A function's answer as a float64 array of the input's shape, or a dict of them."""
        if name != "parameter_gradient":
            return self.array(answer, shape)
        if not isinstance(answer, Mapping):
            raise Fault("bad_result", f"returned a {type(answer).__name__}, not a dict")
        return {key: self.array(entry, shape) for key, entry in answer.items()}

    def array(self, answer: Any, shape: tuple[int, ...]) -> Array:
        try:
            array = np.asarray(answer)
        except Exception as error:
            raise Fault("bad_result", f"its result is no array: {describe(error)}") from None
        if array.dtype.kind not in "fiu" and array.dtype.name != "bfloat16":
            kind = f"an array of {array.dtype}" if array.ndim else type(answer).__name__
            raise Fault("bad_result", f"returned {kind}, not real numbers")
        if array.shape != shape:
            raise Fault("wrong_shape", f"returned shape {array.shape} where {shape} is due")
        with np.errstate(all="ignore"):
            return array.astype(np.float64)

    def foreign_dtype(self, answer: Any) -> str | None:
        """The answer's dtype, if it has one and that is not the one under test."""
        for entry in answer.values() if isinstance(answer, Mapping) else [answer]:
            name = np.asarray(entry).dtype.name if hasattr(entry, "dtype") else None
            if name not in (None, self.precision.name, self.precision.carrier.name):
                return name
        return None
