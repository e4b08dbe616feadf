#include "from_llvm/functions/memory.h"

#include <algorithm>
#include <bit>

#include "from_llvm/functions/operations.h"

namespace spirula::from_llvm {

namespace {

constexpr uint64_t kMaxPartsOfAccess = 1 << 15;

// Whether the IR's own load or store touches the bytes that LLVM's does.
bool isDirect(const Module& m, DataLayout& layout, Id type) {
  if (isAggregate(m, type)) return layout.storageType(type) == type;
  return !isVector(m, type) || bitWidth(m, type) % 8 == 0;
}

// The integer that holds a vector's lanes without gaps.
Id packedType(Module& m, Id vector) {
  const uint32_t bits = bitWidth(m, vector) * laneCount(m, vector);
  return bits == 1 ? boolType(m) : intType(m, bits);
}

uint32_t partsToAccess(const Module& m, DataLayout& layout, Id type) {
  if (layout.leafCount(type) > kMaxPartsOfAccess) {
    refuse("{} has too many parts to load or store at once; use llvm.memcpy",
           describeType(m, type));
  }
  return static_cast<uint32_t>(partCount(m, type).value_or(0));
}

void checkPointer(const Module& m, Id pointer) {
  require(isPointer(m, m.typeOf(pointer)), "memory is accessed through no pointer");
}

void align(Module& m, Id pointer, uint32_t alignment) {
  if (alignment != 0) decorate(m, pointer, Decoration::Alignment, {alignment});
}

Id allocateDynamically(Builder& b, Id element, Id count, uint32_t alignment) {
  Module& m = b.m;
  const Id array = b.emit(Op::VariableLengthArrayINTEL,
                          pointerType(m, element, StorageClass::Function), {count});
  align(m, array, alignment);
  return b.bitcast(array, untypedPointerType(m, StorageClass::Function));
}

}  // namespace

Access Access::alignedTo(uint64_t alignment) {
  return {static_cast<uint32_t>(std::bit_floor(std::clamp<uint64_t>(alignment, 1, INT32_MAX)))};
}

Access Access::at(uint64_t offset) const {
  if (offset == 0) return *this;
  const uint64_t lowestBit = uint64_t{1} << std::countr_zero(offset);
  return {static_cast<uint32_t>(std::min<uint64_t>(alignment, lowestBit)), flags};
}

Id loadValue(Builder& b, DataLayout& layout, Id type, Id pointer, Access access) {
  Module& m = b.m;
  checkPointer(m, pointer);
  if (isDirect(m, layout, type)) return b.load(type, pointer, access.alignment, access.flags);
  if (isVector(m, type)) {
    return b.bitcast(b.load(packedType(m, type), pointer, access.alignment, access.flags), type);
  }
  if (layout.sizeOf(type) == 0) return nullConstant(m, type);
  std::vector<Id> parts(partsToAccess(m, layout, type));
  for (uint32_t index = 0; index < parts.size(); ++index) {
    const uint64_t offset = layout.offsetOf(type, index);
    const Id part = b.offsetPointer(pointer, static_cast<int64_t>(offset));
    parts[index] = loadValue(b, layout, partType(m, type, index), part, access.at(offset));
  }
  return b.construct(type, parts);
}

void storeValue(Builder& b, DataLayout& layout, Id pointer, Id value, Access access) {
  Module& m = b.m;
  checkPointer(m, pointer);
  const Id type = m.typeOf(value);
  if (isDirect(m, layout, type)) {
    b.store(pointer, value, access.alignment, access.flags);
  } else if (isVector(m, type)) {
    b.store(pointer, b.bitcast(value, packedType(m, type)), access.alignment, access.flags);
  } else if (layout.sizeOf(type) != 0) {
    const uint32_t count = partsToAccess(m, layout, type);
    for (uint32_t index = 0; index < count; ++index) {
      const uint64_t offset = layout.offsetOf(type, index);
      const Id part = b.offsetPointer(pointer, static_cast<int64_t>(offset));
      storeValue(b, layout, part, b.extract(value, index), access.at(offset));
    }
  }
}

void copyBytes(Builder& b, Op op, Id target, Access toTarget, Id source, Access toSource, Id size) {
  // Before SPIR-V 1.4, one set of memory operands serves both sides.
  b.emit(op, {},
         {target, source, size, toTarget.flags | toSource.flags | MemoryAccess::Aligned,
          std::min(toTarget.alignment, toSource.alignment)});
}

Id variableType(DataLayout& layout, Id type) {
  const Id stored = layout.storageType(type);
  return stored ? stored : layout.wordsOfSize(1);
}

Id allocate(Builder& b, Context& context, Id type, Id count, uint32_t alignment, bool isInLoop) {
  Module& m = b.m;
  Id dataType = variableType(context.layout, type);
  if (count) {
    require(isIntOrBool(m, m.typeOf(count)) && !isVector(m, m.typeOf(count)),
            "an alloca's size is no integer");
    const std::optional<uint64_t> length = constantBits(m, count);
    if (isSpecConstantOp(m.opOf(count))) {
      dataType = m.intern(Op::TypeArray, {}, {dataType, count});
    } else if (!length) {
      return allocateDynamically(b, dataType, count, alignment);
    } else if (*length > 1) {
      dataType = arrayType(m, dataType, *length);
      context.layout.sizeOf(dataType);  // Refuses what is too large.
    }
  }
  if (isInLoop) return allocateDynamically(b, dataType, u32Constant(m, 1), alignment);
  const Id variable = b.localVariable(dataType);
  align(m, variable, alignment);
  return variable;
}

}  // namespace spirula::from_llvm
