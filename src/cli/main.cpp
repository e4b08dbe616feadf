// Parses the command line and runs one command.

#include <cstdio>

#include "cli/commands.h"
#include "cli/manual.h"
#include "platform/file.h"

namespace spirula::cli {
namespace {

int usageError(std::string_view command, std::string_view message) {
  fmt::print(stderr, "spirula: error: {}\nRun 'spirula {}{}--help' for more.\n", message, command,
             command.empty() ? "" : " ");
  return kBadUsage;
}

void checkPositionals(const Command& command, const std::vector<std::string>& given) {
  if (given.size() < command.minPositionals) {
    throw UsageError{fmt::format("{} needs {}", command.name, command.positional)};
  }
  if (given.size() > command.maxPositionals) {
    throw UsageError{fmt::format("'{}' is one argument too many", given[command.maxPositionals])};
  }
}

int runCommand(const Command& command, std::span<const char* const> words) {
  static constexpr Flag kHelp[] = {{"-h,--help"}};
  try {
    const Arguments arguments = readArguments(words, {command.flags, command.sharedFlags(), kHelp});
    if (arguments.has("--help")) return writeText("-", helpFor(command));
    checkPositionals(command, arguments.positionals);
    return command.run(arguments);
  } catch (const UsageError& error) {
    return usageError(command.name, error.message);
  }
}

int run(std::span<const char* const> words) {
  if (words.empty()) {
    std::fputs(overview().c_str(), stderr);
    return kBadUsage;
  }
  const std::string_view first = words[0];
  if (first == "--version") return writeText("-", "spirula " SPIRULA_VERSION "\n");
  const bool wantsHelp = first == "--help" || first == "-h" || first == "help";
  if (wantsHelp && words.size() == 1) return writeText("-", overview());
  const std::string_view name = words[wantsHelp ? 1 : 0];
  for (const Command* command : kCommands) {
    if (command->name != name) continue;
    return wantsHelp ? writeText("-", helpFor(*command)) : runCommand(*command, words.subspan(1));
  }
  const bool isFile = name.find('.') != std::string_view::npos;
  return usageError("", fmt::format("there is no command '{}'{}", name,
                                    isFile ? "; put one first, such as 'compile'" : ""));
}

}  // namespace
}  // namespace spirula::cli

int main(int argc, char** argv) {
  spirula::platform::surviveFileSizeLimit();
  try {
    return spirula::cli::run(std::span(argv, argc).subspan(1));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "spirula: error: %s\n", error.what());
    return spirula::cli::kBadInput;
  }
}
