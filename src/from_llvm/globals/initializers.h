// The initial contents of global variables.
#pragma once

#include "from_llvm/globals/constants.h"

namespace spirula::from_llvm {

class Initializers {
 public:
  Initializers(Context& context, Symbols& symbols, Constants& constants)
      : context_(context), symbols_(symbols), constants_(constants) {}

  void initialize(size_t variable);

 private:
  Id toModuleLevel(Id value);
  Id toStorage(Id value);
  Id convertToStorage(Id value, Id stored);
  Id toWords(Id value, Id stored);

  Context& context_;
  Symbols& symbols_;
  Constants& constants_;
  IdHashMap<Id> moduleLevel_, stored_;
};

}  // namespace spirula::from_llvm
