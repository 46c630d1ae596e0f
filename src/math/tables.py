"""Computes the constants of Keel's mathematical functions, to 120 digits and then rounded.

Usage: tables.py FOLDER, which writes FOLDER/tables.h and FOLDER/tables.c. A change in the output
changes what programs compute.
"""

import sys
from decimal import Decimal, getcontext
from fractions import Fraction
from math import comb
from pathlib import Path
from typing import Callable, Sequence

getcontext().prec = 120
NEGLIGIBLE = Decimal(10) ** -115
ONE = Decimal(1)
TWO = Decimal(2)
LN2 = TWO.ln()


def scaled_pi(bits: int) -> int:
    """Pi times 2^bits, by Machin's formula."""
    def arccot(n: int) -> int:
        return sum((-1) ** k * ((1 << bits + 32) // n ** (2 * k + 1) // (2 * k + 1))
                   for k in range(bits // 4))
    return 16 * arccot(5) - 4 * arccot(239) >> 32


PI = scaled_pi(420) / TWO ** 420


def series(term: Decimal, ratio: Callable[[int], Decimal]) -> Decimal:
    """The sum in which term n is term n - 1 times ratio(n)."""
    total, n = term, 0
    while abs(term) > NEGLIGIBLE:
        n += 1
        term *= ratio(n)
        total += term
    return total


def sin(x: Decimal) -> Decimal:
    return series(x, lambda n: -x * x / (2 * n * (2 * n + 1)))


def cos(x: Decimal) -> Decimal:
    return sin(PI / 2 - x)


def atan(x: Decimal) -> Decimal:
    """Euler's series, which converges quickly up to 1."""
    share = x * x / (1 + x * x)
    return series(x / (1 + x * x), lambda n: share * 2 * n / (2 * n + 1))


def stirling_terms(count: int) -> list[Decimal]:
    """The coefficients of 1/x, 1/x^3 and so on in Stirling's series."""
    bernoulli = [Fraction(1)]
    for n in range(1, 2 * count + 1):
        bernoulli.append(-sum((comb(n + 1, k) * bernoulli[k] for k in range(n)), Fraction(0))
                         / (n + 1))
    terms = [bernoulli[n] / (n * (n - 1)) for n in range(2, 2 * count + 1, 2)]
    return [Decimal(term.numerator) / term.denominator for term in terms]


STIRLING = stirling_terms(25)


def log_gamma(x: Decimal) -> Decimal:
    product = ONE
    while x < 200:
        product *= x
        x += 1
    return ((x - ONE / 2) * x.ln() - x + (2 * PI).ln() / 2 - product.ln()
            + sum(term / x ** (2 * n + 1) for n, term in enumerate(STIRLING)))


def fit(function: Callable[[Decimal], Decimal], low: Decimal, high: Decimal,
        count: int) -> list[Decimal]:
    """The polynomial through Chebyshev's nodes, whose error is close to the least possible.

    Its constant term comes first. An odd count has a node at the middle of the interval.
    """
    nodes = [(low + high + (high - low) * cos(PI * (2 * i + 1) / (2 * count))) / 2
             for i in range(count)]
    differences = [function(node) for node in nodes]
    for order in range(1, count):
        for i in range(count - 1, order - 1, -1):
            differences[i] = (differences[i] - differences[i - 1]) / (nodes[i] - nodes[i - order])
    terms: list[Decimal] = []
    for node, difference in zip(reversed(nodes), reversed(differences)):
        terms = [a - node * b for a, b in zip([difference, *terms], [*terms, Decimal(0)])]
    return terms


def on_grid(value: Decimal, places: int) -> Decimal:
    """The nearest multiple of 2^-places."""
    return round(value * TWO ** places) / TWO ** places


def split(value: Decimal, places: int) -> list[Decimal]:
    high = on_grid(value, places)
    return [high, value - high]


def number(value: Decimal) -> str:
    return float(value).hex() if abs(value) > Decimal(10) ** -100 else "0"


def braces(values: Sequence[Decimal]) -> str:
    return "{" + ", ".join(map(number, values)) + "}"


def initialiser(items: Sequence[str], per_line: int) -> str:
    lines = (", ".join(items[i:i + per_line]) for i in range(0, len(items), per_line))
    return "{\n" + "".join(f"    {line},\n" for line in lines) + "}"


header: list[str] = []
source: list[str] = []


def constant(comment: str, name: str, value: Decimal) -> None:
    header.append(f"/* {comment} */\nstatic const double {name} = {number(value)};")


def pair(comment: str, name: str, value: Decimal, places: int) -> None:
    header.append(f"/* {comment} */\n"
                  f"static const keel_pair {name} = {braces(split(value, places))};")


def array(comment: str, name: str, values: Sequence[Decimal]) -> None:
    body = initialiser([number(value) for value in values], 3)
    header.append(f"/* {comment} */\nstatic const double {name}[{len(values)}] = {body};")


def table(comment: str, declaration: str, rows: Sequence[str], per_line: int) -> None:
    declaration = f"const {declaration}[{len(rows)}]"
    header.append(f"/* {comment} */\nextern {declaration};")
    source.append(f"{declaration} = {initialiser(rows, per_line)};")


def exponentials() -> None:
    def curve(r: Decimal) -> Decimal:
        return (r.exp() - 1 - r) / r ** 2

    step = LN2 / 128
    reach = step * Decimal("0.52")
    constant("128 / log(2)", "EXP_STEPS_PER_UNIT", 1 / step)
    pair("log(2) / 128. The high part times any count of steps is exact.", "EXP_STEP", step, 42)
    array("(exp(r) - 1 - r) / r^2, within a little over half a step", "EXP_TERMS",
          fit(curve, -reach, reach, 4))
    array("The same for |r| < 1/16", "EXPM1_TERMS", fit(curve, -ONE / 16, ONE / 16, 8))
    powers = [split((step * i).exp(), 52) for i in range(128)]
    table("2^(i/128), and its relative rounding error", "keel_pair keel_exp_table",
          [braces([high, low / high]) for high, low in powers], 2)


def logarithms() -> None:
    inverses = [on_grid(128 / Decimal(128 + i), 8) for i in range(129)]
    reach = max(abs(inverse * (256 + 2 * i + side) / 256 - 1)
                for i, inverse in enumerate(inverses) for side in (-1, 1))
    assert reach < TWO ** -7, "a reduced argument must fit a double"
    pair("log(2). The high part times any exponent is exact.", "LN2", LN2, 42)
    array("(log(1 + r) - r) / r^2, for every reduced argument", "LOG_TERMS",
          fit(lambda r: ((1 + r).ln() - r) / r ** 2, -reach, reach, 6))
    array("(log(1 + r) - r + r^2/2) / r^3, for the same", "LOG_PAIR_TERMS",
          fit(lambda r: ((1 + r).ln() - r + r * r / 2) / r ** 3, -reach, reach, 6))
    table("1 / (1 + i/128) to 8 bits, and minus its logarithm, split as LN2 is",
          "keel_log_entry keel_log_table",
          [f"{{{number(inverse)}, {braces(split(-inverse.ln(), 42))}}}" for inverse in inverses], 1)


def sines() -> None:
    step = PI / 64
    reach = (step * Decimal("0.501")) ** 2
    first, rest = split(step, 34)
    constant("64 / pi", "ANGLE_STEPS_PER_RADIAN", 1 / step)
    array("pi / 64. The first two parts times a count below 2^23 are exact.", "ANGLE_STEP",
          [first, *split(rest, 64)])
    pair("2 pi", "TURN", 2 * PI, 50)
    array("(sin(r) - r) / r^3 in powers of r^2, within half a step", "SIN_TERMS",
          fit(lambda s: (sin(s.sqrt()) / s.sqrt() - 1) / s, Decimal(0), reach, 3))
    array("(cos(r) - 1) / r^2, likewise", "COS_TERMS",
          fit(lambda s: (cos(s.sqrt()) - 1) / s, Decimal(0), reach, 3))
    table("sin(i pi/64), with a high part of at most 26 bits", "keel_pair keel_sin_table",
          [braces(split(sin(step * i), 26)) for i in range(128)], 2)
    bits = (1 << 38 * 32 + 1399) // scaled_pi(1400)
    table("64 zeros, and then the bits of 1 / (2 pi)", "uint32_t keel_turn_bits",
          [f"0x{bits >> 32 * i & 0xffffffff:08x}" for i in reversed(range(40))], 8)


def arctangents() -> None:
    pair("pi / 2. Sums of its high part and those of the table are exact.", "HALF_PI", PI / 2, 50)
    array("(atan(t) - t) / t^3 in powers of t^2, for |t| <= 1/128", "ATAN_TERMS",
          fit(lambda s: (atan(s.sqrt()) / s.sqrt() - 1) / s, Decimal(0), TWO ** -14, 3))
    table("atan(i/64)", "keel_pair keel_atan_table",
          [braces(split(atan(i / Decimal(64)), 50)) for i in range(65)], 2)


def gammas() -> None:
    h = Decimal(10) ** -20
    above, below = log_gamma(2 + h), log_gamma(2 - h)
    slope, bend = (above - below) / (2 * h), (above + below) / (2 * h * h)
    pair("The coefficient of t in log(gamma(2 + t))", "GAMMA_SLOPE", slope, 54)
    pair("That of t^2", "GAMMA_BEND", bend, 54)
    array("The rest over t^3, for |t| <= 1/2", "GAMMA_TERMS",
          fit(lambda t: (log_gamma(2 + t) - slope * t - bend * t * t) / t ** 3,
              -ONE / 2, ONE / 2, 20))
    pair("(log(2 pi) - 1) / 2", "STIRLING_BASE", ((2 * PI).ln() - 1) / 2, 54)
    array("The coefficients of 1/x, 1/x^3 and so on in Stirling's series", "STIRLING_TERMS",
          STIRLING[:8])


HEADER = """\
/* The constants of the mathematical functions. Written by tables.py: do not edit. */
#ifndef KEEL_SRC_MATH_TABLES_H
#define KEEL_SRC_MATH_TABLES_H

#include "math/pair.h"

/* clang-format off */
{}
/* clang-format on */

#endif
"""
SOURCE = """\
/* The tables of the mathematical functions. Written by tables.py: do not edit. */
#include "math/tables.h"

/* clang-format off */
{}
/* clang-format on */
"""
LOG_ENTRY = """\
typedef struct keel_log_entry {
    double inverse;
    keel_pair log;
} keel_log_entry;"""


def main(folder: Path) -> None:
    header.append(LOG_ENTRY)
    for part in exponentials, logarithms, sines, arctangents, gammas:
        part()
    (folder / "tables.h").write_text(HEADER.format("\n\n".join(header)))
    (folder / "tables.c").write_text(SOURCE.format("\n\n".join(source)))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
