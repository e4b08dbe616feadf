#include "verify/ir_rules.h"

#include <algorithm>

#include "analysis/dominators.h"
#include "ir/global_order.h"
#include "ir/operand_walk.h"
#include "ir/rewriter.h"
#include "ir/views.h"

namespace spirula {
namespace {

void require(bool holds, const Inst& inst, std::string_view problem) {
  if (!holds) fail(inst.loc, "Op{} {}", spec::nameOf(inst.op), problem);
}

bool isModuleLevel(const Inst& inst) {
  if (isVariableOp(inst.op)) return view::Variable{inst}.storage != StorageClass::Function;
  const Category category = spec::of(inst.op).category;
  // Vendors' declarations, such as inline assembly, are among the miscellaneous.
  return category == Category::Type || category == Category::Constant ||
         (category == Category::Miscellaneous && inst.op != Op::Nop) || inst.op == Op::String ||
         inst.op == Op::ExtInstImport;
}

void checkWords(const Module& m, const Inst& inst) {
  const std::string_view problem = walkOperands(m, inst.op, inst.operands(), [](const auto&) {});
  if (!problem.empty()) fail(inst.loc, "in this Op{}, {}", spec::nameOf(inst.op), problem);
  require(spec::of(inst.op).hasType ? isTypeOp(m.opOf(inst.type)) : !inst.type, inst,
          "has a result type that is no type");
}

bool isScalar(const Module& m, Id type) { return !isVector(m, type) && bitWidth(m, type) != 0; }

bool isSoundType(const Module& m, Id type) {
  const Inst& inst = m[type];
  const auto isType = [&](Operand part) { return isTypeOp(m.opOf(part.id())); };
  switch (inst.op) {
  case Op::TypeInt: return bitWidth(m, type) >= 2;
  case Op::TypeFloat: return std::has_single_bit(bitWidth(m, type)) && bitWidth(m, type) - 8 <= 56;
  case Op::TypeVector: return isScalar(m, scalarOf(m, type)) && laneCount(m, type) != 0;
  case Op::TypeArray:
    return isType(partType(m, type)) && isInt(m, m.typeOf(view::ArrayType{inst}.length));
  case Op::TypeRuntimeArray: return isType(partType(m, type));
  case Op::TypePointer: return isType(pointeeOf(m, type));
  case Op::TypeStruct:
  case Op::TypeFunction: return std::ranges::all_of(inst.operands(), isType);
  default: return true;
  }
}

bool isSoundVariable(const Module& m, Id variable) {
  const Id type = m.typeOf(variable);
  const Id data = isPointer(m, type) ? dataTypeOf(m, variable) : Id{};
  return isPointer(m, type) && storageOf(m, type) == view::Variable{m[variable]}.storage &&
         (!data || isTypeOp(m.opOf(data)));
}

bool hasItsParts(const Module& m, const Inst& constant) {
  if (partCount(m, constant.type).value_or(constant.size) != constant.size) return false;
  for (uint32_t index = 0; index < constant.size; ++index) {
    if (m.typeOf(constant.id(index)) != partType(m, constant.type, index)) return false;
  }
  return true;
}

class Checker {
 public:
  explicit Checker(const Module& m) : m_(m), homes_(m.bound()) {}

  void run() {
    for (const Function& function : m_.functions) homes_[function.id] = {kModuleLevel, 0};
    for (const auto* list : {&m_.globals, &m_.trailer}) {
      for (const Id id : *list) homes_[id] = {kModuleLevel, 0};
    }
    for (const Id id : orderGlobalsWithHints(m_).insts) checkDeclaration(id);
    for (const Id id : m_.entryPoints)
      checkNamesFunction(m_[id], view::EntryPoint{m_[id]}.function);
    for (const Id id : m_.executionModes) checkNamesFunction(m_[id], view::Mode{m_[id]}.function);
    for (const Function& function : m_.functions) checkSignature(function);
    for (const Function& function : m_.functions) {
      ++functionNumber_;
      if (!function.blocks.empty()) checkBody(function);
    }
  }

 private:
  // Where a value is defined, once the walk has passed it.
  struct Home {
    uint32_t function = 0;
    BlockIndex block = 0;
  };
  static constexpr uint32_t kModuleLevel = 1;

  // Whatever is used and stands in no function counts as one.
  void checkDeclaration(Id id) {
    const Inst& inst = m_[id];
    const bool isListed = homes_[id].function == kModuleLevel;
    require(isListed || (isModuleLevel(inst) && !isVariableOp(inst.op)), inst,
            "is used, but stands nowhere");
    homes_[id] = {kModuleLevel, 0};
    checkWords(m_, inst);
    require(isSoundType(m_, id), inst, "has a part or a size that no type can have");
    if (isVariableOp(inst.op)) require(isSoundVariable(m_, id), inst, "has the wrong type");
    if (inst.op == Op::ConstantComposite)
      require(hasItsParts(m_, inst), inst, "has the wrong parts");
    if (inst.op == Op::Constant) {
      require(isScalar(m_, inst.type) && inst.size == ceilDiv(bitWidth(m_, inst.type), 32), inst,
              "has the wrong number of words");
    }
  }

  void checkNamesFunction(const Inst& inst, Id function) const {
    require(m_.opOf(function) == Op::Function, inst, "names no function");
  }

  void checkSignature(const Function& function) const {
    const Inst& inst = m_[function.id];
    checkWords(m_, inst);
    const Inst& type = m_[view::Function{inst}.type];
    require(type.op == Op::TypeFunction && view::FunctionType{type}.result == inst.type &&
                std::ranges::equal(view::FunctionType{type}.params, function.params, {},
                                   &Operand::id, [&](Id param) { return m_.typeOf(param); }),
            inst, "does not agree with its type");
  }

  void checkBody(const Function& function) {
    for (const Id param : function.params) place(param, 0);
    for (const Id variable : function.variables) {
      place(variable, 0);
      require(isVariableOp(m_.opOf(variable)) && isSoundVariable(m_, variable), m_[variable],
              "has the wrong type");
    }
    for (const Block& block : function.blocks) checkShape(block);
    const Cfg cfg(m_, function);
    const Dominators dominators(cfg);
    function_ = &function;
    cfg_ = &cfg;
    dominators_ = &dominators;
    checkGraph();
    for (BlockIndex index = 0; index < cfg.size(); ++index) checkInstructions(index);
    for (BlockIndex index = 0; index < cfg.size(); ++index) {
      for (const Id id : function.blocks[index].insts) {
        if (m_.opOf(id) == Op::Phi) checkPhi(m_[id], index);
      }
    }
  }

  void place(Id id, BlockIndex block) {
    require(homes_[id].function == 0, m_[id], "stands in two places");
    homes_[id] = {functionNumber_, block};
  }

  void checkShape(const Block& block) const {
    require(!block.insts.empty(), m_[block.label], "opens an empty block");
    bool isPastPhis = false;
    for (const Id id : block.insts) {
      const Inst& inst = m_[id];
      checkWords(m_, inst);
      require(isTerminator(inst.op) || id != block.terminator(), inst,
              "ends a block, and is no terminator");
      require(!isTerminator(inst.op) || id == block.terminator(), inst, "is not last in its block");
      require(inst.op != Op::Phi || !isPastPhis, inst, "follows other instructions");
      require(!isTypeOp(inst.op) && !isConstantOp(inst.op) && inst.op != Op::Label &&
                  inst.op != Op::Function && inst.op != Op::FunctionParameter,
              inst, "cannot stand in a block");
      isPastPhis |= inst.op != Op::Phi;
    }
  }

  void checkGraph() const {
    const std::vector<Block>& blocks = function_->blocks;
    const bool hasMerges =
        std::ranges::any_of(blocks, [](auto& block) { return bool(block.merge); });
    require(cfg_->predecessors(0).empty(), m_[blocks[0].label],
            "opens a function, and is branched to");
    for (BlockIndex index = 0; index < cfg_->size(); ++index) {
      const Inst &label = m_[blocks[index].label], &terminator = m_[blocks[index].terminator()];
      forEachTarget(terminator, [&](Operand target) {
        require(cfg_->indexOf(target.id()) != kNoBlock, terminator,
                "names no block of its function");
      });
      require(cfg_->isReachable(index) || hasMerges, label, "opens a block that is never reached");
      const BlockIndex parent = dominators_->parent(index);
      require(parent == kNoBlock || parent < index, label, "comes before its dominator");
    }
  }

  void checkUse(const Inst& user, Id value, BlockIndex block) const {
    const Home home = homes_.get(value);
    const bool isLocal = home.function == functionNumber_ &&
                         (!cfg_->isReachable(block) || dominators_->dominates(home.block, block));
    const bool isTarget = isTerminator(user.op) && cfg_->indexOf(value) != kNoBlock;
    require(isLocal || isTarget || home.function == kModuleLevel, user,
            "uses a value that does not dominate it");
  }

  void checkInstructions(BlockIndex block) {
    for (const Id id : function_->blocks[block].insts) {
      const Inst& inst = m_[id];
      if (inst.op != Op::Phi) m_.forEachId(inst, [&](Id used) { checkUse(inst, used, block); });
      place(id, block);
      require(hasSoundTypes(m_, *function_, inst), inst,
              "has operands or a result of the wrong type");
    }
  }

  void checkPhi(const Inst& inst, BlockIndex block) const {
    const view::Phi phi{inst};
    std::vector<BlockIndex> sources;
    for (uint32_t index = 0; index < phi.count; ++index) {
      const BlockIndex source = sources.emplace_back(cfg_->indexOf(phi.predecessor(index)));
      require(source != kNoBlock, inst, "names no block of its function");
      checkUse(inst, phi.value(index), source);
    }
    std::ranges::sort(sources);
    require(std::ranges::equal(sources, cfg_->predecessors(block)), inst,
            "does not match its block's predecessors");
  }

  const Module& m_;
  IdMap<Home> homes_;
  uint32_t functionNumber_ = kModuleLevel;
  const Function* function_ = nullptr;
  const Cfg* cfg_ = nullptr;
  const Dominators* dominators_ = nullptr;
};

}  // namespace

void checkIrRules(const Module& m) { Checker(m).run(); }

}  // namespace spirula
