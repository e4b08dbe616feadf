"""clang runs as seldom as it can, and neither the modules nor the messages show it."""

import re

import pytest
from harness import spirula, tool, validate

RECURSIVE = """\
int depth(int n) {
  return n ? 1 + depth(n - 1) : 0;
}
kernel void test(global int *p) { *p = depth(*p); }
"""
SOURCES = {
    "plain.cl": "kernel void test(global int *p) { *p = __COUNTER__; }\n",
    "quiet.cl": """\
#pragma clang diagnostic ignored "-Wint-conversion"
#pragma pack(1)
#define VALUE 2
#include "pair.h"
kernel void test(global struct pair *p) { p->second = p; }
""",
    "warns.cl": """\
#include "pair.h"
// A pragma of the file before must not reach this far into the text.
kernel void test(global struct pair *p) { p->second = p; p->first = VALUE + __COUNTER__; }
""",
    "other/plain_too.cl": '#include "pair.h"\nkernel void test(global int *p) { *p = VALUE; }\n',
}
HEADERS = {
    "pair.h": """\
#pragma once
#ifndef VALUE
#define VALUE 3
#endif
struct pair { char first; long second; };
""",
    "other/pair.h": "#define VALUE 4\n",
}


@pytest.fixture
def runs(tmp_path, monkeypatch):
    """Enters a folder with the sources. The result says how often clang ran since its last call."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other").mkdir()
    for name, text in {**SOURCES, **HEADERS}.items():
        (tmp_path / name).write_text(text)
    log, script = tmp_path / "log", tmp_path / "clang"
    script.write_text(f'#!/bin/sh\necho >>log\nexec "{tool("clang-22")}" "$@"\n')
    script.chmod(0o755)
    monkeypatch.setenv("SPIRULA_CLANG", str(script))

    def count():
        lines = log.read_text().count("\n")
        log.unlink()
        return lines

    return count


def modules_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("options, batched", [((), True), (("-w",), True), (("-O0",), False)])
def test_files_of_one_folder_share_a_run(tmp_path, runs, options, batched):
    flags = ("--target", "vulkan", *options)
    alone = "".join(spirula("compile", name, *flags, "-o", "alone/").stderr for name in SOURCES)
    assert runs() == len(SOURCES)
    assert ("warns.cl:3:53: warning" in alone) == ("-w" not in options)

    assert spirula("compile", *SOURCES, *flags, "-j1", "-o", "together/").stderr == alone
    assert runs() == (2 if batched else len(SOURCES))
    assert modules_in(tmp_path / "together") == modules_in(tmp_path / "alone")
    for module in (tmp_path / "together").iterdir():
        validate(module, "vulkan")


def test_each_thread_has_a_run_of_its_own(tmp_path, runs):
    names = [f"copy{number}.cl" for number in range(35)]
    for number, name in enumerate(names):
        (tmp_path / name).write_text(f"kernel void test{number}(global int *p) {{ *p = 1; }}\n")
    spirula("compile", *names, "-j2", "-o", "out/")
    assert runs() == 4
    for number in range(len(names)):
        assert f"test{number}\0".encode() in (tmp_path / f"out/copy{number}.spv").read_bytes()


@pytest.mark.parametrize(
    "text, place", [("kernel void test() { missing(); }\n", "1:22"), (RECURSIVE, "2:18")]
)
def test_an_error_stays_with_its_file(tmp_path, runs, text, place):
    (tmp_path / "bad.cl").write_text(text)
    inputs = ("plain.cl", "bad.cl", "quiet.cl")
    done = spirula("compile", *inputs, "--target", "vulkan", "-j1", "-o", "out/", status=1)
    assert re.findall(r"^(\S+): error", done.stderr, re.M) == [f"bad.cl:{place}"]
    assert modules_in(tmp_path / "out").keys() == {"plain.spv", "quiet.spv"}


@pytest.mark.parametrize("options, count", [((), 2), (("-g",), 1)])
def test_lines_are_made_when_a_message_needs_them(tmp_path, runs, options, count):
    (tmp_path / "bad.cl").write_text(RECURSIVE)
    done = spirula("check", "bad.cl", "--target", "vulkan", *options, status=1)
    assert done.stderr.startswith("bad.cl:2:18: error: in function 'depth'")
    assert runs() == count
