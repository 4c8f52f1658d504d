"""The methods that are compared, and the candidates among which each one's search chooses."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from ..curves import Light
from ..curves.generalized import GeneralizedLogistic
from ..learning import SGD, Adadelta, Adagrad, Adam, Loss, Optimizer, RMSprop
from ..learning.growing import candidate_rates
from ..learning.growing_loss import GrowingLoss
from ..learning.losses import CrossEntropy
from ..printed.experiments import GRID_ANCHOR, GRID_E, GRID_R, GRID_T

PICK = 0.025  # of the grid, rounded down: 5 of -Er-'s 225 points, and 1 of -r-'s or -E-'s 45

STEP = 0.01  # Keras' default for SGD
CLIP = 1e-7  # Keras' cross-entropy
CONTROL_STEPS = (0.01, 0.03, 0.1, 0.3, 1.0)  # as many candidates as -Er- has
GROWING_RATES = candidate_rates()[-len(CONTROL_STEPS) :]  # 1, √2, 2, 2√2 and 4: the same budget

READINGS = {
    "N_T": "fixes the curve at T",
    "N_0": "fixes it at 0",
    "N_0-off": "fixes it at 0 and never harvests",
}
Q = {"V": 1.0, "G": math.inf}
CONFIGURATIONS = ("r", "E", "Er")
OPTIMIZERS = {
    "sgd": SGD(STEP),
    "adam": Adam(),
    "adagrad": Adagrad(),
    "adadelta": Adadelta(),
    "rmsprop": RMSprop(),
}

CONTROL = "sigmoid-tuned"
BASELINES = ("sigmoid-sgd", "sigmoid-adam", "sigmoid-adagrad")
LIGHT = ("V-r", "V-E", "V-Er", "G-r", "G-E", "G-Er")
PREDEFINED = ("V-Estar", "G-Estar")  # -Er-'s candidates, with E = E*
UNHARVESTED = ("V-E0", "G-E0")  # -Er-'s candidates, with E = 0
GROWING = ("growing-k1", "growing-k2", "growing-k3", "growing-k4")
SIGMOIDS = (*(f"sigmoid-{name}" for name in OPTIMIZERS), CONTROL)
METHODS = SIGMOIDS + LIGHT + PREDEFINED + UNHARVESTED + GROWING


@dataclass(frozen=True)
class Candidate:
    """One thing to train, with the numbers that are reported if it is selected."""

    loss: Loss
    optimizer: Optimizer
    r: float = 1.0
    E: float = 0.0
    T: float = 0.0
    anchor: float = 0.5


def candidates(method: str, reading: str, seed: int) -> list[Candidate]:
    """What `method` may choose from in the run whose search has this seed."""
    family, _, variant = method.partition("-")
    if family in Q:
        return [_light(Q[family], reading, *point) for point in _draw(family, variant, seed)]
    if family == "growing":
        return [_growing(r, k=int(variant[1:])) for r in GROWING_RATES]
    optimizers = map(SGD, CONTROL_STEPS) if method == CONTROL else [OPTIMIZERS[variant]]
    return [Candidate(CrossEntropy(Light(), clip=CLIP), optimizer) for optimizer in optimizers]


def stack_of(method: str) -> str:
    """Methods with the same answer share a kind of loss and of optimizer, and train as one."""
    if method.startswith(("V", "G")):
        return method[0]
    return "sigmoid-sgd" if method == CONTROL else method


def _draw(family: str, variant: str, seed: int) -> list[tuple[float, ...]]:
    """A's random 2.5% of a configuration's grid, as (r, E, T, anchor)."""
    rates = (1.0,) if variant == "E" else GRID_R
    efforts = (0.0,) if variant == "r" else GRID_E
    grid = list(itertools.product(rates, efforts, GRID_T, GRID_ANCHOR))
    # The stream depends on the grid alone, so E* and E0 are paired with -Er-.
    generator = np.random.default_rng([seed, ord(family), len(rates), len(efforts)])
    points = [grid[i] for i in generator.choice(len(grid), int(PICK * len(grid)), replace=False)]
    if variant == "Estar":
        return [(r, Light(r=r, q=Q[family]).msy().E, T, anchor) for r, _, T, anchor in points]
    if variant == "E0":
        return [(r, 0.0, T, anchor) for r, _, T, anchor in points]
    return list(points)


def _light(q: float, reading: str, r: float, E: float, T: float, anchor: float) -> Candidate:
    if reading == "N_T":
        curve = Light(r=r, E=E, T=T, N_T=anchor, q=q)
    elif reading == "N_0":
        curve = Light.from_initial(N_0=anchor, r=r, E=E, T=T, q=q)
    else:  # E and T are drawn and reported, but do nothing
        curve = Light(r=r, T=0, N_T=anchor, q=q)
    return Candidate(CrossEntropy(curve, clip=CLIP), SGD(STEP), r, E, T, anchor)


def _growing(r: float, k: int) -> Candidate:
    """B §4: a = 0, b = 1 and ν = 1. The loss is then a log loss, comparable with the sigmoid's."""
    loss = GrowingLoss(GeneralizedLogistic(r=r), k)
    return Candidate(loss, SGD(loss.step_size(STEP)), r)
