#include "passes/link/copier.h"

#include "ir/annotations.h"
#include "ir/types.h"
#include "support/limits.h"

namespace spirula {

Id Copier::copyAfresh(Id id) {
  const Inst& inst = source_[id];
  const bool isSymbol = inst.op == Op::Function || isVariableOp(inst.op);
  const Id made = isSymbol ? copySymbol(id, use_ ? use_ : inst.loc) : copyDeclaration(id);
  return copies_[id] = made;
}

Id Copier::adopt(Id symbol) { return target_.reserve(copy(source_.typeOf(symbol))); }

size_t Copier::pushOperands(const Inst& inst) {
  const size_t start = operands_.size();
  operands_.insert(operands_.end(), inst.data, inst.data + inst.size);
  source_.forEachIdPosition(inst, [&](size_t index) {
    const Id made = copy(inst.id(index));
    operands_[start + index] = made;
  });
  return start;
}

Id Copier::copyDeclaration(Id id) {
  const Inst& inst = source_[id];
  if (inst.op == Op::Constant && !inst.annotations) {
    return target_.intern(inst.op, copy(inst.type), inst.operands());
  }
  // Pre-legal pointers are untyped, but for those of MLIR's `!spirv` types.
  if (++depth_ > 4 * limits::kTypeDepth)
    fail(copyLoc(inst.loc), "a recursive type cannot be linked");
  const Id type = copy(inst.type), annotations = copyAnnotations(inst.annotations);
  const size_t start = pushOperands(inst);
  --depth_;
  const Operands operands = operandsFrom(start);
  Id made;
  if (isUniqued(id)) {
    made = target_.intern(inst.op, type, operands, annotations);
  } else {
    made = target_.create(inst.op, type, operands, copyLoc(inst.loc));
    target_[made].annotations = annotations;
  }
  operands_.resize(start);
  return made;
}

Id Copier::copyAnnotations(Id list) {
  const size_t bottom = notes_.size();
  for (; list && !copies_.get(list); list = source_[list].annotations) notes_.push_back(list);
  Id made = copies_.get(list);
  while (notes_.size() > bottom) {
    const Id id = notes_.back();
    notes_.pop_back();
    const Inst& inst = source_[id];
    const size_t start = operands_.size();
    const Operands operands =
        inst.idBits == 0 ? Operands(inst.operands()) : operandsFrom(pushOperands(inst));
    made = prependAnnotation(target_, made, inst.op, operands, copyLoc(inst.loc));
    copies_[id] = made;
    operands_.resize(start);
  }
  return made;
}

void Copier::fill(Id id) {
  const Inst& inst = source_[id];
  use_ = inst.loc;
  const Id made = copies_.get(id), type = copy(inst.type);
  const size_t start = pushOperands(inst);
  target_.define(made, inst.op, type, operandsFrom(start));
  operands_.resize(start);
  target_[made].loc = copyLoc(inst.loc);
  copyNotes(inst, target_[made]);
  use_ = {};
}

void Copier::copyNotes(const Inst& inst, Inst& made) {
  if (inst.annotations) made.annotations = copyAnnotations(inst.annotations);
  if (inst.line) made.line = copy(inst.line);
}

// Needs: the function's values and labels that it uses have their ids.
Id Copier::copyLocal(Id id) {
  const Inst& inst = source_[id];
  // The first of each opcode has to make itself known to the module.
  if (inst.op == Op::Phi || !target_.mayHave(inst.op)) [[unlikely]] {
    unfilled_.push_back(id);
    return copies_[id] = target_.reserve();
  }
  use_ = inst.loc;
  const Id madeId = target_.createLike(inst, copy(inst.type), copyLoc(inst.loc));
  Inst& made = target_[madeId];
  copyFew(inst.operands(), made.data);
  source_.forEachIdPosition(inst, [&](size_t index) { made.set(index, copy(inst.id(index))); });
  copyNotes(inst, made);
  return copies_[id] = madeId;
}

void Copier::finishVariable(Id variable) {
  target_.globals.push_back(copy(variable));
  fill(variable);
}

void Copier::finishFunction(const Function& function) {
  const Id id = copy(function.id);
  fill(function.id);
  Function& made = target_.functions.emplace_back(function);
  made.id = id;
  for (Id& param : made.params) param = copyLocal(param);
  for (Id& variable : made.variables) variable = copyLocal(variable);
  // Only labels, and the values of phis, are used before they are defined.
  for (Block& block : made.blocks) block.label = copyLocal(block.label);
  for (Block& block : made.blocks) {
    for (Id& inst : block.insts) inst = copyLocal(inst);
    if (block.merge) block.merge = copyLocal(block.merge);
    block.loopHint = copy(block.loopHint);
  }
  for (const Id local : unfilled_) fill(local);
  unfilled_.clear();
  use_ = {};
}

}  // namespace spirula
