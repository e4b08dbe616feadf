"""The Khronos grammar, joined with the hand-kept facts."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

Json = dict[str, Any]

FIRST_INTERNAL_OPCODE = 0xFF00

# For each grammar file: the set's name in C++ and in OpExtInstImport, which the grammar omits.
# A file that is missing here gets both from its own name.
EXT_SET_NAMES = {
    "arm.motion-engine.100": ("ArmMotionEngine", "Arm.MotionEngine.100"),
    "debuginfo": ("DebugInfo", "DebugInfo"),
    "glsl.std.450": ("GlslStd450", "GLSL.std.450"),
    "nonsemantic.clspvreflection": ("ClspvReflection", "NonSemantic.ClspvReflection"),
    "nonsemantic.debugbreak": ("DebugBreak", "NonSemantic.DebugBreak"),
    "nonsemantic.debugprintf": ("DebugPrintf", "NonSemantic.DebugPrintf"),
    "nonsemantic.shader.debuginfo": ("ShaderDebugInfo", "NonSemantic.Shader.DebugInfo"),
    "nonsemantic.shader.debuginfo.100": ("ShaderDebugInfo100", "NonSemantic.Shader.DebugInfo.100"),
    "nonsemantic.vkspreflection": ("VkspReflection", "NonSemantic.VkspReflection"),
    "opencl.debuginfo.100": ("OpenClDebugInfo100", "OpenCL.DebugInfo.100"),
    "opencl.std.100": ("OpenClStd", "OpenCL.std"),
    "spv-amd-gcn-shader": ("AmdGcnShader", "SPV_AMD_gcn_shader"),
    "spv-amd-shader-ballot": ("AmdShaderBallot", "SPV_AMD_shader_ballot"),
    "spv-amd-shader-explicit-vertex-parameter": (
        "AmdExplicitVertexParameter",
        "SPV_AMD_shader_explicit_vertex_parameter",
    ),
    "spv-amd-shader-trinary-minmax": ("AmdTrinaryMinMax", "SPV_AMD_shader_trinary_minmax"),
    "tosa.001000.1": ("Tosa", "TOSA.001000.1"),
}

CATEGORY_OF_CLASS = {
    "@exclude": "Miscellaneous",
    "Reserved": "Miscellaneous",
    "Type-Declaration": "Type",
    "Constant-Creation": "Constant",
    "Relational_and_Logical": "Relational",
    "Device-Side_Enqueue": "Enqueue",
}


@dataclass
class Instruction:
    name: str
    opcode: int
    grammar: Json
    category: str
    effect: str
    typing: str
    description: str

    @property
    def is_internal(self) -> bool:
        return self.opcode >= FIRST_INTERNAL_OPCODE

    def has(self, kind: str) -> bool:
        return any(operand["kind"] == kind for operand in self.grammar.get("operands", []))

    @property
    def operands(self) -> list[Json]:
        listed = self.grammar.get("operands", [])
        return [item for item in listed if item["kind"] not in ("IdResultType", "IdResult")]


@dataclass
class ExtSet:
    identifier: str
    import_name: str
    instructions: list[Json]


@dataclass
class Grammar:
    release: str
    kinds: dict[str, Json]
    instructions: list[Instruction] = field(default_factory=list)
    ext_sets: list[ExtSet] = field(default_factory=list)
    extensions: list[str] = field(default_factory=list)


def camel_case(text: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in re.split(r"[^A-Za-z0-9]+", text))


def value_of(enumerant: Json) -> int:
    return int(str(enumerant["value"]), 0)


def read_entries(path: Path) -> list[tuple[str, str]]:
    """The `key: text` entries of a facts file. An indented line continues an entry."""
    lines = [line for line in path.read_text().splitlines() if not line.startswith("#")]
    joined = re.sub(r"\n +", " ", "\n".join(lines))
    pairs = (line.split(":", 1) for line in joined.splitlines() if line.strip())
    return [(key, text.strip()) for key, text in pairs]


def classify(path: Path, names: list[str], patterns_first: bool = False) -> dict[str, str]:
    """Each instruction's label, from the first pattern that matches it."""
    labels: dict[str, str] = {}
    for key, text in read_entries(path):
        label, patterns = (text, key) if patterns_first else (key, text)
        for pattern in patterns.split():
            matches = [name for name in names if fnmatchcase(name, pattern.removeprefix("Op"))]
            if not matches:
                raise ValueError(f"{path}: '{pattern}' names no instruction")
            for name in matches:
                labels.setdefault(name, label)
    return labels


def read_instructions(core: Json, facts: Path) -> list[Instruction]:
    internal = json.loads((facts / "internal.grammar.json").read_text())["instructions"]
    for index, item in enumerate(internal):
        item["opcode"] = FIRST_INTERNAL_OPCODE + index
    items = sorted(core["instructions"] + internal, key=lambda item: int(item["opcode"]))
    names = [item["opname"].removeprefix("Op") for item in items]
    categories = classify(facts / "categories.txt", names)
    effects = classify(facts / "effects.txt", names)
    typing = classify(facts / "typing.txt", names)
    descriptions = classify(facts / "descriptions.txt", names, patterns_first=True)

    def category(name: str, item: Json) -> str:
        listed = item.get("class", "Reserved")
        return categories.get(name) or CATEGORY_OF_CLASS.get(listed) or camel_case(listed)

    return [
        Instruction(
            name,
            item["opcode"],
            item,
            category(name, item),
            effects.get(name, "SideEffects"),
            typing.get(name, "Unchecked"),
            descriptions.get(name, ""),
        )
        for name, item in zip(names, items)
    ]


def read_ext_set(path: Path, kinds: dict[str, Json]) -> ExtSet:
    """Also adds to `kinds` those that the set's operands use, under names of the set's own."""
    stem = path.name.removeprefix("extinst.").removesuffix(".grammar.json")
    identifier, import_name = EXT_SET_NAMES.get(stem, (camel_case(stem), stem))
    grammar = json.loads(path.read_text())
    own = {kind["kind"]: kind for kind in grammar.get("operand_kinds", [])}
    for instruction in grammar["instructions"]:
        for operand in instruction.get("operands", []):
            if operand["kind"] in own:
                renamed = identifier + operand["kind"].removeprefix("Debug")
                kinds[renamed] = {**own[operand["kind"]], "kind": renamed, "isLocal": True}
                operand["kind"] = renamed
    ordered = sorted(grammar["instructions"], key=lambda item: int(item["opcode"]))
    return ExtSet(identifier, import_name, ordered)


def load(folder: Path, facts: Path) -> Grammar:
    core = json.loads((folder / "spirv.core.grammar.json").read_text())
    release = "{major_version}.{minor_version}, revision {revision}".format(**core)
    grammar = Grammar(release, {kind["kind"]: kind for kind in core["operand_kinds"]})
    grammar.instructions = read_instructions(core, facts)
    for path in sorted(folder.glob("extinst.*.grammar.json")):
        grammar.ext_sets.append(read_ext_set(path, grammar.kinds))

    items = [instruction.grammar for instruction in grammar.instructions]
    items += [item for kind in grammar.kinds.values() for item in kind.get("enumerants", [])]
    items += [item for ext_set in grammar.ext_sets for item in ext_set.instructions]
    named = {name for item in items for name in item.get("extensions", [])}
    unlisted = dict(read_entries(facts / "extensions.txt"))
    grammar.extensions = sorted(named | set(unlisted))
    return grammar
