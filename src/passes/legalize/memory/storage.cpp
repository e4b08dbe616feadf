#include "passes/legalize/memory/storage.h"

#include <algorithm>

#include "ir/types.h"

namespace spirula::legalize {
namespace {

// What lets memory hold a type of one or two bytes: for memory that the host does not see, the
// capability to compute with it.
Capability narrowCapability(const Target& target, StorageClass storage, uint32_t bytes,
                            Capability arithmetic) {
  if (!target.isShader) return arithmetic;
  switch (storage) {
  case StorageClass::StorageBuffer:
    return bytes == 1 ? Capability::StorageBuffer8BitAccess : Capability::StorageBuffer16BitAccess;
  case StorageClass::Uniform:
    return bytes == 1 ? Capability::UniformAndStorageBuffer8BitAccess
                      : Capability::UniformAndStorageBuffer16BitAccess;
  case StorageClass::PushConstant:
    return bytes == 1 ? Capability::StoragePushConstant8 : Capability::StoragePushConstant16;
  default: return arithmetic;
  }
}

}  // namespace

bool canStoreInt(const Target& target, StorageClass storage, uint32_t bytes) {
  switch (bytes) {
  case 1: return target.allows(narrowCapability(target, storage, 1, Capability::Int8));
  case 2: return target.allows(narrowCapability(target, storage, 2, Capability::Int16));
  case 4: return true;
  case 8: return target.allows(Capability::Int64);
  default: return false;
  }
}

bool canStoreScalar(const Module& m, const Target& target, StorageClass storage, Id type) {
  const uint32_t width = bitWidth(m, type);
  switch (m.opOf(type)) {
  case Op::TypeBool: return false;
  case Op::TypeInt: return width % 8 == 0 && canStoreInt(target, storage, width / 8);
  case Op::TypeFloat:
    if (width == 32) return true;
    if (width == 64) return target.allows(Capability::Float64);
    if (isBFloat16(m, type) && !target.allows(Capability::BFloat16TypeKHR)) return false;
    return target.allows(narrowCapability(target, storage, width / 8, Capability::Float16));
  default: return true;
  }
}

AccessFlags accessFlagsOf(const Inst& inst) {
  uint32_t index = 3;
  if (inst.op == Op::Load) index = 1;
  if (inst.op == Op::Store) index = 2;
  AccessFlags flags;
  for (bool isFirst = true; index < inst.size; isFirst = false) {
    const auto mask = inst.as<MemoryAccess>(index++);
    const MemoryAccess hints = mask & (MemoryAccess::Volatile | MemoryAccess::Nontemporal);
    const uint32_t alignment = hasBits(mask, MemoryAccess::Aligned) ? inst.word(index++) : 0;
    flags.alignment = isFirst ? alignment : std::min(flags.alignment, alignment);
    flags.hints = flags.hints | hints;
    // The parameters of other bits would follow, and say nothing that is needed here.
    if ((mask | MemoryAccess::Aligned) != (hints | MemoryAccess::Aligned)) break;
  }
  return flags;
}

}  // namespace spirula::legalize
