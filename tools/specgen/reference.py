"""Writes docs/instructions.md."""

from __future__ import annotations

import re
from itertools import groupby

from .model import Grammar, Instruction, Json

INTRODUCTION = """\
# Instruction reference

Every instruction that spirula reads and writes, from the Khronos grammar of SPIR-V {release}.
[grammar.md](grammar.md) says how this page is made, and [text-format.md](text-format.md) how an
instruction is spelled in text.

An operand marked `?` is optional, and one marked `*` repeats. An instruction needs the version or
any one of the extensions, and any one of the capabilities.
"""


def operand_list(operands: list[Json]) -> str:
    def one(operand: Json) -> str:
        name = " ".join(re.sub(r"['+|~]", "", operand.get("name", operand["kind"])).split())
        return name + str(operand.get("quantifier", "")).replace("*", r"\*")

    return ", ".join(map(one, operands))


def needs(item: Json) -> str:
    versions = [item["version"]] if item.get("version", "1.0") not in ("1.0", "None") else []
    last = [f"at most {item['lastVersion']}"] if "lastVersion" in item else []
    groups = (item.get("capabilities", []), versions + item.get("extensions", []), last)
    return "; ".join(" or ".join(group) for group in groups if group)


def row(item: Instruction) -> str:
    result = " → result" if item.has("IdResult") else ""
    cells = [f"`Op{item.name}`", str(item.opcode), (operand_list(item.operands) + result).strip()]
    return "| " + " | ".join([*cells, needs(item.grammar), item.description]) + " |"


def write(grammar: Grammar) -> str:
    lines = [INTRODUCTION.format(release=grammar.release)]
    public = [item for item in grammar.instructions if not item.is_internal]
    public.sort(key=lambda item: item.category)
    for category, items in groupby(public, key=lambda item: item.category):
        title = re.sub(r"(?<=[a-z])[A-Z]", lambda match: " " + match[0].lower(), category)
        lines += [f"## {title}\n", "| Instruction | Opcode | Operands | Needs | Description |"]
        lines += ["| --- | --- | --- | --- | --- |", *map(row, items), ""]
    lines.append("## Extended instruction sets\n")
    for ext_set in grammar.ext_sets:
        names = ", ".join(f"`{item['opname']}`" for item in ext_set.instructions)
        lines.append(f"**{ext_set.import_name}**: {names}\n")
    return "\n".join(lines)
