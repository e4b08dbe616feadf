#include "passes/legalize/traps.h"

namespace spirula::legalize {

void traps(Module&, const PassContext&) {}

}  // namespace spirula::legalize
