#include "llvm_spirv/spec_constants.h"

#include <algorithm>
#include <array>
#include <map>

#include "ir/annotations.h"
#include "ir/types.h"
#include "llvm_spirv/options.h"
#include "passes/link/spec_values.h"
#include "passes/link/specialize.h"
#include "support/numbers.h"
#include "support/wording.h"

namespace spirula::llvm_spirv {
namespace {

struct SpecConstant {
  uint32_t number;
  Id id;
  uint64_t bytes;
};

std::vector<SpecConstant> specConstantsOf(const VerifiedModule& verified) {
  const Module& m = verified.module;
  std::vector<SpecConstant> constants;
  for (const Id id : verified.globals.insts) {
    const std::optional<uint32_t> number = decorationValue(m, id, Decoration::SpecId);
    if (number) constants.push_back({*number, id, ceilDiv(bitWidth(m, m.typeOf(id)), 8)});
  }
  return constants;
}

struct ValueType {
  std::string_view name;
  uint32_t bits;
  std::optional<FloatFormat> format{};
};
constexpr std::array kValueTypes{ValueType{"i1", 1},
                                 ValueType{"i8", 8},
                                 ValueType{"i16", 16},
                                 ValueType{"i32", 32},
                                 ValueType{"i64", 64},
                                 ValueType{"f16", 16, kHalf},
                                 ValueType{"f32", 32, kSingle},
                                 ValueType{"f64", 64, kDouble}};

}  // namespace

std::string listSpecConstants(const VerifiedModule& verified) {
  const Module& m = verified.module;
  const std::vector<SpecConstant> constants = specConstantsOf(verified);
  std::string text = fmt::format("Number of scalar specialization constants in the module = {}\n",
                                 constants.size());
  for (const SpecConstant& constant : constants) {
    const Id type = m.typeOf(constant.id);
    text += fmt::format("Spec const id = {}, size in bytes = {}, type = {}{}\n", constant.number,
                        constant.bytes, isFloat(m, type) ? 'f' : 'i', bitWidth(m, type));
  }
  return text;
}

void specialize(VerifiedModule& verified, std::string_view settings) {
  if (settings.empty()) return;
  Module& m = verified.module;
  std::vector<FrozenConstant> frozen;
  std::multimap<uint32_t, SpecConstant> constants;
  for (const SpecConstant& constant : specConstantsOf(verified))
    constants.emplace(constant.number, constant);
  for (const std::string_view setting : split(settings, ' ')) {
    const auto problem = [&](std::string_view why) {
      return Exit{kBadValue, fmt::format("--spec-const '{}': {}", setting, why)};
    };
    const std::vector<std::string_view> fields = split(setting, ':');
    const std::optional<uint32_t> number =
        fields.size() == 3 ? parseNumber<uint32_t>(fields[0]) : std::nullopt;
    if (!number) throw problem("expected ID:TYPE:VALUE");
    const auto* type = std::find_if(kValueTypes.begin(), kValueTypes.end(),
                                    [&](const ValueType& each) { return each.name == fields[1]; });
    if (type == kValueTypes.end())
      throw problem("the types are i1, i8, i16, i32, i64, f16, f32 and f64");
    const std::optional<uint64_t> bits = parseSpecBits(fields[2], type->bits, type->format);
    if (!bits) throw problem(fmt::format("the value is not {}", withArticle(type->name)));
    const auto [first, last] = constants.equal_range(*number);
    if (first == last) throw problem("the module has no specialization constant with this id");
    for (auto each = first; each != last; ++each) {
      const SpecConstant& constant = each->second;
      if (constant.bytes != ceilDiv(type->bits, 8))
        throw problem(fmt::format("the constant has {} bytes", constant.bytes));
      frozen.push_back(
          {constant.id, isBool(m, m.typeOf(constant.id)) ? uint64_t{*bits != 0} : *bits});
    }
  }
  freezeSpecConstants(m, frozen);
}

}  // namespace spirula::llvm_spirv
