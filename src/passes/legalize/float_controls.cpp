#include "passes/legalize/float_controls.h"

namespace spirula::legalize {

void floatControls(Module&, const PassContext&) {}

}  // namespace spirula::legalize
