// LLVM's intrinsics: tables of a name, a signature and a function that lowers a call.
#pragma once

#include <span>
#include <string_view>

#include "from_llvm/context.h"
#include "ir/builder.h"

namespace spirula::from_llvm {

struct IntrinsicCall {
  Builder& b;
  Context& context;
  Id type;
  Ids arguments;  // Without metadata. One that the signature ignores is none.
  const AttributeList& attributes;
  uint64_t functionType;    // In the bitcode.
  std::string_view option;  // The first metadata string, such as "round.upward".
  uint32_t detail;

  Id operator[](size_t index) const { return arguments[index]; }
  // An argument that LLVM requires to be a constant.
  uint64_t immediate(size_t index) const;
  template <typename Enum>
  Enum detailAs() const {
    return static_cast<Enum>(detail);
  }
};

struct Intrinsic {
  // Tells apart the intrinsics that share a function.
  struct Detail {
    uint32_t word = 0;
    constexpr Detail() = default;
    template <typename T>
    constexpr Detail(T value) : word(static_cast<uint32_t>(value)) {}
  };

  std::string_view name;  // Without "llvm.", and without the suffixes that spell types.
  // A letter for the result, a colon, and a letter for each parameter that is not metadata.
  //   i, f, v, t   the main type: integers, floats, any vector, or anything
  //   I, F, M, P   integers, floats, bools or pointers, with the lanes of the main type
  //   e            a lane of the main type
  //   n, p, V      any scalar integer, any scalar pointer, any vector
  //   ?            anything; for the result, whatever the function gives
  //   _            a parameter that is ignored;  *  all further ones are
  std::string_view signature;
  Id (*lower)(const IntrinsicCall&);
  Detail detail{};

  bool reads(size_t parameter) const;
};

// Null if there is none of that name and signature.
const Intrinsic* findIntrinsic(const Module& m, std::string_view name, const Signature& signature);
// The same in one table, for a whole name.
const Intrinsic* findByName(const Module& m, std::span<const Intrinsic> table,
                            std::string_view name, const Signature& signature);
// For a function of C's library or of a language's runtime. Null for any other.
const Intrinsic* findLibraryFunction(Context& context, const Symbol& symbol);
// Rounds as the call's option says. The caller checks the result's type.
Id lowerIntrinsic(const Intrinsic& intrinsic, const IntrinsicCall& call);

std::span<const Intrinsic> integerIntrinsics();
std::span<const Intrinsic> floatIntrinsics();
std::span<const Intrinsic> vectorIntrinsics();
std::span<const Intrinsic> matrixIntrinsics();
std::span<const Intrinsic> memoryIntrinsics();
std::span<const Intrinsic> environmentIntrinsics();
std::span<const Intrinsic> warpIntrinsics();
std::span<const Intrinsic> shaderIntrinsics();

// Gives the mode SubgroupSize to the kernels that reach one of `Context::warpUsers`.
void requireWarpSize(Context& context);

// The OpenCL.std instruction in `detail`, on the arguments as they are.
Id callOpenCl(const IntrinsicCall& call);
Id lowerTrap(const IntrinsicCall& call);

// A vector of `type` whose lanes come from `laneAt`, in order.
Id gatherLanes(Builder& b, Id type, FunctionRef<Id(uint32_t)> laneAt);
// A struct of the two values.
Id makePair(Builder& b, Id first, Id second);

}  // namespace spirula::from_llvm
