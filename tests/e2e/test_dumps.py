"""The IR's text holds all that a pass can see, and the options that look inside `compile` work."""

import re
from pathlib import Path

import pytest
from harness import APIS, spirula, write_source

HERE = Path(__file__).parent
INPUTS = sorted(
    path
    for pattern in ("kernels/*/*", "faults/*")
    for path in HERE.glob(pattern)
    if path.suffix in (".ll", ".mlir", ".cl") and "Or: refused" not in path.read_text()
)
SAXPY = HERE / "kernels/mlir/saxpy.mlir"


def dumps_in(text):
    """Each dump by the name of its stage. Notes about the input stand between them."""
    text = re.sub(r"^\S+: (note|warning): .*\n(.*\n *\^\n)?", "", text, flags=re.MULTILINE)
    dumps = re.split(r"^(?=spirula\.ir )", text, flags=re.MULTILINE)[1:]
    return {dump.split("\n", 1)[0].split()[-1]: dump for dump in dumps}


def targets_of(source):
    stated = re.search(r"Target: (.*)", source.read_text())
    return re.findall(r"(?:vulkan|opencl)\d\.\d", stated[1]) if stated else APIS


@pytest.mark.parametrize("source", INPUTS, ids=lambda path: path.name)
def test_each_dump_compiles_on_to_the_same_binary(source, level, tmp_path):
    direct, resumed = tmp_path / "direct.spv", tmp_path / "resumed.spv"
    for target in targets_of(source):
        options = ["--target", target, level, *(["-gline-tables-only"] if level == "-O0" else [])]
        done = spirula("compile", source, *options, "--print-after", "all", "-o", direct)
        dumps = dumps_in(done.stderr)
        assert {"import", "structurize"} <= set(dumps)
        for stage, dump in dumps.items():
            spirula("compile", "-", "--verify-each", "-o", resumed, stdin=dump)
            assert resumed.read_bytes() == direct.read_bytes(), f"{target}, after {stage}"


def test_the_dump_of_an_optimised_binary_compiles_on(tmp_path):
    shader, direct, resumed = (tmp_path / name for name in ("shader", "direct", "resumed"))
    spirula("compile", SAXPY, "-O0", "-o", shader)
    done = spirula("compile", shader, "-O1", "--print-after", "all", "-o", direct)
    spirula("compile", "-", "-o", resumed, stdin=dumps_in(done.stderr)["optimize-spirv"])
    assert resumed.read_bytes() == direct.read_bytes()


def dump_after(stage, *options):
    done = spirula("compile", SAXPY, *options, "--print-after", stage, "-o", "/dev/null")
    return dumps_in(done.stderr)


def test_only_the_named_stages_are_printed():
    assert list(dump_after("widths,math", "--target", "vulkan")) == ["math", "widths"]


def test_printing_what_was_parsed_changes_nothing():
    for dump in dump_after("all", "--target", "vulkan", "--without", "Int64").values():
        assert spirula("opt", "-", stdin=dump).stdout == dump[:-1]


@pytest.mark.parametrize(
    "options",
    [
        ["--target", "vulkan1.1", "--push-constants", "--without", "Int64,Int8", "--fast-math"],
        ["--target", "#spirv.vce<v1.3, [Shader, Int64], [SPV_KHR_float_controls]>"],
        ["--target", "spv1.4", "--ext", "all"],
    ],
)
def test_a_dump_keeps_its_options(options, tmp_path):
    direct, resumed = tmp_path / "direct.spv", tmp_path / "resumed.spv"
    spirula("compile", SAXPY, *options, "-o", direct)
    spirula("compile", write_source(dump_after("import", *options)["import"]), "-o", resumed)
    assert resumed.read_bytes() == direct.read_bytes()


def test_the_command_line_overrides_a_dump():
    dump = dump_after("import", "--target", "opencl")["import"]
    header = spirula("opt", "-", "--target", "opencl2.0", "-O0", stdin=dump).stdout.split("\n")[0]
    assert header == "spirula.ir --target opencl2.0 -O0 --after import"


def test_a_pass_refuses_what_it_is_not_made_for():
    dump = dump_after("import", "--target", "vulkan")["import"]
    message = spirula("opt", "-", "--pass", "widths", stdin=dump, status=1).stderr
    assert re.search(r":\d+:\d+: error: the pass widths cannot run, .* typed-pointers", message)


def test_a_dump_must_keep_the_rules_of_its_stage():
    dump = dump_after("import", "--target", "vulkan")["import"].replace("import", "widths", 1)
    refused = spirula("compile", "-", "-o", "/dev/null", stdin=dump, status=1)
    assert "breaks the rule" in refused.stderr


def test_unknown_passes_are_refused():
    assert "no pass 'fast'" in spirula("opt", SAXPY, "--pass", "fast", status=2).stderr
    assert "no pass 'fast'" in spirula("compile", SAXPY, "--print-after", "fast", status=2).stderr


def test_each_pass_is_timed():
    done = spirula("compile", SAXPY, "--target", "vulkan", "--time-passes", "-o", "/dev/null")
    rows = dict(re.findall(r"^(\S+) +[\d.]+ ms +([\d.]+)%$", done.stderr, re.MULTILINE))
    assert list(rows) == [*dump_after("all", "--target", "vulkan"), "verify", "total"]
    assert sum(map(float, rows.values())) == pytest.approx(200, abs=2)
