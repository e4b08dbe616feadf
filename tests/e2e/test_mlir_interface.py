"""The bytes that the host sees, and the ops that MLIR's CPU lowering is no model for."""

import re

import numpy as np
import pytest

from harness import (
    APIS, ROOT, Module, compile_file, execute, new_folder, spirula, tool, validate, write_source,
)  # fmt: skip
from mlir_kernels import SETTINGS, build, kernel


@pytest.mark.parametrize("setting", SETTINGS)
def test_element_types_keep_their_bytes(setting):
    """Each invocation turns one element round, and its neighbours write the rest of the word."""
    rng = np.random.default_rng(1)
    sizes = {"i1": 8, "i2": 2, "i4": 4, "i8": 8, "i24": 32, "bf16": 16, "index": 64, "i128": 128}
    sizes |= {"complex<f16>": 32, "complex<i8>": 16, "vector<3xf32>": 96, "vector<3xi4>": 12}
    sizes |= {"vector<2x2xi16>": 64, "f8E4M3FN": 8}
    arguments, buffers, expected = {}, [], []
    body = "%id = gpu.global_id x\n%other = affine.apply affine_map<(i) -> (15 - i)>(%id)\n"
    for n, (t, size) in enumerate(sizes.items()):
        bits = rng.integers(0, 2, (16, size), np.uint8)
        used = {"i1": 1, "i24": 24}.get(t, size)
        bits[:, used:] = 0
        if "f" in t:
            bits[:, 14::16] = 0  # No NaN, whose bits may change.
        arguments |= {f"in{n}": f"memref<16x{t}>", f"out{n}": f"memref<16x{t}>"}
        packed = np.packbits(bits, bitorder="little")
        buffers += [packed, np.zeros_like(packed)]
        expected.append(np.packbits(bits[::-1], bitorder="little"))
        body += f"""%v{n} = memref.load %in{n}[%other] : memref<16x{t}>
            memref.store %v{n}, %out{n}[%id] : memref<16x{t}>\n"""
    actual = build(setting, kernel(arguments, body, size=16)).run(*buffers)[1::2]
    for t, got, wanted in zip(sizes, actual, expected):
        np.testing.assert_array_equal(got, wanted, err_msg=t)


@pytest.mark.parametrize("setting, level", list(zip(SETTINGS, ("-O0", "-O1", "-O1"))))
def test_scalars_and_open_layouts_are_arguments(setting, level):
    view = "memref<?x?xi32, strided<[?, 1], offset: ?>>"
    helper = f"""func.func private @corner(%m: {view}, %unused: memref<?xi32>) -> i32 {{
      %c1 = index.constant 1
      %columns = memref.dim %m, %c1 : {view}
      %last = index.sub %columns, %c1
      %x = memref.load %m[%c1, %last] : {view}
      return %x : i32
    }}"""
    body = f"""
      %x = func.call @corner(%m, %out) : ({view}, memref<?xi32>) -> i32
      %wide = arith.extsi %byte : i8 to i32
      %sum = arith.addi %x, %wide : i32
      scf.if %flag {{ memref.store %sum, %out[%at] : memref<?xi32> }}"""
    arguments = {"m": view, "out": "memref<?xi32>", "at": "index", "byte": "i8", "flag": "i1"}
    module = build(setting, kernel(arguments, body, before=helper), level)
    names = re.findall(r"arg\d\.\w+", spirula("info", module.path).stdout)
    assert names == ["arg0.size1", "arg0.stride0", "arg0.offset"]
    # `spirula run` takes those from the array's shape.
    data = np.arange(40, dtype="i4").reshape(4, 10)
    scalars = (np.int64(2), np.int8(-7), np.uint8(1))
    assert module.run(data, np.zeros(3, "i4"), *scalars)[1].tolist() == [0, 0, 12]


def run_on_sixteen(api, body, before="", level="-O1"):
    x = np.arange(16, dtype="i4")
    constants = "".join(f"%c{n} = index.constant {n}\n" for n in range(4))
    source = kernel({"x": x}, constants + body, before=before)
    return build(api, source, level).run(x)[0].tolist()


def test_scans_and_contractions():
    body = """
      %v = vector.load %x[%c2] : memref<16xi32>, vector<6xi32>
      %m = vector.shape_cast %v : vector<6xi32> to vector<2x3xi32>
      %two = arith.constant dense<[10, -1]> : vector<2xi32>
      %three = arith.constant dense<100> : vector<3xi32>
      %rows, %ends = vector.scan <mul>, %m, %two {inclusive = false, reduction_dim = 1}
          : vector<2x3xi32>, vector<2xi32>
      %columns, %_ = vector.scan <add>, %m, %three {inclusive = true, reduction_dim = 0}
          : vector<2x3xi32>, vector<3xi32>
      %bytes = arith.trunci %rows : vector<2x3xi32> to vector<2x3xi8>
      %at = vector.extract %v[1] : i32 from vector<6xi32>
      %three_again = index.casts %at : i32 to index
      %which = index.sub %three_again, %c2
      %row = vector.extract %bytes[%which] : vector<3xi8> from vector<2x3xi8>
      %mask = vector.create_mask %c2, %c2 : vector<2x3xi1>
      %products = vector.mask %mask { vector.contract {
          indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>,
                           affine_map<(i, k) -> (i)>],
          iterator_types = ["parallel", "reduction"]}
          %bytes, %row, %two : vector<2x3xi8>, vector<3xi8> into vector<2xi32>
      } : vector<2x3xi1> -> vector<2xi32>
      %flat = vector.shape_cast %rows : vector<2x3xi32> to vector<6xi32>
      %sums = vector.shape_cast %columns : vector<2x3xi32> to vector<6xi32>
      %left = vector.shuffle %flat, %sums [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]
          : vector<6xi32>, vector<6xi32>
      %right = vector.interleave %ends, %products : vector<2xi32> -> vector<4xi32>
      affine.vector_store %left, %x[0] : memref<16xi32>, vector<12xi32>
      affine.vector_store %right, %x[12] : memref<16xi32>, vector<4xi32>"""
    scans = [10, 20, 60, -1, -5, -30] + [2, 3, 4, 7, 9, 11]
    assert run_on_sixteen("vulkan", body) == scans + [60, 10 - 10 - 100, -30, -1 + 1 + 25]


def test_transfers_and_constant_tables(api):
    before = """
      memref.global "private" constant @nibbles : memref<5xi4> = dense<[1, -2, 3, -8, 7]>
      memref.global "private" @never_written : memref<2xi32> = dense<[41, 42]>"""
    body = """
      %tag = memref.alloca() : memref<1xi32>
      %copy = memref.alloca() : memref<4xi32>
      memref.dma_start %x[%c2], %copy[%c1], %c3, %tag[%c0]
          : memref<16xi32>, memref<4xi32>, memref<1xi32>
      memref.dma_wait %tag[%c0], %c3 : memref<1xi32>
      %three = memref.load %copy[%c2] : memref<4xi32>
      %i = index.casts %three : i32 to index
      %nibbles = memref.get_global @nibbles : memref<5xi4>
      %nibble = memref.load %nibbles[%i] : memref<5xi4>
      %a = arith.extsi %nibble : i4 to i32
      %table = arith.constant dense<[[1, 2, 3, 4], [5, 6, 7, 8]]> : tensor<2x4xi32>
      %b = tensor.extract %table[%c1, %i] : tensor<2x4xi32>
      %pair = memref.get_global @never_written : memref<2xi32>
      %c = memref.load %pair[%c1] : memref<2xi32>
      %all = vector.from_elements %a, %b, %c : vector<3xi32>
      vector.store %all, %x[%c0] : memref<16xi32>, vector<3xi32>"""
    assert run_on_sixteen(api, body, before)[:4] == [-8, 8, 42, 3]


def test_addresses():
    body = """
      %base = memref.extract_aligned_pointer_as_index %x : memref<16xi32> -> index
      %low = index.and %base, %c3
      %is_aligned = index.cmp eq(%low, %c0)
      %is_set = index.cmp ne(%base, %c0)
      %both = vector.from_elements %is_aligned, %is_set : vector<2xi1>
      %r = arith.extsi %both : vector<2xi1> to vector<2xi32>
      vector.store %r, %x[%c0] : memref<16xi32>, vector<2xi32>"""
    assert run_on_sixteen("opencl", body)[:2] == [-1, -1]


def test_spirv_ops_in_a_kernel(api):
    body = """
      %three = memref.load %x[%c3] : memref<16xi32>
      %seven = spirv.Constant 7 : i32  // A comment.
      %sum = spirv.IAdd %three,
                        %seven : i32
      %real = spirv.ConvertSToF %sum : i32 to f32
      %root = spirv.GL.Sqrt %real : f32
      %whole = spirv.CL.floor %root : f32
      %back = arith.fptosi %whole : f32 to i32
      %is_less = "spirv.SLessThan"(%back, %sum) : (i32, i32) -> i1
      %cells = spirv.Variable : !spirv.ptr<!spirv.array<4 x i32>, Function>
      %cell = spirv.AccessChain %cells[%back] : !spirv.ptr<!spirv.array<4 x i32>, Function>, i32
          -> !spirv.ptr<i32, Function>
      spirv.Store "Function" %cell, %sum : i32
      spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|WorkgroupMemory>
      %stored = spirv.Load "Function" %cell : i32
      %chosen = spirv.Select %is_less, %stored, %three : i1, i32
      %at = builtin.unrealized_conversion_cast %back : i32 to index
      memref.store %chosen, %x[%at] : memref<16xi32>"""
    assert run_on_sixteen(api, body)[:5] == [0, 1, 2, 10, 4]


@pytest.mark.parametrize("api, level", [("vulkan", "-O0"), ("opencl", "-O1")])
def test_spirv_symbols_and_bit_fields(api, level):
    before = """
      spirv.SpecConstant @count spec_id(7) = 4 : i32
      spirv.GlobalVariable @size built_in("NumWorkgroups") : !spirv.ptr<vector<3xi32>, Input>
      spirv.GlobalVariable @cell : !spirv.ptr<i32, Workgroup>"""
    body = """
      %count = spirv.mlir.referenceof @count : i32
      %size = spirv.mlir.addressof @size : !spirv.ptr<vector<3xi32>, Input>
      %cell = spirv.mlir.addressof @cell : !spirv.ptr<i32, Workgroup>
      %groups = spirv.Load "Input" %size : vector<3xi32>
      %one = spirv.CompositeExtract %groups[2 : i32] : vector<3xi32>
      %nine = affine.load %x[9] : memref<16xi32>
      %a = spirv.BitFieldInsert %one, %nine, %one, %count : i32, i32, i32
      spirv.Store "Workgroup" %cell, %a : i32
      %stored = spirv.Load "Workgroup" %cell : i32
      %b = spirv.BitFieldSExtract %stored, %one, %count : i32, i32, i32
      %c = spirv.BitFieldUExtract %stored, %one, %count : i32, i32, i32
      %d = spirv.BitReverse %count : i32
      %all = vector.from_elements %a, %b, %c, %d : vector<4xi32>
      vector.store %all, %x[%c0] : memref<16xi32>, vector<4xi32>"""
    assert run_on_sixteen(api, body, before, level)[:4] == [19, -7, 9, 2**29]


def test_printing():
    body = """
      %id = gpu.global_id x
      %half = arith.constant 1.5 : f16
      %byte = arith.constant -3 : i8
      gpu.printf "%lld: %5.2f%% %d\\n", %id, %half, %byte : index, f16, i8
      %v = arith.constant dense<[[1, -2], [3, 4]]> : vector<2x2xi32>
      vector.print %v : vector<2x2xi32>"""
    source = kernel({}, body)
    output = spirula("run", build("opencl", source).path, "--api", "opencl", "--groups", "1").stdout
    assert "0:  1.50% -3\n( ( 1, -2 ), ( 3, 4 ) )\n" in output
    assert spirula("run", build("vulkan", source).path, "--groups", "1").stdout == output


def test_bytecode_gives_the_same_module():
    source = write_source(kernel({"x": "memref<?xf32, #spirv.storage_class<StorageBuffer>>"}, """
      %i = gpu.global_id x
      %v = arith.constant dense<[1.0, 2.0]> : vector<2xf32>
      vector.store %v, %x[%i] : memref<?xf32, #spirv.storage_class<StorageBuffer>>, vector<2xf32>
    """))  # fmt: skip
    folder = new_folder()
    execute(tool("mlir-opt"), source, "--emit-bytecode", "-o", folder / "input")
    spirula("compile", folder / "input", "-o", folder / "out.spv")
    validate(folder / "out.spv", "vulkan")
    x = Module(folder / "out.spv", "vulkan").run(np.zeros(3, "f4"))[0]
    assert x.tolist() == [1, 2, 0]


def test_the_page_of_ops_is_current_and_whole():
    page = spirula("ops").stdout
    assert "it has no rule" not in page
    assert page == (ROOT / "docs/mlir-ops.md").read_text(), "run: spirula ops -o docs/mlir-ops.md"


@pytest.mark.parametrize("api", APIS)
def test_an_allocation_whose_size_has_a_bound(api):
    body = """
      %first = memref.load %x[%c3] : memref<16xi32>
      %start = arith.index_cast %first : i32 to index
      %rows = affine.min affine_map<(d) -> (4, 6 - d)>(%start)
      %six = arith.muli %c2, %c3 : index
      %columns = arith.ceildivsi %six, %c3 : index
      %tile = memref.alloca(%rows, %columns) : memref<?x?xi32>
      %view = memref.reinterpret_cast %x to offset: [8], sizes: [%rows, %columns], strides: [1, 3]
          : memref<16xi32> to memref<?x?xi32, strided<[1, 3], offset: 8>>
      memref.copy %view, %tile : memref<?x?xi32, strided<[1, 3], offset: 8>> to memref<?x?xi32>
      %flat = memref.collapse_shape %tile [[0, 1]] : memref<?x?xi32> into memref<?xi32>
      %all = vector.load %flat[%c0] : memref<?xi32>, vector<6xi32>
      vector.store %all, %x[%c0] : memref<16xi32>, vector<6xi32>"""
    assert run_on_sixteen(api, body)[:7] == [8, 11, 9, 12, 10, 13, 6]


@pytest.mark.parametrize("api", APIS)
def test_each_call_returns_memory_of_its_own(api):
    helper = """func.func private @boxed(%v: i32) -> memref<i32> {
      %box = memref.alloc() : memref<i32>
      memref.store %v, %box[] : memref<i32>
      return %box : memref<i32>
    }"""
    body = """
      %two = memref.load %x[%c2] : memref<16xi32>
      %three = memref.load %x[%c3] : memref<16xi32>
      %a = func.call @boxed(%two) : (i32) -> memref<i32>
      %b = func.call @boxed(%three) : (i32) -> memref<i32>
      %unsigned = builtin.unrealized_conversion_cast %b : memref<i32> to memref<ui32>
      %first = memref.load %a[] : memref<i32>
      %bits = memref.load %unsigned[] : memref<ui32>
      %second = builtin.unrealized_conversion_cast %bits : ui32 to i32
      memref.store %first, %x[%c0] : memref<16xi32>
      memref.store %second, %x[%c1] : memref<16xi32>"""
    assert run_on_sixteen(api, body, before=helper)[:2] == [2, 3]


def test_assertions_print_only_with_debug_information():
    source = kernel({}, """
      %id = gpu.global_id x
      %two = index.constant 2
      %fits = index.cmp ult(%id, %two)
      cf.assert %fits, "100% in range"
    """)  # fmt: skip
    module = build("opencl", source, "-g")
    output = spirula("run", module.path, "--api", "opencl", "--groups", "3").stdout
    assert re.findall(r"input.mlir:(.*)", output) == ["10: assertion failed: 100% in range"]
    debug = ("--printf", "debug")
    assert "NonSemantic.DebugPrintf" in build("vulkan", source, "-g", *debug).disassemble()
    assert "NonSemantic.DebugPrintf" not in build("vulkan", source, *debug).disassemble()
    assert not spirula("check", write_source(source, ".mlir")).stderr


def test_floats_and_places_are_read_as_by_mlir():
    """The parser takes shortcuts to both. Bytecode has what MLIR alone makes of the same text."""
    literals = ["0.1", "4.9e-324", "2.2250738585072011e-308", "1.7976931348623157e308", "1.0e400",
                "1.0e-400", "9007199254740993.0", "5.", "0." + "3" * 800]  # fmt: skip
    body = "".join(
        f"""%v{i} = arith.constant {text} : f64
        %i{i} = index.constant {i}\r
        \tmemref.store %v{i}, %x[%i{i}] : memref<9xf64> // stored\n"""
        for i, text in enumerate(literals)
    )
    source = write_source(kernel({"x": "memref<9xf64>"}, body), ".mlir")
    bytecode = source.with_suffix(".mlirbc")
    execute(tool("mlir-opt"), source, "--emit-bytecode", "-o", bytecode)
    ours, theirs = (
        re.findall(r"(?:OpConstant %double|OpLine \S+) (.*)", module.disassemble())
        for module in (compile_file(path, "vulkan", "-g") for path in (source, bytecode))
    )
    assert ours == theirs and len(ours) > 2 * len(literals) - 2


@pytest.mark.parametrize(
    "body",
    [
        "scf.for %i = %n to %n step %n {}",
        "scf.parallel (%i) = (%n) to (%n) step (%n) {}",
        "scf.forall (%i) in (%n) {}",
        "affine.for %i = 0 to 4 {}",
        "memref.alloca_scope {}",
        "vector.mask %m { vector.transfer_write %v, %x[%n] : vector<2xf32>, memref<8xf32> }"
        " : vector<2xi1>",
        '%sum = "arith.\\61ddi"(%n, %n) : (index, index) -> index',
    ],
)
def test_ops_whose_names_the_text_does_not_spell(body):
    arguments = {"n": "index", "m": "vector<2xi1>", "v": "vector<2xf32>", "x": "memref<8xf32>"}
    assert "OpEntryPoint" in build("vulkan", kernel(arguments, body)).disassemble()
