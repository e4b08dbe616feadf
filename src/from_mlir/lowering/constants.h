// Constants from attributes.
#pragma once

#include "from_mlir/lowering/lowering.h"

namespace spirula::from_mlir {

// A scalar, a complex number or a vector.
Id valueConstant(Lowering& l, const TypeInfo& type, Attr attr);
// A module-level variable for a memref or tensor of static shape. `elements` may be absent.
Id bufferVariable(Lowering& l, const TypeInfo& type, StorageClass storage, Attr elements);

}  // namespace spirula::from_mlir
