#include "passes/legalize/memory/pieces.h"
#include "support/wording.h"

#include <algorithm>

namespace spirula::legalize {
namespace {

// A value that is moved scalar by scalar may have this many.
constexpr size_t kMaxScalars = size_t{1} << 16;

bool hasParts(const Module& m, Id type) { return isAggregate(m, type) || isVector(m, type); }

uint32_t scalarSize(const Module& m, Layout& layout, Id type) {
  return static_cast<uint32_t>(isNumber(m, type) ? ceilDiv(bitWidth(m, type), 8)
                                                 : layout.sizeOf(type));
}

// Calls `visit(index, type, offset)` for each part.
template <typename Visit>
void forEachPart(const Module& m, Layout& layout, Id type, uint64_t start, Visit visit) {
  const uint64_t count = partCount(m, type).value_or(0);
  const uint32_t laneSize = isVector(m, type) ? scalarSize(m, layout, scalarOf(m, type)) : 0;
  for (uint64_t index = 0; index < count; ++index) {
    const uint64_t offset = laneSize != 0 ? index * laneSize : layout.offsetOf(type, index);
    visit(static_cast<uint32_t>(index), partType(m, type, index), start + offset);
  }
}

void listScalars(const Module& m, Layout& layout, Id type, uint64_t start, Loc loc, Pieces& out) {
  if (!hasParts(m, type)) {
    if (out.size() == kMaxScalars) {
      fail(loc, "this value has more than {} parts; copy it from memory to memory instead",
           kMaxScalars);
    }
    out.push_back({start, scalarSize(m, layout, type), type});
    return;
  }
  forEachPart(m, layout, type, start, [&](uint32_t, Id part, uint64_t offset) {
    listScalars(m, layout, part, offset, loc, out);
  });
}

void listValues(Builder& b, Layout& layout, Id value, uint64_t start, Pieces& out) {
  const Id type = b.m.typeOf(value);
  if (!hasParts(b.m, type)) {
    out.push_back({start, scalarSize(b.m, layout, type), type, value});
    return;
  }
  forEachPart(b.m, layout, type, start, [&](uint32_t index, Id, uint64_t offset) {
    listValues(b, layout, b.extract(value, index), offset, out);
  });
}

void listConstants(Module& m, Layout& layout, Id constant, uint64_t start, Pieces& out) {
  if (m.opOf(constant) == Op::ConstantNull || m.opOf(constant) == Op::Undef) return;
  const Id type = m.typeOf(constant);
  if (!hasParts(m, type) || m.opOf(constant) == Op::SpecConstantOp) {
    out.push_back({start, static_cast<uint32_t>(accessSize(m, layout, type)), type, constant});
    return;
  }
  forEachPart(m, layout, type, start, [&](uint32_t index, Id, uint64_t offset) {
    listConstants(m, layout, constantPart(m, constant, index), offset, out);
  });
}

std::span<const Piece> overlapping(std::span<const Piece> pieces, uint64_t offset, uint64_t size) {
  const auto first = std::partition_point(pieces.begin(), pieces.end(),
                                          [&](const Piece& p) { return p.end() <= offset; });
  const auto last = std::partition_point(first, pieces.end(),
                                         [&](const Piece& p) { return p.offset < offset + size; });
  return {first, last};
}

Id joinAt(Builder& b, Layout& layout, Id type, uint64_t start, std::span<const Piece> pieces) {
  if (!hasParts(b.m, type)) {
    return slicePieces(b, pieces, start, scalarSize(b.m, layout, type), type);
  }
  std::vector<Id> parts;
  parts.reserve(laneCount(b.m, type));
  forEachPart(b.m, layout, type, start, [&](uint32_t, Id part, uint64_t offset) {
    parts.push_back(joinAt(b, layout, part, offset, pieces));
  });
  return b.construct(type, parts);
}

// The piece's bytes from `start` to `end`, as the low bytes of an integer of type `work`. Those
// above them are cleared if any of the `wantedBits` could show them.
Id bytesOf(Builder& b, const Piece& piece, uint64_t start, uint64_t end, Id work,
           uint64_t wantedBits) {
  Module& m = b.m;
  const uint32_t width = bitWidth(m, piece.type);
  const auto skipped = static_cast<uint32_t>(8 * (start - piece.offset));
  const auto kept = static_cast<uint32_t>(8 * (end - start));
  Id bits = isBool(m, piece.type) ? piece.value : toBits(b, piece.value);
  if (width == 64 && skipped % 32 + kept <= 32) {
    // A half needs no 64-bit arithmetic, which a target with doubles may still lack.
    const Id halves =
        b.bitcast(isFloat(m, piece.type) ? piece.value : bits, vectorType(m, intType(m, 32), 2));
    bits = b.extract(halves, skipped / 32);
    if (skipped % 32 != 0) bits = b.binary(Op::ShiftRightLogical, bits, skipped % 32);
  } else {
    if (width < 32) bits = b.intCast(bits, intType(m, 32));
    if (skipped != 0) bits = b.binary(Op::ShiftRightLogical, bits, skipped);
  }
  if (kept >= wantedBits || skipped + kept >= width) return b.intCast(bits, work);
  if (kept >= 64) return b.intCast(b.intCast(bits, intType(m, kept)), work);
  return b.binary(Op::BitwiseAnd, b.intCast(bits, work), bitsConstant(m, work, lowBits(kept)));
}

Id packAt(Module& m, Layout& layout, Id type, uint64_t start, std::span<const Piece> pieces,
          Loc loc) {
  const uint64_t size = accessSize(m, layout, type);
  pieces = overlapping(pieces, start, size);
  if (pieces.empty()) return nullConstant(m, type);
  if (pieces[0].offset == start && pieces[0].type == type) return pieces[0].value;
  if (hasParts(m, type)) {
    std::vector<Id> parts;
    forEachPart(m, layout, type, start, [&](uint32_t, Id part, uint64_t offset) {
      parts.push_back(packAt(m, layout, part, offset, pieces, loc));
    });
    return compositeConstant(m, type, parts);
  }
  uint64_t bits = 0;
  for (const Piece& piece : pieces) {
    const std::optional<uint64_t> value = constantBits(m, piece.value);
    if (!value) {
      fail(loc, "this initializer holds {} that is not known yet, in memory that is read as {}",
           withArticle(describeType(m, piece.type)), describeType(m, type));
    }
    bits |= piece.offset >= start ? *value << 8 * (piece.offset - start)
                                  : *value >> 8 * (start - piece.offset);
  }
  return bitsConstant(m, type, bits);
}

}  // namespace

uint64_t accessSize(const Module& m, Layout& layout, Id type) {
  if (isAggregate(m, type)) return layout.sizeOf(type);
  return uint64_t{laneCount(m, type)} * scalarSize(m, layout, scalarOf(m, type));
}

Pieces scalarsOfType(const Module& m, Layout& layout, Id type, Loc loc) {
  Pieces pieces;
  pieces.reserve(laneCount(m, type));
  listScalars(m, layout, type, 0, loc, pieces);
  return pieces;
}

Pieces splitValue(Builder& b, Layout& layout, Id value) {
  Pieces pieces;
  pieces.reserve(laneCount(b.m, b.m.typeOf(value)));
  listValues(b, layout, value, 0, pieces);
  return pieces;
}

Pieces splitConstant(Module& m, Layout& layout, Id constant) {
  Pieces pieces;
  listConstants(m, layout, constant, 0, pieces);
  return pieces;
}

Id joinPieces(Builder& b, Layout& layout, Id type, std::span<const Piece> pieces) {
  return joinAt(b, layout, type, 0, pieces);
}

Id slicePieces(Builder& b, std::span<const Piece> pieces, uint64_t offset, uint32_t size, Id type) {
  Module& m = b.m;
  pieces = overlapping(pieces, offset, size);
  const uint32_t width = bitWidth(m, type);
  if (pieces.size() == 1 && pieces[0].offset == offset && pieces[0].size == size) {
    const Piece& only = pieces[0];
    if (only.type == type && width <= 8 * size) return only.value;
    if (bitWidth(m, only.type) == 8 * size) {
      if (isBool(m, type)) return b.compare(Op::INotEqual, toBits(b, only.value), 0);
      if (width <= 8 * size) return fromBits(b, toBits(b, only.value), type);
    }
  }
  const Id word = intType(m, 32);
  if (width == 64 && size == 8 && pieces.size() > 1 && isNumber(m, type)) {
    const Id low = slicePieces(b, pieces, offset, 4, word);
    const Id high = slicePieces(b, pieces, offset + 4, 4, word);
    return b.bitcast(b.construct(vectorType(m, word, 2), {low, high}), type);
  }
  const Id work = width <= 32 ? word : intType(m, width);
  const uint32_t wantedBits = isBool(m, type) ? 32 : width;
  Id result;
  for (const Piece& piece : pieces) {
    const uint64_t start = std::max(piece.offset, offset);
    const auto position = static_cast<int64_t>(8 * (start - offset));
    Id part =
        bytesOf(b, piece, start, std::min(piece.end(), offset + size), work, wantedBits - position);
    if (position != 0) part = b.binary(Op::ShiftLeftLogical, part, position);
    result = result ? b.binary(Op::BitwiseOr, result, part) : part;
  }
  if (!result) return nullConstant(m, type);
  return isBool(m, type) ? b.compare(Op::INotEqual, result, 0) : fromBits(b, result, type);
}

Id packConstant(Module& m, Layout& layout, Id type, std::span<const Piece> pieces, Loc loc) {
  return packAt(m, layout, type, 0, pieces, loc);
}

Id toBits(Builder& b, Id value) {
  Module& m = b.m;
  const Id type = m.typeOf(value);
  if (isInt(m, type)) return value;
  if (isBool(m, type)) return b.intCast(value, intType(m, 32));
  if (isPointer(m, type)) return b.emit(Op::ConvertPtrToU, sizeType(m), {value});
  if (!isFloat(m, type))
    fail(b.loc, "{} has no bytes to reinterpret", withArticle(describeType(m, type)));
  const Id bits = intType(m, bitWidth(m, type));
  const std::optional<uint64_t> known = constantBits(m, value);
  return known ? bitsConstant(m, bits, *known) : b.bitcast(value, bits);
}

Id fromBits(Builder& b, Id bits, Id type) {
  Module& m = b.m;
  if (isInt(m, type) || isBool(m, type)) return b.intCast(bits, type);
  if (isPointer(m, type)) return b.emit(Op::ConvertUToPtr, type, {bits});
  if (!isFloat(m, type))
    fail(b.loc, "{} cannot be made from bytes", withArticle(describeType(m, type)));
  return b.bitcast(b.intCast(bits, intType(m, bitWidth(m, type))), type);
}

}  // namespace spirula::legalize
