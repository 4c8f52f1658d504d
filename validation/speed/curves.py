"""LIGHT-V and LIGHT-G on a million points, against the printed formula in three frameworks."""

import math
import subprocess
import sys
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import torch

import light_ref as lr

from .arrays import on_fastest_threads
from .formulas import N_T, Formula, T, branched, gompertz, masked, verhulst
from .measuring import agreement, best, peak_bytes
from .page import figure, markdown, times

jax.config.update("jax_enable_x64", True)

POINTS, R, E = 1_000_000, 0.9, 0.1


def table() -> str:
    t = np.random.default_rng(0).uniform(-5, 5, POINTS)
    V, G = _column(1, verhulst, t), _column(math.inf, gompertz, t)
    return markdown(["", "LIGHT-V", "LIGHT-G"], [[name, V[name], G[name]] for name in V])


def _column(q: float, formula: Formula, t: np.ndarray) -> dict[str, str]:
    curve = lr.Light(r=R, E=E, T=T, N_T=N_T, q=q)
    tensor, E_tensor = torch.from_numpy(t), torch.tensor(E, dtype=torch.float64)
    array, jitted = jnp.asarray(t), jax.jit(lambda t: masked(formula, jnp, t, R, E))

    peers = {}
    for name, form in ("naive", branched), ("one piece", masked):
        peers[f"NumPy, {name}"] = partial(form, formula, np, t, R, E)
        peers[f"Eager PyTorch, {name}"] = on_fastest_threads(
            partial(form, formula, torch, tensor, R, E_tensor)
        )
    peers["Jitted JAX, one piece"] = lambda: jitted(array).block_until_ready()
    for name, peer in peers.items():
        agreement(f"{name} at q = {q}", [curve(t)], [peer()], tolerance=1e-14)

    seconds = best(lambda: curve(t), 20)
    ratios = {name: best(peer, 20) / seconds for name, peer in peers.items()}
    fresh = [sys.executable, "-m", f"{__package__}.fresh", *map(str, (POINTS, R, E, q))]
    ratios["NumPy, naive, in a fresh process"] = float(subprocess.check_output(fresh))
    extra = peak_bytes(lambda: curve(t)) / t.nbytes - 1
    return {
        "light_ref, ns a point": figure(seconds / POINTS * 1e9),
        **{name: times(ratio) for name, ratio in ratios.items()},
        "Extra memory, over the output's size": figure(extra),
    }
