#!/usr/bin/env python3
"""Runs an instrumented $SPIRULA on typical inputs, and writes a profile from its counts.

It is a step of the release build, so it needs nothing but clang and llvm-profdata.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

from measure import BENCH, RACES, SPIRULA, TRAINING_SEED, generate, run, run_ours

TESTS = BENCH.parent / "tests"


def succeeds(folder: Path, *command: str | Path) -> bool:
    """Some test inputs are there to be refused."""
    return subprocess.run(command, cwd=folder, capture_output=True).returncode == 0


def clang(source: str | Path, level: str, output: str) -> list[str]:
    flags = ["-cl-std=CL3.0", "--target=spir64", level, "-emit-llvm", "-c"]
    return ["clang-22", *flags, str(source), "-o", output]


def run_workloads(folder: Path) -> None:
    generate("opencl", 100, TRAINING_SEED, folder / "kernels.cl")
    generate("mlir", 100, TRAINING_SEED, folder / "gpu.mlir")
    run(clang("kernels.cl", "-O2", "kernels.bc"), folder)
    # The benchmarks have these from the peers.
    run_ours("compile kernels.bc --target opencl -O0 -o kernels.spv", folder)
    run_ours("compile gpu.mlir --target vulkan1.1 -O0 -o shader.spv", folder)
    run_ours("lift shader.spv --plain -o dialect.mlir", folder)

    for race in RACES.values():
        run_ours(race.ours, folder)
    run_ours("compile kernels.bc --target vulkan -o ours.spv", folder)
    run_ours("compile gpu.mlir --target opencl -o ours.spv", folder)
    for target in ("opencl", "vulkan"):
        run_ours(f"compile kernels.cl --target {target} -o ours.spv", folder)
    run_ours("compile shader.spv -O1 -o ours.spv", folder)


def run_test_inputs(folder: Path) -> None:
    """Code that the profile never saw would be compiled for size."""
    for source in sorted(TESTS.rglob("*")):
        if source.suffix == ".cl" and succeeds(folder, *clang(source, "-O0", "input.bc")):
            source = folder / "input.bc"
        elif source.suffix not in (".ll", ".mlir"):
            continue
        for target in ("opencl", "vulkan", "#spirv.vce<v1.3, [Shader], []>"):
            if succeeds(folder, SPIRULA, "compile", source, "--target", target, "-o", "ours.spv"):
                succeeds(folder, SPIRULA, "lift", "ours.spv", "-o", "ours.mlir")
                succeeds(folder, SPIRULA, "check", "ours.mlir")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    output = parser.parse_args().output.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ["LLVM_PROFILE_FILE"] = f"{scratch}/%m.profraw"
        run_workloads(folder)
        run_test_inputs(folder)
        counts = [str(path) for path in folder.glob("*.profraw")]
        run(["llvm-profdata-22", "merge", "--sparse", *counts, "-o", str(output)], folder)


if __name__ == "__main__":
    main()
