#include "passes/legalize/printf/printf.h"

namespace spirula::legalize {

void printfCalls(Module&, const PassContext&) {}

}  // namespace spirula::legalize
