#include "run/plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/bits.h"

namespace spirula::run {
namespace {

using reflect::Argument;
using reflect::kNoType;
using reflect::Type;
using reflect::TypeKind;

// Shaders reach narrow elements through whole words, and no API has empty buffers.
constexpr uint64_t kWord = 4;
constexpr uint64_t kMaxPushConstantBytes = 1 << 16;

const reflect::EntryPoint& findEntryPoint(const reflect::Description& description,
                                          const std::string& name) {
  std::vector<const reflect::EntryPoint*> kernels;
  std::vector<std::string> names;
  for (const reflect::EntryPoint& entry : description.entryPoints) {
    if (entry.model != "GLCompute" && entry.model != "Kernel") continue;
    if (entry.name == name) return entry;
    kernels.push_back(&entry);
    names.push_back(reflect::printable(entry.name));
  }
  if (kernels.empty()) fail({}, "the module has no kernel or compute shader to run");
  if (!name.empty()) fail({}, "no kernel is named '{}'; there is {}", name, fmt::join(names, ", "));
  if (kernels.size() > 1) fail({}, "choose a kernel with --entry: {}", fmt::join(names, ", "));
  return *kernels[0];
}

class Planner {
 public:
  Planner(const reflect::Description& description, Request request, Diagnostics& diagnostics)
      : description_(description),
        types_(description.types),
        request_(std::move(request)),
        entry_(findEntryPoint(description, request_.entryPoint)),
        arguments_(entry_.arguments),
        diagnostics_(diagnostics) {}

  Plan plan();

 private:
  void specialize(uint32_t id, std::string_view number);
  void planSpecializations();
  void planGrid();
  void planDimensions();
  void matchPositions();
  void bind(const Argument& argument);
  void bindLocal(const Argument& argument);
  void bindValue(const Argument& argument, const Array& array);
  void bindBuffer(const Argument& argument, const Array& array);
  const Array& arrayAt(const Argument& argument);
  Array derive(const Argument& argument);
  Array zerosFor(const Argument& argument) const;
  void checkElements(const Argument& argument, const Array& array) const;
  Array numbersFor(const Argument& argument, std::string_view text) const;
  // The type without the blocks of one member around it.
  const Type& dataOf(const Argument& argument) const;

  const reflect::Description& description_;
  const reflect::Types& types_;
  Request request_;
  const reflect::EntryPoint& entry_;
  std::vector<Argument> arguments_;
  Diagnostics& diagnostics_;
  Plan plan_;
};

std::string titleOf(const Argument& argument) {
  std::string name = reflect::printable(argument.name);
  if (!argument.position) return name;
  const bool saysMore = !name.empty() && name != fmt::format("arg{}", *argument.position);
  return fmt::format("argument {}{}", *argument.position, saysMore ? " (" + name + ")" : "");
}

Plan Planner::plan() {
  Launch& launch = plan_.launch;
  launch.isOpenCl = description_.isKernel;
  launch.entryPoint = entry_.name;
  launch.needs = description_.deviceNeeds;
  launch.workgroupBytes = entry_.workgroupBytes;
  launch.subgroupSize = entry_.subgroupSize.value_or(0);
  launch.hasSubgroupSizeMode = entry_.hasSubgroupSizeMode;
  launch.needsFullSubgroups = entry_.needsFullSubgroups;
  planSpecializations();
  planGrid();
  planDimensions();
  matchPositions();
  for (const Argument& argument : arguments_) {
    try {
      bind(argument);
    } catch (const Failure& failure) {
      diagnostics_.error({}, "{}: {}", titleOf(argument), failure.message);
    }
  }
  diagnostics_.abandonOnError();
  return std::move(plan_);
}

void Planner::specialize(uint32_t id, std::string_view number) {
  for (const reflect::SpecConstant& constant : description_.specConstants) {
    if (constant.id != id) continue;
    const Type& type = types_[constant.type];
    Array value = parseNumbers(number, elementTypeOf(type));
    if (value.shape[0] != 1) fail({}, "specialization constant {} takes one number", id);
    if (type.kind == TypeKind::Bool && !description_.isKernel) value.bytes.resize(kWord);
    std::erase_if(plan_.launch.specializations, [&](const auto& old) { return old.id == id; });
    plan_.launch.specializations.push_back({id, std::move(value.bytes)});
    return;
  }
}

void Planner::planSpecializations() {
  for (const auto& assignment : request_.specializations) {
    const std::string& key = assignment.first;
    const auto& constants = description_.specConstants;
    const auto found = std::find_if(constants.begin(), constants.end(), [&](const auto& constant) {
      return constant.name == key || std::to_string(constant.id) == key;
    });
    if (found == constants.end()) {
      fail({}, "the module has no specialization constant '{}'; `spirula info` lists them", key);
    }
    specialize(found->id, assignment.second);
  }
}

void Planner::planGrid() {
  Launch& launch = plan_.launch;
  launch.local = request_.local.value_or(Extent{1, 1, 1});
  for (size_t axis = 0; entry_.workgroup && axis < 3; ++axis) {
    const auto [size, specId] = (*entry_.workgroup)[axis];
    if (specId && request_.local) {
      specialize(*specId, std::to_string(launch.local[axis]));
    } else if (!request_.local) {
      launch.local[axis] = std::max(size, 1U);
      for (const Specialization& given : launch.specializations) {
        if (given.id != specId || given.bytes.size() != kWord) continue;
        std::copy_n(given.bytes.data(), kWord, reinterpret_cast<char*>(&launch.local[axis]));
      }
    } else if (size != 0 && size != launch.local[axis]) {
      fail({}, "the kernel fixes its workgroup size at {} along {}, so --local cannot make it {}",
           size, "xyz"[axis], launch.local[axis]);
    }
    if (launch.local[axis] == 0) fail({}, "a workgroup cannot have the size 0");
  }
  launch.groups = request_.groups.value_or(Extent{1, 1, 1});
  for (size_t axis = 0; request_.global && axis < 3; ++axis) {
    const uint32_t total = (*request_.global)[axis];
    if (total % launch.local[axis] != 0) {
      fail({}, "the global size {} along {} is no multiple of the workgroup size {}", total,
           "xyz"[axis], launch.local[axis]);
    }
    launch.groups[axis] = total / launch.local[axis];
  }
}

void Planner::planDimensions() {
  Launch& launch = plan_.launch;
  launch.dimensions = request_.dimensions;
  for (uint32_t axis = launch.dimensions; axis < 3; ++axis) {
    if (launch.local[axis] > 1 || launch.groups[axis] > 1) launch.dimensions = axis + 1;
  }
  const std::optional<uint32_t> id = description_.choices.workDimSpecId;
  if (id && std::ranges::count(launch.specializations, *id, &Specialization::id) == 0) {
    specialize(*id, std::to_string(launch.dimensions));
  }
}

// Settles which of the values each argument takes.
void Planner::matchPositions() {
  const uint64_t given = request_.values.size();
  uint64_t declared = 0, extras = 0;
  bool areBindingsPositions = !description_.isKernel;
  for (const Argument& argument : arguments_) {
    if (argument.derivation) ++extras;
    if (!argument.position) continue;
    declared = std::max(declared, uint64_t{*argument.position} + 1);
    areBindingsPositions &= !argument.binding || (argument.set == 0U && argument.binding < given);
  }
  if (given == declared) return;
  const bool isShader = !description_.isKernel;
  if (given > declared && !isShader && given == declared + extras) {
    for (Argument& argument : arguments_) {
      if (argument.derivation) argument.position = declared++;
    }
    return;
  }
  // A shader may have lost the arguments that it does not use.
  if (given > declared && isShader) {
    for (Argument& argument : arguments_) {
      if (areBindingsPositions && argument.isPositionGuessed && argument.binding)
        argument.position = argument.binding;
    }
    diagnostics_.warning({}, "'{}' uses only some of the {} arguments",
                         reflect::printable(entry_.name), given);
    return;
  }
  fail({}, "'{}' takes {} argument{}, not {}; `spirula info` lists them",
       reflect::printable(entry_.name), declared, declared == 1 ? "" : "s", given);
}

void Planner::bind(const Argument& argument) {
  switch (argument.kind) {
  case ArgumentKind::Input:
  case ArgumentKind::Output: return;
  case ArgumentKind::LocalMemory: return bindLocal(argument);
  case ArgumentKind::Value:
  case ArgumentKind::PushConstant:
    return bindValue(argument, argument.position ? arrayAt(argument) : derive(argument));
  case ArgumentKind::StorageBuffer:
  case ArgumentKind::UniformBuffer:
  case ArgumentKind::GlobalPointer:
  case ArgumentKind::ConstantPointer:
    if (argument.descriptors) fail({}, "`spirula run` cannot pass an array of descriptors");
    if (!argument.position) return bindBuffer(argument, derive(argument));
    return bindBuffer(argument, arrayAt(argument));
  default:
    fail({}, "`spirula run` passes buffers and values, and cannot pass {}",
         argument.type == kNoType ? "this" : types_[argument.type].spelling);
  }
}

void Planner::bindLocal(const Argument& argument) {
  const auto* bytes = std::get_if<LocalBytes>(&request_.values[argument.position.value_or(0)]);
  if (bytes == nullptr) fail({}, "it is local memory, so give its size as local:BYTES");
  Launch& launch = plan_.launch;
  if (description_.isKernel) {
    launch.workgroupBytes += bytes->count;
    launch.slots.push_back({.kind = Slot::Kind::Local, .localBytes = bytes->count});
  } else if (argument.lengthSpecId) {
    const uint64_t size = std::max<uint64_t>(types_[argument.type].size, 1);
    const uint64_t length = ceilDiv(bytes->count, size);
    launch.workgroupBytes += length * size - argument.workgroupBytes;
    specialize(*argument.lengthSpecId, std::to_string(length));
  }
}

void Planner::bindValue(const Argument& argument, const Array& array) {
  if (argument.type == kNoType) {
    plan_.launch.slots.push_back({.kind = Slot::Kind::Value, .bytes = array.bytes});
    return;
  }
  const Type& type = types_[argument.type];
  const bool isPushed = argument.kind == ArgumentKind::PushConstant;
  // A push constant that is narrower than a word may have been widened to one.
  const uint64_t padded = isPushed ? alignUp(array.bytes.size(), kWord) : array.bytes.size();
  if (padded < type.extent || array.bytes.size() > type.size) {
    fail({}, "it is {}, of {} bytes, but {} has {}", reflect::printable(type.spelling), type.size,
         describeShape(array), array.bytes.size());
  }
  checkElements(argument, array);
  if (!isPushed) {
    plan_.launch.slots.push_back({.kind = Slot::Kind::Value, .bytes = array.bytes});
    plan_.launch.slots.back().bytes.resize(type.size);
    return;
  }
  Bytes& block = plan_.launch.pushConstants;
  const uint64_t offset = argument.offset.value_or(0);
  if (offset + padded > kMaxPushConstantBytes) fail({}, "no device has so many push constants");
  block.resize(std::max(block.size(), alignUp(offset + array.bytes.size(), kWord)));
  block.replace(offset, array.bytes.size(), array.bytes);
}

void Planner::bindBuffer(const Argument& argument, const Array& array) {
  const uint64_t size = std::max(alignUp(array.bytes.size(), kWord), kWord);
  if (request_.checksArrays && argument.type != kNoType) {
    const Type& type = types_[argument.type];
    if (size < type.extent && (!description_.isKernel || type.kind == TypeKind::Array)) {
      fail({}, "it is {}, of {} bytes, but {} has only {}",
           reflect::printable(dataOf(argument).spelling), type.extent, describeShape(array),
           array.bytes.size());
    }
    checkElements(argument, array);
  }
  std::vector<Slot>& slots = plan_.launch.slots;
  Slot slot{
      argument.kind == ArgumentKind::UniformBuffer ? Slot::Kind::UniformBuffer : Slot::Kind::Buffer,
      argument.set.value_or(0), argument.binding.value_or(0)};
  const auto view = std::ranges::find_if(slots, [&](const Slot& other) {
    return argument.binding && other.set == slot.set && other.binding == slot.binding;
  });
  if (view != slots.end()) {
    for (Result& result : plan_.results) {
      if (&slots[result.slot] == &*view) result.isReadOnly &= argument.isReadOnly;
    }
    return;
  }
  if (argument.position) {
    plan_.results.push_back({*argument.position, argument.name, argument.isReadOnly, slots.size(),
                             Array{array.element, array.shape}});
  }
  slot.bytes = array.bytes;
  slot.bytes.resize(size);
  slots.push_back(std::move(slot));
}

// Gives the value its type, if it has none yet.
const Array& Planner::arrayAt(const Argument& argument) {
  Value& value = request_.values[argument.position.value_or(0)];
  if (std::holds_alternative<LocalBytes>(value)) fail({}, "it is not local memory");
  if (const auto* numbers = std::get_if<Numbers>(&value)) {
    value = numbersFor(argument, numbers->text);
  } else if (std::holds_alternative<Zeros>(value)) {
    value = zerosFor(argument);
  }
  return std::get<Array>(value);
}

Array Planner::derive(const Argument& argument) {
  const Derivation from = argument.derivation.value_or(Derivation{});
  const Array* array = from.position < request_.values.size()
                           ? std::get_if<Array>(&request_.values[from.position])
                           : nullptr;
  if (array == nullptr) fail({}, "argument {} must be an array with a shape", from.position);
  std::vector<uint64_t> shape = array->shape;
  for (const Argument& source : arguments_) {
    // The lanes of a vector element are numpy's last axis, and no dimension of the memref.
    if (source.position != from.position || source.type == kNoType) continue;
    const Type* element = &dataOf(source);
    while (element->kind == TypeKind::Array) element = &types_[element->element];
    if (element->kind == TypeKind::Vector &&
        element->count * element->stride != array->element.size &&
        shape.size() > from.dimension + 1 && shape.back() == element->count) {
      shape.pop_back();
    }
    break;
  }
  uint64_t number = 0;
  if (from.kind != Derivation::Kind::Offset) {
    if (from.dimension >= shape.size()) {
      fail({}, "argument {} is {}, which has no dimension {}", from.position, describeShape(*array),
           from.dimension);
    }
    number = from.kind == Derivation::Kind::Size
                 ? shape[from.dimension]
                 : byteCount({}, {shape.begin() + from.dimension + 1, shape.end()});
  }
  return numbersFor(argument, std::to_string(number));
}

Array Planner::zerosFor(const Argument& argument) const {
  const bool isPointer = argument.kind == ArgumentKind::GlobalPointer ||
                         argument.kind == ArgumentKind::ConstantPointer;
  const Type* type = argument.type == kNoType ? nullptr : &dataOf(argument);
  if (type == nullptr || type->extent == 0 || (isPointer && type->kind != TypeKind::Array)) {
    fail({}, "the kernel leaves its size open, so give one, as in zeros:16xf32");
  }
  Array array{type->scalar == kNoType ? ElementType{} : elementTypeOf(types_[type->scalar])};
  array.shape = {ceilDiv(type->size, array.element.size)};
  array.bytes.resize(byteCount(array.element, array.shape));
  return array;
}

// Bytes and words stand for data of any type, so a mismatch with integers is only a warning.
void Planner::checkElements(const Argument& argument, const Array& array) const {
  const reflect::TypeIndex scalar = types_[argument.type].scalar;
  if (!request_.checksArrays || scalar == kNoType || types_[scalar].size == 1) return;
  const ElementType wanted = elementTypeOf(types_[scalar]);
  ElementType given = array.element;
  if (given.kind == ElementType::Kind::Complex) given = {ElementType::Kind::Float, given.size / 2};
  if (given.kind == ElementType::Kind::Record) return;
  if (wanted.isInteger()) {
    if (given.isInteger() && given.size == wanted.size) return;
    if (wanted.size == kWord && given.size < kWord) return;
  } else if (given.size == wanted.size && (given.size == 2 || !given.isInteger())) {
    return;
  } else if (given.kind == ElementType::Kind::Float) {
    fail({}, "the kernel takes {}, but the array holds {}; convert it, or pass --unchecked",
         nameOf(wanted), nameOf(array.element));
  }
  diagnostics_.warning({}, "{}: the kernel sees {}, but the array holds {}", titleOf(argument),
                       nameOf(wanted), nameOf(array.element));
}

Array Planner::numbersFor(const Argument& argument, std::string_view text) const {
  if (argument.type == kNoType || types_[argument.type].scalar == kNoType) {
    fail({}, "it has no one type of number, so give a type, as in f32:1.5, or a .npy file");
  }
  const ElementType element = elementTypeOf(types_[types_[argument.type].scalar]);
  const Type& data = dataOf(argument);
  const bool isSplit = element.isInteger() && element.size == kWord &&
                       data.kind == TypeKind::Array && data.extent == 2 * kWord &&
                       text.find(',') == std::string_view::npos;
  // Without Int64, a shader has a 64-bit integer as two words.
  if (isSplit) return {element, {2}, parseNumbers(text, {element.kind, 2 * kWord}).bytes};
  Array array = parseNumbers(text, element);
  // A shader's scalar is a buffer, which could be longer; but 2,5 must not pass for 2.
  if (!description_.isKernel && data.element == kNoType && data.members.empty() &&
      array.shape[0] != 1) {
    fail({}, "it is one {}, but '{}' is {} numbers", data.spelling, text, array.shape[0]);
  }
  return array;
}

const Type& Planner::dataOf(const Argument& argument) const {
  const Type* type = &types_[argument.type];
  while (type->members.size() == 1 && type->members[0].offset == 0) {
    type = &types_[type->members[0].type];
  }
  return *type;
}

}  // namespace

void Plan::collect(Outcome& outcome) {
  for (Result& result : results) {
    result.array.bytes = std::move(outcome.buffers[result.slot]);
    result.array.bytes.resize(byteCount(result.array.element, result.array.shape));
  }
}

Plan makePlan(const reflect::Description& description, Request request, Diagnostics& diagnostics) {
  return Planner(description, std::move(request), diagnostics).plan();
}

}  // namespace spirula::run
