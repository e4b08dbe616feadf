"""Writes src/spec/tables.inc, the rows behind src/spec/spec.h."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable

from .model import Grammar, Instruction, Json, value_of

QUANTIFIERS = {"": "One", "?": "Optional", "*": "Many"}
# The IR hangs these on their target, and so omits their first operand.
ANNOTATION = re.compile(r"(Member)?(Name$|Decorate)|PointeeHint$")
ALL_ID_BITS = 0xFFFF


class Writer:
    """Rows, and the lists that they point to. Equal lists are written once."""

    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar
        self.lists: dict[tuple[str, str], str] = {}

    def span(self, element: str, items: Iterable[str], separator: str = ", ") -> str:
        body = separator.join(items)
        return self.lists.setdefault((element, body), f"kList{len(self.lists)}") if body else "{}"

    def rows(self, element: str, items: Iterable[str]) -> str:
        return self.span(element, (f"\n  {item}" for item in items), ",")

    def operands(self, operands: list[Json]) -> str:
        def row(operand: Json) -> str:
            name = json.dumps(" ".join(operand.get("name", "").replace("'", "").split()))
            quantifier = QUANTIFIERS[operand.get("quantifier", "")]
            return f"{{K::{operand['kind']}, Q::{quantifier}, {name}}}"

        return self.span("OperandSpec", map(row, operands))

    def availability(self, item: Json) -> str:
        def version(text: str) -> str:
            return "kNoVersion" if text == "None" else f"spirvVersion({text.split('.')[1]})"

        capabilities = (f"Capability::{name}" for name in item.get("capabilities", []))
        extensions = (f"Extension::{name}" for name in item.get("extensions", []))
        first = item.get("version", "None" if "extensions" in item else "1.0")
        fields = [
            version(first),
            version(item.get("lastVersion", "None")),
            self.span("Capability", capabilities),
            self.span("Extension", extensions),
        ]
        return f"{{{', '.join(fields)}}}"

    def names(self, entries: Iterable[tuple[str, int]]) -> str:
        return self.rows("Alias", (f'{{"{name}", {value}}}' for name, value in sorted(entries)))

    def may_hold_id(self, name: str) -> bool:
        kind = self.grammar.kinds[name]
        inner = list(kind.get("bases", []))
        for enumerant in kind.get("enumerants", []):
            inner += [parameter["kind"] for parameter in enumerant.get("parameters", [])]
        opens_more = name in ("LiteralExtInstInteger", "LiteralSpecConstantOpInteger")
        return kind["category"] == "Id" or opens_more or any(map(self.may_hold_id, inner))

    def id_bits(self, instruction: Instruction) -> tuple[int, bool]:
        """Which operand words are ids, and whether that holds whatever the words are."""
        operands = instruction.operands[1 if ANNOTATION.match(instruction.name) else 0:]
        bits = 0
        for index, operand in enumerate(operands):
            rest = [item["kind"] for item in operands[index:]]
            kind = self.grammar.kinds[operand["kind"]]
            if not any(map(self.may_hold_id, rest)):
                return bits, True
            if all(name.startswith("Id") or name == "PairIdRefIdRef" for name in rest):
                return (bits | ALL_ID_BITS << index) & ALL_ID_BITS, index <= 15
            has_parameters = any("parameters" in item for item in kind.get("enumerants", []))
            is_one_word = kind["kind"] == "LiteralInteger" or "enumerants" in kind
            if kind["category"] == "Id":
                bits |= 1 << index
            elif has_parameters or not is_one_word or index >= 14:
                return 0, False
        return bits, True

    def instruction(self, item: Instruction) -> str:
        bits, is_regular = self.id_bits(item)
        flags = [item.has("IdResultType"), item.has("IdResult"), item.is_internal, is_regular]
        fields = [
            f'"{item.name}"',
            f"Op::{item.name}",
            f"Category::{item.category}",
            f"Effect::{item.effect}",
            f"Typing::{item.typing}",
            *(str(flag).lower() for flag in flags),
            hex(bits),
            self.operands(item.operands),
            self.availability(item.grammar),
        ]
        return f"{{{', '.join(fields)}}}"

    def kind(self, kind: Json) -> str:
        enumerants = sorted(kind.get("enumerants", []), key=value_of)
        rows = [
            f'{{"{item["enumerant"]}", {value_of(item)}, '
            f"{self.operands(item.get('parameters', []))}, {self.availability(item)}}}"
            for item in enumerants
        ]
        names = self.names(
            (name, value_of(item))
            for item in enumerants
            for name in [item["enumerant"], *item.get("aliases", [])]
        )
        bases = self.span("OperandKind", (f"K::{name}" for name in kind.get("bases", [])))
        return (
            f'{{"{kind["kind"]}", KindClass::{kind["category"]}, '
            f"{self.rows('Enumerant', rows)}, {names}, {bases}}}"
        )

    def ext_sets(self) -> list[str]:
        sets = []
        for ext_set in self.grammar.ext_sets:
            rows = [
                f'{{"{item["opname"]}", {item["opcode"]}, '
                f"{self.operands(item.get('operands', []))}, {self.availability(item)}}}"
                for item in ext_set.instructions
            ]
            names = self.names((item["opname"], item["opcode"]) for item in ext_set.instructions)
            sets.append(
                f'{{"{ext_set.import_name}", ExtSet::{ext_set.identifier}, '
                f"{self.rows('ExtInstSpec', rows)}, {names}}}"
            )
        return sets


def write(grammar: Grammar) -> str:
    writer = Writer(grammar)
    op_names = sorted(
        (name.removeprefix("Op"), item.opcode)
        for item in grammar.instructions
        for name in [item.grammar["opname"], *item.grammar.get("aliases", [])]
        if not item.is_internal
    )
    tables = [
        ("OpSpec kOps", [writer.instruction(item) for item in grammar.instructions]),
        ("Alias kOpNames", [f'{{"{name}", {opcode}}}' for name, opcode in op_names]),
        ("KindSpec kKinds", [writer.kind(kind) for kind in grammar.kinds.values()]),
        ("ExtSetSpec kExtSets", writer.ext_sets()),
        ("std::string_view kExtensionNames", [f'"{name}"' for name in grammar.extensions]),
    ]
    lines = ["using K = OperandKind;", "using Q = Quantifier;"]
    for (element, body), name in writer.lists.items():
        lines.append(f"constexpr {element} {name}[] = {{{body}}};")
    for declaration, rows in tables:
        lines += [f"constexpr {declaration}[] = {{", *(f"  {row}," for row in rows), "};"]
    return "\n".join(lines) + "\n"
