// Following a memref back through its views.
#pragma once

#include <mlir/Interfaces/ViewLikeInterface.h>

namespace spirula::mlir_plugin {

inline mlir::Value sourceOfViews(mlir::Value buffer) {
  while (auto view = buffer.getDefiningOp<mlir::ViewLikeOpInterface>())
    buffer = view.getViewSource();
  return buffer;
}

}  // namespace spirula::mlir_plugin
