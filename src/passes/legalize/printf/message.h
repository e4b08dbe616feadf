// Rewrites one of OpenCL's formats for a printer that knows only C's plainest conversions.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "emit/formula.h"

namespace spirula::legalize {

struct Message {
  std::string format;
  std::vector<Id> values;  // A scalar of 32 or 64 bits for each conversion.
};

// Vectors are spelled out, narrow types widened, and constant strings and characters pasted in.
// `numberOfString` gives the value for any other `%s`, or refuses it.
Message translateFormat(Builder& b, std::string_view format, Operands arguments,
                        FunctionRef<Id(Id pointer)> numberOfString);

}  // namespace spirula::legalize
