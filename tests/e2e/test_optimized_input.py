"""What LLVM has optimised is not folded again, unless something has changed it."""

import numpy as np
import pytest
from harness import APIS, clang_bitcode, compile_file, spirula

SOURCE = """
__attribute__((overloadable)) int __spirv_SpecConstant(int id, int otherwise);
kernel void test(global volatile int *p) {
  if (__spirv_SpecConstant(1, 1) != 0) p[0] = 7;
  p[1] = 8;
}
"""


@pytest.mark.parametrize(
    "level, flags, is_marked",
    [(2, (), True), (0, (), False), (2, ("-Xclang", "-disable-llvm-passes"), False)],
)
def test_only_the_optimiser_leaves_a_mark(level, flags, is_marked):
    bitcode = clang_bitcode(SOURCE, *flags, level=level)
    dump = spirula("check", bitcode, "--print-after", "import").stderr
    assert "func @test" in dump
    assert (" optimized " in dump) == is_marked


@pytest.mark.parametrize("api", APIS)
def test_a_frozen_constant_is_still_folded(api):
    module = compile_file(clang_bitcode(SOURCE), api, "--spec", "1=0")
    assert "OpBranchConditional" not in module.disassemble()
    assert module.run(np.int32([0, 0]), local=1)[0].tolist() == [0, 8]
