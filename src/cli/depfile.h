// Dependency files, in the part of make's syntax that ninja and CMake read too.
#pragma once

#include <span>
#include <string>

namespace spirula::cli {

// Fails for a name that has no spelling there.
std::string dependencyRule(std::span<const std::string> outputs,
                           std::span<const std::string> inputs);

}  // namespace spirula::cli
