"""Runs the cases of mlir_cases/ in a kernel, and on the CPU through MLIR's own lowering.

A paragraph that starts with `func.func` or `memref.global` is a definition. Any other is a case,
which may use the values of PRELUDE. `keep %v : type` records a number or a vector.
"""

import functools
import math
import re
from pathlib import Path

import numpy as np
import pytest

from harness import execute, tool, unavailable, write_source
from mlir_kernels import build, kernel

CASES = sorted((Path(__file__).parent / "mlir_cases").glob("*.cases"))
# The first eight give indices that are known only at run time.
DATA = np.concatenate([np.arange(8), np.random.default_rng(5).integers(-99, 99, 56)]).astype("i4")
BUFFER = "memref<64xi32>"
PRELUDE = (
    [f"%c{i} = arith.constant {i} : index" for i in range(9)]
    + [f"%i{i} = memref.load %data[%c{i}] : {BUFFER}" for i in range(8)]
    + [f"%n{i} = arith.index_cast %i{i} : i32 to index" for i in range(8)]
    + [
        "%minus5 = arith.subi %c0, %n5 : index",
        "%yes = arith.cmpi ne, %i1, %i0 : i32",
        "%no = arith.cmpi eq, %i1, %i0 : i32",
        f"%buffer = memref.cast %scratch : {BUFFER} to {BUFFER}",
        f"%grid = memref.expand_shape %buffer [[0, 1]] output_shape [8, 8] : {BUFFER} "
        "into memref<8x8xi32>",
        f"%v24 = vector.load %data[%c8] : {BUFFER}, vector<24xi32>",
        "%v234 = vector.shape_cast %v24 : vector<24xi32> to vector<2x3x4xi32>",
        "%v34 = vector.extract %v234[1] : vector<3x4xi32> from vector<2x3x4xi32>",
        "%v4 = vector.extract %v234[0, 1] : vector<4xi32> from vector<2x3x4xi32>",
        f"%v5 = vector.load %data[%n7] : {BUFFER}, vector<5xi32>",
        "%odd34 = arith.trunci %v34 : vector<3x4xi32> to vector<3x4xi1>",
        "%odd5 = arith.trunci %v5 : vector<5xi32> to vector<5xi1>",
        "%f34 = arith.sitofp %v34 : vector<3x4xi32> to vector<3x4xf32>",
    ]
)
LOWERING = """
--lower-vector-mask --lower-vector-multi-reduction --convert-vector-to-scf=full-unroll
--scf-forall-to-for --affine-expand-index-ops --expand-realloc --memref-expand
--expand-strided-metadata --lower-affine --arith-expand=include-bf16 --convert-complex-to-standard
--convert-vector-to-llvm --convert-scf-to-cf --convert-to-llvm --reconcile-unrealized-casts
""".split()


def prelude_for(case):
    """The lines that define what the case uses."""
    needed, lines = set(re.findall(r"%\w+", case)), []
    for line in reversed(PRELUDE):
        if line.split()[0] in needed:
            lines.insert(0, line)
            needed |= set(re.findall(r"%\w+", line))
    if "%buffer" in needed:
        lines.insert(0, f"memref.copy %data, %scratch : {BUFFER} to {BUFFER}")
    return "\n".join(lines)


def store_result(value, value_type, position, out):
    """Lines that store the value at `position` as i32, and how many they store."""
    *shape, scalar = re.sub(r"^vector<|>$", "", value_type).replace("index", "I").split("x")
    scalar, lanes = scalar.replace("I", "index"), math.prod(map(int, shape))
    flat, words, name = f"vector<{lanes}x{scalar}>", f"vector<{lanes}xi32>", f"%kept{position}"
    flatten = "shape_cast" if shape else "broadcast"
    convert = {"index": "index_cast", "f32": "bitcast", "i32": "bitcast"}.get(scalar, "extsi")
    return lanes, f"""{name}.0 = vector.{flatten} {value} : {value_type} to {flat}
        {name}.1 = arith.{convert} {name}.0 : {flat} to {words}
        {name}.2 = arith.constant {position} : index
        vector.store {name}.1, %out[{name}.2] : {out}, {words}"""  # fmt: skip


@functools.cache
def expand(path):
    """The functions, the calls of them, and for each result the line that keeps it."""
    text, out, kept = path.read_text(), "memref<?xi32>", []
    signature = f"({BUFFER}, {BUFFER}, {out}) -> ()"

    def keep(match):
        lanes, lines = store_result(match[1], match[2], len(kept), out)
        kept.extend([f"{path.name}:{first_line + case[:match.start()].count(chr(10))}"] * lanes)
        return lines

    functions, calls, first_line = [], [], 1
    for case in text.split("\n\n"):
        if re.match(r"(//.*\n)*(func\.func|memref\.global)", case):
            functions.append(case)
        else:
            body = re.sub(r"keep (%\S+) : (.*)", keep, case)
            header = f"@line{first_line}(%data: {BUFFER}, %scratch: {BUFFER}, %out: {out})"
            functions.append(f"func.func {header} {{\n{prelude_for(case)}\n{body}\nreturn\n}}")
            calls.append(f"func.call @line{first_line}(%data, %scratch, %out) : {signature}")
        first_line += case.count("\n") + 2
    return "\n".join(functions), "\n".join(calls), kept


@functools.cache
def on_cpu(path):
    functions, calls, kept = expand(path)
    # MLIR lowers loads and stores of several dimensions only in the form of transfers.
    types = r" : (memref<[\w?]+>), (vector<\d+x\d+xi32>)"
    load = r"\1.pad = ub.poison : i32\n\1 = vector.transfer_read \2, \1.pad : \3, \4"
    functions = re.sub(r"(%\w+) = vector\.load (.*)" + types, load, functions)
    store = r"vector.transfer_write \1 : \3, \2"
    functions = re.sub(r"vector\.store (.*)" + types, store, functions)
    program = f"""{functions}
    memref.global @input : {BUFFER} = dense<{DATA.tolist()}>
    func.func @main() {{
      %data = memref.get_global @input : {BUFFER}
      %scratch = memref.alloc() {{alignment = 256}} : {BUFFER}
      %count = arith.constant {len(kept)} : index
      %out = memref.alloc(%count) : memref<?xi32>
      {calls}
      affine.for %i = 0 to {len(kept)} {{
        %result = memref.load %out[%i] : memref<?xi32>
        vector.print %result : i32
      }}
      return
    }}"""
    runner = Path(tool("mlir-runner")).resolve()
    library = runner.parents[1] / "lib/libmlir_c_runner_utils.so"
    if not library.exists():
        unavailable("needs MLIR's runner library")
    lowered = execute(tool("mlir-opt"), write_source(program), *LOWERING).stdout
    options = ["-O0", "--entry-point-result=void", f"--shared-libs={library}"]
    return np.array(execute(runner, *options, stdin=lowered).stdout.split(), np.int32)


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
@pytest.mark.parametrize(
    "setting, level", [("vulkan", "-O0"), ("vulkan-32-bit", "-O1"), ("opencl", "-O1")]
)
def test_cases(path, setting, level):
    functions, calls, kept = expand(path)
    arguments = {"data": DATA, "scratch": DATA, "out": "memref<?xi32>"}
    module = build(setting, kernel(arguments, calls, before=functions), level)
    actual, expected = module.run(DATA, DATA, np.zeros(len(kept), np.int32))[2], on_cpu(path)
    lines = np.array(kept)
    problems = [
        f"{line}: {actual[lines == line]}, not {expected[lines == line]}"
        for line in dict.fromkeys(lines[actual != expected])
    ]
    assert not problems, "\n".join(problems)
