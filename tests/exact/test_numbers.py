"""Each operation encloses its true result. Few bits make a missing ulp show."""

import operator
import random
from fractions import Fraction

import mpmath
import pytest
from mpmath import mpf

from light_ref.exact.errors import Undecided, Undefined
from light_ref.exact.numbers.arithmetic import Arithmetic
from light_ref.exact.numbers.interval import Interval
from light_ref.exact.numbers.lambert import lambert_w
from light_ref.exact.numbers.near_rational import NearRational

FUNCTIONS = {
    "exp": mpmath.exp,
    "expm1": mpmath.expm1,
    "log": mpmath.log,
    "log1p": mpmath.log1p,
}
OPERATORS = operator.add, operator.sub, operator.mul, operator.truediv


@pytest.fixture(autouse=True)
def many_bits():
    with mpmath.workprec(900):
        yield


def holds(number, truth):
    x = number.enclosure()
    low, high = mpmath.ldexp(x.low, x.exponent), mpmath.ldexp(x.high, x.exponent)
    return abs(low - truth) <= abs(truth) * mpf(2) ** -850 if low == high else low < truth < high


def interval(rng):
    """An interval, and a member as near one of its ends as matters."""
    low = rng.choice([0, 1, -1, rng.randrange(-4000, 4000), rng.randrange(-4000, 4000)])
    high = low + rng.choice([0, 0, 1, 2, 50])
    exponent = rng.choice([-12, -12, -11, -8, 0, -20, -60, 60])
    member = low + (high - low) * rng.choice([mpf(2) ** -200, 1 - mpf(2) ** -200])
    return Interval(low, high, exponent, 12), mpmath.ldexp(member, exponent)


def split(rng):
    tail, member = interval(rng)
    head = Fraction(rng.randrange(-9, 10), rng.choice([1, 3, 4]))
    scale = Fraction(rng.choice([0, 0, 0, 1, -1, 7, -150]), 3)
    as_mpf = [mpf(x.numerator) / x.denominator for x in (head, scale)]
    return NearRational(head, tail, scale), (as_mpf[0] + member) * mpmath.exp(as_mpf[1])


@pytest.mark.parametrize("draw", [interval, split])
def test_arithmetic(draw):
    rng, decided = random.Random(0), 0
    for _ in range(3000):
        (x, a), (y, b), operation = draw(rng), draw(rng), rng.choice(OPERATORS)
        try:
            assert holds(operation(x, y), operation(a, b))
            decided += 1
        except Undefined:
            assert b == 0
        except Undecided:
            assert operation is operator.truediv
    assert decided > 2700


@pytest.mark.parametrize("draw", [interval, split])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions(draw, name):
    rng, decided = random.Random(1), 0
    for _ in range(400):
        x, a = draw(rng)
        try:
            result = getattr(x, name)().enclosure()
        except Undefined:
            assert a <= {"log": 0, "log1p": -1}[name]
        except Undecided:
            continue
        else:
            truth = FUNCTIONS[name](a)
            # −1 + e^a needs more bits than any reference has; the open end at −1 is right.
            assert holds(result, truth + mpf(2) ** -800 * (truth == -1))
            decided += 1
    assert decided > 120


@pytest.mark.parametrize("rational", [False, True])
def test_powers_and_lambert_w(rational):
    arithmetic, rng = Arithmetic(30, rational), random.Random(2)
    for _ in range(40):
        x, p = rng.choice([0.25, 9, 1e-9, rng.random()]), rng.choice([1, -1, 0.5, -3, rng.random()])
        base, power = arithmetic.number(x), arithmetic.number(p)
        assert holds(base.power(power), mpf(x) ** p)
        assert holds(base.power1pm1(power), (1 + mpf(x)) ** p - 1)
    for z in (-0.3678, -1e-3, -1e-40, 1e-9, 3.9, 4.1, 1e300):
        assert holds(lambert_w(arithmetic.number(z), arithmetic), mpmath.lambertw(z))


def test_rationals_stay_exact():
    number = Arithmetic(30, rational=True).number
    assert (number(Fraction(4, 9)).power(number(-1.5)) - Fraction(27, 8)).is_zero
    assert (number(Fraction(10**9, 3)).exp().log() * 3 - 10**9).is_zero
    remainder = (Fraction(1, 3) + number(-(10**6)).exp()) * 3 - 1
    assert holds(remainder, 3 * mpmath.exp(-(10**6)))
    assert remainder.sign() == 1
