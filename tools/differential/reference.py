"""Runs a program on the CPU, with Python's integers. It shares nothing with the compiler."""

from __future__ import annotations

import contextlib
import functools
import operator
from collections.abc import Callable, Generator
from typing import NamedTuple

from . import floats
from .model import (BUFFERS, IMAGE, IMAGE_HEIGHT, IMAGE_WIDTH, INVOCATIONS, Addressing, Call, Copy,
                    Exchange, For, Graph, If, Instruction, Load, Op, Place, Program, ReadTexel,
                    Region, Statement, Store, Trap, Type, Undefined, Value, WriteTexel)

Lanes = tuple[int, ...]  # The bits of each.
# Stops at each barrier, and returns the results.
Run = Generator[Exchange, None, list[Lanes]]
MAX_STEPS = 100_000


def signed(value: int, bits: int) -> int:
    return value - (value >> (bits - 1) << bits)


def quotient(left: int, right: int) -> int:
    return left // right if (left < 0) == (right < 0) else -(-left // right)


def remainder(left: int, right: int) -> int:
    return left - right * quotient(left, right)


UNSIGNED: dict[str, Callable[..., int]] = {
    "add": operator.add, "sub": operator.sub, "mul": operator.mul,
    "and": operator.and_, "or": operator.or_, "xor": operator.xor,
    "shl": operator.lshift, "lshr": operator.rshift,
    "udiv": operator.floordiv, "urem": operator.mod, "umin": min, "umax": max,
    "eq": operator.eq, "ne": operator.ne,
    "ult": operator.lt, "ule": operator.le, "ugt": operator.gt, "uge": operator.ge,
    "zext": int, "trunc": int, "ctpop": int.bit_count,
}
SIGNED: dict[str, Callable[..., int]] = {
    "ashr": operator.rshift, "sdiv": quotient, "srem": remainder,
    "smin": min, "smax": max, "abs": abs, "sext": int,
    "slt": operator.lt, "sle": operator.le, "sgt": operator.gt, "sge": operator.ge,
}


def pack(lanes: Lanes, bits: int) -> int:
    return sum(lane << (bits * index) for index, lane in enumerate(lanes))


def unpack(whole: int, type_: Type) -> Lanes:
    mask = ~(-1 << type_.bits)
    return tuple(whole >> (type_.bits * index) & mask for index in range(type_.count))


def check_domain(op: Op, operands: list[Lanes]) -> None:
    type_, last = op.operands[0].type, operands[-1]
    match op.name:
        case "shl" | "lshr" | "ashr":
            is_defined = max(last) < type_.bits
        case "udiv" | "urem":
            is_defined = 0 not in last
        case "sdiv" | "srem":
            is_defined = 0 not in last and (1 << type_.bits) - 1 not in last
        case "extract" | "insert":
            is_defined = last[0] < type_.lanes
        case _:
            is_defined = True
    if not is_defined:
        raise Undefined(op.name)


def compute(op: Op, operands: list[Lanes]) -> Lanes:
    """The lanes of the result, not yet cut to its width."""
    if op.name == "const":
        return op.literals
    bits, first = op.operands[0].type.bits, operands[0]
    check_domain(op, operands)
    if op.name != "select" and (op.result.type.is_float or op.operands[0].type.is_float):
        if op.name == "sitofp":
            operands = [tuple(signed(lane, bits) for lane in first)]
        return tuple(floats.compute(op, lanes) for lanes in zip(*operands))
    if op.name in UNSIGNED:
        return tuple(map(UNSIGNED[op.name], *operands))
    if op.name in SIGNED:
        return tuple(map(SIGNED[op.name], *([signed(x, bits) for x in each] for each in operands)))
    match op.name:
        case "ctlz":
            return tuple(bits - lane.bit_length() for lane in first)
        case "cttz":
            return tuple((lane & -lane).bit_length() - 1 if lane else bits for lane in first)
        case "select":
            conditions = first * (op.result.type.count // len(first))
            return tuple(a if c else b for c, a, b in zip(conditions, operands[1], operands[2]))
        case "bitcast":
            return unpack(pack(first, bits), op.result.type)
        case "splat":
            return first * op.result.type.lanes
        case "extract":
            return (first[operands[1][0]],)
        case "insert":
            return first[: operands[2][0]] + operands[1] + first[operands[2][0] + 1 :]
        case "shuffle":
            return tuple((first + operands[1])[lane] for lane in op.literals)
    return (functools.reduce(UNSIGNED[op.name.removeprefix("reduce.")], first),)


def address(coordinate: int, size: int, addressing: Addressing | None) -> int | None:
    """None on the border."""
    match addressing:
        case _ if 0 <= coordinate < size:
            return coordinate
        case Addressing.CLAMP_TO_EDGE:
            return min(max(coordinate, 0), size - 1)
        case Addressing.CLAMP:
            return None
        case Addressing.REPEAT:
            return coordinate % size
        case Addressing.MIRRORED_REPEAT:
            return min(coordinate % (2 * size), ~coordinate % (2 * size))
    raise Undefined("a read outside the image")


class Window(NamedTuple):
    """A part of an array's bytes. One that was never written is None."""

    cells: list[int | None]
    start: int
    size: int

    def part(self, offset: int, size: int) -> Window:
        if offset + size > self.size:
            raise Undefined("an access out of bounds")
        return Window(self.cells, self.start + offset, size)

    def read(self) -> bytes:
        cells = [x for x in self.cells[self.start : self.start + self.size] if x is not None]
        if len(cells) < self.size:
            raise Undefined("a read of fresh memory")
        return bytes(cells)

    def write(self, contents: bytes) -> None:
        self.cells[self.start : self.start + self.size] = contents


class Trapped(Exception):
    pass


class Invocation:
    def __init__(self, program: Program, number: int, shared: dict[int, Lanes]) -> None:
        self.number, self.shared = number, shared
        self.memory = {array.name: Window([None] * array.size, 0, array.size)
                       for array in (*BUFFERS, *program.privates)}
        for buffer in BUFFERS:
            own = program.inputs[buffer.name][number * buffer.size :]
            self.memory[buffer.name].write(own[: buffer.size])
        self.texel = bytes(4)
        self.values: dict[int, Lanes] = {}
        self.steps = 0

    def get(self, values: list[Value] | tuple[Value, ...]) -> list[Lanes]:
        return [self.values[value.number] for value in values]

    def scalar(self, value: Value) -> int:
        return self.values[value.number][0]

    def signed(self, value: Value) -> int:
        return signed(self.scalar(value), value.type.bits)

    def bind(self, values: list[Value], contents: list[Lanes]) -> None:
        self.values.update(zip((value.number for value in values), contents, strict=True))

    def window(self, place: Place, size: int) -> Window:
        offset = self.scalar(place.index) * place.array.element.size
        own = self.memory[place.array.name].part(offset, size)
        if not place.other:
            return own
        other = self.window(place.other[1], size)
        return other if self.scalar(place.other[0]) else own

    def run(self, region: Region, arguments: list[Lanes]) -> Run:
        self.steps += 1 + len(region.body)
        if self.steps > MAX_STEPS:
            raise Undefined("no end")
        self.bind(region.parameters, arguments)
        for statement in region.body:
            if isinstance(statement, If | For | Call | Graph):
                self.bind(statement.results, (yield from self.enter(statement)))
            elif isinstance(statement, Exchange):
                yield from self.exchange(statement)
            else:
                self.execute(statement)
        return self.get(region.results)

    def enter(self, statement: Statement) -> Run:
        match statement:
            case If(_, condition, then, otherwise):
                return (yield from self.run(then if self.scalar(condition) else otherwise, []))
            case For(_, start, end, initial, region):
                carried = self.get(initial)
                for counter in range(self.signed(start), self.signed(end)):
                    carried = yield from self.run(region, [unpack(counter, start.type), *carried])
                return carried
            case Call(_, arguments, places, callees, selector):
                choice = self.scalar(selector) if selector else 0
                if choice >= len(callees):
                    raise Undefined("no such callee")
                for array, place in zip(callees[choice].arrays, places):
                    self.memory[array.name] = self.window(place, array.size)
                return (yield from self.run(callees[choice].region, self.get(arguments)))
        assert isinstance(statement, Graph)
        return (yield from self.walk(statement))

    def walk(self, graph: Graph) -> Run:
        block, carried = graph.blocks[0], self.get(graph.initial)
        while True:
            carried = yield from self.run(block.region, carried)
            if not block.targets:
                return carried
            choice = self.scalar(block.selector) if block.selector else 0
            if block.selector and block.selector.type.bits == 1:
                choice = 1 - choice
            block = graph.blocks[block.targets[min(choice, len(block.targets) - 1)]]

    def exchange(self, exchange: Exchange) -> Generator[Exchange, None, None]:
        self.shared[self.number] = self.values[exchange.value.number]
        yield exchange
        if self.scalar(exchange.partner) not in self.shared:
            raise Undefined("a read of fresh workgroup memory")
        self.values[exchange.result.number] = self.shared[self.scalar(exchange.partner)]
        yield exchange

    def execute(self, statement: Instruction) -> None:
        match statement:
            case Op("invocation", result):
                self.values[result.number] = (self.number,)
            case Op(result=result):
                lanes = compute(statement, self.get(statement.operands))
                mask = ~(-1 << result.type.bits)
                self.values[result.number] = tuple(lane & mask for lane in lanes)
            case Load(result, place):
                whole = int.from_bytes(self.window(place, result.type.size).read(), "little")
                self.values[result.number] = unpack(whole, result.type)
            case Store(value, place):
                whole = pack(self.values[value.number], value.type.bits)
                self.window(place, value.type.size).write(whole.to_bytes(value.type.size, "little"))
            case Copy(target, Place() as source, size):
                self.window(target, size).write(self.window(source, size).read())
            case Copy(target, Value() as byte, size):
                self.window(target, size).write(bytes([self.scalar(byte)]) * size)
            case Trap(condition) if self.scalar(condition):
                raise Trapped
            case ReadTexel(result, x, y, addressing):
                column = address(self.signed(x), IMAGE_WIDTH, addressing)
                row = address(self.signed(y), IMAGE_HEIGHT, addressing)
                self.values[result.number] = (0,) * 4
                if column is not None and row is not None:
                    start = 4 * (row * IMAGE_WIDTH + column)
                    self.values[result.number] = tuple(IMAGE[start : start + 4])
            case WriteTexel(value):
                self.texel = bytes(min(lane, 255) for lane in self.values[value.number])


def run_workgroup(program: Program) -> list[Invocation]:
    shared: dict[int, Lanes] = {}
    invocations = [Invocation(program, number, shared) for number in range(INVOCATIONS)]
    runs = [invocation.run(program.region, []) for invocation in invocations]
    while runs:
        stops = {}
        for run in runs:
            with contextlib.suppress(Trapped):
                stops[run] = next(run, None)
        if len(set(map(id, stops.values()))) > 1:
            raise Undefined("a barrier that only some reach")
        runs = [run for run, barrier in stops.items() if barrier]
    return invocations


def expected_outputs(program: Program) -> dict[str, bytes]:
    """The buffers and the written image. Raises `Undefined` if the program does not settle them."""
    invocations = run_workgroup(program)
    outputs = {buffer.name: b"".join(each.memory[buffer.name].read() for each in invocations)
               for buffer in BUFFERS}
    return outputs | {"texels": b"".join(each.texel for each in invocations)}
