"""The growth curve, Definition 1, equilibria, g(t) and paper B's curve and map, in float64."""

from .curve import Curve
from .definition1 import Definition1
from .equilibria import Equilibrium, Yield, quota_equilibria
from .generalized import GeneralizedLogistic
from .light import Light
from .logistic_map import invariant_limit, logistic_map
from .rate import convergence_rate

__all__ = [
    "Curve",
    "Definition1",
    "Equilibrium",
    "GeneralizedLogistic",
    "Light",
    "Yield",
    "convergence_rate",
    "invariant_limit",
    "logistic_map",
    "quota_equilibria",
]
