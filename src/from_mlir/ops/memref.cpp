// The memref ops that allocate, read and write.
#include <algorithm>
#include <utility>

#include "from_mlir/lowering/constants.h"
#include "from_mlir/lowering/join.h"
#include "from_mlir/memrefs/access.h"
#include "from_mlir/memrefs/descriptors.h"
#include "from_mlir/ops/rules.h"

namespace spirula::from_mlir {
namespace {

Id load(Lowering& l, Operation op) { return loadElement(l, placeOfOperands(l, op, 0)); }

Id store(Lowering& l, Operation op) {
  storeLanes(l, placeOfOperands(l, op, 1), l.operand(op));
  return {};
}

Id atomic(Lowering& l, Operation op) {
  return combineAtomically(l, placeOfOperands(l, op, 1), atomicKind(op.attr("kind")),
                           l.operand(op));
}

Id genericAtomic(Lowering& l, Operation op) {
  if (!op.region() || op.region().next()) fail(l.loc, "the update must be one block");
  return updateAtomically(l, placeOfOperands(l, op, 0),
                          [&](Id old) { return l.lowerBody(op.region(), {old})[0].id; });
}

MemRef allocateResult(Lowering& l, Operation op, size_t firstSize) {
  const auto alignment = static_cast<uint64_t>(op.attr("alignment").integer());
  MemRef memref =
      allocate(l, l.resultType(op), StorageClass::Function, l.operands(op, firstSize), alignment);
  if (l.module.input.options.keepNames) {
    const std::string_view name = l.module.input.locations.resultName(op);
    if (!name.empty()) setName(l.m, memref.pointer, name);
  }
  return memref;
}

Id alloc(Lowering& l, Operation op) {
  const TypeInfo& type = l.resultType(op);
  const auto isSize = [](LayoutField field) { return field.kind == LayoutField::Kind::Size; };
  if (!std::ranges::all_of(layoutFields(type), isSize)) {
    fail(l.loc, "a kernel cannot allocate '{}', whose strides or offset are open",
         type.source.text());
  }
  return l.bindMemRef(op, allocateResult(l, op, 0));
}

Id allocaScope(Lowering& l, Operation op) { return l.bindResults(op, l.lowerBody(op.region())); }

void copyRun(Lowering& l, const Place& from, const Place& to, Id count) {
  countedLoop(l, {l.index(0), count, l.index(1)}, {}, {}, [&](Id index, Values none) {
    const Id value = loadElement(l, advance(l, from, index));
    storeLanes(l, advance(l, to, index), value);
    return none;
  });
}

Place firstOf(const MemRef& memref) { return {memref.element, memref.pointer, memref.offset}; }

Id reallocate(Lowering& l, Operation op) {
  const MemRef& old = l.memref(op);
  MemRef fresh = allocateResult(l, op, 1);
  copyRun(l, firstOf(old), firstOf(fresh),
          expand::intMin(l, old.sizes[0], fresh.sizes[0], Sign::Signed));
  return l.bindMemRef(op, std::move(fresh));
}

Id copy(Lowering& l, Operation op) {
  const MemRef &from = l.rankedMemRef(op, 0), &to = l.rankedMemRef(op, 1);
  if (from.sizes.size() != to.sizes.size()) fail(l.loc, "these memrefs differ in rank");
  // A size that is known spares the host an argument.
  std::vector<Id> sizes = from.sizes;
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (isFixedConstant(l.m, to.sizes[i])) sizes[i] = to.sizes[i];
  }
  const std::vector<Id> zeros(sizes.size(), l.index(0)), ones(sizes.size(), l.index(1));
  loopNest(l, zeros, sizes, ones, {}, {}, [&](const Values& counters, Values none) {
    std::vector<Id> indices;
    for (const Lowered counter : counters) indices.push_back(counter.id);
    const Id value = loadElement(l, placeOf(l, from, indices));
    storeLanes(l, placeOf(l, to, indices), value);
    return none;
  });
  return {};
}

// The operands are the source, the target, the count, the tag, and perhaps two for strides.
Id startTransfer(Lowering& l, Operation op) {
  const auto after = [&](size_t at) { return at + 1 + l.memref(op, at).sizes.size(); };
  const size_t target = after(0), count = after(target);
  if (after(count + 1) != op.operandCount()) {
    fail(l.loc, "a transfer cannot have strides; use 'memref.copy' on subviews");
  }
  const Place from = placeOfOperands(l, op, 0), to = placeOfOperands(l, op, target);
  if (from.element != to.element) fail(l.loc, "these memrefs differ in their elements");
  copyRun(l, from, to, l.operand(op, count));
  return {};
}

Id defineGlobal(Lowering& l, Operation global, const TypeInfo& type) {
  const Loc use = std::exchange(l.loc, l.module.input.locations.of(global));
  const Attr initial = global.attr("initial_value");
  const bool isConstant = global.attr("constant") && initial.isDense();
  StorageClass storage = l.module.types.storageOf(type, StorageClass::CrossWorkgroup, l.loc);
  if (isConstant && storage != StorageClass::Workgroup) storage = StorageClass::UniformConstant;
  if (storage == StorageClass::Function) storage = StorageClass::Private;

  const std::string_view name = global.attr("sym_name").string();
  const bool isImport = !initial && storage != StorageClass::Workgroup;
  if (initial.isDense() && storage == StorageClass::Workgroup) {
    fail(l.loc, "workgroup memory cannot have an initial value; make '@{}' uninitialized", name);
  }
  const Id variable = bufferVariable(l, type, storage, initial.isDense() ? initial : Attr());
  setName(l.m, variable, name);
  alignVariable(l.m, variable, type, static_cast<uint64_t>(global.attr("alignment").integer()));
  if (isImport) setLinkage(l.m, variable, name, LinkageType::Import);
  l.loc = use;
  return variable;
}

Id getGlobal(Lowering& l, Operation op) {
  const Operation global = l.module.symbol(op.attr("name").string(), l.loc);
  const TypeInfo& type = l.resultType(op);
  Id variable = l.module.variables[global];
  if (!variable) variable = defineGlobal(l, global, type);
  l.module.variables[global] = variable;
  return l.bindMemRef(op, describe(l, type, variable));
}

// Bufferization leaves these around constants. A tensor is a row-major memref here.
Id sameBuffer(Lowering& l, Operation op) {
  const TypeInfo& source = l.operandType(op);
  if (!source.isIdentity || source.isMapped())
    fail(l.loc, "'{}' needs the default layout; copy the memref first", op.name());
  return lowerToOperands(l, op);
}

constexpr std::string_view kFixedSize =
    "Of a size with a constant upper bound. The memory is private unless the type names workgroup "
    "memory";

constexpr OpRule kRules[] = {
    {"memref.load", load},
    {"memref.store", store},
    {"memref.atomic_rmw", atomic},
    {"memref.generic_atomic_rmw", genericAtomic},
    {"memref.atomic_yield", lowerWithParent},
    {"memref.alloc", alloc, kFixedSize},
    {"memref.alloca", alloc, kFixedSize},
    {"memref.realloc", reallocate, kFixedSize},
    {"memref.dealloc", lowerToNothing},
    {"memref.alloca_scope", allocaScope},
    {"memref.alloca_scope.return", lowerWithParent},
    {"memref.copy", copy, "Each invocation copies all elements"},
    {"memref.dma_start", startTransfer, "A copy that is done at once; without strides"},
    {"memref.dma_wait", lowerToNothing},
    {"memref.prefetch", lowerToNothing, "Ignored"},
    {"memref.global", lowerWithParent},
    {"memref.get_global", getGlobal},
    {"tensor.extract", load, "Of a constant tensor"},
    {"bufferization.to_buffer", sameBuffer},
    {"bufferization.to_tensor", sameBuffer},
};

}  // namespace

Rules memrefRules() { return kRules; }

}  // namespace spirula::from_mlir
