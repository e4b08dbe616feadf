#include "passes/legalize/memory/logical_accesses.h"

#include "passes/legalize/memory/visibility.h"
#include "support/wording.h"

namespace spirula::legalize {

DevicePlace PlaceAccessor::onDevice(const Place& place, MemoryAccess hints) {
  hasAccessedDevice_ = true;
  const bool isCoherent = isDeviceCoherent || hasBits(hints, MemoryAccess::Volatile);
  return {countUnits(b_, place.offset, 1, 64),
          commonAlignment(place.known.modulus, place.known.residue),
          isCoherent && !needsVulkanMemoryModel(m_, target_)};
}

Spans PlaceAccessor::spansOf(const Place& place, std::span<const Piece> ranges,
                             MemoryAccess hints) {
  if (place.variable) return spansAt(b_, place, ranges);
  return deviceSpans(b_, target_, onDevice(place, hints), ranges);
}

// One that is `type` but for the kind of number, if there is any.
std::optional<Cell> PlaceAccessor::wholeCell(const Place& place, Id type, MemoryAccess hints) {
  if (!place.variable) return wholeDeviceCell(b_, target_, onDevice(place, hints), type);
  const Id element = place.shape.element;
  if (place.shape.isOpaque && type != element) {
    fail(b_.loc, "this accesses {} as {}", withArticle(describeType(m_, element)),
         withArticle(describeType(m_, type)));
  }
  const bool matches =
      type == element || (bitWidth(m_, type) == bitWidth(m_, element) &&
                          laneCount(m_, type) == laneCount(m_, element) && bitWidth(m_, type) != 0);
  const Id pointer = matches ? elementAt(b_, place) : Id{};
  if (!pointer) return std::nullopt;
  return Cell{pointer, element, place.shape.stride, place.shape.storage};
}

Id PlaceAccessor::load(const Place& place, Id type, MemoryAccess hints) {
  if (const std::optional<Cell> cell = wholeCell(place, type, hints)) {
    return b_.bitcast(b_.load(cell->type, cell->pointer, cell->alignment, hints), type);
  }
  if (laneCount(m_, type) == 3 && place.shape.element == vectorType(m_, scalarOf(m_, type), 4)) {
    if (const Id pointer = elementAt(b_, place)) {
      const Id all = b_.load(place.shape.element, pointer, 0, hints);
      return b_.emit(Op::VectorShuffle, type, {all, all, 0U, 1U, 2U});
    }
  }
  const Spans spans = spansOf(place, scalarsOfType(m_, layout_, type, b_.loc), hints);
  return joinPieces(b_, layout_, type, loadSpans(b_, spans, hints));
}

void PlaceAccessor::store(const Place& place, Id value, MemoryAccess hints) {
  const Id type = m_.typeOf(value);
  if (const std::optional<Cell> cell = wholeCell(place, type, hints)) {
    b_.store(cell->pointer, b_.bitcast(value, cell->type), cell->alignment, hints);
  } else if (type == pointeeOf(m_, m_.typeOf(place.variable)) && place.known.modulus == 0) {
    b_.store(place.variable, value, 0, hints);
  } else {
    const Spans spans = spansOf(place, scalarsOfType(m_, layout_, type, b_.loc), hints);
    storeSpans(b_, spans, splitValue(b_, layout_, value), hints);
  }
}

Id PlaceAccessor::atomic(const Place& place, const Atomic& atomic) {
  if (!place.variable) {
    const DevicePlace device = onDevice(place, MemoryAccess::None);
    return emitAtomic(b_, target_, atomic, deviceAtomicSpan(b_, target_, device, atomic));
  }
  const Piece all{0, atomicSize(m_, target_, atomic, b_.loc), {}};
  const Spans spans = spansAt(b_, place, {&all, 1});
  if (spans.size() != 1) fail(b_.loc, "this atomic operation is not aligned to its size");
  return emitAtomic(b_, target_, atomic, spans[0]);
}

}  // namespace spirula::legalize
