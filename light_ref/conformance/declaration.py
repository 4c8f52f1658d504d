"""What a port says it covers."""

import math
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from ..arguments import InputError, choice, real, real_array
from ..learning.optimizer import Optimizer
from ..learning.optimizers import SGD
from .precision import PRECISIONS, Precision, precision_of

OPTIONS = {
    "dtype": tuple(PRECISIONS),
    "gradients": ("analytic", "autodiff"),
    "anchor": ("N_T", "N_0"),
    "harvest": ("after", "always"),
    "domain": ("paper", "whole", "extreme"),
    "reduction": ("mean", "sum"),
}
# The default C, calibrated on right ports: see docs/error-rule.md.
CONSTANTS = {"float64": 8.0, "float32": 8.0, "float16": 4.0, "bfloat16": 4.0}


@dataclass(frozen=True)
class Declaration:
    """The keywords of `check`, checked and with their defaults filled in."""

    dtype: str = "float32"
    q: Any = (1.0, math.inf)
    gradients: str = "analytic"
    anchor: str = "N_T"
    harvest: str = "after"
    clip: float = 0.0
    domain: str = "whole"
    optimizer: Optimizer = field(default_factory=lambda: SGD(0.01))
    reduction: str = "mean"
    constant: Any = None

    def __post_init__(self) -> None:
        def store(name: str, value: Any) -> None:
            object.__setattr__(self, name, value)

        store("dtype", precision_of(self.dtype).name)
        for name, options in OPTIONS.items():
            choice(name, getattr(self, name), options)
        listed = sorted(self.q) if isinstance(self.q, set | frozenset) else self.q
        shapes = [real("q", q, above=0, at_most=math.inf) for q in real_array("q", listed).flat]
        if not shapes:
            raise InputError("q is empty; name the shapes that the port covers, as in q=(1, inf)")
        rounded = self.precision.round(shapes).tolist()
        for q, near in zip(shapes, rounded, strict=True):
            if near < self.precision.tiny or np.isinf(near) != np.isinf(q):
                raise InputError(f"q = {q} is out of {self.dtype}'s range; use a wider dtype")
        store("q", tuple(dict.fromkeys(rounded)))
        store("clip", real("clip", self.clip, at_least=0, below=0.5))
        given = CONSTANTS[self.dtype] if self.constant is None else self.constant
        store("constant", real("constant", given, above=0))
        if not isinstance(self.optimizer, Optimizer):
            raise InputError(
                f"optimizer must be one of this library's, such as lr.Adam(convention='torch'), "
                f"not {self.optimizer!r}"
            )

    @property
    def precision(self) -> Precision:
        return PRECISIONS[self.dtype]

    def as_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in KEYWORDS}


KEYWORDS = tuple(entry.name for entry in fields(Declaration))
