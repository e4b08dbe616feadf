"""Products of integers so wide that they are computed in a loop."""

import random

import numpy as np
import pytest
from harness import NARROW_AND_WIDE, compile_text

SOURCE = """target triple = "spir64"
define spir_kernel void @test(ptr addrspace(1) %a, ptr addrspace(1) %b) {{
  %x = load i{0}, ptr addrspace(1) %a, align 8
  %y = load i{0}, ptr addrspace(1) %b, align 8
  %product = mul i{0} %x, %y
  store i{0} %product, ptr addrspace(1) %a, align 8
  ret void
}}"""


@pytest.mark.parametrize(
    "width, target, options",
    [(1096, "opencl", ()), (552, "vulkan", ("--without", NARROW_AND_WIDE))],
)
def test_the_product_wraps(width, target, options):
    generator = random.Random(width)
    x, y = generator.getrandbits(width), generator.getrandbits(width)
    buffers = [np.frombuffer(each.to_bytes(144, "little"), np.uint32) for each in (x, y)]
    module = compile_text(SOURCE.format(width), target, *options, suffix=".ll")
    product = module.run(*buffers, local=1)[0]
    assert int.from_bytes(product.tobytes(), "little") == x * y % 2**width


def test_the_code_grows_linearly():
    small, large = (
        compile_text(SOURCE.format(width), "vulkan", suffix=".ll").path.stat().st_size
        for width in (1280, 4096)
    )
    assert large < 4 * small
