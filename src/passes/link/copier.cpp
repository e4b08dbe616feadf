#include "passes/link/copier.h"

#include "ir/rewriter.h"
#include "support/limits.h"

namespace spirula::linking {

Copier::Copier(const Module& source, uint32_t object, Module& target, Origins& origins,
               Resolve resolve)
    : source_(source),
      object_(object),
      target_(target),
      origins_(origins),
      resolve_(std::move(resolve)),
      functions_(indexFunctions(source)),
      copies_(source.bound()) {}

Id Copier::copy(Id id) {
  if (const Id known = copies_.get(id); known || !id) return known;
  const Op op = source_.opOf(id);
  const bool isSymbol = op == Op::Function || isVariableOp(op);
  const Id made = isSymbol ? resolve_(id, locOf(user_ ? user_ : id)) : copyDeclaration(id);
  return copies_[id] = made;
}

Id Copier::adopt(Id symbol) { return target_.reserve(copy(source_.typeOf(symbol))); }

std::vector<Operand> Copier::copyOperands(const Inst& inst) {
  std::vector<Operand> operands(inst.data, inst.data + inst.size);
  source_.forEachIdPosition(inst, [&](size_t index) { operands[index] = copy(inst.id(index)); });
  return operands;
}

// Types of one form become one type, so that the objects' signatures can be compared.
Id Copier::copyDeclaration(Id id) {
  const Inst& inst = source_[id];
  // Pre-legal pointers are untyped, but for those of MLIR's `!spirv` types.
  if (++depth_ > 4 * limits::kTypeDepth) fail(locOf(id), "a recursive type cannot be linked");
  const Id type = copy(inst.type);
  const std::vector<Operand> operands = copyOperands(inst);
  const Id annotations = copyAnnotations(inst.annotations);
  --depth_;
  if (isTypeOp(inst.op) || source_.isInterned(id))
    return target_.intern(inst.op, type, operands, annotations);
  const Id made = target_.create(inst.op, type, operands, locOf(id));
  target_[made].annotations = annotations;
  return made;
}

Id Copier::copyAnnotations(Id list) {
  std::vector<Id> fresh;
  for (; list && !copies_.get(list); list = source_[list].annotations) fresh.push_back(list);
  Id copied = copies_.get(list);
  for (; !fresh.empty(); fresh.pop_back()) {
    const Id note = fresh.back();
    const std::vector<Operand> operands = copyOperands(source_[note]);
    copied = prependAnnotation(target_, copied, source_.opOf(note), operands, locOf(note));
    copies_[note] = copied;
  }
  return copied;
}

void Copier::fill(Id id) {
  user_ = id;
  const Inst& inst = source_[id];
  const Id made = copies_.get(id);
  target_[made].loc = locOf(id);
  const Id type = copy(inst.type);
  target_.define(made, inst.op, type, copyOperands(inst));
  target_[made].annotations = copyAnnotations(inst.annotations);
  target_[made].line = copy(inst.line);
  user_ = {};
}

void Copier::finish(Id symbol) {
  fill(symbol);
  if (const Function* function = functions_.get(symbol)) return copyBody(*function);
  target_.globals.push_back(copies_.get(symbol));
}

void Copier::copyBody(const Function& function) {
  Function& made = target_.functions.emplace_back(function);
  made.id = copies_.get(function.id);
  // All ids come first, since branches and phis refer forward.
  std::vector<Id> originals;
  const auto renumber = [&](Id& id) {
    if (!id) return;
    originals.push_back(id);
    id = copies_[id] = target_.reserve();
  };
  for (Id& param : made.params) renumber(param);
  for (Id& variable : made.variables) renumber(variable);
  for (Block& block : made.blocks) {
    renumber(block.label);
    for (Id& inst : block.insts) renumber(inst);
    renumber(block.merge);
    block.loopHint = copy(block.loopHint);
  }
  for (const Id id : originals) fill(id);
}

}  // namespace spirula::linking
