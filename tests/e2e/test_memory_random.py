"""Seeded kernels that move bytes in every way, against the same moves on Python's bytearrays.

Each object is used with its own few types and strides, so that every shape of memory occurs.
$SPIRULA_MEMORY_SEEDS sets how many kernels there are.
"""

import os
import random
from dataclasses import dataclass

import numpy as np
import pytest
from harness import NARROW_AND_WIDE, compile_text

SIZE = 192
STEPS = 24
SEEDS = int(os.environ.get("SPIRULA_MEMORY_SEEDS", "8"))
GENERIC = "ptr addrspace(4)"
SIZES = {
    "i8": 1, "i16": 2, "half": 2, "bfloat": 2, "i24": 3, "i32": 4, "float": 4, "i40": 5, "i64": 8,
    "double": 8, "i128": 16, "<2 x i8>": 2, "<3 x i8>": 3, "<4 x i8>": 4, "<2 x i16>": 4,
    "<4 x half>": 8, "<2 x float>": 8, "<3 x float>": 12, "<4 x float>": 16, "<4 x i32>": 16,
    "<2 x i64>": 16, "<8 x i16>": 16, "<5 x i32>": 20, "[3 x i16]": 6, "{ i16, i16, float }": 8,
    "<{ i8, i32, i16 }>": 7,
}
DECLARED = [
    "[192 x i8]", "[48 x float]", "[12 x <4 x i32>]", "[4 x [6 x i64]]", "[24 x { i16, i32 }]",
]
ATOMICS = {
    "add": lambda old, value: old + value,
    "xor": lambda old, value: old ^ value,
    "umax": max,
    "xchg": lambda old, value: value,
}


@dataclass
class Memory:
    name: str
    space: int
    data: bytearray
    types: list
    stride: int
    is_tidy: bool  # Whether each access has its natural alignment.


@dataclass
class Pointer:
    text: str  # With its type.
    memory: Memory
    offset: int
    alignment: int

    def read(self, size):
        return self.memory.data[self.offset : self.offset + size]

    def write(self, data):
        self.memory.data[self.offset : self.offset + len(data)] = data


def lowest_bit(value):
    return value & -value


class Program:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.lines = []
        self.inputs = []  # Integers that the compiler cannot see.
        table = self.memory("@table", 2)
        self.buffers = [self.memory(f"%buffer{i}", 1) for i in range(3)]
        self.hidden = [self.memory("%first", 0), self.memory("%second", 0), self.memory("@tile", 3)]
        self.initial = [bytes(memory.data) for memory in self.buffers]
        self.writable = self.buffers + self.hidden
        self.readable = self.writable + [table]
        self.table = "".join(f"\\{byte:02X}" for byte in table.data)

        for memory in self.hidden[:2]:
            self.lines.append(f"{memory.name} = alloca {self.rng.choice(DECLARED)}, align 16")
        for memory in self.hidden:
            self.bulk("memcpy", self.start(memory), self.start(table), SIZE, f"{SIZE}")
        steps = [self.move_value] * 6 + [self.move_bytes, self.fill, self.atomic]
        for _ in range(STEPS):
            self.rng.choice(steps)()
        self.dump = Memory("%dump", 1, bytearray(3 * SIZE), [], 0, True)
        for i, memory in enumerate(self.hidden):
            slot = self.value(f"getelementptr i8, ptr addrspace(1) %dump, i64 {i * SIZE}")
            target = Pointer(f"ptr addrspace(1) {slot}", self.dump, i * SIZE, 16)
            self.bulk("memcpy", target, self.start(memory), SIZE, f"{SIZE}")

    def memory(self, name, space):
        rng = self.rng
        # No byte makes a NaN or a denormal, which a driver need not keep.
        data = bytearray(self.plain_byte() for _ in range(SIZE))
        types = rng.sample(sorted(SIZES), rng.choice([1, 1, 2, 3]))
        stride = rng.choice([1, 2, 4, 8, 12, 16, 32])
        return Memory(name, space, data, types, stride, rng.random() < 0.7)

    def plain_byte(self):
        return self.rng.randrange(0x08, 0x78) | self.rng.choice([0, 0x80])

    def value(self, text):
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {text}")
        return name

    def unknown(self, number):
        """An i32 that has this value at run time."""
        slot = self.value(f"getelementptr i32, ptr addrspace(1) %inputs, i64 {len(self.inputs)}")
        self.inputs.append(number)
        return self.value(f"load i32, ptr addrspace(1) {slot}")

    def start(self, memory):
        return Pointer(f"ptr addrspace({memory.space}) {memory.name}", memory, 0, 16)

    def point_into(self, memory, size, alignment):
        rng = self.rng
        stride = memory.stride * max(1, alignment // lowest_bit(memory.stride))
        offset = rng.randrange(0, SIZE - size + 1, alignment)
        index = rng.randint(-2, offset // stride + 1) if rng.random() < 0.7 else None
        kind, text = f"ptr addrspace({memory.space})", self.start(memory).text
        if index is not None:
            unknown = self.unknown(index)
            text = f"{kind} " + self.value(f"getelementptr [{stride} x i8], {text}, i32 {unknown}")
        rest = offset - stride * (index or 0)
        text = f"{kind} " + self.value(f"getelementptr i8, {text}, i64 {rest}")
        return Pointer(text, memory, offset, alignment if rng.random() < 0.8 else 1)

    def pointer(self, memory, size, alignment=None):
        """Into the memory, though the compiler may have to reckon with others."""
        rng = self.rng
        if alignment is None:
            alignment = min(lowest_bit(size), 16) if memory.is_tidy else rng.choice([1, 2, 4])
        pointer = self.point_into(memory, size, alignment)
        while memory.space != 2 and rng.random() < 0.1:
            other = self.point_into(rng.choice(self.writable), size, alignment)
            choices = [self.generic(pointer), self.generic(other)]
            flag = rng.randrange(2)
            condition = self.value(f"icmp eq i32 {self.unknown(flag)}, 0")
            chosen = self.value(f"select i1 {condition}, {choices[flag]}, {choices[1 - flag]}")
            pointer.text = f"{GENERIC} {chosen}"
        return pointer

    def generic(self, pointer):
        if pointer.text.startswith(GENERIC):
            return pointer.text
        return f"{GENERIC} " + self.value(f"addrspacecast {pointer.text} to {GENERIC}")

    def move_value(self):
        source, target = self.rng.choice(self.readable), self.rng.choice(self.writable)
        kind = self.rng.choice(self.rng.choice([source, target]).types)
        size = SIZES[kind]
        source, target = self.pointer(source, size), self.pointer(target, size)
        value = self.value(f"load {kind}, {source.text}, align {source.alignment}")
        self.lines.append(f"store {kind} {value}, {target.text}, align {target.alignment}")
        target.write(source.read(size))

    def argument(self, pointer):
        kind, name = pointer.text.rsplit(" ", 1)
        return f"{kind} align {pointer.alignment} {name}"

    def bulk(self, name, target, source, size, count):
        arguments = f"{self.argument(target)}, {self.argument(source)}, i32 {count}"
        self.lines.append(f"call void @llvm.{name}({arguments}, i1 false)")
        target.write(source.read(size))

    def length(self):
        unit = self.rng.choice([1, 4, 8])
        count = self.rng.choice([0, 1, 3, 5, 19, 150 // unit])
        if self.rng.random() < 0.5:
            return unit * count, f"{unit * count}"
        return unit * count, self.value(f"mul i32 {self.unknown(count)}, {unit}")

    def move_bytes(self):
        size, count = self.length()
        target = self.rng.choice(self.writable)
        source = self.rng.choice(self.readable + [target] * 4)
        name = "memmove" if source is target or self.rng.random() < 0.2 else "memcpy"
        target, source = self.pointer(target, size or 1), self.pointer(source, size or 1)
        self.bulk(name, target, source, size, count)

    def fill(self):
        size, count = self.length()
        target = self.pointer(self.rng.choice(self.writable), size or 1)
        byte = self.plain_byte()
        text = self.value(f"trunc i32 {self.unknown(byte)} to i8") if byte & 1 else f"{byte}"
        self.lines.append(
            f"call void @llvm.memset({self.argument(target)}, i8 {text}, i32 {count}, i1 false)"
        )
        target.write(bytes([byte]) * size)

    def atomic(self):
        size = self.rng.choice([1, 2, 4])
        name = self.rng.choice(sorted(ATOMICS))
        target = self.pointer(self.rng.choice(self.writable), size, size)
        result = self.pointer(self.rng.choice(self.writable), size)
        old = target.read(size)
        operand = self.rng.getrandbits(8 * size)
        new = ATOMICS[name](int.from_bytes(old, "little"), operand) % 256**size
        kind = f"i{8 * size}"
        value = self.value(f"atomicrmw {name} {target.text}, {kind} {operand} monotonic")
        self.lines.append(f"store {kind} {value}, {result.text}, align {result.alignment}")
        target.write(new.to_bytes(size, "little"))
        result.write(old)

    def text(self):
        names = ["buffer0", "buffer1", "buffer2", "dump", "inputs"]
        parameters = ", ".join(f"ptr addrspace(1) %{name}" for name in names)
        return "\n".join(
            [
                'target triple = "spir64"',
                f'@table = internal addrspace(2) constant [{SIZE} x i8] c"{self.table}", align 16',
                f"@tile = internal addrspace(3) global {DECLARED[1]} undef, align 16",
                f"define spir_kernel void @test({parameters}) {{",
                *self.lines,
                "ret void",
                "}",
            ]
        )


def check(seed, target, *options):
    program = Program(seed)
    module = compile_text(program.text(), target, *options, suffix=".ll")
    arguments = [np.frombuffer(data, np.uint8) for data in [*program.initial, bytes(3 * SIZE)]]
    results = module.run(*arguments, np.array(program.inputs, np.int32), local=1)
    for memory, actual in zip([*program.buffers, program.dump], results):
        np.testing.assert_array_equal(actual, np.frombuffer(memory.data, np.uint8), memory.name)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_on_vulkan(seed):
    check(seed, "vulkan", f"-O{seed % 2}")


@pytest.mark.parametrize("seed", range(1000, 1000 + SEEDS))
def test_on_vulkan_with_only_words(seed):
    check(seed, f"vulkan1.{seed % 4}", f"-O{seed // 4 % 2}", "--without", NARROW_AND_WIDE)


@pytest.mark.parametrize("seed", range(2000, 2000 + SEEDS // 2))
def test_on_opencl(seed):
    without = ["--without", "Int8,Int16,Float16"] if seed % 3 == 0 else []
    check(seed, "opencl", f"-O{seed % 2}", *without)
