// Parses the command line and runs one command.

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <csignal>
#include <cstdio>

#include "cli/commands.h"

namespace spirula::cli {
namespace {

int usageError(std::string_view command, std::string_view message) {
  fmt::print(stderr, "spirula: error: {}\nRun 'spirula {}{}--help' for more.\n", message, command,
             command.empty() ? "" : " ");
  return kBadUsage;
}

void printOverview(std::FILE* stream) {
  fmt::print(stream, "{}\n\nUsage: spirula COMMAND [OPTIONS]\n\nCommands:\n", kTagline);
  for (const Command* command : kCommands) {
    fmt::print(stream, "  {:<11} {}\n", command->name, command->summary);
  }
  fmt::print(
      stream,
      "\nExample:\n  spirula compile kernel.mlir --target vulkan -o kernel.spv\n\n"
      "'spirula COMMAND --help' has a command's options, and 'spirula --version' the version.\n");
}

// CLI11 takes the words in reverse, and long names only with two dashes.
std::vector<std::string> wordsFor(std::span<char*> given) {
  std::vector<std::string> words(given.rbegin(), given.rend());
  for (std::string& word : words) {
    if (word.starts_with("-cl-std")) word.insert(0, "-");
  }
  return words;
}

void describe(CLI::App& app, const Command& command, Arguments& arguments) {
  if (command.maxPositionals != 0) {
    app.add_option(std::string(command.positional), arguments.positionals)
        ->type_name("")
        ->required(command.minPositionals > 0)
        ->expected(std::max(command.minPositionals, 1), command.maxPositionals)
        ->allow_extra_args(command.maxPositionals != 1);
  }
  for (const Option& option : command.options) {
    const std::string_view key = option.names.substr(option.names.rfind(',') + 1);
    const auto store = [&arguments, key](const CLI::results_t& values) {
      for (const std::string& value : values) arguments.options.emplace_back(key, value);
      return true;
    };
    app.add_option(std::string(option.names), store, std::string(option.help))
        ->type_name(std::string(option.value))
        ->expected(option.value.empty() ? 0 : 1)
        ->multi_option_policy(option.repeats ? CLI::MultiOptionPolicy::TakeAll
                                             : CLI::MultiOptionPolicy::TakeLast);
  }
}

std::string indented(std::string_view lines) {
  std::string text = "  ";
  for (const char byte : lines.substr(0, lines.find_last_not_of('\n') + 1)) {
    text += byte == '\n' ? "\n  " : std::string(1, byte);
  }
  return text;
}

int runCommand(const Command& command, std::span<char*> words) {
  CLI::App app(std::string(command.summary), fmt::format("spirula {}", command.name));
  Arguments arguments;
  describe(app, command, arguments);
  try {
    app.parse(wordsFor(words));
    return command.run(arguments);
  } catch (const CLI::CallForHelp&) {
    fmt::print("{}Examples:\n{}\n", app.help(), indented(command.examples));
    return kSuccess;
  } catch (const CLI::ParseError& error) {
    return usageError(command.name, error.what());
  } catch (const UsageError& error) {
    return usageError(command.name, error.message);
  }
}

int run(std::span<char*> words) {
  if (words.empty()) {
    printOverview(stderr);
    return kBadUsage;
  }
  const std::string_view name = words[0];
  if (name == "--help" || name == "-h" || name == "help") {
    printOverview(stdout);
    return kSuccess;
  }
  if (name == "--version") {
    fmt::print("spirula {}\n", SPIRULA_VERSION);
    return kSuccess;
  }
  for (const Command* command : kCommands) {
    if (command->name == name) return runCommand(*command, words.subspan(1));
  }
  return usageError("", fmt::format("there is no command '{}'", name));
}

}  // namespace
}  // namespace spirula::cli

int main(int argc, char** argv) {
  // A write past the file size limit should fail like one to a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return spirula::cli::run(std::span(argv, argc).subspan(1));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "spirula: error: %s\n", error.what());
    return spirula::cli::kBadInput;
  }
}
