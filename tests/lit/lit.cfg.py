"""Text tests: `lit tests/lit`, with $SPIRULA naming the program if it is not in build/bin.

A RUN line may use `spirula`, `spirv-val`, `spirv-dis`, `spirv-as` and LLVM's tools (`FileCheck`,
`not`, `split-file`, `mlir-opt`, ...). `REQUIRES: new-validator` marks a test that Debian's older
SPIRV-Tools cannot judge.
"""

import os
import re
import subprocess
from pathlib import Path

import lit.formats

config = globals()["config"]
here = Path(__file__).resolve().parent
spirula = Path(os.environ.get("SPIRULA", here.parents[1] / "build/bin/spirula")).resolve()

config.name = "spirula"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".ll", ".cl", ".spvasm", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(here)
config.test_exec_root = str(spirula.parents[1] / "lit")

config.substitutions.append(("%llvm-spirv", str(spirula.parents[1] / "compat/llvm-spirv")))

search_path = [str(spirula.parent), "/usr/lib/llvm-22/bin", os.environ["PATH"]]
config.environment["PATH"] = os.pathsep.join(search_path)
for name in ("HOME", "VK_DRIVER_FILES", "VK_ICD_FILENAMES", "OCL_ICD_VENDORS", "POCL_CACHE_DIR"):
    if name in os.environ:
        config.environment[name] = os.environ[name]

version = subprocess.run(["spirv-val", "--version"], capture_output=True, text=True).stdout
if os.environ.get("CI") == "true" or re.search(r"\bv?20(2[6-9]|[3-9]\d)\.", version):
    config.available_features.add("new-validator")
