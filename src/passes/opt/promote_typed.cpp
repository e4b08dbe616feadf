#include <algorithm>

#include "analysis/effects.h"
#include "analysis/memory_effects.h"
#include "ir/views.h"
#include "passes/opt/optimize_spirv_debug.h"
#include "passes/opt/promote.h"
#include "passes/opt/ssa.h"

namespace spirula::opt {
namespace {

// Drivers keep larger ones in memory, and copy them at each OpCompositeInsert.
constexpr uint64_t kMaxScalars = 64;
// Each call that was inlined with a variable may declare it again, and each store is told to all.
constexpr size_t kMaxDeclarations = 8;

// More than `kMaxScalars` for a type that a phi cannot have.
uint64_t countScalars(const Module& m, Id type) {
  const Op op = m.opOf(type);
  if (op == Op::TypeBool || op == Op::TypeInt || op == Op::TypeFloat) return 1;
  const uint64_t count = partCount(m, type).value_or(kMaxScalars + 1);
  if (count == 0 || count > kMaxScalars) return kMaxScalars + 1;
  if (op != Op::TypeStruct)
    return std::min(count * countScalars(m, partType(m, type)), kMaxScalars + 1);
  uint64_t total = 0;
  for (uint64_t index = 0; index < count && total <= kMaxScalars; ++index) {
    total += countScalars(m, partType(m, type, index));
  }
  return total;
}

class TypedPromoter {
 public:
  TypedPromoter(Module& m, Function& function, DebugInfo* debug)
      : m_(m), function_(function), debug_(debug), b_(m) {}

  void run(Replacements& replacements, Ids privates) {
    for (const Id id : function_.variables) addCandidate(id);
    for (const Id id : privates) addCandidate(id);
    if (variables_.empty()) return;
    findAccesses();
    dropUnreadStores();
    if (std::ranges::all_of(variables_, &Variable::staysInMemory)) return;

    b_.enter(function_);
    SsaBuilder ssa(b_, replacements);
    for (Variable& variable : variables_) {
      if (variable.staysInMemory) continue;
      variable.slot = ssa.addSlot(dataTypeOf(m_, variable.id));
      if (const Id initializer = initializerOf(m_, variable.id))
        ssa.write(variable.slot, initializer);
    }
    for (const auto [id, block] : accesses_) {
      const Inst& inst = m_[id];
      const Id pointer = inst.op == Op::ExtInst ? declaredBy(inst) : view::Access{inst}.pointer;
      const Variable* variable = promoted(pointer);
      if (!variable) continue;
      if (inst.op != Op::Store || pointer != variable->id) ssa.noteRead(variable->slot, block);
      if (inst.op == Op::Store) ssa.noteWrite(variable->slot, block);
    }
    for (Variable& variable : variables_) {
      if (!variable.staysInMemory && !ssa.admitUpTo(variable.slot + 1))
        variable.staysInMemory = true;
    }
    ssa.rewrite([&](Id inst) { return rewrite(ssa, inst); });
  }

 private:
  struct Variable {
    Id id;
    bool staysInMemory = false;
    bool mayBeRead = false;
    SsaBuilder::Slot slot = 0;
    std::vector<Id> declarations{};  // The DebugDeclares that the rewrite has passed.
  };
  struct Access {
    Id inst;
    BlockIndex block;
  };

  Variable* variableOf(Id pointer) {
    const uint32_t* index = roots_.find(pointer);
    return index ? &variables_[*index] : nullptr;
  }
  Variable* promoted(Id pointer) {
    Variable* variable = variableOf(pointer);
    return variable && !variable->staysInMemory ? variable : nullptr;
  }
  Id declaredBy(const Inst& inst) const { return debug_ ? debug_->declaredBy(inst) : Id{}; }

  void addCandidate(Id id) {
    if (m_.opOf(id) != Op::Variable || hasBindingDecoration(m_, m_[id])) return;
    roots_[id] = static_cast<uint32_t>(variables_.size());
    variables_.push_back({id, countScalars(m_, dataTypeOf(m_, id)) > kMaxScalars});
  }

  bool hasConstantPath(const view::AccessChain& chain) const {
    Id type = pointeeOf(m_, m_.typeOf(chain.base));
    for (const Operand operand : chain.indices) {
      const auto index = constantBits(m_, operand.id());
      if (!index || *index >= partCount(m_, type).value_or(0)) return false;
      type = partType(m_, type, *index);
    }
    return !chain.indices.empty();
  }

  void pinOperands(const Inst& inst, Id except = {}) {
    m_.forEachId(inst, [&](Id operand) {
      Variable* variable = operand == except ? nullptr : variableOf(operand);
      if (variable) variable->staysInMemory = variable->mayBeRead = true;
    });
  }

  void findAccesses() {
    std::vector<Id> phis;
    for (BlockIndex index = 0; index < function_.blocks.size(); ++index) {
      for (const Id id : function_.blocks[index].insts) {
        const Inst& inst = m_[id];
        if (computesNumber(inst.op)) continue;
        const bool isChain = inst.op == Op::AccessChain || inst.op == Op::InBoundsAccessChain;
        if (inst.op == Op::Phi) {
          if (isPointer(m_, inst.type)) phis.push_back(id);
        } else if (hasBindingDecoration(m_, inst)) {
          pinOperands(inst);
        } else if ((inst.op == Op::Load || inst.op == Op::Store) && isPlainAccess(inst)) {
          const Id pointer = view::Access{inst}.pointer;
          pinOperands(inst, pointer);
          if (Variable* variable = variableOf(pointer)) {
            variable->mayBeRead |= inst.op == Op::Load;
            accesses_.push_back({id, index});
          }
        } else if (isChain && variableOf(view::AccessChain{inst}.base)) {
          const uint32_t root = roots_.get(view::AccessChain{inst}.base);
          roots_[id] = root;
          if (!variables_[root].staysInMemory && !hasConstantPath({inst}))
            variables_[root].staysInMemory = true;
        } else if (debug_ && debug_->describesVariable(inst)) {
          if (m_.opOf(declaredBy(inst)) == Op::Variable) accesses_.push_back({id, index});
        } else {
          pinOperands(inst);
        }
      }
    }
    for (const Id phi : phis) pinOperands(m_[phi]);
  }

  void dropUnreadStores() {
    const auto isUnread = [](const Variable& each) {
      return each.staysInMemory && !each.mayBeRead;
    };
    if (std::ranges::none_of(variables_, isUnread)) return;
    for (Block& block : function_.blocks) {
      std::erase_if(block.insts, [&](Id id) {
        const Variable* variable =
            m_.opOf(id) == Op::Store ? variableOf(view::Store{m_[id]}.pointer) : nullptr;
        return variable && isUnread(*variable);
      });
    }
  }

  void describe(Id declaration, Id value) {
    if (const Id note = debug_->valueFor(m_[declaration], value))
      m_[b_.append(note)].line = b_.line;
  }

  void appendPath(Id pointer, std::vector<Operand>& operands) const {
    if (m_.opOf(pointer) == Op::Variable) return;
    const view::AccessChain chain{m_[pointer]};
    appendPath(chain.base, operands);
    for (const Operand index : chain.indices) {
      operands.emplace_back(static_cast<uint32_t>(constantBits(m_, index.id()).value_or(0)));
    }
  }

  Id rewrite(SsaBuilder& ssa, Id id) {
    const Inst& inst = m_[id];
    if (const Id declared = declaredBy(inst); promoted(declared)) {
      Variable& variable = *promoted(declared);
      if (declared != variable.id || variable.declarations.size() == kMaxDeclarations) return {};
      variable.declarations.push_back(id);
      const Id value = ssa.read(variable.slot);
      if (m_.opOf(value) != Op::Undef) describe(id, value);
      return {};
    }
    if (inst.op != Op::Load && inst.op != Op::Store) return id;
    const Id pointer = view::Access{inst}.pointer;
    const Variable* variable = promoted(pointer);
    if (!variable) return id;
    const SsaBuilder::Slot slot = variable->slot;
    const bool isWhole = pointer == variable->id;
    if (inst.op == Op::Load) {
      if (isWhole) return ssa.read(slot);
      operands_ = {ssa.read(slot)};
      appendPath(pointer, operands_);
      return b_.emit(Op::CompositeExtract, inst.type, operands_);
    }
    Id value = view::Store{inst}.value;
    if (!isWhole) {
      operands_ = {value, ssa.read(slot)};
      appendPath(pointer, operands_);
      value = b_.emit(Op::CompositeInsert, ssa.typeOf(slot), operands_);
    }
    ssa.write(slot, value);
    for (const Id declaration : variable->declarations) describe(declaration, value);
    return {};
  }

  Module& m_;
  Function& function_;
  DebugInfo* debug_;
  Builder b_;
  std::vector<Variable> variables_;
  IdHashMap<uint32_t> roots_;  // By pointer: its index in `variables_`.
  std::vector<Access> accesses_;
  std::vector<Operand> operands_;
};

}  // namespace

void promoteTypedIn(Module& m, Function& function, Replacements& replacements, Ids privates,
                    DebugInfo* debug) {
  TypedPromoter(m, function, debug).run(replacements, privates);
}

void promoteTyped(Module& m, const PassContext&) {
  Replacements replacements;
  for (Function& function : m.functions) promoteTypedIn(m, function, replacements);
}

}  // namespace spirula::opt
