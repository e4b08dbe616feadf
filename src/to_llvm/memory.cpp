// Loads, stores, copies, addresses and the stack.
#include <llvm/ADT/SmallVector.h>

#include <algorithm>
#include <bit>

#include "to_llvm/operation.h"

namespace spirula::to_llvm {
namespace {

// A view, as in ir/views.h.
struct Lifetime {
  view::Of<Op::LifetimeStart, Op::LifetimeStop> inst;
  Id pointer = inst.id(0);
  uint32_t size = inst->word(1);
};

// Null for an untyped pointer.
const Type* pointee(const Operation& o, Id pointer) {
  const Id type = pointeeOf(o.t.m, o.t.m.typeOf(pointer));
  return type ? o.t.type(type) : nullptr;
}

const Type* sized(const Operation& o, const Type* type) {
  if (!type || !type->isSized())
    fail(o.inst.loc, "Op{} needs a type with a size", spec::nameOf(o.inst.op));
  return type;
}

struct Access {
  uint32_t alignment = 0;
  bool isVolatile = false;
  bool isNontemporal = false;
  Operands rest{};  // What follows this one's operands.
};

Access firstAccess(Operands operands) {
  if (operands.empty()) return {};
  const MemoryAccess mask{operands.front().word};
  Operands rest = operands.subspan(1);
  const bool isAligned =
      hasBits(mask, MemoryAccess::Aligned) && std::has_single_bit(rest.front().word);
  const uint32_t alignment = isAligned ? rest.front().word : 0;
  for (auto bits = static_cast<uint32_t>(mask); bits != 0; bits &= bits - 1) {
    rest = rest.subspan(
        spec::findEnumerant(OperandKind::MemoryAccess, bits & -bits)->parameters.size());
  }
  return {alignment, hasBits(mask, MemoryAccess::Volatile),
          hasBits(mask, MemoryAccess::Nontemporal), rest};
}

Value loadOrStore(const Operation& o) {
  const bool loads = o.inst.op == Op::Load;
  const Access access = firstAccess(loads ? view::Load{o.inst}.access : view::Store{o.inst}.access);
  const Value stored = loads ? Value{} : o[view::Store{o.inst}.value];
  const Value pointer = o[view::Access{o.inst}.pointer];
  const Type* type = loads ? o.type() : stored.type;
  if (!type->isSized()) fail(o.inst.loc, "a type without a size cannot be loaded or stored");
  Value result;
  if (loads) {
    result = o.b.load(type, pointer, access.alignment, access.isVolatile);
  } else {
    o.b.store(stored, pointer, access.alignment, access.isVolatile);
  }
  if (access.isNontemporal) o.b.attach("nontemporal", o.t.out.metadata.tuple({o.t.number(1)}));
  return result;
}

Value copyMemory(const Operation& o) {
  const view::MemoryCopy copy{o.inst};
  const Access write = firstAccess(copy.access);
  const Access read = write.rest.empty() ? write : firstAccess(write.rest);
  const auto [target, source] = o.operands();
  Value size;
  if (copy.size) {
    size = o[copy.size];
  } else {
    const Type* type = pointee(o, copy.target);
    const uint64_t bytes = sized(o, type ? type : pointee(o, copy.source))->size;
    size = o.constants().number(o.types().address(), bytes);
  }
  const Value isVolatile =
      o.constants().number(o.types().boolean(), write.isVolatile || read.isVolatile ? 1 : 0);
  const uint32_t attributes = o.t.out.attributes.numberOf(
      {.parameters = {{.alignment = write.alignment}, {.alignment = read.alignment}}});
  return o.b.intrinsic("llvm.memcpy", {target.type, source.type, size.type}, o.types().nothing(),
                       {target, source, size, isVolatile}, attributes);
}

enum ChainTraits : uint8_t { kInBounds = 1, kHasElement = 2 };

template <uint8_t kTraits>
Value accessChain(const Operation& o) {
  const view::AnyAccessChain chain{o.inst};
  const Value base = o[chain.base];
  if (chain.indices.empty()) return base;
  const Type* source = chain.isUntyped ? o.t.type(chain.baseType) : pointee(o, chain.base);
  // A pointer to void steps by bytes.
  if (source->isVoid()) source = o.types().integer(8);
  if (!source->isSized()) fail(o.inst.loc, "an access chain needs a type with a size");
  constexpr bool kSteps = (kTraits & kHasElement) != 0;
  const Value element = kSteps ? o[chain.indices[0].id()] : o.b.word(0);
  return pointInto(o, source, base, element, chain.indices.subspan(kSteps ? 1 : 0),
                   (kTraits & kInBounds) != 0);
}

Value pointerDifference(const Operation& o) {
  const auto [left, right] = o.operands();
  const Type* address = o.types().withScalar(left.type, o.types().address());
  const Value end = o.b.cast(bitc::CAST_PTRTOINT, left, address);
  const Value bytes =
      o.b.binary(bitc::BINOP_SUB, end, o.b.cast(bitc::CAST_PTRTOINT, right, address));
  const Type* element = pointee(o, view::Binary{o.inst}.left);
  const Value stride = o.constants().number(address, element ? sized(o, element)->size : 1);
  return o.b.resize(o.b.binary(bitc::BINOP_SDIV, bytes, stride), o.type(), /*isSigned=*/true);
}

// The pointer that this one is a cast of, or the start of; none if there is no such.
Id sameAddressAs(const Module& m, const Inst& pointer) {
  switch (pointer.op) {
  case Op::Bitcast:
  case Op::CopyObject:
  case Op::PtrCastToGeneric:
  case Op::GenericCastToPtr: return view::Unary{pointer}.value;
  case Op::AccessChain:
  case Op::InBoundsAccessChain:
  case Op::PtrAccessChain:
  case Op::InBoundsPtrAccessChain: {
    const view::AccessChain chain{pointer};
    const auto isZero = [&](Operand index) { return constantBits(m, index.id()) == 0U; };
    return std::ranges::all_of(chain.indices, isZero) ? chain.base : Id{};
  }
  default: return {};
  }
}

// LLVM marks only whole local variables, and a marker may always be left out.
Value lifetime(const Operation& o) {
  constexpr unsigned kMostCasts = 16;  // Unreachable code may have a cycle of them.
  const Module& m = o.t.m;
  const Lifetime marker{o.inst};
  Id root = marker.pointer;
  for (unsigned step = 0; step < kMostCasts && root && !isVariableOp(m.opOf(root)); ++step)
    root = sameAddressAs(m, m[root]);
  if (!root || !isVariableOp(m.opOf(root)) || !o[root].isLocal()) return {};
  const uint64_t size = o.t.type(dataTypeOf(m, root))->size;
  if (marker.size != 0 && marker.size < size) return {};
  const Value bytes = o.constants().number(o.types().integer(64), size);
  return o.b.intrinsic(o.inst.op == Op::LifetimeStart ? "llvm.lifetime.start" : "llvm.lifetime.end",
                       o[root].type, o.types().nothing(), {bytes, o[root]});
}

Value sizeOf(const Operation& o) {
  const uint64_t bytes = sized(o, pointee(o, view::Access{o.inst}.pointer))->size;
  return o.constants().number(o.type(), bytes);
}

Value allocateArray(const Operation& o) {
  const Id element = pointeeOf(o.t.m, o.inst.type);
  const Type* type = sized(o, element ? o.t.type(element) : nullptr);
  return o.b.allocate(type, o.operand());
}

Value saveStack(const Operation& o) {
  return o.b.intrinsic("llvm.stacksave", {}, o.types().pointer(0), {});
}

Value restoreStack(const Operation& o) {
  return o.b.intrinsic("llvm.stackrestore", {}, o.types().nothing(), o.operand());
}

}  // namespace

Value pointInto(const Operation& o, const Type* source, Value base, Value element, Operands parts,
                bool isInBounds) {
  llvm::SmallVector<Value, 4> indices{element};
  const Type* type = source;
  for (const Operand index : parts) {
    const uint64_t member = type->isStruct() ? o.t.integer(index.id()) : 0;
    if (!type->isArray() && member >= type->partCount())
      fail(o.inst.loc, "LLVM IR has no pointer to a part of this type");
    indices.push_back(type->isStruct() ? o.b.word(member) : o[index.id()]);
    type = type->part(member);
  }
  return o.b.elementPointer(source, base, indices, isInBounds);
}

Handler memoryHandler(Op op) {
  switch (op) {
  case Op::Load:
  case Op::Store: return loadOrStore;
  case Op::CopyMemory:
  case Op::CopyMemorySized: return copyMemory;
  case Op::AccessChain:
  case Op::UntypedAccessChainKHR: return accessChain<0>;
  case Op::InBoundsAccessChain:
  case Op::UntypedInBoundsAccessChainKHR: return accessChain<kInBounds>;
  case Op::PtrAccessChain:
  case Op::UntypedPtrAccessChainKHR: return accessChain<kHasElement>;
  case Op::InBoundsPtrAccessChain:
  case Op::UntypedInBoundsPtrAccessChainKHR: return accessChain<kInBounds | kHasElement>;
  case Op::PtrDiff: return pointerDifference;
  case Op::LifetimeStart:
  case Op::LifetimeStop: return lifetime;
  case Op::SizeOf: return sizeOf;
  case Op::VariableLengthArrayINTEL: return allocateArray;
  case Op::SaveMemoryINTEL: return saveStack;
  case Op::RestoreMemoryINTEL: return restoreStack;
  default: return nullptr;
  }
}

}  // namespace spirula::to_llvm
