"""Runs what MLIR's own pipelines make of linalg ops, against numpy."""

import re

import numpy as np
import pytest

from harness import execute, tool, write_source
from mlir_kernels import build, memref_type

RANDOM = np.random.default_rng(11)


def floats(*shape):
    return RANDOM.integers(-8, 9, shape).astype("f4") / 4


def bytes_(*shape):
    return RANDOM.integers(-100, 100, shape).astype("i1")


def generic(maps, iterators, body):
    """The text of a linalg.generic, whose last map is that of the output."""
    names = ", ".join("ijkl"[: len(iterators)])
    affine = ", ".join(f"affine_map<({names}) -> ({results})>" for results in maps)
    kinds = ", ".join({"p": '"parallel"', "r": '"reduction"'}[kind] for kind in iterators)
    attributes = f"indexing_maps = [{affine}], iterator_types = [{kinds}]"
    return f"linalg.generic {{{attributes}}} OPERANDS {body}"


def windows(image, size):
    return np.lib.stride_tricks.sliding_window_view(image, size, axis=(1, 2))


# The op, how many loops it has, its arrays with the output last, and what the output becomes.
OPS = {
    "matmul": (
        "linalg.matmul OPERANDS", 3,
        (floats(7, 5), floats(5, 6), floats(7, 6)), lambda a, b, c: c + a @ b,
    ),
    "widening-matmul": (
        "linalg.matmul OPERANDS", 3,
        (bytes_(5, 9), bytes_(9, 4), np.ones((5, 4), "i4")), lambda a, b, c: c + a.astype("i4") @ b,
    ),
    "half-matvec": (
        "linalg.matvec OPERANDS", 2,
        (floats(6, 7).astype("f2"), floats(7).astype("f2"), floats(6)),
        lambda a, x, y: y + a.astype("f4") @ x,
    ),
    "row-maximum": (
        generic(["i, j", "i"], "pr", """{ ^bb0(%x: f32, %m: f32):
          %r = arith.maximumf %x, %m : f32
          linalg.yield %r : f32 }"""), 2,
        (floats(5, 11), np.full(5, -np.inf, "f4")), lambda x, m: x.max(1),
    ),
    "transposed-bias-relu": (
        generic(["j, i", "j", "i, j"], "pp", """{ ^bb0(%x: f32, %b: f32, %o: i8):
          %zero = arith.constant 0.0 : f32
          %sum = arith.addf %x, %b : f32
          %relu = arith.maxnumf %sum, %zero : f32
          %r = arith.fptosi %relu : f32 to i8
          linalg.yield %r : i8 }"""), 2,
        (floats(7, 5), floats(7), bytes_(5, 7)),
        lambda x, b, o: np.maximum(x.T + b, 0).astype("i1"),
    ),
    "causal-mask": (
        generic(["i, j", "i, j"], "pp", """{ ^bb0(%x: f32, %o: f32):
          %i = linalg.index 0 : index
          %j = linalg.index 1 : index
          %below = arith.cmpi sge, %i, %j : index
          %r = arith.select %below, %x, %o : f32
          linalg.yield %r : f32 }"""), 2,
        (floats(6, 7), floats(6, 7)), lambda x, o: np.where(np.tri(6, 7), x, o),
    ),
    "count-flags": (
        generic(["i, j", "j"], "rp", """{ ^bb0(%x: i1, %n: i64):
          %one = arith.extui %x : i1 to i64
          %r = arith.addi %n, %one : i64
          linalg.yield %r : i64 }"""), 2,
        (bytes_(9, 6) > 0, np.arange(6)), lambda x, n: n + x.sum(0),
    ),
    "convolution": (
        "linalg.conv_2d_nhwc_hwcf OPERANDS", 3,
        (floats(1, 6, 7, 2), floats(2, 3, 2, 3), floats(1, 5, 5, 3)),
        lambda x, w, o: o + np.einsum("nhwcij,ijcf->nhwf", windows(x, (2, 3)), w),
    ),
}  # fmt: skip

TILE = """%tiled, %loops:LOOPS = transform.structured.tile_using_for %op tile_sizes SIZES
    : (ANY) -> (TYPES)"""
MASKED = TILE + "\ntransform.structured.vectorize %tiled vector_sizes SIZES : ANY"
PROMOTE = TILE + "\ntransform.structured.promote %tiled {use_alloca} : (ANY) -> ANY"
LOWER_VECTORS = """
  %function = transform.structured.match ops{["func.func"]} in %root : (ANY) -> ANY
  transform.apply_patterns to %function {
    transform.apply_patterns.vector.lower_masked_transfers
    transform.apply_patterns.vector.transfer_permutation_patterns
    transform.apply_patterns.vector.lower_multi_reduction lowering_strategy = "innerparallel"
    transform.apply_patterns.vector.lower_transpose
    transform.apply_patterns.vector.lower_shape_cast
    transform.apply_patterns.vector.lower_broadcast
  } : ANY"""
BUFFERIZE = (
    "--one-shot-bufferize=bufferize-function-boundaries "
    "function-boundary-type-conversion=identity-layout-map"
)
PAD = TILE + """
  %padded, %pad, %copy = transform.structured.pad %tiled pad_to_multiple_of SIZES
      {padding_dimensions = DIMENSIONS} : (ANY) -> (ANY, ANY, ANY)"""  # fmt: skip

# Whether it starts from tensors, the transform script, and the passes after it.
PIPELINES = {
    "affine": (False, "", ["--convert-linalg-to-affine-loops", "--affine-loop-tile=tile-size=4",
                           "--affine-data-copy-generate=generate-dma=0 fast-mem-space=0",
                           "--affine-scalrep"]),
    "promoted": (False, PROMOTE, ["--convert-linalg-to-loops"]),
    "unstructured": (False, TILE, ["--convert-linalg-to-parallel-loops",
                                   "--expand-strided-metadata", "--lower-affine",
                                   "--convert-scf-to-cf", "--canonicalize"]),
    "masked": (True, MASKED, [BUFFERIZE, "--convert-linalg-to-loops", "--canonicalize"]),
    "lowered-vectors": (False, MASKED + LOWER_VECTORS, ["--lower-vector-mask",
                        "--convert-vector-to-scf", "--fold-memref-alias-ops", "--canonicalize"]),
    "padded": (True, PAD, [BUFFERIZE, "--convert-linalg-to-loops", "--buffer-loop-hoisting"]),
}  # fmt: skip


def operands(arrays, type_of):
    *inputs, output = [(f"%a{i}", type_of(array)) for i, array in enumerate(arrays)]
    names, types = (", ".join(part) for part in zip(*inputs))
    return f"ins({names} : {types}) outs({output[0]} : {output[1]})"


def tensor_type(array):
    return memref_type(array).replace("memref", "tensor")


def function(op, arrays, on_tensors):
    name = "m" if on_tensors else "a"
    signature = ", ".join(f"%{name}{i}: {memref_type(array)}" for i, array in enumerate(arrays))
    body = op.replace("OPERANDS", operands(arrays, tensor_type if on_tensors else memref_type))
    if on_tensors:
        out = arrays[-1]
        body = "".join(
            f"%a{i} = bufferization.to_tensor %m{i} restrict writable "
            f": {memref_type(array)} to {tensor_type(array)}\n"
            for i, array in enumerate(arrays)
        ) + f"""%result = {body} -> {tensor_type(out)}
          bufferization.materialize_in_destination %result in writable %m{len(arrays) - 1}
              : ({tensor_type(out)}, {memref_type(out)}) -> ()"""
    return f"func.func @test({signature}) {{\n{body}\nreturn\n}}"


def script(steps, op, loops):
    for word, text in {
        "LOOPS": loops,
        "SIZES": [2, 4, 3][:loops],
        "DIMENSIONS": list(range(loops)),
        "TYPES": ", ".join(["ANY"] * (loops + 1)),
    }.items():
        steps = steps.replace(word, str(text))
    return f"""module attributes {{transform.with_named_sequence}} {{
      transform.named_sequence @__transform_main(%root: ANY {{transform.readonly}}) {{
        %op = transform.structured.match ops{{["{op.split()[0]}"]}} in %root : (ANY) -> ANY
        {steps}
        transform.yield
      }}
    }}""".replace("ANY", "!transform.any_op")


def optimize(source, *passes):
    return execute(tool("mlir-opt"), write_source(source), *passes).stdout


def lowered(name, pipeline):
    (op, loops, arrays, _), (on_tensors, steps, passes) = OPS[name], PIPELINES[pipeline]
    source = function(op, arrays, on_tensors) + script(steps, op, loops)
    text = optimize(source, "--transform-interpreter", *passes)
    # The script is the only module inside the outer one.
    text = re.sub(r"^  module attributes.*^  }$", "", text, flags=re.MULTILINE | re.DOTALL)
    abi = "attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [1, 1, 1]>}"
    return re.sub(r"(func\.func @test\(.*\)) \{", rf"\1 {abi} {{", text)


@pytest.mark.parametrize(
    "name, pipeline, setting",
    [
        ("matmul", "masked", "opencl"),
        ("matmul", "promoted", "vulkan"),
        ("widening-matmul", "lowered-vectors", "vulkan-32-bit"),
        ("half-matvec", "padded", "vulkan"),
        ("row-maximum", "masked", "vulkan"),
        ("transposed-bias-relu", "lowered-vectors", "vulkan"),
        ("causal-mask", "unstructured", "vulkan"),
        ("count-flags", "promoted", "opencl"),
        ("convolution", "affine", "vulkan"),
    ],
)
def test_one_invocation(name, pipeline, setting):
    _, _, arrays, reference = OPS[name]
    actual = build(setting, lowered(name, pipeline)).run(*arrays)[-1]
    np.testing.assert_array_equal(actual, reference(*arrays))


@pytest.mark.parametrize("setting", ["vulkan", "opencl"])
def test_an_outlined_launch_of_open_size(setting):
    """The host code stays in the file, and the last tiles are partial."""
    a, b, c = OPS["matmul"][2]
    source = re.sub(r"<\dx\dx", "<?x?x", function("linalg.matmul OPERANDS", (a, b, c), False))
    text = optimize(
        source, "--convert-linalg-to-parallel-loops",
        "--scf-parallel-loop-tiling=parallel-loop-tile-sizes=4,4 no-min-max-bounds",
        "--gpu-map-parallel-loops", "--convert-parallel-loops-to-gpu", "--canonicalize",
        "--gpu-launch-sink-index-computations", "--gpu-kernel-outlining",
    )  # fmt: skip
    np.testing.assert_array_equal(build(setting, text).run(a, b, c, groups=(2, 2))[2], c + a @ b)
