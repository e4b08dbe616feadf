"""The spirv dialect in both directions, against mlir-opt and an independent comparison."""

import random
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from dialect_samples import SAMPLES
from harness import ROOT, Module, execute, require_new_tools, spirula, tool, validate
from same_module import difference

CASES = sorted((Path(__file__).parent / "text_cases").glob("*.spvasm"))
# Lifting spells these as generic ops in the module, or not at all.
NEVER_LIFTED = re.compile(r"ARM\.|SpecConstantOperation|mlir\.yield|EXT\.ConstantComposite")


@pytest.fixture(autouse=True)
def new_tools():
    require_new_tools()


def op_names(text):
    return set(re.findall(r'(?<![!#\w])"?spirv\.([\w.]+)', text))


def compiled(source):
    output = source.with_name(source.name + ".spv")
    spirula("compile", source, "-O0", "-o", output)
    validate(output)
    return output


def lifted(binary, *options):
    output = binary.with_name(binary.name + ".mlir")
    spirula("lift", binary, *options, "-o", output)
    return output


def through_mlir_opt(source, *options):
    output = source.with_name(f"{source.stem}.{len(options)}.opt.mlir")
    execute(tool("mlir-opt"), source, *options, "-o", output)
    return output


def serialized_by_mlir(source):
    output = source.with_name(source.name + ".upstream.spv")
    execute(
        tool("mlir-translate"), "--no-implicit-module", "--serialize-spirv", source, "-o", output
    )
    return output


def without_names(binary):
    """mlir-opt renames values and blocks, and keeps all else."""
    text = execute(tool("spirv-dis"), "--raw-id", binary).stdout
    source = binary.with_suffix(".nameless.spvasm")
    source.write_text(re.sub(r'(?m)^ *OpName %\d+ "(?:[^"\\]|\\.)*"\n', "", text))
    return assembled(source, binary.parent)


def assembled(source, folder):
    version = re.search(r"; Version: (1\.\d)", source.read_text()).group(1)
    output = folder / (source.name + ".spv")
    execute(tool("spirv-as"), "--target-env", f"spv{version}", source, "-o", output)
    return output


def assert_nothing_is_lost(binary):
    text = lifted(binary)
    assert difference(binary, compiled(text)) is None
    expected = without_names(binary)
    for options in ([], ["-mlir-print-op-generic", "-mlir-print-debuginfo"]):
        again = compiled(through_mlir_opt(text, *options))
        assert difference(expected, without_names(again)) is None
    return text.read_text()


def test_the_samples_have_every_op():
    rows = set(re.findall(r'row\("([\w.]+)"', (ROOT / "src/text/rows.h").read_text()))
    assert len(rows) == 306
    # Only the generic syntax of spirv.SpecConstantOperation has the yield.
    assert rows - op_names("\n".join(SAMPLES.values())) == {"mlir.yield"}


@pytest.mark.parametrize("name", SAMPLES)
def test_every_op_passes_through_mlir_opt(name, tmp_path):
    source = tmp_path / "sample.mlir"
    source.write_text(SAMPLES[name])
    binary = compiled(source)
    for options in ([], ["-mlir-print-op-generic", "-mlir-print-debuginfo"]):
        again = compiled(through_mlir_opt(source, *options))
        assert difference(without_names(binary), without_names(again)) is None

    wanted = {op for op in op_names(SAMPLES[name]) if not NEVER_LIFTED.match(op)}
    assert wanted - op_names(assert_nothing_is_lost(binary)) == set()


@pytest.mark.parametrize("case", CASES, ids=lambda path: path.stem)
def test_nothing_is_lost(case, tmp_path):
    binary = assembled(case, tmp_path)
    validate(binary)
    assert_nothing_is_lost(binary)


class RandomFunction:
    """Structured control flow with breaks, continues, returns, phis and values that escape."""

    def __init__(self, rng, name):
        self.rng, self.name, self.count = rng, name, 0
        self.lines = [f"%{name} = OpFunction %void None %signature"]
        self.incoming = {}
        self.start(self.fresh())
        if self.statements(4, ["%one"], None) is not None:
            self.lines.append("OpReturn")
        self.lines.append("OpFunctionEnd")

    def fresh(self):
        self.count += 1
        return f"%{self.name}_{self.count}"

    def start(self, label):
        self.label = label
        self.lines.append(f"{label} = OpLabel")

    def value(self, values, opcode="OpIAdd %int"):
        result = self.fresh()
        self.lines.append(f"{result} = {opcode} {self.rng.choice(values)} {values[-1]}")
        return result

    def leave(self, instruction, targets, values):
        for target in targets:
            self.incoming.setdefault(target, {})[self.label] = values
        self.lines.append(instruction)

    def join(self, label):
        """Starts a block. Returns the values that all paths to it have, or None without a path."""
        self.start(label)
        paths = self.incoming.get(label)
        if not paths:
            return None
        pairs = " ".join(f"{self.rng.choice(values)} {block}" for block, values in paths.items())
        phi = self.fresh()
        self.lines.append(f"{phi} = OpPhi %int {pairs}")
        first, *others = paths.values()
        return [value for value in first if all(value in other for other in others)] + [phi]

    def merge(self, label):
        values = self.join(label)
        if values is None:
            self.lines.append("OpUnreachable")
        return values

    def arm(self, label, target, depth, loop):
        values = self.statements(depth, self.join(label), loop)
        if values is not None:
            self.leave(f"OpBranch {target}", [target], values)

    def selection(self, depth, values, loop):
        merge, first = self.fresh(), self.fresh()
        second = self.rng.choice([merge, self.fresh()])
        condition = self.value(values, "OpIEqual %bool")
        self.lines.append(f"OpSelectionMerge {merge} None")
        switch = f"OpSwitch {values[-1]} {second} 1 {first} 2 {first}"
        branch = f"OpBranchConditional {condition} {first} {second}"
        self.leave(self.rng.choice([switch, branch, branch]), [first, second], values)
        for label in (first, second):
            if label != merge:
                self.arm(label, merge, depth, loop)
        return self.merge(merge)

    def loop(self, depth, values):
        header, body, latch, merge = (self.fresh() for _ in range(4))
        self.lines.append(f"OpBranch {header}")
        self.start(header)
        condition = self.value(values, "OpIEqual %bool")
        values = values + [self.value(values)]
        self.lines.append(f"OpLoopMerge {merge} {latch} None")
        if self.rng.random() < 0.7:
            self.leave(f"OpBranchConditional {condition} {body} {merge}", [body, merge], values)
        else:
            self.leave(f"OpBranch {body}", [body], values)
        self.arm(body, latch, depth, (merge, latch))
        values = self.join(latch)
        if values is not None and self.rng.random() < 0.3:
            self.leave(f"OpBranchConditional {condition} {header} {merge}", [merge], values)
        else:
            self.lines.append(f"OpBranch {header}")
        return self.merge(merge)

    def statements(self, depth, values, loop):
        """Returns the values at the end, or None if control does not get there."""
        for _ in range(self.rng.randint(1, 3)):
            values = values + [self.value(values)]
            choice = self.rng.random()
            if depth and choice < 0.35:
                values = self.selection(depth - 1, values, loop)
            elif depth and choice < 0.55:
                values = self.loop(depth - 1, values)
            elif choice > 0.9:
                target = self.rng.choice([None, *(loop or ())])
                self.leave(f"OpBranch {target}" if target else "OpReturn", [target], values)
                return None
            if values is None:
                break
        return values


@pytest.mark.parametrize("seed", range(2))
def test_random_control_flow(seed, tmp_path):
    rng = random.Random(seed)
    lines = [
        "; Version: 1.3\nOpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450",
        "%void = OpTypeVoid\n%bool = OpTypeBool\n%int = OpTypeInt 32 0",
        "%signature = OpTypeFunction %void\n%one = OpConstant %int 1",
    ]
    for index in range(12):
        lines += RandomFunction(rng, f"f{index}").lines
    source = tmp_path / "random.spvasm"
    source.write_text("\n".join(lines) + "\n")
    binary = assembled(source, tmp_path)
    validate(binary)
    text = assert_nothing_is_lost(binary)
    assert all(op in text for op in ("mlir.loop ->", "mlir.selection ->", "OpSelectionMerge"))


def test_a_long_text_has_what_only_its_last_function_declares(tmp_path):
    sums = "".join(f"%{n + 1} = spirv.IAdd %{n}, %{n} : i32\n" for n in range(200))
    functions = [f'spirv.func @f{n}(%0: i32) "None" {{ {sums} spirv.Return }}' for n in range(60)]
    source = tmp_path / "long.mlir"
    source.write_text(f"""spirv.module Logical GLSL450 {{ {" ".join(functions)}
      spirv.func @last(%s: !spirv.struct<late, (i32)>) "None" {{ spirv.Return }}
    }}""")
    binary = compiled(source)
    text = assert_nothing_is_lost(binary)
    assert text.startswith("!late = ") and len(text) > 400_000
    assert spirula("lift", binary).stdout == text


def counting_loop(name, entries, done, one_block=False):
    """Adds 3 to a value until it is at least 20. `entries` are pairs of a value and a block."""
    latch = name if one_block else f"{name}_latch"
    back = f"OpBranchConditional %{name}_again %{name} %{done}"
    text = f"""%{name} = OpLabel
        %{name}_old = OpPhi %int {entries} %{name}_new %{latch}
        %{name}_new = OpIAdd %int %{name}_old %three
        %{name}_again = OpULessThan %bool %{name}_new %twenty
        OpLoopMerge %{done} %{latch} None\n"""
    return text + (back if one_block else f"OpBranch %{latch}\n%{latch} = OpLabel\n{back}")


def leaving(label, to):
    return f"\n%{label} = OpLabel\nOpBranch %{to}\n"


# Each goes on from a block `%entry` that has `%x` and `%odd`, and gives `%result`.
LOOPS_THAT_FIT_NO_REGION = {
    "two arms": (
        "OpSelectionMerge %end None\nOpBranchConditional %odd %a %b\n"
        + counting_loop("a", "%x %entry", "a_end")
        + leaving("a_end", "end")
        + counting_loop("b", "%twenty %entry", "b_end")
        + leaving("b_end", "end")
        + "%end = OpLabel\n%result = OpPhi %int %a_new %a_end %b_new %b_end",
        [23, 22, 23, 21],
    ),
    "a case": (
        "OpSelectionMerge %end None\nOpSwitch %x %end 1 %a 2 %a\n"
        + counting_loop("a", "%x %entry", "a_end")
        + leaving("a_end", "end")
        + "%end = OpLabel\n%result = OpPhi %int %a_new %a_end %x %entry",
        [0, 22, 20, 3],
    ),
    "a selection's merge block": (
        "OpSelectionMerge %a None\nOpBranchConditional %odd %arm %a"
        + leaving("arm", "a")
        + counting_loop("a", "%x %entry %twenty %arm", "end")
        + "\n%end = OpLabel\n%result = OpIAdd %int %a_new %x",
        [21, 24, 22, 26],
    ),
    "a loop's merge block": (
        "OpBranch %a\n"
        + counting_loop("a", "%x %entry", "b")
        + "\n"
        + counting_loop("b", "%a_new %a_latch", "end")
        + "\n%end = OpLabel\n%result = OpIAdd %int %b_new %x",
        [24, 26, 25, 27],
    ),
    "an inner loop's result goes round": (
        """OpBranch %outer
        %outer = OpLabel
        %sum = OpPhi %int %x %entry %a_new %again
        %more = OpULessThan %bool %sum %twenty
        OpLoopMerge %end %again None
        OpBranchConditional %more %a %end\n"""
        + counting_loop("a", "%sum %outer", "a_end")
        + leaving("a_end", "again")
        + leaving("again", "outer")
        + "%end = OpLabel\n%result = OpIAdd %int %sum %x",
        [21, 23, 22, 24],
    ),
    "one block": (
        "OpBranch %a\n"
        + counting_loop("a", "%x %entry", "end", one_block=True)
        + "\n%end = OpLabel\n%result = OpIAdd %int %a_new %x",
        [21, 23, 22, 24],
    ),
}


@pytest.mark.parametrize("shape", LOOPS_THAT_FIT_NO_REGION)
def test_plain_text_gives_a_loop_the_blocks_that_a_region_needs(shape, tmp_path):
    body, expected = LOOPS_THAT_FIT_NO_REGION[shape]
    source = tmp_path / "loop.spvasm"
    source.write_text(f"""; Version: 1.3
        OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %group
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %group BuiltIn WorkgroupId
        OpDecorate %ints ArrayStride 4
        OpDecorate %Buffer Block
        OpMemberDecorate %Buffer 0 Offset 0
        OpDecorate %buffer DescriptorSet 0
        OpDecorate %buffer Binding 0
        %void = OpTypeVoid
        %bool = OpTypeBool
        %int = OpTypeInt 32 0
        %int3 = OpTypeVector %int 3
        %ints = OpTypeRuntimeArray %int
        %Buffer = OpTypeStruct %ints
        %toBuffer = OpTypePointer StorageBuffer %Buffer
        %toInt = OpTypePointer StorageBuffer %int
        %toInput = OpTypePointer Input %int3
        %signature = OpTypeFunction %void
        %zero = OpConstant %int 0
        %one = OpConstant %int 1
        %three = OpConstant %int 3
        %twenty = OpConstant %int 20
        %buffer = OpVariable %toBuffer StorageBuffer
        %group = OpVariable %toInput Input
        %main = OpFunction %void None %signature
        %entry = OpLabel
        %place = OpLoad %int3 %group
        %x = OpCompositeExtract %int %place 0
        %bit = OpBitwiseAnd %int %x %one
        %odd = OpIEqual %bool %bit %one
        {body}
        %slot = OpAccessChain %toInt %buffer %zero %x
        OpStore %slot %result
        OpReturn
        OpFunctionEnd""")
    binary = assembled(source, tmp_path)
    validate(binary)
    assert "OpLoopMerge" in lifted(binary).read_text()

    plain = lifted(binary, "--plain")
    for again in (compiled(plain), serialized_by_mlir(plain)):
        validate(again)
        results = Module(again, "vulkan").run(np.zeros(4, np.uint32), groups=4)[0]
        assert results.tolist() == expected


def test_our_own_shaders_lift_to_plain_text(tmp_path):
    source, shader = tmp_path / "gpu.mlir", tmp_path / "shader.spv"
    execute(sys.executable, ROOT / "bench/workloads.py", "mlir", "20", "-o", source)
    for level in ("-O0", "-O1"):
        spirula("compile", source, "--target", "vulkan1.1", level, "-o", shader)
        plain = lifted(shader, "--plain")
        validate(serialized_by_mlir(plain))
        compiled(plain)
