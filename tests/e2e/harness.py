"""Compiles kernels with spirula, validates the result, and runs it on numpy arrays.

    module = compile_text(SOURCE, "vulkan", "-O0", suffix=".cl")
    x, y = module.run(x, y, np.int32(5), groups=2, local=64)

$SPIRULA names the program; by default it is build/bin/spirula. A test is skipped where a tool or
a driver is missing, unless CI=true, which makes that a failure.

$SPIRULA_JUDGES adds judges to every test: with "harsh" each module runs as `Module.harsh` makes it,
and with "amd" each shader also goes through AMD's compiler.
"""

import functools
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tools"))

from judges import amd  # noqa: E402
from judges.drivers import OPTIONAL_TYPES  # noqa: E402
from judges.harsh import make_harsh  # noqa: E402

SPIRULA = Path(os.environ.get("SPIRULA", ROOT / "build/bin/spirula")).resolve()
APIS = ("vulkan", "opencl")
# For `--without`: all that a Vulkan device may lack for types that are not 32 bits wide.
NARROW_AND_WIDE = OPTIONAL_TYPES["vulkan"]
JUDGES = os.environ.get("SPIRULA_JUDGES", "").split(",")
TIMEOUT_SECONDS = 300

_scratch = tempfile.TemporaryDirectory(prefix="spirula-test-")


def new_folder():
    return Path(tempfile.mkdtemp(dir=_scratch.name))


def unavailable(reason):
    if os.environ.get("CI") == "true":
        pytest.fail(f"{reason}, and CI skips nothing")
    pytest.skip(reason)


def tool(name):
    """The path of a program, also among LLVM 22's."""
    search_path = os.pathsep.join(["/usr/lib/llvm-22/bin", os.environ["PATH"]])
    return shutil.which(name, path=search_path) or unavailable(f"{name} is not installed")


def execute(*command, status=0, stdin=None, variables=None):
    """Runs a command, checks its exit status, and returns it with its output as text."""
    words = [str(word) for word in command]
    done = subprocess.run(
        words, input=stdin or "", capture_output=True, errors="replace", timeout=TIMEOUT_SECONDS,
        env=os.environ | (variables or {}),
    )
    assert done.returncode == status, (
        f"{' '.join(words)}\nexit status {done.returncode}\n{done.stderr}{done.stdout}"
    )
    return done


def spirula(*arguments, status=0, stdin=None, variables=None):
    if status == 0 and ("--api", "opencl") in zip(arguments, arguments[1:]):
        require_driver("opencl")
    return execute(SPIRULA, *arguments, status=status, stdin=stdin, variables=variables)


@functools.cache
def has_new_tools():
    """Whether SPIRV-Tools is of 2026 or later. Debian 12 has that of 2023."""
    year = re.search(r"\bv?(20\d\d)\.", execute(tool("spirv-val"), "--version").stdout)
    return bool(year) and int(year[1]) >= 2026


def require_new_tools():
    """For a test that Debian's validator or lavapipe cannot judge."""
    if not has_new_tools():
        unavailable("needs spirv-val 2026 and lavapipe 26, from conda-forge through micromamba")


def require_driver(api):
    # Debian's PoCL takes no SPIR-V, so only a driver that the environment names will do.
    if api == "opencl" and "OCL_ICD_VENDORS" not in os.environ:
        unavailable("needs PoCL 7, from conda-forge through micromamba")
    if api == "vulkan" and "VK_DRIVER_FILES" not in os.environ:
        if not any(Path("/usr/share/vulkan/icd.d").glob("*.json")):
            unavailable("needs a Vulkan driver")


def validate(path, target="spv1.6"):
    """Runs spirv-val in the environment that is nearest to the target."""
    minor = Path(path).read_bytes()[5]
    if target.startswith("opencl"):
        # The validator's OpenCL environments stop at SPIR-V 1.2, and Debian's lack Float16.
        environment = "opencl2.2" if minor <= 2 and has_new_tools() else "spv1.4"
    elif target.startswith(("vulkan", "spv")):
        environment = "vulkan1.3" if target == "vulkan" else target
    else:
        environment = "spv1.6"
    if environment == "vulkan1.4":
        require_new_tools()
    execute(tool("spirv-val"), "--target-env", environment, path)
    if "amd" in JUDGES and target.startswith("vulkan"):
        compile_for_amd(path)


def compile_for_amd(path):
    """False if the module needs an extension that AMD's driver lacks."""
    if not amd.MANIFEST.exists() or not SPIRULA.with_name(amd.PROGRAM).exists():
        unavailable(f"needs Debian's mesa-vulkan-drivers, and {amd.PROGRAM} from the build")
    return amd.compile_for_amd(SPIRULA, Path(path))


def _extent(size):
    return ",".join(str(n) for n in np.atleast_1d(size))


@dataclass(frozen=True)
class Module:
    """A SPIR-V binary that spirv-val has accepted."""

    path: Path
    target: str

    @property
    def api(self):
        return "opencl" if self.target.startswith("opencl") else "vulkan"

    def disassemble(self):
        return execute(tool("spirv-dis"), "--no-color", self.path).stdout

    def capabilities(self):
        return set(re.findall(r"OpCapability (\w+)", self.disassemble()))

    def rewritten(self, rewrite):
        path = new_folder() / "rewritten.spv"
        rewrite(self.path, path)
        validate(path, self.target)
        return Module(path, self.target)

    def harsh(self):
        """The module, made to give junk wherever SPIR-V leaves a result undefined."""
        require_new_tools()
        return self.rewritten(make_harsh)

    def run(self, *arguments, entry=None, groups=1, local=None, api=None, options=(), driver=None):
        """Returns the arguments as they are after the run; those passed in do not change.

        An argument is an array, a numpy scalar, or a word for `spirula run` such as "local:256".
        The driver is one of judges.drivers, by default lavapipe or PoCL.
        """
        api = api or self.api
        require_driver(api)
        if driver and not driver.is_installed:
            unavailable(f"needs the driver '{driver.name}', which ./dev test installs")
        folder = new_folder()
        path = self.harsh().path if "harsh" in JUDGES else self.path
        command = ["run", path, "--api", api, "--groups", _extent(groups), *options]
        command += ["--entry", entry] if entry else []
        command += ["--local", _extent(local)] if local is not None else []
        command += ["--output-dir", folder, "--"]
        for i, argument in enumerate(arguments):
            if isinstance(argument, (np.ndarray, np.generic)):
                command.append(folder / f"in{i}.npy")
                np.save(command[-1], np.array(argument, order="C"))
            else:
                command.append(argument)
        spirula(*command, variables=driver and driver.variables)
        outputs = [folder / f"arg{i}.npy" for i in range(len(arguments))]
        return [np.load(path) if path.exists() else old for path, old in zip(outputs, arguments)]


def write_source(text, suffix=".txt"):
    path = new_folder() / f"input{suffix}"
    path.write_text(text)
    return path


def compile_file(source, target, *options):
    output = new_folder() / "output.spv"
    spirula("compile", source, "--target", target, "--verify-each", *options, "-o", output)
    validate(output, target)
    return Module(output, target)


def compile_text(text, target, *options, suffix=".txt"):
    return compile_file(write_source(text, suffix), target, *options)


def refusal(text, target, *options, suffix=".txt"):
    """The messages for an input that must be refused, with an error and no output."""
    source = write_source(text, suffix)
    output = source.with_name("output.spv")
    done = spirula("compile", source, "--target", target, *options, "-o", output, status=1)
    assert "error" in done.stderr and not output.exists()
    return done.stderr


def clang_bitcode(source, *flags, level=2, triple="spir64"):
    """Bitcode from OpenCL C, which is a path or text, at one of clang's optimisation levels."""
    if not isinstance(source, Path):
        source = write_source(source, ".cl")
    output = new_folder() / "input.bc"
    command = [tool("clang-22"), "-cl-std=CL3.0", f"--target={triple}", f"-O{level}", *flags]
    execute(*command, "-emit-llvm", "-c", source, "-o", output)
    return output
