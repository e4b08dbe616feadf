"""What src/tricks does changes no output: see docs/tricks.md."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, SPIRULA, spirula

INPUTS = [ROOT / "examples" / name for name in ("fft.mlir", "square.ll", "saxpy.cl")]
INPUTS += sorted((ROOT / "tests/e2e/kernels").rglob("*.mlir"))


def outcome(*arguments):
    """The status, output and messages, which must be the same with both settings."""
    results = []
    for setting in ("on", "off"):
        environment = {**os.environ, "SPIRULA_TRICKS": setting}
        done = subprocess.run([SPIRULA, *arguments], env=environment, capture_output=True)
        results.append((done.returncode, done.stdout, done.stderr))
    assert results[0] == results[1]
    return results[0]


@pytest.mark.parametrize("source", INPUTS, ids=lambda path: path.name)
def test_a_kernel_compiles_to_the_same_binary(source):
    status, binary, _ = outcome("compile", source, "--target", "vulkan", "-g", "-o", "-")
    assert status == 0 and binary


def test_a_large_input_and_an_error_in_it_come_out_the_same(tmp_path):
    steps = "".join(f"%v{n + 1} = arith.addf %v{n}, %v0 : f32\n" for n in range(3000))
    text = f"""gpu.module @m {{ gpu.func @k(%v0: f32, %out: memref<f32>) kernel {{
      {steps} memref.store %v3000, %out[] : memref<f32>
      gpu.return
    }} }}"""
    source, binary = tmp_path / "large.mlir", tmp_path / "large.spv"
    source.write_text(text)
    spirula("compile", source, "--target", "opencl")
    assert binary.stat().st_size > 32 << 10
    for command in (["lift", source], ["lift", binary], ["lift", binary, "--to", "bitcode"]):
        assert outcome(*command)[0] == 0
    source.write_text(text.replace("%v2999, %v0", "%v2999, %out"))
    status, _, errors = outcome("check", source)
    assert status == 1 and b"large.mlir:3001:" in errors


def has_advised_code(environment, tmp_path):
    """Whether the running command has asked for huge pages for some of its code."""
    pipe = tmp_path / "input"
    os.mkfifo(pipe)
    with subprocess.Popen([SPIRULA, "check", pipe], env=environment) as process:
        with pipe.open("w") as writer:  # Returns once the command has come to read it.
            areas = Path(f"/proc/{process.pid}/smaps").read_text()
            writer.write((ROOT / "examples/fft.mlir").read_text())
    assert process.returncode == 0
    return bool(re.search(r"^VmFlags:.* ex .* hg ", areas, re.MULTILINE))


@pytest.mark.parametrize(
    "environment, is_on",
    [
        ({}, True),
        ({"SPIRULA_TRICKS": "offer", "SPIRULA": ""}, True),
        ({"A": "", "SPIRULA_TRICKS": "off"}, False),
    ],
)
def test_the_switch_reaches_the_entry_point(environment, is_on, tmp_path):
    can_advise = b"spirula_entry" in SPIRULA.read_bytes()
    can_advise &= Path("/sys/kernel/mm/transparent_hugepage").exists()
    assert has_advised_code(environment, tmp_path) == (is_on and can_advise)
