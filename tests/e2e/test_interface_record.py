"""A kernel's interface outlasts the tools that rewrite a module."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from harness import Module, compile_file, compile_text, execute, new_folder, spirula, tool, validate

EARLIER = Path(__file__).with_name("earlier_release")
TARGETS = [
    ["vulkan1.0"],
    ["vulkan"],
    ["vulkan", "--push-constants"],
    ["opencl1.2"],
    ["opencl"],
]


def described(path):
    return json.loads(spirula("info", path, "--json").stdout)


def interface(module):
    """All that a host needs, but for names and the numbers of types."""
    info = described(module.path)
    for entry in info["entryPoints"]:
        for argument in entry["arguments"]:
            del argument["name"], argument["type"]
    return info["choices"], info["deviceNeeds"], info["entryPoints"]


def stripped(module):
    path = new_folder() / "stripped.spv"
    execute(tool("spirv-opt"), "--strip-debug", module.path, "-o", path)
    validate(path, module.target)
    result = Module(path, module.target)
    assert "OpName" not in result.disassemble()
    return result


def check_mixed(module):
    x, y = np.arange(4, dtype=np.int32), np.zeros(4, np.int32)
    results = module.run("local:16", np.int32(10), x, x, np.int32(3), y, entry="mixed", local=4)
    assert results[5].tolist() == [33, 23, 13, 3]
    assert module.run(x, y, entry="second", local=2)[1].tolist() == [7, 7, 0, 0]


def check_shaped(module):
    x = np.arange(12, dtype=np.int32).reshape(3, 4)
    assert module.run(x, np.zeros(2, np.int32))[1].tolist() == [9, 0]


CHECKS = {"mixed": check_mixed, "shaped": check_shaped}


@pytest.mark.parametrize("options", TARGETS, ids=" ".join)
@pytest.mark.parametrize("source", ["mixed.cl", "shaped.mlir"])
def test_a_stripped_module_is_described_and_run_as_before(source, options):
    module = compile_file(EARLIER / source, *options)
    assert "OpExtension \"SPV_KHR_non_semantic_info\"" not in module.disassemble()
    bare = stripped(module)
    assert interface(bare) == interface(module)
    CHECKS[Path(source).stem](bare)


def test_the_record_outlasts_lifting_and_optimising():
    module = compile_file(EARLIER / "shaped.mlir", "vulkan", "--push-constants")
    text = spirula("lift", stripped(module).path).stdout
    again = compile_text(text, "vulkan", "-O1", suffix=".mlir")
    assert interface(again) == interface(module)


def test_local_memory_of_a_fixed_size_keeps_its_position():
    source = """gpu.module @m {
      gpu.func @k(%scratch: memref<4xi32, #gpu.address_space<workgroup>>,
                  %y: memref<4xi32>) kernel {
        %i = gpu.thread_id x
        %five = arith.constant 5 : i32
        memref.store %five, %scratch[%i] : memref<4xi32, #gpu.address_space<workgroup>>
        gpu.barrier
        %v = memref.load %scratch[%i] : memref<4xi32, #gpu.address_space<workgroup>>
        memref.store %v, %y[%i] : memref<4xi32>
        gpu.return
      }
    }"""
    module = stripped(compile_text(source, "vulkan"))
    assert module.run("local:16", np.zeros(4, np.int32), local=4)[1].tolist() == [5] * 4


@pytest.mark.parametrize("options", [[], ["--push-constants"]])
def test_unused_arguments_keep_the_others_in_place(options):
    source = "kernel void k(local int *a, int b, global int *y, local int *c) { *y = 1; }"
    module = stripped(compile_text(source, "vulkan1.1", *options, suffix=".cl"))
    arguments = described(module.path)["entryPoints"][0]["arguments"]
    assert [each["position"] for each in arguments if each.get("binding") == 2] == [2]
    assert module.run("local:4", np.int32(0), np.zeros(1, np.int32), "local:4")[2][0] == 1


def test_chosen_bindings_are_not_taken_for_positions():
    source = """gpu.module @m {
      gpu.func @k(%x: i32 {spirv.interface_var_abi = #spirv.interface_var_abi<(0, 1)>},
                  %y: memref<i32> {spirv.interface_var_abi = #spirv.interface_var_abi<(0, 0)>},
                  %unused: i32) kernel {
        memref.store %x, %y[] : memref<i32>
        gpu.return
      }
      gpu.func @other() kernel { gpu.return }
    }"""
    module = stripped(compile_text(source, "vulkan1.1"))
    assert module.run(np.int32(6), np.zeros(1, np.int32), np.int32(0), entry="k")[1][0] == 6


def test_a_kernel_of_plain_buffers_needs_no_record():
    source = "kernel void k(global int *x, int n) { *x = n; }"
    for target in ("vulkan", "opencl"):
        text = compile_text(source, target, suffix=".cl").disassemble()
        assert str(int.from_bytes(b"SPIF", "little")) not in text


def test_a_record_may_be_longer_than_an_instruction():
    count, values = 51, 200
    params = ", ".join(f"i32 %v{i}" for i in range(values))
    kernels = [
        f"define spir_kernel void @k{n}({params}, ptr addrspace(1) %y) {{\n"
        "store i32 %v0, ptr addrspace(1) %y\nret void\n}"
        for n in range(count)
    ]
    source = "\n".join(['target triple = "spir64"', *kernels])
    module = stripped(compile_text(source, "vulkan", "--push-constants", suffix=".ll"))
    assert module.disassemble().count(f"%uint_{int.from_bytes(b'SPIF', 'little')} %") == 2
    for entry in described(module.path)["entryPoints"]:
        assert [each.get("binding") for each in entry["arguments"]] == [None] * values + [values]


def with_record(words):
    """A shader with one buffer, and a record of these words."""
    words = [int.from_bytes(b"SPIF", "little"), *words]
    constants = "\n".join(f"%w{i} = OpConstant %i32 {word}" for i, word in enumerate(words))
    text = f"""OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "k"
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %Box Block
        OpMemberDecorate %Box 0 Offset 0
        OpDecorate %x DescriptorSet 2
        OpDecorate %x Binding 5
        %void = OpTypeVoid
        %fn = OpTypeFunction %void
        %i32 = OpTypeInt 32 0
        {constants}
        %length = OpConstant %i32 {len(words)}
        %Words = OpTypeArray %i32 %length
        %record = OpSpecConstantComposite %Words {" ".join(f"%w{i}" for i in range(len(words)))}
        %Box = OpTypeStruct %i32
        %Pointer = OpTypePointer StorageBuffer %Box
        %x = OpVariable %Pointer StorageBuffer
        %main = OpFunction %void None %fn
        %entry = OpLabel
        OpReturn
        OpFunctionEnd"""
    path = new_folder() / "record.spv"
    execute(tool("spirv-as"), "--target-env", "spv1.3", "-", "-o", path, stdin=text)
    return described(path)["entryPoints"][0]["arguments"][0].get("position")


KERNEL = [4, 1, ord("k")]


@pytest.mark.parametrize(
    "words, position",
    [
        ([*KERNEL, 6, 4, 1, 2, 5, 3], 3),
        ([99, 2, 6, 6, *KERNEL, 6, 5, 1, 2, 5, 3, 99], 3),  # What a later release may add.
        ([*KERNEL, 6, 4, 1, 2, 5], 0),  # Cut short.
        ([*KERNEL, 6, 0xFFFFFFFF, 1, 2, 5, 3], 0),
        ([*KERNEL, 7, 6, 1, 2, 5, 0, 99, 0], 0),  # No such kind of extra argument.
        ([6, 4, 1, 2, 5, 3], 0),  # Of no kernel.
    ],
)
def test_the_record_is_read_as_documented(words, position):
    assert with_record(words) == position


def test_a_buffer_that_may_overlap_is_still_only_read():
    source = """kernel void k(global int *y, global int *x, global int *counts) {
      y[x[0]] = x[1];
      atomic_inc(counts);
    }"""
    module = compile_text(source, "vulkan", suffix=".cl")
    assert "NonWritable" not in module.disassemble()
    arguments = described(module.path)["entryPoints"][0]["arguments"]
    assert [argument["readOnly"] for argument in arguments] == [False, True, False]
    printed = spirula("run", module.path, "0", "0,4", "0").stdout
    assert re.findall(r"arg\d", printed) == ["arg0", "arg2"]


def test_a_volatile_buffer_is_still_only_read():
    source = "kernel void k(global int *restrict y, volatile global int *x) { *y = *x; }"
    arguments = described(compile_text(source, "vulkan", suffix=".cl").path)["entryPoints"][0]
    assert [argument["readOnly"] for argument in arguments["arguments"]] == [False, True]


@pytest.mark.parametrize("target", ["vulkan1.0", "vulkan", "opencl"])
@pytest.mark.parametrize(
    "shape, element, space",
    [
        ("16", "complex<f16>", "Uniform"),
        ("?", "f32", "Uniform"),
        ("5", "i8", "StorageBuffer"),
        ("4", "vector<3xf32>", "StorageBuffer"),
        ("8", "i64", "Workgroup"),
    ],
)
def test_type_agrees_with_compile(shape, element, space, target):
    memref = f"memref<{shape}x{element}, #spirv.storage_class<{space}>>"
    source = f"""gpu.module @m {{
      gpu.func @k(%x: {memref}, %y: memref<?x{element}>) kernel {{
        %i = gpu.thread_id x
        %v = memref.load %x[%i] : {memref}
        memref.store %v, %y[%i] : memref<?x{element}>
        gpu.return
      }}
    }}"""
    text = spirula("lift", compile_text(source, target).path).stdout
    for alias, meaning in reversed(re.findall(r"^(!\w+) = (.*)$", text, re.MULTILINE)):
        text = re.sub(rf"{alias}\b", meaning, text)
    declared = re.search(r"(?:GlobalVariable @(?:x|arg0)\b.*?|@k\(%\w+) ?: (!spirv.*)", text)[1]
    assert declared.startswith(spirula("type", memref, "--target", target).stdout.splitlines()[0])
