"""A SPIR-V module as lists of instructions, read by spirv-dis and written by spirv-as."""

from __future__ import annotations

import functools
import re
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|\S+|\n', re.DOTALL)
DECLARATIONS = ("OpType", "OpConstant", "OpSpecConstant")


@dataclass(eq=False)
class Inst:
    op: str
    operands: list[str]  # The result's type comes first, if there is one.
    result: str = ""

    @property
    def type(self) -> str:
        return self.operands[0]

    def __str__(self) -> str:
        return f"{self.result} = " * bool(self.result) + " ".join([self.op, *self.operands])


def parse(text: str) -> list[Inst]:
    lines: list[list[str]] = [[]]
    for token in TOKEN.findall(text):
        if token == "\n":
            lines.append([])
        else:
            lines[-1].append(token)
    return [Inst(words[2], words[3:], words[0]) if words[0][0] == "%" else Inst(words[0], words[1:])
            for words in lines if words]


class Assembly:
    def __init__(self, path: Path) -> None:
        self.minor_version = path.read_bytes()[5]
        command = ["spirv-dis", "--raw-id", "--no-header", "--no-color", str(path)]
        insts = parse(subprocess.check_output(command, text=True, errors="surrogateescape"))
        self.definitions = {inst.result: inst for inst in insts if inst.result}
        self.decorations: dict[str, list[Inst]] = defaultdict(list)
        self.head: list[Inst] = []  # All before the first type.
        self.globals: list[Inst] = []
        self.functions: list[list[Inst]] = []
        section = self.head
        for inst in insts:
            if inst.op == "OpFunction":
                section = []
                self.functions.append(section)
            elif section is self.head and inst.op.startswith(DECLARATIONS):
                section = self.globals
            elif inst.op == "OpDecorate":
                self.decorations[inst.operands[0]].append(inst)
            section.append(inst)
        self._declared = {(inst.op, *inst.operands): inst.result
                          for inst in self.globals if inst.op.startswith("OpType")}

    def write(self, path: Path) -> None:
        sections = self.head, self.globals, *self.functions
        text = "\n".join(str(inst) for section in sections for inst in section)
        command = ["spirv-as", "--target-env", f"spv1.{self.minor_version}", "-", "-o", str(path)]
        subprocess.run(command, input=text, text=True, errors="surrogateescape", check=True)

    def all(self, op: str) -> list[Inst]:
        return [inst for inst in self.head if inst.op == op]

    def has_capability(self, name: str) -> bool:
        return any(inst.operands == [name] for inst in self.all("OpCapability"))

    def is_decorated(self, inst: Inst, name: str) -> bool:
        return any(each.operands[1] == name for each in self.decorations[inst.result])

    def decorate(self, result: str, name: str) -> None:
        self.head.append(Inst("OpDecorate", [result, name]))
        self.decorations[result].append(self.head[-1])

    def define(self, op: str, *operands: str) -> Inst:
        """An instruction with a new result, for the caller to place."""
        inst = Inst(op, list(operands), f"%new{len(self.definitions)}")
        self.definitions[inst.result] = inst
        return inst

    def declare(self, op: str, *operands: str) -> str:
        """A type or a constant."""
        if (op, *operands) not in self._declared:
            self.globals.append(self.define(op, *operands))
            self._declared[op, *operands] = self.globals[-1].result
        return self._declared[op, *operands]

    def extended_set(self, name: str) -> str:
        for inst in self.all("OpExtInstImport"):
            if inst.operands == [f'"{name}"']:
                return inst.result
        inst = self.define("OpExtInstImport", f'"{name}"')
        self.head.insert(self.head.index(self.all("OpMemoryModel")[0]), inst)
        return inst.result

    def type_of(self, value: str) -> str:
        return self.definitions[value].type

    def lanes(self, type_: str) -> int:
        """Zero for what is no vector."""
        inst = self.definitions[type_]
        return int(inst.operands[1]) if inst.op == "OpTypeVector" else 0

    def scalar(self, type_: str) -> Inst:
        inst = self.definitions[type_]
        return self.definitions[inst.operands[0]] if inst.op == "OpTypeVector" else inst

    def bits(self, type_: str) -> int:
        return int(self.scalar(type_).operands[0])

    def bool_type(self, lanes: int) -> str:
        scalar = self.declare("OpTypeBool")
        return self.declare("OpTypeVector", scalar, str(lanes)) if lanes else scalar

    def constant(self, type_: str, number: float) -> str:
        """In each lane. An integer wraps."""
        scalar, bits = self.scalar(type_), self.bits(type_)
        if scalar.op == "OpTypeInt":
            lowest = -(1 << (bits - 1)) if scalar.operands[1] == "1" else 0
            text = str((int(number) - lowest) % (1 << bits) + lowest)
        else:
            text = float(number).hex()
        value = self.declare("OpConstant", scalar.result, text)
        lanes = self.lanes(type_)
        return self.declare("OpConstantComposite", type_, *[value] * lanes) if lanes else value


class Body:
    """Collects the instructions of a function."""

    def __init__(self, m: Assembly) -> None:
        self.m = m
        self.insts: list[Inst] = []

    def emit(self, op: str, *operands: str) -> str:
        self.insts.append(self.m.define(op, *operands))
        return self.insts[-1].result

    def do(self, op: str, *operands: str) -> None:
        self.insts.append(Inst(op, list(operands)))

    def test(self, op: str, left: str, *right: str | float) -> str:
        type_ = self.m.type_of(left)
        others = [x if isinstance(x, str) else self.m.constant(type_, x) for x in right]
        return self.emit(op, self.m.bool_type(self.m.lanes(type_)), left, *others)

    def either(self, *conditions: str) -> str:
        return functools.reduce(functools.partial(self.test, "OpLogicalOr"), conditions)

    def both(self, left: str, right: str) -> str:
        return self.test("OpLogicalAnd", left, right)


def first_statement(function: list[Inst]) -> int:
    """Where code can go at the start of a function: after its variables."""
    openers = ("OpLabel", "OpVariable", "OpUntypedVariableKHR")
    labels = [index for index, inst in enumerate(function) if inst.op == "OpLabel"]
    end = labels[1] if len(labels) > 1 else len(function)
    return 1 + max(index for index in range(end) if function[index].op in openers)
