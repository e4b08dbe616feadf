#include "ir/constants.h"

#include <algorithm>

#include "ir/types.h"

namespace spirula {
namespace {

Id splatIfVector(Module& m, Id type, Id scalar) {
  if (!isVector(m, type)) return scalar;
  return m.intern(Op::ConstantComposite, type, std::vector<Operand>(laneCount(m, type), scalar));
}

Id internString(Module& m, Op op, std::string_view text) {
  Operand words[8];
  if (text.size() < sizeof words && text.find('\0') == std::string_view::npos) {
    text.copy(reinterpret_cast<char*>(words), text.size());
    return m.intern(op, {}, std::span(words, stringWords(text)));
  }
  std::vector<Operand> operands;
  appendString(operands, text);
  return m.intern(op, {}, operands);
}

Id scalarConstant(Module& m, Id type, uint64_t bits) {
  const Inst& inst = m[type];
  if (inst.op == Op::TypeBool) {
    return m.intern((bits & 1) != 0 ? Op::ConstantTrue : Op::ConstantFalse, type, {});
  }
  const uint32_t width = inst.word(0);
  // A signed type's spare bits repeat its sign.
  const bool isSigned = inst.op == Op::TypeInt && inst.word(1) != 0;
  bits = isSigned ? static_cast<uint64_t>(signExtend(bits, width)) : bits & lowBits(width);
  const auto low = static_cast<uint32_t>(bits), high = static_cast<uint32_t>(bits >> 32);
  if (width <= 32) return m.intern(Op::Constant, type, {low});
  return width <= 64 ? m.intern(Op::Constant, type, {low, high})
                     : wideConstant(m, type, {low, high});
}

}  // namespace

Id boolConstant(Module& m, bool value) { return scalarConstant(m, boolType(m), value ? 1 : 0); }
Id u32Constant(Module& m, uint32_t value) {
  return m.intern(Op::Constant, intType(m, 32), {value});
}

Id bitsConstant(Module& m, Id type, uint64_t bits) {
  return splatIfVector(m, type, scalarConstant(m, scalarOf(m, type), bits));
}

Id wideConstant(Module& m, Id type, ListRef<uint32_t> words) {
  const uint32_t width = bitWidth(m, type);
  const auto word = [&](size_t index) { return index < words.size() ? words[index] : 0; };
  if (width <= 64) return bitsConstant(m, type, uint64_t{word(1)} << 32 | word(0));
  std::vector<Operand> operands(ceilDiv(width, 32));
  for (size_t index = 0; index < operands.size(); ++index) operands[index] = word(index);
  if (width % 32 != 0) operands.back().word &= static_cast<uint32_t>(lowBits(width % 32));
  return splatIfVector(m, type, m.intern(Op::Constant, scalarOf(m, type), operands));
}

Id intConstant(Module& m, Id type, int64_t value) {
  const auto bits = static_cast<uint64_t>(value);
  if (value >= 0 || bitWidth(m, type) <= 64) return bitsConstant(m, type, bits);
  std::vector<uint32_t> words(ceilDiv(bitWidth(m, type), 32), ~0U);
  words[0] = static_cast<uint32_t>(bits);
  words[1] = static_cast<uint32_t>(bits >> 32);
  return wideConstant(m, type, words);
}

Id floatConstant(Module& m, Id type, double value) {
  return bitsConstant(m, type, encodeFloat(value, floatFormatOf(m, type)));
}

Id nullConstant(Module& m, Id type) {
  const Op op = m.opOf(type);
  const bool isScalar = op == Op::TypeBool || op == Op::TypeInt || op == Op::TypeFloat;
  return isScalar ? scalarConstant(m, type, 0) : m.intern(Op::ConstantNull, type, {});
}

Id undefValue(Module& m, Id type) { return m.intern(Op::Undef, type, {}); }

Id compositeConstant(Module& m, Id type, Ids parts) {
  const bool isFixed = std::ranges::all_of(
      parts, [&](Id part) { return isFixedConstant(m, part) || m.opOf(part) == Op::Undef; });
  return m.intern(isFixed ? Op::ConstantComposite : Op::SpecConstantComposite, type,
                  std::vector<Operand>(parts.begin(), parts.end()));
}

std::optional<uint64_t> constantBits(const Module& m, Id value) {
  const Inst& inst = m[value];
  switch (inst.op) {
  case Op::ConstantTrue: return 1;
  case Op::ConstantFalse: return 0;
  case Op::ConstantNull:
    if (isVector(m, inst.type) || isPointer(m, inst.type) || bitWidth(m, inst.type) == 0) break;
    return 0;
  case Op::Constant: {
    for (size_t index = 2; index < inst.size; ++index) {
      if (inst.word(index) != 0) return std::nullopt;
    }
    const uint64_t high = inst.size > 1 ? inst.word(1) : 0;
    return (high << 32 | inst.word(0)) & lowBits(bitWidth(m, inst.type));
  }
  default: break;
  }
  return std::nullopt;
}

std::optional<int64_t> constantSigned(const Module& m, Id value) {
  const std::optional<uint64_t> bits = constantBits(m, value);
  if (!bits) return std::nullopt;
  const uint32_t width = bitWidth(m, m.typeOf(value));
  if (width > 64 && *bits >> 63 != 0) return std::nullopt;
  return signExtend(*bits, width);
}

std::optional<double> constantFloat(const Module& m, Id value) {
  const std::optional<uint64_t> bits = constantBits(m, value);
  if (!bits || !isFloat(m, m.typeOf(value))) return std::nullopt;
  return decodeFloat(*bits, floatFormatOf(m, m.typeOf(value)));
}

std::optional<uint64_t> splatBits(const Module& m, Id value) {
  const Inst& inst = m[value];
  if (!isFixedConstant(m, value)) return std::nullopt;
  if (!isVector(m, inst.type)) return constantBits(m, value);
  if (inst.op == Op::ConstantNull) return 0;
  const bool isSplat = inst.op == Op::ConstantComposite && inst.size != 0 &&
                       std::ranges::count(inst.operands(), inst.data[0]) == inst.size;
  return isSplat ? constantBits(m, inst.id(0)) : std::nullopt;
}

Id constantPart(Module& m, Id value, uint32_t index) {
  const Inst& inst = m[value];
  if (inst.op == Op::ConstantComposite || inst.op == Op::SpecConstantComposite) {
    return index < inst.size ? inst.id(index) : Id{};
  }
  if (inst.op != Op::ConstantNull && inst.op != Op::Undef) return {};
  const Id part = partType(m, inst.type, index);
  if (!part) return {};
  return inst.op == Op::Undef ? undefValue(m, part) : nullConstant(m, part);
}

Id stringOf(Module& m, std::string_view text) { return internString(m, Op::String, text); }

Id lineOf(Module& m, Id file, uint32_t line, uint32_t column) {
  return m.intern(Op::Line, {}, {file, line, column});
}

Id importOf(Module& m, ExtSet set) {
  if (set == ExtSet::GlslStd450 && m.glslImport()) return m.glslImport();
  if (set == ExtSet::OpenClStd && m.openClImport()) return m.openClImport();
  return internString(m, Op::ExtInstImport, spec::of(set).importName);
}

const spec::ExtSetSpec* extSetOf(const Module& m, const Inst& extInst) {
  const Id import = extInst.id(0);
  if (!m.isMathImport(import)) return spec::findExtSet(m[import].string(0));
  return &spec::of(import == m.glslImport() ? ExtSet::GlslStd450 : ExtSet::OpenClStd);
}

}  // namespace spirula
