// Decorations, execution modes and loop hints that come from metadata and from flags. What is only
// a hint is dropped unless the target welcomes it.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "from_llvm/context.h"
#include "ir/builder.h"

namespace spirula::from_llvm {

// The operands for an enumerant, if the metadata has just those and the target allows them all.
std::optional<std::vector<Operand>> decodeEnumerant(const Context& context, OperandKind kind,
                                                    int64_t value,
                                                    std::span<const MetadataRef> parameters);

// From a list such as `!spirv.Decorations`, whose items are a decoration's number and parameters.
void applyDecorations(const Context& context, Id target, MetadataRef list);

// The same address, from an instruction of its own that has the list's cache controls: a plain
// offset or cast would not outlast legalisation. With `operand`, each item ends with the index of
// an operand, and only those for this one count. `pointee` may be none.
Id applyCacheControls(Builder& b, const Context& context, Id pointer, Id pointee, MetadataRef list,
                      std::optional<int64_t> operand = {});

// A LoopHint from `!llvm.loop`, or none.
Id loopHint(const Context& context, MetadataRef loop, Loc loc);

// Turns an instruction's flags, as bitcode has them, into decorations. Instructions with the same
// flags share one list.
class FlagDecorator {
 public:
  explicit FlagDecorator(const Context& context);

  bool keepsWrapFlags() const { return hasWrapFlags_; }
  bool keepsMaxError() const { return hasMaxError_; }

  void applyWrapFlags(Id inst, uint64_t flags);
  void applyFastMath(Id inst, uint64_t flags);
  void forbidContraction(Id inst);

 private:
  Module& m_;
  bool hasWrapFlags_, hasMaxError_, hasFastMath_;
  bool hasFastMathBeyondArithmetic_;
  std::array<Id, 4> wrapLists_{};
  std::array<Id, 32> fastMathLists_{};
  Id noContraction_;
};

}  // namespace spirula::from_llvm
