#include "passes/legalize/memory/pointer_uses.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "ir/interface_variables.h"
#include "ir/types.h"
#include "ir/views.h"
#include "passes/legalize/memory/addresses.h"

namespace spirula::legalize {
namespace {

class UseRecorder {
 public:
  UseRecorder(const Module& m, PointerTypeMap& types, PointerTrace& trace)
      : m_(m), types_(types), trace_(trace) {}

  void record(const PointerUse& use) {
    Access access = use.access;
    access.offset = trace_.offsetOf(use.pointer).alignedTo(use.alignment);
    const ObjectSet& objects = trace_.originOf(use.pointer).objects;
    // Repeats only add weight, which is not worth a cost that grows with both counts.
    if (objects.size() > kFewObjects &&
        !recorded_
             .emplace(reinterpret_cast<uintptr_t>(objects.begin()), m_.opOf(access.inst),
                      access.kind, access.type, access.size, access.offset.modulus,
                      access.offset.residue)
             .second) {
      return;
    }
    for (const ObjectIndex index : objects) {
      Object& object = trace_.objects[index];
      if (use.writes && object.isConstant && objects.size() > 1) continue;
      object.accesses.push_back(access);
      if (use.writes && !object.firstWrite) object.firstWrite = access.inst;
    }
  }

  void checkMovedPointer(const PointerUse& use) {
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

 private:
  // Whether the access moves a pointer's bytes.
  bool movesPointer(const Access& access) {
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

  // Whether a pointer there may come from the host or from another launch.
  bool keepsOnlyAddresses(const Object& object) const {
    if (!object.variable) return false;
    return object.isBuffer ||
           (object.storage == StorageClass::CrossWorkgroup && object.firstWrite) ||
           isExternallyInitialized(m_, object.variable);
  }

  const Module& m_;
  PointerTypeMap& types_;
  PointerTrace& trace_;
  std::set<std::tuple<uintptr_t, Op, Access::Kind, Id, uint64_t, uint64_t, uint64_t>> recorded_;
};

}  // namespace

void recordUses(const Module& m, PointerTypeMap& types, std::span<const PointerUse> uses,
                PointerTrace& trace) {
  UseRecorder recorder(m, types, trace);
  for (const PointerUse& use : uses) recorder.record(use);
  for (const PointerUse& use : uses) recorder.checkMovedPointer(use);
}

}  // namespace spirula::legalize
