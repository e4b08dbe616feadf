"""Makes a random program from a seed. It has no undefined behaviour, and always ends.

Shift amounts, divisors and indices are brought into range, loops have a count or burn fuel, and
a draw that the reference finds undefined is made again. Whatever a region computes and does not
use goes into a checksum, so that the optimiser cannot hide a wrong value by dropping it.
"""

from __future__ import annotations

import contextlib
import random
from collections.abc import Callable, Iterator

from .expressions import PLAIN_WIDTHS, Expressions
from .model import (BOOL, BUFFERS, BYTE, IMAGE_HEIGHT, IMAGE_WIDTH, INVOCATIONS, SLICE, TEXEL, WORD,
                    Addressing, Array, Block, Call, Copy, Detour, Exchange, Feature, For, Function,
                    Graph, If, Load, Place, Program, ReadTexel, Region, Store, Trap, Type,
                    Undefined, Value, WriteTexel)
from .reference import expected_outputs

MAX_DEPTH = 3
# So many seeds in a row have the same features, and can share a module.
FAMILY_SIZE = 8
ONLY_IN_LLVM = Feature.IMAGES | Feature.INDIRECT_CALLS


class Generator(Expressions):
    def __init__(self, rng: random.Random, is_llvm: bool, features: Feature) -> None:
        super().__init__(rng, is_llvm)
        self.features = features  # Those that the place at hand can have.
        self.exchanged = Type(rng.choice(PLAIN_WIDTHS))
        self.arrays = list(BUFFERS)
        self.counters: list[Value] = []  # Of the loops around, in the function at hand.
        self.depth = 0

    def has(self, feature: Feature) -> bool:
        return feature in self.features

    @contextlib.contextmanager
    def without(self, features: Feature, applies: bool = True) -> Iterator[None]:
        outer = self.features
        self.features &= ~features if applies else outer
        yield
        self.features = outer

    # Memory.

    def place(self, array: Array, size: int, may_choose: bool = True) -> Place:
        room = (array.size - size) // array.element.size + 1
        # Every other private array has constant indices only, so that it can be promoted.
        is_plain = array.is_private and array.length % 2 == 0
        if self.counters and self.chance(0.4):  # Constant once the loop is unrolled.
            counter = self.convert(self.rng.choice(self.counters), WORD)
            place = Place(array, self.with_constant("urem", counter, room))
        else:
            type_ = self.rng.choice((WORD, self.size_type))
            place = Place(array, self.index(room, 1 if is_plain else 0.5, type_))
        if self.is_llvm and self.chance(0.15):
            place.detour = self.rng.choice((Detour.GENERIC_VARIABLE, Detour.INTEGER))
        if self.is_llvm and self.has(Feature.ADDRESSES) and not array.is_private:
            place.detour = Detour.BUFFER if self.chance(0.3) else place.detour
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

    def exchange(self) -> None:
        result, value = self.fresh(self.exchanged), self.pick(self.exchanged, 0)
        self.body.append(Exchange(result, value, self.index(INVOCATIONS, 0.2)))
        self.offer(result)

    def read_texel(self) -> None:
        result, addressing = self.fresh(TEXEL), self.rng.choice((None, *Addressing))
        x, y = (self.with_constant("sub", self.index(4 * size, 0.2), 2 * size - 1) if addressing
                else self.index(size, 0.2) for size in (IMAGE_WIDTH, IMAGE_HEIGHT))
        self.body.append(ReadTexel(result, x, y, addressing))
        self.offer(result)

    def write_texel(self) -> None:
        self.body.append(WriteTexel(self.with_constant("and", self.pick(TEXEL), 0x1FF)))

    # Control flow.

    def trap(self) -> None:
        is_chosen = self.with_constant("eq", self.index(5, 0), 3)
        self.body.append(Trap(self.op("and", BOOL, self.condition(), is_chosen)))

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
        types, is_uniform = self.carried_types(), bool(self.counters) and self.chance(0.3)
        condition = self.convert(self.counters[-1], BOOL) if is_uniform else self.condition()
        with self.without(Feature.BARRIERS, not is_uniform):
            then = self.region([], types, self.rng.randint(0, 3))
            otherwise = self.region([], types, self.rng.randint(0, 2))
        self.finish(If([], condition, then, otherwise), types)

    def loop(self) -> None:
        types, is_uniform = self.carried_types(), self.chance(0.6)
        counter = self.rng.choice((WORD, self.size_type))
        edges = (-2,) if counter == WORD else (-2, 2**31 - 2, 2**32 - 2, -(2**31) - 1)
        start = self.constant(counter, self.rng.choice(edges) if self.chance(0.4) else 0)
        if not is_uniform and self.chance(0.3):
            start = self.with_constant("ashr", self.pick(counter), 1)
        end = self.op("add", counter, start, self.index(4, is_uniform, counter))
        initial = [self.pick(type_, 0.3) for type_ in types]
        with self.without(Feature.BARRIERS, not is_uniform):
            region = self.region([counter, *types], types, 3, is_loop=True)
        self.finish(For([], start, end, initial, region), types)

    def pointer_parameter(self) -> Array:
        array = self.rng.choice(self.arrays)
        element = BYTE if self.is_llvm and self.chance(0.3) else array.element
        length = self.rng.randint(1, array.size // element.size)
        return Array(f"given{self.fresh(WORD).number}", element, length, array.is_private)

    def pointer_argument(self, parameter: Array) -> Place:
        outer = self.arrays
        self.arrays = [array for array in outer
                       if array.is_private == parameter.is_private and array.size >= parameter.size
                       and array.element.size >= parameter.element.size
                       and (self.is_llvm or array.element == parameter.element)]
        place = self.place(self.rng.choice(self.arrays), parameter.size)
        self.arrays = outer
        return place

    def function(self, parameters: list[Type], given: list[Array], results: list[Type]) -> Function:
        # What an MLIR module exports takes buffers alone, and those whole.
        is_external = self.has(Feature.LINKING) and (self.is_llvm or not given) and self.chance(0.7)
        outer = self.visible, self.arrays, self.counters
        self.visible, self.arrays, self.counters = [], given, []
        with self.without(Feature.BARRIERS, is_external):
            region = self.region(parameters, results, 3 + len(given))
        self.visible, self.arrays, self.counters = outer
        return Function(region, given, self.chance(0.3 if given else 0.6), is_external)

    def call(self) -> None:
        types, parameters = self.carried_types(), self.carried_types()
        count = self.rng.choice((0, 0, 1, 2, 3)) if self.arrays else 0
        given = [self.pointer_parameter() for _ in range(count)]
        is_indirect = self.has(Feature.INDIRECT_CALLS) and self.chance(0.7)
        # A pointer may lead to any function of its type, so a second level could be recursion.
        with self.without(Feature.INDIRECT_CALLS | Feature.BARRIERS, is_indirect):
            callees = [self.function(parameters, given, types)
                       for _ in range(self.rng.randint(2, 3) if is_indirect else 1)]
        for _ in range(self.rng.randint(1, 3) if given and not is_indirect else 1):
            arguments = [self.pick(type_) for type_ in parameters]
            places = [self.pointer_argument(array) for array in given]
            selector = self.index(len(callees), 0.1) if is_indirect else None
            self.finish(Call([], arguments, places, callees, selector), types)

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
            with self.without(Feature.BARRIERS):
                self.region([*types, WORD], types, self.rng.randint(0, 1), end_block)
        self.visible = outer
        self.finish(Graph([], initial, blocks), [*types, WORD])

    def statements(self, count: int) -> None:
        memory = 1 if self.arrays else 0
        nested = (MAX_DEPTH - self.depth) / (1 + self.depth) / 3
        calls = 1 + memory + 3 * (self.has(Feature.LINKING) or self.has(Feature.INDIRECT_CALLS))
        weights: dict[Callable[[], None], float] = {
            self.arithmetic: 5, self.shift: 2, self.divide: 0.7, self.unary: 0.7, self.cast: 1.5,
            self.select: 1.5, self.insert: 0.7, self.wide_index: 2,
            self.floating: 6 * self.has(Feature.FLOATS),
            self.load: 3 * memory, self.store: 3 * memory, self.copy: memory * self.is_llvm,
            self.exchange: 4 * self.has(Feature.BARRIERS), self.trap: 2 * self.has(Feature.TRAPS),
            self.read_texel: 3 * self.has(Feature.IMAGES),
            self.write_texel: 2 * self.has(Feature.IMAGES),
            self.branch: 3 * nested, self.loop: 2 * nested, self.call: calls * nested,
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
        if self.has(Feature.BARRIERS):
            self.exchange()  # So that each has written its slot before it can trap.
        self.statements(size)
        for array in privates:
            self.load(array)
        self.body.append(Store(self.checksum(), Place(BUFFERS[2], self.constant(WORD, 0))))
        return Program(seed, self.features, privates, region, inputs)


def find_dominators(targets: list[list[int]]) -> list[set[int]]:
    """Each block's strict dominators."""
    blocks = range(len(targets))
    result = [set(blocks) if block else set() for block in blocks]
    for _ in blocks:
        for block in blocks:
            for target in targets[block]:
                result[target] &= result[block] | {block}
    return result


def features_of(seed: int, language: str) -> Feature:
    rng = random.Random(f"{language} family {seed // FAMILY_SIZE}")
    features = Feature(sum(feature.value for feature in Feature if rng.random() < 0.35))
    if language == "mlir":  # There, the others must not wait at a barrier for one that has failed.
        features &= ~ONLY_IN_LLVM & ~(Feature.BARRIERS if Feature.TRAPS in features else Feature(0))
    return features


def generate(seed: int, language: str, size: int) -> Program:
    """`size` counts the outermost statements."""
    rng = random.Random(f"{language} {seed}")
    while True:
        generator = Generator(rng, language == "llvm", features_of(seed, language))
        program = generator.program(seed, size)
        with contextlib.suppress(Undefined):
            expected_outputs(program)
            return program
