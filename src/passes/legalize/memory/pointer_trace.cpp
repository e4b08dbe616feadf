#include "passes/legalize/memory/pointer_trace.h"

#include <algorithm>

#include "ir/kernel_interface.h"
#include "ir/rewriter.h"
#include "ir/views.h"
#include "passes/legalize/memory/pieces.h"
#include "passes/legalize/memory/storage.h"

namespace spirula::legalize {

Congruence Congruence::alignedTo(uint32_t alignment) const {
  const uint32_t known = commonAlignment(modulus, 0);
  if (modulus == 0 || alignment <= known || residue % known != 0) return *this;
  return {alignment, 0};
}

Congruence PointerTrace::offsetOf(Id pointer) const {
  const auto scale = static_cast<int64_t>(scaleOf(pointer));
  const int64_t constant = derivationOf(pointer).constant;
  if (scale == 0) return {0, static_cast<uint32_t>(constant)};
  return {static_cast<uint64_t>(scale), static_cast<uint64_t>((constant % scale + scale) % scale)};
}

bool PointerTrace::needsWholeOffset(Id pointer) const {
  const Derivation& derivation = derivationOf(pointer);
  if (originOf(pointer).mayBeAddress) return true;
  return derivation.isObserved && (derivation.mayBeFar || originOf(pointer).mayBeFar ||
                                   (scaleOf(pointer) == 1 && mayBeInBuffer(pointer)));
}

bool PointerTrace::mayBeInBuffer(Id pointer) const {
  return std::ranges::any_of(originOf(pointer).objects,
                             [&](ObjectIndex object) { return objects[object].isBuffer; });
}

std::optional<int64_t> fixedStep(const Module& m, Id index, uint32_t stride) {
  const std::optional<int64_t> count = stride == 0 ? 0 : constantSigned(m, index);
  if (!count || magnitude(*count) > uint64_t{INT32_MAX} / std::max(stride, 1U)) return std::nullopt;
  return *count * stride;
}

bool canPointTo(StorageClass pointer, StorageClass variable) {
  const auto space = [](StorageClass storage) {
    if (storage == StorageClass::Private) return StorageClass::Function;
    return isShared(storage) && storage != StorageClass::Workgroup ? StorageClass::CrossWorkgroup
                                                                   : storage;
  };
  return pointer == StorageClass::Generic || space(pointer) == space(variable);
}

uint32_t promisedAlignment(const Module& m, Layout& layout, const Inst& inst) {
  if (const uint32_t given = accessFlagsOf(inst).alignment) return given;
  if (isBulkOp(inst.op)) return 1;
  const Id type = accessedType(m, inst);
  if (isAggregate(m, type)) return layout.alignmentOf(type);
  return commonAlignment(accessSize(m, layout, type), 16);
}

bool passesPointersByValue(const Module& m, Id param) {
  if (!isPointer(m, m.typeOf(param))) return holdsPointer(m, m.typeOf(param));
  const Inst* hint = findAnnotation(m, param, Op::PointeeHint);
  return hint && hasParameterAttribute(m, param, FunctionParameterAttribute::ByVal) &&
         holdsPointer(m, view::Unary{*hint}.value);
}

IdHashMap<const Function*> findPointerCallees(const Module& m) {
  IdHashMap<const Function*> candidates, callees;
  if (!m.mayHave(Op::FunctionCall)) return callees;
  const auto isTraced = [&](Id param) { return isUntypedPointer(m, m.typeOf(param)); };
  for (const Function& function : m.functions) {
    if (!function.blocks.empty() && std::ranges::any_of(function.params, isTraced))
      candidates[function.id] = &function;
  }
  if (candidates.empty()) return callees;
  for (const Function& function : m.functions) {
    forEachInstOf(Op::FunctionCall, m, function, [&](Id, const Inst& inst) {
      if (const Function* callee = candidates.get(view::Call{inst}.callee))
        callees[callee->id] = callee;
    });
  }
  return callees;
}

}  // namespace spirula::legalize
