#include "from_mlir/lowering/constants.h"

#include <algorithm>

#include "support/limits.h"

namespace spirula::from_mlir {
namespace {

// The scalars of an attribute, of which a splat repeats its one element.
class Scalars {
 public:
  Scalars(Lowering& l, const TypeInfo& scalar, Attr attr)
      : wordsEach_(ceilDiv(scalar.storedBits, 32)), words_(attr.scalarWords(wordsEach_)) {
    if (words_.empty()) fail(l.loc, "the elements of this constant are missing or unreadable");
  }

  bool isZero() const {
    return std::ranges::all_of(words_, [](uint32_t word) { return word == 0; });
  }
  std::span<const uint32_t> operator[](size_t index) const {
    return std::span(words_).subspan(index * wordsEach_ % words_.size(), wordsEach_);
  }

 private:
  size_t wordsEach_;
  std::vector<uint32_t> words_;
};

Id scalarConstant(Lowering& l, const TypeInfo& scalar, uint64_t bits) {
  if (scalar.kind == TypeKind::Index) return l.index(static_cast<int64_t>(bits));
  return bitsConstant(l.m, scalar.value, bits);
}

Id scalarConstant(Lowering& l, const TypeInfo& scalar, std::span<const uint32_t> words) {
  if (words.size() > 2) return wideConstant(l.m, scalar.value, words);
  return scalarConstant(l, scalar, words[0] | (words.size() == 2 ? uint64_t{words[1]} << 32 : 0));
}

// The unit of memory with this number; see `unitsFor`.
Id unitConstant(Module& m, const TypeInfo& element, Id unit, const Scalars& scalars, size_t index) {
  const uint32_t bits = element.scalar->storedBits;
  if (bits < 8) {
    uint32_t byte = 0;
    for (uint32_t slot = 0; slot < 8 / bits; ++slot) {
      byte |= scalars[index * (8 / bits) + slot][0] << slot * bits;
    }
    return bitsConstant(m, unit, byte);
  }
  if (bits > 64) {
    return wideConstant(m, unit, scalars[index / (bits / 64)].subspan(index % (bits / 64) * 2, 2));
  }
  if (!isVector(m, unit)) return wideConstant(m, unit, scalars[index]);
  std::vector<Id> lanes;
  lanes.reserve(element.lanes);
  for (uint32_t lane = 0; lane < element.lanes; ++lane) {
    lanes.push_back(wideConstant(m, scalarOf(m, unit), scalars[index * element.lanes + lane]));
  }
  return compositeConstant(m, unit, lanes);
}

Id initializer(Lowering& l, const TypeInfo& element, Id array, Units units, Attr elements) {
  const Scalars scalars(l, *element.scalar, elements);
  if (scalars.isZero()) return nullConstant(l.m, array);
  if (units.length > limits::kInstructions) {
    fail(l.loc, "this constant is past the limit of {} elements; pass the data in as an argument",
         limits::kInstructions);
  }
  std::vector<Id> parts(units.length);
  for (size_t i = 0; i < parts.size(); ++i) {
    parts[i] = unitConstant(l.m, element, units.type, scalars, i);
  }
  return compositeConstant(l.m, array, parts);
}

}  // namespace

Id valueConstant(Lowering& l, const TypeInfo& type, Attr attr) {
  if (type.storedBits == 0) fail(l.loc, "a constant cannot have the type '{}'", type.source.text());
  if (const std::optional<uint64_t> bits = attr.bits()) return scalarConstant(l, type, *bits);
  const Scalars scalars(l, *type.scalar, attr);
  if (type.lanes == 1) return scalarConstant(l, *type.scalar, scalars[0]);
  std::vector<Id> lanes(type.lanes);
  for (size_t i = 0; i < lanes.size(); ++i) lanes[i] = scalarConstant(l, *type.scalar, scalars[i]);
  return compositeConstant(l.m, type.value, lanes);
}

Id bufferVariable(Lowering& l, const TypeInfo& type, StorageClass storage, Attr elements) {
  const std::optional<uint64_t> count = staticSpan(type);
  if (!count || (elements && (!type.isIdentity || type.isMapped()))) {
    fail(l.loc, "'{}' must have a static shape and the default layout", type.source.text());
  }
  const Units units = unitsFor(l.m, *type.contents, *count);
  const Id array = arrayType(l.m, units.type, units.length);
  Id value;
  if (elements && *count != 0) {
    value = initializer(l, *type.contents, array, units, elements);
  } else if (storage == StorageClass::UniformConstant) {
    value = nullConstant(l.m, array);
  }
  return addGlobalVariable(l.m, array, storage, value, l.loc);
}

}  // namespace spirula::from_mlir
