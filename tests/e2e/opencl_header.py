"""The builtins that clang's opencl-c.h declares, as clang itself reports them."""

import functools
import json
from dataclasses import dataclass

from harness import execute, new_folder, tool, write_source

# The first has the generic address space, and the second has overloads for each named one instead.
STANDARDS = ("CL3.0", "CL1.2")
# Clang's own table of builtins lacks those of vendors, so the header is read instead.
FLAGS = ("--target=spir64", "-cl-no-stdinc", "-Xclang", "-finclude-default-header", "-w")


@dataclass(frozen=True)
class Overload:
    standard: str
    symbol: str
    name: str
    result: str
    parameters: tuple

    @property
    def signature(self):
        return f"{self.name}({', '.join(self.parameters)})"


def _declared_in(standard):
    command = [tool("clang-22"), *FLAGS, f"-cl-std={standard}", "-fsyntax-only"]
    dump = execute(*command, "-Xclang", "-ast-dump=json", write_source("", ".cl")).stdout
    for node in json.loads(dump)["inner"]:
        if node["kind"] == "FunctionDecl" and node["mangledName"].startswith("_Z"):
            inner = [each for each in node.get("inner", []) if each["kind"] == "ParmVarDecl"]
            parameters = tuple(each["type"]["qualType"] for each in inner)
            result = node["type"]["qualType"].split(" (")[0]
            yield Overload(standard, node["mangledName"], node["name"], result, parameters)


@functools.cache
def overloads():
    by_symbol = {}
    for standard in STANDARDS:
        for overload in _declared_in(standard):
            by_symbol.setdefault(overload.symbol, overload)
    return list(by_symbol.values())


def _caller(index, overload):
    parameters = [f"{kind} a{i}" for i, kind in enumerate(overload.parameters)]
    arguments = [f"a{i}" for i in range(len(parameters))]
    if "clustered" in overload.name:
        arguments[-1] = "4u"
    if overload.name.startswith("write_image") and len(arguments) == 4:
        arguments[2] = "0"
    return (
        f"{overload.result} call{index}({', '.join(parameters) or 'void'}) "
        f"{{ return {overload.name}({', '.join(arguments)}); }}\n"
    )


def bitcode_calling(chosen, standard):
    """A module with one function for each overload, which calls it."""
    text = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
    text += "".join(_caller(index, overload) for index, overload in enumerate(chosen))
    output = new_folder() / "calls.bc"
    command = [tool("clang-22"), *FLAGS, f"-cl-std={standard}", "-O0", "-emit-llvm", "-c"]
    unoptimized = output.with_suffix(".O0.bc")
    no_optnone = ("-Xclang", "-disable-O0-optnone")
    execute(*command, *no_optnone, write_source(text, ".cl"), "-o", unoptimized)
    execute(tool("opt"), "-passes=mem2reg", unoptimized, "-o", output)
    return output
