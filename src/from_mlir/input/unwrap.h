// Between the view and MLIR's own classes.
#pragma once

#include <mlir/IR/Attributes.h>
#include <mlir/IR/Location.h>
#include <mlir/IR/Types.h>

#include "from_mlir/input/view.h"

namespace spirula::from_mlir {

inline mlir::Attribute unwrap(Attr attr) {
  return mlir::Attribute::getFromOpaquePointer(attr.raw());
}
inline mlir::Type unwrap(Type type) { return mlir::Type::getFromOpaquePointer(type.raw()); }
inline Attr wrap(mlir::Attribute attr) { return Attr(attr.getAsOpaquePointer()); }
inline Type wrap(mlir::Type type) { return Type(type.getAsOpaquePointer()); }

// The first place, of either kind, that the location holds.
std::optional<Origin> originOf(mlir::LocationAttr location);

}  // namespace spirula::from_mlir
