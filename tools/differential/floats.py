"""IEEE 754's operations for the reference, through exact fractions."""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from .model import Op, Undefined

FRACTION_BITS = {16: 10, 32: 23, 64: 52}
BIAS = {16: 15, 32: 127, 64: 1023}
FORMATS = {16: "<e", 32: "<f", 64: "<d"}
ROUNDED: dict[str, Callable[..., Any]] = {
    "fadd": operator.add, "fsub": operator.sub, "fmul": operator.mul,
    "fma": lambda x, y, z: x * y + z,
}
TO_WHOLE: dict[str, Callable[[float], int]] = {
    "floor": math.floor, "ceil": math.ceil, "ftrunc": math.trunc, "roundeven": round,
}
RELATIONS: dict[str, Callable[..., bool]] = {
    name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
# LLVM's, after an "f" that tells them from those of integers.
PREDICATES = ("ford", *(f"f{order}{relation}" for order in "ou" for relation in RELATIONS))
ARITY = {"fma": 3} | dict.fromkeys((*TO_WHOLE, "fneg", "fabs"), 1) | dict.fromkeys(
    ("fadd", "fsub", "fmul", "frem", "minimum", "maximum", "copysign"), 2)


def encode(value: float, bits: int) -> int:
    return int.from_bytes(struct.pack(FORMATS[bits], value), "little")


def decode(lane: int, bits: int) -> float:
    value: float = struct.unpack(FORMATS[bits], lane.to_bytes(bits // 8, "little"))[0]
    if 0 < abs(value) < 2.0 ** (1 - BIAS[bits]):
        raise Undefined("a subnormal operand")
    return value


def nearest(exact: Fraction, bits: int) -> float:
    """The denominator is a power of two."""
    exponent = exact.numerator.bit_length() - exact.denominator.bit_length()
    if exact and exponent < 1 - BIAS[bits]:
        raise Undefined("a subnormal result")
    step = Fraction(2) ** (exponent - FRACTION_BITS[bits])
    rounded = round(exact / step) * step
    if abs(rounded) >= 2 ** (BIAS[bits] + 1):
        return math.inf if exact > 0 else -math.inf
    return float(rounded)


def round_once(function: Callable[..., Any], operands: list[float], bits: int) -> float:
    if not all(map(math.isfinite, operands)):  # Then it only matters what is zero, and the signs.
        return float(function(*(math.copysign(x != 0, x) if math.isfinite(x) else x
                                for x in operands)))
    exact = function(*map(Fraction, operands))
    return nearest(exact, bits) if exact else float(function(*operands))


def evaluate(name: str, operands: list[float], bits: int) -> float:
    x, y = operands[0], operands[-1]
    if name == "copysign" and math.isnan(y):
        raise Undefined("the sign of a NaN")
    if any(map(math.isnan, operands)):
        return math.nan
    if name in ROUNDED:
        return round_once(ROUNDED[name], operands, bits)
    if name in TO_WHOLE:
        return math.copysign(TO_WHOLE[name](x), x) if math.isfinite(x) else x
    match name:
        case "fneg":
            return -x
        case "fabs":
            return abs(x)
        case "copysign":
            return math.copysign(x, y)
        case "frem":
            return math.nan if math.isinf(x) or y == 0 else math.fmod(x, y)
        case "minimum" | "maximum":
            choose = min if name == "minimum" else max
            return choose(x, y, key=lambda z: (z, math.copysign(1, z)))
    assert name in ("fpext", "fptrunc")
    return round_once(operator.pos, operands, bits)


def compute(op: Op, lanes: tuple[int, ...]) -> int:
    """One lane of an operation that takes or gives floats. A signed integer comes with its sign."""
    source, bits = op.operands[0].type, op.result.type.bits
    if not source.is_float:
        is_same = op.name == "reinterpret"
        return lanes[0] if is_same else encode(nearest(Fraction(lanes[0]), bits), bits)
    operands = [decode(lane, source.bits) for lane in lanes]
    has_nan = any(map(math.isnan, operands))
    if op.name == "ford":
        return not has_nan
    if op.name in PREDICATES:
        return op.name[1] == "u" if has_nan else RELATIONS[op.name[2:]](*operands)
    if op.name == "reinterpret" and not has_nan:
        return lanes[0]
    if op.name == "fptosi" and abs(operands[0]) < 2 ** (bits - 1):
        return int(operands[0])
    if not op.result.type.is_float:
        raise Undefined(op.name)
    return encode(evaluate(op.name, operands, bits), bits)
