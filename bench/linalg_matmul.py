#!/usr/bin/python3
"""Times a 512 by 512 matmul from linalg: tiled by spirula, and by upstream's plain pipeline.

spirula compiles and launches the kernels of both, and each time includes the copies to and from the
device. The CPU drivers get two threads. $SPIRULA names the program.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from measure import SPIRULA

SIZE, RUNS = 512, 5
PLAIN = (
    "builtin.module(func.func(convert-linalg-to-parallel-loops,gpu-map-parallel-loops,"
    "convert-parallel-loops-to-gpu),gpu-launch-sink-index-computations,gpu-kernel-outlining)"
)
# Each run adds the product to %c, and records the clock after it.
PROGRAM = f"""
!matrix = memref<{SIZE}x{SIZE}xf32>
!times = memref<{RUNS + 1}xf64>
func.func private @rtclock() -> f64
func.func @main(%a: !matrix, %b: !matrix, %c: !matrix, %wall: !times) {{
  affine.for %run = 0 to {RUNS + 1} {{
    linalg.matmul ins(%a, %b : !matrix, !matrix) outs(%c : !matrix)
    %now = func.call @rtclock() : () -> f64
    memref.store %now, %wall[%run] : !times
  }}
  return
}}
"""


def time_program(program: Path, api: str) -> float:
    """The fastest run after the first, in milliseconds."""
    folder = program.parent
    a, b = np.random.default_rng(0).standard_normal((2, SIZE, SIZE)).astype(np.float32)
    np.save(folder / "a.npy", a)
    np.save(folder / "b.npy", b)
    threads = {"POCL_CPU_MAX_CU_COUNT": "2", "POCL_MAX_PTHREAD_COUNT": "2", "LP_NUM_THREADS": "2"}
    arguments = [str(folder / "a.npy"), str(folder / "b.npy"), "zeros", "zeros"]
    command = [SPIRULA, "run", str(program), "--api", api, "--entry", "main", *arguments]
    command += ["--output-dir", str(folder)]
    subprocess.run(command, env={**os.environ, **threads}, check=True)
    product, wall = (np.load(folder / f"arg{position}.npy") for position in (2, 3))
    if not np.allclose(product / (RUNS + 1), a @ b, atol=1e-2):
        raise SystemExit(f"{program.name} gives a wrong product on {api}")
    return 1e3 * float(np.diff(wall).min())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--api", choices=["opencl", "vulkan"], action="append")
    with tempfile.TemporaryDirectory() as scratch:
        tiled, plain = Path(scratch) / "tiled.mlir", Path(scratch) / "plain.mlir"
        tiled.write_text(PROGRAM)
        command = ["mlir-opt-22", str(tiled), f"--pass-pipeline={PLAIN}", "-o", str(plain)]
        subprocess.run(command, check=True)
        for api in parser.parse_args().api or ["opencl", "vulkan"]:
            ours, theirs = time_program(tiled, api), time_program(plain, api)
            print(f"{api}: tiled {ours:.1f} ms, plain {theirs:.1f} ms, {theirs / ours:.1f} times")


if __name__ == "__main__":
    main()
