"""In a kernel: linalg, tensors, the llvm dialect, layouts without strides, and small floats."""

import numpy as np
import pytest
from harness import APIS, compile_text, execute, refusal, spirula, tool, write_source
from mlir_kernels import build, kernel, pairs, run_cases

CONSTANTS = "\n".join(f"%c{i} = arith.constant {i} : index" for i in range(5))


def run(api, body, before="", **arrays):
    return build(api, kernel(arrays, f"{CONSTANTS}\n{body}", before=before)).run(*arrays.values())


@pytest.mark.parametrize("api", APIS)
def test_linalg_on_memrefs_and_tensors(api):
    body = """
      linalg.matmul ins(%a, %a : memref<3x3xi32>, memref<3x3xi32>) outs(%b : memref<3x3xi32>)
      %x = memref.load %a[%c1, %c1] : memref<3x3xi32>
      %table = arith.constant dense<[1, 20, 300]> : tensor<3xi32>
      %changed = tensor.insert %x into %table[%c0] : tensor<3xi32>
      %product = arith.muli %changed, %table : tensor<3xi32>
      %same = tensor.splat %x : tensor<3xi32>
      %start = tensor.from_elements %x : tensor<i32>
      %dot = linalg.dot ins(%product, %same : tensor<3xi32>, tensor<3xi32>)
          outs(%start : tensor<i32>) -> tensor<i32>
      %r = tensor.extract %dot[] : tensor<i32>
      memref.store %r, %a[%c0, %c0] : memref<3x3xi32>"""
    a = np.arange(9, dtype=np.int32).reshape(3, 3)
    after, product = run(api, body, a=a, b=np.ones_like(a))
    assert (product == a @ a + 1).all() and after[0, 0] == 4 + 4 * (4 + 400 + 90000)


def test_names_and_places_outlast_mlir_opt():
    fill = "linalg.fill ins(%x : f32) outs(%room : memref<4xf32>)\n"
    source = kernel({"x": "f32", "room": "memref<4xf32>"}, fill) + "toy.host_op of any form\n"
    assert "room" in spirula("info", write_source(source, ".mlir")).stdout
    wrong = source.replace(fill, fill + '%n = vector.vscale\ngpu.printf "%d", %n : index')
    assert "input.mlir:7:6: error: 'vector.vscale'" in refusal(wrong, "vulkan", suffix=".mlir")


@pytest.mark.parametrize(
    "op, advice",
    [
        ("%y = tosa.abs %t : (tensor<4xf32>) -> tensor<4xf32>", "--tosa-to-linalg-pipeline"),
        ("%y = shape.const_size 4", "--convert-shape-to-std"),
        (
            "%y = llvm.alloca %n x f32 : (i32) -> !llvm.ptr\nllvm.store %n, %y : i32, !llvm.ptr",
            "--convert-gpu-to-llvm-spv",
        ),
    ],
)
def test_an_op_names_the_pass_that_lowers_it(op, advice):
    source = kernel({"n": "i32"}, f"%t = arith.constant dense<1.0> : tensor<4xf32>\n{op}")
    assert advice in refusal(source, "vulkan", suffix=".mlir")


@pytest.mark.parametrize("api", APIS)
def test_llvm_ops_among_others(api):
    a, b = pairs([0, 1, 5, -7, 0x12345678, 2**31 - 1], np.int32)
    total = a.astype(np.int64) + b
    cases = {
        "%r = llvm.intr.bswap(%a) : (i32) -> i32": a.byteswap(),
        "%r = llvm.intr.sadd.sat(%a, %b) : (i32, i32) -> i32": total.clip(max=2**31 - 1),
        "%t = llvm.mlir.constant(-3 : i8) : i32\n%r = llvm.mul %a, %t : i32": a * np.int32(-3),
        '%t = llvm.icmp "ult" %a, %b : i32\n%r = llvm.select %t, %a, %b : i1, i32':
            np.minimum(a.view("u4"), b.view("u4")).view("i4"),
        """%t = llvm.sitofp %a : i32 to f64
           %t1 = llvm.sitofp %b : i32 to f64
           %t2 = llvm.fcmp "oge" %t, %t1 : f64
           %r = llvm.zext %t2 : i1 to i32""": a >= b,
        """%t = vector.broadcast %a : i32 to vector<2xi32>
           %t1 = llvm.mlir.constant(1 : i32) : i32
           %t2 = llvm.insertelement %b, %t[%t1 : i32] : vector<2xi32>
           %t3 = llvm.shufflevector %t, %t2 [3, 0, 1, 2] : vector<2xi32>
           %r = "llvm.intr.vector.reduce.xor"(%t3) : (vector<4xi32>) -> i32""": a ^ b,
    }  # fmt: skip
    actual = run_cases(api, list(cases), {"a": a, "b": b}, np.int32)
    assert actual.tolist() == [expected.astype(np.int32).tolist() for expected in cases.values()]


@pytest.mark.parametrize("rest", [[], ["--convert-to-llvm", "--canonicalize"]])
@pytest.mark.parametrize("api", APIS)
def test_a_whole_module_in_the_llvm_dialect(api, rest):
    x = np.arange(4, dtype=np.float32)
    body = """%i = gpu.block_id x
      %old = memref.load %x[%i] : memref<4xf32>
      %new = arith.mulf %old, %old : f32
      memref.store %new, %x[%i] : memref<4xf32>"""
    source = kernel({"x": x}, body)
    source = source.replace("@kernels", "@first").replace("mulf", "addf") + source
    conversion = "--convert-gpu-to-llvm-spv=use-64bit-index"
    text = execute(tool("mlir-opt"), conversion, *rest, stdin=source).stdout
    module = compile_text(text, api, "--module", "kernels", suffix=".mlir")
    assert (module.run(x, x, *np.array([0, 4, 1]), groups=4)[1] == x * x).all()


TILED = "affine_map<(i, j) -> (i floordiv 2, j floordiv 3, i mod 2, j mod 3)>"


@pytest.mark.parametrize("rows", ["4", "?"])
@pytest.mark.parametrize("api", APIS)
def test_a_tiled_argument(api, rows):
    tiled = f"memref<{rows}x6xi32, {TILED}>"
    body = f"""{CONSTANTS}
      memref.copy %plain, %tiled : memref<4x6xi32> to {tiled}
      %pad = arith.constant -1 : i32
      %v = vector.transfer_read %tiled[%c1, %c2], %pad : {tiled}, vector<2x5xi32>
      vector.transfer_write %v, %part[%c0, %c0] : vector<2x5xi32>, memref<2x5xi32>"""
    plain, part = np.arange(24, dtype=np.int32).reshape(4, 6), np.zeros((2, 5), np.int32)
    module = build(api, kernel({"plain": plain, "tiled": tiled, "part": part}, body))
    _, memory, part = module.run(plain, np.zeros_like(plain), part)
    assert (memory.ravel() == plain.reshape(2, 2, 2, 3).transpose(0, 2, 1, 3).ravel()).all()
    assert (part[:, :4] == plain[1:3, 2:]).all() and (part[:, 4] == -1).all()


@pytest.mark.parametrize("api", APIS)
def test_an_allocation_with_a_symbol_and_padding(api):
    padded = "memref<5xi32, affine_map<(i)[s] -> ((i + s) mod 4, (i + s) floordiv 4)>>"
    body = f"""%t = memref.alloca()[%c3] : {padded}
      memref.copy %x, %t : memref<5xi32> to {padded}
      memref.copy %t, %y : {padded} to memref<5xi32>"""
    x = np.arange(1, 6, dtype=np.int32)
    assert (run(api, body, x=x, y=np.zeros_like(x))[1] == x).all()


@pytest.mark.parametrize("api", APIS)
def test_arithmetic_on_8_bit_floats(api):
    """f8E5M2 is the upper byte of an f16."""
    every = (np.arange(124, dtype=np.uint16) << 8).view(np.float16).astype(np.float64)

    def rounded(values):
        distance = np.abs(np.abs(values)[:, None] - every)
        is_odd = np.arange(len(every)) % 2
        is_nearest = distance == distance.min(axis=1, keepdims=True)
        nearest = np.where(is_nearest, is_odd, 2).argmin(axis=1)
        return np.copysign(every[nearest], values)

    a, b = pairs([0.875, 1, 1.25, -3, 7, 0.0078125, -112], np.float32)
    prelude = "%x = arith.truncf %a : f32 to f8E5M2\n%y = arith.truncf %b : f32 to f8E5M2"
    cases = {
        "%t = arith.addf %x, %y : f8E5M2": rounded(a + b),
        "%t = arith.divf %x, %y : f8E5M2": rounded(a / b),
        """%t1 = arith.mulf %x, %x : f8E5M2
           %t = arith.subf %t1, %y : f8E5M2""": rounded(rounded(a * a) - b),
        "%t1 = math.absf %x : f8E5M2\n%t = math.sqrt %t1 : f8E5M2": rounded(np.sqrt(np.abs(a))),
        "%t1 = arith.cmpf olt, %x, %y : f8E5M2\n%t = arith.uitofp %t1 : i1 to f8E5M2": a < b,
        """%t1 = vector.from_elements %x, %y : vector<2xf8E5M2>
           %t2 = arith.negf %t1 : vector<2xf8E5M2>
           %t = vector.reduction <maximumf>, %t2 : vector<2xf8E5M2> into f8E5M2""": -np.fmin(a, b),
    }
    lines = [f"{case}\n%r = arith.extf %t : f8E5M2 to f32" for case in cases]
    actual = run_cases(api, lines, {"a": a, "b": b}, np.float32, prelude)
    assert actual.tolist() == [expected.astype(np.float32).tolist() for expected in cases.values()]
