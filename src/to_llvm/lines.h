// The source lines of a module, as line tables.
#pragma once

#include "to_llvm/translator.h"

namespace spirula::to_llvm {

class Lines {
 public:
  explicit Lines(Translator& t) : t_(t), table_(t.out.metadata) {}

  // Needs: the builder has entered `target`.
  void enter(const Function& function, bc::Global& target);
  // What the builder makes from now on is at this OpLine, or at none.
  void moveTo(Id line) {
    if (function_ && line != line_) setLocation(line);
  }

 private:
  void setLocation(Id line);
  void addUnit();
  Metadata fileOf(Id line);

  Translator& t_;
  bc::MetadataTable& table_;
  IdHashMap<Metadata> files_;
  Metadata unit_, signature_;
  Metadata function_, file_;  // None in a function without lines.
  Id line_;
};

}  // namespace spirula::to_llvm
