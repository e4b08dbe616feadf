"""-O1 on shaders from glslang, with and without debug instructions."""

import re

import numpy as np
import pytest
from harness import Module, compile_file, execute, require_new_tools, tool, validate, write_source

SHADER = """#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { uint v[]; } data;
uint seed;
uint next() { seed = seed * 5u + 1u; return seed; }
void order(inout uint a, inout uint b) { if (a > b) { uint t = a; a = b; b = t; } }
uint limited(uint x) { if (x < 10u) return 10u; if (x > 100u) return 100u; else return x; }
uint step(uint i) { if (i < 2u) return 1u; return 2u; }
uint firstAbove(uint x) { for (uint i = 0u; i < 4u; ++i) if (data.v[i] > x) return i; return 9u; }
void main() {
  seed = data.v[0];
  uint unread[4];
  unread[seed & 3u] = 1u;
  uint high = next(), low = data.v[1], total = 0u;
  order(high, low);
  for (uint i = 0u; i < 7u; i += step(i)) total += limited(next());
  data.v[2] = firstAbove(4u);
  data.v[0] = total;
  data.v[1] = 1000u * low + high;
}
"""


# A return in a loop, or an early one in a loop's continue construct, keeps its call.
ALL_INLINED = SHADER.replace("i += step(i)", "++i").replace("firstAbove(4u)", "seed")


def from_glslang(*flags, shader=SHADER):
    require_new_tools()
    source = write_source(shader, ".comp")
    output = source.with_suffix(".spv")
    execute(tool("glslang"), "-V", *flags, source, "-o", output)
    return output


def code_of(module):
    """The opcodes in its functions, but for debug instructions."""
    text = module.disassemble()
    lines = text[text.index("OpFunction ") :].splitlines()
    return [re.search(r"Op\w+", line)[0] for line in lines if not re.search("Debug|Line", line)]


@pytest.mark.parametrize("flags", [(), ("-g",), ("-gV",)])
def test_the_result_is_right(flags):
    module = compile_file(from_glslang(*flags), "vulkan", "-O1")
    data = module.run(np.array([1, 5, 0, 0], dtype=np.uint32))[0]
    assert list(data) == [31 + 4 * 100, 6005, 1, 0]
    assert code_of(module).count("OpFunctionCall") == 2


def test_no_more_is_left_than_by_spirv_opt():
    source = from_glslang(shader=ALL_INLINED)
    theirs = source.with_name("theirs.spv")
    execute(tool("spirv-opt"), "-O", source, "-o", theirs)
    validate(theirs, "vulkan")
    ours = compile_file(source, "vulkan", "-O1")
    assert len(code_of(ours)) <= len(code_of(Module(theirs, "vulkan")))


def test_debug_instructions_change_no_code_and_follow_it():
    plain = compile_file(from_glslang(), "vulkan", "-O1")
    debug = compile_file(from_glslang("-gV"), "vulkan", "-O1")
    assert code_of(debug) == code_of(plain)
    text = debug.disassemble()
    assert text.count("DebugFunctionDefinition") == text.count("OpFunctionEnd") == 3
    assert "DebugValue" in text
    # The first product is that of `next` on line 5, which was inlined on line 14.
    before = text[: text.index("OpIMul")]
    assert re.findall(r"DebugLine \S+ %uint_(\d+)", before)[-1] == "5"
    site = re.findall(r"DebugScope \S+ (\S+)\n", before)[-1]
    assert re.search(rf"{site} = .* DebugInlinedAt %uint_14 ", text)
