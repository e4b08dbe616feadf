#include "passes/opt/shrink_integers.h"

namespace spirula::opt {

void shrinkIntegers(Module&, const PassContext&) {}

}  // namespace spirula::opt
