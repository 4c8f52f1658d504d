"""Time, memory and agreement."""

import time
import tracemalloc
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    """Seconds on the wall, since the peers use several threads, and the result."""
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def best(call: Callable[[], Any], repeats: int = 3) -> float:
    return min(timed(call)[0] for _ in range(repeats))


def peak_bytes(call: Callable[[], Any]) -> int:
    """The most that the call holds at once, its result included. NumPy reports to tracemalloc."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def agreement(what: str, ours: Iterable[Any], theirs: Iterable[Any], tolerance: float) -> float:
    """The worst difference, relative to the largest entry of its array. Stops past `tolerance`."""
    pairs = zip(ours, theirs, strict=True)
    worst = float(np.max([np.abs(a - np.asarray(b)).max() / np.abs(a).max() for a, b in pairs]))
    if not worst <= tolerance:
        raise SystemExit(f"{what} differs from light_ref by {worst:.1e}, so the timing is void")
    return worst
