"""One experiment: the data, the network, the methods and the budget."""

import os
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ..arguments import InputError, choice, integer, real
from ..learning import MAX_HIDDEN_LAYERS, MAX_WIDTH
from .methods import BASELINES, CONTROL, LIGHT, METHODS, PREDEFINED, READINGS

# The papers' sizes: A §5.1 and B §4.
SYNTHETIC: dict[str, dict[str, Any]] = {
    "blobs": {"m": 1000, "n": 2, "std": 0.25},
    "separable": {"m": 5000, "n": 10},
}
# B §4 gives no rule for r, so each search trains in full and compares held-out loss.
PAPER_B: dict[str, Any] = {"epochs": 100, "batch_size": 100, "h_epoch": 100, "select": "loss"}
TABLES = ("pima", "wisconsin", "heart")
IMAGES = ("mnist", "fashion-mnist", "cifar10")
IMAGE_ROWS = 1000  # A appendix D
IMAGE_CLASS = "5"  # against the rest, as in the authors' notebooks

MAX_RUNS = 1000
MAX_EPOCHS = 100_000
MAX_CELLS = 50_000_000  # of m × n, and of methods × runs × epochs: 400 MB an array


@dataclass(frozen=True)
class Setting:
    """The defaults are paper A's headline experiment, with its E* strategy and our control.

    data: "blobs" (A), "separable" (B), a dataset's name or a file's path.
    layers, width: A's L hidden linear layers, of d_l neurons each.
    m, n, std: the rows, features and cluster spread of synthetic data. For other data, `m` draws
        that many training rows and a fifth as many test rows; the image sets default to 1000.
    positive: the class to tell from the rest; for the image sets, "5" by default.
    h_epoch: how long each candidate of a search trains.
    select: what a search compares on its validation rows: "accuracy" (then loss) or "loss".
    reading: how LIGHT's curve is pinned: "N_T", "N_0" or "N_0-off".
    """

    data: str = "blobs"
    layers: int = 1
    width: int = 100
    m: int | None = None
    n: int | None = None
    std: float | None = None
    positive: str | None = None
    h_epoch: int = 1
    select: str = "accuracy"
    reading: str = "N_T"
    methods: tuple[str, ...] = (*BASELINES, CONTROL, *LIGHT, *PREDEFINED)
    epochs: int = 1500
    batch_size: int = 75
    runs: int = 10
    seed: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.data, str | os.PathLike):
            raise InputError("data must be a name or a path; pass arrays as run(..., datasets=)")
        checked = {
            "data": os.fspath(self.data),
            "layers": integer("layers", self.layers, at_most=MAX_HIDDEN_LAYERS),
            "width": integer("width", self.width, at_least=1, at_most=MAX_WIDTH),
            "positive": self._positive(),
            "h_epoch": integer("h_epoch", self.h_epoch, at_least=1, at_most=MAX_EPOCHS),
            "select": choice("select", self.select, ("accuracy", "loss")),
            "reading": choice("reading", self.reading, READINGS),
            "methods": self._methods(),
            "epochs": integer("epochs", self.epochs, at_least=1, at_most=MAX_EPOCHS),
            "batch_size": integer("batch_size", self.batch_size, at_least=1),
            "runs": integer("runs", self.runs, at_least=1, at_most=MAX_RUNS),
            "seed": integer("seed", self.seed),
            **self._sizes(),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        cells = len(self.methods) * self.runs * max(self.epochs, self.h_epoch)
        integer("methods × runs × epochs", cells, at_most=MAX_CELLS)
        integer("m × n", (self.m or 0) * (self.n or 0), at_most=MAX_CELLS)

    def _methods(self) -> tuple[str, ...]:
        one = isinstance(self.methods, str) or not isinstance(self.methods, Iterable)
        names: list[Any] = [self.methods] if one else list(self.methods)
        if not names:
            raise InputError(f"methods is empty; choose from {', '.join(METHODS)}")
        return tuple(dict.fromkeys(choice("each method", name, METHODS) for name in names))

    def _positive(self) -> str | None:
        if self.positive is None:
            return IMAGE_CLASS if self.data in IMAGES else None
        if self.data in SYNTHETIC:
            raise InputError(f"positive does not apply to {self.data!r}; leave it out")
        return str(self.positive)

    def _sizes(self) -> dict[str, Any]:
        sizes = dict(SYNTHETIC.get(self.data, {"m": IMAGE_ROWS if self.data in IMAGES else None}))
        for name in ("m", "n", "std"):
            if getattr(self, name) is not None:
                if name not in sizes:
                    raise InputError(f"{name} does not apply to {self.data!r}; leave it out")
                sizes[name] = getattr(self, name)
        if sizes["m"] is not None:
            sizes["m"] = integer("m", sizes["m"], at_least=20)
        if "n" in sizes:
            sizes["n"] = integer("n", sizes["n"], at_least=2)
        if "std" in sizes:
            sizes["std"] = real("std", sizes["std"], above=0, at_most=1e6)
        return sizes

    @property
    def hidden(self) -> tuple[int, ...]:
        return (self.width,) * self.layers

    @property
    def label(self) -> str:
        """The data and the network, and whatever else differs from the paper."""
        usual = asdict(Setting(self.data, **(PAPER_B if self.data == "separable" else {})))
        words = [Path(self.data).name, f"L={self.layers}"]
        words += [f"d_l={self.width}"] if self.layers else []
        words += [
            f"{name}={value}"
            for name, value in asdict(self).items()
            if value != usual[name] and name not in ("layers", "width", "methods")
        ]
        return "".join(c if c.isprintable() else "?" for c in " ".join(words))

    @property
    def slug(self) -> str:
        """The label, as the start of a file's name."""
        return re.sub(r"[^\w.]+", "-", self.label.replace("=", ""), flags=re.ASCII).strip(".-")[:80]
