"""Prints programs as one MLIR GPU kernel."""

from __future__ import annotations

from collections.abc import Sequence

from .generate import PREDICATES
from .model import (BOOL, BUFFERS, INVOCATIONS, SLICE, Array, Block, Call, Copy, For, Graph, If,
                    Load, Op, Place, Program, Region, Store, Type, Value)
from .reference import signed
from .text import Printer, groups_of

SAME_TYPE = {
    "add": "arith.addi", "sub": "arith.subi", "mul": "arith.muli",
    "fadd": "arith.addf", "fsub": "arith.subf", "fmul": "arith.mulf",
    "and": "arith.andi", "or": "arith.ori", "xor": "arith.xori",
    "shl": "arith.shli", "lshr": "arith.shrui", "ashr": "arith.shrsi",
    "udiv": "arith.divui", "urem": "arith.remui", "sdiv": "arith.divsi", "srem": "arith.remsi",
    "smin": "arith.minsi", "smax": "arith.maxsi", "umin": "arith.minui", "umax": "arith.maxui",
    "ctpop": "math.ctpop", "ctlz": "math.ctlz", "cttz": "math.cttz", "abs": "math.absi",
    "olt": "arith.cmpf olt,", "oge": "arith.cmpf oge,",
    **{predicate: f"arith.cmpi {predicate}," for predicate in PREDICATES},
}
CASTS = {
    "zext": "arith.extui", "sext": "arith.extsi", "trunc": "arith.trunci",
    "sitofp": "arith.sitofp", "uitofp": "arith.uitofp", "fptosi": "arith.fptosi",
    "bitcast": "vector.bitcast", "splat": "vector.broadcast",
}


def spell(type_: Type) -> str:
    scalar = f"{'f' if type_.is_float else 'i'}{type_.bits}"
    return f"vector<{type_.lanes}x{scalar}>" if type_.lanes else scalar


def names(*values: Value) -> str:
    return ", ".join(f"%v{value.number}" for value in values)


def types(*values: Value) -> str:
    return ", ".join(spell(value.type) for value in values)


def declare(values: list[Value]) -> str:
    return ", ".join(f"{names(value)}: {types(value)}" for value in values)


def constant(type_: Type, lanes: tuple[int, ...]) -> str:
    words = [str(bool(x)).lower() if type_.bits == 1 else str(signed(x, type_.bits)) for x in lanes]
    if type_.lanes:
        return f"arith.constant dense<[{', '.join(words)}]> : {spell(type_)}"
    return f"arith.constant {words[0]}" + ("" if type_ == BOOL else f" : {spell(type_)}")


class MlirPrinter(Printer):
    def __init__(self, program_count: int) -> None:
        super().__init__()
        self.buffer_length = program_count * INVOCATIONS * SLICE

    def memref(self, array: Array) -> str:
        length = array.length if array.is_private else self.buffer_length
        return f"memref<{length}x{spell(array.element)}>"

    def index(self, value: Value) -> str:
        return self.temporary(f"arith.index_cast {names(value)} : i32 to index")

    def lane(self, value: Value) -> str:
        return str(self.literals[value][0]) if value in self.literals else self.index(value)

    def expression(self, op: Op) -> str:
        if op.name == "const":
            self.literals[op.result] = op.literals
            return constant(op.result.type, op.literals)
        first, result = op.operands[0], types(op.result)
        if op.name in SAME_TYPE:
            return f"{SAME_TYPE[op.name]} {names(*op.operands)} : {types(first)}"
        if op.name in CASTS:
            return f"{CASTS[op.name]} {names(first)} : {types(first)} to {result}"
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
        if not place.array.is_private:
            index = self.temporary(f"arith.addi %start, {index} : index")
        operands = f"{names(value)}, " * (verb == "store") + f"%{place.array.name}[{index}]"
        if value.type.lanes:
            return f"vector.{verb} {operands} : {self.memref(place.array)}, {types(value)}"
        return f"memref.{verb} {operands} : {self.memref(place.array)}"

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
        zero, one = (self.temporary(f"arith.constant {value} : i32") for value in (0, 1))
        pairs = ", ".join(f"{names(a)} = {names(b)}" for a, b in zip(carried, loop.initial))
        bounds = f"{names(index)} = {zero} to {names(loop.count)}"
        self.line(f"{names(*loop.results)} = scf.for {bounds} "
                  f"step {one} iter_args({pairs}) -> ({types(*carried)}) : i32 {{")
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
            self.lines.append(f"{label}({declare(block.region.parameters)}):")
            self.block(block, labels)
        self.line("}")

    def call(self, call: Call) -> None:
        name, results = self.fresh("@helper"), types(*call.results)
        attribute = "" if call.may_inline else " attributes {no_inline}"
        head = f"func.func private {name}({declare(call.region.parameters)}) -> ({results})"
        outer = self.begin_function(head + attribute)
        self.end_function(f"return {self.region(call.region)}", outer)
        self.line(f"{names(*call.results)} = func.call {name}({names(*call.arguments)}) : "
                  f"({types(*call.arguments)}) -> ({results})")

    def instruction(self, statement: Op | Load | Store | Copy) -> None:
        match statement:
            case Op(result=result):
                self.line(f"{names(result)} = {self.expression(statement)}")
            case Load(result, place):
                self.line(f"{names(result)} = {self.access('load', result, place)}")
            case Store(value, place):
                self.line(self.access("store", value, place))

    def program(self, program: Program, buffers: str) -> None:
        self.literals.clear()
        head = f"func.func private @seed{program.seed}({buffers}, %start: index)"
        outer = self.begin_function(head)
        for array in program.privates:
            self.line(f"%{array.name} = memref.alloca() : {self.memref(array)}")
        self.region(program.region)
        self.end_function("return", outer)

    def call_on_buffers(self, function: str, start: str) -> None:
        arguments = ", ".join(f"%{buffer.name}" for buffer in BUFFERS)
        signature = f"({', '.join(map(self.memref, BUFFERS))}, index) -> ()"
        self.line(f"func.call {function}({arguments}, {start}) : {signature}")

    def group(self, programs: list[tuple[Program, int]], buffers: str) -> str:
        name = self.fresh("@group")
        head = f"func.func private {name}({buffers}, %own: index) attributes {{no_inline}}"
        outer = self.begin_function(head)
        for program, offset in programs:
            self.program(program, buffers)
            first = self.temporary(f"arith.constant {offset} : index")
            start = self.temporary(f"arith.addi %own, {first} : index")
            self.call_on_buffers(f"@seed{program.seed}", start)
        self.end_function("return", outer)
        return name


def print_mlir(programs: Sequence[Program]) -> str:
    printer = MlirPrinter(len(programs))
    buffers = ", ".join(f"%{buffer.name}: {printer.memref(buffer)}" for buffer in BUFFERS)
    outer = printer.begin_function(f"gpu.func @test({buffers}) kernel")
    invocation = printer.temporary("gpu.global_id x")
    length = printer.temporary(f"arith.constant {SLICE} : index")
    own = printer.temporary(f"arith.muli {invocation}, {length} : index")
    for group in groups_of(programs):
        printer.call_on_buffers(printer.group(group, buffers), own)
    printer.end_function("gpu.return", outer)
    module = f"gpu.module @programs {{\n{printer.text()}}}"
    return f"module attributes {{gpu.container_module}} {{\n{module}\n}}\n"
