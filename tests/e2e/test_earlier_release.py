"""What spirula 0.1.0 wrote still opens, and the code that its manual shows still runs.

In earlier_release/, that release compiled each .spv from the source of its name, for OpenCL without
`spirv.interface_var_abi`. The .json files are its `info --json` of them, and the other files with a
dash are what it lifted. examples/ and include/ are as it had them; test_installation.py runs those
examples too.
"""

import json
import re
import sys

import numpy as np
import pytest
from harness import SPIRULA, Module, compile_file, execute, require_driver, validate
from same_module import difference
from test_interface_record import CHECKS, EARLIER, described

BUILD = SPIRULA.parents[1]


def check_fft(module):
    signal = np.exp(0.7j * np.arange(16) ** 2).astype(np.complex64)
    spectrum = module.run(signal, np.zeros_like(signal))[1]
    np.testing.assert_allclose(spectrum, np.fft.fft(signal), atol=1e-3)


def target_of(path):
    return "opencl" if path.stem.endswith("opencl") else "vulkan"


def check(path, module):
    {**CHECKS, "fft": check_fft}[path.stem.split("-")[0]](module)


def holds(new, old):
    """Whether `new` only adds fields to `old`."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def documented(language):
    return re.search(rf"```{language}\n(.*?)```", (EARLIER / "library.md").read_text(), re.S)[1]


@pytest.mark.parametrize("path", sorted(EARLIER.glob("*.spv")), ids=lambda path: path.name)
def test_a_binary_is_described_and_run(path):
    assert holds(described(path), json.loads(path.with_suffix(".json").read_text()))
    check(path, Module(path, target_of(path)))


@pytest.mark.parametrize("name", ["fft-vulkan", "mixed-opencl", "mixed-pushed"])
def test_lifted_text_gives_the_binary_back(name):
    path = EARLIER / f"{name}.mlir"
    module = compile_file(path, target_of(path))
    assert difference(path.with_suffix(".spv"), module.path) is None
    check(path, module)


@pytest.mark.parametrize("name", ["shaped-plain.mlir", "mixed-opencl.ll"])
def test_text_that_was_lifted_for_other_tools_is_run(name):
    path = EARLIER / name
    check(path, compile_file(path, target_of(path)))


def test_the_documented_cpp_runs_with_the_old_headers(tmp_path):
    source, program, shader = tmp_path / "host.cpp", tmp_path / "host", tmp_path / "fft.spv"
    source.write_text(f"""#include <cstdio>
    #include <spirula/spirula.hpp>
    void log(int severity, unsigned line, const char*) {{
      std::fprintf(stderr, "%d at %u", severity, line);
    }}
    void createShaderModule(const std::vector<uint32_t>& words) {{
      std::fwrite(words.data(), 4, words.size(), stdout);
    }}
    int main(int, char** words) {{
      const std::string text = words[1];
      {documented("cpp")}
    }}""")
    library = [f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lspirula"]
    execute("c++", "-std=c++17", "-I", EARLIER / "include", source, *library, "-o", program)
    text = (EARLIER / "examples/fft.mlir").read_text()
    execute("sh", "-c", '"$0" "$1" > "$2"', program, text, shader)
    validate(shader, "vulkan1.2")
    check_fft(Module(shader, "vulkan"))
    assert execute(program, "gpu.module @m {\n  nonsense\n}").stderr == "2 at 2"


def test_the_documented_python_runs(monkeypatch):
    require_driver("vulkan")
    monkeypatch.chdir(EARLIER / "examples")
    monkeypatch.setenv("PYTHONPATH", str(BUILD / "python"))
    monkeypatch.setenv("SPIRULA", str(SPIRULA))
    script = f"""from pathlib import Path
import numpy, spirula
x, y = numpy.arange(1024, dtype="f"), numpy.ones(1024, "f")
{documented("python")}
print(numpy.array_equal(y, 2 * x + 1))"""
    assert execute(sys.executable, "-c", script).stdout == "True\n"
    assert "the results agree" in execute(sys.executable, "fft.py").stdout
