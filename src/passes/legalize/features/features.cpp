#include "passes/legalize/features/features.h"

namespace spirula::legalize {

void features(Module&, const PassContext&) {}

}  // namespace spirula::legalize
