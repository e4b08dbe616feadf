"""The mangler and the table of builtins, against every overload that clang's header declares."""

import re

import pytest

from harness import compile_file, execute, new_folder, require_new_tools, spirula, tool
from opencl_header import STANDARDS, bitcode_calling, overloads

EVERYTHING = ("spv1.6", "-O0", "--ext", "all")


def lines_through(command, lines):
    return spirula(command, stdin="\n".join(lines)).stdout.splitlines()


def test_signatures_mangle_as_in_clang():
    assert len(overloads()) > 13000
    symbols = lines_through("mangle", [each.signature for each in overloads()])
    assert symbols == [each.symbol for each in overloads()]


def test_names_demangle_and_mangle_back():
    symbols = [each.symbol for each in overloads()]
    assert lines_through("mangle", lines_through("demangle", symbols)) == symbols


def imports_of(module):
    return set(re.findall(r'LinkageAttributes "(\S+)" Import', module.disassemble()))


def is_for_a_driver(overload):
    """SPIR-V has nothing for AMD's media functions, which stay imports."""
    return overload.name.startswith("amd_")


def is_callable(overload):
    """The validator accepts no module with Intel's types for motion estimation, which are refused.

    And the header declares some block writes on read-only images, which no driver can have.
    """
    return not re.search("intel_sub_group_(avc_|ime_|block_write.*image2d_ro)", overload.symbol)


def depends_on_sign(overload):
    """Whether its instruction has a sign, so that it must come back as this very overload."""
    integers = r"abs(_diff)?|(add|sub|mad)_sat|r?hadd|m(ul|ad)(_hi|24)|clamp|min|max"
    groups = r"(work|sub)_group_(reduce|scan_\w+)_m(in|ax)"
    if len(set(overload.parameters)) != 1 or re.search("half|float|double", overload.signature):
        return False
    # Narrow values may be widened for a group function.
    is_wide = not re.search("char|short", overload.signature)
    return re.fullmatch(f"{integers}|{groups}" if is_wide else integers, overload.name)


@pytest.fixture(scope="module", params=STANDARDS)
def calls(request):
    """The overloads of one standard, and a module that calls them."""
    require_new_tools()
    chosen = [each for each in overloads() if each.standard == request.param and is_callable(each)]
    return chosen, compile_file(bitcode_calling(chosen, request.param), *EVERYTHING)


def test_every_overload_becomes_valid_instructions(calls):
    chosen, module = calls
    assert imports_of(module) == {each.symbol for each in chosen if is_for_a_driver(each)}


@pytest.mark.parametrize("names", ["cl1.2", "cl2.0", "spv-ir"])
def test_lifted_names_are_declared_and_compile_back(calls, names):
    chosen, module = calls
    lifted = new_folder() / "lifted.bc"
    spirula("lift", module.path, "--to", "llvm", "--builtins", names, "-o", lifted)
    text = execute(tool("opt"), "-passes=verify", "-S", lifted).stdout
    symbols = set(re.findall(r"^declare .*@(_Z\w+)", text, re.MULTILINE))
    if names == "spv-ir":
        assert {each for each in symbols if "__spirv_" not in each} == imports_of(module)
    else:
        assert symbols - {each.symbol for each in overloads()} == set()
        bodies = dict(re.findall(r"^define .*@call(\d+)\((?s:(.*?))^}", text, re.MULTILINE))
        exact = [(i, each) for i, each in enumerate(chosen) if depends_on_sign(each)]
        assert [each for i, each in exact if each.symbol not in bodies[str(i)]] == []
    assert imports_of(compile_file(lifted, *EVERYTHING)) == imports_of(module)
