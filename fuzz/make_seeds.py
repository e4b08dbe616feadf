#!/usr/bin/python3
"""Fills a folder for each fuzz target with inputs made from the project's own tests."""

import argparse
import hashlib
import io
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
LARGEST = 16384  # Bytes. Small inputs are mutated to more effect.


def output_of(*command: str | Path, stdin: bytes = b"") -> bytes:
    """Nothing if the command refuses, as it does for the tests of bad input."""
    done = subprocess.run(command, input=stdin, capture_output=True, check=False)
    return done.stdout if done.returncode == 0 else b""


def test_files(*suffixes: str) -> list[Path]:
    return [path for path in sorted((ROOT / "tests").rglob("*")) if path.suffix in suffixes]


def test_parts(*suffixes: str) -> Iterator[bytes]:
    """A lit test may hold several inputs."""
    for path in test_files(*suffixes):
        yield from re.split(rb"(?m)^(?://|;) ?---.*\n", path.read_bytes())


def bitcode() -> Iterator[bytes]:
    for text in test_parts(".ll"):
        yield output_of("llvm-as-22", "-o", "-", stdin=text)
    for path in test_files(".cl"):
        flags = ["-cl-std=CL3.0", "--target=spir64", "-O2", "-emit-llvm", "-c"]
        # Through standard input, so that no seed depends on where the checkout is.
        yield output_of("clang-22", *flags, "-x", "cl", "-", "-o", "-", stdin=path.read_bytes())


def binaries(spirula: Path, modules: list[bytes]) -> Iterator[bytes]:
    for source in [*modules, *test_parts(".mlir")]:
        for target in ("vulkan", "opencl"):
            yield output_of(spirula, "compile", "-", "--target", target, "-o", "-", stdin=source)
    for text in test_parts(".spvasm"):
        yield output_of("spirv-as", "-", "-o", "-", stdin=text)


def names(spirula: Path) -> Iterator[bytes]:
    for path in test_files(".ll", ".py", ".test", ".tsv", ".txt", ".cases"):
        symbols = sorted(set(re.findall(rb"\b_Z\w+", path.read_bytes())))
        yield from symbols
        yield from output_of(spirula, "demangle", stdin=b"\n".join(symbols)).splitlines()


def arrays() -> Iterator[bytes]:
    record = np.dtype([("a", "u1"), ("b", "<f4", (3,)), ("c", [("d", "<i2")])], align=True)
    plain = ("?", "i1", ">u2", "<i8", "<f2", ">f4", "<f8", "<c8", "V3")
    for dtype in [*(np.dtype(name) for name in plain), record]:
        for shape in ((), (0,), (5,), (2, 3, 2)):
            file = io.BytesIO()
            np.save(file, np.zeros(shape, dtype, order="F"))
            yield file.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spirula", type=Path, help="the program that compiles and lifts the tests")
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    modules = [module for module in bitcode() if module]
    words = [module for module in binaries(options.spirula, modules) if module]
    texts = [output_of(options.spirula, "lift", "-", stdin=module) for module in words]
    texts += [text for text in test_parts(".mlir") if re.search(rb"sp(ir)?v\.module", text)]
    seeds = {
        "binary": words,
        "text": texts,
        "bitcode": modules,
        "ir": [path.read_bytes().partition(b"// ----")[0] for path in test_files(".ir")],
        "names": list(names(options.spirula)),
        "npy": list(arrays()),
    }
    for target, inputs in seeds.items():
        folder = options.folder / target
        folder.mkdir(parents=True, exist_ok=True)
        for data in inputs:
            if 0 < len(data) <= LARGEST:
                (folder / hashlib.sha1(data).hexdigest()).write_bytes(data)


if __name__ == "__main__":
    main()
