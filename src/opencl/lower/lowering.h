// What the files that lower calls share.
#pragma once

#include <string>
#include <vector>

#include "opencl/builtins/ir_types.h"
#include "opencl/builtins/table.h"
#include "opencl/builtins/views.h"
#include "opencl/lower/builtins.h"
#include "opencl/mangling/prefix.h"

namespace spirula::opencl {

// What `__spirv_<Name>[_<suffix>...]` says.
struct SpirvName {
  enum class Kind : uint8_t { Core, Extended, BuiltIn };
  Kind kind = Kind::Core;
  Code code;
  const Row* row = nullptr;  // Of the OpenCL C function with this code, if there is one.
  bool hasUnsignedResult = false;
  std::optional<uint32_t> component;  // Of a built-in variable.
  Choices choices;                    // The rounding mode and saturation.
};
std::optional<SpirvName> parseSpirvName(std::string_view name);

struct Builtin::Resolved {
  std::string name;
  std::vector<Type> parameters;  // Empty where the symbol does not tell.
  const Row* row = nullptr;      // Null for a `__spirv_` function.
  Choices choices;
  SpirvName spirv;
};

// One call on its way to instructions.
class Lowering {
 public:
  Lowering(Builder& builder, const Builtin::Resolved& resolved, const Call& call);

  Builder& b;
  Module& m;
  const Builtin::Resolved& builtin;
  std::span<const Id> arguments;  // Without an `sret` pointer.
  Id type;                        // Of the result, returned or stored; none if there is none.
  Code code;                      // The row's, for this overload.

  [[noreturn]] void refuse(std::string_view why) const;
  void require(bool condition, std::string_view why) const {
    if (!condition) refuse(why);
  }

  Id typeOf(size_t index) const { return m.typeOf(arguments[index]); }
  // The declared type of a parameter; void if it is not known.
  Type declared(size_t index) const;
  bool isUnsigned(size_t index) const { return numberIn(declared(index)) == Number::Unsigned; }
  uint32_t constant(size_t index) const;  // Refuses an argument that is not one.
  Id resultType() const;                  // Refuses a call without a result.

  // An argument as the instruction's operand: a predicate becomes a bool, and a pointer gets the
  // pointee that the instruction needs.
  Id operand(size_t index, Parameter parameter);
  Id toBool(Id value);
  // A bool or a vector of them as the call's result.
  Id fromBool(Id value);
  // A handle that LLVM IR has as a pointer or a number.
  Id asHandle(Id value, Id handleType);
  Id sampler(uint64_t bits);
  // The pointer before any cast to the generic address space.
  Id beforeGenericCast(Id pointer) const;
  Id scopeConstant(Scope scope) { return u32Constant(m, static_cast<uint32_t>(scope)); }
  Id semanticsConstant(MemorySemantics semantics) {
    return u32Constant(m, static_cast<uint32_t>(semantics));
  }
  // Emits an instruction with the call's result type, if it has a result.
  Id emit(Op op, Operands operands);
};

Id lowerDirect(Lowering& call);
Id lowerExtended(Lowering& call, ClOp op, const Row& row, Operands literals);
Id lowerWorkItem(Lowering& call, BuiltIn builtIn, Id dimension);
Id lowerConversion(Lowering& call);
Id lowerEncodingConversion(Lowering& call);
Id lowerSignTest(Lowering& call);
Id lowerDot(Lowering& call);
Id lowerPackedDot(Lowering& call);
Id lowerBroadcast(Lowering& call);

Id lowerBarrier(Lowering& call);
Id lowerFence(Lowering& call);
Id lowerLegacyAtomic(Lowering& call);
Id lowerAtomic(Lowering& call);
// Mends the two constant semantics of a compare-exchange. C++ allows any pair, but in SPIR-V a
// failure releases nothing, and is no stronger than a success.
void reconcileOrders(Lowering& call, std::span<Operand> operands);
Id lowerAddressSpaceQuery(Lowering& call);

Id lowerImageRead(Lowering& call);
Id lowerImageWrite(Lowering& call);
Id lowerImageQuery(Lowering& call);

Id lowerNdRange(Lowering& call);
Id lowerEnqueue(Lowering& call);

Id lowerSpirvCall(Lowering& call);

}  // namespace spirula::opencl
