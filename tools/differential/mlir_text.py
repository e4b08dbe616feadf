"""Prints programs as one MLIR GPU kernel, in which each has a workgroup."""

from __future__ import annotations

from collections.abc import Sequence

from . import floats
from .expressions import PREDICATES
from .model import (BOOL, BUFFERS, INVOCATIONS, SLICE, Array, Block, Call, Exchange, For, Function,
                    Graph, If, Instruction, Load, Op, Place, Program, Region, Store, Trap, Type,
                    Value)
from .reference import signed
from .text import Printer

SAME_TYPE = {
    "add": "arith.addi", "sub": "arith.subi", "mul": "arith.muli",
    "fadd": "arith.addf", "fsub": "arith.subf", "fmul": "arith.mulf",
    "and": "arith.andi", "or": "arith.ori", "xor": "arith.xori",
    "shl": "arith.shli", "lshr": "arith.shrui", "ashr": "arith.shrsi",
    "udiv": "arith.divui", "urem": "arith.remui", "sdiv": "arith.divsi", "srem": "arith.remsi",
    "smin": "arith.minsi", "smax": "arith.maxsi", "umin": "arith.minui", "umax": "arith.maxui",
    "ctpop": "math.ctpop", "ctlz": "math.ctlz", "cttz": "math.cttz", "abs": "math.absi",
    "frem": "arith.remf", "fneg": "arith.negf", "fabs": "math.absf", "ftrunc": "math.trunc",
    "minimum": "arith.minimumf", "maximum": "arith.maximumf",
    **{name: f"math.{name}" for name in ("fma", "floor", "ceil", "roundeven", "copysign")},
    **{predicate: f"arith.cmpf {predicate[1:]}," for predicate in floats.PREDICATES},
    **{predicate: f"arith.cmpi {predicate}," for predicate in PREDICATES},
}
CASTS = {
    "zext": "arith.extui", "sext": "arith.extsi", "trunc": "arith.trunci",
    "sitofp": "arith.sitofp", "uitofp": "arith.uitofp", "fptosi": "arith.fptosi",
    "fpext": "arith.extf", "fptrunc": "arith.truncf", "reinterpret": "arith.bitcast",
    "bitcast": "vector.bitcast", "splat": "vector.broadcast",
}
NO_INLINE = " attributes {no_inline}"


def spell(type_: Type) -> str:
    if type_.is_index:
        return "index"
    scalar = f"{'f' if type_.is_float else 'i'}{type_.bits}"
    return f"vector<{type_.lanes}x{scalar}>" if type_.lanes else scalar


def names(*values: Value) -> str:
    return ", ".join(f"%v{value.number}" for value in values)


def types(*values: Value) -> str:
    return ", ".join(spell(value.type) for value in values)


def parameters(values: list[Value]) -> str:
    return ", ".join(f"{names(value)}: {types(value)}" for value in values)


def constant(type_: Type, lanes: tuple[int, ...]) -> str:
    words = [str(bool(x)).lower() if type_.bits == 1 else str(signed(x, type_.bits)) for x in lanes]
    if type_.is_float:
        words = [f"0x{x:X}" for x in lanes]
    if type_.lanes:
        return f"arith.constant dense<[{', '.join(words)}]> : {spell(type_)}"
    return f"arith.constant {words[0]}" + ("" if type_ == BOOL else f" : {spell(type_)}")


def view_type(array: Array) -> str:
    return f"memref<{array.length}x{spell(array.element)}, strided<[1], offset: ?>>"


class MlirPrinter(Printer):
    def __init__(self) -> None:
        super().__init__()
        self.allocated: list[Array] = []  # All other arrays are views.
        self.shared = ""  # The variable of the program at hand.

    def memref(self, array: Array) -> str:
        if array in self.allocated:
            return f"memref<{array.length}x{spell(array.element)}>"
        return view_type(array)

    def size(self, number: int) -> str:
        return self.temporary(f"arith.constant {number} : index")

    def index(self, value: Value) -> str:
        if value.type.is_index:
            return names(value)
        return self.temporary(f"arith.index_cast {names(value)} : {types(value)} to index")

    def invocation(self) -> str:
        return f"arith.remui {self.temporary('gpu.global_id x')}, {self.size(INVOCATIONS)} : index"

    def lane(self, value: Value) -> str:
        return str(self.literals[value][0]) if value in self.literals else self.index(value)

    def expression(self, op: Op) -> str:
        if op.name == "const":
            self.literals[op.result] = op.literals
            return constant(op.result.type, op.literals)
        if op.name == "invocation":
            return self.invocation()
        first, result = op.operands[0], types(op.result)
        if op.name in SAME_TYPE:
            return f"{SAME_TYPE[op.name]} {names(*op.operands)} : {types(first)}"
        if op.name in CASTS:
            name = CASTS[op.name]
            if first.type.is_index or op.result.type.is_index:
                name = "arith.index_cast" + "ui" * (op.name == "zext")
            return f"{name} {names(first)} : {types(first)} to {result}"
        match op.name:
            case "select":
                return f"arith.select {names(*op.operands)} : {types(first, op.result)}"
            case "extract":
                lane = self.lane(op.operands[1])
                return f"vector.extract {names(first)}[{lane}] : {result} from {types(first)}"
            case "insert":
                part, lane = op.operands[1], self.lane(op.operands[2])
                return f"vector.insert {names(part, first)}[{lane}] : {types(part)} into {result}"
            case "shuffle":
                mask = list(op.literals)
                return f"vector.shuffle {names(*op.operands)} {mask} : {types(*op.operands)}"
        kind = op.name.removeprefix("reduce.")
        return f"vector.reduction <{kind}>, {names(first)} : {types(first)} into {result}"

    def access(self, verb: str, value: Value, place: Place) -> str:
        index = self.index(place.index)
        operands = f"{names(value)}, " * (verb == "store") + f"%{place.array.name}[{index}]"
        if value.type.lanes:
            return f"vector.{verb} {operands} : {self.memref(place.array)}, {types(value)}"
        return f"memref.{verb} {operands} : {self.memref(place.array)}"

    def view(self, name: str, type_: str, start: str, part: Array) -> str:
        return self.temporary(f"memref.subview %{name}[{start}] [{part.length}] [1] : {type_} "
                              f"to {view_type(part)}")

    def exchange(self, exchange: Exchange) -> None:
        type_ = f"memref<{INVOCATIONS}x{types(exchange.value)}, #gpu.address_space<workgroup>>"
        self.declare(f'memref.global "private" {self.shared} : {type_} = uninitialized')
        slots = self.temporary(f"memref.get_global {self.shared} : {type_}")
        own, other = self.temporary(self.invocation()), self.index(exchange.partner)
        self.line(f"memref.store {names(exchange.value)}, {slots}[{own}] : {type_}")
        self.line("gpu.barrier")
        self.line(f"{names(exchange.result)} = memref.load {slots}[{other}] : {type_}")
        self.line("gpu.barrier")

    def region(self, region: Region) -> str:
        """Returns its results with their types."""
        self.statements(region)
        return f"{names(*region.results)} : {types(*region.results)}"

    def branch(self, statement: If) -> None:
        results, condition = statement.results, names(statement.condition)
        self.line(f"{names(*results)} = scf.if {condition} -> ({types(*results)}) {{")
        self.line(f"scf.yield {self.region(statement.then)}")
        self.line("} else {")
        self.line(f"scf.yield {self.region(statement.otherwise)}")
        self.line("}")

    def loop(self, loop: For) -> None:
        index, *carried = loop.region.parameters
        one = self.temporary(f"arith.constant 1 : {types(index)}")
        counter = "" if index.type.is_index else f" : {types(index)}"
        pairs = ", ".join(f"{names(a)} = {names(b)}" for a, b in zip(carried, loop.initial))
        bounds = f"{names(index)} = {names(loop.start)} to {names(loop.end)}"
        self.line(f"{names(*loop.results)} = scf.for {bounds} "
                  f"step {one} iter_args({pairs}) -> ({types(*carried)}){counter} {{")
        self.line(f"scf.yield {self.region(loop.region)}")
        self.line("}")

    def block(self, block: Block, labels: list[str]) -> None:
        results = self.region(block.region)
        targets = [f"{labels[target]}({results})" for target in block.targets]
        if not targets:
            self.line(f"scf.yield {results}")
        elif not block.selector:
            self.line(f"cf.br {targets[0]}")
        elif block.selector.type == BOOL:
            self.line(f"cf.cond_br {names(block.selector)}, {targets[0]}, {targets[1]}")
        else:
            cases = ", ".join(f"{case}: {target}" for case, target in enumerate(targets[:-1]))
            self.line(f"cf.switch {names(block.selector)} : i32, [default: {targets[-1]}, {cases}]")

    def graph(self, graph: Graph) -> None:
        labels = [self.fresh("^block") for _ in graph.blocks]
        self.line(f"{names(*graph.results)} = scf.execute_region -> ({types(*graph.results)}) {{")
        self.line(f"cf.br {labels[0]}({names(*graph.initial)} : {types(*graph.initial)})")
        for label, block in zip(labels, graph.blocks):
            self.lines.append(f"{label}({parameters(block.region.parameters)}):")
            self.block(block, labels)
        self.line("}")

    def function(self, function: Function, name: str) -> str:
        region = function.region
        views = "".join(f", %{array.name}: {view_type(array)}" for array in function.arrays)
        head = f"{name}({parameters(region.parameters)}{views}) -> ({types(*region.results)})"
        outer = self.begin_function("func.func " + "private " * (not function.is_external) + head
                                    + NO_INLINE * (not function.may_inline))
        self.end_function(f"return {self.region(region)}", outer)
        return f"func.func private {head}"

    def call(self, call: Call) -> None:
        (callee,) = call.callees
        arguments, signature = [names(*call.arguments)], [types(*call.arguments)]
        for part, place in zip(callee.arrays, call.places):
            start = self.index(place.index)
            arguments.append(self.view(place.array.name, self.memref(place.array), start, part))
            signature.append(view_type(part))
        name = self.symbol(callee)
        self.line(f"{names(*call.results)} = func.call {name}({', '.join(arguments)}) : "
                  f"({', '.join(signature)}) -> ({types(*call.results)})")

    def instruction(self, statement: Instruction) -> None:
        match statement:
            case Op(result=result):
                self.line(f"{names(result)} = {self.expression(statement)}")
            case Load(result, place):
                self.line(f"{names(result)} = {self.access('load', result, place)}")
            case Store(value, place):
                self.line(self.access("store", value, place))
            case Trap(condition):
                true = self.temporary("arith.constant true")
                holds = self.temporary(f"arith.xori {names(condition)}, {true} : i1")
                self.line(f'cf.assert {holds}, "trapped"')
            case Exchange():
                self.exchange(statement)

    def program(self, program: Program) -> None:
        self.literals.clear()
        self.allocated, self.shared = program.privates, f"@shared{program.seed}"
        buffers = ", ".join(f"%{buffer.name}: {view_type(buffer)}" for buffer in BUFFERS)
        head = f"func.func private @seed{program.seed}({buffers})"
        outer = self.begin_function(head + NO_INLINE * (program.seed % 2))
        for array in program.privates:
            self.line(f"%{array.name} = memref.alloca() : {self.memref(array)}")
        self.region(program.region)
        self.end_function("return", outer)

    def kernel(self, programs: Sequence[Program]) -> None:
        length = len(programs) * INVOCATIONS * SLICE
        wholes = {buffer: f"memref<{length}x{spell(buffer.element)}>" for buffer in BUFFERS}
        buffers = ", ".join(f"%{buffer.name}: {type_}" for buffer, type_ in wholes.items())
        outer = self.begin_function(f"gpu.func @test({buffers}) kernel")
        number = self.temporary("gpu.global_id x")
        own = self.temporary(f"arith.muli {number}, {self.size(SLICE)} : index")
        slices = [self.view(buffer.name, type_, own, buffer) for buffer, type_ in wholes.items()]
        arguments = f"({', '.join(slices)}) : ({', '.join(map(view_type, BUFFERS))}) -> ()"
        group = self.temporary(f"arith.divui {number}, {self.size(INVOCATIONS)} : index")
        self.line(f"scf.index_switch {group}")
        for index, program in enumerate(programs):
            self.program(program)
            self.line(f"case {index} {{ func.call @seed{program.seed}{arguments} scf.yield }}")
        self.line("default { scf.yield }")
        self.end_function("gpu.return", outer)


def print_mlir(programs: Sequence[Program]) -> list[str]:
    printer = MlirPrinter()
    printer.kernel(programs)
    return [f"gpu.module @programs {{\n{file}}}\n" for file in printer.files()]
