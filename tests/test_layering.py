"""Holds the includes of src/ to the layers of docs/architecture.md."""

import re
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[1] / "src"

# Lowest first. A layer may include those of earlier rows.
ROWS = [
    ["platform"],
    ["support"],
    ["tricks"],
    ["spec"],
    ["ir"],
    ["analysis"],
    ["emit"],
    ["target"],
    ["binary", "text", "verify", "reflect"],
    ["opencl"],
    ["passes"],
    ["from_mlir", "from_llvm", "to_llvm"],
    ["driver"],
    ["run"],
    ["host"],
    ["cli", "api", "mlir_plugin", "mlir_runtime"],
    ["clspv"],
    ["llvm_spirv"],
]
ROW_OF = {layer: row for row, layers in enumerate(ROWS) for layer in layers}
BRIDGES = {"tricks", "from_mlir", "from_llvm", "to_llvm", "mlir_plugin"}
# The runner takes words and reflection data, never IR.
FOR_THE_RUNNER = {"platform", "support", "spec", "reflect"}
FRONT_ENDS = ["from_llvm", "from_mlir", "opencl/lower"]
# These tell the driver which target the input suggests, and drop its answer.
SUGGEST_A_TARGET = {"from_llvm/share.cpp", "from_mlir/target_env.cpp"}
COMMENT_OR_STRING = re.compile(r'//.*|(?<!#include )"(?:\\.|[^"\\\n])*"')
UPSTREAM_SPIRV = re.compile(r"(mlir|llvm)/.*SPIRV|LLVMSPIRVLib")


def problem_with(layer, header):
    """Why the layer may not include the header, if it may not."""
    other = header.split("/")[0]
    if UPSTREAM_SPIRV.match(header):
        return "upstream's SPIR-V code is a peer, not a part"
    if other in ("llvm", "llvm-c", "mlir", "mlir-c") and layer not in BRIDGES:
        return "only the bridges include LLVM or MLIR"
    if header.startswith("."):
        return "includes start at src/"
    if other not in ROW_OF or other == layer:
        return None
    if layer == "run" and other not in FOR_THE_RUNNER:
        return "the runner never sees IR"
    return None if ROW_OF[other] < ROW_OF[layer] else f"{other} is not below {layer}"


def test_every_folder_is_a_layer():
    assert {path.name for path in SOURCE.iterdir()} <= set(ROW_OF)


def test_includes_point_down():
    includes = [
        (path.relative_to(SOURCE), header)
        for path in sorted(SOURCE.glob("*/**/*.*"))
        for header in re.findall(r'^\s*#\s*include\s*["<](.+)[">]', path.read_text(), re.MULTILINE)
    ]
    assert len(includes) > 100
    problems = [
        f"{path}: {header}: {problem}"
        for path, header in includes
        if (problem := problem_with(path.parts[0], header))
    ]
    assert not problems, "\n".join(problems)


@pytest.mark.parametrize(
    "layer, header",
    [
        ("ir", "target/target.h"),
        ("text", "binary/binary.h"),
        ("passes", "llvm/ADT/APInt.h"),
        ("from_mlir", "mlir/Dialect/SPIRV/IR/SPIRVOps.h"),
        ("run", "ir/module.h"),
        ("ir", "../target/target.h"),
    ],
)
def test_a_wrong_include_is_caught(layer, header):
    assert problem_with(layer, header)


def questions_about_the_target(path, text):
    pattern = r'\bisShader\b|\ballows\(|#include "passes/'
    if path not in SUGGEST_A_TARGET:
        pattern += r"|\bTarget\b|\bchooseTarget\b"
    return re.findall(pattern, COMMENT_OR_STRING.sub("", text))


def test_no_front_end_asks_what_the_target_is():
    paths = [path for folder in FRONT_ENDS for path in sorted((SOURCE / folder).rglob("*.*"))]
    assert len(paths) > 100
    texts = {str(path.relative_to(SOURCE)): path.read_text() for path in paths}
    assert not [name for name, text in texts.items() if questions_about_the_target(name, text)]


@pytest.mark.parametrize(
    "path, code",
    [
        ("from_llvm/share.cpp", "if (chosen.isShader) return;"),
        ("from_mlir/ops/math.cpp", "void lower(const Target& target);"),
        ("from_mlir/ops/math.cpp", '#include "passes/opt/promote.h"'),
    ],
)
def test_a_question_about_the_target_is_caught(path, code):
    assert questions_about_the_target(path, code)
