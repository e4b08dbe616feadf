#!/usr/bin/env python3
"""Writes src/text/dialect_enums.inc: the enumerants that MLIR's spirv dialect knows, by its names.

Usage: generate_dialect_enums.py [--tblgen llvm-tblgen-22] [--include /usr/lib/llvm-22/include]
"""

import argparse
import json
import subprocess
import textwrap
from pathlib import Path

OUTPUT = Path(__file__).resolve().parent.parent / "src/text/dialect_enums.inc"

# Operand kinds of the grammar, the most used first. MLIR adds "KHR" to some of their names.
KINDS = """StorageClass Scope MemorySemantics MemoryAccess Decoration BuiltIn GroupOperation
ImageOperands SelectionControl LoopControl FunctionControl ExecutionModel ExecutionMode Capability
AddressingModel MemoryModel Dim ImageFormat LinkageType FPRoundingMode FPFastMathMode
PackedVectorFormat CooperativeMatrixUse CooperativeMatrixLayout CooperativeMatrixOperands
LoadCacheControl StoreCacheControl""".split()


def read_enums(tblgen: str, include: Path) -> dict[str, list[tuple[int, str]]]:
    source = include / "mlir/Dialect/SPIRV/IR/SPIRVBase.td"
    command = [tblgen, "--dump-json", "-I", str(include), str(source)]
    records = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    enums = {}
    for name in records["!instanceof"]["EnumInfo"]:
        cases = [records[case["def"]] for case in records[name]["enumerants"]]
        kind = records[name]["className"].removesuffix("KHR")
        enums[kind] = sorted((case["value"], case["symbol"]) for case in cases)
    return enums


def table(declaration: str, items: list[str]) -> str:
    joined = " ".join(item.replace(" ", "~") + "," for item in items)
    lines = textwrap.fill(joined, 100, initial_indent="    ", subsequent_indent="    ")
    return f"constexpr {declaration}[] = {{\n{lines.replace('~', ' ')}\n}};\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tblgen", default="llvm-tblgen-22")
    parser.add_argument("--include", type=Path, default=Path("/usr/lib/llvm-22/include"))
    options = parser.parse_args()
    enums = read_enums(options.tblgen, options.include)

    parts = ["// Made by tools/generate_dialect_enums.py. Do not edit.\n// clang-format off\n"]
    for kind in KINDS:
        cases = [f'{{{value}, "{name}"}}' for value, name in enums[kind]]
        parts.append(table(f"Spelling k{kind}", cases))
    parts.append(table("KindSpellings kKinds", [f"{{OperandKind::{k}, k{k}}}" for k in KINDS]))
    extensions = sorted(f'"{name}"' for _, name in enums["Extension"])
    parts.append(table("std::string_view kExtensions", extensions))
    OUTPUT.write_text("\n".join(parts))


if __name__ == "__main__":
    main()
