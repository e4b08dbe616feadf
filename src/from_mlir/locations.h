// Places in the input, and the names that are written there.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "from_mlir/input/view.h"
#include "support/diagnostics.h"

namespace spirula::from_mlir {

class Locations {
 public:
  // Becomes the locator of `diagnostics`.
  Locations(const Source& source, Diagnostics& diagnostics);

  Loc add(const FileLocation& location);
  Loc of(Operation op);  // Or of the nearest op around it that has a place.

  // MLIR forgets the names of values, so these read them from the text, without the `%`.
  // A name that is only a number counts as none.
  std::string_view argumentName(Value argument);
  std::string_view resultName(Operation op);

 private:
  struct Place {
    uint32_t file, line, column;
  };
  struct Table {
    std::vector<std::string> files{1};  // The first stands for the input itself.
    std::vector<Place> places;
  };

  uint32_t fileNumber(std::string_view file);
  std::string_view lineAt(const std::optional<FileLocation>& location);

  const Source& source_;
  std::shared_ptr<Table> table_ = std::make_shared<Table>();
  std::string_view lastFile_;
  uint32_t lastFileNumber_ = 0;
  std::vector<uint32_t> lineStarts_;
};

}  // namespace spirula::from_mlir
