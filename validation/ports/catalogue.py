"""Each right port with what it declares, and the check of one in one dtype."""

import math
import shutil
import subprocess
import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import light_ref as lr
from light_ref.conformance import Declaration, Report, adapters, cases, vectors

SHAPES = (0.25, 1, 3, math.inf)
ALL = ("float64", "float32", "float16", "bfloat16")
PACKAGES = {"PyTorch": "torch", "JAX": "jax", "Keras": "keras", "NumPy": "numpy"}
DTYPES = {
    "PyTorch": ALL,
    "JAX": ALL,
    "Keras": ALL,
    "NumPy": ALL[:3],
    "C": ALL[:2],
}


def obstacle(name: str, device: str) -> str | None:
    if name in ("NumPy", "C") and device != "cpu":
        return "runs only on the CPU"
    if name == "C":
        return None if shutil.which("cc") else "no C compiler"
    return None if find_spec(PACKAGES[name]) else f"{PACKAGES[name]} is not installed"


def in_torch(device: str, adam: bool) -> Any:
    import torch

    from .in_torch import cross_entropy, light

    return adapters.from_torch(
        light,
        cross_entropy=cross_entropy,
        learnable=True,
        train_with=torch.optim.Adam if adam else partial(torch.optim.SGD, lr=0.01),
        optimizer=lr.Adam(convention="torch") if adam else lr.SGD(0.01),
        device=device,
    )


def in_jax(device: str, adam: bool) -> Any:
    from .in_jax import cross_entropy, light

    training = {}
    if find_spec("optax"):
        import optax

        training = {
            "train_with": optax.adam(0.001) if adam else optax.sgd(0.01),
            "optimizer": lr.Adam(0.001, convention="optax") if adam else lr.SGD(0.01),
        }
    return adapters.from_jax(
        light, cross_entropy=cross_entropy, learnable=True, device=device, **training
    )


def in_keras(device: str, adam: bool) -> Any:
    import keras

    from .in_keras import Light

    return adapters.from_keras(
        Light,
        train_with=keras.optimizers.Adam if adam else keras.optimizers.SGD,
        optimizer=lr.Adam(convention="keras3") if adam else lr.SGD(0.01),
        device=device,
    )


def graded_in_c(dtype: str, **declared: Any) -> Report:
    """Compile the C port, and grade what it makes of a vector file."""
    real = {"float64": "double", "float32": "float"}[dtype]
    source, declaration = Path(__file__).with_name("in_c.c"), Declaration(dtype, **declared)
    with tempfile.TemporaryDirectory() as folder:
        program, asked, answered = (Path(folder, name) for name in ("port", "in.csv", "out.csv"))
        subprocess.run(["cc", "-O2", f"-DREAL={real}", source, "-lm", "-o", program], check=True)
        covered = [case for case in cases(declaration) if case.function != "parameter_gradient"]
        vectors.write(asked, declaration, covered)
        with asked.open() as rows, answered.open("w") as results:
            subprocess.run([program], stdin=rows, stdout=results, check=True)
        return vectors.grade(asked, answered)


def checked(name: str, dtype: str, device: str = "cpu", q: Any = SHAPES) -> Report:
    if name == "C":
        return graded_in_c(dtype, q=q)
    if name == "NumPy":
        from . import in_numpy

        return lr.check(in_numpy, dtype=dtype, q=q)
    adapt = {"PyTorch": in_torch, "JAX": in_jax, "Keras": in_keras}[name]
    # Adam's epsilon and squared gradients do not fit half precision.
    return lr.check(adapt(device, adam=dtype in ALL[:2]), dtype=dtype, q=q)
