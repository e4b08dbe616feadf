// Places in the input, and the names that are written there.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "from_mlir/input/line_index.h"
#include "from_mlir/input/view.h"
#include "support/diagnostics.h"

namespace spirula::from_mlir {

// A `Loc` is an offset into the text, plus one. Those past its end number the places that
// `loc(...)` or bytecode gives.
class Locations {
 public:
  // Becomes the locator of `diagnostics`, which the source's bytes must not end before.
  Locations(const Source& source, Diagnostics& diagnostics);

  Loc add(const Origin& origin) {
    const Loc offset = offsetOf(origin);
    return offset ? offset : addNamed(origin);
  }
  Loc of(Operation op);  // Or of the nearest op around it that has a place.
  // The same place with its file, line and column.
  Origin spelledOut(const Origin& origin);
  // The text is cut from a longer one, and has other lines. `spelledOut` then abandons the import.
  void markAsExcerpt() { isExcerpt_ = true; }

  // MLIR forgets the names of values, so these read them from the text, without the `%`.
  // A name that is only a number counts as none.
  std::string_view argumentName(Value argument) const;
  std::string_view resultName(Operation op) const;

 private:
  struct Place {
    uint32_t file, line, column;
  };
  struct Table {
    LineIndex lines;
    uint32_t firstNamed;
    std::vector<std::string> files{1};  // The first stands for the input itself.
    std::vector<Place> places{};
  };
  // None for a place that `loc(...)` gives.
  Loc offsetOf(const Origin& origin) const {
    return origin.file == kParsedText ? table_->lines.locOf(origin.line, origin.column)
                                      : origin.inText;
  }
  Loc addNamed(const Origin& origin);
  uint32_t fileNumber(std::string_view file);

  const Source& source_;
  std::shared_ptr<Table> table_;
  std::string_view lastFile_;
  uint32_t lastFileNumber_ = 0;
  bool isExcerpt_ = false;
};

}  // namespace spirula::from_mlir
