"""The generator of the instruction tables."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from harness import ROOT, execute, unavailable

GENERATOR = ROOT / "tools/generate_spec.py"


@pytest.fixture
def grammar():
    folder = os.environ.get("SPIRV_GRAMMAR")
    return Path(folder or unavailable("needs spirv-headers 1.4.350, from conda-forge"))


def generate(grammar, *options, status=0):
    return execute(sys.executable, GENERATOR, "--grammar", grammar, *options, status=status)


def test_the_tables_are_not_stale(grammar):
    generate(grammar, "--check")


def test_a_new_instruction_appears_and_the_facts_stay(grammar, tmp_path):
    copy = shutil.copytree(grammar, tmp_path / "grammar")
    facts = shutil.copytree(ROOT / "spec", tmp_path / "spec")
    generate(copy, "--root", tmp_path)
    generated = [tmp_path / "src/spec/enums.h", tmp_path / "docs/instructions.md"]
    before = [set(path.read_text().splitlines()) for path in generated]

    core = json.loads((copy / "spirv.core.grammar.json").read_text())
    operands = [{"kind": "IdResultType"}, {"kind": "IdResult"}, {"kind": "IdRef", "name": "Shell"}]
    core["instructions"].append(
        {"opname": "OpCoil", "class": "Bit", "opcode": 9000, "operands": operands, "version": "1.6"}
    )
    (copy / "spirv.core.grammar.json").write_text(json.dumps(core))
    assert "is stale" in generate(copy, "--root", tmp_path, "--check", status=1).stdout
    generate(copy, "--root", tmp_path)

    after = [set(path.read_text().splitlines()) for path in generated]
    assert after[0] ^ before[0] == {"  Coil = 9000,"}
    assert after[1] ^ before[1] == {"| `OpCoil` | 9000 | Shell → result | 1.6 |  |"}
    tables = (tmp_path / "src/spec/tables.inc").read_text()
    assert '{"Coil", Op::Coil, Category::Bit, Effect::SideEffects, Typing::Unchecked' in tables
    assert '{"IAdd", Op::IAdd, Category::Arithmetic, Effect::Pure' in tables
    for path in facts.iterdir():
        assert path.read_bytes() == (ROOT / "spec" / path.name).read_bytes()


def test_a_fact_about_no_instruction_is_an_error(grammar, tmp_path):
    facts = shutil.copytree(ROOT / "spec", tmp_path / "spec")
    with open(facts / "effects.txt", "a") as effects:
        effects.write("Pure: IAd\n")
    assert "'IAd' names no instruction" in generate(grammar, "--root", tmp_path, status=1).stderr
