"""Has Mesa's compiler for AMD's GPUs make machine code of a shader. That needs no GPU."""

from __future__ import annotations

import json
import os
import platform
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

MANIFEST = Path(f"/usr/share/vulkan/icd.d/radeon_icd.{platform.machine()}.json")
PROGRAM = "spirula-make-pipelines"  # Built beside spirula.
LACKS_EXTENSION = 3  # Its exit status.
# The values of VkDescriptorType.
SAMPLER, COMBINED, SAMPLED_IMAGE, STORAGE_IMAGE, UNIFORM_TEXELS, STORAGE_TEXELS = range(6)
UNIFORM_BUFFER, STORAGE_BUFFER = 6, 7


class Refused(Exception):
    pass


def descriptor_type(item: dict[str, Any]) -> int:
    if item["kind"] == "image":
        if item["image"]["dim"] == "Buffer":
            return STORAGE_TEXELS if item["image"]["storage"] else UNIFORM_TEXELS
        return STORAGE_IMAGE if item["image"]["storage"] else SAMPLED_IMAGE
    if item["kind"] == "uniform buffer" or item.get("uniform"):
        return UNIFORM_BUFFER
    return {"sampler": SAMPLER, "sampled image": COMBINED}.get(item["kind"], STORAGE_BUFFER)


def requests(info: dict[str, Any]) -> Iterator[str]:
    for entry in info["entryPoints"]:
        if entry["model"] != "GLCompute":
            continue
        bindings = {
            (item["set"], item["binding"]): (descriptor_type(item), item.get("descriptors") or 1)
            for item in entry["arguments"] + info["resources"] if "binding" in item
        }
        width = entry["workgroupSpecIds"][0]
        numbers = [-1 if width is None else width, len(bindings)]
        numbers += [number for place, kind in bindings.items() for number in place + kind]
        yield " ".join([json.dumps(entry["name"], ensure_ascii=False), *map(str, numbers)])


def compile_for_amd(spirula: Path, module: Path) -> bool:
    """False if the module needs an extension that the driver lacks."""
    info = json.loads(subprocess.check_output([spirula, "info", "--json", module]))
    extensions = [need["name"] for need in info["deviceNeeds"] if need["kind"] == "extension"]
    variables = {"VK_DRIVER_FILES": str(MANIFEST), "RADV_FORCE_FAMILY": "navi21",
                 "MESA_SHADER_CACHE_DISABLE": "true", "ACO_DEBUG": "validateir",
                 "VK_INSTANCE_LAYERS": ""}  # The layer would miss the features.
    done = subprocess.run([spirula.with_name(PROGRAM), module, *extensions],
                          input="\n".join(requests(info)), env=os.environ | variables,
                          capture_output=True, errors="replace")
    if done.returncode not in (0, LACKS_EXTENSION):
        raise Refused(f"AMD's compiler ended with status {done.returncode}: {done.stderr}")
    return done.returncode == 0
