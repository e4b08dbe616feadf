// clspv's command line.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "driver/options.h"
#include "passes/legalize/interface/clspv/layout.h"

namespace spirula::clspv {

struct Options {
  enum class Action : uint8_t { Compile, Help, Version };
  enum class Format : uint8_t { Spirv, CList, Bitcode };

  Action action = Action::Compile;
  std::vector<std::string> inputs;  // At least one.
  bool inputsAreIr = false;
  std::string output;
  Format format = Format::Spirv;
  CompileOptions compile;  // It does not point to the layout yet.
  ClspvLayout layout;
};

// Throws `UsageError`.
Options parseOptions(std::span<const char* const> words);
std::string usage();

}  // namespace spirula::clspv
