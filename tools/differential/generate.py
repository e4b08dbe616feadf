"""Makes a random program from a seed. It has no undefined behaviour, and always ends.

Shift amounts, divisors and indices are brought into range, loops have a count or burn fuel, and
floats hold small whole numbers, on which every device agrees. Whatever a region computes and does
not use goes into a checksum, so that the optimiser cannot hide a wrong value by dropping it.
"""

from __future__ import annotations

import random
from collections.abc import Callable

from .model import (BOOL, BUFFERS, BYTE, INVOCATIONS, SLICE, WORD, Array, Block, Call, Copy, For,
                    Graph, If, Load, Op, Place, Program, Region, Statement, Store, Type, Value)

PLAIN_WIDTHS = (8, 16, 32, 32, 64, 64)
ODD_WIDTHS = (3, 7, 12, 24, 33, 48)
PREDICATES = ("eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge")
MAX_DEPTH = 3


class Generator:
    def __init__(self, seed: int, language: str) -> None:
        self.rng = random.Random(f"{language} {seed}")
        self.is_llvm = language == "llvm"
        self.numbers = 0
        self.body: list[Statement] = []
        self.visible: list[Value] = []
        self.unused: list[Value] = []
        self.arrays = list(BUFFERS)
        self.counters: list[Value] = []  # Of the loops around, in the function at hand.
        self.depth = 0
        # A program keeps to a few types, so that its values meet.
        self.types = [WORD, *(self.new_type() for _ in range(3))]

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def new_type(self) -> Type:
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
        if source.bits != type_.bits:
            name = "trunc" if type_.bits < source.bits else self.rng.choice(("zext", "sext"))
            value = self.op(name, value.type.with_bits(type_.bits), value)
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

    def index(self, count: int, constants: float = 0.6) -> Value:
        if self.chance(constants):
            return self.constant(WORD, self.rng.randrange(count))
        return self.with_constant("urem", self.pick(WORD), count)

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

    def floating(self) -> None:
        integer = Type(32, self.any_type().lanes)
        real = integer.with_bits(self.rng.choice((16, 32, 32, 64)), is_float=True)
        # At most 16 and 31, whose product is exact in a half.
        left = self.op("sitofp", real, self.with_constant("ashr", self.pick(integer), 27))
        right = self.op("uitofp", real, self.with_constant("and", self.pick(integer, 0.3), 31))
        value = self.op(self.rng.choice(("fadd", "fsub", "fmul")), real, left, right)
        if self.chance(0.5):
            test = self.op(self.rng.choice(("olt", "oge")), real.with_bits(1), value, right)
            value = self.op("select", real, test, left, value)
        self.offer(self.op("fptosi", integer, value))

    # Memory.

    def place(self, array: Array, size: int, may_choose: bool = True) -> Place:
        room = (array.size - size) // array.element.size + 1
        # Every other private array has constant indices only, so that it can be promoted.
        is_plain = array.is_private and array.length % 2 == 0
        if self.counters and self.chance(0.4):  # Constant once the loop is unrolled.
            place = Place(array, self.with_constant("urem", self.rng.choice(self.counters), room))
        else:
            place = Place(array, self.index(room, 1 if is_plain else 0.5))
        place.is_roundabout = self.is_llvm and self.chance(0.15)
        others = [other for other in self.arrays
                  if other.is_private == array.is_private and other.size >= size]
        if self.is_llvm and may_choose and not is_plain and self.chance(0.15):
            place.other = (self.condition(), self.place(self.rng.choice(others), size, False))
        return place

    def accessed_type(self, array: Array) -> Type:
        is_punned = self.is_llvm and self.chance(0.4)
        bits = self.rng.choice(PLAIN_WIDTHS) if is_punned else array.element.bits
        type_ = Type(bits, self.rng.choice((2, 3, 4)) if self.chance(0.25) else 0)
        return type_ if type_.size <= array.size else array.element

    def load(self, array: Array | None = None) -> None:
        array = array or self.rng.choice(self.arrays)
        result = self.fresh(self.accessed_type(array))
        self.body.append(Load(result, self.place(array, result.type.size)))
        self.offer(result)

    def store(self) -> None:
        array = self.rng.choice(self.arrays)
        value = self.pick(self.accessed_type(array))
        self.body.append(Store(value, self.place(array, value.type.size)))

    def copy(self) -> None:
        target, source = self.rng.choice(self.arrays), self.rng.choice(self.arrays)
        size = self.rng.randint(0, min(20, target.size, source.size))
        contents: Place | Value
        contents = self.pick(BYTE, 0.6) if self.chance(0.3) else self.place(source, size)
        self.body.append(Copy(self.place(target, size), contents, size))

    # Control flow.

    def checksum(self) -> Value:
        total = self.pick(WORD, 0)
        while self.unused:
            value = self.unused.pop()
            if value.type.lanes:
                value = self.op("reduce.add", value.type.scalar, value)
            if value.type.bits > 32:
                upper = self.with_constant("lshr", value, value.type.bits - 32)
                # Only sometimes, or the optimiser could never narrow anything.
                value = self.op("xor", value.type, value, upper) if self.chance(0.7) else value
            total = self.with_constant("mul", total, 33)
            total = self.op("add", WORD, total, self.convert(value, WORD))
        return total

    def region(self, parameters: list[Type], results: list[Type], size: int,
               ending: Callable[[Region], None] | None = None, is_loop: bool = False) -> Region:
        """Its first result is a checksum."""
        region = Region([self.fresh(type_) for type_ in parameters])
        outer = self.body, self.visible, self.unused
        self.body, self.visible, self.unused = region.body, list(self.visible), []
        self.offer(*region.parameters)
        self.depth += 1
        counters = self.counters
        self.counters = counters + region.parameters[:is_loop]
        self.statements(size)
        self.counters = counters
        others = [self.pick(type_) for type_ in results[1:]]
        region.results = [self.checksum(), *others]
        if ending:
            ending(region)
        self.depth -= 1
        self.body, self.visible, self.unused = outer
        return region

    def carried_types(self) -> list[Type]:
        return [WORD, *(self.any_type() for _ in range(self.rng.randint(0, 2)))]

    def finish(self, statement: If | For | Call | Graph, types: list[Type]) -> None:
        statement.results = [self.fresh(type_) for type_ in types]
        self.body.append(statement)
        self.offer(*statement.results)

    def branch(self) -> None:
        types, condition = self.carried_types(), self.condition()
        then = self.region([], types, self.rng.randint(0, 3))
        self.finish(If([], condition, then, self.region([], types, self.rng.randint(0, 2))), types)

    def loop(self) -> None:
        types, count = self.carried_types(), self.index(4, 0.6)
        initial = [self.pick(type_, 0.3) for type_ in types]
        region = self.region([WORD, *types], types, 3, is_loop=True)
        self.finish(For([], count, initial, region), types)

    def pointer_parameter(self) -> Array:
        array = self.rng.choice(self.arrays)
        element = array.element if self.chance(0.7) else BYTE
        length = self.rng.randint(1, array.size // element.size)
        return Array(f"given{self.fresh(WORD).number}", element, length, array.is_private)

    def pointer_argument(self, parameter: Array) -> tuple[Array, Place]:
        outer = self.arrays
        self.arrays = [array for array in outer
                       if array.is_private == parameter.is_private and array.size >= parameter.size
                       and array.element.size >= parameter.element.size]
        place = self.place(self.rng.choice(self.arrays), parameter.size)
        self.arrays = outer
        return parameter, place

    def call(self) -> None:
        types, parameters = self.carried_types(), self.carried_types()
        count = self.rng.randint(0, 3) if self.is_llvm and self.arrays else 0
        given = [self.pointer_parameter() for _ in range(count)]
        outer = self.visible, self.arrays, self.counters
        self.visible, self.arrays, self.counters = [], given, []
        region = self.region(parameters, types, 3 + count)
        self.visible, self.arrays, self.counters = outer
        may_inline = self.chance(0.3 if given else 0.6)
        for _ in range(self.rng.randint(1, 3) if given else 1):
            arguments = [self.pick(type_) for type_ in parameters]
            pointers = [self.pointer_argument(array) for array in given]
            self.finish(Call([], arguments, region, may_inline, pointers), types)

    def edges(self, count: int) -> list[list[int]]:
        """Each block's last target lies ahead, and an edge forward reaches each block."""
        targets: list[list[int]] = [[] for _ in range(count)]
        for block in range(1, count):
            targets[self.rng.randrange(max(0, block - 3), block)].append(block)
        for block, own in enumerate(targets[:-1]):
            if not own or self.chance(0.3):
                own.append(self.rng.randrange(block + 1, count))
            while self.chance(0.45) and len(own) < 5:
                own.insert(0, self.rng.randrange(count))
        return targets

    def graph(self) -> None:
        """The last carried value is fuel, and an edge backwards is only taken while it lasts."""
        types = self.carried_types()
        targets = self.edges(self.rng.randint(3, 7))
        initial = [*(self.pick(type_, 0.3) for type_ in types), self.constant(WORD, 9)]
        outer, dominators = self.visible, find_dominators(targets)
        blocks: list[Block] = []
        defined: list[list[Value]] = []

        def end_block(region: Region) -> None:
            own = targets[len(blocks)]
            fuel = self.with_constant("add", region.parameters[-1], -1)
            region.results.append(fuel)
            selector = None
            if len(own) > 1:
                selector = self.condition() if len(own) == 2 else self.index(len(own), 0.05)
                if min(own) <= len(blocks):
                    stop = self.constant(selector.type, 0 if selector.type == BOOL else 99)
                    has_fuel = self.with_constant("sgt", fuel, 0)
                    selector = self.op("select", selector.type, has_fuel, selector, stop)
            defined.append(self.visible[inherited:])
            blocks.append(Block(region, own, selector))

        for index in range(len(targets)):
            self.visible = sum((defined[above] for above in sorted(dominators[index])), outer)
            inherited = len(self.visible)
            self.region([*types, WORD], types, self.rng.randint(0, 1), end_block)
        self.visible = outer
        self.finish(Graph([], initial, blocks), [*types, WORD])

    def statements(self, count: int) -> None:
        memory = 1 if self.arrays else 0
        nested = (MAX_DEPTH - self.depth) / (1 + self.depth) / 3
        weights: dict[Callable[[], None], float] = {
            self.arithmetic: 5, self.shift: 2, self.divide: 0.7, self.unary: 0.7, self.cast: 1.5,
            self.select: 1.5, self.insert: 0.7, self.floating: 0.7,
            self.load: 3 * memory, self.store: 3 * memory, self.copy: memory * self.is_llvm,
            self.branch: 3 * nested, self.loop: 2 * nested, self.call: nested * (1 + memory),
            self.graph: 3 * nested,
        }
        for make in self.rng.choices(list(weights), list(weights.values()), k=count):
            make()

    def contents(self, type_: Type) -> bytes:
        numbers = [self.number(type_.bits) for _ in range(INVOCATIONS * SLICE)]
        return b"".join(number.to_bytes(type_.size, "little") for number in numbers)

    def private_array(self, name: str) -> Array:
        array = Array(name, Type(self.rng.choice(PLAIN_WIDTHS)), self.rng.randint(2, 5), True)
        for index in range(array.length):
            value = self.pick(array.element, 0.6)
            self.body.append(Store(value, Place(array, self.constant(WORD, index))))
        return array

    def program(self, seed: int, size: int) -> Program:
        inputs = {buffer.name: self.contents(buffer.element) for buffer in BUFFERS}
        region = Region([], self.body)
        for buffer in self.rng.sample(BUFFERS, 3):
            value = self.fresh(buffer.element)
            self.body.append(Load(value, Place(buffer, self.index(SLICE, 1))))
            self.offer(value)
        privates = [self.private_array(f"private{i}") for i in range(self.rng.randint(0, 2))]
        self.arrays += 2 * privates
        self.statements(size)
        for array in privates:
            self.load(array)
        self.body.append(Store(self.checksum(), Place(BUFFERS[2], self.constant(WORD, 0))))
        return Program(seed, privates, region, inputs)


def find_dominators(targets: list[list[int]]) -> list[set[int]]:
    """Each block's strict dominators."""
    blocks = range(len(targets))
    result = [set(blocks) if block else set() for block in blocks]
    for _ in blocks:
        for block in blocks:
            for target in targets[block]:
                result[target] &= result[block] | {block}
    return result


def generate(seed: int, language: str, size: int) -> Program:
    """`size` counts the outermost statements."""
    return Generator(seed, language).program(seed, size)
