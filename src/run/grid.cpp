#include "run/grid.h"

#include <algorithm>
#include <cstring>

#include "support/bits.h"
#include "support/diagnostics.h"

namespace spirula::run {
namespace {

using Kind = LaunchConstant::Kind;

uint32_t settleLocalSize(const reflect::EntryPoint& entry, const Range& range, size_t axis,
                         std::span<const Specialization> constants) {
  const WorkgroupAxis own = entry.workgroup ? (*entry.workgroup)[axis] : WorkgroupAxis{0};
  if (range.local) {
    const uint32_t wanted = (*range.local)[axis];
    if (!own.specId && own.size != 0 && own.size != wanted) {
      fail({}, "the kernel fixes its workgroup size at {} along {}, so --local cannot make it {}",
           own.size, "xyz"[axis], wanted);
    }
    return wanted;
  }
  uint32_t size = std::max(own.size, 1U);
  for (const Specialization& given : constants) {
    if (given.id == own.specId && given.bytes.size() == kWord) {
      std::memcpy(&size, given.bytes.data(), kWord);
    }
  }
  return size;
}

// A shader that asks where it is, and has no constant to correct the answer, would go wrong.
void checkShaderCanFollow(const HostChoices& choices, const reflect::EntryPoint& entry,
                          const Grid& grid) {
  const auto& constants = choices.launchConstants;
  const bool knowsRegions = std::ranges::any_of(
      constants, [](const LaunchConstant& each) { return each.kind != Kind::GlobalOffset; });
  for (size_t axis = 0; axis < 3; ++axis) {
    const bool isOpen = entry.workgroup && (*entry.workgroup)[axis].specId;
    if (grid.global[axis] % grid.local[axis] != 0 &&
        (!isOpen || (entry.readsGrid && !knowsRegions))) {
      fail({},
           "the global size {} along {} is no multiple of the workgroup size {}, and this kernel "
           "takes only whole workgroups",
           grid.global[axis], "xyz"[axis], grid.local[axis]);
    }
    if (grid.offset[axis] == 0) continue;
    if (entry.readsGrid && constants.empty()) fail({}, "this kernel takes no global offset");
    if (grid.offset[axis] + grid.global[axis] - 1 > UINT32_MAX) {
      fail({}, "the offset along {} takes a global id past Vulkan's 32 bits", "xyz"[axis]);
    }
  }
}

uint64_t valueOf(const LaunchConstant& constant, const Grid& whole, bool isRemainder) {
  const uint64_t global = whole.global[constant.axis], local = whole.local[constant.axis];
  const uint64_t firstGroup = isRemainder ? global / local : 0;
  switch (constant.kind) {
  case Kind::GlobalOffset: return whole.offset[constant.axis];
  case Kind::FirstGlobalId: return whole.offset[constant.axis] + firstGroup * local;
  case Kind::FirstGroupId: return firstGroup;
  case Kind::GroupCount: return ceilDiv(global, local);
  case Kind::GlobalSize: return global;
  case Kind::EnqueuedWorkgroupSize: return local;
  }
  return 0;
}

}  // namespace

Grid settleGrid(const reflect::EntryPoint& entry, const Range& range,
                std::span<const Specialization> constants) {
  Grid grid{.offset = range.offset, .dimensions = range.dimensions};
  for (uint32_t axis = 0; axis < 3; ++axis) {
    grid.local[axis] = settleLocalSize(entry, range, axis, constants);
    if (grid.local[axis] == 0) fail({}, "a workgroup cannot have the size 0");
    grid.global[axis] =
        range.global ? (*range.global)[axis]
                     : uint64_t{grid.local[axis]} * (range.groups ? (*range.groups)[axis] : 1);
    if (grid.global[axis] > 1 || grid.local[axis] > 1) {
      grid.dimensions = std::max(grid.dimensions, axis + 1);
    }
  }
  return grid;
}

std::vector<Dispatch> splitForVulkan(const HostChoices& choices, const reflect::EntryPoint& entry,
                                     const Dispatch& whole) {
  const Grid& grid = whole.grid;
  checkShaderCanFollow(choices, entry, grid);
  bool isPlain = grid.offset == Extent{};
  for (size_t axis = 0; axis < 3; ++axis) isPlain &= grid.global[axis] % grid.local[axis] == 0;

  std::vector<Dispatch> parts;
  for (uint32_t remainders = 0; remainders < 8; ++remainders) {  // A bit for each axis.
    Dispatch part = whole;
    part.grid.offset = {};
    for (size_t axis = 0; axis < 3; ++axis) {
      const auto rest = static_cast<uint32_t>(grid.global[axis] % grid.local[axis]);
      const bool isRemainder = (remainders >> axis & 1) != 0;
      part.grid.global[axis] = isRemainder ? rest : grid.global[axis] - rest;
      if (isRemainder) part.grid.local[axis] = rest;
      if (const auto id = entry.workgroup ? (*entry.workgroup)[axis].specId : std::nullopt) {
        specialize(part.specializations, {*id, bytesOf(part.grid.local[axis])});
      }
    }
    if (std::ranges::count(part.grid.global, 0) != 0) continue;
    for (const LaunchConstant& constant : choices.launchConstants) {
      const bool isRemainder = (remainders >> constant.axis & 1) != 0;
      const Bytes value = bytesOf(static_cast<uint32_t>(valueOf(constant, grid, isRemainder)));
      if (constant.pushOffset) {
        place(part.pushConstants, *constant.pushOffset, {value});
      } else if (!isPlain) {  // Else the defaults say the same, for a grid of any size.
        specialize(part.specializations, {constant.specId, value});
      }
    }
    parts.push_back(std::move(part));
  }
  return parts;
}

}  // namespace spirula::run
