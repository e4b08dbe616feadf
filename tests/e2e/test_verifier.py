"""The verifier's rules, one small fault at a time. spirv-val must agree on each."""

import re

import numpy as np
import pytest
from harness import execute, new_folder, require_new_tools, spirula, tool, write_source

SHADER = """OpCapability Shader
%glsl = OpExtInstImport "GLSL.std.450"
%notes = OpExtInstImport "NonSemantic.Notes"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %buffer
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %Buffer Block
OpMemberDecorate %Buffer 0 Offset 0
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
{decorations}
%void = OpTypeVoid
%fn = OpTypeFunction %void
%bool = OpTypeBool
%i32 = OpTypeInt 32 0
%f32 = OpTypeFloat 32
%v3f = OpTypeVector %f32 3
%true = OpConstantTrue %bool
%c0 = OpConstant %i32 0
%c1 = OpConstant %i32 1
%c2 = OpConstant %i32 2
%one = OpConstant %f32 1
%ones = OpConstantComposite %v3f %one %one %one
%Buffer = OpTypeStruct %i32
%BufferPointer = OpTypePointer StorageBuffer %Buffer
%IntPointer = OpTypePointer StorageBuffer %i32
%buffer = OpVariable %BufferPointer StorageBuffer
{declarations}
%main = OpFunction %void None %fn
%entry = OpLabel
%p = OpAccessChain %IntPointer %buffer %c0
{body}
OpReturn
OpFunctionEnd
{functions}
"""


def block(members, offsets, storage="StorageBuffer", stride=4):
    """The parts of a second buffer, whose members may use %Array, of two floats."""
    places = [f"OpMemberDecorate %S {index} Offset {x}" for index, x in enumerate(offsets)]
    return {
        "decorations": "; ".join(places) + f"; OpDecorate %S Block; OpDecorate %Array ArrayStride "
        f"{stride}; OpDecorate %s DescriptorSet 0; OpDecorate %s Binding 1",
        "declarations": f"%Array = OpTypeArray %f32 %c2; %S = OpTypeStruct {members}; "
        f"%P = OpTypePointer {storage} %S; %s = OpVariable %P {storage}",
    }


def selection(inside, after=""):
    return (
        "OpSelectionMerge %end None; OpBranchConditional %true %then %end; "
        f"%then = OpLabel; {inside}; %end = OpLabel; {after}"
    )


def loop(body, latch="OpBranchConditional %true %head %exit"):
    return (
        "OpBranch %head; %head = OpLabel; OpLoopMerge %exit %latch None; OpBranch %body; "
        f"%body = OpLabel; {body}; %latch = OpLabel; {latch}; %exit = OpLabel"
    )


def switch(first, second):
    return (
        "OpSelectionMerge %end None; OpSwitch %c0 %end 1 %a 2 %b; "
        f"%a = OpLabel; OpBranch {first}; %b = OpLabel; OpBranch {second}; %end = OpLabel"
    )


# What the message says, and the body or all the parts that cause it. A semicolon ends a line.
FAULTS = {
    "operand 2 is f32, but must be a scalar or vector of integer": "%x = OpIAdd %i32 %c0 %one",
    "must have the same type as the result": "%x = OpFAdd %v3f %ones %one",
    "differ in their number of bits": "%x = OpBitcast %i32 %ones",
    "vector<3xf32> has no part 3": "%x = OpCompositeExtract %f32 %ones 3",
    "the parts have 2 lanes": "%x = OpCompositeConstruct %v3f %one %one",
    "picks lane 6": "%x = OpVectorShuffle %v3f %ones %ones 0 1 6",
    "in FMax, operand 'y' is i32": "%x = OpExtInst %f32 %glsl FMax %one %c1",
    "an OpTypeInt where it needs a value": "%x = OpIAdd %i32 %c0 %i32",
    "not defined before it": "%x = OpIAdd %i32 %y %c0; %y = OpIAdd %i32 %c0 %c0",
    "the stored value is f32, but must be i32": "OpStore %p %one",
    "power of two": "OpStore %p %c0 Aligned 3",
    "has no member 1": "%x = OpAccessChain %IntPointer %buffer %c1",
    "capability VariablePointers": "%x = OpSelect %IntPointer %true %p %p",
    "Vulkan has no CrossDevice scope": "%x = OpAtomicIAdd %i32 %p %c0 %c0 %c1",
    "both an order and a kind of memory": "OpControlBarrier %c2 %c2 %c2",
    "the scope must be a constant": "%x = OpLoad %i32 %p; OpControlBarrier %x %c2 %c0",
    "GLCompute entry point cannot use this": "OpKill; %next = OpLabel",
    "not defined on every path": selection("%x = OpLoad %i32 %p; OpBranch %end", "OpStore %p %x"),
    "2 blocks branch to its block": selection("OpBranch %end", "%x = OpPhi %i32 %c0 %then"),
    "must name each block": selection("OpBranch %end", "%x = OpPhi %i32 %c0 %then %c0 %then"),
    "needs a merge block": "OpBranchConditional %true %a %b; %a = OpLabel; OpReturn; %b = OpLabel",
    "no loop header": "OpBranch %a; %a = OpLabel; OpBranch %a; %b = OpLabel",
    "only a loop's continue construct": loop("OpBranchConditional %true %head %latch"),
    "only the last block of a continue": loop("OpBranch %latch", "OpBranch %exit"),
    "the one that follows it": switch("%end", "%a"),
    "has offset 2, which is no multiple of 4": block("%f32", [2]),
    "overlaps the member before it": block("%v3f %f32", [0, 8]),
    "has array stride 2, but elements of 4 bytes": block("%Array", [0], stride=2),
    "member 1 needs an offset": block("%f32 %f32", [0]),
    "a bool has no size": block("%bool", [0]),
    "Binding is given twice": {"decorations": "OpDecorate %buffer Binding 1"},
    "SpecId can only decorate": {"decorations": "OpDecorate %c1 SpecId 0"},
    "is declared twice": {"declarations": "%again = OpTypeFloat 32"},
    "at least one element": {"declarations": "%Empty = OpTypeArray %f32 %c0"},
    "which its interface must list": {
        "declarations": "%P = OpTypePointer Private %i32; %v = OpVariable %P Private",
        "body": "OpStore %v %c0",
    },
    "names an OpIAdd that is not defined before it": "%x = OpExtInst %void %notes 1 %y; "
    "%y = OpIAdd %i32 %c0 %c0",
    "names an OpFunction that is not defined": {
        "declarations": "%x = OpExtInst %void %notes 1 %main"
    },
    "names an OpLabel that is not defined": "%x = OpExtInst %void %notes 1 %next; OpBranch %next; "
    "%next = OpLabel",
    "names an OpExtInst that is not defined": {
        "functions": "%x = OpExtInst %void %notes 1 %y; %y = OpExtInst %void %notes 1"
    },
    "value that is not defined on every path": selection(
        "%x = OpLoad %i32 %p; OpBranch %end", "%y = OpExtInst %void %notes 1 %x"
    ),
    "a value of another function": {
        "functions": "%f = OpFunction %void None %fn; %l = OpLabel; "
        "%x = OpExtInst %void %notes 1 %p; OpReturn; OpFunctionEnd"
    },
    "Vulkan has no recursion": {
        "body": "%x = OpFunctionCall %void %f",
        "functions": "%f = OpFunction %void None %fn; %l = OpLabel; "
        "%y = OpFunctionCall %void %f; OpReturn; OpFunctionEnd",
    },
}

SOUND = {
    "break and continue": loop(selection("OpBranch %exit", "OpBranch %latch")),
    "fallthrough": switch("%b", "%end"),
    "a use in dead code": selection("%x = OpLoad %i32 %p; OpReturn", "OpReturn; %dead = OpLabel")
    + "; OpStore %p %x",
    "notes on what came before": {
        "body": "%x = OpExtInst %void %notes 1 %p %main %entry %i32 %buffer",
        "functions": "%y = OpExtInst %void %notes 1 %main %x; %z = OpExtInst %void %notes 1 %y",
    },
    "relaxed layout": block("%f32 %v3f", [0, 4]),
}


def assemble(parts):
    require_new_tools()
    parts = {"body": parts} if isinstance(parts, str) else parts
    blanks = dict.fromkeys(re.findall(r"{(\w+)}", SHADER), "")
    text = SHADER.format(**{**blanks, **parts}).replace(";", "\n")
    path = new_folder() / "module.spv"
    execute(tool("spirv-as"), "--target-env", "vulkan1.3", "-", "-o", path, stdin=text)
    return path


def check(path, status, validator_status=None):
    wanted = status if validator_status is None else validator_status
    execute(tool("spirv-val"), "--target-env", "vulkan1.3", path, status=wanted)
    return spirula("check", path, "--target", "vulkan1.3", status=status).stderr


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_found(message):
    errors = check(assemble(FAULTS[message]), 1)
    assert re.search(r"error: word \d+ \(Op\w+\): .*" + re.escape(message), errors), errors


WIDE = (
    f"%Wide = OpTypeStruct {'%i32 ' * 17} %f32; %Whole = OpTypePointer Private %Wide; "
    "%Part = OpTypePointer Private %i32; %c16 = OpConstant %i32 16; %c17 = OpConstant %i32 17; "
    "%wide = OpUndef %Whole"
)
# The second instruction has the opcode and the types of the first, which is sound.
TWINS = {
    "has no member 1": "%q = OpAccessChain %IntPointer %buffer %c1",
    "must be a constant": "%i = OpLoad %i32 %p; %q = OpAccessChain %IntPointer %buffer %i",
    "the result's pointee": {
        "declarations": WIDE,
        "body": "%x = OpAccessChain %Part %wide %c16; %y = OpAccessChain %Part %wide %c17",
    },
    "has no part 3": "%x = OpCompositeExtract %f32 %ones 2; %y = OpCompositeExtract %f32 %ones 3",
    "not defined before it": "%x = OpFNegate %f32 %one; %y = OpFNegate %f32 %y",
    "not defined on every path": selection(
        "%x = OpFNegate %f32 %one; OpBranch %end", "%y = OpFNegate %f32 %x"
    ),
    "where it needs a value": "%x = OpFNegate %f32 %one; %y = OpFNegate %f32 %f32",
}


@pytest.mark.parametrize("message", TWINS)
def test_a_fault_is_found_after_a_sound_instruction_like_it(message):
    assert message in check(assemble(TWINS[message]), 1)


def many_functions(special):
    """Enough for three threads. `special` has more instructions for some, by number."""
    lines = []
    for n in range(90):
        lines += [f"%fun{n} = OpFunction %void None %fn; %l{n} = OpLabel"]
        lines += [f"%v{n}_{i} = OpFNegate %f32 %one" for i in range(1050)]
        lines += [special.get(n, ""), "OpReturn; OpFunctionEnd"]
    return {"body": "%call = OpFunctionCall %void %fun89", "functions": "; ".join(lines)}


@pytest.mark.parametrize(
    "special, messages",
    [
        ({}, []),
        ({5: "%a = OpNot %i32 %one", 80: "%b = OpNot %f32 %c0"}, ["1 is f32", "result is f32"]),
        ({80: "%a = OpFNegate %f32 %v40_0"}, ["a value of another function"]),
        ({89: "%a = OpDPdx %f32 %one"}, ["a GLCompute entry point cannot use this"]),
        ({89: "%a = OpFunctionCall %void %fun89"}, ["recursion"]),
    ],
)
def test_the_messages_do_not_depend_on_the_threads(special, messages):
    command = ["compile", assemble(many_functions(special)), "--target", "vulkan1.3"]
    command += ["-o", new_folder() / "out.spv"]
    one, four = (spirula(*command, "-j", n, status=bool(messages)).stderr for n in (1, 4))
    errors = re.findall("error: (.*)", one)
    assert one == four and len(errors) == len(messages)
    assert all(message in error for message, error in zip(messages, errors))


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_module_passes(name):
    assert check(assemble(SOUND[name]), 0) == ""


@pytest.mark.parametrize(
    "parts, feature",
    [
        (block("%f32 %v3f", [0, 8]), "scalarBlockLayout"),
        (block("%Array", [0], "Uniform"), "uniformBufferStandardLayout"),
    ],
)
def test_a_layout_names_the_feature_that_it_needs(parts, feature):
    warnings = check(assemble(parts), 0, validator_status=1)
    assert "warning" in warnings and f"needs the device feature {feature}" in warnings


def test_errors_in_text_point_at_their_lines_and_come_together():
    source = write_source("""spirv.module Logical GLSL450 {
  spirv.func @f(%x: i32, %y: f32) -> i32 "None" {
    %a = "spirv.IAdd"(%x, %y) : (i32, f32) -> i32
    %b = "spirv.IMul"(%a, %y) : (i32, f32) -> i32
    spirv.ReturnValue %y : f32
  }
}""")
    errors = spirula("compile", source, "-o", source.with_suffix(".spv"), status=1).stderr
    # The fault of %a stands for that of %b, which uses it.
    assert re.findall(r"input.txt:(\d+):\d+: error: (Op\w+)", errors) == [
        ("3", "OpIAdd"),
        ("5", "OpReturnValue"),
    ]


def test_a_flood_of_warnings_is_cut_short():
    casts = "\n".join(
        f'%q{n} = "spirv.OpBitcast"(%p) : (!spirv.ptr<i32, Function>) -> !spirv.ptr<i32, Generic>'
        for n in range(150)
    )
    source = write_source(f"""spirv.module Physical64 OpenCL {{
  spirv.func @f(%p: !spirv.ptr<i32, Function>) "None" {{
    {casts}
    spirv.Return
  }}
}}""")
    messages = spirula("compile", source, "-o", source.with_suffix(".spv")).stderr
    assert messages.count("warning: ") == 100
    assert "note: further warnings are left out" in messages


def compile_dialect(text, status):
    source = write_source(text)
    output = source.with_suffix(".spv")
    errors = spirula("compile", source, "-o", output, status=status).stderr
    assert output.exists() == (status == 0)
    if status == 0:
        execute(tool("spirv-val"), output)
    return errors


def shader(declarations="", body="", modes=""):
    return f"""spirv.module Logical GLSL450 {{ {declarations}
  spirv.func @main() "None" {{ {body}
    spirv.Return
  }}
  spirv.EntryPoint "GLCompute" @main {modes}
}}"""


def test_the_number_of_global_variables_is_limited():
    lines = [f"spirv.GlobalVariable @_{n} : !spirv.ptr<i32, Private>\n" for n in range(65536)]
    compile_dialect(shader("".join(lines[1:])), 0)
    errors = compile_dialect(shader("".join(lines)), 1)
    assert "input.txt:65536:1: error: OpVariable: a module has 65535 global variables" in errors


def test_the_number_of_local_variables_is_limited():
    path = assemble({"declarations": "%P = OpTypePointer Function %i32"})
    words = np.fromfile(path, np.uint32)
    pointer = words[np.flatnonzero((words[:-2] == (4 << 16 | 32)) & (words[2:] == 7))[0] + 1]
    variables = np.tile(np.uint32([4 << 16 | 59, pointer, 0, 7]), (524288, 1))
    variables[:, 2] = words[3] + np.arange(len(variables))
    words[3] += len(variables)
    after_label = np.flatnonzero(words == (2 << 16 | 248))[0] + 2
    np.insert(words, after_label, variables.ravel()).tofile(path)
    assert "a module has 524287 local variables" in spirula("check", path, status=1).stderr


def test_the_number_of_execution_modes_is_limited():
    modes = '\nspirv.ExecutionMode @main "DenormPreserve", 32' * 256
    assert "255 execution modes at most" in compile_dialect(shader(modes=modes), 1)


@pytest.mark.parametrize("name", ["GLSL.std.45", "Opencl.std", "NonSemantic", ""])
def test_a_misspelt_instruction_set_is_refused(name):
    unused = '"spirv.OpExtInstImport"() {{sym_name = "set", name = "{}"}} : () -> ()'
    compile_dialect(shader(unused.format("GLSL.std.450")), 0)
    assert f"no instruction set '{name}'" in compile_dialect(shader(unused.format(name)), 1)
    used = f'"spirv.OpExtInst"() {{set = "{name}", instruction = 1}} : () -> ()'
    assert "instruction set is unknown" in compile_dialect(shader(body=used), 1)


@pytest.mark.parametrize(
    "declaration, body",
    [
        ('"spirv.OpSource"() {source_language = "GLSL", version = 450, file = @gone}'
         " : () -> ()", ""),
        ('"spirv.OpName"() {target = @gone, name = "x"} : () -> ()', ""),
        ("", '"spirv.OpLine"() {file = @gone, line = 1, column = 1} : () -> ()'),
        ("", '"spirv.OpLine"() {file = @main, line = 1, column = 1} : () -> ()'),
        ('"spirv.OpExtInst"() {set = "NonSemantic.N", instruction = 1, more = [@main]}'
         " : () -> ()", ""),
        (
            "",
            '"spirv.OpExtInst"(%x) {set = "NonSemantic.N", instruction = 1} : (i32) -> ()\n'
            "%c = spirv.Constant 1 : i32\n%x = spirv.IAdd %c, %c : i32",
        ),
    ],
)
def test_debug_instructions_in_text_name_only_what_is_defined(declaration, body):
    errors = compile_dialect(shader(declaration, body), 1)
    assert re.search(r"input.txt:\d+:\d+: error: .*(not defined|OpString)", errors), errors


@pytest.mark.parametrize(
    "op",
    [
        '%s = "spirv.OpString"() {string = "a"} : () -> none',
        '"spirv.OpSource"() {source_language = "GLSL", version = 450} : () -> ()',
        '"spirv.OpExtInstImport"() {name = "GLSL.std.450"} : () -> ()',
        '"spirv.OpCapability"() {capability = "Int8"} : () -> ()',
    ],
)
def test_what_belongs_to_the_module_cannot_stand_in_a_function(op):
    assert "it cannot stand in a function" in compile_dialect(shader(body=op), 1)
