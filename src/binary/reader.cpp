#include <algorithm>
#include <set>

#include "binary/binary.h"
#include "binary/sections.h"
#include "binary/shapes.h"
#include "ir/annotations.h"
#include "ir/declaration_views.h"
#include "ir/id_map.h"
#include "ir/operand_walk.h"
#include "ir/types.h"
#include "support/limits.h"

namespace spirula::binary {
namespace {

// A location is a word offset plus one.
Position locateWord(WordView words, Loc loc) {
  const size_t offset = loc.raw - 1;
  const bool isInstruction = offset >= kHeaderWords && offset < words.size();
  const spec::OpSpec* row = isInstruction ? spec::findOp(words[offset] & 0xffff) : nullptr;
  return {.context = row ? fmt::format("word {} (Op{})", offset, row->name)
                         : fmt::format("word {}", offset)};
}

bool decidesLayout(OperandKind kind) {
  const spec::KindClass kindClass = spec::of(kind).kindClass;
  return kindClass == spec::KindClass::ValueEnum || kindClass == spec::KindClass::BitEnum ||
         kind == OperandKind::LiteralExtInstInteger ||
         kind == OperandKind::LiteralSpecConstantOpInteger;
}

bool isOrdinary(const spec::OpSpec& row) {
  switch (row.op) {
  case Op::Function:
  case Op::FunctionParameter:
  case Op::FunctionEnd:
  case Op::Label:
  case Op::Line:
  case Op::NoLine:
  case Op::SelectionMerge:
  case Op::LoopMerge: return false;
  default:
    return sectionOf(row.op) == Section::Globals && row.category != Category::Type &&
           row.category != Category::Constant && row.effect != Effect::Terminator &&
           !isVariableOp(row.op);
  }
}

bool mayBeModel(const spec::OpSpec& row) {
  return row.category != Category::Type && row.category != Category::Constant &&
         row.op != Op::ExtInstImport;
}

class Reader {
 public:
  explicit Reader(WordView words) : words_(words) {}

  Module run() && {
    readHeader();
    const WordView words = words_;
    for (size_t offset = kHeaderWords; offset < words.size();) {
      loc_ = Loc{static_cast<uint32_t>(offset + 1)};
      const uint32_t count = words[offset] >> 16;
      if (count == 0 || offset + count > words.size()) refuseLength(offset);
      readInstruction(words.slice(offset, count));
      offset += count;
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

  [[gnu::always_inline]] Id use(uint32_t number) {
    const Id id = ids_.get(Id{number});
    return id ? id : useEarly(number);
  }

  [[gnu::noinline]] Id useEarly(uint32_t number) {
    Id& id = slotOf(number);
    id = m_.reserve();
    m_[id].loc = loc_;
    usedEarly_.emplace_back(id, number);
    return id;
  }

  Id useType(uint32_t number) {
    const Id type = use(number);
    if (isType_.contains(type)) return type;
    if (!isTypeOp(m_.opOf(type))) fail(loc_, "the result type %{} is not an earlier type", number);
    isType_.insert(type);
    return type;
  }

  // Without a result, `number` is ignored.
  [[gnu::always_inline]] Id make(const spec::OpSpec& row, Id type, uint32_t number,
                                 Operands operands) {
    if (!row.hasResult) return m_.create(row.op, type, operands, loc_);
    Id& id = slotOf(number);
    if (!id) return id = m_.create(row.op, type, operands, loc_);
    if (m_.opOf(id) != Op::Nop) fail(loc_, "%{} is defined twice", number);
    m_[id].loc = loc_;
    m_.define(id, row.op, type, operands);
    if (forwardPointers_.contains(id) && !isPointer(m_, id)) {
      fail(loc_, "this was declared as a pointer type");
    }
    return id;
  }

  void readInstruction(WordView inst) {
    const Shape* const known = shapes_.find(inst);
    if (known == nullptr) return readByGrammar(inst);

    const Shape& shape = *known;
    const spec::OpSpec& row = *shape.row;
    if (row.op == Op::Label && function_) return openBlock(make(row, {}, inst[1], {}));
    const Id type = row.hasType ? useType(inst[1]) : Id{};
    const uint32_t subject = inst[shape.firstOperand - 1];
    if (shape.isAnnotation) return readAnnotation(inst, shape, subject);
    Id unused;
    Id& result = shape.model != nullptr && row.hasResult ? slotOf(subject) : unused;
    if (shape.model == nullptr || result) return readIntoCopy(inst, shape, type);

    const Id id = result = m_.createLike(*shape.model, type, loc_);
    Inst& made = m_[id];
    translate(inst, shape, made.data);
    if (needsOnlyItsPlace(shape)) return append(id, made);
    checkSection(row);
    place(row, id);
  }

  bool needsOnlyItsPlace(const Shape& shape) const {
    return shape.isOrdinary && inBlock_ && !hasMerge_;
  }
  void append(Id id, Inst& inst) {
    inst.line = line_;
    pending_.push_back(id);
  }

  [[gnu::noinline]] void readAnnotation(WordView inst, const Shape& shape, uint32_t subject) {
    checkSection(*shape.row);
    const Id note = m_.createLike(*shape.model, {}, loc_);
    translate(inst, shape, m_[note].data);
    m_[note].annotations = std::exchange(m_[use(subject)].annotations, note);
  }

  // For an instruction of a known shape that has no model, or was used before.
  [[gnu::noinline]] void readIntoCopy(WordView inst, const Shape& shape, Id type) {
    std::array<Operand, Shape::kLongest> operands;
    translate(inst, shape, operands.data());
    const uint32_t subject = inst[shape.firstOperand - 1];
    const Operands given = std::span(operands).first(inst.size() - shape.firstOperand);
    if (needsOnlyItsPlace(shape)) {
      const Id id = make(*shape.row, type, subject, given);
      return append(id, m_[id]);
    }
    take(*shape.row, type, subject, given);
  }

  [[gnu::always_inline]] void translate(WordView inst, const Shape& shape, Operand* operands) {
    uint32_t idBits = shape.idBits;
    for (size_t index = shape.firstOperand; index < inst.size(); ++index, idBits >>= 1) {
      *operands++ = (idBits & 1) != 0 ? use(inst[index]).raw : inst[index];
    }
  }

  const spec::OpSpec& rowOf(uint32_t head) const {
    const spec::OpSpec* row = spec::findOp(head & 0xffff);
    if (!row) fail(loc_, "there is no instruction with the opcode {}", head & 0xffff);
    return *row;
  }

  [[noreturn]] void refuseLength(size_t offset) const {
    rowOf(words_[offset]);
    const uint32_t count = words_[offset] >> 16;
    if (offset + count > words_.size()) fail(loc_, "the module ends inside this instruction");
    fail(loc_, "a word count of {} is too small", count);
  }

  // Remembers the instruction's shape, if others can have it too.
  [[gnu::noinline]] void readByGrammar(WordView inst) {
    const spec::OpSpec& row = rowOf(inst[0]);
    const uint8_t first = 1 + row.hasType + row.hasResult + isAnnotationOp(row.op);
    if (inst.size() < first) refuseLength(loc_.raw - 1);
    const Id type = row.hasType ? useType(inst[1]) : Id{};
    operands_.resize(inst.size() - first);
    for (size_t index = first; index < inst.size(); ++index) operands_[index - first] = inst[index];

    Shape shape{.row = &row, .head = inst[0], .firstOperand = first, .isOrdinary = isOrdinary(row)};
    bool canRecur = inst.size() <= Shape::kLongest && row.op != Op::Switch;
    // The other operands of these depend on the first.
    const bool firstDecides =
        !operands_.empty() &&
        (row.op == Op::Switch || row.op == Op::ExtInst || row.op == Op::ExtInstWithForwardRefsKHR);
    if (firstDecides) operands_[0] = use(operands_[0].word);
    if (row.op == Op::Switch && operands_.size() > 2) widenCases();
    const std::string_view problem =
        walkOperands(m_, row.op, operands_, [&](const DecodedOperand& operand) {
          const bool isDecider = firstDecides && operand.index == 0;
          if (operand.isId() && !isDecider) {
            operands_[operand.index] = use(operands_[operand.index].word);
          }
          canRecur &= shape.lastString == 0;
          if (!canRecur) return;
          if (operand.kind == OperandKind::LiteralString)
            shape.lastString = static_cast<uint8_t>(first + operand.index);
          if (operand.isId()) shape.idBits |= 1U << operand.index;
          if (isDecider || decidesLayout(operand.kind)) {
            shape.choiceBits |= 1U << (first + operand.index);
            shape.words[first + operand.index] = inst[first + operand.index];
          }
        });
    if (!problem.empty()) fail(loc_, "{}", problem);
    const Id id = take(row, type, inst[first - 1], operands_);
    if (!canRecur) return;
    shape.isAnnotation = isAnnotationOp(row.op);
    if (id && mayBeModel(row)) shape.model = &m_[id];
    shapes_.add(inst, shape);
  }

  // `subject` is the number of the result, or of an annotation's target. Returns the instruction,
  // if it has a record.
  Id take(const spec::OpSpec& row, Id type, uint32_t subject, Operands operands) {
    checkSection(row);
    if (isAnnotationOp(row.op)) {
      const Id target = use(subject);
      annotate(m_, target, row.op, operands, loc_);
      return m_[target].annotations;
    }
    if (takeStructure(row.op, operands)) return {};
    const Id id = make(row, type, subject, operands);
    place(row, id);
    return id;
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
    if (row.category == Category::ControlFlow) return;
    const Section section = row.op == Op::Function ? Section::Functions : sectionOf(row.op);
    if (section == Section::Globals) {
      const bool isDeclaration = row.category == Category::Type ||
                                 row.category == Category::Constant ||
                                 (isVariableOp(row.op) && !function_);
      if (!isDeclaration) return;
    }
    if (section < section_) fail(loc_, "this instruction belongs in an earlier part of the module");
    if (section > Section::Annotations && !grouped_.empty()) {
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
  bool takeStructure(Op op, Operands operands) {
    switch (op) {
    case Op::Capability: m_.capabilities.push_back(Capability{operands[0].word}); break;
    case Op::Extension: m_.extensions.emplace_back(readString(operands)); break;
    case Op::MemoryModel:
      if (std::exchange(hasMemoryModel_, true)) fail(loc_, "the module has a memory model already");
      m_.addressingModel = AddressingModel{operands[0].word};
      m_.memoryModel = MemoryModel{operands[1].word};
      break;
    case Op::Line:
      if (m_.opOf(operands[0].id()) != Op::String) fail(loc_, "the file is not an OpString");
      line_ = m_.intern(Op::Line, {}, operands);
      break;
    case Op::NoLine: line_ = {}; break;
    case Op::GroupDecorate:
    case Op::GroupMemberDecorate: expandGroup(operands, op == Op::GroupMemberDecorate); break;
    case Op::FunctionEnd:
      if (!function_) fail(loc_, "there is no function to end");
      requireClosedBlock();
      function_->blocks.assign(std::move_iterator(blocks_.begin()),
                               std::move_iterator(blocks_.end()));
      blocks_.clear();
      function_ = nullptr;
      line_ = {};
      break;
    default: return false;
    }
    return true;
  }

  void expandGroup(Operands operands, bool onMembers) {
    const Id group = operands[0].id();
    if (m_.opOf(group) != Op::DecorationGroup) fail(loc_, "the group is not an OpDecorationGroup");
    const std::vector<Id> notes = annotationsOf(m_, group);
    for (size_t index = 1; index < operands.size(); index += onMembers ? 2 : 1) {
      const Id target = operands[index].id();
      if (isGrouped_.insert(target)) grouped_.push_back(target);
      for (const Id note : notes) {
        const Inst& inst = m_[note];
        if (!isDecorationOp(inst.op)) continue;
        if (onMembers) {
          const view::Decorate shared{inst};
          decorateMember(m_, target, operands[index + 1].word, shared.decoration,
                         shared.parameters);
        } else {
          annotate(m_, target, inst.op, inst.operands(), loc_);
        }
      }
    }
  }

  [[gnu::noinline]] void place(const spec::OpSpec& row, Id id) {
    if (row.op != Op::Label) m_[id].line = line_;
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
      const Id pointer = view::ForwardPointer{inst}.pointer;
      if (m_.opOf(pointer) != Op::Nop && !isPointer(m_, pointer)) {
        fail(loc_, "what this declares is not a pointer type");
      }
      forwardPointers_.insert(pointer);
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
    if (row.op == Op::Function) fail(loc_, "the function before this one has no OpFunctionEnd");
    if (row.op == Op::FunctionParameter) {
      if (!blocks_.empty()) fail(loc_, "a parameter must come before the first block");
      return function_->params.push_back(id);
    }
    if (row.op == Op::Label) return openBlock(id);
    if (!inBlock_) fail(loc_, "this instruction is in no block");

    Block& block = blocks_.back();
    if (block.merge && row.effect != Effect::Terminator) {
      fail(loc_, "a merge instruction must come just before its block's branch");
    }
    if (row.op == Op::SelectionMerge || row.op == Op::LoopMerge) {
      block.merge = id;
      m_[id].line = {};
    } else if (isVariableOp(row.op) && blocks_.size() == 1 && pending_.empty()) {
      function_->variables.push_back(id);
    } else {
      pending_.push_back(id);
    }
    hasMerge_ = block.merge == id;
    if (row.effect == Effect::Terminator) {
      block.insts = pending_;
      pending_.clear();
      inBlock_ = false;
    }
  }

  void openBlock(Id label) {
    requireClosedBlock();
    if (!blocks_.empty()) line_ = {};
    blocks_.push_back({label});
    inBlock_ = true;
  }

  void requireClosedBlock() const {
    if (inBlock_) fail(loc_, "the block before this has no branch or return at its end");
  }

  WordView words_;
  Module m_;
  Shapes shapes_;
  uint32_t bound_ = 0;
  IdMap<Id> ids_;  // By the number in the binary.
  std::vector<std::pair<Id, uint32_t>> usedEarly_;
  IdSet isType_;  // Of those that were used as one.
  IdSet forwardPointers_;
  IdSet isGrouped_;
  std::vector<Id> grouped_;  // The targets of decoration groups.
  std::vector<Operand> operands_;
  std::vector<Id> pending_;    // The open block's instructions.
  std::vector<Block> blocks_;  // The open function's.
  Function* function_ = nullptr;
  Section section_ = Section::Capabilities;
  Loc loc_{kHeaderWords + 1};
  Id line_;
  bool inBlock_ = false;
  bool hasMerge_ = false;  // The open block has one, so only its branch may follow.
  bool hasMemoryModel_ = false;
};

}  // namespace

bool hasMagic(std::string_view bytes) {
  return bytes.size() >= 4 &&
         (WordView(bytes)[0] == kMagic || WordView(bytes)[0] == __builtin_bswap32(kMagic));
}

Module read(const Source& source, Diagnostics& diagnostics) {
  WordView words(source.bytes);
  if (words.size() != 0 && words[0] != kMagic) {
    std::string swapped(source.bytes);
    for (size_t index = 0; index < words.size(); ++index)
      std::reverse(&swapped[4 * index], &swapped[4 * index] + 4);
    words = WordView(diagnostics.keep(std::move(swapped)));
  }
  diagnostics.setLocator([words](Loc loc) { return locateWord(words, loc); });
  if (!hasMagic(source.bytes)) fail(Loc{1}, "this is not SPIR-V: the magic number is missing");
  if (source.bytes.size() % 4 != 0) {
    fail(Loc{static_cast<uint32_t>(words.size() + 1)}, "the module ends inside a word");
  }
  return Reader(words).run();
}

}  // namespace spirula::binary
