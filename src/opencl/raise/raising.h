// What the files that raise instructions share.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "ir/rewriter.h"
#include "opencl/builtins/ir_types.h"
#include "opencl/builtins/table.h"
#include "opencl/builtins/views.h"
#include "opencl/raise/raise.h"

namespace spirula::opencl {

// A value, with what a mangled name says beyond the value's own type.
struct Argument {
  Id value;
  Sign sign = Sign::Signed;
  std::optional<Primitive> spelledAs{};  // The type, or for a pointer the pointee.
  Id pointee{};                          // In place of the pointer's own.
  bool isConst = false;
  bool isVolatile = false;
  bool isAtomic = false;
};

namespace trait {
// Only for `Raising::call`: the first argument is where the result goes.
inline constexpr uint8_t kSret = 16;
// Only for `Raising::call`: the handles are spelled as SPIR-V's types, not OpenCL C's.
inline constexpr uint8_t kSpirvTypes = 32;
}  // namespace trait

// Each `raise` function returns the instruction's replacement, which is the call if there is no
// value. It returns none, before it emits anything, if OpenCL C cannot say it.
class Raising {
 public:
  Raising(Module& module, BuiltinNames builtinNames) : b(module), m(module), names(builtinNames) {}

  Rewriter b;
  Module& m;
  const BuiltinNames names;

  // `type` is none if there is no result.
  Id call(std::string_view name, Id type, ListRef<Argument> arguments, uint8_t traits = 0);
  // The rows with this code, but for those that are `kLowerOnly`.
  const std::vector<const Row*>& rowsOf(Op op);
  const Row& rowOf(ClOp op);

  Id toGeneric(Id pointer);
  // A pointer to a copy of the value in a new local variable.
  Id spill(Id value);
  // The first lanes of a scalar or a vector, with zeros for those that it lacks.
  Id resize(Id value, uint32_t lanes);
  Id word() { return intType(m, 32); }

 private:
  struct Import {
    Id function;
    Id type;
  };

  Id declare(std::string_view name, Id type, ListRef<Argument> arguments, uint8_t traits);

  std::string key_;
  std::unordered_map<std::string, Id> byKey_;
  std::unordered_map<std::string, Import> bySymbol_;
  std::unordered_map<Op, std::vector<const Row*>> rows_;
  std::unordered_map<ClOp, const Row*> extendedRows_;
};

// A number or a vector of numbers that OpenCL C has a name for.
bool isOpenClNumber(const Module& m, Id type);
// None for bools and for numbers that OpenCL C lacks.
std::optional<Primitive> primitiveOf(const Module& m, Id scalar, Sign sign);
// As in "__spirv_ImageRead_Rfloat4".
std::string resultSuffix(const Module& m, Id type, Sign sign);
// The sign that a row's choice of `code` stands for.
Sign signOf(const Row& row, Code code);

struct ConversionSigns {
  Sign from;
  Sign to;
};
// None unless the instruction converts between numbers.
std::optional<ConversionSigns> conversionSigns(Op op);
// The rounding mode and saturation that decorate it.
Choices conversionChoices(const Module& m, const Inst& inst);

Id raiseDirect(Raising& r, const Inst& inst, const Row& row);
Id raiseExtended(Raising& r, const Inst& inst);
Id raiseConversion(Raising& r, const Inst& inst);
// For those with an 8-bit float, under any `BuiltinNames`.
Id raiseEncodingConversion(Raising& r, const Inst& inst);
Id raiseSignTest(Raising& r, const Inst& inst, const Row& row);
Id raiseDot(Raising& r, const Inst& inst);
Id raiseBroadcast(Raising& r, const Inst& inst);
// `component` is none for all of it.
Id raiseBuiltIn(Raising& r, BuiltIn builtIn, Id type, Id component);

Id raiseBarrier(Raising& r, const Inst& inst, const Row& row);
Id raiseFence(Raising& r, const Inst& inst);
Id raiseAtomic(Raising& r, const Inst& inst);
Id raiseAddressSpaceQuery(Raising& r, const Inst& inst);

Id raiseImageRead(Raising& r, const Inst& inst);
Id raiseImageWrite(Raising& r, const Inst& inst);
Id raiseImageQuery(Raising& r, const Inst& inst);
Id raiseNdRange(Raising& r, const Inst& inst);
Id raiseEnqueue(Raising& r, const Inst& inst);

// As `__spirv_<Op>`, which can say anything.
Id raiseAsSpirv(Raising& r, const Inst& inst);

}  // namespace spirula::opencl
