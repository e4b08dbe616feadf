"""Rewrites a module so that it does the worst that SPIR-V allows.

Drivers are kind: a shift wraps its amount, fresh memory is zero, the root of -1 is a NaN. Here each
undefined result is junk, and floats are regrouped and fused wherever the module does not forbid it.
A module that relies on nothing undefined computes what it did before.
"""

from __future__ import annotations

import itertools
from pathlib import Path

from .assembly import Assembly, Body, Inst, first_statement

JUNK_BITS = 0xB5A3_9C6E_D7F1_8DAB
JUNK_FLOAT = -1234.5
LONGEST_ARRAY = 4096  # Of those that get junk as a constant.
FRACTION_BITS = {16: 10, 32: 23, 64: 52}
LARGEST_EXPONENT = {16: 15, 32: 127, 64: 1023}
# Comparisons of the first operand with a number, of which each is outside the domain.
OUTSIDE_DOMAIN = {
    "Sqrt": [("OpFOrdLessThan", 0)],
    "InverseSqrt": [("OpFOrdLessThanEqual", 0)],
    "Log": [("OpFOrdLessThanEqual", 0)],
    "Log2": [("OpFOrdLessThanEqual", 0)],
    "Asin": [("OpFOrdLessThan", -1), ("OpFOrdGreaterThan", 1)],
    "Acos": [("OpFOrdLessThan", -1), ("OpFOrdGreaterThan", 1)],
    "Acosh": [("OpFOrdLessThan", 1)],
    "Atanh": [("OpFOrdLessThanEqual", -1), ("OpFOrdGreaterThanEqual", 1)],
}
CLAMPS = {
    "UClamp": "OpUGreaterThan", "SClamp": "OpSGreaterThan",
    "FClamp": "OpFOrdGreaterThan", "NClamp": "OpFOrdGreaterThan",
    "u_clamp": "OpUGreaterThan", "s_clamp": "OpSGreaterThan", "fclamp": "OpFOrdGreaterThan",
}


def junk(m: Assembly, type_: str) -> str | None:
    """A constant, if the type can have one."""
    inst = m.definitions[type_]
    match inst.op:
        case "OpTypeBool":
            return m.declare("OpConstantTrue", type_)
        case "OpTypeInt":
            return m.constant(type_, JUNK_BITS)
        case "OpTypeFloat" if len(inst.operands) == 1:
            return m.constant(type_, JUNK_FLOAT)
        case "OpTypeVector":
            parts = [junk(m, inst.operands[0])] * m.lanes(type_)
        case "OpTypeStruct":
            parts = [junk(m, member) for member in inst.operands]
        case "OpTypeArray":
            length = m.definitions[inst.operands[1]]
            if length.op != "OpConstant" or int(length.operands[1]) > LONGEST_ARRAY:
                return None
            parts = [junk(m, inst.operands[0])] * int(length.operands[1])
        case _:
            return None
    return m.declare("OpConstantComposite", type_, *filter(None, parts)) if all(parts) else None


def initialize(m: Assembly, variable: Inst) -> None:
    if variable.operands[1:] in (["Function"], ["Private"]):
        if value := junk(m, m.definitions[variable.type].operands[1]):
            variable.operands.append(value)


def spoil_globals(m: Assembly) -> None:
    insts, m.globals = m.globals, []
    for inst in insts:
        if inst.op == "OpUndef" and (value := junk(m, inst.type)):
            inst.op, inst.operands = m.definitions[value].op, m.definitions[value].operands
        elif inst.op == "OpVariable":
            initialize(m, inst)
        m.globals.append(inst)


class Spoiler(Body):
    def __init__(self, m: Assembly) -> None:
        super().__init__(m)
        self.is_shader = m.has_capability("Shader")
        modes = {inst.operands[1] for inst in m.all("OpExecutionMode")}
        self.has_loose_floats = not ("ContractionOff" in modes
                                     or m.has_capability("FloatControls2"))

    def spoil(self, function: list[Inst]) -> list[Inst]:
        self.insts = []
        for inst in function:
            self.insts.append(inst)
            if inst.op == "OpVariable":
                initialize(self.m, inst)
            elif inst.op == "OpUndef" and (value := junk(self.m, inst.type)):
                inst.op, inst.operands = "OpCopyObject", [inst.type, value]
            elif inst.result and self.is_number(inst):
                self.spoil_value(inst)
        return self.insts

    def is_number(self, inst: Inst) -> bool:
        return (inst.op != "OpLabel"
                and self.m.scalar(inst.type).op in ("OpTypeInt", "OpTypeFloat"))

    def follow(self, inst: Inst, op: str, *operands: str) -> None:
        """A new instruction takes over the result. In its operands, that means the old value."""
        m, result = self.m, inst.result
        inst.result = m.define(inst.op, *inst.operands).result
        m.definitions[inst.result] = inst
        m.decorations[inst.result] = m.decorations.pop(result, [])
        for decoration in m.decorations[inst.result]:
            decoration.operands[0] = inst.result
        for added in itertools.takewhile(lambda other: other is not inst, reversed(self.insts)):
            added.operands = [inst.result if x == result else x for x in added.operands]
        operands = tuple(inst.result if x == result else x for x in operands)
        self.insts.append(Inst(op, [inst.type, *operands], result))
        m.definitions[result] = self.insts[-1]

    def replace_if(self, inst: Inst, condition: str, value: str) -> None:
        lanes = self.m.lanes(inst.type)
        if lanes and not self.m.lanes(self.m.type_of(condition)):
            condition = self.emit("OpCompositeConstruct", self.m.bool_type(lanes),
                                  *[condition] * lanes)
        self.follow(inst, "OpSelect", condition, value, inst.result)

    def spoil_value(self, inst: Inst) -> None:
        name, operands = inst.op, inst.operands[1:]
        if name == "OpExtInst":
            name, operands = operands[1], operands[2:]
        if name in ("OpFAdd", "OpFSub", "OpFMul"):
            self.regroup(inst)
        elif name == "Fma":
            self.split_fma(inst, *operands)
        elif name in ("FMin", "FMax"):  # Either operand will do, and drivers choose the number.
            x, y = operands
            nan = self.emit("OpSelect", inst.type, self.test("OpIsNan", x), x, y)
            self.replace_if(inst, self.either(*(self.test("OpIsNan", z) for z in (x, y))), nan)
        elif name == "Round":
            self.round_ties_down(inst, operands[0])
        elif name == "OpVectorShuffle":
            self.spoil_shuffle(inst, operands[2:])
        elif condition := self.is_undefined(inst, name, operands):
            self.replace_if(inst, condition, junk(self.m, inst.type) or inst.result)

    def is_undefined(self, inst: Inst, name: str, operands: list[str]) -> str | None:
        m, test, bits = self.m, self.test, self.m.bits(inst.type)
        if name in OUTSIDE_DOMAIN:
            return self.either(*(test(op, operands[0], x) for op, x in OUTSIDE_DOMAIN[name]))
        if name in CLAMPS:
            return test(CLAMPS[name], *operands[1:])
        match name, *operands:
            case "OpShiftLeftLogical" | "OpShiftRightLogical" | "OpShiftRightArithmetic", _, amount:
                known = m.definitions[amount]
                if known.op != "OpConstant" or not 0 <= int(known.operands[1]) < bits:
                    return test("OpUGreaterThanEqual", amount, bits)
            case "OpUDiv" | "OpUMod", _, y:
                return test("OpIEqual", y, 0)
            case "OpSRem" | "OpSMod", x, y if self.is_shader:  # Vulkan's own rule.
                return self.either(test("OpSLessThan", x, 0), test("OpSLessThanEqual", y, 0))
            case "OpSDiv" | "OpSRem" | "OpSMod", x, y:
                overflows = self.both(test("OpIEqual", x, 1 << (bits - 1)), test("OpIEqual", y, -1))
                return self.either(test("OpIEqual", y, 0), overflows)
            case "OpBitFieldInsert" | "OpBitFieldSExtract" | "OpBitFieldUExtract", *_, start, count:
                end = self.emit("OpIAdd", m.type_of(start), start, count)
                return self.either(*(test("OpUGreaterThan", x, bits) for x in (start, count, end)))
            case "OpVectorExtractDynamic" | "OpVectorInsertDynamic", vector, *_, index:
                return test("OpUGreaterThanEqual", index, m.lanes(m.type_of(vector)))
            case "OpConvertFToU" | "OpConvertFToS", x if not m.decorations[inst.result]:
                return self.is_out_of_range(x, bits, name == "OpConvertFToS")
            case "OpFRem" | "OpFMod", _, y if self.is_shader:
                return test("OpFOrdEqual", y, 0)
            case "Pow", x, y:
                of_zero = self.both(test("OpFOrdEqual", x, 0), test("OpFOrdLessThanEqual", y, 0))
                return self.either(test("OpFOrdLessThan", x, 0), of_zero)
            case "Atan2", y, x:
                return self.both(test("OpFOrdEqual", x, 0), test("OpFOrdEqual", y, 0))
            case "SmoothStep", low, high, _:
                return test("OpFOrdGreaterThanEqual", low, high)
            case "Ldexp", _, exponent:
                is_large = test("OpSGreaterThan", exponent, LARGEST_EXPONENT[bits] + 1)
                return self.either(is_large, test("OpIsInf", inst.result))
        return None

    def is_out_of_range(self, x: str, bits: int, is_signed: bool) -> str:
        width, exponent = self.m.bits(self.m.type_of(x)), bits - is_signed
        if exponent > LARGEST_EXPONENT[width]:
            outside = [self.test("OpIsInf", x)]
        else:
            outside = [self.test("OpFOrdGreaterThanEqual", x, 2.0**exponent)]
            if is_signed:
                step = 2.0 ** max(exponent - FRACTION_BITS[width], 0)
                outside.append(self.test("OpFOrdLessThanEqual", x, -(2.0**exponent) - step))
        if not is_signed:
            outside.append(self.test("OpFOrdLessThanEqual", x, -1))
        return self.either(self.test("OpIsNan", x), *outside)

    def spoil_shuffle(self, inst: Inst, mask: list[str]) -> None:
        lanes = [str(index + len(mask) * (int(lane) >= 2**32 - 1))
                 for index, lane in enumerate(mask)]
        if any(int(lane) >= len(mask) for lane in lanes) and (value := junk(self.m, inst.type)):
            self.follow(inst, "OpVectorShuffle", inst.result, value, *lanes)

    def round_ties_down(self, inst: Inst, x: str) -> None:
        below = self.emit("OpExtInst", inst.type, inst.operands[1], "Floor", x)
        fraction = self.strict("OpFSub", inst.type, x, below)
        self.replace_if(inst, self.test("OpFOrdEqual", fraction, 0.5), below)

    def strict(self, op: str, *operands: str) -> str:
        result = self.emit(op, *operands)
        self.m.decorate(result, "NoContraction")
        return result

    def split_fma(self, inst: Inst, x: str, y: str, z: str) -> None:
        product = self.strict("OpFMul", inst.type, x, y)
        self.follow(inst, "OpCopyObject", self.strict("OpFAdd", inst.type, product, z))

    def is_loose(self, inst: Inst) -> bool:
        return self.has_loose_floats and not self.m.is_decorated(inst, "NoContraction")

    def regroup(self, inst: Inst) -> None:
        """(x + y) + z becomes x + (y + z) in a shader, and x * y + z rounds once everywhere."""
        type_, first, z = inst.operands
        inner = self.m.definitions[first]
        if not self.is_loose(inst) or not self.is_loose(inner):
            return
        if inner.op == "OpFMul" and inst.op == "OpFAdd":
            set_, name = ("GLSL.std.450", "Fma") if self.is_shader else ("OpenCL.std", "fma")
            self.follow(inst, "OpExtInst", self.m.extended_set(set_), name, *inner.operands[1:], z)
        elif self.is_shader and inner.op == ("OpFMul" if inst.op == "OpFMul" else "OpFAdd"):
            _, x, y = inner.operands
            rest = self.strict(inst.op, type_, y, z)
            self.follow(inst, "OpCopyObject", self.strict(inner.op, type_, x, rest))


def add_filler(m: Assembly, variable: Inst) -> str | None:
    """A function that fills an array in workgroup memory with junk."""
    array = m.definitions[m.definitions[variable.type].operands[1]]
    if array.op != "OpTypeArray" or not (value := junk(m, array.operands[0])):
        return None
    element, length = array.operands
    void, counter, b = m.declare("OpTypeVoid"), m.type_of(length), Body(m)
    function = b.emit("OpFunction", void, "None", m.declare("OpTypeFunction", void))
    entry, loop, done = (m.define("OpLabel") for _ in range(3))
    index = m.define("OpPhi", counter, m.constant(counter, 0), entry.result)
    b.insts += [entry, Inst("OpBranch", [loop.result]), loop, index]
    pointer = m.declare("OpTypePointer", "Workgroup", element)
    b.do("OpStore", b.emit("OpAccessChain", pointer, variable.result, index.result), value)
    following = b.emit("OpIAdd", counter, index.result, m.constant(counter, 1))
    index.operands += [following, loop.result]
    goes_on = b.test("OpULessThan", following, length)
    b.do("OpLoopMerge", done.result, loop.result, "DontUnroll")
    b.do("OpBranchConditional", goes_on, loop.result, done.result)
    m.functions.append([*b.insts, done, Inst("OpReturn", []), Inst("OpFunctionEnd", [])])
    return function


def spoil_workgroup_memory(m: Assembly) -> None:
    variables = [inst for inst in m.globals
                 if inst.op == "OpVariable" and inst.operands[1:] == ["Workgroup"]]
    fillers = {variable.result: add_filler(m, variable) for variable in variables}
    word = m.declare("OpTypeInt", "32", "0")
    workgroup, orders_its_memory = m.constant(word, 2), m.constant(word, 0x108)
    for entry in m.all("OpEntryPoint"):
        b = Body(m)
        for variable, filler in fillers.items():
            if filler and (m.minor_version < 4 or variable in entry.operands):
                b.emit("OpFunctionCall", m.declare("OpTypeVoid"), filler)
        if b.insts:
            b.do("OpControlBarrier", workgroup, workgroup, orders_its_memory)
            function = next(each for each in m.functions if each[0].result == entry.operands[1])
            start = first_statement(function)
            function[start:start] = b.insts


def make_harsh(module: Path, output: Path) -> None:
    m = Assembly(module)
    spoil_globals(m)
    spoiler = Spoiler(m)
    m.functions = [spoiler.spoil(function) for function in m.functions]
    if spoiler.is_shader:
        spoil_workgroup_memory(m)
    m.write(output)
