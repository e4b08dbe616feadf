// A connection between this process and one that it starts.
#pragma once

#include <utility>

#include "platform/file.h"

namespace spirula::platform {

// What is written to either end can be read from the other. Both are closed if it cannot be made.
std::pair<File, File> connectedPair();

}  // namespace spirula::platform
