#include "passes/legalize/memory/pointer_uses.h"

#include <algorithm>
#include <span>

#include "ir/interface_variables.h"
#include "ir/types.h"
#include "ir/views.h"
#include "passes/legalize/memory/addresses.h"

namespace spirula::legalize {
namespace {

// How far back an object's list is searched for an access of the same form.
constexpr size_t kRecentAccesses = 4;

// What an atomic costs depends on its instruction, so each is listed.
void addAccess(Object& object, const Access& access) {
  const std::span all(object.accesses);
  for (Access& known : all.last(std::min(all.size(), kRecentAccesses))) {
    if (known.type == access.type && known.offset == access.offset && known.kind == access.kind &&
        known.size == access.size && access.kind != Access::Kind::Atomic) {
      ++known.count;
      return;
    }
  }
  object.accesses.push_back(access);
}

}  // namespace

void UseRecorder::add(const PointerUse& use) {
  const Id type = use.access.type;
  if (trace_.originOf(use.pointer).isObject && type && !types_.changes(type)) {
    record(use);
  } else {
    waiting_.push_back(use);
  }
}

void UseRecorder::finish() {
  for (const PointerUse& use : waiting_) record(use);
  for (const PointerUse& use : waiting_) checkMovedPointer(use);
}

void UseRecorder::record(const PointerUse& use) {
  Access access = use.access;
  access.offset = trace_.offsetOf(use.pointer).alignedTo(use.alignment);
  const ObjectSet& objects = trace_.originOf(use.pointer).objects;
  // Repeats only add weight, which is not worth a cost that grows with both counts.
  if (objects.size() > kFewObjects &&
      !recorded_
           .emplace(reinterpret_cast<uintptr_t>(objects.begin()), m_.opOf(access.inst), access.kind,
                    access.type, access.size, access.offset.modulus, access.offset.residue)
           .second) {
    return;
  }
  for (const ObjectIndex index : objects) {
    Object& object = trace_.objects[index];
    if (use.writes && object.isConstant && objects.size() > 1) continue;
    addAccess(object, access);
    if (use.writes && !object.firstWrite) object.firstWrite = access.inst;
  }
}

void UseRecorder::checkMovedPointer(const PointerUse& use) {
  const auto isOutside = [&](ObjectIndex index) {
    return keepsOnlyAddresses(trace_.objects[index]);
  };
  if (!movesPointer(use.access) || usesAddresses(m_, use.function) ||
      std::ranges::none_of(trace_.originOf(use.pointer).objects, isOutside))
    return;
  trace_.addressNeeds.push_back(
      {use.function, m_[use.access.inst].loc,
       use.writes ? "this stores a pointer in a buffer" : "this loads a pointer from a buffer"});
}

bool UseRecorder::movesPointer(const Access& access) {
  if (access.type) return types_.changes(access.type);
  const Inst& inst = m_[access.inst];
  if (inst.op == Op::FillMemory) return false;
  const view::BulkMemory bulk{inst};
  const Origin& other =
      trace_.originOf(access.kind == Access::Kind::Load ? bulk.target : bulk.source);
  return std::any_of(other.objects.begin(), other.objects.end(), [&](ObjectIndex object) {
    const Object& source = trace_.objects[object];
    return isVariableOp(m_.opOf(source.variable)) && !source.isBuffer &&
           types_.changes(dataTypeOf(m_, source.variable));
  });
}

bool UseRecorder::keepsOnlyAddresses(const Object& object) const {
  if (!object.variable) return false;
  return object.isBuffer || (object.storage == StorageClass::CrossWorkgroup && object.firstWrite) ||
         isExternallyInitialized(m_, object.variable);
}

}  // namespace spirula::legalize
