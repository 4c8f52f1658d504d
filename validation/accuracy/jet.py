"""Forward-mode automatic differentiation on Arb's balls (python-flint)."""

from flint import arb, arb_mat

WIDTH = 8  # t and at most seven parameters
NO_PARTIALS = arb_mat(1, WIDTH)
SEEDS = [arb_mat([[int(i == j) for j in range(WIDTH)]]) for i in range(WIDTH)]
MINUTE = arb(2) ** -(2**16)  # its square is lost at any precision used here
FAR = arb(2) ** 60


class Jet:
    """A ball `v`, and the row `d` of its partial derivatives."""

    __slots__ = ("d", "v")

    def __init__(self, v, d=NO_PARTIALS):
        self.v, self.d = v, d

    def chain(self, v, slope):
        return Jet(v, self.d * slope)

    def __add__(self, other):
        return Jet(self.v + other.v, self.d + other.d)

    def __neg__(self):
        return Jet(-self.v, -self.d)

    def __sub__(self, other):
        return Jet(self.v - other.v, self.d - other.d)

    def __mul__(self, other):
        return Jet(self.v * other.v, self.d * other.v + other.d * self.v)

    def __truediv__(self, other):
        ratio = self.v / other.v
        return Jet(ratio, (self.d - other.d * ratio) * (1 / other.v))

    def exp(self):
        v = self.v.exp()
        return self.chain(v, v)

    def saturating_exp(self):
        """exp, or a stand-in where any product with it is out of range and Arb's ball is loose."""
        v = arb(0) if self.v < -FAR else FAR.exp() if self.v > FAR else self.v.exp()
        return self.chain(v, v)

    def expm1(self):
        return self.chain(self.v if abs(self.v) < MINUTE else self.v.expm1(), self.v.exp())

    def log(self):
        return self.chain(self.v.log(), 1 / self.v)

    def log1p(self):
        return self.chain(self.v if abs(self.v) < MINUTE else self.v.log1p(), 1 / (1 + self.v))


ZERO, HALF, ONE = Jet(arb(0)), Jet(arb(0.5)), Jet(arb(1))


def expm1_over(k, y):
    """(e^(ky) − 1)/k, and its limit at k = 0."""
    return y + k * y * y * HALF if k.v.contains(0) else (k * y).expm1() / k


def log1p_over(k, y):
    """ln(1 + ky)/k, and its limit at k = 0."""
    return y - k * y * y * HALF if k.v.contains(0) else (k * y).log1p() / k
