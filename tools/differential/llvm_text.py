"""Prints programs as one LLVM IR kernel."""

from __future__ import annotations

from collections.abc import Sequence

from .generate import PREDICATES
from .model import (BOOL, BUFFERS, SLICE, Array, Call, Copy, For, Graph, If, Load, Op, Place,
                    Program, Region, Store, Type, Value)
from .reference import signed
from .text import Printer, groups_of

HEADER = 'target triple = "spir64-unknown-unknown"\n'
GLOBAL, GENERIC = "ptr addrspace(1)", "ptr addrspace(4)"
SPACES = {"ptr": "p0", GLOBAL: "p1", GENERIC: "p4"}
FLOATS = {16: "half", 32: "float", 64: "double"}
CASTS = ("zext", "sext", "trunc", "bitcast", "sitofp", "uitofp", "fptosi")
INTRINSICS = ("smin", "smax", "umin", "umax", "ctpop", "ctlz", "cttz", "abs")


def spell(type_: Type) -> str:
    scalar = FLOATS[type_.bits] if type_.is_float else f"i{type_.bits}"
    return f"<{type_.lanes} x {scalar}>" if type_.lanes else scalar


def pointer_type(array: Array) -> str:
    return "ptr" if array.is_private else GLOBAL


def lane_list(bits: int, lanes: Sequence[int]) -> str:
    return "<" + ", ".join(f"i{bits} {signed(lane, bits)}" for lane in lanes) + ">"


class LlvmPrinter(Printer):
    def __init__(self) -> None:
        super().__init__()
        self.declarations: dict[str, None] = {}
        self.helpers: dict[int, str] = {}  # By the identity of their regions.
        self.label = ""

    def name(self, value: Value) -> str:
        lanes = self.literals.get(value)
        if lanes is None:
            return f"%v{value.number}"
        bits = value.type.bits
        return lane_list(bits, lanes) if value.type.lanes else str(signed(lanes[0], bits))

    def typed(self, *values: Value) -> str:
        return ", ".join(f"{spell(value.type)} {self.name(value)}" for value in values)

    def start(self, label: str) -> None:
        self.label = label
        self.lines.append(f"{label}:")

    def intrinsic(self, result: str, name: str, arguments: list[tuple[str, str]]) -> str:
        types = ", ".join(type_ for type_, _ in arguments)
        self.declarations[f"declare {result} @llvm.{name}({types})"] = None
        return f"call {result} @llvm.{name}({', '.join(map(' '.join, arguments))})"

    def expression(self, op: Op) -> str:
        first, result = op.operands[0], spell(op.result.type)
        if op.name in INTRINSICS or op.name.startswith("reduce."):
            arguments = [(spell(value.type), self.name(value)) for value in op.operands]
            arguments += [("i1", "false")] * (op.name in ("ctlz", "cttz", "abs"))
            suffix = f"v{first.type.lanes}" * bool(first.type.lanes) + f"i{first.type.bits}"
            name = op.name.replace("reduce", "vector.reduce")
            return self.intrinsic(result, f"{name}.{suffix}", arguments)
        if op.name in CASTS:
            return f"{op.name} {self.typed(first)} to {result}"
        match op.name:
            case "select":
                return f"select {self.typed(*op.operands)}"
            case "extract" | "insert":
                return f"{op.name}element {self.typed(*op.operands)}"
            case "shuffle":
                mask = f"<{len(op.literals)} x i32> {lane_list(32, op.literals)}"
                return f"shufflevector {self.typed(*op.operands)}, {mask}"
            case "splat":
                one = self.temporary(f"insertelement {result} poison, {self.typed(first)}, i32 0")
                mask = f"<{op.result.type.lanes} x i32> zeroinitializer"
                return f"shufflevector {result} {one}, {result} poison, {mask}"
        prefix = "icmp " if op.name in PREDICATES else "fcmp " if op.name in ("olt", "oge") else ""
        return f"{prefix}{op.name} {self.typed(first)}, {self.name(op.operands[1])}"

    def pointer(self, place: Place, may_cast: bool = True) -> tuple[str, str, int]:
        """Its type, its name and its alignment."""
        type_, alignment = pointer_type(place.array), place.array.element.size
        index = self.temporary(f"zext {self.typed(place.index)} to i64")
        if place.index in self.literals:
            index = self.name(place.index)
        element, base = spell(place.array.element), f"{type_} %{place.array.name}"
        name = self.temporary(f"getelementptr inbounds {element}, {base}, i64 {index}")
        if place.other:
            _, other, other_alignment = self.pointer(place.other[1], False)
            condition = self.typed(place.other[0])
            name = self.temporary(f"select {condition}, {type_} {other}, {type_} {name}")
            alignment = min(alignment, other_alignment)
        if place.is_roundabout and may_cast:
            generic = self.temporary(f"addrspacecast {type_} {name} to {GENERIC}")
            self.line(f"store {GENERIC} {generic}, ptr %slot")
            name = self.temporary(f"load {GENERIC}, ptr %slot")
            name = self.temporary(f"addrspacecast {GENERIC} {name} to {type_}")
        return type_, name, alignment

    def copy(self, copy: Copy) -> None:
        type_, name, alignment = self.pointer(copy.target)
        target = (type_, f"align {alignment} {name}")
        rest = [("i64", str(copy.size)), ("i1", "false")]
        if isinstance(copy.source, Value):
            byte = ("i8", self.name(copy.source))
            self.line(self.intrinsic("void", f"memset.{SPACES[type_]}.i64", [target, byte, *rest]))
            return
        source_type, name, alignment = self.pointer(copy.source)
        kind = "memmove" if source_type == type_ else "memcpy"
        arguments = [target, (source_type, f"align {alignment} {name}"), *rest]
        name = f"{kind}.{SPACES[type_]}.{SPACES[source_type]}.i64"
        self.line(self.intrinsic("void", name, arguments))

    def region(self, region: Region) -> tuple[str, list[Value]]:
        """The label of its last block, and its results."""
        self.statements(region)
        return self.label, region.results

    def phis(self, values: list[Value], incoming: list[tuple[str, list[Value]]]) -> list[str]:
        return [
            f"  {self.name(value)} = phi {spell(value.type)} "
            + ", ".join(f"[ {self.name(passed[index])}, %{label} ]" for label, passed in incoming)
            for index, value in enumerate(values)
        ]

    def branch(self, statement: If) -> None:
        then, otherwise, join = (self.fresh(prefix) for prefix in ("then", "else", "join"))
        self.line(f"br {self.typed(statement.condition)}, label %{then}, label %{otherwise}")
        incoming = []
        for label, region in ((then, statement.then), (otherwise, statement.otherwise)):
            self.start(label)
            incoming.append(self.region(region))
            self.line(f"br label %{join}")
        self.start(join)
        self.lines += self.phis(statement.results, incoming)

    def loop(self, loop: For) -> None:
        header, body, done = (self.fresh(prefix) for prefix in ("header", "body", "done"))
        index, *carried = loop.region.parameters
        before, following = self.label, self.fresh()
        self.line(f"br label %{header}")
        self.start(header)
        top = len(self.lines)
        more = self.temporary(f"icmp ult {self.typed(index)}, {self.name(loop.count)}")
        self.line(f"br i1 {more}, label %{body}, label %{done}")
        self.start(body)
        self.region(loop.region)
        self.line(f"{following} = add nuw {self.typed(index)}, 1")
        self.line(f"br label %{header}")
        self.lines[top:top] = [
            f"  {self.name(index)} = phi i32 [ 0, %{before} ], [ {following}, %{self.label} ]",
            *self.phis(carried, [(before, loop.initial), (self.label, loop.region.results)]),
        ]
        self.start(done)
        self.lines += self.phis(loop.results, [(header, carried)])

    def graph(self, graph: Graph) -> None:
        labels = [self.fresh("block") for _ in range(len(graph.blocks) + 1)]
        incoming: list[list[tuple[str, list[Value]]]] = [[] for _ in labels]
        incoming[0].append((self.label, graph.initial))
        self.line(f"br label %{labels[0]}")
        tops = []
        for label, block in zip(labels, graph.blocks):
            self.start(label)
            tops.append(len(self.lines))
            end, targets = self.region(block.region), block.targets or [len(graph.blocks)]
            for target in targets:
                incoming[target].append(end)
            names = [f"label %{labels[target]}" for target in targets]
            if not block.selector:
                self.line(f"br {names[0]}")
            elif block.selector.type == BOOL:
                self.line(f"br {self.typed(block.selector)}, {names[0]}, {names[1]}")
            else:
                cases = " ".join(f"i32 {case}, {name}" for case, name in enumerate(names[:-1]))
                self.line(f"switch {self.typed(block.selector)}, {names[-1]} [ {cases} ]")
        for top, block, edges in reversed(list(zip(tops, graph.blocks, incoming))):
            self.lines[top:top] = self.phis(block.region.parameters, edges)
        self.start(labels[-1])
        self.lines += self.phis(graph.results, incoming[-1])

    def helper(self, call: Call, result: str) -> str:
        name, label = self.fresh("@helper"), self.label
        parameters = [self.typed(*call.region.parameters)]
        parameters += [f"{pointer_type(array)} %{array.name}" for array, _ in call.pointers]
        attribute = "" if call.may_inline else " noinline"
        head = f"define internal spir_func {result} {name}({', '.join(parameters)})"
        outer = self.begin_function(head + attribute)
        self.start("entry")
        self.line(f"%slot = alloca {GENERIC}")
        whole = "poison"
        for index, value in enumerate(self.region(call.region)[1]):
            whole = self.temporary(f"insertvalue {result} {whole}, {self.typed(value)}, {index}")
        self.end_function(f"ret {result} {whole}", outer)
        self.label = label
        return name

    def call(self, call: Call) -> None:
        tuple_ = "{ " + ", ".join(spell(value.type) for value in call.results) + " }"
        if id(call.region) not in self.helpers:
            self.helpers[id(call.region)] = self.helper(call, tuple_)
        arguments = [self.typed(*call.arguments)]
        arguments += [" ".join(self.pointer(place)[:2]) for _, place in call.pointers]
        name = self.helpers[id(call.region)]
        whole = self.temporary(f"call spir_func {tuple_} {name}({', '.join(arguments)})")
        for index, value in enumerate(call.results):
            self.line(f"{self.name(value)} = extractvalue {tuple_} {whole}, {index}")

    def instruction(self, statement: Op | Load | Store | Copy) -> None:
        match statement:
            case Op("const", result, _, literals):
                self.literals[result] = literals
            case Op(result=result):
                self.line(f"{self.name(result)} = {self.expression(statement)}")
            case Load(result, place):
                type_, name, alignment = self.pointer(place)
                load = f"load {spell(result.type)}, {type_} {name}, align {alignment}"
                self.line(f"{self.name(result)} = {load}")
            case Store(value, place):
                type_, name, alignment = self.pointer(place)
                self.line(f"store {self.typed(value)}, {type_} {name}, align {alignment}")
            case Copy():
                self.copy(statement)

    def program(self, program: Program, buffers: str) -> None:
        self.literals.clear()
        head = f"define internal spir_func void @seed{program.seed}({buffers})"
        outer = self.begin_function(head)
        self.start("entry")
        self.line(f"%slot = alloca {GENERIC}")
        for array in program.privates:
            type_ = f"[{array.length} x {spell(array.element)}]"
            self.line(f"%{array.name} = alloca {type_}, align {array.element.size}")
        self.region(program.region)
        self.end_function("ret void", outer)

    def group(self, programs: list[tuple[Program, int]], buffers: str) -> str:
        name = self.fresh("@group")
        head = f"define internal spir_func void {name}({buffers}, i64 %own) noinline"
        outer = self.begin_function(head)
        for program, offset in programs:
            self.program(program, buffers)
            start = self.temporary(f"add i64 %own, {offset}")
            addresses = [f"getelementptr {spell(buffer.element)}, {GLOBAL} %{buffer.name}"
                         for buffer in BUFFERS]
            slices = [f"{GLOBAL} {self.temporary(f'{each}, i64 {start}')}" for each in addresses]
            self.line(f"call spir_func void @seed{program.seed}({', '.join(slices)})")
        self.end_function("ret void", outer)
        return name


def print_llvm(programs: Sequence[Program]) -> str:
    printer = LlvmPrinter()
    buffers = ", ".join(f"{GLOBAL} %{buffer.name}" for buffer in BUFFERS)
    outer = printer.begin_function(f"define spir_kernel void @test({buffers})")
    printer.declarations["declare spir_func i64 @_Z13get_global_idj(i32)"] = None
    invocation = printer.temporary("call spir_func i64 @_Z13get_global_idj(i32 0)")
    own = printer.temporary(f"mul i64 {invocation}, {SLICE}")
    for group in groups_of(programs):
        printer.line(f"call spir_func void {printer.group(group, buffers)}({buffers}, i64 {own})")
    printer.end_function("ret void", outer)
    return "\n".join([HEADER, printer.text(), *printer.declarations, ""])
