"""Paper B's generalized logistic curve: unharvested growth above a lower asymptote."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..arguments import Floats, InputError, real
from .curve import SMALLEST_Q
from .light import Light

LARGEST_NU = round(1 / SMALLEST_Q)


@dataclass(frozen=True)
class GeneralizedLogistic:
    """The solution of dP/dt = −r (P − a) ln_ν((P − a)/(b − a)) with P(0) = P_0 (B eq. 4).

    Here ln_ν(x) = (x^ν − 1)/ν, and ν is paper B's q: 1 is Verhulst and 0 is Gompertz. The curve
    rises from a to b as P = a + (b − a) u. It is B eqs. 6 and 9 with P_0 − a for their P_0 + a.

    >>> round(float(GeneralizedLogistic(a=0.1, P_0=0.3)(0.0)), 12)
    0.3
    """

    r: float = 1.0
    a: float = 0.0
    b: float = 1.0
    P_0: float = 0.5
    nu: float = 1.0

    def __post_init__(self) -> None:
        a, b, P_0 = real("a", self.a, at_least=0), real("b", self.b), real("P_0", self.P_0)
        if a >= b:
            raise InputError(f"the asymptotes must have a < b, not a = {a} and b = {b}")
        if not a < P_0 <= b:
            raise InputError(f"P_0 must be above a = {a} and at most b = {b}, not {P_0}")
        nu = real("nu", self.nu, at_least=0, at_most=LARGEST_NU)
        vars(self).update(r=real("r", self.r, above=0), a=a, b=b, P_0=P_0, nu=nu)

    @cached_property
    def unit(self) -> Light:
        """u, which rises from 0 to 1 through u(0) = (P_0 − a)/(b − a)."""
        a, b, P_0 = map(Fraction, (self.a, self.b, self.P_0))
        return self._excess.replace(K=1, N_T=float((P_0 - a) / (b - a)))

    @cached_property
    def _excess(self) -> Light:
        """P − a. It is not scaled from u, which underflows first in the Malthus limit b → ∞."""
        q = 1 / self.nu if self.nu else math.inf
        return Light(r=self.r, K=self.b - self.a, N_T=self.P_0 - self.a, q=q)

    def __call__(self, t: ArrayLike) -> Floats:
        """P(t)"""
        return np.minimum(self.a + self._excess(t), self.b)  # a + (b − a) may round past b

    def log(self, t: ArrayLike) -> Floats:
        """ln P(t), accurate long after P rounds to b."""
        if not self.a:
            return self._excess.log(t)
        P = self(t)
        shortfall = np.expm1(self.unit.log(t)) * ((self.b - self.a) / self.b)  # P/b − 1
        near_b = math.log(self.b) + np.log1p(np.maximum(shortfall, -0.75))
        return np.where(shortfall > -0.5, near_b, np.log(P))[()]

    def derivative(self, t: ArrayLike) -> Floats:
        """P'(t): B eq. 8, with the minus sign of eq. 4."""
        return self._excess.derivative(t)

    def second_derivative(self, t: ArrayLike) -> Floats:
        """P''(t)"""
        return self._excess.second_derivative(t)
