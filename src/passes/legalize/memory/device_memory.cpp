#include "passes/legalize/memory/device_memory.h"

#include <algorithm>
#include <bit>

namespace spirula::legalize {
namespace {

constexpr StorageClass kDevice = StorageClass::PhysicalStorageBuffer;

bool canStore(const Module& m, const Target& target, Id scalar) {
  return canStoreScalar(m, target, StorageClass::StorageBuffer, scalar);
}

// Only a member of a block can be Coherent, so the cell is the one member of a block.
Cell cellAt(Builder& b, const Target& target, const DevicePlace& place, Id type) {
  Module& m = b.m;
  Id notes = prependAnnotation(m, {}, Op::Decorate, {Decoration::Block});
  if (place.isCoherent)
    notes = prependAnnotation(m, notes, Op::MemberDecorate, {0U, Decoration::Coherent});
  const Id blockPointer = pointerType(m, structType(m, {type}, {0}, notes), kDevice);
  const Id block =
      target.allows(Capability::Int64)
          ? b.emit(Op::ConvertUToPtr, blockPointer, {place.address})
          : b.bitcast(b.bitcast(place.address, vectorType(m, intType(m, 32), 2)), blockPointer);
  const Id pointer =
      b.emit(Op::AccessChain, pointerType(m, type, kDevice), {block, u32Constant(m, 0)});
  return {pointer, type, bitWidth(m, type) / 8 * laneCount(m, type), kDevice, place.alignment};
}

DevicePlace advance(Builder& b, const DevicePlace& place, uint64_t offset) {
  if (offset == 0) return place;
  return {b.binary(Op::IAdd, place.address, static_cast<int64_t>(offset)),
          commonAlignment(place.alignment, offset), place.isCoherent};
}

// For bytes that do not cross the edge of an aligned word.
Span spanInWord(Builder& b, const Target& target, const DevicePlace& place, uint64_t offset,
                uint32_t size) {
  const Id word = intType(b.m, 32);
  if (place.alignment >= kWordBytes) return {offset, size, cellAt(b, target, place, word)};
  const Id skipped = b.binary(Op::BitwiseAnd, b.intCast(place.address, word), kWordBytes - 1);
  const Id shift = b.binary(Op::ShiftLeftLogical, skipped, 3);
  const Id start = b.binary(Op::BitwiseAnd, place.address, -int64_t{kWordBytes});
  return {offset, size, cellAt(b, target, {start, kWordBytes, place.isCoherent}, word), shift};
}

}  // namespace

std::optional<Cell> wholeDeviceCell(Builder& b, const Target& target, const DevicePlace& place,
                                    Id type) {
  const Module& m = b.m;
  if (!isNumber(m, type) || !canStore(m, target, scalarOf(m, type)) ||
      place.alignment < bitWidth(m, type) / 8) {
    return std::nullopt;
  }
  return cellAt(b, target, place, type);
}

Spans deviceSpans(Builder& b, const Target& target, const DevicePlace& place,
                  std::span<const Piece> ranges) {
  Spans spans;
  for (const Piece& range : ranges) {
    for (uint64_t offset = range.offset; offset < range.end(); offset += spans.back().size) {
      const DevicePlace here = advance(b, place, offset);
      const bool isScalar = range.type && offset == range.offset;
      if (const auto cell =
              isScalar ? wholeDeviceCell(b, target, here, range.type) : std::nullopt) {
        spans.push_back({offset, cell->size, *cell});
        continue;
      }
      const auto size = static_cast<uint32_t>(
          std::bit_floor(std::min<uint64_t>({range.end() - offset, here.alignment, kWordBytes})));
      const std::optional<Cell> cell = wholeDeviceCell(b, target, here, intType(b.m, 8 * size));
      spans.push_back(cell ? Span{offset, size, *cell} : spanInWord(b, target, here, offset, size));
    }
  }
  return spans;
}

Span deviceAtomicSpan(Builder& b, const Target& target, const DevicePlace& place,
                      const Atomic& atomic) {
  const uint32_t size = atomicSize(b.m, target, atomic, b.loc);
  if (isNativeFloatAtomic(b.m, target, atomic.op, atomic.type)) {
    return {0, size, cellAt(b, target, place, atomic.type)};
  }
  if (size < kWordBytes) return spanInWord(b, target, place, 0, size);
  return {0, size, cellAt(b, target, place, intType(b.m, 8 * size))};
}

}  // namespace spirula::legalize
