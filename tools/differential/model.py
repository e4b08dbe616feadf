"""A random program, in a form that is neither MLIR nor LLVM IR."""

from __future__ import annotations

from dataclasses import dataclass, field

INVOCATIONS = 8
# Each invocation of each program owns this many elements of each buffer. Ten bytes are not a whole
# number of words, so neighbours write to the same word.
SLICE = 10


@dataclass(frozen=True)
class Type:
    bits: int
    lanes: int = 0  # Zero for a scalar.
    is_float: bool = False

    @property
    def scalar(self) -> Type:
        return Type(self.bits, 0, self.is_float)

    @property
    def count(self) -> int:
        return max(self.lanes, 1)

    @property
    def size(self) -> int:
        return self.bits * self.count // 8

    def with_bits(self, bits: int, is_float: bool = False) -> Type:
        return Type(bits, self.lanes, is_float)


BOOL, BYTE, WORD = Type(1), Type(8), Type(32)


@dataclass(frozen=True)
class Value:
    number: int
    type: Type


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
    """Named as in LLVM. `literals` are a constant's lanes or a shuffle's mask."""

    name: str
    result: Value
    operands: tuple[Value, ...] = ()
    literals: tuple[int, ...] = ()


@dataclass
class Place:
    """An element of an array or, if the condition holds, the other place."""

    array: Array
    index: Value
    other: tuple[Value, Place] | None = None
    # In LLVM IR, the pointer is made generic and passes through a local variable.
    is_roundabout: bool = False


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
    """The region takes the index, then the carried values."""

    results: list[Value]
    count: Value
    initial: list[Value]
    region: Region


@dataclass
class Call:
    """Of a function that sees nothing but its parameters. Calls with one region share it."""

    results: list[Value]
    arguments: list[Value]
    region: Region
    may_inline: bool
    # In LLVM IR: the function's own names for the memory from each place on.
    pointers: list[tuple[Array, Place]] = field(default_factory=list)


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


Statement = Op | Load | Store | Copy | If | For | Call | Graph


@dataclass
class Program:
    seed: int
    privates: list[Array]
    region: Region
    inputs: dict[str, bytes]  # By buffer: the slices of all invocations.
