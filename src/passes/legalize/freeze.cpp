#include "passes/legalize/freeze.h"

namespace spirula::legalize {

void freeze(Module&, const PassContext&) {}

}  // namespace spirula::legalize
