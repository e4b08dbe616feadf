// `__builtin_spirv_Convert<From>To<To>`: conversions from and to the encodings that LLVM IR has no
// types for. Their values travel as integers, and 4-bit ones are packed. Here they only get their
// SPIR-V types; the pass `widths` emulates those that the target lacks.
#include "ir/views.h"
#include "opencl/lower/lowering.h"
#include "opencl/raise/raising.h"

namespace spirula::opencl {
namespace {

struct Encoding {
  std::string_view name;
  uint32_t bits;
  bool isInteger;
  std::optional<FPEncoding> encoding;
};

constexpr std::array kEncodings{
    Encoding{"FP16", 16, false, std::nullopt},
    Encoding{"BF16", 16, false, FPEncoding::BFloat16KHR},
    Encoding{"E4M3", 8, false, FPEncoding::Float8E4M3EXT},
    Encoding{"E5M2", 8, false, FPEncoding::Float8E5M2EXT},
    Encoding{"Int4", 4, true, std::nullopt},
};

struct Conversion {
  const Encoding* from;
  const Encoding* to;
  bool clamps;
};

const Encoding* takeEncoding(std::string_view& name) {
  for (const Encoding& encoding : kEncodings) {
    if (consumePrefix(name, encoding.name)) return &encoding;
  }
  return nullptr;
}

std::optional<Conversion> parseConversion(std::string_view name) {
  if (!consumePrefix(name, kEncodingRow.pattern)) return std::nullopt;
  const bool clamps = consumePrefix(name, "Clamp");
  const Encoding* from = consumePrefix(name, "Convert") ? takeEncoding(name) : nullptr;
  const Encoding* to = from && consumePrefix(name, "To") ? takeEncoding(name) : nullptr;
  if (!to || to == from || (name != "EXT" && name != "INTEL")) return std::nullopt;
  return Conversion{from, to, clamps};
}

Id typeOf(Module& m, const Encoding& encoding, uint32_t lanes) {
  const Id scalar = encoding.isInteger ? intType(m, encoding.bits)
                    : encoding.encoding
                        ? m.intern(Op::TypeFloat, {}, {encoding.bits, *encoding.encoding})
                        : floatType(m, encoding.bits);
  return lanes == 1 ? scalar : vectorType(m, scalar, lanes);
}

const Encoding* encodingOf(Module& m, Id type) {
  for (const Encoding& encoding : kEncodings) {
    if (typeOf(m, encoding, 1) == scalarOf(m, type)) return &encoding;
  }
  return nullptr;
}

bool isFloat8(const Module& m, Id type) { return isFloat(m, type) && bitWidth(m, type) == 8; }

uint32_t totalBits(const Module& m, Id type) {
  return isInt(m, type) || isFloat(m, type) ? laneCount(m, type) * bitWidth(m, type) : 0;
}

}  // namespace

bool isEncodingConversion(std::string_view name) { return parseConversion(name).has_value(); }

Id lowerEncodingConversion(Lowering& call) {
  Module& m = call.m;
  const auto [from, to, clamps] = parseConversion(call.builtin.name).value_or(Conversion());
  const uint32_t lanes = totalBits(m, call.typeOf(0)) / from->bits;
  call.require(lanes != 0 && lanes * from->bits == totalBits(m, call.typeOf(0)) &&
                   lanes * to->bits == totalBits(m, call.resultType()),
               "its argument and its result must hold the same number of values");
  const Id source = call.b.bitcast(call.arguments[0], typeOf(m, *from, lanes));
  const Op op = from->isInteger ? Op::ConvertSToF : to->isInteger ? Op::ConvertFToS : Op::FConvert;
  const Id result = call.b.emit(op, typeOf(m, *to, lanes), {source});
  if (clamps) {
    decorate(m, result,
             to->isInteger ? Decoration::SaturatedConversion
                           : Decoration::SaturatedToLargestFloat8NormalConversionEXT);
  }
  return call.b.bitcast(result, call.type);
}

Id raiseEncodingConversion(Raising& r, const Inst& inst) {
  Module& m = r.m;
  if (!conversionSigns(inst.op)) return {};
  const Id value = view::Unary{inst}.value, source = m.typeOf(value);
  if (!isFloat8(m, source) && !isFloat8(m, inst.type)) return {};
  const Encoding* from = encodingOf(m, source);
  const Encoding* to = encodingOf(m, inst.type);
  if (!from || !to || conversionSigns(inst.op)->from == Sign::Unsigned) {
    fail(inst.loc, "LLVM IR has no conversion from {} to {}", describeType(m, source),
         describeType(m, inst.type));
  }
  const bool clamps = conversionChoices(m, inst).saturates;
  const bool isIntels = clamps || from->isInteger || to->isInteger;
  return r.call(fmt::format("{}{}Convert{}To{}{}", kEncodingRow.pattern, clamps ? "Clamp" : "",
                            from->name, to->name, isIntels ? "INTEL" : "EXT"),
                inst.type, {{value}}, trait::kConst);
}

}  // namespace spirula::opencl
