#!/usr/bin/python3
"""Fills a folder for each fuzz target with inputs made from the project's own tests."""

import argparse
import hashlib
import io
import re
import struct
import subprocess
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
LARGEST = 16384  # Bytes. Small inputs are mutated to more effect.
MLIR_PIECES = (
    rb'gpu.binary @kernels [#gpu.object<#spirv.target_env<>, "\03\02#\07\00\00\01\00">]',
    b"!t = i32\ngpu.module @kernels { func.func @f(%x: !t) { %y = spirv.IAdd %x, %x : !t } }",
    b"a.mlir:1:2: error: no\n",
)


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


def archives(modules: list[bytes]) -> Iterator[bytes]:
    def member(name: str, data: bytes) -> bytes:
        return f"{name:48}{len(data):<10}`\n".encode() + data + b"\n" * (len(data) % 2)

    module = min(modules, key=len)
    yield module + module
    yield b"!<arch>\n" + member("//", b"a-long-name.bc/\n") + member("/0", module)
    yield b"!<arch>\n" + member("#1/4", b"a.cl" + b"kernel void k() {}") + member("b/", b"func")
    yield from ("gpu.module @m {}".encode(encoding) for encoding in ("utf-8-sig", "utf-16"))


def pictures() -> Iterator[bytes]:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + bytes(4)  # The target adds checksums.

    # PNG's colour type, the samples in a pixel, and the bits in a sample.
    for colour, samples, bits in (0, 1, 1), (0, 1, 16), (2, 3, 8), (3, 1, 4), (4, 2, 8), (6, 4, 16):
        palette = chunk(b"PLTE", bytes(range(48))) + chunk(b"tRNS", b"\x80") if colour == 3 else b""
        rows = 2 * (b"\0" + bytes(range(samples * bits)))
        yield (b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", struct.pack(">IIBB3x", 8, 2, bits, colour))
               + palette + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b""))


def command_lines() -> Iterator[bytes]:
    """Each flag that the manual names, with the word after it."""
    for path in sorted((ROOT / "docs").glob("*.md")):
        for flag in re.findall(rb"[ `](--?[a-zA-Z][\w=.,:+-]*(?: [\w=.,]+)?)", path.read_bytes()):
            yield b"input.cl\n" + flag.replace(b" ", b"\n")
    yield b"--target\n#spirv.target_env<#spirv.vce<v1.3, [Int8], [SPV_KHR_fma]>, api=Vulkan>"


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
        "archive": list(archives(modules)),
        "png": list(pictures()),
        "llvm_text": list(test_parts(".ll")),
        "mlir_text": [*(text[:1500] for text in test_parts(".mlir")), *MLIR_PIECES],
        "flags": list(command_lines()),
        "values": [b"1,-2,0x10", b"2.5e3,nan", b"true", b"4x8xf32", b"unnormalized,clamp,linear",
                   b"mlir-signature s4,m2:4:0 scale"],
        "printf": [b"4484\n%-5d %#hhx %8.3f %s %%\n" + struct.pack("<4idi", 6, 0, -7, 300, 2.5, 1)],
        # The protocol's number is not known here. Zeros after it are an empty message.
        "wire": [struct.pack("<I", protocol) + bytes(200) for protocol in range(16)],
    }
    for target, inputs in seeds.items():
        folder = options.folder / target
        folder.mkdir(parents=True, exist_ok=True)
        for data in inputs:
            if 0 < len(data) <= LARGEST:
                (folder / hashlib.sha1(data).hexdigest()).write_bytes(data)


if __name__ == "__main__":
    main()
