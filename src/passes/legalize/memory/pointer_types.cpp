#include "passes/legalize/memory/pointer_types.h"

#include "ir/constants.h"
#include "ir/types.h"
#include "ir/views.h"

namespace spirula::legalize {

Id PointerTypeMap::compute(Id type) {
  const Inst& inst = m_[type];
  Id result = type;
  if (inst.op == Op::TypeUntypedPointerKHR) {
    result = standIn_(type);
  } else if (isAggregate(m_, type) || inst.op == Op::TypePointer || inst.op == Op::TypeFunction) {
    mapped_[type] = type;  // Ends the walk round a recursive struct.
    std::vector<Operand> operands(inst.operands().begin(), inst.operands().end());
    const size_t first = inst.op == Op::TypePointer ? 1 : 0;
    const size_t last = isArray(m_, type) ? 1 : operands.size();
    bool changed = false;
    for (size_t index = first; index < last; ++index) {
      operands[index] = map(inst.id(index));
      changed |= operands[index].id() != inst.id(index);
    }
    if (changed) result = m_.intern(inst.op, {}, operands, inst.annotations);
  }
  mapped_[type] = result;
  return result;
}

Id PointerTypeMap::mapConstant(Id constant, const std::function<Id(Id)>& mapLeaf) {
  const Inst& inst = m_[constant];
  if (inst.op == Op::ConstantNull) return nullConstant(m_, map(inst.type));
  if (inst.op == Op::Undef) return undefValue(m_, map(inst.type));
  const bool isComposite = inst.op == Op::SpecConstantComposite ||
                           (inst.op == Op::ConstantComposite && changes(inst.type));
  if (!isComposite && inst.op != Op::SpecConstantOp && !isPointer(m_, inst.type)) return constant;
  if (const Id known = constants_.get(constant)) return known;

  Id result = constant;
  if (isComposite) {
    std::vector<Id> parts;
    bool changed = changes(inst.type);
    for (const Operand part : inst.operands()) {
      parts.push_back(mapConstant(part.id(), mapLeaf));
      changed |= parts.back() != part.id();
    }
    if (changed) result = compositeConstant(m_, map(inst.type), parts);
  } else {
    result = mapLeaf(constant);
  }
  constants_[constant] = result;
  return result;
}

bool isGlobalValue(const Module& m, Id value) {
  const Inst& inst = m[value];
  if (isVariableOp(inst.op)) return view::Variable{inst}.storage != StorageClass::Function;
  return inst.op == Op::Undef || isConstantOp(inst.op);
}

}  // namespace spirula::legalize
