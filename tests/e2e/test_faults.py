"""Small inputs of kinds that SPIR-V compilers often get wrong.

Each has a kernel `test`, which one work item runs on the integers 0 to 15, and comments that name
each `Target:` and what to `expect:`. After `Or: refused`, a located error is right too. An assembly
file is lifted and compiled back.
"""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import SPIRULA, compile_file, execute, spirula, tool

INPUTS = sorted((Path(__file__).parent / "faults").iterdir())


def targets_of(source):
    """Those that it names, and Vulkan too for LLVM IR."""
    stated = re.search(r"Target: (.*)", source.read_text())[1]
    targets = re.findall(r"(?:vulkan|opencl)\d\.\d", stated)
    return targets + (["vulkan1.3"] if source.suffix == ".ll" and "vulkan" not in stated else [])


def is_refused(source, target, level):
    command = [SPIRULA, "compile", source, "--target", target, level, "-o", "/dev/null"]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.returncode == 1 and re.search(r":\d+:\d+: error: ", done.stderr)


@pytest.mark.parametrize(
    "source, target",
    [
        pytest.param(path, name, id=f"{path.name}-{name}")
        for path in INPUTS
        for name in targets_of(path)
    ],
)
def test_right_when_run(source, target, level, tmp_path):
    text = source.read_text()
    if "Or: refused" in text and is_refused(source, target, level):
        return
    if source.suffix == ".spvasm":
        binary = tmp_path / "input.spv"
        execute(tool("spirv-as"), "--target-env", "spv1.4", source, "-o", binary)
        source = tmp_path / "lifted"
        spirula("lift", binary, "--to", "mlir" if "vulkan" in target else "llvm", "-o", source)
    module = compile_file(source, target, level)
    (actual,) = module.run(np.arange(16, dtype=np.int32), entry="test", local=1)
    assert actual.tolist() == [int(word) for word in re.search(r"expect:(.*)", text)[1].split()]
