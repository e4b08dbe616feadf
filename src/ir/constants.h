// Making constants and reading them. All made here are uniqued. A scalar zero or false is always
// an OpConstant or OpConstantFalse, never an OpConstantNull.
#pragma once

#include <optional>

#include "ir/module.h"

namespace spirula {

Id boolConstant(Module& m, bool value);
Id u32Constant(Module& m, uint32_t value);
// These take a scalar type, or a vector type, whose lanes all get the value.
// `bits` is cut or zero-extended to the width. The type may be a bool, an integer or a float.
Id bitsConstant(Module& m, Id type, uint64_t bits);
// The same for any width, from words with the lowest first.
Id wideConstant(Module& m, Id type, ListRef<uint32_t> words);
// `value` is cut or sign-extended to the width.
Id intConstant(Module& m, Id type, int64_t value);
Id floatConstant(Module& m, Id type, double value);

Id nullConstant(Module& m, Id type);
Id undefValue(Module& m, Id type);
// An OpSpecConstantComposite if a part is a specialization constant or a variable's address.
Id compositeConstant(Module& m, Id type, Ids parts);

// A constant whose value is known now: no specialization constant, and no OpUndef.
inline bool isFixedConstant(const Module& m, Id value) {
  return m.opOf(value) >= Op::ConstantTrue && m.opOf(value) <= Op::ConstantNull;
}
// The zero-extended bits of a fixed scalar constant, if they fit.
std::optional<uint64_t> constantBits(const Module& m, Id value);
std::optional<int64_t> constantSigned(const Module& m, Id value);
std::optional<double> constantFloat(const Module& m, Id value);
// The bits of a scalar constant, or of each lane of a vector whose lanes are all the same.
std::optional<uint64_t> splatBits(const Module& m, Id value);
// One part of a composite, null or undefined constant; none for any other value.
Id constantPart(Module& m, Id value, uint32_t index);

Id stringOf(Module& m, std::string_view text);  // An OpString.
Id lineOf(Module& m, Id file, uint32_t line, uint32_t column);
Id importOf(Module& m, ExtSet set);
// The set of an OpExtInst, or null if the grammar lacks it.
const spec::ExtSetSpec* extSetOf(const Module& m, const Inst& extInst);

}  // namespace spirula
