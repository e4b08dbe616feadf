// Byte offsets as the locations of what MLIR's parser reads. Its own are unique triples of file,
// line and column, which are slow to make.
#pragma once

#include <llvm/Support/Allocator.h>
#include <mlir/IR/Location.h>

#include <string_view>

#include "support/diagnostics.h"

namespace spirula::tricks {

// Owns the locations, so it must outlive the ops that have them.
class TextLocations {
 public:
  // While `parse` runs, a parser of `text` on this thread gives offsets as locations.
  bool during(mlir::MLIRContext& context, std::string_view text, llvm::function_ref<bool()> parse);
  // None for a character outside the text.
  mlir::LocationAttr at(const char* character);

 private:
  std::string_view text_;
  const mlir::AbstractAttribute* kind_ = nullptr;
  llvm::BumpPtrAllocator storage_;
};

// None for a location that `TextLocations` has not made.
Loc offsetOf(mlir::LocationAttr location);

}  // namespace spirula::tricks
