"""OpenCL C is taken as drivers take it, and each message about it has a line."""

import re

import numpy as np
import pytest
from harness import APIS, Module, compile_text, refusal, spirula, validate

STORE = "kernel void test(global int *p) { *p = VALUE; }\n"


def stored_by(folder, source, *options):
    spirula("compile", source, "--target", "vulkan", *options, "-o", "out.spv")
    validate(folder / "out.spv", "vulkan")
    return Module(folder / "out.spv", "vulkan").run(np.int32([0]), local=1)[0][0]


@pytest.mark.parametrize("names", [("src", "include"), ("@src", "@include"), ("=src", "=include")])
def test_where_headers_are_looked_for(tmp_path, monkeypatch, names):
    monkeypatch.chdir(tmp_path)
    folders = [tmp_path / name for name in (*names, ".")]
    for value, folder in enumerate(folders, 1):
        folder.mkdir(exist_ok=True)
        (folder / "value.h").write_text(f"#define VALUE {value}\n")
    (folders[0] / "kernel.cl").write_text('#include "value.h"\n' + STORE)
    for value, folder in enumerate(folders, 1):
        assert stored_by(tmp_path, f"{names[0]}/kernel.cl", "-I", names[1]) == value
        (folder / "value.h").unlink()


def test_a_macro_is_never_a_file_of_arguments(tmp_path):
    (tmp_path / "flags").write_text("VALUE=1\n")
    assert "name of a macro" in refusal(STORE, "opencl", "-D", f"@{tmp_path}/flags", suffix=".cl")


@pytest.mark.parametrize("words", ["inline", "static inline", "extern inline", "__inline__"])
def test_an_inline_function_is_defined(words):
    source = f"{words} __attribute__((noinline)) int twice(int x) {{ return 2 * x; }}\n"
    for level in "-O0", "-O1":
        module = compile_text(source + STORE, "opencl", level, "-DVALUE=twice(*p)", suffix=".cl")
        assert module.run(np.int32([21]), local=1)[0][0] == 42


def test_cpp_keeps_its_inline():
    source = "inline namespace one { int value() { return 7; } }\n" + STORE
    module = compile_text(source, "opencl", "-cl-std=CLC++", "-DVALUE=value()", suffix=".cl")
    assert module.run(np.int32([0]), local=1)[0][0] == 7


def test_a_warning_may_speak_of_an_error():
    module = compile_text("#warning error: none\n" + STORE, "vulkan", "-DVALUE=3", suffix=".cl")
    assert module.run(np.int32([0]), local=1)[0][0] == 3


@pytest.mark.parametrize(
    "source, line",
    [
        ("int elsewhere(int);\nkernel void test(global int *p) {\n*p = elsewhere(1); }", 3),
        ("extern constant int table[4];\nkernel void test(global int *p) {\n*p = table[*p]; }", 3),
        ("\nkernel void test(" + ", ".join(f"int a{n}" for n in range(256)) + ") {}", 2),
    ],
    ids=["function", "variable", "signature"],
)
def test_a_message_about_a_symbol_has_a_line(source, line):
    assert re.search(rf"input.cl:{line}:\d+: error", refusal(source, APIS[0], suffix=".cl"))
