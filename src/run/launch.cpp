#include "run/launch.h"

#include <algorithm>

#include "support/bits.h"
#include "support/diagnostics.h"

namespace spirula::run {

void specialize(std::vector<Specialization>& constants, Specialization constant) {
  std::erase_if(constants, [&](const Specialization& old) { return old.id == constant.id; });
  constants.push_back(std::move(constant));
}

Bytes bytesOf(uint32_t word) { return {reinterpret_cast<const char*>(&word), sizeof word}; }

void place(Data& block, uint64_t offset, const Data& part) {
  // No device has so many push constants, and no kernel so many arguments.
  constexpr uint64_t kMaxBlockBytes = 1 << 24;
  if (offset > kMaxBlockBytes) fail({}, "the module puts a value at the offset {}", offset);
  block.bytes.resize(std::max(block.bytes.size(), alignUp(offset + part.bytes.size(), kWord)));
  block.bytes.replace(offset, part.bytes.size(), part.bytes);
  for (const Relocation& each : part.relocations) {
    block.relocations.push_back({offset + each.offset, each.memory});
  }
}

}  // namespace spirula::run
