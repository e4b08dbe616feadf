// The help, from the same tables as the manual page.
#pragma once

#include <string>

#include "cli/command.h"

namespace spirula::cli {

std::string overview();
std::string helpFor(const Command& command);

}  // namespace spirula::cli
