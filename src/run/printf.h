// What a shader's `printf` has left in its buffer, as text.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "reflect/description.h"

namespace spirula::run {

struct Printed {
  std::string text;
  bool isCutOff = false;  // The buffer was too small, or the kernel has damaged it.
};

// The first word counts the words after it. A record is a format's index and then its arguments,
// each padded to whole words.
Printed formatPrintf(std::string_view buffer, std::span<const PrintfFormat> formats);

}  // namespace spirula::run
