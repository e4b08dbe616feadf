#include <array>

#include "binary/binary.h"
#include "binary/sections.h"
#include "ir/id_map.h"
#include "ir/types.h"
#include "support/limits.h"

namespace spirula::binary {
namespace {

class Writer {
 public:
  explicit Writer(const Module& m) : m_(m), numbers_(m.bound()) {}

  std::vector<uint32_t> run(const GlobalOrder& globals) && {
    writeGlobals(globals);
    section(Section::Functions).reserve(size_t{4} * m_.bound());
    for (const bool definitions : {false, true}) {
      for (const Function& function : m_.functions) {
        if (function.blocks.empty() != definitions) writeFunction(function);
      }
    }
    for (const Id id : m_.trailer) writeWithLine(section(Section::Functions), id);
    writeDeclarations();
    if (bound_ > limits::kIdBound) {
      fail({}, "the module needs {} ids, more than the limit of {}", bound_, limits::kIdBound);
    }

    size_t size = kHeaderWords;
    for (const Words& words : sections_) size += words.size();
    std::vector<uint32_t> module;
    module.reserve(size);
    module.assign({kMagic, m_.version, m_.generator, bound_, 0});
    for (const Words& words : sections_) module.insert(module.end(), words.begin(), words.end());
    return module;
  }

 private:
  using Words = std::vector<uint32_t>;

  Words& section(Section which) { return sections_[static_cast<size_t>(which)]; }

  uint32_t numberOf(Id id) {
    uint32_t& number = numbers_[id];
    if (number == 0) number = bound_++;
    return number;
  }

  static void closeInstruction(Words& out, size_t start, Op op, Loc loc) {
    const size_t count = out.size() - start;
    if (count > kMaxWordCount) {
      fail(loc, "this needs an Op{} of {} words, and SPIR-V allows {}", spec::nameOf(op), count,
           kMaxWordCount);
    }
    out[start] = static_cast<uint32_t>(count << 16 | static_cast<size_t>(op));
  }

  static void writeRaw(Words& out, Op op, Operands operands) {
    const size_t start = out.size();
    out.emplace_back();
    for (const Operand operand : operands) out.push_back(operand.word);
    closeInstruction(out, start, op, {});
  }

  // `subject` is the result, or an annotation's target.
  void writeWords(Words& out, const Inst& inst, Id subject) {
    const size_t start = out.size();
    out.emplace_back();
    if (inst.type) out.push_back(numberOf(inst.type));
    if (subject) out.push_back(numberOf(subject));
    const size_t first = out.size();
    for (const Operand operand : inst.operands()) out.push_back(operand.word);
    m_.forEachIdPosition(inst,
                         [&](size_t index) { out[first + index] = numberOf(inst.id(index)); });
    if (inst.op == Op::Switch && bitWidth(m_, m_.typeOf(inst.id(0))) <= 32) narrowCases(out, first);
    closeInstruction(out, start, inst.op, inst.loc);
  }

  static void narrowCases(Words& out, size_t first) {
    size_t kept = first + 2;
    for (size_t index = kept; index < out.size(); index += 3) {
      out[kept++] = out[index];
      out[kept++] = out[index + 2];
    }
    out.resize(kept);
  }

  void writeInst(Words& out, Id id) {
    const Inst& inst = m_[id];
    const spec::OpSpec& row = spec::of(inst.op);
    if (row.isInternal) fail(inst.loc, "internal error: {} was not legalised", row.name);
    writeWords(out, inst, row.hasResult ? id : Id{});
    if (inst.annotations && row.hasResult) writeAnnotations(id);
  }

  void writeAnnotations(Id target) {
    for (Id note = m_[target].annotations; note; note = m_[note].annotations) {
      if (m_.opOf(note) != Op::PointeeHint) notes_.push_back(note);
    }
    for (; !notes_.empty(); notes_.pop_back()) {
      const Inst& note = m_[notes_.back()];
      writeWords(section(sectionOf(note.op)), note, target);
    }
  }

  void moveToLine(Words& out, Id line) {
    if (std::exchange(line_, line) == line) return;
    if (line) return writeWords(out, m_[line], {});
    writeRaw(out, Op::NoLine, {});
  }

  void writeWithLine(Words& out, Id id) {
    moveToLine(out, m_[id].line);
    writeInst(out, id);
  }

  void writeGlobals(const GlobalOrder& globals) {
    auto forward = globals.forwards.begin();
    for (size_t position = 0; position < globals.insts.size(); ++position) {
      for (; forward != globals.forwards.end() && forward->position == position; ++forward) {
        writeRaw(section(Section::Globals), Op::TypeForwardPointer,
                 {numberOf(forward->pointer), storageOf(m_, forward->pointer)});
      }
      const Id id = globals.insts[position];
      const Section place = sectionOf(m_.opOf(id));
      if (place == Section::Globals) moveToLine(section(place), m_[id].line);
      writeInst(section(place), id);
    }
  }

  void writeFunction(const Function& function) {
    Words& out = section(Section::Functions);
    writeWithLine(out, function.id);
    for (const Id param : function.params) writeWithLine(out, param);
    for (const Block& block : function.blocks) {
      writeInst(out, block.label);
      if (&block == &function.blocks.front()) {
        for (const Id variable : function.variables) writeWithLine(out, variable);
      } else {
        line_ = {};
      }
      for (const Id id : block.insts) {
        moveToLine(out, m_[id].line);
        if (block.merge && id == block.terminator()) writeInst(out, block.merge);
        writeInst(out, id);
      }
    }
    writeRaw(out, Op::FunctionEnd, {});
    line_ = {};
  }

  void writeDeclarations() {
    for (const Capability capability : m_.capabilities) {
      writeRaw(section(Section::Capabilities), Op::Capability, {capability});
    }
    for (const std::string& extension : m_.extensions) {
      std::vector<Operand> name;
      appendString(name, extension);
      writeRaw(section(Section::Extensions), Op::Extension, name);
    }
    writeRaw(section(Section::MemoryModel), Op::MemoryModel, {m_.addressingModel, m_.memoryModel});
    for (const Id id : m_.entryPoints) writeInst(section(Section::EntryPoints), id);
    for (const Id id : m_.executionModes) writeInst(section(Section::ExecutionModes), id);
  }

  const Module& m_;
  IdMap<uint32_t> numbers_;
  uint32_t bound_ = 1;
  std::array<Words, kSectionCount> sections_;
  std::vector<Id> notes_;
  Id line_;
};

}  // namespace

std::vector<uint32_t> write(const Module& m, const GlobalOrder& globals) {
  return Writer(m).run(globals);
}

void swapByteOrder(std::span<uint32_t> words) {
  for (uint32_t& word : words) word = __builtin_bswap32(word);
}

}  // namespace spirula::binary
