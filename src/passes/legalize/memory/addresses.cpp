#include "passes/legalize/memory/addresses.h"

#include <algorithm>

#include "analysis/memory_effects.h"
#include "ir/rewriter.h"
#include "ir/views.h"
#include "passes/legalize/memory/pointer_trace.h"
#include "target/requirements.h"

namespace spirula::legalize {
namespace {

constexpr OpcodeMask kMayMovePointer([](Op op) {
  return op == Op::Load || op == Op::Store || op == Op::ConvertUToPtr;
});

// Most modules have no pointer in memory and none from an integer, and are spared the trace.
bool mayNeedAddresses(const Module& m, PointerTypeMap& types) {
  bool found = false;
  const auto holdsPointers = [&](Id variable) {
    return isVariableOp(m.opOf(variable)) && types.changes(dataTypeOf(m, variable));
  };
  for (const Function& function : m.functions) {
    for (const Id param : function.params) found = found || passesPointersByValue(m, param);
    found = found || std::ranges::any_of(function.variables, holdsPointers);
    const auto wants = [&](Id id) { return kMayMovePointer.passes(m.opOf(id)); };
    forEachWanted(m, function, wants, [&](Id, const Inst& inst) {
      if (inst.op == Op::Load || inst.op == Op::Store) {
        found |= types.changes(accessedType(m, inst));
      } else {
        found |= inst.op == Op::ConvertUToPtr;
      }
    });
  }
  return found;
}

// Empty if nothing does.
std::string whatForbidsAddresses(const Module& m, const PassContext& context) {
  const Target& target = context.target;
  if (context.options.pointers == Pointers::Logical) {
    return context.options.clspv != nullptr ? "which -physical-storage-buffers gives"
                                            : "which --pointers logical rules out";
  }
  if (!target.allows(Capability::PhysicalStorageBufferAddresses)) {
    return "and so the capability PhysicalStorageBufferAddresses, " +
           whyMissing(target, Capability::PhysicalStorageBufferAddresses);
  }
  if (m.addressingModel != AddressingModel::Physical64) {
    return "which do not fit in 32-bit pointers; compile for spir64";
  }
  return {};
}

void mark(Module& m, Id function) {
  if (!usesAddresses(m, function)) decorate(m, function, Decoration::AliasedPointer);
}

}  // namespace

void addresses(Module& m, const PassContext& context) {
  if (!context.target.isShader || m.functions.empty()) return;
  const bool isForAll = context.options.pointers == Pointers::Addresses;
  std::vector<AddressNeed> needs;
  if (isForAll) {
    needs.push_back({{}, m[m.functions.front().id].loc, "--pointers addresses was given"});
  } else if (PointerTypeMap types(m, [&](Id) { return sizeType(m); }); mayNeedAddresses(m, types)) {
    needs = tracePointers(m, context.target, types).addressNeeds;
  }
  if (needs.empty()) return;
  if (const std::string obstacle = whatForbidsAddresses(m, context); !obstacle.empty()) {
    fail(needs[0].loc, "{}; that needs device addresses, {}", needs[0].reason, obstacle);
  }

  IdSet kernels;
  for (const Id id : m.entryPoints) kernels.insert(view::EntryPoint{m[id]}.function);
  // Any kernel may call a helper, and any helper be handed an address as an integer.
  const auto ofHelper = std::ranges::find_if_not(
      needs, [&](const AddressNeed& need) { return kernels.contains(need.function); });
  IdHashMap<const AddressNeed*> firstNeeds;
  for (const AddressNeed& need : needs) {
    if (need.function && !firstNeeds.contains(need.function)) firstNeeds[need.function] = &need;
  }
  for (const Id id : m.entryPoints) {
    const view::EntryPoint entry{m[id]};
    const AddressNeed* need = firstNeeds.get(entry.function);
    if (!need && ofHelper != needs.end()) need = &*ofHelper;
    if (!need) continue;
    mark(m, entry.function);
    if (isForAll) continue;
    context.diagnostics.note(need->loc,
                             "{}, so the kernel '{}' takes its buffers as device addresses",
                             need->reason, entry.name());
  }
  for (const Function& function : m.functions) {
    if (!kernels.contains(function.id)) mark(m, function.id);
  }
}

}  // namespace spirula::legalize
