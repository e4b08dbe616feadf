#include "passes/opt/pointer_tables.h"

#include <numeric>

#include "analysis/memory_effects.h"
#include "ir/rewriter.h"
#include "ir/views.h"

namespace spirula::opt {
namespace {

constexpr uint64_t kMaxTableBytes = 1024;

bool isAddressing(Op op) {
  return op == Op::PtrOffset || op == Op::PtrCastToGeneric || op == Op::GenericCastToPtr;
}

class TableUnroller {
 public:
  TableUnroller(Module& m, MemoryParts& parts)
      : m_(m), b_(m), layout_(parts.layout()), parts_(parts) {}

  bool run(Function& function) {
    for (const Id id : function.variables) {
      const Id type = dataTypeOf(m_, id);
      if (m_.opOf(id) == Op::UntypedVariableKHR && isAggregate(m_, type) &&
          holdsPointer(m_, type) && layout_.sizeOf(type) <= kMaxTableBytes) {
        addresses_[id] = {id};
      }
    }
    if (addresses_.empty() || !hasVaryingOffset(function)) return false;
    b_.rewrite(function, [&](Id inst) { return visit(inst); });
    return changed_;
  }

 private:
  // `fixed` plus `varying` bytes into a variable. The latter is a multiple of `step`.
  struct Address {
    Id variable;
    uint32_t fixed = 0;
    Id varying{};
    uint32_t step = 0;
  };

  // Most such variables are structs, which only constants index.
  bool hasVaryingOffset(const Function& function) const {
    IdHashMap<Address> inside = addresses_;
    bool isFound = false;
    forEachInst(m_, function, [&](Id id, const Inst& inst) {
      if (!isAddressing(inst.op) || !inside.contains(view::Access{inst}.pointer)) return;
      inside[id] = {};
      isFound |= inst.op == Op::PtrOffset && !constantSigned(m_, view::PtrOffset{inst}.index);
    });
    return isFound;
  }

  Id visit(Id id) {
    const Inst& inst = m_[id];
    if (!isAddressing(inst.op) && inst.op != Op::Load && inst.op != Op::Store) return id;
    const Address address = addresses_.get(view::Access{inst}.pointer);
    if (!address.variable) return id;
    if (isAddressing(inst.op)) {
      const Address derived = inst.op == Op::PtrOffset ? advance(address, {inst}) : address;
      addresses_[id] = derived;
      return id;
    }
    if (address.step == 0) return id;
    changed_ = true;
    return access(inst, address);
  }

  Address advance(Address address, const view::PtrOffset& offset) {
    const Id index = offset.index;
    const uint32_t stride = offset.stride;
    if (const auto known = constantSigned(m_, index)) {
      address.fixed += static_cast<uint32_t>(*known) * stride;
      return address;
    }
    const Id bytes = b_.binary(Op::IMul, b_.intCast(index, intType(m_, 32), Sign::Signed), stride);
    address.varying = address.varying ? b_.binary(Op::IAdd, address.varying, bytes) : bytes;
    address.step = std::gcd(address.step, stride);
    return address;
  }

  // The offsets where the variable has a part like the one that is accessed.
  std::vector<uint32_t> findCandidates(const Address& address, Id type) {
    while (isAggregate(m_, type)) type = partType(m_, type, 0);
    const bool wantsPointer = isPointer(m_, type);
    std::vector<uint32_t> offsets;
    parts_.forEachPart(dataTypeOf(m_, address.variable), 0, [&](Part part) {
      if (isPointer(m_, part.type) != wantsPointer) return;
      const uint32_t end = part.offset + (wantsPointer ? 1 : parts_.sizeOf(part.type));
      for (uint32_t at = part.offset; at < end; ++at) {
        const int64_t distance = static_cast<int32_t>(at - address.fixed);
        if (distance % address.step == 0) offsets.push_back(at);
      }
    });
    return offsets;
  }

  Id access(const Inst& inst, const Address& address) {
    const bool isStore = inst.op == Op::Store;
    const Id type = accessedType(m_, inst);
    const uint64_t size = isAggregate(m_, type) ? layout_.sizeOf(type) : parts_.sizeOf(type);
    Id result;
    for (const uint32_t offset : findCandidates(address, type)) {
      if (offset + size > layout_.sizeOf(dataTypeOf(m_, address.variable))) break;
      const Id isHere = b_.compare(Op::IEqual, address.varying, offset - address.fixed);
      const Id pointer = b_.offsetPointer(address.variable, offset);
      const Id old = b_.load(type, pointer, 1);
      if (isStore) {
        b_.store(pointer, b_.select(isHere, view::Store{inst}.value, old), 1);
      } else {
        result = result ? b_.select(isHere, old, result) : old;
      }
    }
    if (!result && !isStore) fail(inst.loc, "a shader cannot read a pointer as another type");
    return result;
  }

  Module& m_;
  Rewriter b_;
  Layout& layout_;
  MemoryParts& parts_;
  IdHashMap<Address> addresses_;
  bool changed_ = false;
};

}  // namespace

bool unrollPointerTables(Module& m, Function& function, MemoryParts& parts) {
  return TableUnroller(m, parts).run(function);
}

}  // namespace spirula::opt
