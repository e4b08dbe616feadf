// Byte offsets as the locations of what MLIR's parser reads. Its own are unique triples of file,
// line and column, whose making is a fifth of the parser's time.
#pragma once

#include <llvm/Support/Allocator.h>
#include <mlir/IR/Location.h>

#include <optional>
#include <string_view>

#include "from_mlir/input/view.h"

namespace spirula::from_mlir {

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

// The first place, of either kind, that the location holds.
std::optional<Origin> originOf(mlir::LocationAttr location);

}  // namespace spirula::from_mlir
