"""Inputs as people save them, and outputs that appear whole or not at all."""

import shutil

import pytest
from harness import ROOT, SPIRULA, execute, refusal, spirula

EXAMPLES = ROOT / "examples"

SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "utf-16-crlf": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "no-final-newline": lambda text: text.rstrip().encode(),
    "tabs": lambda text: text.replace("  ", "\t").encode(),
}


def compiled(source, *options):
    output = source.parent / "out.spv"
    spirula("compile", source, "--target", "vulkan", *options, "-o", output)
    return output.read_bytes()


@pytest.mark.parametrize("name", ["fft.mlir", "square.ll", "saxpy.cl", "lifted"])
def test_the_way_a_file_is_saved_changes_nothing(name, tmp_path):
    if name == "lifted":
        text = spirula("lift", EXAMPLES / "fft.mlir", "--target", "vulkan").stdout
    else:
        text = (EXAMPLES / name).read_text()
    source = tmp_path / "größe 核.spv.txt"
    source.write_text(text)
    expected = compiled(source)
    for form, save in SAVED_AS.items():
        source.write_bytes(save(text))
        assert compiled(source) == expected, form


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_keeps_every_character(encoding, tmp_path):
    text = "// größe 核 \U0001f41a\n" * 2000 + "spirv.module Logical GLSL450 {\n}\n"
    (tmp_path / "in").write_bytes(("\ufeff" + text).encode(encoding))
    spirula("fmt", tmp_path / "in", "-o", tmp_path / "out")
    assert (tmp_path / "out").read_bytes() == text.encode()


@pytest.mark.parametrize("command", ["check", "fmt"])
@pytest.mark.parametrize(
    "saved, message",
    [
        ("module {}".encode("utf-16-le"), "UTF-16 without a byte-order mark, save it as UTF-8"),
        ("module {}".encode("utf-32"), "text in UTF-32"),
        ("module {}".encode("utf-16")[:-1], "this UTF-16 text"),
        ("module \udc00 {}".encode("utf-16", "surrogatepass"), "this UTF-16 text"),
    ],
    ids=["unmarked", "utf-32", "cut", "half a pair"],
)
def test_text_that_cannot_be_decoded_is_named(command, saved, message, tmp_path):
    (tmp_path / "in").write_bytes(saved)
    assert message in spirula(command, tmp_path / "in", status=1).stderr


@pytest.mark.parametrize(
    "text",
    ["MAKE(int)\n", "/* all */ Make (int);", "define(int)", "WHOLE\n", "#if 1\nWHOLE\n#endif"],
)
def test_opencl_c_may_be_nothing_but_a_macro(text):
    body = "=kernel void made(global T* x) { *x = 1; }"
    macros = [f"-D{name}(T){body}" for name in ("MAKE", "Make", "define")] + ["-DWHOLE=MAKE(int)"]
    assert "made" in spirula("info", "-", *macros, stdin=text).stdout


def test_either_byte_order_is_read_and_written(tmp_path):
    source = shutil.copy(EXAMPLES / "fft.mlir", tmp_path / "fft")
    little, big = compiled(source), compiled(source, "--big-endian")
    assert big[:4] == bytes.fromhex("07230203") and big[-4:] == little[-4:][::-1]
    source.write_bytes(big)
    from_big = compiled(source)
    source.write_bytes(little)
    assert compiled(source) == from_big


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "the input is empty"),
        ("// later\n", "only white space and comments"),
        ("#version 450\nvoid main() {}\n", "GLSL source; compile it to SPIR-V with glslang"),
        ("[numthreads(1, 1, 1)] void main() {}\n", "HLSL source"),
        ("\x7fELF\0\0\0\0", "a binary file, but not SPIR-V"),
        ("Dear reader,\n", "this is not MLIR, LLVM IR, OpenCL C or SPIR-V"),
        (
            "kernel void f() {\n  g(;\n}\n",
            "input.txt:2:5: error: expected expression\n    g(;\n      ^",
        ),
    ],
)
def test_another_kind_of_file_is_named(text, message):
    assert message in refusal(text, "vulkan")


def test_a_folder_and_a_missing_file_are_named(tmp_path):
    assert "this is a folder" in spirula("check", tmp_path, status=1).stderr
    assert "No such file" in spirula("check", tmp_path / "none", status=1).stderr


def test_a_failure_leaves_the_output_as_it_was(tmp_path):
    output = tmp_path / "out.spv"
    output.write_text("old")
    spirula("compile", "-", "-o", output, stdin="gpu.module @m { nonsense }", status=1)
    limited = 'ulimit -f 1; exec "$0" compile "$1" -o "$2"'
    done = execute("bash", "-c", limited, SPIRULA, EXAMPLES / "fft.mlir", output, status=1)
    assert "cannot write" in done.stderr
    assert output.read_text() == "old" and list(tmp_path.iterdir()) == [output]


def test_a_binary_never_replaces_its_source(tmp_path):
    source = shutil.copy(EXAMPLES / "square.ll", tmp_path / "square.ll")
    done = spirula("compile", source, "-o", f"{tmp_path}/./square.ll", status=1)
    assert "would replace its source" in done.stderr
    assert source.read_text() == (EXAMPLES / "square.ll").read_text()


def test_a_folder_for_outputs_is_made_and_any_input_gets_a_rule(tmp_path):
    rule, source = tmp_path / "rule", shutil.copy(EXAMPLES / "square.ll", tmp_path)
    spirula("compile", source, "-o", f"{tmp_path}/a b/c/", "--depfile", rule)
    assert (tmp_path / "a b/c/square.spv").exists()
    assert rule.read_text() == f"{tmp_path}/a\\ b/c/square.spv: {source}\n"


@pytest.mark.parametrize(
    "name, start", [("k.mlir", b"spirv.module"), ("k.ll", b"target "), ("k.bc", b"BC\xc0\xde")]
)
def test_lift_writes_what_the_output_is_named(name, start, tmp_path):
    spirula("lift", EXAMPLES / "square.ll", "-o", tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize("command", ["check", "info", "lift", "graph"])
def test_whatever_compiles_takes_the_options_for_it(command):
    source = "kernel void NAME(global int* x, int y) { *x = y; }"
    options = ["-DNAME=chosen", "-cl-std=CL1.2", "-gO0", "--push-constants", "--target=vulkan"]
    output = spirula(command, "-", *options, stdin=source).stdout
    assert command == "check" or "chosen" in output
    usage = spirula("help", command).stdout
    assert "--push-constants" in usage and usage == spirula(command, "-h").stdout


def test_a_full_disk_is_an_error():
    done = spirula("compile", EXAMPLES / "fft.mlir", "-o", "/dev/full", status=1)
    assert "No space left on device" in done.stderr


def test_many_inputs_compile_in_parallel_and_a_bad_one_stops_none(tmp_path):
    inputs = []
    for index in range(8):
        example = EXAMPLES / ("fft.mlir" if index % 2 else "square.ll")
        inputs.append(shutil.copy(example, tmp_path / f"k{index}{example.suffix}"))
    inputs[3].write_text("gpu.module @m { nonsense }")

    def outputs(jobs):
        folder = tmp_path / f"j{jobs}"
        folder.mkdir()
        done = spirula("compile", *inputs, "--target", "vulkan", "-j", jobs, "-o", folder, status=1)
        assert "k3.mlir:1:" in done.stderr
        return {path.name: path.read_bytes() for path in folder.iterdir()}

    serial = outputs(1)
    assert len(serial) == 7 and outputs(4) == serial
    assert serial["k0.spv"] == compiled(inputs[0])


@pytest.mark.parametrize(
    "words",
    [
        [],
        ["frobnicate"],
        ["compile"],
        ["compile", "a", "--target", "metal"],
        ["lift", "a", "b"],
        ["compile", "a", "-O3"],
        ["compile", "a", "b", "-o", "c"],
        ["compile", "a.spv"],
        ["compile", "a", "--target"],
        ["compile", "a", "-gx"],
        ["lift", "a", "--to", "c"],
        ["help", "frobnicate"],
    ],
)
def test_a_bad_command_line_is_status_2(words):
    assert spirula(*words, status=2).stderr
