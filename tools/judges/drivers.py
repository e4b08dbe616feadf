"""The CPU drivers, as tools/setup.sh installs them."""

from __future__ import annotations

import os
import platform
from dataclasses import dataclass, field, replace
from pathlib import Path

TOOL_CACHE = Path(os.environ.get("SPIRULA_CHECK_TOOLS", Path.home() / ".cache/spirula-check-tools"))
# For `--without`: the types that a device may lack.
OPTIONAL_TYPES = {
    "vulkan": "Int8,Int16,Int64,Float16,StorageBuffer8BitAccess,StorageBuffer16BitAccess,"
              "UniformAndStorageBuffer8BitAccess,UniformAndStorageBuffer16BitAccess",
    "opencl": "Int8,Int16,Float16,Vector16",
}


@dataclass(frozen=True)
class Driver:
    name: str
    api: str
    options: tuple[str, ...] = ()  # For compiling.
    # What selects it. The environment already names lavapipe and PoCL.
    variables: dict[str, str] = field(default_factory=dict, compare=False)

    @property
    def is_installed(self) -> bool:
        places = [self.variables.get(name) for name in ("VK_DRIVER_FILES", "OCL_ICD_VENDORS")]
        return all(Path(place).exists() for place in places if place)


LAVAPIPE = Driver("lavapipe", "vulkan")
OLD_LAVAPIPE = Driver(
    "lavapipe22", "vulkan", (),
    {"VK_DRIVER_FILES": f"/usr/share/vulkan/icd.d/lvp_icd.{platform.machine()}.json"})
POCL = Driver("pocl", "opencl", ("--without", "Float16"))
SWIFTSHADER = Driver(
    "swiftshader", "vulkan", ("--without", OPTIONAL_TYPES["vulkan"] + ",Float64"),
    {"VK_DRIVER_FILES": f"{TOOL_CACHE}/swiftshader/usr/lib/chromium/vk_swiftshader_icd.json"})
INTEL = Driver(
    "intel", "opencl", ("--workarounds", "none"),
    {"OCL_ICD_VENDORS": f"{TOOL_CACHE}/intel/etc/OpenCL/vendors",
     "LD_LIBRARY_PATH": f"{TOOL_CACHE}/intel/lib:{TOOL_CACHE}/intel/lib/intel-ocl-cpu"})
SCALAR_INTEL = replace(INTEL, name="intel_scalar",
                       variables=INTEL.variables | {"CL_CONFIG_USE_VECTORIZER": "False"})
DRIVERS = {driver.name: driver
           for driver in (LAVAPIPE, SWIFTSHADER, OLD_LAVAPIPE, SCALAR_INTEL, INTEL, POCL)}
