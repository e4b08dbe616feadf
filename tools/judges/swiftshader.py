"""Rewrites a shader so that it meets none of SwiftShader's faults in docs/drivers.md.

That changes nothing that the shader computes. So if it is wrong before and right after, the fault
is the driver's.
"""

from __future__ import annotations

from pathlib import Path

from .assembly import Assembly, Body, Inst, first_statement

HELD_TYPES = ("OpTypeBool", "OpTypeInt", "OpTypeFloat", "OpTypeVector", "OpTypeArray",
              "OpTypeStruct")
SIGNED_EXTREMES = {"SMin": ["OpSLessThan"], "SMax": ["OpSGreaterThan"],
                   "SClamp": ["OpSGreaterThan", "OpSLessThan"]}
Blocks = dict[str, list[Inst]]


def split(function: list[Inst]) -> Blocks:
    """What precedes the first block has an empty label."""
    blocks: Blocks = {"": []}
    block = blocks[""]
    for inst in function:
        if inst.op == "OpLabel":
            block = blocks[inst.result] = []
        block.append(inst)
    return blocks


def loop_of(blocks: Blocks, header: str, merge: str) -> set[str]:
    found, pending = {header}, [header]
    while pending:
        for target in blocks[pending.pop()][-1].operands:
            if target in blocks and target != merge and target not in found:
                found.add(target)
                pending.append(target)
    return found


def innermost_loops(m: Assembly, blocks: Blocks) -> dict[str, set[str]]:
    """For each value in a loop that a variable can hold, the blocks of that loop."""
    loops = {}
    for label, block in blocks.items():  # An outer loop comes first.
        if len(block) > 1 and block[-2].op == "OpLoopMerge":
            loop = loop_of(blocks, label, block[-2].operands[0])
            for inst in (inst for inside in loop for inst in blocks[inside][1:]):
                if inst.result and m.definitions[inst.type].op in HELD_TYPES:
                    loops[inst.result] = loop
    return loops


def close_loops(m: Assembly, function: list[Inst]) -> list[Inst]:
    """Makes each value leave its loop through a variable."""
    blocks = split(function[:-1])
    loops = innermost_loops(m, blocks)
    variables: dict[str, Inst] = {}
    for label, block in blocks.items():
        for inst in list(block):
            for index, value in enumerate(inst.operands):
                if value not in loops or label in loops[value]:
                    continue
                if value not in variables:
                    pointer = m.declare("OpTypePointer", "Function", m.type_of(value))
                    variables[value] = m.define("OpVariable", pointer, "Function")
                load = m.define("OpLoad", m.type_of(value), variables[value].result)
                inst.operands[index] = load.result
                place = blocks[inst.operands[index + 1]] if inst.op == "OpPhi" else block
                position = len(place) - 1 if inst.op == "OpPhi" else place.index(inst)
                place.insert(position - place[position - 1].op.endswith("Merge"), load)

    result: list[Inst] = []
    stores: list[Inst] = []
    for inst in [*(inst for block in blocks.values() for inst in block), function[-1]]:
        if inst.op != "OpPhi":
            result += stores
            stores = []
        result.append(inst)
        if inst.result in variables:
            variable = variables[inst.result].result
            # The idle copy keeps spirv-opt, which SwiftShader runs, from promoting the variable.
            stores += [Inst("OpStore", [variable, inst.result]),
                       Inst("OpCopyMemory", [variable, variable])]
    start = first_statement(result)
    return [*result[:start], *variables.values(), *result[start:]]


def spell_out_extremes(m: Assembly, function: list[Inst]) -> list[Inst]:
    b = Body(m)
    for inst in function:
        if inst.op == "OpExtInst" and inst.operands[2] in SIGNED_EXTREMES:
            type_, _, name, value, *bounds = inst.operands
            for op, bound in zip(SIGNED_EXTREMES[name], bounds):
                value = b.emit("OpSelect", type_, b.test(op, value, bound), value, bound)
            inst.op, inst.operands = "OpCopyObject", [type_, value]
        b.insts.append(inst)
    return b.insts


def convert_by_halves(m: Assembly, function: list[Inst]) -> list[Inst]:
    """Each half of an unsigned word is exact as a float, so only their sum rounds."""
    b = Body(m)
    for inst in function:
        if inst.op == "OpConvertUToF":
            real, value = inst.operands
            word = m.type_of(value)
            high, low = (b.emit("OpConvertUToF", real,
                                b.emit("OpBitwiseAnd", word, value, m.constant(word, mask)))
                         for mask in (0xFFFF0000, 0xFFFF))
            inst.op, inst.operands = "OpFAdd", [real, high, low]
            if not m.is_decorated(inst, "NoContraction"):
                m.decorate(inst.result, "NoContraction")
        b.insts.append(inst)
    return b.insts


def avoid_faults(module: Path, output: Path) -> None:
    m = Assembly(module)
    for rewrite in spell_out_extremes, convert_by_halves, close_loops:
        m.functions = [rewrite(m, function) for function in m.functions]
    m.write(output)
