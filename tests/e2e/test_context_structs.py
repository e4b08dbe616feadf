"""A shader's function that is given a struct of pointers stays a function where it safely can."""

import numpy as np
import pytest
from harness import compile_text

PROGRAM = """
struct context {{ global int *table; int scale; int *count; }};
__attribute__((noinline)) void bump(int *count) {{ ++*count; }}
__attribute__((noinline)) int look_up(struct context *c, int *other, int index) {{
  {before}
  return c->table[index] * c->scale;
}}
__attribute__((noinline)) int twice(struct context *c, int *other) {{
  int first = look_up(c, other, 0);
  c->table += 1;
  return first + look_up(c, other, 1);
}}
kernel void test(global int *out, global int *table) {{
  int count = 0;
  struct context c = {{table, 10, {counted}}};
  out[0] = look_up(&c, {other}, 2);
  out[1] = twice(&c, {other});
}}
"""
TABLE = [1, 2, 3, 4]
# What look_up does first, what it gets besides, where the struct's last field points, the results,
# and whether look_up stays.
CASES = {
    "reads": ("", "&count", "0", [30, 40], True),
    "writes elsewhere": ("int own = 0; bump(&own); index -= own - 1;", "0", "0", [30, 40], True),
    "writes the struct": ("++c->scale;", "&count", "0", [33, 51], False),
    "writes through an alias": ("++*other;", "&c.scale", "0", [33, 51], False),
    "has a callee write": ("bump(other);", "&c.scale", "0", [33, 51], False),
    "writes through a field": ("++*c->count;", "&count", "&count", [30, 40], False),
}


@pytest.mark.parametrize("case", CASES)
def test_fields_are_read_when_the_source_reads_them(case):
    before, other, counted, expected, stays = CASES[case]
    text = PROGRAM.format(before=before, other=other, counted=counted)
    module = compile_text(text, "vulkan", "-cl-std=CL1.2", suffix=".cl")
    out, _ = module.run(np.int32([0, 0]), np.int32(TABLE), local=1)
    assert out.tolist() == expected
    assert (b"look_up" in module.path.read_bytes()) == stays
