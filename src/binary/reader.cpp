#include <algorithm>
#include <cstring>
#include <set>

#include "binary/binary.h"
#include "binary/sections.h"
#include "ir/annotations.h"
#include "ir/id_map.h"
#include "ir/operand_walk.h"
#include "ir/types.h"
#include "support/limits.h"

namespace spirula::binary {
namespace {

class Words {
 public:
  explicit Words(std::string_view bytes) : bytes_(bytes) {
    swapped_ = size() != 0 && (*this)[0] != kMagic;
  }

  size_t size() const { return bytes_.size() / 4; }
  uint32_t operator[](size_t index) const {
    uint32_t word = 0;
    std::memcpy(&word, bytes_.data() + 4 * index, 4);
    return swapped_ ? __builtin_bswap32(word) : word;
  }

 private:
  std::string_view bytes_;
  bool swapped_ = false;
};

// A location is a word offset plus one.
Position locateWord(const Words& words, Loc loc) {
  const size_t offset = loc.raw - 1;
  const bool isInstruction = offset >= kHeaderWords && offset < words.size();
  const spec::OpSpec* row = isInstruction ? spec::findOp(words[offset] & 0xffff) : nullptr;
  return {.context = row ? fmt::format("word {} (Op{})", offset, row->name)
                         : fmt::format("word {}", offset)};
}

// Whether `count` words are right for operands that are only plain ids and integers.
bool fitsPlainly(std::span<const spec::OperandSpec> operands, size_t count) {
  for (size_t index = 0; index < operands.size(); ++index) {
    const spec::OperandSpec& operand = operands[index];
    if (operand.kind != OperandKind::IdRef && operand.kind != OperandKind::LiteralInteger) {
      return false;
    }
    if (operand.quantifier == spec::Quantifier::Many) return count >= index;
  }
  return count == operands.size();
}

class Reader {
 public:
  explicit Reader(Words words) : words_(words) {}

  Module run() && {
    readHeader();
    for (size_t offset = kHeaderWords; offset < words_.size(); offset += words_[offset] >> 16) {
      loc_ = Loc{static_cast<uint32_t>(offset + 1)};
      if (!readLikeEarlier(offset)) readInstruction(offset);
    }
    if (function_) fail(loc_, "the module ends inside a function");
    if (!hasMemoryModel_) fail(loc_, "the module has no OpMemoryModel");
    for (const auto& [id, number] : usedEarly_) {
      if (m_.opOf(id) == Op::Nop) fail(m_[id].loc, "%{} is never defined", number);
    }
    return std::move(m_);
  }

 private:
  void readHeader() {
    if (words_.size() < kHeaderWords) fail(Loc{1}, "the module ends inside its header");
    m_.version = words_[1];
    if ((m_.version & ~0xff00U) != spirvVersion(0) || m_.version > kLatestVersion) {
      fail(Loc{2}, "the version word {:#x} is not one of SPIR-V 1.0 to {}", m_.version,
           versionName(kLatestVersion));
    }
    m_.generator = words_[2];
    bound_ = words_[3];
    if (bound_ > limits::kIdBound) {
      fail(Loc{4}, "the id bound {} is above the limit of {}", bound_, limits::kIdBound);
    }
    if (words_[4] != 0) fail(Loc{5}, "the reserved word of the header is not zero");
    ids_ = IdMap<Id>(std::min<size_t>(bound_, words_.size()));
  }

  Id& slotOf(uint32_t number) {
    if (number == 0 || number >= bound_) {
      fail(loc_, "the id %{} is not between 1 and the bound, {}", number, bound_);
    }
    return ids_[Id{number}];
  }

  Id use(uint32_t number) {
    Id& id = slotOf(number);
    if (!id) {
      id = m_.reserve();
      m_[id].loc = loc_;
      usedEarly_.emplace_back(id, number);
    }
    return id;
  }

  Id useType(uint32_t number) {
    const Id type = use(number);
    if (!isTypeOp(m_.opOf(type))) fail(loc_, "the result type %{} is not an earlier type", number);
    return type;
  }

  Id newResult(uint32_t number) {
    Id& id = slotOf(number);
    if (!id) id = m_.reserve();
    if (m_.opOf(id) != Op::Nop) fail(loc_, "%{} is defined twice", number);
    return id;
  }

  // Most of a function's instructions start with the same word as an earlier one, which passed the
  // same checks, so only their ids are left to look up. False if this one needs the whole
  // treatment.
  bool readLikeEarlier(size_t offset) {
    const uint32_t head = words_[offset], count = head >> 16;
    const Shape& shape = shapes_[head % kShapeCount];
    if (shape.head != head || head == 0 || !inBlock_ || hasMerge_ ||
        offset + count > words_.size()) {
      return false;
    }
    Operand words[kLongestShape];
    for (uint32_t index = 1; index < count; ++index) {
      const uint32_t word = words_[offset + index];
      words[index] = (shape.idBits >> index & 1) != 0 ? ids_.get(Id{word}).raw : word;
      if ((shape.idBits >> index & 1) != 0 && words[index].word == 0) return false;
    }
    const Id type = shape.isValue ? words[1].id() : Id{};
    const uint32_t number = shape.isValue ? words[2].word : 0;
    if (shape.isValue && (!isTypeOp(m_.opOf(type)) || slotOf(number))) return false;

    const uint32_t first = shape.isValue ? 3 : 1;
    const Id id = m_.create(static_cast<Op>(head & 0xffff), type,
                            std::span(words + first, count - first), loc_);
    if (shape.isValue) slotOf(number) = id;
    m_[id].line = line_;
    pending_.push_back(id);
    return true;
  }

  void rememberShape(const spec::OpSpec& row, const Inst& inst) {
    const uint32_t first = row.hasType ? 3 : 1, count = first + inst.size;
    const bool onlyIds = inst.idBits == lowBits(inst.size);
    if (count >= kLongestShape || row.hasType != row.hasResult ||
        row.effect == Effect::Terminator || isVariableOp(row.op) ||
        sectionOf(row.op) != Section::Globals || isConstantOp(row.op) ||
        !(onlyIds || fitsPlainly(row.operands, inst.size))) {
      return;
    }
    const uint32_t head = count << 16 | static_cast<uint32_t>(row.op);
    const auto idBits = static_cast<uint16_t>(inst.idBits << first | (row.hasType ? 0b10 : 0));
    shapes_[head % kShapeCount] = {head, idBits, row.hasType};
  }

  void readInstruction(size_t offset) {
    const uint32_t count = words_[offset] >> 16, opcode = words_[offset] & 0xffff;
    const spec::OpSpec* row = spec::findOp(opcode);
    if (!row) fail(loc_, "there is no instruction with the opcode {}", opcode);
    const size_t end = offset + count;
    if (end > words_.size()) fail(loc_, "the module ends inside this instruction");
    const bool hasTarget = isAnnotationOp(row->op);
    if (count < 1U + row->hasType + row->hasResult + hasTarget) {
      fail(loc_, "a word count of {} is too small", count);
    }

    size_t next = offset + 1;
    const Id type = row->hasType ? useType(words_[next++]) : Id{};
    const Id result = row->hasResult ? newResult(words_[next++]) : Id{};
    const Id target = hasTarget ? use(words_[next++]) : Id{};
    operands_.resize(end - next);
    for (Operand& operand : operands_) operand = words_[next++];
    translateOperands(*row);
    checkSection(*row);

    if (hasTarget) {
      annotate(m_, target, row->op, operands_, loc_);
    } else if (!takeStructure(row->op)) {
      place(*row, result ? result : m_.reserve(), type);
    }
  }

  void translateOperands(const spec::OpSpec& row) {
    const size_t count = operands_.size();
    if (row.isRegular && count < 16 && !isAnnotationOp(row.op) &&
        fitsPlainly(row.operands, count)) {
      for (size_t index = 0; index < count; ++index) {
        if (row.idBits >> index & 1) operands_[index] = use(operands_[index].word);
      }
      return;
    }
    // The other operands of these depend on the first.
    const bool firstDecides = count != 0 && (row.op == Op::Switch || row.op == Op::ExtInst ||
                                             row.op == Op::ExtInstWithForwardRefsKHR);
    if (firstDecides) operands_[0] = use(operands_[0].word);
    if (row.op == Op::Switch && count > 2) widenCases();
    const std::string_view problem =
        walkOperands(m_, row.op, operands_, [&](const DecodedOperand& operand) {
          if (operand.isId() && !(firstDecides && operand.index == 0)) {
            operands_[operand.index] = use(operands_[operand.index].word);
          }
        });
    if (!problem.empty()) fail(loc_, "{}", problem);
  }

  void widenCases() {
    const Id type = m_.typeOf(operands_[0].id());
    if (m_.opOf(type) != Op::TypeInt || bitWidth(m_, type) > 64) {
      fail(loc_, "the selector must be an earlier integer of at most 64 bits");
    }
    if (bitWidth(m_, type) > 32) return;
    const std::vector<Operand> narrow(operands_.begin() + 2, operands_.end());
    operands_.resize(2);
    for (size_t index = 0; index < narrow.size(); ++index) {
      operands_.push_back(narrow[index]);
      if (index % 2 == 0) operands_.emplace_back(0U);
    }
  }

  void checkSection(const spec::OpSpec& row) {
    const Section section = row.op == Op::Function ? Section::Functions : sectionOf(row.op);
    if (section == Section::Globals) {
      const bool isDeclaration = row.category == Category::Type ||
                                 row.category == Category::Constant ||
                                 (isVariableOp(row.op) && !function_);
      if (!isDeclaration) return;
    }
    if (section < section_) fail(loc_, "this instruction belongs in an earlier part of the module");
    if (section > Section::Annotations) {
      for (const Id target : std::exchange(grouped_, {})) dropRepeatedAnnotations(target);
    }
    section_ = section;
  }

  // A group may repeat a decoration that its target has, but its expansion may not.
  void dropRepeatedAnnotations(Id target) {
    const std::vector<Id> notes = annotationsOf(m_, target);
    m_[target].annotations = {};
    std::set<std::vector<uint32_t>> seen;
    for (const Id note : notes) {
      std::vector<uint32_t> form{static_cast<uint32_t>(m_.opOf(note))};
      for (const Operand operand : m_[note].operands()) form.push_back(operand.word);
      if (!seen.insert(std::move(form)).second) continue;
      m_[note].annotations = std::exchange(m_[target].annotations, note);
    }
  }

  // Takes the instructions that have no record in the IR.
  bool takeStructure(Op op) {
    switch (op) {
    case Op::Capability: m_.capabilities.push_back(Capability{operands_[0].word}); break;
    case Op::Extension: m_.extensions.emplace_back(readString(operands_)); break;
    case Op::MemoryModel:
      if (std::exchange(hasMemoryModel_, true)) fail(loc_, "the module has a memory model already");
      m_.addressingModel = AddressingModel{operands_[0].word};
      m_.memoryModel = MemoryModel{operands_[1].word};
      break;
    case Op::Line:
      if (m_.opOf(operands_[0].id()) != Op::String) fail(loc_, "the file is not an OpString");
      line_ = m_.intern(Op::Line, {}, operands_);
      break;
    case Op::NoLine: line_ = {}; break;
    case Op::GroupDecorate:
    case Op::GroupMemberDecorate: expandGroup(op == Op::GroupMemberDecorate); break;
    case Op::FunctionEnd:
      if (!function_) fail(loc_, "there is no function to end");
      requireClosedBlock();
      function_ = nullptr;
      line_ = {};
      break;
    default: return false;
    }
    return true;
  }

  void expandGroup(bool onMembers) {
    const Id group = operands_[0].id();
    if (m_.opOf(group) != Op::DecorationGroup) fail(loc_, "the group is not an OpDecorationGroup");
    const std::vector<Id> notes = annotationsOf(m_, group);
    for (size_t index = 1; index < operands_.size(); index += onMembers ? 2 : 1) {
      const Id target = operands_[index].id();
      if (isGrouped_.insert(target)) grouped_.push_back(target);
      for (const Id note : notes) {
        const Inst& inst = m_[note];
        if (!isDecorationOp(inst.op)) continue;
        if (onMembers) {
          decorateMember(m_, target, operands_[index + 1].word, inst.as<Decoration>(0),
                         inst.operands(1));
        } else {
          annotate(m_, target, inst.op, inst.operands(), loc_);
        }
      }
    }
  }

  void place(const spec::OpSpec& row, Id id, Id type) {
    m_[id].loc = loc_;
    m_.define(id, row.op, type, operands_);
    if (row.op != Op::Label) m_[id].line = line_;
    if (forwardPointers_.contains(id) && !isPointer(m_, id)) {
      fail(loc_, "this was declared as a pointer type");
    }
    if (function_) return placeInFunction(row, id);
    switch (row.op) {
    case Op::Function: function_ = &m_.functions.emplace_back(Function{id}); break;
    case Op::EntryPoint: m_.entryPoints.push_back(id); break;
    case Op::ExecutionMode:
    case Op::ExecutionModeId: m_.executionModes.push_back(id); break;
    case Op::DecorationGroup: break;
    case Op::Label:
    case Op::FunctionParameter: fail(loc_, "this instruction belongs in a function");
    default: placeGlobal(row, id);
    }
  }

  void placeGlobal(const spec::OpSpec& row, Id id) {
    const Inst& inst = m_[id];
    if (row.category == Category::Graph && row.op != Op::GraphConstantARM) {
      section_ = Section::Functions;
    }
    (section_ == Section::Functions ? m_.trailer : m_.globals).push_back(id);
    if (row.op == Op::TypeForwardPointer) {
      if (m_.opOf(inst.id(0)) != Op::Nop && !isPointer(m_, inst.id(0))) {
        fail(loc_, "what this declares is not a pointer type");
      }
      forwardPointers_.insert(inst.id(0));
    }

    const bool isDeclaration = row.category == Category::Type || row.category == Category::Constant;
    if (isDeclaration && row.op != Op::ConstantFunctionPointerINTEL) {
      m_.forEachId(inst, [&](Id used) {
        if ((m_.opOf(used) == Op::Nop || used == id) && !forwardPointers_.contains(used)) {
          fail(loc_, "an operand is not defined before this instruction");
        }
      });
    }
    if ((isDeclaration && !isSpecConstantOp(row.op)) || row.op == Op::Undef ||
        row.op == Op::String || row.op == Op::ExtInstImport) {
      m_.adopt(id);
    }
  }

  void placeInFunction(const spec::OpSpec& row, Id id) {
    std::vector<Block>& blocks = function_->blocks;
    if (row.op == Op::Function) fail(loc_, "the function before this one has no OpFunctionEnd");
    if (row.op == Op::FunctionParameter) {
      if (!blocks.empty()) fail(loc_, "a parameter must come before the first block");
      return function_->params.push_back(id);
    }
    if (row.op == Op::Label) {
      requireClosedBlock();
      if (!blocks.empty()) line_ = {};
      blocks.push_back({id});
      inBlock_ = true;
      return;
    }
    if (!inBlock_) fail(loc_, "this instruction is in no block");

    Block& block = blocks.back();
    if (block.merge && row.effect != Effect::Terminator) {
      fail(loc_, "a merge instruction must come just before its block's branch");
    }
    if (row.op == Op::SelectionMerge || row.op == Op::LoopMerge) {
      block.merge = id;
      m_[id].line = {};
    } else if (isVariableOp(row.op) && blocks.size() == 1 && pending_.empty()) {
      function_->variables.push_back(id);
    } else {
      pending_.push_back(id);
      rememberShape(row, m_[id]);
    }
    hasMerge_ = block.merge == id;
    if (row.effect == Effect::Terminator) {
      block.insts = pending_;
      pending_.clear();
      inBlock_ = false;
    }
  }

  void requireClosedBlock() const {
    if (inBlock_) fail(loc_, "the block before this has no branch or return at its end");
  }

  struct Shape {
    uint32_t head = 0;    // The word count and the opcode.
    uint16_t idBits = 0;  // Which words name earlier ids.
    bool isValue = false;
  };
  static constexpr uint32_t kShapeCount = 509, kLongestShape = 12;

  Words words_;
  Module m_;
  Shape shapes_[kShapeCount];
  uint32_t bound_ = 0;
  IdMap<Id> ids_;  // By the number in the binary.
  std::vector<std::pair<Id, uint32_t>> usedEarly_;
  IdSet forwardPointers_;
  IdSet isGrouped_;
  std::vector<Id> grouped_;  // The targets of decoration groups.
  std::vector<Operand> operands_;
  std::vector<Id> pending_;  // The open block's instructions.
  Function* function_ = nullptr;
  Section section_ = Section::Capabilities;
  Loc loc_{kHeaderWords + 1};
  Id line_;
  bool inBlock_ = false;
  bool hasMerge_ = false;  // The open block has one, so only its branch may follow.
  bool hasMemoryModel_ = false;
};

}  // namespace

bool hasMagic(std::string_view bytes) { return bytes.size() >= 4 && Words(bytes)[0] == kMagic; }

Module read(const Source& source, Diagnostics& diagnostics) {
  const Words words(source.bytes);
  diagnostics.setLocator([words](Loc loc) { return locateWord(words, loc); });
  if (!hasMagic(source.bytes)) fail(Loc{1}, "this is not SPIR-V: the magic number is missing");
  if (source.bytes.size() % 4 != 0) {
    fail(Loc{static_cast<uint32_t>(words.size() + 1)}, "the module ends inside a word");
  }
  return Reader(words).run();
}

}  // namespace spirula::binary
