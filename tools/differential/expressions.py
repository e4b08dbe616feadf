"""The part of the generator that makes values, and statements without effects."""

from __future__ import annotations

import math
import random
from dataclasses import replace

from . import floats
from .model import INDEX, LONG, WORD, Op, Statement, Type, Value

PLAIN_WIDTHS = (8, 16, 32, 32, 64, 64)
ODD_WIDTHS = (3, 7, 12, 24, 33, 48)
PREDICATES = ("eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge")
# They tempt a compiler with identities that do not hold.
SPECIAL_FLOATS = (0.0, -0.0, 1.0, -1.0, 2.0, 0.5, 2048.0, math.inf, -math.inf, math.nan)


class Expressions:
    def __init__(self, rng: random.Random, is_llvm: bool) -> None:
        self.rng, self.is_llvm = rng, is_llvm
        self.size_type = LONG if is_llvm else INDEX
        self.numbers = 0
        self.body: list[Statement] = []
        self.visible: list[Value] = []
        self.unused: list[Value] = []
        # A program keeps to a few types, so that its values meet.
        self.types = [WORD, *(self.new_type() for _ in range(3))]

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def new_type(self) -> Type:
        if self.chance(0.2):
            return self.size_type
        if self.chance(0.15):
            return Type(self.rng.choice((*ODD_WIDTHS, 128 if self.is_llvm else 20)))
        lanes = self.rng.choice((2, 2, 3, 4, 4, 5, 8)) if self.chance(0.3) else 0
        return Type(self.rng.choice(PLAIN_WIDTHS), lanes)

    def number(self, bits: int) -> int:
        top = 1 << (bits - 1)
        edges = (0, 1, 2, -1, -2, top, top - 1, 1 << self.rng.randrange(bits),
                 (1 << self.rng.randrange(bits)) - 1, self.rng.randrange(40))
        value = self.rng.choice(edges) if self.chance(0.5) else self.rng.getrandbits(bits)
        return value % (2 * top)

    # Values.

    def fresh(self, type_: Type) -> Value:
        self.numbers += 1
        return Value(self.numbers, type_)

    def op(self, name: str, type_: Type, *operands: Value, literals: tuple[int, ...] = ()) -> Value:
        result = self.fresh(type_)
        self.body.append(Op(name, result, operands, literals))
        return result

    def constant(self, type_: Type, value: int) -> Value:
        return self.op("const", type_, literals=(value % (1 << type_.bits),) * type_.count)

    def with_constant(self, name: str, value: Value, constant: int) -> Value:
        type_ = value.type.with_bits(1) if name in PREDICATES else value.type
        return self.op(name, type_, value, self.constant(value.type, constant))

    def offer(self, *values: Value) -> None:
        self.visible += values
        self.unused += values

    def convert(self, value: Value, type_: Type) -> Value:
        source = value.type
        if source != type_ and source.bits * source.count == type_.bits * type_.count:
            if self.is_llvm or source.lanes and type_.lanes and min(source.bits, type_.bits) > 1:
                return self.op("bitcast", type_, value)
        if source.lanes and source.lanes != type_.lanes:
            if type_.lanes:
                mask = tuple(self.rng.randrange(2 * source.lanes) for _ in range(type_.lanes))
                other = self.pick(source)
                shuffled = Type(source.bits, type_.lanes)
                value = self.op("shuffle", shuffled, value, other, literals=mask)
            elif self.chance(0.5):
                value = self.op("extract", source.scalar, value, self.index(source.lanes))
            else:
                value = self.op("reduce." + self.rng.choice(("add", "xor")), source.scalar, value)
        if source.scalar != type_.scalar:
            name = "trunc" if type_.bits < source.bits else self.rng.choice(("zext", "sext"))
            value = self.op(name, replace(type_, lanes=value.type.lanes), value)
        return value if value.type == type_ else self.op("splat", type_, value)

    def take(self, candidates: list[Value]) -> Value:
        value = self.rng.choice(candidates[-6:] if self.chance(0.7) else candidates)
        if value in self.unused:
            self.unused.remove(value)
        return value

    def pick(self, type_: Type, constants: float = 0.1) -> Value:
        if self.chance(constants):
            lanes = tuple(self.number(type_.bits) for _ in range(type_.count))
            is_splat = self.chance(0.5)
            return self.op("const", type_, literals=lanes[:1] * type_.count if is_splat else lanes)
        same = [value for value in self.visible if value.type == type_]
        if same and self.chance(0.8):
            return self.take(same)
        return self.convert(self.take(self.visible), type_)

    def index(self, count: int, constants: float = 0.6, type_: Type = WORD) -> Value:
        if self.chance(constants):
            return self.constant(type_, self.rng.randrange(count))
        if type_ != WORD and self.chance(0.8):  # Emulated division is long.
            return self.with_constant("umin", self.with_constant("and", self.pick(type_), 15),
                                      count - 1)
        return self.with_constant("urem", self.pick(type_), count)

    def condition(self, lanes: int = 0) -> Value:
        if self.chance(0.2):
            name = self.rng.choice(("and", "or", "xor"))
            other = self.condition(lanes) if self.chance(0.7) else self.pick(Type(1, lanes), 0.7)
            return self.op(name, Type(1, lanes), self.condition(lanes), other)
        type_ = Type(self.rng.choice(PLAIN_WIDTHS), lanes) if lanes else self.any_type().scalar
        left = self.pick(type_, 0.05)
        return self.op(self.rng.choice(PREDICATES), Type(1, lanes), left, self.pick(type_, 0.4))

    def any_type(self) -> Type:
        return self.rng.choice(self.types)

    # Straight-line statements.

    def arithmetic(self) -> None:
        type_ = self.any_type()
        names = ("add", "add", "sub", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax")
        left = self.pick(type_)
        self.offer(self.op(self.rng.choice(names), type_, left, self.pick(type_, 0.4)))

    def shift(self) -> None:
        type_ = self.any_type()
        value = self.pick(type_)
        for _ in range(self.rng.randint(1, 2)):
            if self.chance(0.6):
                amounts = (self.rng.randrange(type_.bits), type_.bits // 2, type_.bits - 1)
                amount = self.constant(type_, self.rng.choice(amounts))
            else:
                amount = self.with_constant("urem", self.pick(type_), type_.bits)
            value = self.op(self.rng.choice(("shl", "lshr", "ashr")), type_, value, amount)
        self.offer(value)

    def divide(self) -> None:
        # Emulated division is long, and drivers are slow to compile it.
        type_ = self.any_type()
        type_ = type_.scalar if type_.bits > 32 else type_
        if self.chance(0.5):
            divisor = self.constant(type_, self.rng.choice((1, 2, 3, -2, 1 << (type_.bits - 2))))
        else:  # Neither 0 nor -1.
            divisor = self.with_constant("and", self.with_constant("or", self.pick(type_), 1), -3)
        name = self.rng.choice(("udiv", "urem", "sdiv", "srem"))
        self.offer(self.op(name, type_, self.pick(type_), divisor))

    def unary(self) -> None:
        type_ = self.any_type()
        name = self.rng.choice(("ctpop", "ctlz", "cttz", "abs"))
        self.offer(self.op(name, type_, self.pick(type_)))

    def cast(self) -> None:
        value = self.convert(self.take(self.visible), self.new_type())
        self.offer(self.convert(value, self.any_type()))

    def select(self) -> None:
        type_ = self.any_type()
        condition = self.condition(type_.lanes if self.chance(0.5) else 0)
        if self.chance(0.3):
            self.offer(self.convert(condition, type_))
            return
        first = self.pick(type_, 0.4)
        self.offer(self.op("select", type_, condition, first, self.pick(type_, 0.4)))

    def insert(self) -> None:
        type_ = self.any_type()
        vector = self.pick(type_)
        for _ in range(self.rng.randint(1, type_.lanes) if type_.lanes else 0):
            part = self.pick(type_.scalar)
            vector = self.op("insert", type_, vector, part, self.index(type_.lanes, 0.8))
        self.offer(vector)

    def wide_index(self) -> None:
        """Arithmetic on sizes, at the edge of what fits in 32 bits."""
        size = self.size_type
        value = self.convert(self.pick(self.rng.choice((WORD, WORD, Type(16)))), size)
        if self.chance(0.4):
            value = self.op("invocation", size)
        for _ in range(self.rng.randint(1, 3)):
            edge = self.rng.choice((1, 3, 1 << 16, 1 << 29, 1 << 31, 1 << 32))
            other = self.constant(size, self.rng.choice((edge, edge - 1, -edge)))
            if self.chance(0.3):
                other = self.convert(self.pick(WORD), size)
            name = self.rng.choice(("add", "add", "sub", "mul", "mul", "and", "smin", "umax"))
            value = self.op(name, size, value, other)
        if self.chance(0.4):
            limit = self.convert(self.pick(WORD), size)
            value = self.op(self.rng.choice(PREDICATES), Type(1), value, limit)
        self.offer(self.convert(value, self.rng.choice((WORD, size))))

    # Floats. Only operations that IEEE 754 settles to the bit are used.

    def float_constant(self, real: Type, value: float) -> Value:
        return self.constant(real, floats.encode(value, real.bits))

    def ordinary_float(self, real: Type) -> Value:
        """Its exponent keeps it far from the subnormal numbers, which a device may flush."""
        if self.chance(0.25):
            integer = self.pick(real.with_bits(self.rng.choice(PLAIN_WIDTHS)))
            return self.op(self.rng.choice(("sitofp", "uitofp")), real, integer)
        free_bits = floats.FRACTION_BITS[real.bits] + (3 if real.bits == 16 else 4)
        mask = 1 << (real.bits - 1) | ~(-1 << free_bits)
        least = floats.encode(1 if real.bits == 16 else 2**-4, real.bits)
        bits = self.with_constant("and", self.pick(real.with_bits(real.bits)), mask)
        return self.op("reinterpret", real, self.with_constant("add", bits, least))

    def float_operand(self, real: Type, earlier: list[Value]) -> Value:
        same = [value for value in earlier if value.type == real]
        if same and self.chance(0.4):
            return self.rng.choice(same)
        if self.chance(0.7):
            value = self.ordinary_float(real)
        else:
            value = self.float_constant(real, self.rng.choice(SPECIAL_FLOATS))
            if self.chance(0.5):
                value = self.op("select", real, self.condition(), value, self.ordinary_float(real))
        earlier.append(value)
        return value

    def float_step(self, value: Value, earlier: list[Value]) -> Value:
        real = value.type
        name = self.rng.choice((*["fadd", "fsub", "fmul"] * 4, *floats.ARITY, "compare", "resize"))
        if name == "resize":
            other = self.float_type(real.lanes)
            name = "fpext" if other.bits > real.bits else "fptrunc"
            return value if other == real else self.op(name, other, value)
        if name == "compare":
            operand, name = self.float_operand(real, earlier), self.rng.choice(floats.PREDICATES)
            condition = self.op(name, real.with_bits(1), value, operand)
            return self.op("select", real, condition, *self.rng.sample([value, operand], 2))
        if name == "copysign":  # A NaN's sign is open.
            return self.op(name, real, value, self.ordinary_float(real))
        operands = [self.float_operand(real, earlier) for _ in range(1, floats.ARITY[name])]
        operands.append(value)
        self.rng.shuffle(operands)
        return self.op(name, real, *operands)

    def float_type(self, lanes: int) -> Type:
        return Type(self.rng.choice((16, 32, 32) if lanes else (16, 32, 32, 64)), lanes, True)

    def floating(self) -> None:
        earlier: list[Value] = []
        value = self.float_operand(self.float_type(self.rng.choice((0, 0, 0, 2))), earlier)
        for _ in range(self.rng.randint(1, 4)):
            value = self.float_step(value, earlier)
        real = value.type
        if self.chance(0.2):
            name, integer = "fptosi", real.with_bits(self.rng.choice((16, 32, 64)))
            limit = self.float_constant(real, 2 ** (min(integer.bits, real.bits) - 1))
            is_usable = self.op("folt", real.with_bits(1), self.op("fabs", real, value), limit)
        else:
            name, integer = "reinterpret", real.with_bits(real.bits)
            is_usable = self.op("ford", real.with_bits(1), value, value)
        value = self.op("select", real, is_usable, value, self.float_constant(real, 7))
        self.offer(self.op(name, integer, value))
