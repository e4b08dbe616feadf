"""Compares the verifier with spirv-val on modules that each have one thing changed.

    mutation.py [--count N] [--seed N] [-v] [--stages | MODULE.spv...]

Without modules, it takes the test kernels, compiled for Vulkan and for OpenCL, or with --stages the
graphics, mesh and ray-tracing shaders of the tests.
"""

import argparse
import random
import re
import struct
import subprocess
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import harness

HEADER_WORDS = 5
KINDS = ("operand", "type", "opcode", "decoration", "target", "literal", "removal")
HAS_LABELS = re.compile("Op(Branch.*|Switch|.*Merge|Phi)")
STRING = r'"(?:\\.|[^"\\])*"'
# Core decorations by their number of parameters.
DECORATIONS = {
    0: [0, 2, 3, 4, 5, 10, 14, 18, 19, 20, 21, 22, 23, 24, 25, 26, 28, 42, 4469, 4470],
    1: [1, 6, 7, 11, 30, 33, 34, 35, 38, 39, 40, 44, 45],
}


@dataclass
class Instruction:
    name: str
    words: list
    ids: list  # Indices into `words` of the id operands.
    result: int  # Index of the result id, or 0.
    function: int  # Counted from 1; 0 at module level.

    @property
    def shape(self):
        return len(self.words), tuple(self.ids), self.result


@dataclass
class Seed:
    path: Path
    environment: str
    header: list
    instructions: list


@dataclass
class Verdict:
    seed: Seed
    kind: str
    path: Path
    theirs: str  # The first error, or empty.
    ours: str = ""


def read_words(path):
    data = path.read_bytes()
    return list(struct.unpack(f"<{len(data) // 4}I", data))


def load(path, environment):
    """Tells ids from literals by assembling the module again with all of its ids moved."""
    words = read_words(path)
    text = harness.execute(harness.tool("spirv-dis"), "--raw-id", "--no-header", path).stdout
    moved = re.sub(STRING + r"|%(\d+)", lambda m: f"%{int(m[1]) + 1}" if m[1] else m[0], text)
    other = harness.new_folder() / "moved.spv"
    assembler = harness.tool("spirv-as")
    harness.execute(assembler, "--preserve-numeric-ids", "-", "-o", other, stdin=moved)
    changed = [a + 1 == b for a, b in zip(words, read_words(other))]
    lines = re.findall(r"^ *(%\d+ = )?(Op\w+)", re.sub(STRING, "", text), re.M)
    instructions, start, function = [], HEADER_WORDS, 0
    for result, name in lines:
        own = words[start:start + (words[start] >> 16)]
        ids = [i for i in range(1, len(own)) if changed[start + i]]
        place = next(i for i in ids if own[i] == int(result[1:-3])) if result else 0
        function += name == "OpFunction"
        instructions.append(Instruction(name, own, [i for i in ids if i > place], place, function))
        start += len(own)
    return Seed(path, environment, words[:HEADER_WORDS], instructions)


class Mutator:
    """Each kind is a method that gives an instruction's new words, or None if it cannot."""

    def __init__(self, seeds, rng):
        self.rng = rng
        self.opcodes = defaultdict(set)
        for seed in seeds:
            for item in seed.instructions:
                self.opcodes[item.shape].add(item.words[0])

    def mutate(self, seed, kind):
        for _ in range(2000):
            chosen = self.rng.choice(seed.instructions)
            words = getattr(self, kind)(seed, chosen)
            if words is not None and words != chosen.words:
                parts = [words if item is chosen else item.words for item in seed.instructions]
                return seed.header + [word for part in parts for word in part]
        return None

    def swap(self, seed, item, index, accepts):
        """Puts there the result of some instruction of this function or of the module."""
        results = [
            other.words[other.result]
            for other in seed.instructions
            if other.result and other.function in (0, item.function) and accepts(other)
        ]
        return self.put(item, index, self.rng.choice(results)) if results else None

    @staticmethod
    def put(item, index, word):
        return item.words[:index] + [word] + item.words[index + 1:]

    def operand(self, seed, item):
        if not item.ids or item.name in ("OpName", "OpMemberName"):
            return None
        # Mostly a value for a value and a type for a type, which is the harder case.
        index, takes_any = self.rng.choice(item.ids), self.rng.random() < 0.1
        results = (other for other in seed.instructions if other.result)
        old = next(other for other in results if other.words[other.result] == item.words[index])
        return self.swap(seed, item, index, lambda other: takes_any or other.result == old.result)

    def type(self, seed, item):
        if item.result != 2:
            return None
        return self.swap(seed, item, 1, lambda other: other.name.startswith("OpType"))

    def opcode(self, seed, item):
        # Neighbours are of one family, which is the harder case.
        others = sorted(self.opcodes[item.shape], key=lambda x: (abs(x - item.words[0]), x))
        return self.put(item, 0, self.rng.choice(others[:self.rng.choice([8, 1000])]))

    def decoration(self, seed, item):
        if item.name not in ("OpDecorate", "OpMemberDecorate"):
            return None
        index = 2 if item.name == "OpDecorate" else 3
        others = DECORATIONS.get(len(item.words) - index - 1)
        if others and self.rng.random() < 0.5:
            return self.put(item, index, self.rng.choice(others))
        return self.swap(seed, item, 1, lambda other: True)

    def target(self, seed, item):
        if not HAS_LABELS.fullmatch(item.name):
            return None
        labels = {x.words[1] for x in seed.instructions if x.name == "OpLabel"}
        index = self.rng.choice([i for i in item.ids if item.words[i] in labels])
        return self.swap(seed, item, index, lambda other: other.name == "OpLabel")

    def literal(self, seed, item):
        places = [i for i in range(item.result + 1, len(item.words)) if i not in item.ids]
        if not places or re.search("Name|String|Source|Import|Extension|Processed", item.name):
            return None
        index = self.rng.choice(places)
        old = item.words[index]
        word = self.rng.choice([old + 1, old - 1, old * 2, old // 2, self.rng.randrange(13)])
        return self.put(item, index, word % 2**32)

    def removal(self, seed, item):
        return None if item.result or "Name" in item.name else []


def validator_error(path, environment):
    # To spirula, a layout that needs a device feature is a warning.
    layouts = ["--scalar-block-layout", "--workgroup-scalar-block-layout"]
    command = [harness.tool("spirv-val"), *layouts, "--target-env", environment, path]
    done = subprocess.run(command, capture_output=True, errors="replace")
    return "" if done.returncode == 0 else " ".join(done.stderr.split()) or "crashed"


def add_our_errors(verdicts, environment):
    options = ["--target", environment, "--ext", "all"]
    command = [harness.SPIRULA, "check", *options, *(verdict.path for verdict in verdicts)]
    done = subprocess.run(command, capture_output=True, errors="replace")
    assert done.returncode in (0, 1), done.stderr[-2000:]
    errors = dict(reversed(re.findall(r"^(\S+): error: (.*)", done.stderr, re.M)))
    for verdict in verdicts:
        verdict.ours = errors.get(str(verdict.path), "")


def compare(seeds, count, rng, folder, kinds=KINDS):
    mutator, verdicts = Mutator(seeds, rng), []
    while len(verdicts) < count:
        seed, kind = rng.choice(seeds), rng.choice(kinds)
        if words := mutator.mutate(seed, kind):
            path = folder / f"{len(verdicts)}.spv"
            path.write_bytes(struct.pack(f"<{len(words)}I", *words))
            verdicts.append(Verdict(seed, kind, path, validator_error(path, seed.environment)))
    for environment in sorted({seed.environment for seed in seeds}):
        chosen = [verdict for verdict in verdicts if verdict.seed.environment == environment]
        for start in range(0, len(chosen), 500):
            add_our_errors(chosen[start:start + 500], environment)
    return verdicts


def kernel_seeds(step=1):
    sources = sorted((harness.ROOT / "tests/e2e/kernels").glob("*/*.*"))
    sources = [path for path in sources if path.suffix in (".mlir", ".cl")][::step]
    return [
        load(harness.compile_file(source, target).path, environment)
        for source in sources
        for target, environment in (("vulkan1.3", "vulkan1.3"), ("opencl", "spv1.4"))
    ]


def compile_stage(source):
    path = harness.new_folder() / f"{source.name}.spv"
    command = [harness.tool("glslang"), "--quiet", "-g0", "--target-env", "vulkan1.3"]
    harness.execute(*command, source, "-o", path)
    harness.validate(path, "vulkan1.3")
    return path


def stage_seeds():
    sources = sorted((harness.ROOT / "tests/e2e/stages").iterdir())
    return [load(compile_stage(source), "vulkan1.3") for source in sources]


def given_seed(path):
    return load(path, "spv1.6" if validator_error(path, "vulkan1.3") else "vulkan1.3")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("modules", nargs="*", type=Path)
    parser.add_argument("--stages", action="store_true")
    parser.add_argument("--count", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder for the mutants")
    parser.add_argument("-v", "--verbose", action="store_true", help="list the disagreements")
    options = parser.parse_args()
    seeds = [given_seed(path) for path in options.modules]
    seeds = seeds or (stage_seeds() if options.stages else kernel_seeds())
    folder = options.keep or harness.new_folder()
    folder.mkdir(parents=True, exist_ok=True)
    verdicts = compare(seeds, options.count, random.Random(options.seed), folder)
    for verdict in verdicts if options.verbose else []:
        if bool(verdict.ours) != bool(verdict.theirs):
            label = "missed" if verdict.theirs else "wrongly rejected"
            where = f"{verdict.path} ({verdict.kind}, {verdict.seed.environment})"
            print(f"{label}: {where}: {verdict.theirs or verdict.ours}")
    for kind in (*KINDS, "all"):
        tally = Counter((bool(v.theirs), bool(v.ours)) for v in verdicts if kind in (v.kind, "all"))
        invalid = tally[True, True] + tally[True, False]
        valid = tally[False, True] + tally[False, False]
        print(f"{kind}: caught {tally[True, True]} of {invalid} invalid; "
              f"rejected {tally[False, True]} of {valid} valid")


if __name__ == "__main__":
    main()
