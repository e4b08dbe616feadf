#include "passes/opt/memory_parts.h"

namespace spirula::opt {

uint32_t MemoryParts::sizeOf(Id type) {
  const uint32_t width = bitWidth(m_, type);
  if (width == 0) return static_cast<uint32_t>(layout_.sizeOf(type));
  return (width + 7) / 8 * laneCount(m_, type);
}

bool MemoryParts::hasBytes(Id type) const {
  const uint32_t width = bitWidth(m_, type);
  return isVector(m_, type) ? width % 8 == 0 && !isPointer(m_, scalarOf(m_, type)) : width != 0;
}

void MemoryParts::forEachPart(Id type, uint32_t offset, FunctionRef<void(Part)> visit) {
  if (!isAggregate(m_, type)) {
    visit({offset, type});
    return;
  }
  for (uint32_t index = 0, count = countOf(type); index < count; ++index) {
    forEachPart(partType(m_, type, index), offset + offsetOf(type, index), visit);
  }
}

void MemoryParts::forEachPartWithin(Part whole, uint32_t begin, uint32_t end,
                                    FunctionRef<void(Part)> visit) {
  const auto [offset, type] = whole;
  if (!isAggregate(m_, type)) {
    if (offset >= begin && offset + sizeOf(type) <= end) visit(whole);
    return;
  }
  auto index = static_cast<uint32_t>(begin > offset ? layout_.partAt(type, begin - offset) : 0);
  for (const uint32_t count = countOf(type); index < count; ++index) {
    const uint32_t start = offset + offsetOf(type, index);
    if (start >= end) break;
    forEachPartWithin({start, partType(m_, type, index)}, begin, end, visit);
  }
}

void MemoryParts::cover(Id type, uint32_t begin, uint32_t end, bool byWords,
                        std::vector<Part>& parts) {
  parts.clear();
  const auto fillUpTo = [&](uint32_t limit) {
    while (begin < limit) {
      uint32_t size = 4;
      while (begin % size != 0 || begin + size > limit) size /= 2;
      parts.push_back({begin, bytesType(size)});
      begin += size;
    }
  };
  forEachPartWithin({0, type}, begin, end, [&](Part part) {
    const uint32_t size = sizeOf(part.type);
    if (byWords && size == 1) return;
    fillUpTo(part.offset);
    parts.push_back(part);
    begin += size;
  });
  fillUpTo(end);
}

Id MemoryParts::gather(Id type, uint32_t offset, FunctionRef<Id(Part)> read) {
  if (!isAggregate(m_, type)) return read({offset, type});
  std::vector<Id> members(countOf(type));
  for (uint32_t index = 0; index < members.size(); ++index) {
    members[index] = gather(partType(m_, type, index), offset + offsetOf(type, index), read);
  }
  return b_.construct(type, members);
}

void MemoryParts::scatter(Id value, uint32_t offset, FunctionRef<void(Part, Id)> write) {
  const Id type = m_.typeOf(value);
  if (!isAggregate(m_, type)) {
    write({offset, type}, value);
    return;
  }
  for (uint32_t index = 0, count = countOf(type); index < count; ++index) {
    scatter(b_.extract(value, index), offset + offsetOf(type, index), write);
  }
}

Id MemoryParts::reinterpret(Id value, Id type) {
  const Id from = m_.typeOf(value);
  if (from == type) return value;
  if (m_.opOf(value) == Op::Undef) return undefValue(m_, type);
  if (m_.opOf(value) == Op::ConstantNull || splatBits(m_, value) == 0)
    return nullConstant(m_, type);
  // A generic pointer into global memory has the same bits as a global one.
  const auto pointsTo = [&](Id pointer, StorageClass storage) {
    return isUntypedPointer(m_, pointer) && storageOf(m_, pointer) == storage;
  };
  if (pointsTo(from, StorageClass::CrossWorkgroup) && pointsTo(type, StorageClass::Generic))
    return b_.emit(Op::PtrCastToGeneric, type, {value});
  if (pointsTo(from, StorageClass::Generic) && pointsTo(type, StorageClass::CrossWorkgroup))
    return b_.emit(Op::GenericCastToPtr, type, {value});
  const Id bytes = bytesType(sizeOf(type));
  if (isPointer(m_, from)) return reinterpret(b_.emit(Op::ConvertPtrToU, bytes, {value}), type);
  if (isPointer(m_, type)) return b_.emit(Op::ConvertUToPtr, type, {reinterpret(value, bytes)});
  if (bitWidth(m_, from) % 8 != 0) return reinterpret(b_.intCast(value, bytes), type);
  if (bitWidth(m_, type) % 8 != 0) return b_.intCast(b_.bitcast(value, bytes), type);
  return b_.bitcast(value, type);
}

Id MemoryParts::repeatByte(Id byte, Id type) {
  const auto bits = constantBits(m_, byte);
  if (bits == 0) return nullConstant(m_, type);
  const Id lane = scalarOf(m_, type);
  const Id bytes = bytesType(sizeOf(lane));
  constexpr uint64_t kOnes = 0x0101010101010101;
  const Id repeated = bits ? bitsConstant(m_, bytes, (*bits & 0xff) * kOnes)
                           : b_.binary(Op::IMul, b_.intCast(byte, bytes), int64_t{kOnes});
  return b_.splat(reinterpret(repeated, lane), type);
}

}  // namespace spirula::opt
