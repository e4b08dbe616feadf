"""Runs a program on the CPU, with Python's integers. It shares nothing with the compiler."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable

from .model import (BUFFERS, INVOCATIONS, Call, Copy, For, Graph, If, Load, Op, Place, Program,
                    Region, Statement, Store, Type, Value)

# An integer's lanes are unsigned. Floats only ever hold small whole numbers, and stay integers.
Lanes = tuple[int, ...]


def signed(value: int, bits: int) -> int:
    return value - (value >> (bits - 1) << bits)


def quotient(left: int, right: int) -> int:
    return left // right if (left < 0) == (right < 0) else -(-left // right)


def remainder(left: int, right: int) -> int:
    return left - right * quotient(left, right)


UNSIGNED: dict[str, Callable[..., int]] = {
    "add": operator.add, "sub": operator.sub, "mul": operator.mul,
    "fadd": operator.add, "fsub": operator.sub, "fmul": operator.mul,
    "and": operator.and_, "or": operator.or_, "xor": operator.xor,
    "shl": operator.lshift, "lshr": operator.rshift,
    "udiv": operator.floordiv, "urem": operator.mod, "umin": min, "umax": max,
    "eq": operator.eq, "ne": operator.ne, "olt": operator.lt, "oge": operator.ge,
    "ult": operator.lt, "ule": operator.le, "ugt": operator.gt, "uge": operator.ge,
    "zext": int, "trunc": int, "uitofp": int, "fptosi": int, "ctpop": int.bit_count,
}
SIGNED: dict[str, Callable[..., int]] = {
    "ashr": operator.rshift, "sdiv": quotient, "srem": remainder,
    "smin": min, "smax": max, "abs": abs, "sext": int, "sitofp": int,
    "slt": operator.lt, "sle": operator.le, "sgt": operator.gt, "sge": operator.ge,
}


def pack(lanes: Lanes, bits: int) -> int:
    return sum(lane << (bits * index) for index, lane in enumerate(lanes))


def unpack(whole: int, type_: Type) -> Lanes:
    mask = ~(-1 << type_.bits)
    return tuple(whole >> (type_.bits * index) & mask for index in range(type_.count))


def compute(op: Op, operands: list[Lanes]) -> Lanes:
    """The lanes of the result, not yet cut to its width."""
    if op.name == "const":
        return op.literals
    bits, first = op.operands[0].type.bits, operands[0]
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


class Invocation:
    def __init__(self, memory: dict[str, bytearray]) -> None:
        self.memory = {name: memoryview(contents) for name, contents in memory.items()}
        self.values: dict[int, Lanes] = {}

    def get(self, values: list[Value] | tuple[Value, ...]) -> list[Lanes]:
        return [self.values[value.number] for value in values]

    def scalar(self, value: Value) -> int:
        return self.values[value.number][0]

    def bind(self, values: list[Value], contents: list[Lanes]) -> None:
        self.values.update(zip((value.number for value in values), contents, strict=True))

    def view(self, place: Place, size: int) -> memoryview:
        if place.other and self.scalar(place.other[0]):
            return self.view(place.other[1], size)
        start = self.scalar(place.index) * place.array.element.size
        view = self.memory[place.array.name][start : start + size]
        assert len(view) == size, "the generator made an access out of bounds"
        return view

    def run(self, region: Region, arguments: list[Lanes]) -> list[Lanes]:
        self.bind(region.parameters, arguments)
        for statement in region.body:
            self.execute(statement)
        return self.get(region.results)

    def walk(self, graph: Graph) -> list[Lanes]:
        block, carried = graph.blocks[0], self.get(graph.initial)
        while True:
            carried = self.run(block.region, carried)
            if not block.targets:
                return carried
            choice = self.scalar(block.selector) if block.selector else 0
            if block.selector and block.selector.type.bits == 1:
                choice = 1 - choice
            block = graph.blocks[block.targets[min(choice, len(block.targets) - 1)]]

    def execute(self, statement: Statement) -> None:
        match statement:
            case Op(result=result):
                lanes = compute(statement, self.get(statement.operands))
                mask = -1 if result.type.is_float else ~(-1 << result.type.bits)
                self.values[result.number] = tuple(lane & mask for lane in lanes)
            case Load(result, place):
                whole = int.from_bytes(self.view(place, result.type.size), "little")
                self.values[result.number] = unpack(whole, result.type)
            case Store(value, place):
                whole = pack(self.values[value.number], value.type.bits)
                self.view(place, value.type.size)[:] = whole.to_bytes(value.type.size, "little")
            case Copy(target, Place() as source, size):
                self.view(target, size)[:] = bytes(self.view(source, size))
            case Copy(target, Value() as byte, size):
                self.view(target, size)[:] = bytes([self.scalar(byte)]) * size
            case If(results, condition, then, otherwise):
                self.bind(results, self.run(then if self.scalar(condition) else otherwise, []))
            case For(results, count, initial, region):
                carried = self.get(initial)
                for index in range(self.scalar(count)):
                    carried = self.run(region, [(index,), *carried])
                self.bind(results, carried)
            case Call(results, arguments, region, _, pointers):
                for array, place in pointers:
                    self.memory[array.name] = self.view(place, array.size)
                self.bind(results, self.run(region, self.get(arguments)))
            case Graph(results):
                self.bind(results, self.walk(statement))


def expected_buffers(program: Program) -> dict[str, bytes]:
    outputs = {buffer.name: b"" for buffer in BUFFERS}
    for index in range(INVOCATIONS):
        memory = {}
        for array in (*BUFFERS, *program.privates):
            size = array.size
            before = bytes(size) if array.is_private else program.inputs[array.name][index * size :]
            memory[array.name] = bytearray(before[:size])
        Invocation(memory).run(program.region, [])
        for name in outputs:
            outputs[name] += memory[name]
    return outputs
