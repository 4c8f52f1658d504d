"""Forward differentiation over certified numbers, which gives the error rule's sensitivities."""

from typing import Any

from .number import Number

Partials = dict[str, Number]


class Dual(Number):
    """A value, and x·∂value/∂x for each named input x that it depends on."""

    __slots__ = ("partials", "value")

    def __init__(self, value: Number, partials: Partials) -> None:
        self.value, self.partials = value, partials

    def constant(self, x: Any) -> "Dual":
        return x if type(x) is Dual else Dual(self.value.constant(x), {})

    def enclosure(self) -> Any:
        return self.value.enclosure()

    @property
    def is_zero(self) -> bool:
        return self.value.is_zero

    def sign(self) -> int:
        return self.value.sign()

    def times(self, factor: Number) -> Partials:
        """The chain rule through a function whose derivative is `factor`."""
        return {name: partial * factor for name, partial in self.partials.items()}

    def __neg__(self) -> "Dual":
        return Dual(-self.value, {name: -partial for name, partial in self.partials.items()})

    def __add__(self, other: Any) -> "Dual":
        if type(other) is not Dual:
            return Dual(self.value + other, self.partials)
        return Dual(self.value + other.value, _sum(dict(self.partials), other.partials))

    def __mul__(self, other: Any) -> "Dual":
        if type(other) is not Dual:
            return Dual(self.value * other, self.times(other))
        partials = _sum(self.times(other.value), other.times(self.value))
        return Dual(self.value * other.value, partials)

    def __truediv__(self, other: Any) -> "Dual":
        other = self.constant(other)
        value, inverse = self.value / other.value, 1 / other.value
        through_other = other.times(-value * inverse) if other.partials else {}
        return Dual(value, _sum(self.times(inverse), through_other))

    def exp(self) -> "Dual":
        value = self.value.exp()
        return Dual(value, self.times(value))

    def expm1(self) -> "Dual":
        return Dual(self.value.expm1(), self.times(self.value.exp()))

    def log(self) -> "Dual":
        return Dual(self.value.log(), self.times(1 / self.value))

    def log1p(self) -> "Dual":
        return Dual(self.value.log1p(), self.times(1 / (self.value + 1)))

    def power(self, p: Any) -> "Dual":
        value = self.value.power(p.value)
        through_base = self.times(value * p.value / self.value)
        return Dual(value, _sum(through_base, p.times(value * self.value.log())))

    def power1pm1(self, p: Any) -> "Dual":
        base = self.value + 1
        power = base.power(p.value)
        partials = _sum(self.times(power * p.value / base), p.times(power * self.value.log1p()))
        return Dual(self.value.power1pm1(p.value), partials)


def _sum(total: Partials, more: Partials) -> Partials:
    for name, partial in more.items():
        total[name] = total[name] + partial if name in total else partial
    return total
