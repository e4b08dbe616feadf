#include "run/resources.h"

#include <algorithm>

#include "support/bits.h"

namespace spirula::run {
namespace {

using Variables = std::span<const std::pair<std::string, Array>>;

bool isMemory(const Resource& resource) {
  return resource.kind == Resource::Kind::Variable || resource.kind == Resource::Kind::Constant;
}

void checkVariables(const reflect::Description& description, Variables variables) {
  for (const auto& variable : variables) {
    const auto& resources = description.program.resources;
    const auto found = std::ranges::find_if(resources, [&](const Resource& resource) {
      return isMemory(resource) && resource.name == variable.first;
    });
    if (found == resources.end()) {
      fail({}, "the host provides no variable '{}'; {}", variable.first,
           description.isKernel ? "on OpenCL, only a kernel can write one"
                                : "`spirula info` lists those that it does");
    }
    if (const Array& array = variable.second; array.bytes.size() > found->size) {
      fail({}, "the variable '{}' has {} bytes, but {} has {}", variable.first, found->size,
           describeShape(array), array.bytes.size());
    }
  }
}

// A variable comes back in the type that it was given in, and else as bytes.
uint32_t addResourceBuffer(const Resource& resource, Variables variables, Plan& plan) {
  Bytes bytes = resource.bytes;
  bytes.resize(resource.size);
  Array result{{}, {resource.size}};
  for (const auto& [name, array] : variables) {
    if (!isMemory(resource) || name != resource.name) continue;
    bytes.replace(0, array.bytes.size(), array.bytes);
    result = {array.element, array.shape};
    if (array.bytes.size() < resource.size) result.shape = {resource.size / array.element.size};
  }
  const uint32_t memory = addBuffer(plan.launch, {std::move(bytes)});
  if (isMemory(resource)) {
    plan.results.push_back({.name = resource.name, .memory = memory, .array = std::move(result)});
  } else {
    plan.printfMemory = memory;
  }
  return memory;
}

}  // namespace

Dispatch planResources(const reflect::Description& description, Variables variables, Plan& plan) {
  checkVariables(description, variables);
  plan.printfFormats = description.program.printfFormats;
  Launch& launch = plan.launch;
  Dispatch dispatch{.subgroupSizeSpecId = description.choices.subgroupSizeSpecId};
  std::vector<uint32_t> memories;
  for (const Resource& resource : description.program.resources) {
    Slot slot{resource.isUniformBuffer ? Slot::Kind::UniformBuffer : Slot::Kind::Buffer,
              resource.set, resource.binding};
    if (resource.kind == Resource::Kind::Sampler) {
      slot.kind = Slot::Kind::Sampler;
      slot.samplerBits = samplerBitsFor(description, resource.samplerBits, false);
    } else {
      slot.memory = addResourceBuffer(resource, variables, plan);
    }
    memories.push_back(slot.memory);
    if (resource.pushOffset) {
      place(dispatch.pushConstants, *resource.pushOffset, addressOf(launch, slot.memory));
    } else {
      dispatch.slots.push_back(std::move(slot));
    }
  }
  for (const auto& [holder, offset, target] : description.relocations) {
    Data& data = launch.memories[memories[holder]].contents;
    if (offset + sizeof(uint64_t) > data.bytes.size()) fail({}, "a pointer lies past its variable");
    data.relocations.push_back({offset, memories[target]});
    launch.memories[memories[target]].isAddressed = true;
  }
  return dispatch;
}

// Our own shaders scale their coordinates.
uint32_t samplerBitsFor(const reflect::Description& description, uint32_t bits,
                        bool isToldSettings) {
  const bool isAsGiven =
      description.isKernel || (description.choices.isForClspvHost && !isToldSettings);
  return isAsGiven ? bits : bits | kNormalized;
}

void fillBuffer(Launch::Memory& buffer, Data contents) {
  buffer.size = std::max(alignUp(contents.bytes.size(), kWord), kWord);
  buffer.contents = std::move(contents);
  buffer.contents.bytes.resize(buffer.size);
}

uint32_t addBuffer(Launch& launch, Data contents) {
  fillBuffer(launch.memories.emplace_back(), std::move(contents));
  return static_cast<uint32_t>(launch.memories.size() - 1);
}

Data addressOf(Launch& launch, uint32_t memory) {
  if (launch.memories[memory].image) fail({}, "an image has no address");
  launch.memories[memory].isAddressed = true;
  return {Bytes(sizeof(uint64_t), '\0'), {{0, memory}}};
}

}  // namespace spirula::run
