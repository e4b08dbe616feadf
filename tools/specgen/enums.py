"""Writes src/spec/enums.h."""

from __future__ import annotations

from collections.abc import Iterable

from .model import Grammar, Json, value_of

NAMED_EXT_SETS = {"GlslStd450": "GlslOp", "OpenClStd": "ClOp"}

MASK_OPERATORS = """\
template <typename Mask>
concept BitEnum = requires(Mask mask) { isMask(mask); };

template <BitEnum Mask>
constexpr Mask operator|(Mask left, Mask right) {
  return static_cast<Mask>(static_cast<uint32_t>(left) | static_cast<uint32_t>(right));
}
template <BitEnum Mask>
constexpr Mask operator&(Mask left, Mask right) {
  return static_cast<Mask>(static_cast<uint32_t>(left) & static_cast<uint32_t>(right));
}
template <BitEnum Mask>
constexpr Mask operator~(Mask mask) {
  return static_cast<Mask>(~static_cast<uint32_t>(mask));
}
template <BitEnum Mask>
constexpr Mask& operator|=(Mask& left, Mask right) {
  return left = left | right;
}
// Whether `mask` has any of `bits`.
template <BitEnum Mask>
constexpr bool hasBits(Mask mask, Mask bits) {
  return static_cast<uint32_t>(mask & bits) != 0;
}
"""


def identifier(kind: str, name: str) -> str:
    return kind + name if name[0].isdigit() else name


def enum(name: str, base: str, members: Iterable[str]) -> str:
    return f"enum class {name} : {base} {{\n" + "".join(f"  {x},\n" for x in members) + "};\n"


def operand_enum(kind: Json) -> str:
    name = kind["kind"]
    members = [
        f"{identifier(name, spelling)} = {value_of(item)}"
        for item in kind["enumerants"]
        for spelling in [item["enumerant"], *item.get("aliases", [])]
    ]
    text = enum(name, "uint32_t", members)
    text += f"constexpr OperandKind kindOf({name}) {{ return OperandKind::{name}; }}\n"
    if kind["category"] == "BitEnum":
        text += f"void isMask({name});\n"
    return text


def labels(first: str, found: Iterable[str]) -> list[str]:
    return [first, *sorted(set(found) - {first})]


def write(grammar: Grammar) -> str:
    instructions = grammar.instructions
    opcodes = [
        f"{name.removeprefix('Op')} = {item.opcode}"
        for item in instructions
        for name in [item.grammar["opname"], *item.grammar.get("aliases", [])]
    ]
    parts = [
        "#pragma once\n\n#include <cstddef>\n#include <cstdint>\n\n// NOLINTBEGIN",
        "namespace spirula {\n",
        enum("Op", "uint16_t", opcodes),
        enum("Category", "uint8_t", sorted({item.category for item in instructions})),
        "// spec/effects.txt says what each means.",
        enum("Effect", "uint8_t", labels("SideEffects", (item.effect for item in instructions))),
        enum("Typing", "uint8_t", labels("Unchecked", (item.typing for item in instructions))),
        enum("OperandKind", "uint8_t", grammar.kinds),
        enum("Extension", "uint16_t", grammar.extensions),
        enum("ExtSet", "uint8_t", (item.identifier for item in grammar.ext_sets)),
    ]
    for kind in grammar.kinds.values():
        if "enumerants" in kind and not kind.get("isLocal"):
            parts.append(operand_enum(kind))
    for ext_set in grammar.ext_sets:
        if ext_set.identifier in NAMED_EXT_SETS:
            members = (f"{item['opname']} = {item['opcode']}" for item in ext_set.instructions)
            parts.append(enum(NAMED_EXT_SETS[ext_set.identifier], "uint32_t", members))
    capabilities = len(grammar.kinds["Capability"]["enumerants"])
    parts += [
        MASK_OPERATORS,
        "namespace spec {",
        f"inline constexpr size_t kCapabilityCount = {capabilities};",
        f"inline constexpr size_t kExtensionCount = {len(grammar.extensions)};",
        "}  // namespace spec\n",
        "}  // namespace spirula\n// NOLINTEND\n",
    ]
    return "\n".join(parts)
