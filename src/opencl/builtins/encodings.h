// `__builtin_spirv_[Clamp]Convert<From>To<To>`: conversions from and to the encodings that LLVM IR
// has no types for. Their values travel as integers, and 4-bit ones are packed.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ir/module.h"
#include "opencl/builtins/table.h"

namespace spirula::opencl {

// The one row for them all.
inline constexpr Row kEncodingRow{"__builtin_spirv_", Form::Encoding, "a", {Op::Nop}};

struct Encoding {
  std::string_view name;
  uint32_t bits;
  bool isInteger;
  std::optional<FPEncoding> encoding;
};

struct EncodingConversion {
  const Encoding* from;
  const Encoding* to;
  bool clamps;
};

std::optional<EncodingConversion> parseEncodingConversion(std::string_view name);
std::string spellEncodingConversion(const EncodingConversion& conversion);

Id encodedType(Module& m, const Encoding& encoding, uint32_t lanes);
// Of a scalar or of a vector's lanes. Null if the functions have none for it.
const Encoding* encodingOf(Module& m, Id type);

}  // namespace spirula::opencl
