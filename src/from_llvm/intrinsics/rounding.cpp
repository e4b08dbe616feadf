// The rounding that an intrinsic names, where it is not to nearest even.

#include <algorithm>
#include <optional>

#include "emit/soft_float.h"
#include "from_llvm/intrinsics/intrinsics.h"
#include "ir/annotations.h"
#include "ir/views.h"

namespace spirula::from_llvm {
namespace {

using soft_float::Rounding;

struct NamedRounding {
  std::string_view name;
  Rounding rounding;
  ClOp toWhole;
};

constexpr NamedRounding kRoundings[] = {
    {"round.towardzero", Rounding::TowardZero, ClOp::trunc},
    {"round.upward", Rounding::Upward, ClOp::ceil},
    {"round.downward", Rounding::Downward, ClOp::floor},
    {"round.tonearestaway", Rounding::NearestAway, ClOp::round},
};

// None unless the intrinsic is one of IEEE 754's basic operations.
Id roundArithmetic(std::string_view name, const IntrinsicCall& call, Rounding rounding) {
  Formula f(call.b);
  const auto x = [&](size_t index) { return f(call[index]); };
  if (name == "fadd") return soft_float::add(x(0), x(1), rounding).id();
  if (name == "fsub") return soft_float::add(x(0), -x(1), rounding).id();
  if (name == "fmul") return soft_float::multiply(x(0), x(1), rounding).id();
  if (name == "fdiv") return soft_float::divide(x(0), x(1), rounding).id();
  if (name == "sqrt") return soft_float::sqrt(x(0), rounding).id();
  if (name == "fma" || name == "fmuladd") return soft_float::fma(x(0), x(1), x(2), rounding).id();
  return {};
}

Id roundConversion(Builder& b, Id conversion, const NamedRounding& named) {
  const Inst& inst = b.m[conversion];
  if (inst.op != Op::FConvert && inst.op != Op::ConvertSToF && inst.op != Op::ConvertUToF) {
    refuse("SPIR-V cannot apply '{}' to this operation", named.name);
  }
  if (const std::optional<FPRoundingMode> mode = soft_float::modeOf(named.rounding)) {
    decorate(b.m, conversion, Decoration::FPRoundingMode, {*mode});
    return conversion;
  }
  Formula f(b);
  const Sign sign = inst.op == Op::ConvertSToF ? Sign::Signed : Sign::Unsigned;
  return soft_float::convert(f(view::Unary{inst}.value, sign), inst.type, named.rounding).id();
}

}  // namespace

Id lowerIntrinsic(const Intrinsic& intrinsic, const IntrinsicCall& call) {
  const NamedRounding* named = std::ranges::find(kRoundings, call.option, &NamedRounding::name);
  // A remainder is exact.
  if (named == std::end(kRoundings) || intrinsic.name == "frem") return intrinsic.lower(call);
  if (const Id result = roundArithmetic(intrinsic.name, call, named->rounding)) return result;
  if (intrinsic.name.ends_with("rint") || intrinsic.name == "nearbyint") {
    IntrinsicCall directed = call;
    directed.detail = static_cast<uint32_t>(named->toWhole);
    return intrinsic.lower(directed);
  }
  const Id result = intrinsic.lower(call);
  return result ? roundConversion(call.b, result, *named) : result;
}

}  // namespace spirula::from_llvm
