// The `clspv` command: spirula behind the command line, and with the interface, that clvk and ANGLE
// expect of clspv.
#pragma once

#include <span>

namespace spirula::clspv {

// Whether a program that was started under this path is to be this command.
bool isCommandName(const char* path);
// Returns the exit status.
int runCommand(std::span<const char* const> words);

}  // namespace spirula::clspv
