// A dump is the IR's text (ir/text/text.h) under a line with the options that shape the passes:
//
//   spirula.ir --target vulkan1.3 --without Int64 -O0 --after math
//
// So it needs nothing else to be compiled on, or to be a test. Options of the command line follow
// those of the dump, and so override them.
#pragma once

#include <string>

#include "driver/options.h"
#include "ir/text/text.h"

namespace spirula {

std::string dumpHeader(const PassContext& context, std::string_view stage);

bool isDump(std::string_view text);

struct Dump {
  Module module;
  ir_text::Names names;
  Target target;
  PassOptions options;
  std::string stage;
};

Dump readDump(std::string_view text, const CompileOptions& options);

}  // namespace spirula
