"""The OpenCL C of real programs, downloaded from Debian. The profile never sees it."""

from __future__ import annotations

import hashlib
import os
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from real_packages import PACKAGES, Package, lookup

TOOLS = Path(os.environ.get("SPIRULA_CHECK_TOOLS", "~/.cache/spirula-check-tools")).expanduser()
CACHE = TOOLS / "apps"
CLANG = ("-x", "cl", "--target=spir64", "-emit-llvm", "-c", "-w")


def unpack(package: Package) -> Path:
    root = CACHE / "packages" / package.name
    if not (root / ".complete").exists():
        root.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(["apt-get", "download", *package.debs.split()], cwd=folder, check=True)
            for deb in Path(folder).glob("*.deb"):
                subprocess.run(["dpkg", "-x", deb, root], check=True)
        (root / ".complete").touch()
    return root


@dataclass(frozen=True)
class Program:
    source: Path
    options: tuple[str, ...]

    def bitcode(self, clang: str, level: str) -> Path | None:
        """What clang makes of it, compiled once, or None if clang refuses."""
        recipe = repr((self, clang, level, CLANG)).encode() + self.source.read_bytes()
        key = hashlib.sha1(recipe).hexdigest()[:12]
        output = CACHE / "bitcode" / f"{self.source.stem}-{key}.bc"
        log = output.with_suffix(".log")
        if not log.exists():
            output.parent.mkdir(parents=True, exist_ok=True)
            command = [clang, *CLANG, level, *self.options, str(self.source), "-o", str(output)]
            log.write_bytes(subprocess.run(command, capture_output=True).stderr)
        return output if output.exists() else None

    def has_kernel(self) -> bool:
        bitcode = self.bitcode("clang-22", "-O0")
        return bitcode is not None and b"__clang_ocl_kern_imp_" in bitcode.read_bytes()


def sources(package: Package) -> Iterator[Program]:
    root = unpack(package)
    folder = CACHE / "sources" / package.name
    folder.mkdir(parents=True, exist_ok=True)
    texts = package.find(root)
    names = list(texts)
    if package.sample:
        names = [names[n * len(names) // package.sample] for n in range(package.sample)]
    for name in names:
        source = folder / f"{name}.cl"
        source.write_text(texts[name])
        # A driver takes OpenCL C 1.2 unless the host asks for more.
        words = ["-cl-std=CL1.2", *shlex.split(package.options), *lookup(package.more, name)]
        yield Program(source, tuple(word.replace("{root}", str(root)) for word in words))


def programs() -> list[Program]:
    """Those that clang accepts, and that then hold a kernel."""
    return [each for package in PACKAGES for each in sources(package) if each.has_kernel()]
