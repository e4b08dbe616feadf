#include "run/values.h"

#include <fmt/format.h>

#include <algorithm>

#include "run/launch.h"
#include "support/bits.h"

namespace spirula::run {

using reflect::Argument;
using reflect::kNoType;
using reflect::Type;
using reflect::TypeKind;

std::string titleOf(const Argument& argument) {
  std::string name = reflect::printable(argument.name);
  if (!argument.position) return name;
  const bool saysMore = !name.empty() && name != fmt::format("arg{}", *argument.position);
  return fmt::format("argument {}{}", *argument.position, saysMore ? " (" + name + ")" : "");
}

Array& ValueTyper::arrayFor(const Argument& argument, Value& value) const {
  if (const auto* numbers = std::get_if<Numbers>(&value)) {
    value = numbersFor(argument, numbers->text);
  } else if (std::holds_alternative<Zeros>(value)) {
    value = zerosFor(argument);
  }
  if (auto* array = std::get_if<Array>(&value)) return *array;
  fail({}, "it is not {}",
       std::holds_alternative<LocalBytes>(value)    ? "local memory"
       : std::holds_alternative<SamplerBits>(value) ? "a sampler"
       : std::holds_alternative<HintedImage>(value) ? "an image"
                                                    : "a pointer");
}

uint64_t ValueTyper::measure(const Derivation& what, const Argument& source,
                             const Array& array) const {
  if (what.kind == Derivation::Kind::Offset) return 0;
  std::vector<uint64_t> shape = array.shape;
  if (source.type != kNoType) {
    // The lanes of a vector element are numpy's last axis, and no dimension of the memref.
    const Type* element = &dataOf(source);
    while (element->kind == TypeKind::Array) element = &types_[element->element];
    if (element->kind == TypeKind::Vector &&
        element->count * element->stride != array.element.size &&
        shape.size() > what.dimension + 1 && shape.back() == element->count) {
      shape.pop_back();
    }
  }
  if (what.dimension >= shape.size()) {
    fail({}, "argument {} is {}, which has no dimension {}", what.position, describeShape(array),
         what.dimension);
  }
  return what.kind == Derivation::Kind::Size
             ? shape[what.dimension]
             : byteCount({}, {shape.begin() + what.dimension + 1, shape.end()});
}

void ValueTyper::checkValue(const Argument& argument, const Array& array) const {
  const uint64_t given = byteCount(array.element, array.shape);
  if (argument.type == kNoType) {
    if (given == argument.size.value_or(given)) return;
    fail({}, "it has {} bytes, but {} has {}", *argument.size, describeShape(array), given);
  }
  const Type& type = types_[argument.type];
  const uint64_t size = std::max(type.size, argument.size.value_or(0));
  // In a block, a value that is narrower than a word may have been widened to one.
  if ((argument.offset ? alignUp(given, kWord) : given) < type.extent || given > size) {
    fail({}, "it is {}, of {} bytes, but {} has {}", reflect::printable(type.spelling), size,
         describeShape(array), given);
  }
  checkElements(argument, array);
}

void ValueTyper::checkBuffer(const Argument& argument, const Array& array) const {
  if (!checksArrays_ || argument.type == kNoType) return;
  const Type& type = types_[argument.type];
  const uint64_t given = byteCount(array.element, array.shape);
  if (std::max(alignUp(given, kWord), kWord) < type.extent &&
      (!isKernel_ || type.kind == TypeKind::Array)) {
    fail({}, "it is {}, of {} bytes, but {} has only {}",
         reflect::printable(dataOf(argument).spelling), type.extent, describeShape(array), given);
  }
  checkElements(argument, array);
}

Array ValueTyper::zerosFor(const Argument& argument) const {
  if (argument.type == kNoType && argument.size && !argument.traits.isAddress) {
    return parseZeros(fmt::format("{}xu8", *argument.size));
  }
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
void ValueTyper::checkElements(const Argument& argument, const Array& array) const {
  const reflect::TypeIndex scalar = types_[argument.type].scalar;
  if (!checksArrays_ || scalar == kNoType || types_[scalar].size == 1) return;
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

Array ValueTyper::numbersFor(const Argument& argument, std::string_view text) const {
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
  if (!isKernel_ && data.element == kNoType && data.members.empty() && array.shape[0] != 1) {
    fail({}, "it is one {}, but '{}' is {} numbers", data.spelling, text, array.shape[0]);
  }
  return array;
}

const Type& ValueTyper::dataOf(const Argument& argument) const {
  const Type* type = &types_[argument.type];
  while (type->members.size() == 1 && type->members[0].offset == 0) {
    type = &types_[type->members[0].type];
  }
  return *type;
}

}  // namespace spirula::run
