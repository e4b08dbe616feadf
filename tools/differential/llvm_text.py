"""Prints programs as one LLVM IR kernel, in which each has a workgroup."""

from __future__ import annotations

from collections.abc import Sequence

from . import floats
from .expressions import PREDICATES
from .model import (BOOL, BUFFERS, IMAGE_HEIGHT, IMAGE_WIDTH, INVOCATIONS, LONG, SLICE, Addressing,
                    Array, Call, Copy, Detour, Exchange, Feature, For, Function, Graph, If,
                    Instruction, Load, Op, Place, Program, ReadTexel, Region, Store, Trap, Type,
                    Value, WriteTexel)
from .reference import signed
from .text import Printer

HEADER = 'target triple = "spir64-unknown-unknown"\n'
GLOBAL, LOCAL, GENERIC = "ptr addrspace(1)", "ptr addrspace(3)", "ptr addrspace(4)"
READ_IMAGE, WRITE_IMAGE = (f'target("spirv.Image", void, 1, 0, 0, 0, 0, 0, {x})' for x in (0, 1))
SAMPLER = 'target("spirv.Sampler")'
NORMALIZED, NEAREST = 1, 0x10
SPACES = {"ptr": "p0", GLOBAL: "p1", GENERIC: "p4"}
FLOATS = {16: "half", 32: "float", 64: "double"}
CASTS = {"reinterpret": "bitcast"} | {name: name for name in (
    "zext", "sext", "trunc", "bitcast", "sitofp", "uitofp", "fptosi", "fpext", "fptrunc")}
INTRINSICS = {name: name for name in (
    "smin", "smax", "umin", "umax", "ctpop", "ctlz", "cttz", "abs",
    "fma", "fabs", "floor", "ceil", "roundeven", "minimum", "maximum", "copysign")}
INTRINSICS |= {"ftrunc": "trunc"} | {f"reduce.{x}": f"vector.reduce.{x}" for x in ("add", "xor")}


def spell(type_: Type) -> str:
    scalar = FLOATS[type_.bits] if type_.is_float else f"i{type_.bits}"
    return f"<{type_.lanes} x {scalar}>" if type_.lanes else scalar


def tuple_type(values: list[Value]) -> str:
    return "{ " + ", ".join(spell(value.type) for value in values) + " }"


def pointer_type(array: Array) -> str:
    return "ptr" if array.is_private else GLOBAL


def lane_list(bits: int, lanes: Sequence[int]) -> str:
    return "<" + ", ".join(f"i{bits} {signed(lane, bits)}" for lane in lanes) + ">"


class LlvmPrinter(Printer):
    def __init__(self, features: Feature) -> None:
        super().__init__()
        self.label = ""
        self.shared = ""  # The variable of the program at hand.
        # The kernel's arguments that every function gets.
        self.context = [f"{READ_IMAGE} %image", f"{WRITE_IMAGE} %texels"] * (
            Feature.IMAGES in features) + [f"{GLOBAL} %pointers"] * (Feature.ADDRESSES in features)

    def name(self, value: Value) -> str:
        lanes = self.literals.get(value)
        if lanes is None:
            return f"%v{value.number}"
        bits = value.type.bits
        text = lane_list(bits, lanes) if value.type.lanes else str(signed(lanes[0], bits))
        if value.type.is_float:
            return f"bitcast ({spell(value.type.with_bits(bits))} {text} to {spell(value.type)})"
        return text

    def typed(self, *values: Value) -> str:
        return ", ".join(f"{spell(value.type)} {self.name(value)}" for value in values)

    def start(self, label: str) -> None:
        self.label = label
        self.lines.append(f"{label}:")

    def intrinsic(self, result: str, name: str, arguments: list[tuple[str, str]]) -> str:
        return self.external(result, f"llvm.{name}", arguments, "")

    def external(self, result: str, name: str, arguments: list[tuple[str, str]],
                 convention: str = "spir_func ") -> str:
        types = ", ".join(type_ for type_, _ in arguments)
        self.declare(f"declare {convention}{result} @{name}({types})")
        return f"call {convention}{result} @{name}({', '.join(map(' '.join, arguments))})"

    def global_id(self) -> str:
        return self.temporary(self.external("i64", "_Z13get_global_idj", [("i32", "0")]))

    def expression(self, op: Op) -> str:
        if op.name == "invocation":
            return f"urem i64 {self.global_id()}, {INVOCATIONS}"
        first, result = op.operands[0], spell(op.result.type)
        if op.name in INTRINSICS:
            arguments = [(spell(value.type), self.name(value)) for value in op.operands]
            arguments += [("i1", "false")] * (op.name in ("ctlz", "cttz", "abs"))
            suffix = f"v{first.type.lanes}" * bool(first.type.lanes)
            suffix += f"{'f' if first.type.is_float else 'i'}{first.type.bits}"
            return self.intrinsic(result, f"{INTRINSICS[op.name]}.{suffix}", arguments)
        if op.name in CASTS:
            return f"{CASTS[op.name]} {self.typed(first)} to {result}"
        match op.name:
            case "select" | "fneg":
                return f"{op.name} {self.typed(*op.operands)}"
            case "extract" | "insert":
                return f"{op.name}element {self.typed(*op.operands)}"
            case "shuffle":
                mask = f"<{len(op.literals)} x i32> {lane_list(32, op.literals)}"
                return f"shufflevector {self.typed(*op.operands)}, {mask}"
            case "splat":
                one = self.temporary(f"insertelement {result} poison, {self.typed(first)}, i32 0")
                mask = f"<{op.result.type.lanes} x i32> zeroinitializer"
                return f"shufflevector {result} {one}, {result} poison, {mask}"
        name = f"icmp {op.name}" if op.name in PREDICATES else op.name
        name = f"fcmp {name[1:]}" if name in floats.PREDICATES else name
        return f"{name} {self.typed(first)}, {self.name(op.operands[1])}"

    def wide(self, value: Value) -> str:
        if value.type == LONG or value in self.literals:
            return self.name(value)
        return self.temporary(f"zext {self.typed(value)} to i64")

    def through(self, slot: str, type_: str, name: str) -> str:
        self.line(f"store {type_} {name}, {slot}")
        return self.temporary(f"load {type_}, {slot}")

    def detour(self, detour: Detour, type_: str, name: str) -> str:
        match detour:
            case Detour.GENERIC_VARIABLE:
                name = self.temporary(f"addrspacecast {type_} {name} to {GENERIC}")
                name = self.through("ptr %slot", GENERIC, name)
                return self.temporary(f"addrspacecast {GENERIC} {name} to {type_}")
            case Detour.INTEGER:
                name = self.temporary(f"ptrtoint {type_} {name} to i64")
                name = self.temporary(f"add i64 {name}, 1")
                name = self.temporary(f"inttoptr i64 {name} to {type_}")
                return self.temporary(f"getelementptr i8, {type_} {name}, i64 -1")
        slot = self.temporary(f"getelementptr i64, {GLOBAL} %pointers, i64 {self.global_id()}")
        return self.through(f"{GLOBAL} {slot}", type_, name)

    def pointer(self, place: Place, may_cast: bool = True) -> tuple[str, str, int]:
        """Its type, its name and its alignment."""
        type_, alignment = pointer_type(place.array), place.array.element.size
        index = self.wide(place.index)
        element, base = spell(place.array.element), f"{type_} %{place.array.name}"
        name = self.temporary(f"getelementptr inbounds {element}, {base}, i64 {index}")
        if place.other:
            _, other, other_alignment = self.pointer(place.other[1], False)
            condition = self.typed(place.other[0])
            name = self.temporary(f"select {condition}, {type_} {other}, {type_} {name}")
            alignment = min(alignment, other_alignment)
        if place.detour and may_cast:
            name = self.detour(place.detour, type_, name)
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

    def trap(self, trap: Trap) -> None:
        fails, goes_on = self.fresh("fails"), self.fresh("goes_on")
        self.line(f"br {self.typed(trap.condition)}, label %{fails}, label %{goes_on}")
        self.start(fails)
        self.line(self.intrinsic("void", "trap", []))
        self.line("unreachable")
        self.start(goes_on)

    def exchange(self, exchange: Exchange) -> None:
        type_ = spell(exchange.value.type)
        slots = f"[{INVOCATIONS} x {type_}]"
        self.declare(f"{self.shared} = internal addrspace(3) global {slots} undef")
        barrier = self.external("void", "_Z7barrierj", [("i32", "1")]) + " convergent"
        own = self.temporary(f"urem i64 {self.global_id()}, {INVOCATIONS}")
        own, other = (self.temporary(f"getelementptr {type_}, {LOCAL} {self.shared}, i64 {index}")
                      for index in (own, self.wide(exchange.partner)))
        self.line(f"store {self.typed(exchange.value)}, {LOCAL} {own}")
        self.line(barrier)
        self.line(f"{self.name(exchange.result)} = load {type_}, {LOCAL} {other}")
        self.line(barrier)

    def pair(self, x: str, y: str) -> str:
        first = self.temporary(f"insertelement <2 x i32> poison, i32 {x}, i32 0")
        return self.temporary(f"insertelement <2 x i32> {first}, i32 {y}, i32 1")

    def read_texel(self, read: ReadTexel) -> None:
        name, arguments = "_Z12read_imageui14ocl_image2d_ro", [(READ_IMAGE, "%image")]
        is_normalized = read.addressing in (Addressing.REPEAT, Addressing.MIRRORED_REPEAT)
        if read.addressing:
            flags = [("i32", str(read.addressing | NEAREST | NORMALIZED * is_normalized))]
            sampler = self.external(SAMPLER, "__translate_sampler_initializer", flags)
            arguments.append((SAMPLER, self.temporary(sampler)))
            name += "11ocl_sampler"
        at = self.pair(self.name(read.x), self.name(read.y))
        if is_normalized:  # The middle of the texel.
            at = self.temporary(f"sitofp <2 x i32> {at} to <2 x float>")
            at = self.temporary(f"fadd <2 x float> {at}, splat (float 0.5)")
            scale = f"<float {1 / IMAGE_WIDTH}, float {1 / IMAGE_HEIGHT}>"
            at = self.temporary(f"fmul <2 x float> {at}, {scale}")
        arguments.append(("<2 x float>" if is_normalized else "<2 x i32>", at))
        name += "Dv2_f" if is_normalized else "Dv2_i"
        self.line(f"{self.name(read.result)} = {self.external('<4 x i32>', name, arguments)}")

    def write_texel(self, write: WriteTexel) -> None:
        number = self.temporary(f"trunc i64 {self.global_id()} to i32")
        x, y = (self.temporary(f"{op} i32 {number}, {INVOCATIONS}") for op in ("urem", "udiv"))
        arguments = [(WRITE_IMAGE, "%texels"), ("<2 x i32>", self.pair(x, y)),
                     ("<4 x i32>", self.name(write.value))]
        self.line(self.external("void", "_Z13write_imageui14ocl_image2d_woDv2_iDv4_j", arguments))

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
        more = self.temporary(f"icmp slt {self.typed(index)}, {self.name(loop.end)}")
        self.line(f"br i1 {more}, label %{body}, label %{done}")
        self.start(body)
        self.region(loop.region)
        self.line(f"{following} = add nsw {self.typed(index)}, 1")
        self.line(f"br label %{header}")
        self.lines[top:top] = [
            self.phis([index], [(before, [loop.start])])[0] + f", [ {following}, %{self.label} ]",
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

    def begin_body(self, head: str) -> list[str]:
        outer = self.begin_function(head)
        self.start("entry")
        self.line(f"%slot = alloca {GENERIC}")
        return outer

    def function(self, function: Function, name: str) -> str:
        label, result = self.label, tuple_type(function.region.results)
        parameters = [self.typed(*function.region.parameters)]
        parameters += [f"{pointer_type(array)} %{array.name}" for array in function.arrays]
        head = f"spir_func {result} {name}({', '.join(parameters + self.context)})"
        outer = self.begin_body("define " + "internal " * (not function.is_external) + head
                                + " noinline" * (not function.may_inline))
        whole = "poison"
        for index, value in enumerate(self.region(function.region)[1]):
            whole = self.temporary(f"insertvalue {result} {whole}, {self.typed(value)}, {index}")
        self.end_function(f"ret {result} {whole}", outer)
        self.label = label
        return f"declare {head}"

    def callee(self, call: Call) -> str:
        """Two are chosen by a select, and more from a table."""
        symbols = [self.symbol(callee) for callee in call.callees]
        if not call.selector:
            return symbols[0]
        if len(symbols) == 2:
            is_first = self.temporary(f"icmp eq {self.typed(call.selector)}, 0")
            return self.temporary(f"select i1 {is_first}, ptr {symbols[0]}, ptr {symbols[1]}")
        table, entries = self.fresh("@table"), ", ".join(f"ptr {name}" for name in symbols)
        self.declare(f"{table} = internal addrspace(2) constant [{len(symbols)} x ptr] [{entries}]")
        index = self.wide(call.selector)
        entry = self.temporary(f"getelementptr ptr, ptr addrspace(2) {table}, i64 {index}")
        return self.temporary(f"load ptr, ptr addrspace(2) {entry}")

    def call(self, call: Call) -> None:
        result, callee = tuple_type(call.results), self.callee(call)
        arguments = [self.typed(*call.arguments)]
        arguments += [" ".join(self.pointer(place)[:2]) for place in call.places] + self.context
        whole = self.temporary(f"call spir_func {result} {callee}({', '.join(arguments)})")
        for index, value in enumerate(call.results):
            self.line(f"{self.name(value)} = extractvalue {result} {whole}, {index}")

    def instruction(self, statement: Instruction) -> None:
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
            case Trap():
                self.trap(statement)
            case Exchange():
                self.exchange(statement)
            case ReadTexel():
                self.read_texel(statement)
            case WriteTexel():
                self.write_texel(statement)

    def program(self, program: Program, parameters: str) -> None:
        self.literals.clear()
        self.shared = f"@shared{program.seed}"
        head = f"define internal spir_func void @seed{program.seed}({parameters})"
        outer = self.begin_body(head + " noinline" * (program.seed % 2))
        for array in program.privates:
            type_ = f"[{array.length} x {spell(array.element)}]"
            self.line(f"%{array.name} = alloca {type_}, align {array.element.size}")
        self.region(program.region)
        self.end_function("ret void", outer)

    def kernel(self, programs: Sequence[Program]) -> None:
        parameters = ", ".join([f"{GLOBAL} %{buffer.name}" for buffer in BUFFERS] + self.context)
        outer = self.begin_function(f"define spir_kernel void @test({parameters})")
        number = self.global_id()
        own = self.temporary(f"mul i64 {number}, {SLICE}")
        slices = [f"getelementptr {spell(buffer.element)}, {GLOBAL} %{buffer.name}, i64 {own}"
                  for buffer in BUFFERS]
        arguments = ", ".join([f"{GLOBAL} {self.temporary(x)}" for x in slices] + self.context)
        group = self.temporary(f"udiv i64 {number}, {INVOCATIONS}")
        cases = " ".join(f"i64 {index}, label %case{index}" for index in range(len(programs)))
        self.line(f"switch i64 {group}, label %done [ {cases} ]")
        for index, program in enumerate(programs):
            self.program(program, parameters)
            self.start(f"case{index}")
            self.line(f"call spir_func void @seed{program.seed}({arguments})")
            self.line("br label %done")
        self.start("done")
        self.end_function("ret void", outer)


def print_llvm(programs: Sequence[Program]) -> list[str]:
    printer = LlvmPrinter(programs[0].features)
    printer.kernel(programs)
    return [f"{HEADER}\n{file}" for file in printer.files()]
