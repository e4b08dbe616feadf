#include "mlir_runtime/parameters.h"

#include <algorithm>
#include <cstring>

namespace spirula::mlir_runtime {
namespace {

using reflect::MlirParameter;

enum class Convention : uint8_t { Descriptors, Pointers, PointersAndSizes };

Convention conventionOf(std::span<const MlirParameter> parameters, size_t count) {
  size_t buffers = 0, fields = 0;
  for (const MlirParameter& each : parameters) {
    buffers += each.isMemRef ? 1 : 0;
    fields += each.isMemRef ? 3 + 2 * size_t{each.rank} : 1;
  }
  if (count == parameters.size()) return Convention::Pointers;
  if (count == parameters.size() + buffers) return Convention::PointersAndSizes;
  if (count == fields) return Convention::Descriptors;
  fail({}, "it has {} arguments, which {} parameters cannot stand for", parameters.size(), count);
}

template <typename T>
T take(std::span<void* const>& words) {
  T value;
  std::memcpy(static_cast<void*>(&value), words[0], sizeof value);
  words = words.subspan(1);
  return value;
}

run::Strided takeLayout(uint32_t rank, std::span<void* const>& words) {
  run::Strided layout{.offset = take<int64_t>(words)};
  for (uint32_t axis = 0; axis < rank; ++axis) layout.sizes.push_back(take<int64_t>(words));
  for (uint32_t axis = 0; axis < rank; ++axis) layout.strides.push_back(take<int64_t>(words));
  return layout;
}

uint64_t spanOf(const run::Strided& layout) {
  int64_t last = layout.offset;
  for (size_t axis = 0; axis < layout.sizes.size(); ++axis) {
    if (layout.sizes[axis] <= 0) return 0;
    last += (layout.sizes[axis] - 1) * std::max<int64_t>(layout.strides[axis], 0);
  }
  return static_cast<uint64_t>(last + 1);
}

}  // namespace

std::vector<MlirParameter> guessParameters(const reflect::Description& description,
                                           const reflect::EntryPoint& entry) {
  std::vector<MlirParameter> parameters;
  for (const reflect::Argument& argument : entry.arguments) {
    if (!argument.position || argument.kind == ArgumentKind::LocalMemory) continue;
    parameters.resize(std::max<size_t>(parameters.size(), *argument.position + 1));
    const reflect::Type* type =
        argument.type == reflect::kNoType ? nullptr : &description.types[argument.type];
    while (type && type->members.size() == 1) type = &description.types[type->members[0].type];
    const bool isValue = description.isKernel ? argument.kind == ArgumentKind::Value
                                              : !argument.traits.isAddress && type &&
                                                    type->kind != reflect::TypeKind::Array;
    const bool isWhole = type && type->kind == reflect::TypeKind::Array;
    parameters[*argument.position] = {.isMemRef = !isValue,
                                      .elementBytes = isValue && type ? type->size : 1,
                                      .span = isWhole ? type->extent : 0};
  }
  return parameters;
}

std::vector<BufferArgument> readParameters(std::span<const MlirParameter> parameters,
                                           std::span<void* const> words, run::Request& request) {
  const Convention convention = conventionOf(parameters, words.size());
  std::vector<BufferArgument> buffers;
  for (const MlirParameter& each : parameters) {
    const auto position = static_cast<uint32_t>(request.values.size());
    if (!each.isMemRef) {
      const run::Bytes bytes(static_cast<const char*>(words[0]), each.elementBytes);
      request.values.emplace_back(run::Array{{}, {bytes.size()}, bytes});
      words = words.subspan(1);
      continue;
    }
    request.values.emplace_back(run::Array{{}, {0}});
    if (convention == Convention::Descriptors) take<char*>(words);  // What `free` would get.
    BufferArgument buffer{position, take<char*>(words)};
    if (convention == Convention::Descriptors) {
      buffer.bytes =
          spanOf(request.layouts[position] = takeLayout(each.rank, words)) * each.elementBytes;
    } else if (convention == Convention::PointersAndSizes) {
      buffer.bytes = take<uint64_t>(words);
    } else if (each.span != 0) {
      buffer.bytes = each.span * each.elementBytes;
    }
    buffers.push_back(buffer);
  }
  return buffers;
}

}  // namespace spirula::mlir_runtime
