#include "passes/legalize/memory/cells.h"

namespace spirula::legalize {
namespace {

Id shiftBy(Builder& b, Op op, const Span& span, Id bits) {
  if (!span.shift) return bits;
  const Id type = b.m.typeOf(bits);
  const std::optional<uint64_t> known = constantBits(b.m, span.shift);
  return b.binary(op, bits, known ? bitsConstant(b.m, type, *known) : b.intCast(span.shift, type));
}

// Asks for the two shared spaces, since a device with one memory may count any address as private.
Id pointsToShared(Builder& b, Id generic) {
  const auto pointsTo = [&](StorageClass storage) {
    const Id type = untypedPointerType(b.m, storage);
    const Id cast = b.emit(Op::GenericCastToPtrExplicit, type, {generic, storage});
    return b.emit(Op::PtrNotEqual, boolType(b.m), {cast, nullConstant(b.m, type)});
  };
  const Id isGlobal = pointsTo(StorageClass::CrossWorkgroup);
  return b.binary(Op::BitwiseOr, isGlobal, pointsTo(StorageClass::Workgroup));
}

void storePartOfCell(Builder& b, const Span& span, Id part, MemoryAccess hints) {
  const Cell& cell = span.cell;
  const Id bits = shiftIntoSpan(b, span, part);
  const Id mask = maskAroundSpan(b, span);
  const auto storePlainly = [&] {
    const Id old = toBits(b, b.load(cell.type, cell.pointer, cell.alignment, hints));
    const Id merged = b.binary(Op::BitwiseOr, b.binary(Op::BitwiseAnd, old, mask), bits);
    b.store(cell.pointer, fromBits(b, merged, cell.type), cell.alignment, hints);
    return Id{};
  };
  const auto storeAtomically = [&] {
    const Scope reach = cell.storage == StorageClass::Workgroup ? Scope::Workgroup : Scope::Device;
    const Id scope = u32Constant(b.m, static_cast<uint32_t>(reach));
    const Id relaxed = u32Constant(b.m, 0);
    b.emit(Op::AtomicAnd, cell.type, {cell.pointer, scope, relaxed, mask});
    b.emit(Op::AtomicOr, cell.type, {cell.pointer, scope, relaxed, bits});
    return Id{};
  };
  if (cell.storage == StorageClass::Generic) {
    // OpenCL leaves atomics on private memory undefined.
    b.ifThenElse(pointsToShared(b, cell.pointer), storeAtomically, storePlainly);
  } else if (isShared(cell.storage)) {
    storeAtomically();
  } else {
    storePlainly();
  }
}

}  // namespace

Id shiftIntoSpan(Builder& b, const Span& span, Id bits) {
  return shiftBy(b, Op::ShiftLeftLogical, span, bits);
}

Id shiftOutOfSpan(Builder& b, const Span& span, Id bits) {
  return shiftBy(b, Op::ShiftRightLogical, span, bits);
}

Id maskAroundSpan(Builder& b, const Span& span) {
  const Id type = intType(b.m, 8 * span.cell.size);
  const uint64_t ones = lowBits(8 * span.size);
  const std::optional<uint64_t> known = span.shift ? constantBits(b.m, span.shift) : 0;
  if (known) return bitsConstant(b.m, type, ~(ones << *known));
  return b.unary(Op::Not, shiftIntoSpan(b, span, bitsConstant(b.m, type, ones)));
}

Pieces loadSpans(Builder& b, std::span<const Span> spans, MemoryAccess hints) {
  Pieces pieces;
  pieces.reserve(spans.size());
  for (const Span& span : spans) {
    Id value = b.load(span.cell.type, span.cell.pointer, span.cell.alignment, hints);
    if (!span.isWholeCell()) value = shiftOutOfSpan(b, span, toBits(b, value));
    pieces.push_back({span.offset, span.size, b.m.typeOf(value), value});
  }
  return pieces;
}

void storeSpans(Builder& b, std::span<const Span> spans, ByteSource source, MemoryAccess hints) {
  for (const Span& span : spans) {
    const Cell& cell = span.cell;
    if (span.isWholeCell()) {
      b.store(cell.pointer, source(span.offset, span.size, cell.type), cell.alignment, hints);
    } else {
      storePartOfCell(b, span, source(span.offset, span.size, intType(b.m, 8 * cell.size)), hints);
    }
  }
}

void storeSpans(Builder& b, std::span<const Span> spans, const Pieces& pieces, MemoryAccess hints) {
  const auto source = [&](uint64_t offset, uint32_t size, Id type) {
    return slicePieces(b, pieces, offset, size, type);
  };
  storeSpans(b, spans, ByteSource(source), hints);
}

}  // namespace spirula::legalize
