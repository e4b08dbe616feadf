#include "emit/c_string.h"

#include <vector>

#include "ir/builder.h"

namespace spirula {

Id addCString(Module& m, std::string_view text, Loc loc) {
  const Id byte = intType(m, 8);
  std::vector<Id> bytes;
  bytes.reserve(text.size() + 1);
  for (const char letter : text) bytes.push_back(intConstant(m, byte, letter));
  bytes.push_back(intConstant(m, byte, 0));
  const Id type = arrayType(m, byte, bytes.size());
  const Id variable = addGlobalVariable(m, type, StorageClass::UniformConstant,
                                        compositeConstant(m, type, bytes), loc);
  decorate(m, variable, Decoration::Constant);
  return variable;
}

}  // namespace spirula
