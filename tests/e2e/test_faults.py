"""Small inputs of kinds that SPIR-V compilers often get wrong.

Each has a kernel `test`, which one work item runs on the integers 0 to 15, and comments that name
its `Target:` and what to `expect:`. An assembly file is lifted and compiled back.
"""

import re
from pathlib import Path

import numpy as np
import pytest
from harness import compile_file, execute, spirula, tool

INPUTS = sorted((Path(__file__).parent / "faults").iterdir())


def check(source, target, text):
    expected = [int(word) for word in re.search(r"expect:(.*)", text)[1].split()]
    module = compile_file(source, target)
    (actual,) = module.run(np.arange(16, dtype=np.int32), entry="test", local=1)
    assert actual.tolist() == expected


@pytest.mark.parametrize("source", INPUTS, ids=lambda path: path.name)
def test_on_its_target(source, tmp_path):
    text = source.read_text()
    target = re.search(r"Target: (\w+\.\d)", text)[1]
    if source.suffix == ".spvasm":
        binary = tmp_path / "input.spv"
        execute(tool("spirv-as"), "--target-env", "spv1.4", source, "-o", binary)
        source = tmp_path / "lifted"
        spirula("lift", binary, "--to", "mlir" if "vulkan" in target else "llvm", "-o", source)
    check(source, target, text)


@pytest.mark.parametrize("source", [p for p in INPUTS if p.suffix == ".ll"], ids=lambda p: p.name)
def test_llvm_ir_on_vulkan(source):
    check(source, "vulkan", source.read_text())
