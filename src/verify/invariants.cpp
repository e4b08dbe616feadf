#include "verify/invariants.h"

#include <algorithm>

#include "analysis/dominators.h"
#include "ir/rewriter.h"

namespace spirula {
namespace {

bool isModuleLevel(const Inst& inst) {
  if (isVariableOp(inst.op)) return inst.as<StorageClass>(0) != StorageClass::Function;
  const Category category = spec::of(inst.op).category;
  // Vendors' declarations, such as inline assembly, are among the miscellaneous.
  return category == Category::Type || category == Category::Constant ||
         category == Category::Miscellaneous || inst.op == Op::Function || inst.op == Op::String ||
         inst.op == Op::ExtInstImport;
}

// Whether both operands have the result's type.
bool isUniform(Op op) {
  return (op >= Op::IAdd && op <= Op::FMod) || (op >= Op::BitwiseOr && op <= Op::BitwiseAnd) ||
         (op >= Op::LogicalEqual && op <= Op::LogicalAnd);
}

class FunctionCheck {
 public:
  FunctionCheck(const Module& m, const Function& function, std::string_view pass)
      : m_(m), function_(function), pass_(pass), cfg_(m, function), dominators_(cfg_) {}

  void run() {
    for (const Id param : function_.params) homes_[param] = 0;
    for (const Id variable : function_.variables) homes_[variable] = 0;
    for (BlockIndex index = 0; index < cfg_.size(); ++index) checkBlock(index);
    for (BlockIndex index = 0; index < cfg_.size(); ++index) {
      for (const Id id : function_.blocks[index].insts) {
        if (m_.opOf(id) == Op::Phi) checkPhi(m_[id], index);
      }
    }
  }

 private:
  void require(bool holds, const Inst& inst, std::string_view problem) const {
    if (!holds)
      fail(inst.loc, "internal error after {}: Op{} {}", pass_, spec::nameOf(inst.op), problem);
  }

  void checkUse(const Inst& user, Id value, BlockIndex block) const {
    const BlockIndex* home = homes_.find(value);
    const bool isAvailable = home ? !cfg_.isReachable(block) || dominators_.dominates(*home, block)
                                  : isModuleLevel(m_[value]) || cfg_.indexOf(value) != kNoBlock;
    require(isAvailable, user, "uses a value that does not dominate it");
  }

  void checkBlock(BlockIndex index) {
    const Block& block = function_.blocks[index];
    require(!block.insts.empty(), m_[block.label], "opens an empty block");
    bool isPastPhis = false;
    for (const Id id : block.insts) {
      const Inst& inst = m_[id];
      require(isTerminator(inst.op) == (id == block.terminator()), inst, "is out of place");
      require(inst.op != Op::Phi || !isPastPhis, inst, "follows other instructions");
      isPastPhis |= inst.op != Op::Phi;
      if (isPastPhis) m_.forEachId(inst, [&](Id used) { checkUse(inst, used, index); });
      require(!homes_.contains(id), inst, "stands in two places");
      homes_[id] = index;
      require(hasAgreeingTypes(inst), inst, "has operands of the wrong type");
    }
  }

  // Once a shader's arguments are buffers, and until its pointers are resolved, a choice between
  // pointers may name another storage class than they do.
  bool canBeChosenAs(Id value, Id type) const {
    const Id own = m_.typeOf(value);
    return own == type || (isUntypedPointer(m_, own) && isUntypedPointer(m_, type));
  }

  bool hasAgreeingTypes(const Inst& inst) const {
    const auto typeAt = [&](size_t index) { return m_.typeOf(inst.id(index)); };
    if (isUniform(inst.op)) return typeAt(0) == inst.type && typeAt(1) == inst.type;
    if (inst.op == Op::Select) {
      return canBeChosenAs(inst.id(1), inst.type) && canBeChosenAs(inst.id(2), inst.type);
    }
    if (inst.op == Op::ReturnValue) return typeAt(0) == m_.typeOf(function_.id);
    if (inst.op != Op::FunctionCall) return true;
    const Inst& signature = m_[m_[inst.id(0)].id(1)];
    return inst.type == signature.id(0) &&
           std::ranges::equal(inst.operands(1), signature.operands(1), {},
                              [&](Operand argument) { return Operand(m_.typeOf(argument.id())); });
  }

  void checkPhi(const Inst& phi, BlockIndex block) const {
    std::vector<BlockIndex> sources;
    for (uint32_t index = 0; index + 1 < phi.size; index += 2) {
      const BlockIndex source = sources.emplace_back(cfg_.indexOf(phi.id(index + 1)));
      require(source != kNoBlock, phi, "names a block that is gone");
      require(canBeChosenAs(phi.id(index), phi.type), phi, "has operands of the wrong type");
      checkUse(phi, phi.id(index), source);
    }
    std::ranges::sort(sources);
    require(std::ranges::equal(sources, cfg_.predecessors(block)), phi,
            "does not match its predecessors");
  }

  const Module& m_;
  const Function& function_;
  std::string_view pass_;
  Cfg cfg_;
  Dominators dominators_;
  IdHashMap<BlockIndex> homes_;  // Of the values seen so far.
};

}  // namespace

void checkInvariants(const Module& m, std::string_view pass) {
  for (const Function& function : m.functions) FunctionCheck(m, function, pass).run();
}

}  // namespace spirula
