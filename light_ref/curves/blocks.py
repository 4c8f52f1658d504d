"""Large arrays go block by block, which keeps temporaries in the cache and memory small."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..arguments import Floats

BLOCK = 16_000  # points: a temporary stays under malloc's threshold for fresh pages
_SHARED_BLOCK = 50_000  # for threads, which gain only if each call far outlasts a GIL handover
_BLOCKS_A_THREAD = 9  # with fewer, the threads' temporaries would exceed twice the output
_MOST_THREADS = 4  # beyond, they mostly wait for the GIL


def in_blocks(evaluate: Callable[..., Floats], rows: int, arrays: Sequence[Any]) -> Floats:
    """`evaluate` on arrays that broadcast to the first, laid out in `rows` and cut into columns.

    It may put an axis of its own in front.
    """
    shape = arrays[0].shape
    grids = [np.broadcast_to(array, shape).reshape(rows, -1) for array in arrays]
    threads = _threads(grids[0].size)
    width = max((_SHARED_BLOCK if threads > 1 else BLOCK) // rows, 64)
    probe = evaluate(*(grid[:, :1] for grid in grids))
    result = np.empty(probe.shape[:-2] + grids[0].shape)

    def fill(first: int) -> None:
        columns = np.s_[..., first : first + width]
        result[columns] = evaluate(*(grid[columns] for grid in grids))

    firsts = range(0, grids[0].shape[1], width)
    if threads > 1:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(fill, firsts))
    else:
        list(map(fill, firsts))
    return result.reshape(result.shape[:-2] + shape)


def _threads(points: int) -> int:
    """As many as pay. OMP_NUM_THREADS bounds them, as it does those of NumPy's BLAS."""
    useful = min(points // (_BLOCKS_A_THREAD * _SHARED_BLOCK), _MOST_THREADS)
    allowed = os.environ.get("OMP_NUM_THREADS", "")
    return min(useful, int(allowed) if allowed.isdecimal() else os.cpu_count() or 1)
