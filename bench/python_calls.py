#!/usr/bin/python3
"""Times the first and the later calls of Python's `run` and `run_program`, on both APIs.

Run it with build/python in PYTHONPATH. The argument is the number of later calls.
"""

import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import spirula

SAXPY = Path(__file__).parents[1] / "examples/saxpy.cl"
MATMUL = """!matrix = tensor<64x64xf32>
func.func @main(%a: !matrix, %b: !matrix, %c: !matrix) -> !matrix {
  %d = linalg.matmul ins(%a, %b : !matrix, !matrix) outs(%c : !matrix) -> !matrix
  return %d : !matrix
}"""


def milliseconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return (time.perf_counter() - start) * 1000


def report(name: str, call: Callable[[], object], count: int) -> None:
    first = milliseconds(call)
    later = [milliseconds(call) for _ in range(count)]
    print(
        f"{name:32} first {first:7.1f} ms; later: median {statistics.median(later):7.2f} ms, "
        f"fastest {min(later):7.2f} ms"
    )


def main(count: int) -> None:
    for target in ("vulkan", "opencl"):
        for size in (1 << 10, 1 << 20):
            x, y = np.ones((2, size), np.float32)
            run = partial(spirula.run, SAXPY, 2.0, x, y, global_size=size, local=64, target=target)
            report(f"{target}, saxpy of {size}", run, count)
        a = np.ones((64, 64), np.float32)
        program = partial(spirula.run_program, MATMUL, a, a, a, target=target)
        report(f"{target}, matmul of 64 by 64", program, count)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 50)
