"""The generated parts of docs/evidence.md."""

import os
import platform
import re
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

from threadpoolctl import threadpool_info

from .torch_peer import THREADS


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def figure(x: float) -> str:
    """Two digits, which is all that a timing deserves."""
    return f"{float(f'{x:.2g}'):,.10g}"


def times(ratio: float) -> str:
    return f"{figure(ratio)}×"


def machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    blas = max(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")
    packages = ("numpy", "scipy", "mpmath", "jax", "torch", "keras")
    return (
        f"{named[1] if named else platform.machine()}, {os.cpu_count()} cores, "
        f"load average {os.getloadavg()[1]:.1f}. "
        f"Threads: BLAS {blas}, PyTorch the faster of 1 and {THREADS}, JAX its default.\n"
        f"Python {platform.python_version()}, "
        + ", ".join(f"{name} {version(name)}" for name in packages)
        + "."
    )
