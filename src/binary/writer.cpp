#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "binary/binary.h"
#include "binary/sections.h"
#include "ir/first_use.h"
#include "ir/types.h"
#include "ir/views.h"
#include "support/limits.h"

namespace spirula::binary {
namespace {

// Small enough to stay in the cache, and to fit where earlier stages have freed memory.
constexpr size_t kPieceWords = 4096;
// Before it, what stands inside a block has a result just if it has a type.
constexpr Op kFirstRareOp = Op::Label;

// A section's words, written in place.
class Words {
 public:
  // The start of the next instruction, which may have up to `count` words.
  uint32_t* room(size_t count) {
    if (last_.size + count > capacity_) [[unlikely]]
      addPiece(count);
    return last_.words.get() + last_.size;
  }
  void close(Op op, size_t count) {
    last_.words[last_.size] = static_cast<uint32_t>(count << 16 | static_cast<size_t>(op));
    last_.size += count;
  }

  size_t size() const { return fullSize_ + last_.size; }
  // Hands over each piece as a span, and is empty afterwards.
  void drain(auto take) {
    for (const Piece& piece : full_) take(std::span(piece.words.get(), piece.size));
    take(std::span(last_.words.get(), last_.size));
    full_.clear();
    fullSize_ = last_.size = 0;
  }

 private:
  struct Piece {
    std::unique_ptr<uint32_t[]> words;
    size_t size = 0;
  };

  [[gnu::noinline]] void addPiece(size_t count) {
    fullSize_ += last_.size;
    if (last_.size != 0) full_.push_back(std::move(last_));
    capacity_ = std::max(count, std::clamp<size_t>(4 * capacity_, 64, kPieceWords));
    last_ = {std::make_unique_for_overwrite<uint32_t[]>(capacity_)};
  }

  std::vector<Piece> full_;
  Piece last_;
  size_t fullSize_ = 0, capacity_ = 0;
};

// The module's words so far, by section.
struct Output {
  Words& section(Section which) { return sections[static_cast<size_t>(which)]; }

  // Few modules are denser. Room that stays untouched costs nothing, and growing copies all.
  void reserveFor(size_t instructions) { code.reserve(6 * instructions); }

  // Functions are most of a module, so they go to its words at once, and the rest before them.
  void flushCode() {
    section(Section::Functions).drain([&](auto piece) {
      code.insert(code.end(), piece.begin(), piece.end());
    });
  }

  std::vector<uint32_t> finish(const Module& m) && {
    if (bound > limits::kIdBound) {
      fail({}, "the module needs {} ids, more than the limit of {}", bound, limits::kIdBound);
    }
    flushCode();
    size_t headSize = kHeaderWords + declarations.size();
    for (const Words& words : sections) headSize += words.size();
    code.insert(code.begin(), headSize, 0);
    const uint32_t header[] = {kMagic, m.version, m.generator, static_cast<uint32_t>(bound), 0};
    auto next = std::ranges::copy(header, code.begin()).out;
    const auto take = [&](auto piece) { next = std::ranges::copy(piece, next).out; };
    for (Words& words : sections) words.drain(take);
    declarations.drain(take);
    return std::move(code);
  }

  size_t bound = 1;  // Of another type than the words, so that no store can change it.
  std::array<Words, kSectionCount> sections;
  Words declarations;  // Of functions.
  std::vector<uint32_t> code;
};

class Writer {
 public:
  // `globals` serves to place a message.
  Writer(const Module& m, const GlobalOrder& globals, Output& output)
      : m_(m), globals_(globals), output_(output), numbers_(m.bound()) {
    numbers_[0] = ~0U;
  }

  void writeGlobals() {
    auto forward = globals_.forwards.begin();
    for (size_t position = 0; position < globals_.insts.size(); ++position) {
      for (; forward != globals_.forwards.end() && forward->position == position; ++forward) {
        writeRaw(section(Section::Globals), Op::TypeForwardPointer,
                 {numberOf(forward->pointer), storageOf(m_, forward->pointer)});
      }
      const Id id = globals_.insts[position];
      const Section place = sectionOf(m_.opOf(id));
      if (place == Section::Globals) moveToLine(section(place), m_[id].line);
      writeInst(section(place), id);
    }
  }

  void writeFunctions() {
    for (const Function& function : m_.functions) {
      if (function.blocks.empty()) writeFunction(output_.declarations, function);
    }
    for (const Function& function : m_.functions) {
      if (!function.blocks.empty()) writeFunction(section(Section::Functions), function);
    }
    for (const Id id : m_.trailer) writeWithLine(section(Section::Functions), id);
  }

  void writeDeclarations() {
    for (const Capability capability : m_.capabilities) {
      writeRaw(section(Section::Capabilities), Op::Capability, {capability});
    }
    for (const std::string& extension : m_.extensions) {
      std::vector<Operand> name;
      appendString(name, extension);
      if (name.size() >= kMaxWordCount) fail({}, "an extension's name is too long for SPIR-V");
      writeRaw(section(Section::Extensions), Op::Extension, name);
    }
    writeRaw(section(Section::MemoryModel), Op::MemoryModel, {m_.addressingModel, m_.memoryModel});
    for (const Id id : m_.entryPoints) writeInst(section(Section::EntryPoints), id);
    for (const Id id : m_.executionModes) writeInst(section(Section::ExecutionModes), id);
  }

  // For what another module has written, or will.
  void share(Id id, Writer& other, Id theirs) {
    other.numbers_.resize(other.m_.bound());
    numbers_[id.raw] = other.numberOf(theirs);
  }
  // For a module that has grown since, and whose functions others have written.
  void writeHead() {
    numbers_.resize(m_.bound());
    writeGlobals();
    moveToLine(section(Section::Globals), {});
    writeDeclarations();
  }

 private:
  Words& section(Section which) { return output_.section(which); }

  uint32_t numberOf(Id id) {
    uint32_t& number = numbers_[id.raw];
    if (number == 0) number = static_cast<uint32_t>(output_.bound++);
    return number;
  }

  static void writeRaw(Words& out, Op op, Operands operands) {
    uint32_t* next = out.room(1 + operands.size());
    for (const Operand operand : operands) *++next = operand.word;
    out.close(op, 1 + operands.size());
  }

  // `subject` is the result, or an annotation's target.
  void writeWords(Words& out, const Inst& inst, Id subject) {
    uint32_t* const start = out.room(3 + inst.size);
    uint32_t* next = start + 1;
    if (inst.type) *next++ = numberOf(inst.type);
    if (subject) *next++ = numberOf(subject);
    copyFew(inst.operands(), next);
    m_.forEachIdPosition(inst, [&](size_t index) { next[index] = numberOf(Id{next[index]}); });
    const bool isNarrow =
        inst.op == Op::Switch && bitWidth(m_, m_.typeOf(view::Switch{inst}.selector)) <= 32;
    const size_t count = next - start + (isNarrow ? narrowCases(next, inst.size) : inst.size);
    if (count > kMaxWordCount) refuseLength(inst, subject, count);
    out.close(inst.op, count);
  }

  [[noreturn]] void refuseLength(const Inst& inst, Id subject, size_t count) const {
    fail(inst.loc ? inst.loc : placeOf(m_, globals_, subject),
         "this needs an Op{} of {} words, and SPIR-V allows {}{}", spec::nameOf(inst.op), count,
         kMaxWordCount, isConstantOp(inst.op) ? "; pass so large a table in a buffer" : "");
  }

  // Returns how many operands are left.
  static uint32_t narrowCases(uint32_t* operands, uint32_t count) {
    uint32_t kept = 2;
    for (uint32_t index = kept; index < count; index += 3) {
      operands[kept++] = operands[index];
      operands[kept++] = operands[index + 2];
    }
    return kept;
  }

  // Says whether it has a result.
  bool writeAlone(Words& out, Id id) {
    const Inst& inst = m_[id];
    const spec::OpSpec& row = spec::of(inst.op);
    if (row.isInternal) fail(inst.loc, "internal error: {} was not legalised", row.name);
    writeWords(out, inst, row.hasResult ? id : Id{});
    return row.hasResult;
  }

  void writeInst(Words& out, Id id) {
    if (writeAlone(out, id) && m_[id].annotations) writeAnnotations(id);
  }

  void writeAnnotations(Id target) {
    const Inst& newest = m_[m_[target].annotations];
    if (newest.op == Op::Decorate && !newest.annotations)
      return writeWords(section(Section::Annotations), newest, target);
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

  // The usual instruction of a block, without a branch that depends on its form. Says whether it is
  // one: it is short, stays on its line, and names only what has a number.
  [[gnu::always_inline]] bool writePlain(Words& out, Id id, const Inst& inst) {
    if (inst.size > Module::kFewIds || inst.line != line_ || inst.op >= kFirstRareOp) return false;
    uint32_t* const numbers = numbers_.data();
    uint32_t* const start = out.room(3 + Module::kFewIds);
    const uint32_t hasType = inst.type ? 1 : 0;
    uint32_t* const operands = start + 1 + 2 * hasType;
    const uint32_t isNew = hasType & (numbers[id.raw] == 0 ? 1 : 0);
    const uint32_t number = numbers[id.raw] + (static_cast<uint32_t>(output_.bound) & (0U - isNew));
    uint32_t least = start[1] = numbers[inst.type.raw];
    start[2] = number;
    for (size_t index = 0; index < Module::kFewIds; ++index) {
      const uint32_t raw = Module::idOrNone(inst, index).raw;
      least = std::min(least, numbers[raw]);
      // None's number is all ones.
      operands[index] = inst.data[index].word - raw + numbers[raw] + (raw == 0 ? 1 : 0);
    }
    if (least == 0) return false;
    numbers[id.raw] = number;
    output_.bound += isNew;
    out.close(inst.op, 1 + 2 * hasType + inst.size);
    return true;
  }

  // Their annotations come after all of them, since few have any.
  void writeBody(Words& out, Ids insts) {
    if (annotated_.size() < insts.size()) annotated_.resize(insts.size());
    Id* next = annotated_.data();
    for (const Id id : insts) {
      const Inst& inst = m_[id];
      if (!writePlain(out, id, inst)) {
        moveToLine(out, inst.line);
        writeAlone(out, id);
      }
      *next = id;
      next += inst.annotations ? 1 : 0;
    }
    for (const Id id : std::span(annotated_.data(), next)) {
      if (spec::of(m_.opOf(id)).hasResult) writeAnnotations(id);
    }
  }

  void writeFunction(Words& out, const Function& function) {
    writeWithLine(out, function.id);
    for (const Id param : function.params) writeWithLine(out, param);
    for (const Block& block : function.blocks) {
      writeInst(out, block.label);
      if (&block == &function.blocks.front()) {
        for (const Id variable : function.variables) writeWithLine(out, variable);
      } else {
        line_ = {};
      }
      if (block.insts.empty()) continue;
      writeBody(out, std::span(block.insts).first(block.insts.size() - 1));
      moveToLine(out, m_[block.terminator()].line);
      if (block.merge) writeInst(out, block.merge);
      writeInst(out, block.terminator());
      if (out.size() > kPieceWords / 2) output_.flushCode();
    }
    writeRaw(out, Op::FunctionEnd, {});
    line_ = {};
  }

  const Module& m_;
  const GlobalOrder& globals_;
  Output& output_;
  std::vector<uint32_t> numbers_;
  std::vector<Id> notes_, annotated_;
  Id line_;
};

}  // namespace

std::vector<uint32_t> write(const Module& m, const GlobalOrder& globals) {
  Output output;
  Writer writer(m, globals, output);
  writer.writeGlobals();
  output.reserveFor(m.bound());
  writer.writeFunctions();
  writer.writeDeclarations();
  return std::move(output).finish(m);
}

struct JoinedWriter::State {
  const Module& head;
  size_t pieces;
  GlobalOrder globals{};
  Output output{};
  Writer writer{head, globals, output};
};

JoinedWriter::JoinedWriter(const Module& head, size_t pieces)
    : state_(std::make_unique<State>(head, pieces)) {}
JoinedWriter::~JoinedWriter() = default;

void JoinedWriter::addFunctions(const Module& piece, std::span<const Link> links) {
  Output& output = state_->output;
  if (output.code.empty()) output.reserveFor(state_->pieces * piece.bound());
  const GlobalOrder none;
  Writer writer(piece, none, output);
  for (const auto [inPiece, inHead] : links) writer.share(inPiece, state_->writer, inHead);
  writer.writeFunctions();
  output.flushCode();
}

std::vector<uint32_t> JoinedWriter::finish(GlobalOrder globals) && {
  state_->globals = std::move(globals);
  state_->writer.writeHead();
  return std::move(state_->output).finish(state_->head);
}

void swapByteOrder(std::span<uint32_t> words) {
  for (uint32_t& word : words) word = __builtin_bswap32(word);
}

}  // namespace spirula::binary
