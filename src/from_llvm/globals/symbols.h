// Global variables and functions. Each enters the module when something first needs it, so what
// nothing reaches costs nothing and cannot be refused.
#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "from_llvm/context.h"
#include "ir/id_map.h"

namespace spirula::from_llvm {

// Stands for `__spirv_BuiltIn*` until `readBuiltInVariables` has run.
struct BuiltInVariable {
  BuiltIn builtIn{};
  Id type;
};

class Symbols {
 public:
  explicit Symbols(Context& context);

  // The share's kernels and, unless only they are wanted, all that the module exports.
  void addRoots();
  Function& function(size_t number);
  Id variable(size_t number);
  // The OpFunction or the variable, if it is in the module.
  Id find(size_t number) const { return entries_[number].id; }

  // The next symbol in the module that still lacks its body or its initializer.
  std::optional<size_t> nextUnfinished();
  const IdHashMap<BuiltInVariable>& builtInVariables() const { return builtInVariables_; }

 private:
  struct Entry {
    Id id;
    Function* function = nullptr;
  };

  bool isExported(const Symbol& symbol) const;
  void admitToPartition(size_t number);
  void link(size_t number);
  Function& declareFunction(size_t number);
  void annotateSignature(const Symbol& symbol, const Function& function);
  Id declareVariable(size_t number);

  Context& context_;
  std::vector<Entry> entries_;
  std::vector<size_t> definitions_;
  size_t finishedCount_ = 0, copiedBits_ = 0;
  bool hasMetVectorCompute_ = false;
  IdHashMap<BuiltInVariable> builtInVariables_;
  // For a function type, an attribute list and whether it is a kernel's: the annotations of each
  // parameter and the result.
  std::map<std::tuple<uint64_t, uint64_t, bool>, std::vector<Id>> signatureAnnotations_;
};

// AMD's kernels get by reference what the host passes by value.
inline bool isPassedByValue(const Symbol& function, const Attributes& parameter) {
  return parameter.byValue || (parameter.byReference && function.isKernel);
}

// What a parameter points to, as LLVM's type, if an attribute or a typed pointer says so.
Id attributedPointee(Context& context, const Symbol& function, size_t parameter);

}  // namespace spirula::from_llvm
