"""Assertions, fast-math flags, mapped loops, and inputs that MLIR itself does not survive."""

import random
import re
import subprocess

import numpy as np
import pytest

from harness import APIS, SPIRULA, compile_text, execute, refusal, spirula, tool, write_source
from mlir_kernels import build, kernel


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("options", [("-O0",), ("-O1",), ("-g",)])
def test_a_failed_assertion_ends_the_invocation_from_a_callee(api, options):
    check = """func.func @check(%i: index) {
      %c2 = arith.constant 2 : index
      %ok = arith.cmpi ne, %i, %c2 : index
      cf.assert %ok, "not two"
      return
    }"""
    body = """%id = gpu.global_id x
      %one = arith.constant 1 : i32
      func.call @check(%id) : (index) -> ()
      memref.store %one, %out[%id] : memref<4xi32>"""
    out = np.zeros(4, np.int32)
    module = build(api, kernel({"out": out}, body, size=4, before=check), *options)
    assert list(module.run(out)[0]) == [1, 1, 0, 1]
    assert ("rintf" in module.disassemble()) == (options == ("-g",) and api == "opencl")


FLAGGED = {
    "arith.mulf %x, %x {} : f32": "FMul",
    "arith.cmpf olt, %x, %x {} : f32": "FOrdLessThan",
    "math.exp %x {} : f32": "ExtInst",
    "complex.add %z, %z {} : complex<f32>": "FAdd",
    "vector.reduction <add>, %v {} : vector<2xf32> into f32": "FAdd",
}


@pytest.mark.parametrize(
    "flags, mode",
    [
        ("", None),
        ("reassoc", "AllowReassoc"),
        ("nnan,nsz", "NotNaN|NSZ"),
        ("ninf,arcp", "NotInf|AllowRecip"),
        ("contract", "AllowContract"),
        ("afn", "Fast"),
    ],
)
def test_each_op_has_its_own_fast_math_flags(flags, mode):
    attribute = f"fastmath<{flags}>" if flags else ""
    lines = [f"%{i} = {op.format(attribute)}" for i, op in enumerate(FLAGGED)]
    arguments = {"x": "f32", "z": "complex<f32>", "v": "vector<2xf32>"}
    source = write_source(kernel(arguments, "\n".join([*lines, "%s = arith.subf %x, %x : f32"])))
    dump = spirula("compile", source, "--print-after", "import", "-o", source.with_suffix(".spv"))
    found = re.findall(r"(?m)= (F\w+|ExtInst) .*?(?:FPFastMathMode\((.*)\))?$", dump.stderr)
    assert found == [*((op, mode or "") for op in FLAGGED.values()), ("FSub", "")]


def counting(loops, shape):
    """Each iteration of the nest of `loops` adds one to the element `%i, %j` of `out`."""
    memref = f"memref<{shape[0]}x{shape[1]}xi32>"
    body = f"%old = memref.atomic_rmw addi %one, %out[%i, %j] : (i32, {memref}) -> i32"
    for head, mapping in reversed(loops):
        body = f"{head} {{\n{body}\n}} {{mapping = [{mapping}]}}"
    return f"""gpu.module @kernels {{ gpu.func @test(%out: {memref}, %rows: index) kernel {{
      %one = arith.constant 1 : i32
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %c11 = arith.constant 11 : index
      {body}
      gpu.return
    }} }}"""


BOTH = "scf.forall (%i, %j) = (0, 1) to (%rows, 11) step (1, 2)"
ROWS, COLUMNS = "scf.forall (%i) in (%rows)", "scf.forall (%j) = (1) to (11) step (2)"
PARALLEL = "scf.parallel (%i, %j) = (%c0, %c1) to (%rows, %c11) step (%c1, %c2)"
DIMENSION = "#gpu.loop_dim_map<processor = {}, map = (d) -> (d), bound = (d) -> (d)>"
# The loops, and the number of workgroups.
NESTS = {
    "threads": ([(BOTH, "#gpu.thread<y>, #gpu.thread<x>")], 1),
    "linear": ([(BOTH, "#gpu.thread<linear_dim_1>, #gpu.thread<linear_dim_0>")], 1),
    "blocks and threads": ([(ROWS, "#gpu.block<y>"), (COLUMNS, "#gpu.thread<x>")], (2, 3, 2)),
    "linear blocks": ([(ROWS, "#gpu.block<linear_dim_0>"), (COLUMNS, "#gpu.thread<z>")], (2, 2, 1)),
    "threads in threads": ([(ROWS, "#gpu.thread<y>"), (COLUMNS, "#gpu.thread<x>")], 1),
    "lanes": ([(ROWS, "#gpu.warp<x>"), (COLUMNS, "#gpu.lane<linear_dim_0>")], 1),
    "parallel": ([(PARALLEL, ", ".join(map(DIMENSION.format, ["block_x", "thread_y"])))], (3, 2)),
}


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("name", NESTS)
def test_a_mapped_loop_runs_each_iteration_once(api, name):
    loops, groups = NESTS[name]
    out = np.zeros((8, 12), np.int32)
    module = build(api, counting(loops, out.shape))
    actual = module.run(out, np.int64(7), groups=groups, local=(4, 2, 2))[0]
    out[:7, 1:11:2] = 1
    assert actual.tolist() == out.tolist()


@pytest.mark.parametrize("api", APIS)
def test_a_thread_runs_its_own_iteration_and_waits_for_the_others(api):
    body = """%tile = memref.alloc() : memref<32xi32, 3>
      %own = gpu.thread_id x
      %word = arith.index_cast %own : index to i32
      scf.forall (%i) in (32) {
        memref.store %word, %tile[%i] : memref<32xi32, 3>
      } {mapping = [#gpu.thread<x>]}
      %other = affine.apply affine_map<(i) -> (31 - i)>(%own)
      %seen = memref.load %tile[%other] : memref<32xi32, 3>
      memref.store %seen, %out[%own] : memref<32xi32>"""
    out = np.zeros(32, np.int32)
    assert list(build(api, kernel({"out": out}, body, size=32)).run(out)[0]) == [*range(32)][::-1]


@pytest.mark.parametrize(
    "loops, message",
    [
        ([(ROWS, "#gpu.thread<x>"), (COLUMNS, "#gpu.thread<x>")], "taken already"),
        ([(ROWS, "#gpu.warp<x>"), (COLUMNS, "#gpu.thread<y>")], "taken already"),
        ([(ROWS, "#gpu.block<x>"), (COLUMNS, "#gpu.memory_space<global>")], "cannot be mapped"),
    ],
)
def test_a_mapping_that_cannot_be_honoured_is_refused(loops, message):
    assert message in refusal(counting(loops, (8, 12)), "vulkan", suffix=".mlir")


@pytest.mark.parametrize("count", ["-1", "2", "4294967295", "0x10000000000000000 : i128"])
def test_a_wrong_number_of_attributions_is_an_error(count):
    source = f"""gpu.module @m {{
      "gpu.func"() <{{function_type = () -> ()}}> ({{
      ^entry(%tile: memref<4xf32, 3>):
        gpu.return
      }}) {{sym_name = "k", gpu.kernel, workgroup_attributions = {count}}} : () -> ()
    }}"""
    assert re.search(r":2:7: error: .*attributions", refusal(source, "vulkan", suffix=".mlir"))


def test_damaged_bytecode_gives_an_error_or_a_module():
    loops, _ = NESTS["blocks and threads"]
    source = write_source(counting(loops, (8, 12)), ".mlir")
    path = source.with_suffix(".mlirbc")
    execute(tool("mlir-opt"), source, "--emit-bytecode", "--strip-debuginfo", "-o", path)
    sound, rng, messages = path.read_bytes(), random.Random(1), []
    for _ in range(60):
        damaged = bytearray(sound)
        damaged[rng.randrange(4, len(sound) // 2)] = rng.randrange(256)
        path.write_bytes(damaged)
        done = subprocess.run([SPIRULA, "check", path], capture_output=True, timeout=60)
        assert done.returncode == (b"error" in done.stderr) and b"internal" not in done.stderr
        messages.append(done.stderr)
    assert any(b"bytecode" in message for message in messages)


def test_a_uniform_memref_is_constant_only_in_a_shader():
    memref = "memref<i32, #spirv.storage_class<Uniform>>"
    source = kernel({"m": memref, "x": "i32"}, f"memref.store %x, %m[] : {memref}")
    assert "writes to Uniform storage" in refusal(source, "vulkan", suffix=".mlir")
    module = compile_text(source, "opencl", suffix=".mlir")
    assert module.run(np.zeros(1, np.int32), np.int32(5))[0][0] == 5
