// All that needs the headers of MLIR's dialects.
#pragma once

#include <optional>
#include <string_view>

#include "from_mlir/input/view.h"

namespace mlir {
class DialectRegistry;
}  // namespace mlir

namespace spirula::from_mlir {

// The context loads each dialect when the input first names it. `spirv` is a stand-in that keeps
// the text of its types and attributes.
void registerDialects(mlir::DialectRegistry& registry);

std::optional<int64_t> enumerantOf(Attr attr);
// What follows `#spirv.`; empty for an attribute of another dialect.
std::string_view spirvTextOf(Attr attr);
// For a type that is not built into MLIR.
TypeFacts dialectTypeFacts(Type type);

}  // namespace spirula::from_mlir
