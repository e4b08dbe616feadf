"""No command writes over what it reads, or twice to one file; depfiles say what was written."""

import os
import shutil

import numpy as np
import pytest
from harness import ROOT, SPIRULA, execute, require_driver, spirula, tool

EXAMPLES = ROOT / "examples"
KERNEL = '#include "{}"\nkernel void k(global int* x, global int* y) {{ *y = *x + ONE; }}\n'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(EXAMPLES / "square.ll", "k.ll")
    (tmp_path / "one.h").write_text("#define ONE 1\n")
    (tmp_path / "k.cl").write_text(KERNEL.format("one.h"))
    return tmp_path


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def refused(folder, *command, program=SPIRULA):
    before = files(folder)
    errors = execute(program, *command, status=1).stderr
    assert files(folder) == before
    return errors


def modules(*names):
    kernel = "gpu.func @k() kernel { gpu.return }"
    return "".join(f"gpu.module @{name} {{ {kernel} }}\n" for name in names)


@pytest.mark.parametrize("alias", ["k.ll", "./sub/../k.ll", "soft", "hard"])
@pytest.mark.parametrize(
    "command",
    ["compile -o", "compile --depfile", "lift -o", "lift --to mlir -o", "info -o", "graph -o"],
)
def test_no_command_replaces_its_input(command, alias, folder):
    os.mkdir("sub")
    os.symlink("k.ll", "soft")
    os.link("k.ll", "hard")
    name, *flags = command.split()
    assert "would replace its source, 'k.ll'" in refused(folder, name, "k.ll", *flags, alias)


def test_nor_does_the_translator_stand_in(folder):
    program = SPIRULA.parents[1] / "compat/llvm-spirv"
    assert "would replace" in refused(folder, "k.ll", "-o", "k.ll", program=program)


def test_standard_input_may_be_a_file_too(folder):
    errors = refused(folder, "-c", '"$0" info - -o k.ll < k.ll', SPIRULA, program="bash")
    assert "the standard input" in errors


@pytest.mark.parametrize("command", ["compile -o", "compile --depfile", "lift -o", "info -o"])
def test_a_header_is_an_input(command, folder):
    name, flag = command.split()
    assert "one.h'; name another file" in refused(folder, name, "k.cl", flag, "one.h")


def test_text_and_binaries_are_rewritten_in_place_on_request(folder):
    spirula("compile", "k.ll")
    spirula("compile", "k.spv", "--big-endian", "-o", "k.spv")
    assert (folder / "k.spv").read_bytes()[:4] == bytes.fromhex("07230203")
    assert "would replace" in refused(folder, "compile", "k.spv", "-o", "x", "--depfile", "k.spv")
    (folder / "old").write_text('spv.module "Logical" "GLSL450" {}\n')
    spirula("fmt", "old", "-o", "old")
    assert (folder / "old").read_text().startswith("spirv.module")


@pytest.mark.parametrize("inputs", [["m.mlir", "m.b.mlir"], ["m.b.mlir", "m.mlir"]])
@pytest.mark.parametrize("flags", [["-o", "out/", "-j2"], ["-j1"]])
def test_a_second_module_takes_no_other_output(inputs, flags, folder):
    (folder / "m.mlir").write_text(modules("a", "b"))
    (folder / "m.b.mlir").write_text(modules("c"))
    assert "two outputs would both be written to" in refused(folder, "compile", *inputs, *flags)


def test_nor_an_input(folder):
    (folder / "m.b.spv").write_text(modules("a", "b"))
    assert "would replace" in refused(folder, "compile", "m.b.spv", "-o", "m.spv")


@pytest.mark.parametrize("depfile", ["k.spv", "./k.spv", "link"])
def test_a_depfile_is_not_the_binary(depfile, folder):
    os.symlink("k.spv", "link")
    assert "two outputs" in refused(folder, "compile", "k.ll", "--depfile", depfile)


def test_a_stream_takes_one_module_and_the_null_device_any(folder):
    (folder / "m.mlir").write_text(modules("a", "b"))
    assert "has 2 modules" in refused(folder, "compile", "m.mlir", "-o", "/dev/stdout")
    spirula("compile", "m.mlir", "-o", "/dev/null", "--depfile", "/dev/null")


@pytest.mark.parametrize(
    "outputs", [["1=k.cl"], ["1=one.h"], ["1=x.npy"], ["0=o.npy", "1=./o.npy"]]
)
def test_a_run_loses_no_file(outputs, folder):
    require_driver("vulkan")
    np.save("x.npy", np.int32([4]))
    flags = [f"-o{output}" for output in outputs]
    errors = refused(folder, "run", "k.cl", "x.npy", "zeros:1xi32", *flags)
    assert "would replace" in errors or "two outputs" in errors


def test_a_depfile_names_every_output(folder):
    (folder / "m.mlir").write_text(modules("a", "b", "c"))
    spirula("compile", "m.mlir", "--depfile", "rule")
    assert (folder / "rule").read_text() == "m.spv m.b.spv m.c.spv: m.mlir\n"


AWKWARD = ["a b", "c#d", "e$f", "g:h", "i\\ j", "größe"]


def compile_awkward(folder, name):
    """Returns the header, after a build whose files all have this name."""
    (folder / f"{name}.h").write_text("#define ONE 1\n")
    (folder / f"{name}.cl").write_text(KERNEL.format(f"{name}.h"))
    spirula("compile", f"{name}.cl", "--depfile", "rule")
    return folder / f"{name}.h"


@pytest.mark.parametrize("name", AWKWARD)
def test_make_reads_a_depfile(name, folder):
    header = compile_awkward(folder, name)
    (folder / "Makefile").write_text("include rule\n%.spv:\n\ttrue\n")
    execute(tool("make"), "-rq", f"{name}.spv")
    os.utime(header, (0, header.stat().st_mtime + 100))
    execute(tool("make"), "-rq", f"{name}.spv", status=1)


@pytest.mark.parametrize("name", AWKWARD)
def test_ninja_reads_a_depfile(name, folder):
    compile_awkward(folder, name)
    rule = "rule r\n  command = touch out\n  depfile = rule\n  deps = gcc\nbuild out: r\n"
    (folder / "build.ninja").write_text(rule)
    execute(tool("ninja"))
    listed = execute(tool("ninja"), "-t", "deps").stdout.splitlines()[1:]
    assert [line.strip() for line in listed if line] == [f"{name}.cl", f"{name}.h"]


@pytest.mark.parametrize("name", ["a\nb", "a;b"])
def test_a_name_that_no_depfile_can_hold_is_refused(name, folder):
    errors = refused(folder, "compile", "k.ll", "-o", name, "--depfile", "rule")
    assert "a depfile cannot name" in errors
