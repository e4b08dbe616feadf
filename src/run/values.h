// What a user gives for an argument, and how it gets the argument's type. All here refuse with
// `fail`.
#pragma once

#include <variant>

#include "run/array.h"
#include "run/image.h"
#include "support/diagnostics.h"

namespace spirula::run {

// These two take their type, and `Zeros` its size too, from the kernel.
struct Numbers {
  std::string text;
};
struct Zeros {};
struct LocalBytes {
  uint64_t count;
};
struct SamplerBits {
  uint32_t bits;
};
struct NullPointer {};
// The very buffer or image of an earlier argument.
struct SameAs {
  uint32_t position;
};
struct HintedImage {
  ImageHint hint;
  Array array;
};
using Value =
    std::variant<Array, Numbers, Zeros, LocalBytes, SamplerBits, NullPointer, SameAs, HintedImage>;

// Such as "argument 1 (x)".
std::string titleOf(const reflect::Argument& argument);

// The checks look at an array's type and shape, and never at its bytes.
class ValueTyper {
 public:
  ValueTyper(const reflect::Description& description, bool checksArrays, Diagnostics& diagnostics)
      : types_(description.types),
        isKernel_(description.isKernel),
        checksArrays_(checksArrays),
        diagnostics_(diagnostics) {}

  // Gives the value its type, if it has none yet.
  Array& arrayFor(const reflect::Argument& argument, Value& value) const;
  Array numbersFor(const reflect::Argument& argument, std::string_view text) const;
  // A size, stride or offset of the array that `source` was given.
  uint64_t measure(const Derivation& what, const reflect::Argument& source,
                   const Array& array) const;
  void checkValue(const reflect::Argument& argument, const Array& array) const;
  void checkBuffer(const reflect::Argument& argument, const Array& array) const;

 private:
  Array zerosFor(const reflect::Argument& argument) const;
  void checkElements(const reflect::Argument& argument, const Array& array) const;
  // The type without the blocks of one member around it.
  const reflect::Type& dataOf(const reflect::Argument& argument) const;

  const reflect::Types& types_;
  bool isKernel_, checksArrays_;
  Diagnostics& diagnostics_;
};

}  // namespace spirula::run
