#include "passes/link/copier.h"

#include <algorithm>

#include "ir/annotations.h"
#include "ir/types.h"
#include "support/limits.h"

namespace spirula {

void Copier::restart(Module& target) {
  target_ = &target;
  for (const Id id : copied_) copies_[id] = {};
  copied_.clear();
}

Id Copier::note(Id original, Id made) {
  copied_.push_back(original);
  return copies_[original] = made;
}

Id Copier::copyAfresh(Id id) {
  const Inst& inst = source_[id];
  const bool isSymbol = inst.op == Op::Function || isVariableOp(inst.op);
  return note(id, isSymbol ? copySymbol(id, use_ ? use_ : inst.loc) : copyDeclaration(id));
}

Id Copier::adopt(Id symbol) { return target_->reserve(copy(source_.typeOf(symbol))); }

size_t Copier::pushOperands(const Inst& inst) {
  const size_t start = operands_.size();
  for (const Operand operand : inst.operands()) operands_.push_back(operand);
  source_.forEachIdPosition(inst, [&](size_t index) {
    const Id made = copy(inst.id(index));
    operands_[start + index] = made;
  });
  return start;
}

Id Copier::copyDeclaration(Id id) {
  const Inst& inst = source_[id];
  // Pre-legal pointers are untyped, but for those of MLIR's `!spirv` types.
  if (++depth_ > 4 * limits::kTypeDepth)
    fail(copyLoc(inst.loc), "a recursive type cannot be linked");
  const Id type = copy(inst.type), annotations = copyAnnotations(inst.annotations);
  const size_t start = pushOperands(inst);
  --depth_;
  const Operands operands = std::span(operands_).subspan(start);
  Id made;
  if (isUniqued(id)) {
    made = target_->intern(inst.op, type, operands, annotations);
  } else {
    made = target_->create(inst.op, type, operands, copyLoc(inst.loc));
    (*target_)[made].annotations = annotations;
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
    const size_t start = pushOperands(inst);
    made = note(id, prependAnnotation(*target_, made, inst.op, std::span(operands_).subspan(start),
                                      copyLoc(inst.loc)));
    operands_.resize(start);
  }
  return made;
}

// It has no operands yet. The first of each opcode has to make itself known to the module.
Id Copier::startLocal(Id id) {
  const Inst& inst = source_[id];
  locals_.push_back(id);
  return copies_[id] =
             target_->mayHave(inst.op) ? target_->createLike(inst, {}, {}) : target_->reserve();
}

void Copier::fill(Id id) {
  const Inst& inst = source_[id];
  const Id madeId = copies_.get(id);
  Inst& made = (*target_)[madeId];
  use_ = inst.loc;
  made.loc = copyLoc(inst.loc);
  made.type = copy(inst.type);
  if (made.op == inst.op) {
    copyFew(inst.operands(), made.data);
    source_.forEachIdPosition(inst, [&](size_t index) { made.set(index, copy(inst.id(index))); });
  } else {
    const size_t start = pushOperands(inst);
    target_->define(madeId, inst.op, made.type, std::span(operands_).subspan(start));
    operands_.resize(start);
  }
  if (inst.annotations) made.annotations = copyAnnotations(inst.annotations);
  if (inst.line) made.line = copy(inst.line);
  use_ = {};
}

void Copier::finishVariable(Id variable) {
  target_->globals.push_back(copy(variable));
  fill(variable);
}

void Copier::finishFunction(const Function& function) {
  const Id id = copy(function.id);
  fill(function.id);
  Function& made = target_->functions.emplace_back(function);
  made.id = id;
  // All ids come first, since branches and phis refer forward.
  locals_.clear();
  for (Id& param : made.params) param = startLocal(param);
  for (Id& variable : made.variables) variable = startLocal(variable);
  for (Block& block : made.blocks) {
    block.label = startLocal(block.label);
    for (Id& inst : block.insts) inst = startLocal(inst);
    if (block.merge) block.merge = startLocal(block.merge);
    block.loopHint = copy(block.loopHint);
  }
  for (const Id local : locals_) fill(local);
}

}  // namespace spirula
