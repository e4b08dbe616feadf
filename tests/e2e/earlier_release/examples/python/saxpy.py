"""Compiles an OpenCL C kernel for Vulkan, lists its arguments, and runs it on numpy arrays."""

from pathlib import Path

import numpy as np

import spirula

binary = spirula.compile(Path(__file__).parents[1] / "saxpy.cl", "vulkan")
print([argument["kind"] for argument in spirula.info(binary)["entryPoints"][0]["arguments"]])

x = np.arange(8, dtype=np.float32)
y = np.ones(8, dtype=np.float32)
spirula.run(binary, 2.0, x, y, local=8)
print(y)
