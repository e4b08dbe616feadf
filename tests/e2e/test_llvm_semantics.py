"""Runs LLVM IR on the device and in LLVM's own JIT, and compares the results.

Each file in llvm_cases/ defines functions `@case.NAME` that take three i64 and return one. A block
between `; for T in A | B` and `; end` is repeated with each value in place of `<T>`; `<T.>` is the
same as part of a name.
"""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import harness

CASE_FILES = sorted(Path(__file__).with_name("llvm_cases").glob("*.ll"))
ROWS = 48
# The host's layout, so that both sides put the same bytes in memory.
DEVICE_HEADER = """
target triple = "spir64"
target datalayout = "e-i64:64-i128:128"
"""
KERNEL = """
declare i64 @_Z13get_global_idj(i32)
define spir_kernel void @test(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %row = call i64 @_Z13get_global_idj(i32 0)
  call void @row(ptr addrspace(1) %in, ptr addrspace(1) %out, i64 %row)
  ret void
}
"""


def expand_repeats(text):
    def repeat(match):
        name, values, body = match.groups()
        return "".join(
            body.replace(f"<{name}.>", re.sub(r"\W", "", value)).replace(f"<{name}>", value)
            for value in values.split(" | ")
        )

    innermost = r"(?ms)^; for (\w+) in ([^\n]+)\n((?:(?!^; for ).)*?)^; end\n"
    while (expanded := re.sub(innermost, repeat, text)) != text:
        text = expanded
    return text


def row_function(names):
    lines = ["define internal void @row(ptr addrspace(1) %in, ptr addrspace(1) %out, i64 %row) {"]
    for i, value in enumerate("abc"):
        lines += [
            f"%{value}.at = getelementptr [3 x i64], ptr addrspace(1) %in, i64 %row, i64 {i}",
            f"%{value} = load i64, ptr addrspace(1) %{value}.at",
        ]
    for i, name in enumerate(names):
        lines += [
            f"%r{i} = call i64 @case.{name}(i64 %a, i64 %b, i64 %c)",
            f"%p{i} = getelementptr [{len(names)} x i64], ptr addrspace(1) %out, i64 %row, i64 {i}",
            f"store i64 %r{i}, ptr addrspace(1) %p{i}",
        ]
    return "\n".join([*lines, "ret void", "}", ""])


def run_on_host(text, inputs, count):
    numbers = ", ".join(f"i64 {number}" for number in inputs.view(np.int64).flat)
    calls = "\n".join(
        f"call void @row(ptr addrspace(1) @in, ptr addrspace(1) @out, i64 {row})"
        for row in range(ROWS)
    )
    main = f"""
        @in = addrspace(1) global [{inputs.size} x i64] [{numbers}]
        @out = addrspace(1) global [{ROWS * count} x i64] zeroinitializer
        declare i64 @write(i32, ptr addrspace(1), i64)
        define i32 @main() {{
          {calls}
          call i64 @write(i32 1, ptr addrspace(1) @out, i64 {8 * ROWS * count})
          ret i32 0
        }}"""
    command = [harness.tool("lli"), harness.write_source(text + main, ".ll")]
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    return np.frombuffer(output, np.uint64).reshape(ROWS, count)


def make_inputs():
    random = np.random.default_rng(6)
    edges = np.array([0, 1, 2, 127, 128, 2**31 - 1, 2**31, 2**63, 2**63 - 1, 2**64 - 1], np.uint64)
    inputs = random.integers(0, 2**64, (ROWS, 3), np.uint64)
    inputs[: ROWS // 2] = random.choice(edges, (ROWS // 2, 3))
    return inputs


@pytest.mark.parametrize("path", CASE_FILES, ids=lambda path: path.stem)
def test_device_agrees_with_host(path, api):
    text = expand_repeats(path.read_text())
    names = re.findall(r"define internal i64 @case\.([\w.]+)\(", text)
    text += row_function(names)
    inputs = make_inputs()
    expected = run_on_host(text, inputs, len(names))

    module = harness.compile_text(DEVICE_HEADER + text + KERNEL, api, suffix=".ll")
    _, actual = module.run(inputs, np.zeros_like(expected), groups=ROWS, local=1)
    wrong = {
        names[case]: [f"{n:x}" for n in (*inputs[row], actual[row, case], expected[row, case])]
        for row, case in np.argwhere(actual != expected)
    }
    assert not wrong, "a, b, c, actual, expected"
