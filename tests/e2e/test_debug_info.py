"""`-g`: what it describes, that it leaves the code alone, and the way back to LLVM's metadata."""

import re

import numpy as np
from harness import (
    clang_bitcode,
    compile_file,
    compile_text,
    execute,
    new_folder,
    spirula,
    tool,
    validate,
    write_source,
)
from test_kernels import check, each_kernel
from test_lift_llvm import lifted

SOURCE = """enum Side { LEFT = -1, RIGHT = 4 };
typedef struct Node { global struct Node* next; float4 colour; short grid[2][3]; } Node;
union Bits { float real; uint whole; };
constant int table[2] = {10, 20};

static int twice(int value) {
  const int doubled = value * 2;
  return doubled;
}

kernel void k(global int* out, int count) {
  Node node;
  union Bits bits;
  enum Side side = RIGHT;
  float8 wide;
  int total = table[count & 1];
  for (int step = 0; step < count; ++step) total += twice(out[step]);
  const int last = twice(total) ^ side;
  out[0] = last;
}
"""


def described(module, instruction):
    """The operands of each such debug instruction, by its id, with strings and numbers in place."""
    text = execute(tool("spirv-dis"), "--raw-id", "--no-color", module.path).stdout
    known = dict(re.findall(r'(%\d+) = (?:OpString "|OpConstant %\d+ )([^"\n]*)', text))
    found = re.findall(rf"(%\d+) = OpExtInst %\d+ %\d+ {instruction}\b(.*)", text)
    return {id: [known.get(word, word) for word in operands.split()] for id, operands in found}


def names(module, *instructions):
    return {words[0] for each in instructions for words in described(module, each).values()}


def located(module, instruction):
    variables = described(module, "DebugLocalVariable")
    return {variables[words[0]][0] for words in described(module, instruction).values()}


def variables_in(bitcode):
    text = execute(tool("llvm-dis"), bitcode, "-o=-").stdout
    return set(re.findall(r'!DI(?:Local|Global)Variable\(name: "(\w+)"', text))


def code_of(module):
    """The functions without debug instructions, and with ids numbered by their first use."""
    text = execute(tool("spirv-dis"), "--raw-id", "--no-indent", "--no-color", module.path).stdout
    text = re.sub(r".*( Debug[A-Z]|OpLine|OpNoLine).*\n", "", text[text.index("= OpFunction ") :])
    numbers = {}
    return re.sub(r"%\d+", lambda id: f"%{numbers.setdefault(id[0], len(numbers))}", text)


@each_kernel("opencl")
def test_every_variable_is_described(case):
    bitcode = clang_bitcode(case.file, "-g", level=0)
    expected = variables_in(bitcode)
    assert expected
    for api in ("vulkan", "opencl"):
        module = compile_file(bitcode, api, "-g")
        assert names(module, "DebugLocalVariable", "DebugGlobalVariable") >= expected
        assert code_of(module) == code_of(compile_file(bitcode, api))
    assert variables_in(lifted(module.path)) >= expected
    check(case, compile_file(bitcode, "vulkan", "-g", "-O0"))


def test_it_runs(api, level):
    module = compile_text(SOURCE, api, "-g", level, suffix=".cl")
    assert module.run(np.int32([1, 2]), np.int32(2), local=1)[0][0] == 32 ^ 4


def test_no_line_stands_where_a_driver_would_hang():
    source = "kernel void k(global int* x,\n int n) { *x = n; }"
    module = compile_file(clang_bitcode(source, "-g"), "opencl", "-g")
    text = module.disassemble()
    assert "OpLine" not in text[text.index("OpFunction ") : text.index("OpLabel")]
    assert "OpNoLine" not in text
    assert module.run(np.int32([0]), np.int32(3), local=1)[0][0] == 3


def test_types(api):
    module = compile_text(SOURCE, api, "-g", "-O0", suffix=".cl")
    assert names(module, "DebugTypeComposite") == {"Node", "Bits"}
    members = {words[0]: words[-3:-1] for words in described(module, "DebugTypeMember").values()}
    assert members["colour"] == ["128", "128"] and members["grid"] == ["256", "96"]
    (enum,) = described(module, "DebugTypeEnum").values()
    assert enum[-4:] == ["4294967295", "LEFT", "4", "RIGHT"]
    assert {words[1] for words in described(module, "DebugTypeArray").values()} == {"2", "3", "8"}
    assert names(module, "DebugGlobalVariable") == {"table"}


def test_unoptimised_variables_are_in_memory(api):
    module = compile_text(SOURCE, api, "-g", "-O0", suffix=".cl")
    assert located(module, "DebugDeclare") >= {"count", "total", "step", "last", "doubled", "side"}


def test_optimised_variables_and_inlining(api):
    module = compile_text(SOURCE, api, "-g", suffix=".cl")
    values = located(module, "DebugValue")
    assert values >= {"last", "doubled"} and not values & {"total", "step"}
    assert {words[0] for words in described(module, "DebugInlinedAt").values()} >= {"17", "18"}


def test_a_shader_has_the_source_text():
    assert SOURCE.encode() in compile_text(SOURCE, "vulkan", "-g", suffix=".cl").path.read_bytes()
    long = compile_text(SOURCE + "// é\n" * 60000, "vulkan", "-g", suffix=".cl")
    assert "DebugSourceContinued" in long.disassemble()
    # The lines are then not those of the text.
    moved = compile_text("#line 500\n" + SOURCE, "vulkan", "-g", suffix=".cl")
    assert b"enum Side" not in moved.path.read_bytes()


def test_only_lines(api):
    text = compile_text(SOURCE, api, "-gline-tables-only", suffix=".cl").disassemble()
    assert "OpLine" in text and "DebugInfo" not in text


def test_an_old_vulkan_needs_the_extension():
    source, output = write_source(SOURCE, ".cl"), new_folder() / "k.spv"
    target = "--target=#spirv.vce<v1.3, [Shader, Int64], []>"
    assert "only lines" in spirula("compile", source, "-g", target, "-o", output).stderr
    validate(output, "vulkan1.1")
    module = compile_file(source, "vulkan1.1", "-g", "--ext", "SPV_KHR_non_semantic_info")
    assert names(module, "DebugFunction") == {"k", "twice"}


def test_mlir_gets_functions_and_lines(api):
    text = """gpu.module @m {
      gpu.func @k(%x: memref<1xi32>) kernel {
        %0 = arith.constant 0 : index
        %1 = arith.constant 7 : i32
        memref.store %1, %x[%0] : memref<1xi32>
        gpu.return
      }
    }"""
    module = compile_text(text, api, "-g", suffix=".mlir")
    assert names(module, "DebugFunction") == {"k"}
    assert re.search(r"OpLine %\w+ 5 ", module.disassemble())
    assert module.run(np.int32([0]), local=1)[0][0] == 7


def test_the_way_back_and_forth_again(level):
    binary = compile_text(SOURCE, "opencl", "-g", level, suffix=".cl").path
    bitcode = lifted(binary)
    text = execute(tool("llvm-dis-15"), bitcode, "-o=-").stdout
    assert re.search(r'DW_TAG_member, name: "grid",.* size: 96, offset: 256', text)
    assert '!DIEnumerator(name: "LEFT", value: -1)' in text and "!DILexicalBlock(" in text
    assert "call void @llvm.dbg." + ("declare" if level == "-O0" else "value") in text
    assert ("inlinedAt" in text) == (level == "-O1")
    assert "#dbg_" in spirula("lift", binary, "--to=llvm").stdout
    # Both come to the reader as calls of intrinsics, where clang writes records.
    for source in (bitcode, binary):
        again = compile_file(source, "vulkan", "-g", level)
        assert "last" in located(again, "DebugDeclare" if level == "-O0" else "DebugValue")


def test_linking_keeps_it():
    caller = write_source("int f(int);\nkernel void k(global int* x) { *x = f(*x); }", ".cl")
    callee = write_source("int f(int a) {\n  int square = a * a;\n  return square;\n}", ".cl")
    output = new_folder() / "k.spv"
    spirula("link", caller, callee, "-g", "--target=vulkan", "-o", output)
    module = compile_file(output, "vulkan")
    assert located(module, "DebugValue") >= {"square"}
    assert names(module, "DebugSource") == {str(caller), str(callee)}
