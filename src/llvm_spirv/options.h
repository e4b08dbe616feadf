// The command line of the Khronos translator.
#pragma once

#include <bitset>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "opencl/raise/raise.h"
#include "spec/spec.h"

namespace spirula::llvm_spirv {

// The translator's exit statuses.
inline constexpr int kSuccess = 0, kFailure = 1, kInvalidModule = 11, kBadValue = 255;

// Ends the command.
struct Exit {
  int status;
  std::string message;
};

enum class Action : uint8_t { ToSpirv, ToLlvm, ListConstants, Help, Version };

enum class Contraction : uint8_t { AsInput, Off, Fast };

enum class DebugSet : uint8_t { OnlyLines, OpenCl, NonSemantic };

struct Options {
  Action action = Action::ToSpirv;
  std::string input = "-";
  std::string output;
  Version maxVersion = kLatestVersion;
  std::bitset<spec::kExtensionCount> extensions;
  opencl::BuiltinNames builtins = opencl::BuiltinNames::OpenCl12;
  unsigned llvmVersion = 0;  // As in `LlvmOptions`.
  std::string specializations;
  // What the names of the intrinsics that may stay as imports start with.
  std::vector<std::string> intrinsicPrefixes;
  Contraction contraction = Contraction::AsInput;
  DebugSet debugSet = DebugSet::OnlyLines;
  bool splitsMultiplyAdd = false;
  bool keepsArgumentTypes = false;
  bool asText = false;
  std::vector<std::string> notes;  // About options that are taken but not honoured.
};

// Throws `Exit`.
Options parseOptions(std::string_view program, std::span<const std::string_view> words);

std::string usage();

// The pieces of a text between separators, but for the empty ones.
std::vector<std::string_view> split(std::string_view text, char separator);

}  // namespace spirula::llvm_spirv
