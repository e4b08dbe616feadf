#include "opencl/builtins/encodings.h"

#include <array>

#include "ir/types.h"
#include "opencl/mangling/prefix.h"

namespace spirula::opencl {
namespace {

constexpr std::array kEncodings{
    Encoding{"FP16", 16, false, std::nullopt},
    Encoding{"BF16", 16, false, FPEncoding::BFloat16KHR},
    Encoding{"E4M3", 8, false, FPEncoding::Float8E4M3EXT},
    Encoding{"E5M2", 8, false, FPEncoding::Float8E5M2EXT},
    Encoding{"Int4", 4, true, std::nullopt},
};

const Encoding* takeEncoding(std::string_view& name) {
  for (const Encoding& encoding : kEncodings) {
    if (consumePrefix(name, encoding.name)) return &encoding;
  }
  return nullptr;
}

}  // namespace

std::optional<EncodingConversion> parseEncodingConversion(std::string_view name) {
  if (!consumePrefix(name, kEncodingRow.pattern)) return std::nullopt;
  const bool clamps = consumePrefix(name, "Clamp");
  const Encoding* from = consumePrefix(name, "Convert") ? takeEncoding(name) : nullptr;
  const Encoding* to = from && consumePrefix(name, "To") ? takeEncoding(name) : nullptr;
  if (!to || to == from || (name != "EXT" && name != "INTEL")) return std::nullopt;
  return EncodingConversion{from, to, clamps};
}

std::string spellEncodingConversion(const EncodingConversion& conversion) {
  const auto [from, to, clamps] = conversion;
  const bool isIntels = clamps || from->isInteger || to->isInteger;
  return fmt::format("{}{}Convert{}To{}{}", kEncodingRow.pattern, clamps ? "Clamp" : "", from->name,
                     to->name, isIntels ? "INTEL" : "EXT");
}

Id encodedType(Module& m, const Encoding& encoding, uint32_t lanes) {
  const Id scalar = encoding.isInteger ? intType(m, encoding.bits)
                    : encoding.encoding
                        ? m.intern(Op::TypeFloat, {}, {encoding.bits, *encoding.encoding})
                        : floatType(m, encoding.bits);
  return lanes == 1 ? scalar : vectorType(m, scalar, lanes);
}

const Encoding* encodingOf(Module& m, Id type) {
  for (const Encoding& encoding : kEncodings) {
    if (encodedType(m, encoding, 1) == scalarOf(m, type)) return &encoding;
  }
  return nullptr;
}

}  // namespace spirula::opencl
