// What instructions do to memory, and which memory may be the same.
#pragma once

#include "ir/id_map.h"
#include "ir/module.h"
#include "ir/views.h"

namespace spirula {

inline bool isBulkOp(Op op) {
  return op == Op::CopyMemorySized || op == Op::MoveMemory || op == Op::FillMemory;
}
inline bool isAtomicOp(Op op) { return spec::of(op).category == Category::Atomic; }

// Arithmetic, a comparison or a conversion, which neither takes nor makes a pointer.
constexpr bool computesNumber(Op op) {
  return (op >= Op::SNegate && op <= Op::BitCount && op != Op::Select) ||
         (op >= Op::ConvertFToU && op <= Op::FConvert);
}

// The pointers through which an instruction reads and writes. Both are none for any instruction but
// a load, a store, a bulk operation and an atomic.
struct MemoryEffect {
  Id read{}, written{};
};
MemoryEffect memoryEffectOf(const Inst& inst);

// The type of the value that a load or a store moves.
inline Id accessedType(const Module& m, const Inst& inst) {
  return inst.op == Op::Store ? m.typeOf(view::Store{inst}.value) : inst.type;
}

// The pointer that this instruction's result is an offset or a cast of, or none.
Id basePointerOf(const Module& m, const Inst& inst);

// Under SPIR-V 1.0, one may be in Uniform storage.
bool isStorageBuffer(const Module& m, Id variable);

// Whether nothing changes the memory while a shader runs. It looks through one access chain.
bool pointsToInvariant(const Module& m, Id pointer);

// How the functions of a module use each module-level variable. A pointer that goes anywhere but
// into an access or an offset counts as read and written.
class VariableUses {
 public:
  struct Use {
    bool isRead = false, isWritten = false, isVolatile = false;
  };

  explicit VariableUses(const Module& m);

  Use of(Id variable) const { return uses_[places_.get(variable)]; }
  // Whether some barrier or atomic makes writes to buffers visible to other invocations.
  bool ordersBuffers() const { return ordersBuffers_; }

 private:
  void visit(Id id, const Inst& inst);
  void visitOther(Id id, const Inst& inst);
  void noteOrdering(Id semantics, MemorySemantics bits);

  const Module& m_;
  IdMap<uint32_t> places_;  // By pointer: its variable's place in `uses_`, or 0.
  std::vector<Use> uses_;
  bool ordersBuffers_ = false;
};

}  // namespace spirula
