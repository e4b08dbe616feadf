"""`spirula link`: symbols, archives, every kind of input, and OpenCL binaries for Vulkan."""

import re
import sys
from pathlib import Path

import numpy as np
import pytest
from harness import (
    SPIRULA,
    Module,
    clang_bitcode,
    compile_file,
    execute,
    new_folder,
    spirula,
    tool,
    unavailable,
    validate,
    write_source,
)
from test_kernels import check, each_kernel

CALLER = "int f(int);\nkernel void k(global int* x) { x[0] = f(x[0]); }\n"


def c_file(text):
    return write_source(text, ".cl")


def link(target, *arguments):
    output = new_folder() / "linked.spv"
    spirula("link", *arguments, "--target", target, "--verify-each", "-o", output)
    validate(output, target)
    return Module(output, target)


def refusal(*arguments):
    output = new_folder() / "linked.spv"
    errors = spirula("link", *arguments, "-o", output, status=1).stderr
    assert not output.exists()
    return errors


def result(module, value=5):
    return module.run(np.int32([value]), local=1, entry="k")[0][0]


def binary(text, *options):
    return compile_file(c_file(text), "opencl", *options).path


def archive(members, *options):
    folder = new_folder()
    for name, path in members.items():
        (folder / name).write_bytes(path.read_bytes())
    execute(tool("llvm-ar"), *options, "rc", folder / "lib.a", *(folder / x for x in members))
    return folder / "lib.a"


def exports(module):
    return set(re.findall(r'LinkageAttributes "(\w+)" Export', module.disassemble()))


def test_every_kind_of_input(api, level):
    mlir = """gpu.module @m {
      func.func private @from_spirv(i32) -> i32
      func.func @from_mlir(%x: i32) -> i32 {
        %y = arith.muli %x, %x : i32
        %z = func.call @from_spirv(%y) : (i32) -> i32
        return %z : i32
      }
    }"""
    llvm = """target triple = "spir64"
    @table = addrspace(2) constant [2 x i32] [i32 100, i32 200]
    declare i32 @from_mlir(i32)
    define i32 @f(i32 %x) {
      %y = call i32 @from_mlir(i32 %x)
      ret i32 %y
    }"""
    spirv = binary(
        "typedef struct { int a[5]; } S; extern constant int table[]; int sum(S, int*);\n"
        "int from_spirv(int x) { S s = {{x, 1, 2}}; int t = table[x & 1]; return sum(s, &t); }"
    )
    member = clang_bitcode(
        "typedef struct { int a[5]; } S; int sum(S s, int* p) { return s.a[0] + s.a[2] + *p; }"
    )
    inputs = [c_file(CALLER), archive({"sum.bc": member}), write_source(mlir, ".mlir"), spirv]
    module = link(api, *inputs, write_source(llvm, ".ll"), level)
    assert result(module) == 25 + 2 + 200
    assert "Linkage" not in module.capabilities()


def test_an_mlir_kernel_calls_opencl_c(api):
    mlir = """gpu.module @m {
      func.func private @f(i32) -> i32
      gpu.func @k(%x: memref<1xi32>) kernel {
        %0 = arith.constant 0 : index
        %a = memref.load %x[%0] : memref<1xi32>
        %b = func.call @f(%a) : (i32) -> i32
        memref.store %b, %x[%0] : memref<1xi32>
        gpu.return
      }
    }"""
    module = link(api, write_source(mlir, ".mlir"), c_file("int f(int x) { return 3 * x; }"))
    assert result(module) == 15


def test_it_optimises_across_modules_and_drops_what_is_unused():
    library = binary("int g(int); int f(int x) { return x + 1; } int unused() { return g(1); }")
    text = link("opencl", c_file(CALLER), library).disassemble()
    assert text.count("OpFunctionEnd") == 1 and "unused" not in text


def test_static_names_do_not_clash(api):
    helper = "__attribute__((noinline)) static int h(int x) { return x %s; }\n"
    first = helper % "+ 1" + "int f(int); kernel void k(global int* x) { *x = f(h(*x)); }"
    second = helper % "* 2" + "int f(int x) { return h(x); }"
    assert result(link(api, c_file(first), c_file(second))) == 12


def test_a_kernel_calls_a_kernel_of_another_input(api):
    caller = "kernel void inner(global int*); kernel void k(global int* x) { inner(x); inner(x); }"
    inner = binary("kernel void inner(global int* x) { *x += 4; }")
    assert result(link(api, c_file(caller), inner)) == 13


WEAK = "__attribute__((weak)) int f(int x) { return x + 1; }\n"


@pytest.mark.parametrize("form", [c_file, clang_bitcode, binary])
def test_a_weak_function_gives_way(api, form):
    weak, strong = form(WEAK + CALLER), c_file("int f(int x) { return x + 2; }")
    assert result(link(api, weak, strong)) == result(link(api, strong, weak)) == 7
    alone = link(api, weak, c_file(WEAK.replace("1", "3")))
    assert result(alone) == 6 and "OpFunctionCall" not in alone.disassemble()


def test_a_weak_variable_gives_way(api):
    llvm = """target triple = "spir64"
    @n = weak addrspace(2) constant i32 1
    define spir_kernel void @k(ptr addrspace(1) %x) {
      %n = load i32, ptr addrspace(2) @n
      store i32 %n, ptr addrspace(1) %x
      ret void
    }"""
    first = compile_file(write_source(llvm, ".ll"), "opencl").path
    assert result(link(api, first, c_file("constant int n = 30;"))) == 30


@pytest.mark.parametrize("options", [[], ["--ext", "SPV_KHR_linkonce_odr"]])
def test_linkonce_definitions_are_merged(options):
    shared = """target triple = "spir64"
    define linkonce_odr i32 @f(i32 %x) {
      %y = add i32 %x, 4
      ret i32 %y
    }
    define weak_odr spir_kernel void @instance() { ret void }"""
    library = compile_file(write_source(shared, ".ll"), "opencl", *options).path
    module = link("opencl", c_file(CALLER), library, library)
    assert result(module) == 9 and module.disassemble().count("OpEntryPoint") == 2


@pytest.mark.parametrize("format", ["gnu", "bsd"])
def test_only_the_needed_members_count(format):
    members = {
        "a_name_of_more_than_sixteen_bytes.bc": clang_bitcode("int g(int x) { return 7 * x; }"),
        "f.spv": binary("int g(int); int f(int x) { return g(x) + 1; }"),
        "unused.bc": clang_bitcode("int h(int); kernel void k(global int* x) { *x = h(1); }"),
        "notes.txt": write_source("What is not code is passed over."),
    }
    library, output = archive(members, f"--format={format}"), new_folder() / "k.spv"
    errors = spirula("link", library, c_file(CALLER), "-o", output).stderr
    assert "lib.a(notes.txt): warning" in errors
    validate(output, "opencl")
    assert result(Module(output, "opencl")) == 36
    errors = refusal(c_file(CALLER.replace("f(", "g(").replace("int g", "short g")), library)
    assert "lib.a(a_name_of_more_than_sixteen_bytes.bc)" in errors


def test_bad_archives():
    whole = archive({"f.bc": clang_bitcode("int f(int x) { return x; }")})
    assert "spirula link" in spirula("compile", whole, "-o", "/dev/null", status=1).stderr
    for length in (30, whole.stat().st_size - 8):
        cut = new_folder() / "cut.a"
        cut.write_bytes(whole.read_bytes()[:length])
        assert "cut.a: error: the archive is damaged" in refusal(c_file(CALLER), cut)
    assert "thin" in refusal(archive({"f.bc": clang_bitcode(CALLER)}, "--thin"))
    assert "nothing to link" in refusal(write_source("!<arch>\n"))


@pytest.mark.parametrize("options", [[], ["-b"]])
def test_bitcode_with_several_modules(options):
    both = new_folder() / "both.bc"
    parts = map(clang_bitcode, [CALLER, "int f(int x) { return -x; }"])
    execute(tool("llvm-cat"), *options, *parts, "-o", both)
    assert "spirula link" in spirula("compile", both, "-o", "/dev/null", status=1).stderr
    assert result(link("vulkan", both)) == -5


def test_libraries():
    first = c_file("int g(int); int h(int); int f(int x) { return g(x) + h(x); }")
    second = c_file("__attribute__((weak)) int g(int x) { return 1; }")
    library = link("opencl", first, second)
    assert exports(library) == {"f", "g"} and '"h" Import' in library.disassemble()
    assert "define weak spir_func i32 @g" in spirula("lift", library.path, "--to=llvm").stdout
    with_kernel = link("opencl", c_file(CALLER), library.path, "--create-library")
    assert exports(with_kernel) == {"f", "g"}
    rest = c_file("int g(int x) { return 10 * x; } int h(int x) { return 2; }")
    assert result(link("vulkan", with_kernel.path, rest)) == 52


def test_each_module_keeps_its_constructors():
    module = """target triple = "spir64"
    @llvm.global_ctors = appending global [1 x {i32, ptr, ptr}]
        [{i32, ptr, ptr} {i32 65535, ptr @start, ptr null}]
    @NAME = addrspace(1) global i32 0
    define internal void @start() {
      store i32 VALUE, ptr addrspace(1) @NAME
      ret void
    }"""
    inputs = [
        write_source(module.replace("NAME", name).replace("VALUE", value), ".ll")
        for name, value in (("a", "3"), ("b", "40"))
    ]
    kernel = c_file("extern global int a, b; kernel void k(global int* x) { *x = a + b; }")
    assert result(link("vulkan", kernel, *inputs, "-cl-std=CL2.0")) == 43


def test_errors_name_both_places():
    caller = write_source(
        "declare i32 @f(i32)\ndefine spir_kernel void @k() {\n  call i32 @f(i32 1)\n  ret void\n}",
        ".ll",
    )
    errors = refusal(caller)
    assert f"{caller}:3:3: error: 'f' is used here, but no input defines it" in errors
    assert f"{caller}:1:" in errors

    def definition(text):
        return write_source(f"\n\n\n{text}", ".ll")

    first, second = (definition("define i32 @f(i32 %x) { ret i32 %x }") for _ in range(2))
    errors = refusal(caller, first, second)
    assert re.search(f"{second}:4:.* error: 'f' is defined twice", errors)
    assert re.search(f"{first}:4:.* note: .*\n  define i32 @f", errors)
    assert "'k' is defined twice" in refusal(caller, first, caller)

    for text, described in [
        ("define i32 @f(float %x) { ret i32 0 }", "a function (f32) -> i32"),
        ("@f = addrspace(1) global i32 0", "a variable of i32"),
    ]:
        other = definition(text)
        errors = refusal(caller, other)
        assert re.search(f"{caller}:1:.* 'f' is a function \\(i32\\) -> i32", errors)
        assert re.search(f"{other}:4:.* {re.escape(described)}", errors)

    reader = c_file("extern constant int v; kernel void k(global int* x) { *x = v; }")
    assert "a variable of f32" in refusal(reader, c_file("constant float v = 1;"))
    narrow = clang_bitcode("int f(int x) { return x; }", triple="spir")
    assert f"{narrow}: error: this has 32-bit pointers" in refusal(caller, narrow)


def test_later_errors_are_located_in_their_input():
    recursive = write_source(
        "define i32 @f(i32 %x) {\n  %y = call i32 @f(i32 %x)\n  ret i32 %y\n}", ".ll"
    )
    assert f"{recursive}:" in refusal(c_file(CALLER), recursive, "--target=vulkan")


def test_what_is_refused():
    source = c_file("kernel void k(global int* x) { *x = 1; }")
    assert "shader" in refusal(compile_file(source, "vulkan").path)
    assert "missing.bc" in refusal(source, new_folder() / "missing.bc")
    assert "-o" in spirula("link", source, status=2).stderr
    spirula("link", source, "-o", source, status=1)
    assert source.read_text().startswith("kernel")


def test_a_definition_wins_over_a_builtin(api):
    kernel = c_file("kernel void k(global int* x) { *x = rotate(*x, 1); }")
    own = c_file("__attribute__((overloadable)) int rotate(int a, int b) { return 100 * a + b; }")
    assert result(link(api, kernel, own)) == result(link(api, own, kernel)) == 501


def test_libclc(api):
    library = Path("/usr/lib/clc/spirv64-mesa3d-.spv")
    if not library.exists():
        unavailable("needs Debian's libclc-15")
    functions = {
        "sin(x)": np.sin,
        "tan(x)": np.tan,
        "exp(x)": np.exp,
        "log(x)": np.log,
        "cbrt(x)": np.cbrt,
        "cos((float4)x).z": np.cos,
        "__clc_pow(x, 2.5f)": lambda x: x**2.5,
    }
    lines = "".join(f"y[{i}] = {call};\n" for i, call in enumerate(functions))
    kernel = c_file(
        "__attribute__((overloadable)) float __clc_pow(float, float);\n"
        "kernel void k(global float* in, global float* y) {\n"
        f"float x = in[get_global_id(0)]; y += {len(functions)} * get_global_id(0);\n{lines}}}"
    )
    module = link(api, kernel, library)
    assert "LOGE_TBL" in module.disassemble() or api == "vulkan"
    assert module.path.stat().st_size < library.stat().st_size / 20
    x = np.linspace(0.1, 40, 16, dtype=np.float32)
    y = module.run(x, np.zeros((16, len(functions)), np.float32), local=16)[1]
    expected = [reference(x.astype(np.float64)) for reference in functions.values()]
    np.testing.assert_allclose(y.T, expected, rtol=2e-6)


@each_kernel("opencl")
def test_an_opencl_binary_compiles_for_vulkan(case):
    first = compile_file(clang_bitcode(case.file), "opencl")
    check(case, compile_file(first.path, "vulkan"))


def test_python():
    output = new_folder() / "k.spv"
    script = f"""if True:
        import pathlib, spirula
        caller = pathlib.Path({str(c_file(CALLER))!r})
        linked = spirula.link([caller, "int f(int x) {{ return 9 * x; }}"], "vulkan")
        pathlib.Path({str(output)!r}).write_bytes(linked)
        try:
            spirula.link([caller])
        except spirula.Error as error:
            print(error.diagnostics[0].file == str(caller), error.diagnostics[0].message)
    """
    path = f"PYTHONPATH={SPIRULA.parents[1]}/python"
    printed = execute("env", path, sys.executable, "-c", script).stdout
    assert printed == "True 'f' is used here, but no input defines it\n"
    validate(output, "vulkan")
    assert result(Module(output, "vulkan")) == 45
