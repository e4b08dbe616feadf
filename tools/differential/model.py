"""A random program, in a form that is neither MLIR nor LLVM IR."""

from __future__ import annotations

import enum
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

INVOCATIONS = 8
# Each invocation of each program owns this many elements of each buffer. Ten bytes are not a whole
# number of words, so neighbours write to the same word.
SLICE = 10
IMAGE_WIDTH, IMAGE_HEIGHT = 8, 4
# What all programs may read, as an image of four bytes to a texel.
IMAGE = bytes(index * 73 % 256 for index in range(IMAGE_WIDTH * IMAGE_HEIGHT * 4))


class Undefined(Exception):
    """A program does something whose result is open."""


class Feature(enum.Flag):
    """What changes how a whole module is compiled, and so must be absent from some."""

    FLOATS = enum.auto()
    TRAPS = enum.auto()
    BARRIERS = enum.auto()
    ADDRESSES = enum.auto()
    LINKING = enum.auto()
    IMAGES = enum.auto()
    INDIRECT_CALLS = enum.auto()


@dataclass(frozen=True)
class Type:
    bits: int
    lanes: int = 0  # Zero for a scalar.
    is_float: bool = False
    is_index: bool = False

    @property
    def scalar(self) -> Type:
        return replace(self, lanes=0)

    @property
    def count(self) -> int:
        return max(self.lanes, 1)

    @property
    def size(self) -> int:
        return self.bits * self.count // 8

    def with_bits(self, bits: int, is_float: bool = False) -> Type:
        return Type(bits, self.lanes, is_float)


BOOL, BYTE, WORD, LONG = Type(1), Type(8), Type(32), Type(64)
INDEX, TEXEL = Type(64, is_index=True), Type(32, 4)


@dataclass(frozen=True)
class Value:
    number: int
    type: Type

    def __deepcopy__(self, memo: object) -> Value:
        return self


@dataclass(frozen=True)
class Array:
    name: str
    element: Type
    length: int
    is_private: bool = False

    @property
    def size(self) -> int:
        return self.length * self.element.size


BUFFERS = tuple(Array(f"buffer{bits}", Type(bits), SLICE) for bits in (8, 16, 32, 64))


@dataclass
class Op:
    """Named as in LLVM. `literals` are the bits of a constant's lanes, or a shuffle's mask."""

    name: str
    result: Value
    operands: tuple[Value, ...] = ()
    literals: tuple[int, ...] = ()


class Detour(enum.Enum):
    """What a pointer passes through on its way to an access, in LLVM IR."""

    GENERIC_VARIABLE = enum.auto()
    INTEGER = enum.auto()
    BUFFER = enum.auto()


@dataclass
class Place:
    """An element of an array or, if the condition holds, the other place."""

    array: Array
    index: Value
    other: tuple[Value, Place] | None = None
    detour: Detour | None = None


@dataclass
class Load:
    result: Value
    place: Place


@dataclass
class Store:
    value: Value
    place: Place


@dataclass
class Copy:
    """A memmove, or a memset if the source is a byte."""

    target: Place
    source: Place | Value
    size: int


@dataclass
class Trap:
    condition: Value


@dataclass
class Exchange:
    """Each invocation puts a value in workgroup memory and, between barriers, takes another's."""

    result: Value
    value: Value
    partner: Value


class Addressing(enum.IntEnum):
    """With the values of OpenCL's `CLK_ADDRESS_*`."""

    CLAMP_TO_EDGE = 2
    CLAMP = 4
    REPEAT = 6
    MIRRORED_REPEAT = 8


@dataclass
class ReadTexel:
    result: Value
    x: Value
    y: Value
    addressing: Addressing | None  # None without a sampler.


@dataclass
class WriteTexel:
    """Each invocation owns one texel of a second image."""

    value: Value


@dataclass
class Region:
    parameters: list[Value]
    body: list[Statement] = field(default_factory=list)
    results: list[Value] = field(default_factory=list)


@dataclass
class If:
    results: list[Value]
    condition: Value
    then: Region
    otherwise: Region


@dataclass
class For:
    """The region takes the counter, which is signed, then the carried values."""

    results: list[Value]
    start: Value
    end: Value
    initial: list[Value]
    region: Region


@dataclass
class Function:
    """It sees nothing but its parameters, and the memory that its callers point it to."""

    region: Region
    arrays: list[Array]
    may_inline: bool
    is_external: bool  # It is in a second file.


@dataclass
class Call:
    """With a selector, it goes through a pointer to the callee of that index."""

    results: list[Value]
    arguments: list[Value]
    places: list[Place]
    callees: list[Function]
    selector: Value | None = None


@dataclass
class Block:
    """Passes its region's results on. A bool selector takes the first target if it is true; a
    word takes the target of that index, or the last."""

    region: Region
    targets: list[int]
    selector: Value | None = None


@dataclass
class Graph:
    """Starts in the first block. The last one has no targets, and gives the results."""

    results: list[Value]
    initial: list[Value]
    blocks: list[Block]


Instruction = Op | Load | Store | Copy | Trap | Exchange | ReadTexel | WriteTexel
Statement = Instruction | If | For | Call | Graph


@dataclass
class Program:
    seed: int
    features: Feature
    privates: list[Array]
    region: Region
    inputs: dict[str, bytes]  # By buffer: the slices of all invocations.


def regions_of(statement: Statement) -> list[Region]:
    match statement:
        case If():
            return [statement.then, statement.otherwise]
        case For():
            return [statement.region]
        case Call():
            return [callee.region for callee in statement.callees]
        case Graph():
            return [block.region for block in statement.blocks]
    return []


def statements_in(region: Region) -> Iterator[Statement]:
    """At any depth. Those of a function come once for each call."""
    for statement in region.body:
        yield statement
        for inner in regions_of(statement):
            yield from statements_in(inner)
