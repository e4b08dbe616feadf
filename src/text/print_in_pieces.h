// Printing a large module without holding all of its text.
#pragma once

#include "text/text.h"

namespace spirula::text {

struct TextSink {
  FunctionRef<void(std::string_view)> append;
  // The text opens with what its functions use, so a late function may need that made longer: the
  // first so many characters are to be replaced. This happens once at most, after all else.
  FunctionRef<void(size_t, std::string_view)> replaceStart;
};

void printInPieces(const Module& m, const PrintOptions& options, const TextSink& sink);

}  // namespace spirula::text
