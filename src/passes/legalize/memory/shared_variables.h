// A function that takes pointers is copied for each set of variables behind them. So kernels that
// only wrap one long function are given the same variables, and then need one copy between them.
#pragma once

#include <map>
#include <vector>

#include "ir/rewriter.h"

namespace spirula::legalize {

class VariableSharer {
 public:
  // Make it before any function is copied.
  explicit VariableSharer(const Module& m);

  // Keeps the variable from being replaced, as some copy of a function now names it.
  void fix(Id variable) { fixed_.insert(variable); }
  // `variables` are module-level, and go to a call that `call` describes but for them. If an
  // earlier kernel has made such a call with variables of the same forms, those replace them: all
  // or none. The caller patches the kernel and its entry point.
  void share(Id kernel, std::vector<uint32_t> call, const std::vector<Id>& variables,
             Replacements& replacements);

 private:
  void appendForm(std::vector<uint32_t>& key, Id kernel, Id variable) const;

  const Module& m_;
  IdHashMap<Id> users_;  // By variable: the one function that names it, or else the variable.
  IdSet fixed_;
  IdHashMap<Id> latestTakers_;  // By variable: the last kernel that was given it.
  std::map<std::vector<uint32_t>, std::vector<Id>> firstCalls_;
};

}  // namespace spirula::legalize
