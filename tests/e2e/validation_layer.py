"""Vulkan's validation layer, made to end any run that it has something to say about."""

import functools
import json
import os
from pathlib import Path

from harness import new_folder, require_driver, unavailable


@functools.cache
def _layer_folder():
    """The layer's manifest, and the newer C++ library that conda's build of it needs.

    With all of conda's libraries on the path, clang would get the wrong LLVM.
    """
    folder = Path(os.environ.get("VK_DRIVER_FILES", "/")).parents[1:2]
    layers = [path for share in folder for path in share.glob("explicit_layer.d/*validation.json")]
    if not layers:
        unavailable("needs Vulkan's validation layers, from conda-forge through micromamba")
    manifest = json.loads(layers[0].read_text())
    libraries, own = layers[0].parents[3] / "lib", new_folder()
    if (libraries / "libstdc++.so.6").exists():
        (own / "libstdc++.so.6").symlink_to(libraries / "libstdc++.so.6")
        manifest["layer"]["library_path"] = str(libraries / manifest["layer"]["library_path"])
    (own / layers[0].name).write_text(json.dumps(manifest))
    return str(own)


def enable_validation(monkeypatch):
    require_driver("vulkan")
    actions = "VK_DBG_LAYER_ACTION_LOG_MSG,VK_DBG_LAYER_ACTION_BREAK"
    monkeypatch.setenv("VK_LAYER_PATH", _layer_folder())
    monkeypatch.setenv("LD_LIBRARY_PATH", _layer_folder())
    monkeypatch.setenv("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation")
    monkeypatch.setenv("VK_KHRONOS_VALIDATION_DEBUG_ACTION", actions)
    monkeypatch.setenv("VK_KHRONOS_VALIDATION_REPORT_FLAGS", "error,warn")
    monkeypatch.setenv("VK_KHRONOS_VALIDATION_VALIDATE_SYNC", "true")
