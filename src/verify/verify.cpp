// The walk over a module, and the rules that all instructions share: each id has the right role,
// and each value is defined before, and dominates, its uses.
#include "verify/verify.h"

#include <optional>

#include "analysis/dominators.h"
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

// The places of the blocks that one block dominates.
struct Subtree {
  uint32_t first = 0, size = 0;
  bool holds(uint32_t place) const { return place - first < size; }
};

class Walker {
 public:
  Walker(Context& c, Merges merges) : c_(c), m_(c.m), merges_(merges) {}

  void run();

 private:
  // Runs `check`, and gives the instruction the role Faulty if it complains.
  template <typename Check>
  void guard(Id id, Check check);
  void checkGlobal(Id id);
  void checkTrailer();
  void checkFunction(const Function& function);
  void checkBlocks(const Function& function);
  void checkBlock(const Block& block);
  void checkInstruction(Id id) { checkInstruction(id, m_[id], spec::of(m_.opOf(id))); }
  void checkInstruction(Id id, const Inst& inst, const spec::OpSpec& op);
  // These return the traits of the result, and of the operands.
  [[gnu::always_inline]] inline uint16_t define(Id id, const Inst& inst);
  [[gnu::always_inline]] inline uint16_t checkOperands(const Inst& inst, const spec::OpSpec& op);
  void checkDebugOperands(const Inst& inst) const;
  void checkSpecialUse(Id value, const Definition& definition);
  void checkOtherOperand(const Inst& inst, const spec::OpSpec& op, Id operand) const;
  void checkAvailable(const Definition& definition, uint32_t block) const;
  void checkSpecialValues(const Inst& inst, const spec::OpSpec& op) const;
  void checkPhis(const Function& function);
  void checkPhi(view::Phi phi, BlockIndex block, std::vector<Id>& lastPhi);

  Context& c_;
  const Module& m_;
  Merges merges_;
  // By `Definition::block`. The module's holds every place, and those of other functions none.
  std::vector<Subtree> subtrees_{{0, ~0U}};
  uint32_t place_ = 0;             // Of the block at hand, in its function's dominator tree.
  uint32_t block_ = 0;             // As `Definition::block` counts.
  std::optional<BlockGraph> cfg_;  // A function of one block needs none.
  std::optional<Dominators> dominators_;
  bool hasFaultyBranch_ = false;
  IdSet writtenFunctions_;  // Those that the binary form has before the instruction at hand.
};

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
  c_[id].role = Role::Faulty;
  c_[id].isOrdinary = false;
}

void Walker::run() {
  if (!c_.attempt({}, [&] { checkModels(c_); })) return;
  for (const Function& function : m_.functions) c_[function.id].role = Role::Function;
  for (const Id id : c_.globals.insts) {
    if (isPointer(m_, id)) c_.addType(pointerFacts(c_, id));
  }
  for (const Id id : c_.globals.insts) guard(id, [&] { checkGlobal(id); });
  // A pointer may have been used before its pointee turned out to be faulty.
  if (c_.hasFaults()) return;
  checkTypesAreUnique(c_);
  for (const Function& function : m_.functions) {
    guard(function.id, [&] { checkFunctionHeader(c_, function); });
    if (function.blocks.empty()) writtenFunctions_.insert(function.id);
  }
  for (const Function& function : m_.functions) {
    writtenFunctions_.insert(function.id);
    if (c_[function.id].role == Role::Function) checkFunction(function);
  }
  checkTrailer();
  if (c_.hasFaults()) return;
  checkBlockLayouts(c_);
  checkEntryPoints(c_);
}

void Walker::checkTrailer() {
  c_.function = nullptr;
  block_ = 0;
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
  }
}

uint16_t Walker::define(Id id, const Inst& inst) {
  Definition& definition = c_[id];
  if (!inst.type) {
    definition = Definition{block_, 0, Role::Other};
    return 0;
  }
  const Definition& type = c_[inst.type];
  if (type.role == Role::Faulty) throw UsesFaulty{};
  require(type.role == Role::Type, "its result type is no type");
  require(definition.role == Role::Unseen, "it stands in two places");
  const bool isOrdinary =
      block_ == 0 ? !StaticUses::leadsToVariables(inst.op) : inst.op != Op::SampledImage;
  definition = Definition{block_, type.facts, Role::Value, type.traits, isOrdinary};
  const uint16_t traits = type.traits;
  if ((traits & kDeviceAddress) != 0) [[unlikely]]
    c_.usedAddressTypes.insert(inst.type);
  return traits;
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

uint16_t Walker::checkOperands(const Inst& inst, const spec::OpSpec& op) {
  uint16_t traits = 0;
  // A branch on where each operand is defined would be mispredicted all the time.
  m_.forEachId(inst, [&](Id operand) __attribute__((always_inline)) {
    const Definition& definition = c_[operand];
    if (!definition.isOrdinary || !subtrees_[definition.block].holds(place_)) [[unlikely]] {
      if (definition.role != Role::Value) return checkOtherOperand(inst, op, operand);
      checkSpecialUse(operand, definition);
    }
    traits |= definition.traits;
  });
  return traits;
}

// They may have any role, and those outside functions may name what is inside.
void Walker::checkDebugOperands(const Inst& inst) const {
  m_.forEachIdPosition(inst, [&](size_t position) {
    const Id operand = inst.id(position);
    const Definition& definition = c_[operand];
    if (definition.role == Role::Faulty) throw UsesFaulty{};
    const bool isLater =
        definition.role == Role::Unseen ||
        (definition.role == Role::Label && definition.block > block_) ||
        (definition.role == Role::Function && !writtenFunctions_.contains(operand));
    if (!isLater) {
      if (definition.block != 0 && block_ != 0 && definition.role != Role::Label) {
        checkAvailable(definition, block_);
      }
    } else if (m_.opOf(operand) == Op::Nop || !mayReferForward(c_, inst, position)) {
      reject("it names an Op{} that is not defined before it", spec::nameOf(m_.opOf(operand)));
    }
  });
}

void Walker::checkSpecialUse(Id value, const Definition& definition) {
  if (definition.block == block_) return;
  if (definition.block == 0) return c_.uses.addValue(value);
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
  require(!dominators_ || !cfg_->isReachable(user) ||
              dominators_->dominates(definition.block - c_.firstBlock, user),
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
    c_[function.blocks[index].label] = Definition{c_.firstBlock + index, 0, Role::Label};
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
  dominators_.reset();
  cfg_.reset();
  if (function.blocks.size() > 1)
    dominators_.emplace(cfg_.emplace(c_.blockGraph(BlockGraph::Edges::Branches)));
  hasFaultyBranch_ = false;
  for (BlockIndex index = 0; index < function.blocks.size(); ++index) {
    const Block& block = function.blocks[index];
    block_ = c_.firstBlock + index;
    place_ = !cfg_ ? 0 : std::min<uint32_t>(dominators_->preorderOf(index), cfg_->size());
    subtrees_[block_] = {place_, !cfg_ ? 1 : dominators_->subtreeSize(index)};
    if (index != 0 && dominators_->parent(index) != kNoBlock &&
        dominators_->parent(index) > index) {
      return c_.report(Severity::Error, block.label,
                       "the block comes before one that dominates it");
    }
    checkBlock(block);
  }
  if (hasFaultyBranch_ || !cfg_) return;
  checkPhis(function);
  if (c_.isShader && merges_ == Merges::Required) checkStructure(c_, function);
}

void Walker::checkBlock(const Block& block) {
  if (m_[block.label].annotations) checkAnnotations(c_, block.label);
  // Only debug information may come before phis, or in the first block before variables.
  const Typing opener = block_ == c_.firstBlock ? Typing::Variable : Typing::Phi;
  bool isOpening = true;
  for (const Id id : block.insts) {
    guard(id, [&] {
      const Inst& inst = m_[id];
      const spec::OpSpec& spec = spec::of(inst.op);
      if (spec.typing == Typing::Phi || spec.typing == Typing::Variable) {
        require(isOpening && spec.typing == opener,
                spec.typing == Typing::Phi ? "a phi must open a block, and not the first"
                                           : "a variable must open its function's first block");
      } else if (isOpening) {
        isOpening = isNonSemantic(c_, inst);
      }
      require(spec.category != Category::Type && spec.category != Category::Constant,
              "it cannot stand in a function");
      require(spec.effect != Effect::Terminator || id == block.terminator(),
              "it must end its block");
      checkInstruction(id, inst, spec);
    });
  }
  hasFaultyBranch_ |= c_[block.terminator()].role == Role::Faulty;
  if (!block.merge) return;
  guard(block.merge, [&] {
    checkInstruction(block.merge);
    const Op other = m_.opOf(block.merge) == Op::LoopMerge ? Op::Branch : Op::Switch;
    if (!isAnyOf(m_.opOf(block.terminator()), Op::BranchConditional, other)) {
      reject("it must come before an OpBranchConditional or an Op{}", spec::nameOf(other));
    }
  });
  hasFaultyBranch_ |= c_[block.merge].role == Role::Faulty;
}

void Walker::checkPhis(const Function& function) {
  std::vector<Id> lastPhi;  // For each block, the last phi that it still owed a value.
  for (BlockIndex index = 1; index < function.blocks.size(); ++index) {
    for (const Id id : function.blocks[index].insts) {
      const Inst& inst = m_[id];
      if (inst.op != Op::Phi && !isNonSemantic(c_, inst)) break;
      if (inst.op != Op::Phi || c_[id].role != Role::Value) continue;
      lastPhi.resize(function.blocks.size());
      guard(id, [&] { checkPhi({inst}, index, lastPhi); });
    }
  }
}

void Walker::checkPhi(view::Phi phi, BlockIndex block, std::vector<Id>& lastPhi) {
  require(c_.facts(phi.inst->type).op != Op::TypeVoid, "the result cannot be void");
  const std::span<const BlockIndex> predecessors = cfg_->predecessors(block);
  if (phi.count != predecessors.size()) {
    reject("it has {} values, but {} blocks branch to its block", phi.count, predecessors.size());
  }
  for (const BlockIndex predecessor : predecessors) lastPhi[predecessor] = c_.current;
  for (uint32_t index = 0; index < phi.count; ++index) {
    const Id value = phi.value(index);
    const Definition& parent = c_[phi.predecessor(index)];
    require(parent.role == Role::Label &&
                std::exchange(lastPhi[parent.block - c_.firstBlock], Id{}) == c_.current,
            "it must name each block that branches to its block, once");
    const Definition& definition = c_[value];
    if (definition.role == Role::Faulty) throw UsesFaulty{};
    c_.needSameType(c_.typeOf(value).id, phi.inst->type, "an incoming value");
    if (definition.block != 0) {
      checkAvailable(definition, parent.block);
    } else if (StaticUses::leadsToVariables(m_.opOf(value))) {
      c_.uses.addValue(value);
    }
  }
}

}  // namespace
}  // namespace spirula::verifier

namespace spirula {

bool verify(const Module& m, const GlobalOrder& globals, const Target& target,
            Diagnostics& diagnostics, Merges merges) {
  verifier::Context context(m, globals, target, diagnostics);
  verifier::Walker(context, merges).run();
  return context.isWellTyped;
}

}  // namespace spirula
