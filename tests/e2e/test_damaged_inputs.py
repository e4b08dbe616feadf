"""Truncated and bit-flipped inputs of each kind end in an answer, never in a crash or a hang."""

import random
import subprocess

import pytest
from harness import (
    ROOT,
    SPIRULA,
    TIMEOUT_SECONDS,
    clang_bitcode,
    compile_file,
    execute,
    new_folder,
    spirula,
    tool,
)

KERNELS = ROOT / "tests/e2e/kernels"
MLIR = sorted(KERNELS.glob("mlir/*.mlir"))[::5]
OPENCL_C = sorted(KERNELS.glob("opencl/*.cl"))[::4]


def binaries():
    return [compile_file(path, api).path for path in MLIR for api in ("vulkan", "opencl")]


def bitcode():
    return [clang_bitcode(path) for path in OPENCL_C]


def llvm_text(path):
    return execute(tool("llvm-dis"), path, "-o", "-").stdout


# How many of each kind are tried, and the whole ones.
KINDS = {
    "binary": (600, lambda: [path.read_bytes() for path in binaries()]),
    "bitcode": (500, lambda: [path.read_bytes() for path in bitcode()]),
    "dialect": (500, lambda: [spirula("lift", path).stdout.encode() for path in binaries()]),
    "mlir": (200, lambda: [path.read_bytes() for path in MLIR]),
    "llvm": (200, lambda: [llvm_text(path).encode() for path in bitcode()]),
}


def damage(whole, rng):
    if rng.random() < 0.25:
        # Half of the cuts are at a word's end, where the first check of a binary cannot see them.
        return whole[: rng.randrange(len(whole)) & rng.choice([~0, ~3])]
    damaged = bytearray(whole)
    for _ in range(rng.choice([1, 1, 2, 4])):
        damaged[rng.randrange(len(whole))] ^= 1 << rng.randrange(8)
    return damaged


def compile_all(paths, target):
    """The exit status and the messages."""
    command = [SPIRULA, "compile", *paths, "--target", target, "-o", paths[0].parent]
    done = subprocess.run(command, capture_output=True, errors="replace", timeout=TIMEOUT_SECONDS)
    return done.returncode, done.stderr


@pytest.mark.parametrize("kind", KINDS)
def test_damaged_inputs_get_an_answer(kind):
    count, make = KINDS[kind]
    wholes, rng, folder = make(), random.Random(kind), new_folder()
    paths = [folder / f"{index}.in" for index in range(count)]
    for path in paths:
        path.write_bytes(damage(rng.choice(wholes), rng))
    targets = ["spv1.6"] * 2 if kind in ("binary", "dialect") else ["vulkan", "opencl"]
    for batch, target in zip((paths[0::2], paths[1::2]), targets):
        status, messages = compile_all(batch, target)
        if status != 1:
            crashes = [path for path in batch if compile_all([path], target)[0] not in (0, 1)]
            pytest.fail(f"exit status {status} for {target}; alone, these crash: {crashes}")
        # A location may name the source that debug information gives, so errors are only counted.
        refused = [path for path in batch if not path.with_suffix(".spv").exists()]
        assert messages.count("error: ") >= len(refused) > len(batch) // 4
