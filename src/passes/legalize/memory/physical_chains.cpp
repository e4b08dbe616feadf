#include "passes/legalize/memory/physical_chains.h"

#include "ir/views.h"
#include "passes/legalize/memory/storage.h"

namespace spirula::legalize {
namespace {

bool hasFirstPart(const Module& m, Id type) { return isAggregate(m, type) && m[type].size != 0; }

bool takesElement(Op op) { return op == Op::PtrAccessChain || op == Op::InBoundsPtrAccessChain; }

bool isInBounds(Op op) { return op == Op::InBoundsAccessChain || op == Op::InBoundsPtrAccessChain; }

}  // namespace

ChainBuilder::ChainBuilder(Builder& builder, const Target& target)
    : b_(builder),
      m_(builder.m),
      target_(target),
      layout_(builder.m),
      word_(intType(m_, 32)),
      wide_(target.allows(Capability::Int64) ? sizeType(m_) : word_) {}

Id ChainBuilder::make(Op op, Id type, Operands operands) {
  if (!makesConstants) return b_.emit(op, type, operands);
  std::vector<Operand> words{op};
  words.insert(words.end(), operands.begin(), operands.end());
  return m_.intern(Op::SpecConstantOp, type, words);
}

Id ChainBuilder::firstLeafOf(Id pointer) const {
  Id type = pointee(pointer);
  while (hasFirstPart(m_, type)) type = partType(m_, type);
  return type;
}

uint64_t ChainBuilder::sizeOf(Id type) {
  if (m_.opOf(type) == Op::TypeInt || m_.opOf(type) == Op::TypeFloat)
    return ceilDiv(bitWidth(m_, type), 8);
  const bool isSized = isAggregate(m_, type) || bitWidth(m_, type) != 0;
  return isSized ? layout_.sizeOf(type) : 0;
}

// A driver may extend a narrow index with zeros, so one that is not small has an address's width.
Id ChainBuilder::indexConstant(int64_t value) {
  if (value < 0 || value > INT32_MAX) return intConstant(m_, wide_, value);
  return m_.intern(Op::Constant, word_, {static_cast<uint32_t>(value)});
}

Id ChainBuilder::scaledIndex(Id index, uint64_t factor) {
  const Id type = m_.typeOf(index);
  if (type != wide_ && makesConstants) {
    index = make(Op::SConvert, wide_, {index});
  } else if (type != wide_ && (factor != 1 || type != word_)) {
    index = b_.intCast(index, wide_, Sign::Signed);
  }
  return factor == 1 ? index : make(Op::IMul, wide_, {index, bitsConstant(m_, wide_, factor)});
}

// `element` steps over whole pointees, and is none to stay in this one.
Id ChainBuilder::chain(Id pointer, Id element, const Indices& indices, Id result, bool inBounds) {
  if (element && indices.empty()) {
    return make(inBounds ? Op::InBoundsPtrAccessChain : Op::PtrAccessChain, m_.typeOf(pointer),
                {pointer, element});
  }
  const Id type = pointerType(m_, result, storageOf(m_, m_.typeOf(pointer)));
  const Inst& base = m_[pointer];
  const bool continues =
      !element && (isInBounds(base.op) || takesElement(base.op) || base.op == Op::AccessChain);
  std::vector<Operand>& operands = scratch_;
  operands.clear();
  if (continues) {
    operands.assign(base.operands().begin(), base.operands().end());
    inBounds = inBounds && isInBounds(base.op);
  } else {
    operands.emplace_back(pointer);
    if (element) operands.emplace_back(element);
  }
  operands.insert(operands.end(), indices.begin(), indices.end());
  if (continues ? takesElement(base.op) : bool(element)) {
    return make(inBounds ? Op::InBoundsPtrAccessChain : Op::PtrAccessChain, type, operands);
  }
  return make(inBounds ? Op::InBoundsAccessChain : Op::AccessChain, type, operands);
}

Id ChainBuilder::convert(Id pointer, Id wanted) {
  Id type = pointee(pointer);
  const Id result = pointerType(m_, wanted, storageOf(m_, m_.typeOf(pointer)));
  const Inst& source = m_[pointer];
  if (source.op == Op::ConstantNull) return nullConstant(m_, result);
  if (source.op == Op::Undef) return undefValue(m_, result);
  if (source.op == Op::Bitcast && m_.typeOf(view::Unary{source}.value) == result) {
    return view::Unary{source}.value;
  }
  size_t depth = 0;
  for (; type != wanted && hasFirstPart(m_, type); ++depth) type = partType(m_, type);
  if (type != wanted || makesConstants) return make(Op::Bitcast, result, {pointer});
  path_.assign(depth, indexConstant(0));
  return chain(pointer, {}, path_, wanted, true);
}

// A type to count the bytes in, or none if the target has no type that small.
Id ChainBuilder::unitFor(uint64_t bytes, Id wanted) {
  if (wanted && sizeOf(wanted) != 0 && bytes % sizeOf(wanted) == 0) return wanted;
  for (const uint32_t size : {1U, 2U, kWordBytes}) {
    if (bytes % size == 0 && canStoreInt(target_, StorageClass::CrossWorkgroup, size)) {
      return intType(m_, 8 * size);
    }
  }
  return {};
}

Id ChainBuilder::offsetAddress(Id pointer, Id bytes) {
  const Id type = sizeType(m_);
  if (bitWidth(m_, type) == 64 && !target_.allows(Capability::Int64)) {
    fail(b_.loc, "addressing single bytes needs the capability Int8 or Int64, and {} has neither",
         target_.name);
  }
  const Id address = make(Op::ConvertPtrToU, type, {pointer});
  const Id sum = make(Op::IAdd, type, {address, b_.intCast(bytes, type, Sign::Signed)});
  return make(Op::ConvertUToPtr, m_.typeOf(pointer), {sum});
}

Id ChainBuilder::offsetByConstant(Id pointer, int64_t bytes, bool inBounds, Id wanted) {
  if (bytes == 0) return pointer;
  Id type = pointee(pointer);
  const auto size = static_cast<int64_t>(sizeOf(type));
  // Stepping back further than the result, and then forward, could leave the object.
  if (size > 0 && (bytes > 0 || bytes % size == 0)) {
    path_.clear();
    auto rest = static_cast<uint64_t>(bytes % size);
    while (rest != 0 && hasFirstPart(m_, type) && rest < sizeOf(type)) {
      const uint64_t part = layout_.partAt(type, rest);
      rest -= layout_.offsetOf(type, part);
      path_.emplace_back(indexConstant(static_cast<int64_t>(part)));
      type = partType(m_, type, part);
    }
    if (rest == 0) {
      const Id element = bytes / size != 0 ? indexConstant(bytes / size) : Id{};
      return chain(pointer, element, path_, type, inBounds);
    }
  }
  const auto distance = static_cast<uint64_t>(bytes);
  const Id unit = unitFor(bytes < 0 ? 0 - distance : distance, wanted);
  if (!unit) return offsetAddress(pointer, intConstant(m_, sizeType(m_), bytes));
  const Id element = indexConstant(bytes / static_cast<int64_t>(sizeOf(unit)));
  return chain(cast(pointer, unit), element, {}, unit, inBounds);
}

bool ChainBuilder::stepsDirectly(Id pointer, Id index, uint32_t stride) {
  const Id type = m_.typeOf(index);
  return (type == word_ || type == wide_) && !isFixedConstant(m_, index) && stride != 0 &&
         sizeOf(pointee(pointer)) == stride;
}

Id ChainBuilder::offset(Id pointer, Id index, uint32_t stride, bool inBounds, Id wanted) {
  if (stride == 0) return pointer;
  if (const auto known = isFixedConstant(m_, index) ? constantSigned(m_, index) : std::nullopt) {
    const uint64_t bytes = static_cast<uint64_t>(*known) * stride;
    return offsetByConstant(pointer, signExtend(bytes, bitWidth(m_, m_.typeOf(pointer))), inBounds,
                            wanted);
  }
  Id type = pointee(pointer);
  if (sizeOf(type) == stride) return chain(pointer, scaledIndex(index, 1), {}, type, inBounds);
  for (size_t depth = 0; hasFirstPart(m_, type); ++depth) {
    if (isArray(m_, type) && layout_.strideOf(type) == stride) {
      path_.assign(depth, depth != 0 ? indexConstant(0) : Id{});
      path_.emplace_back(scaledIndex(index, 1));
      return chain(pointer, {}, path_, partType(m_, type), inBounds);
    }
    type = partType(m_, type);
  }
  Id unit = unitFor(stride, sizeOf(type) != 0 && stride % sizeOf(type) == 0 ? type : wanted);
  if (!unit) return offsetAddress(pointer, scaledIndex(index, stride));
  // An array as the element leaves the multiplication to the chain.
  if (stride != sizeOf(unit)) unit = arrayType(m_, unit, stride / sizeOf(unit));
  const Id base = cast(pointer, unit);
  return chain(base, scaledIndex(index, 1), {}, unit, inBounds);
}

}  // namespace spirula::legalize
