#include "verify/walker.h"

#include <algorithm>
#include <utility>

#include "verify/checks.h"
#include "verify/structure.h"

namespace spirula::verifier {
namespace {

// Ends the check of an instruction that uses a faulty one, which was reported already.
struct UsesFaulty {};

// Whether a rule looks at each id itself, as not all are values.
bool hasMixedOperands(const Inst& inst, const spec::OpSpec& op) {
  switch (op.typing) {
  case Typing::Unchecked: return op.category != Category::Constant || inst.op > Op::SpecConstantOp;
  case Typing::Variable:
  case Typing::AccessChain:
  case Typing::ArrayLength: return op.name.starts_with("Untyped");
  case Typing::LoadOrStore:
  case Typing::CopyMemory: return inst.size > 3;
  case Typing::Call:
  case Typing::CooperativeMatrix:
  case Typing::Extended: return true;
  default: return false;
  }
}

bool belongsInFunction(const spec::OpSpec& op) {
  return op.typing != Typing::Unchecked && op.typing != Typing::Variable &&
         op.typing != Typing::Undefined && op.typing != Typing::Extended;
}

// Most of a module's globals are such, and any bits are right for them.
bool isPlainNumber(const Context& c, const Inst& inst) {
  if (inst.op != Op::Constant || inst.annotations) return false;
  const TypeFacts& type = c.facts(inst.type);
  return type.isScalar(kInts | kFloats) && type.width == 32 * inst.size;
}

// Small integers have sorts of their own, since they choose the members of structs, and so have the
// sets of math functions.
bool needsOwnSort(const Context& c, Id id, const Inst& inst) {
  constexpr uint64_t kSmall = 16;
  if (inst.op != Op::Constant) return c.m.isMathImport(id);
  return inst.word(0) < kSmall && c.facts(inst.type).kind == kInts;
}

}  // namespace

template <typename Check>
void Walker::guard(Id id, Check check) {
  c_.current = id;
  try {
    check();
    return;
  } catch (const Failure& failure) {
    c_.report(Severity::Error, id, failure.message);
  } catch (const UsesFaulty&) {  // NOLINT(bugprone-empty-catch): one report is enough.
  }
  c_[id] = Definition{.block = c_[id].block, .role = Role::Faulty};
}

void Walker::checkGlobals() {
  uint32_t turn = 0;
  for (const Function& function : m_.functions) {
    ++turn;
    c_[function.id] =
        Definition{.role = Role::Function, .facts = function.blocks.empty() ? 0 : turn};
  }
  for (const Id id : c_.globals.insts) {
    if (isPointer(m_, id)) c_.addType(pointerFacts(c_, id));
  }
  for (const Id id : c_.globals.insts) guard(id, [&] { checkGlobal(id); });
}

void Walker::checkFunctionHeaders() {
  for (const Function& function : m_.functions) {
    guard(function.id, [&] { checkFunctionHeader(c_, function); });
  }
}

void Walker::checkFunctions(size_t first, size_t end) {
  for (size_t index = first; index < end; ++index) {
    const Function& function = m_.functions[index];
    nextTurn_ = index + 2;
    if (c_[function.id].role == Role::Function) checkFunction(function);
  }
}

void Walker::checkTrailer() {
  c_.function = nullptr;
  block_ = 0;
  nextTurn_ = m_.functions.size() + 1;
  for (const Id id : m_.trailer) {
    guard(id, [&] {
      if (isNonSemantic(c_, m_[id])) return checkInstruction(id);
      require(m_.mayHave(Op::GraphARM), "it cannot stand after the functions");
      c_[id].role = Role::Other;
    });
  }
}

void Walker::checkGlobal(Id id) {
  const Inst& inst = m_[id];
  if (isPlainNumber(c_, inst)) {
    define(id, inst);
    if (needsOwnSort(c_, id, inst)) c_[id].sort = c_.newSort();
    return;
  }
  const spec::OpSpec& op = spec::of(inst.op);
  if (belongsInFunction(op) || op.effect == Effect::Terminator ||
      (op.typing == Typing::Extended && !isNonSemantic(c_, inst))) {
    reject("it can only stand in a function");
  }
  if (op.category == Category::Type) {
    m_.forEachId(inst, [&](Id operand) {
      if (c_[operand].role == Role::Faulty) throw UsesFaulty{};
    });
    c_.addType(checkTypeDeclaration(c_, id));
    if (inst.annotations) checkAnnotations(c_, id);
  } else if (inst.op == Op::Source) {
    const Id file = view::Source{inst}.file;
    require(!file || m_.opOf(file) == Op::String, "the file must be an OpString");
  } else if (inst.op == Op::TypeForwardPointer) {
    const view::ForwardPointer forward{inst};
    require(isPointer(m_, forward.pointer) && storageOf(m_, forward.pointer) == forward.storage,
            "it must declare a pointer type of the same storage class");
    require(!c_.isVulkan || m_.opOf(pointeeOf(m_, forward.pointer)) == Op::TypeStruct,
            "for Vulkan, the pointee must be a struct");
    c_.requireForVulkan(forward.storage == StorageClass::PhysicalStorageBuffer,
                        "OpTypeForwardPointer-04711",
                        "for Vulkan, the pointer must be to PhysicalStorageBuffer storage");
  } else {
    if (inst.op == Op::ExtInstImport) checkImport(c_, inst);
    checkInstruction(id, inst, op);
    if (needsOwnSort(c_, id, inst)) c_[id].sort = c_.newSort();
    c_[id].leadsToVariables = StaticUses::leadsToVariables(inst.op);
  }
}

uint16_t Walker::define(Id id, const Inst& inst) {
  Definition& definition = c_[id];
  if (!inst.type) {
    definition = Definition{.block = block_, .role = Role::Other};
    return 0;
  }
  const Definition type = c_[inst.type];
  if (type.role == Role::Faulty) throw UsesFaulty{};
  require(type.role == Role::Type, "its result type is no type");
  require(definition.role == Role::Unseen, "it stands in two places");
  const TypeFacts& facts = c_.facts(inst.type);
  definition = Definition{.block = block_,
                          .role = Role::Value,
                          .facts = type.facts,
                          .sort = inst.op == Op::SampledImage ? kNoSort : facts.sortOfValues};
  if ((facts.traits & kDeviceAddress) != 0) [[unlikely]]
    c_.usedAddressTypes[inst.type] = true;
  return facts.traits;
}

void Walker::checkInstruction(Id id, const Inst& inst, const spec::OpSpec& op) {
  require(!op.isInternal, "it is not part of SPIR-V, and should have been legalized");
  require(op.hasType == static_cast<bool>(inst.type),
          "it has a result type only if it has a result");
  uint16_t traits = 0;
  if (op.typing == Typing::Extended && isNonSemantic(c_, inst)) {
    checkDebugOperands(inst);
  } else if (op.typing != Typing::Phi) {  // Its operands come later.
    traits = checkOperands(inst, op);
  }
  // The commonest users of a logical pointer need no second look.
  if (op.typing == Typing::LoadOrStore) traits &= ~kLogicalPointer;
  traits |= define(id, inst);
  if (inst.op == Op::AccessChain) traits &= ~kLogicalPointer;
  if (op.category == Category::Constant) {
    checkConstant(c_, inst);
  } else {
    checkRule(c_, inst, op);
  }
  if ((traits & (kStorageOnly | kLogicalPointer | kHasHandle)) != 0) {
    checkSpecialValues(inst, op);
  }
  if (inst.annotations) checkAnnotations(c_, id);
}

bool Walker::followsPrecedent(Id id, const Inst& inst) {
  if (inst.size > Form::kMostOperands) return false;
  Form form(inst);
  unsigned idBits = inst.idBits;
  const Definition* const definitions = &c_[Id{}];
  const Subtree* const subtrees = subtrees_.data();
  const uint32_t place = place_;
  Id variable;  // Few instructions use more than one.
  for (const Operand operand : inst.operands()) {
    if ((idBits & 1) != 0) {
      const Definition definition = definitions[operand.word];
      if (!subtrees[definition.block].holds(place)) return false;
      if (definition.leadsToVariables && std::exchange(variable, operand.id())) return false;
      form.append(definition.sort);
    } else {
      if (operand.word >> kSortBits != 0) return false;
      form.append(operand.word);
    }
    idBits >>= 1;
  }
  const Precedents::Precedent& precedent = precedents_.placeOf(form);
  Definition& definition = c_[id];
  if (precedent.form != form || definition.role != Role::Unseen) return false;
  Definition result = precedent.result;
  result.block = block_;
  definition = result;
  if (variable) c_.uses.addValue(variable);
  if (inst.annotations) checkAnnotations(c_, id);
  return true;
}

void Walker::setPrecedent(Id id, const Inst& inst) {
  if (inst.size > Form::kMostOperands || inst.idBits >> Form::kMostOperands != 0) return;
  Form form(inst);
  for (uint32_t index = 0; index < inst.size; ++index) {
    const bool isId = (inst.idBits >> index & 1) != 0;
    const uint32_t operand = isId ? c_[inst.id(index)].sort : inst.word(index);
    if (isId ? operand == kNoSort : operand >> kSortBits != 0) return;
    form.append(operand);
  }
  precedents_.placeOf(form) = {form, c_[id]};
}

uint16_t Walker::checkOperands(const Inst& inst, const spec::OpSpec& op) {
  uint16_t traits = 0;
  m_.forEachId(inst, [&](Id operand) __attribute__((always_inline)) {
    const Definition& definition = c_[operand];
    if (definition.role != Role::Value) {
      if (definition.role != Role::Label || !isAnyOf(op.typing, Typing::Branch, Typing::Merge))
        checkOtherOperand(inst, op, operand);
      return;
    }
    if (definition.sort == kNoSort || !subtrees_[definition.block].holds(place_)) [[unlikely]]
      checkSpecialUse(operand, definition);
    if (definition.leadsToVariables && block_ != 0) c_.uses.addValue(operand);
    traits |= c_.typeOf(operand).traits;
  });
  return traits;
}

// They may have any role, and those outside functions may name what is inside.
void Walker::checkDebugOperands(const Inst& inst) const {
  m_.forEachIdPosition(inst, [&](size_t position) {
    const Id operand = inst.id(position);
    const Definition& definition = c_[operand];
    if (definition.role == Role::Faulty) throw UsesFaulty{};
    const bool isLater = definition.role == Role::Unseen ||
                         (definition.role == Role::Label && definition.block > block_) ||
                         (definition.role == Role::Function && definition.facts >= nextTurn_);
    if (!isLater) {
      if (definition.block != 0 && block_ != 0 && definition.role != Role::Label) {
        checkAvailable(definition, block_);
      }
    } else if (m_.opOf(operand) == Op::Nop || !mayReferForward(c_, inst, position)) {
      reject("it names an Op{} that is not defined before it", spec::nameOf(m_.opOf(operand)));
    } else if (definition.role == Role::Unseen) {
      c_.needAllEarlierFunctions();
    }
  });
}

void Walker::checkSpecialUse(Id value, const Definition& definition) const {
  if (definition.block == block_ || definition.block == 0) return;
  checkAvailable(definition, block_);
  require(m_.opOf(value) != Op::SampledImage, "it uses an OpSampledImage of another block");
}

void Walker::checkOtherOperand(const Inst& inst, const spec::OpSpec& op, Id operand) const {
  const Role role = c_[operand].role;
  if (role == Role::Faulty) throw UsesFaulty{};
  if (isAnyOf(op.typing, Typing::Branch, Typing::Merge)) return;
  if (role == Role::Unseen) {
    reject("it uses an Op{} that is not defined before it", spec::nameOf(m_.opOf(operand)));
  }
  if (!hasMixedOperands(inst, op)) {
    reject("it uses an Op{} where it needs a value", spec::nameOf(m_.opOf(operand)));
  }
}

void Walker::checkAvailable(const Definition& definition, uint32_t block) const {
  require(definition.block >= c_.firstBlock, "it uses a value of another function");
  const BlockIndex user = block - c_.firstBlock;
  require(definition.block == block || !flow_.isReachable(user) ||
              flow_.dominates(definition.block - c_.firstBlock, user),
          "it uses a value that is not defined on every path to it");
}

// Values that only some instructions may take or give.
void Walker::checkSpecialValues(const Inst& inst, const spec::OpSpec& op) const {
  const TypeFacts& result = c_.facts(inst.type);
  if (result.isPointer() && (result.traits & kLogicalPointer) != 0) {
    checkLogicalPointer(c_, inst, result.id, true);
  }
  if (isNonSemantic(c_, inst)) return;
  const bool isMove = isAnyOf(op.typing, Typing::LoadOrStore, Typing::Copy, Typing::SignedResize,
                              Typing::UnsignedResize, Typing::FloatResize);
  const auto checkComputable = [&](const TypeFacts& type) {
    if (isMove || (type.traits & kStorageOnly) == 0) return;
    reject(
        "without the capability Int8, Int16 or Float16, {} can only be loaded, stored and "
        "converted",
        c_.name(type));
  };
  checkComputable(result);
  if (op.typing == Typing::Phi) {
    require(!c_.isShader ||
                !isAnyOf(result.op, Op::TypeImage, Op::TypeSampler, Op::TypeSampledImage) ||
                c_.has(Capability::BindlessTextureNV),
            "in a shader, it cannot choose between images or samplers");
    return;
  }
  m_.forEachId(inst, [&](Id operand) {
    const TypeFacts& type = c_.typeOf(operand);
    checkComputable(type);
    if (type.isPointer() && (type.traits & kLogicalPointer) != 0) {
      checkLogicalPointer(c_, inst, type.id, false);
    }
  });
}

void Walker::checkFunction(const Function& function) {
  c_.function = &function;
  c_.uses.startFunction(function.id);
  std::fill(subtrees_.begin() + std::max(c_.firstBlock, 1U), subtrees_.end(), Subtree{});
  c_.firstBlock = block_ = static_cast<uint32_t>(subtrees_.size());
  subtrees_.resize(c_.firstBlock + std::max<size_t>(function.blocks.size(), 1));
  if (m_[function.id].annotations) checkAnnotations(c_, function.id);
  for (const Id id : function.params) {
    guard(id, [&] {
      define(id, m_[id]);
      if (m_[id].annotations) checkAnnotations(c_, id);
    });
  }
  if (function.blocks.empty()) return;
  for (uint32_t index = 0; index < function.blocks.size(); ++index) {
    c_[function.blocks[index].label] =
        Definition{.block = c_.firstBlock + index, .role = Role::Label};
  }
  for (const Id id : function.variables) guard(id, [&] { checkInstruction(id); });
  checkBlocks(function);
  if (!c_.hasFaults()) checkRoundedValues(c_, function);
  for (const Block& block : function.blocks) c_[block.label].role = Role::Other;
}

void Walker::checkBlocks(const Function& function) {
  for (const Block& block : function.blocks) {
    if (!block.insts.empty() && isTerminator(m_.opOf(block.terminator()))) continue;
    return c_.report(Severity::Error, block.label, "the block has no branch or return at its end");
  }
  const bool hasOneBlock = function.blocks.size() == 1;
  if (!hasOneBlock) flow_.analyze(c_, Flow::Edges::Branches);
  hasFaultyBranch_ = false;
  phis_.clear();
  BlockIndex index = 0;
  for (const Block& block : function.blocks) {
    block_ = c_.firstBlock + index;
    subtrees_[block_] = hasOneBlock ? Subtree{0, 1} : flow_.subtree(index);
    place_ = subtrees_[block_].first;
    if (index != 0 && flow_.parent(index) != kNoBlock && flow_.parent(index) > index) {
      return c_.report(Severity::Error, block.label,
                       "the block comes before one that dominates it");
    }
    checkBlock(block);
    ++index;
  }
  if (hasFaultyBranch_ || hasOneBlock) return;
  if (!phis_.empty()) lastPhi_.assign(function.blocks.size(), {});
  for (const Phi& phi : phis_) guard(phi.id, [&] { checkPhi({m_[phi.id]}, phi.block); });
  if (c_.isShader && merges_ == Merges::Required) checkStructure(c_, flow_);
}

void Walker::checkBlock(const Block& block) {
  if (m_[block.label].annotations) checkAnnotations(c_, block.label);
  const std::span<const Id> insts = block.insts;
  for (const Id id : insts.first(insts.size() - 1).subspan(checkOpening(block))) {
    const Inst& inst = m_[id];
    if (!followsPrecedent(id, inst)) checkInBlock(id, inst);
  }
  const Id terminator = block.terminator();
  guard(terminator, [&] {
    const Inst& inst = m_[terminator];
    // An OpBranch has only its target to get wrong.
    if (inst.op == Op::Branch && !inst.type && !inst.annotations) return checkBranch(c_, inst);
    checkInstruction(terminator);
  });
  hasFaultyBranch_ |= c_[terminator].role == Role::Faulty;
  if (block.merge) checkMerge(block);
}

// The phis, or in the first block the variables, and debug information among them. Returns how many
// instructions those are.
size_t Walker::checkOpening(const Block& block) {
  const bool isFirst = block_ == c_.firstBlock;
  for (size_t count = 0;; ++count) {
    const Id id = block.insts[count];
    const Inst& inst = m_[id];
    const bool isPhi = inst.op == Op::Phi;
    if (!(isFirst ? isVariableOp(inst.op) : isPhi) && !isNonSemantic(c_, inst)) return count;
    guard(id, [&] {
      checkInstruction(id);
      if (isPhi) phis_.push_back({id, block_ - c_.firstBlock});
    });
  }
}

// For an instruction between a block's opening and its end.
void Walker::checkInBlock(Id id, const Inst& inst) {
  guard(id, [&] {
    const spec::OpSpec& op = spec::of(inst.op);
    require(op.typing != Typing::Phi, "a phi must open a block, and not the first");
    require(op.typing != Typing::Variable, "a variable must open its function's first block");
    require(op.category != Category::Type && op.category != Category::Constant,
            "it cannot stand in a function");
    require(op.effect != Effect::Terminator, "it must end its block");
    c_.setsPrecedent = goesByForm(op.typing);
    checkInstruction(id, inst, op);
    if (c_.setsPrecedent) setPrecedent(id, inst);
  });
}

void Walker::checkMerge(const Block& block) {
  guard(block.merge, [&] {
    checkInstruction(block.merge);
    const Op other = m_.opOf(block.merge) == Op::LoopMerge ? Op::Branch : Op::Switch;
    if (!isAnyOf(m_.opOf(block.terminator()), Op::BranchConditional, other)) {
      reject("it must come before an OpBranchConditional or an Op{}", spec::nameOf(other));
    }
  });
  hasFaultyBranch_ |= c_[block.merge].role == Role::Faulty;
}

void Walker::checkPhi(view::Phi phi, BlockIndex block) {
  require(c_.facts(phi.inst->type).op != Op::TypeVoid, "the result cannot be void");
  uint32_t predecessors = 0;
  flow_.forEachPredecessor(block, [&](BlockIndex predecessor) {
    lastPhi_[predecessor] = c_.current;
    ++predecessors;
  });
  if (phi.count != predecessors) {
    reject("it has {} values, but {} blocks branch to its block", phi.count, predecessors);
  }
  for (uint32_t index = 0; index < phi.count; ++index) {
    const Id value = phi.value(index);
    const Definition& parent = c_[phi.predecessor(index)];
    require(parent.role == Role::Label &&
                std::exchange(lastPhi_[parent.block - c_.firstBlock], Id{}) == c_.current,
            "it must name each block that branches to its block, once");
    const Definition& definition = c_[value];
    if (definition.role == Role::Faulty) throw UsesFaulty{};
    c_.needSameType(c_.typeOf(value).id, phi.inst->type, "an incoming value");
    if (definition.block != 0) {
      checkAvailable(definition, parent.block);
    } else if (definition.leadsToVariables) {
      c_.uses.addValue(value);
    }
  }
}

}  // namespace spirula::verifier
