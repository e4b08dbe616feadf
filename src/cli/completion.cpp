// spirula completion

#include <algorithm>

#include "cli/commands.h"
#include "support/files.h"

namespace spirula::cli {
namespace {

constexpr std::string_view kTargets =
    "vulkan vulkan1.0 vulkan1.1 vulkan1.2 vulkan1.3 vulkan1.4 opencl opencl1.2 opencl2.0 opencl2.2 "
    "opencl3.0 spv1.0 spv1.1 spv1.2 spv1.3 spv1.4 spv1.5 spv1.6";

std::string commandWords() {
  std::string words;
  for (const Command* command : kCommands) words += fmt::format("{} ", command->name);
  return words + "--help --version";
}

std::string optionWords(const Command& command) {
  std::string words;
  for (const Option& option : command.options) words += fmt::format("{} ", option.names);
  std::ranges::replace(words, ',', ' ');
  return words + "--help";
}

// The cases of a switch on the command, which set `choices` to its options.
std::string optionCases(std::string_view pattern) {
  std::string cases;
  for (const Command* command : kCommands) {
    cases += fmt::format(fmt::runtime(pattern), command->name, optionWords(*command));
  }
  return cases;
}

constexpr std::string_view kShellCase = "      {}) choices='{}' ;;\n";

constexpr std::string_view kBash = R"sh(_spirula() {{
  local choices word=${{COMP_WORDS[COMP_CWORD]}}
  if ((COMP_CWORD == 1)); then
    choices='{}'
  elif [[ ${{COMP_WORDS[COMP_CWORD - 1]}} == --target ]]; then
    choices='{}'
  elif [[ $word == -* ]]; then
    case ${{COMP_WORDS[1]}} in
{}    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}}
complete -o default -F _spirula spirula
)sh";

constexpr std::string_view kZsh = R"sh(#compdef spirula
  local choices
  if ((CURRENT == 2)); then
    choices='{}'
  elif [[ $words[CURRENT-1] == --target ]]; then
    choices='{}'
  elif [[ $PREFIX == -* ]]; then
    case $words[2] in
{}    esac
  fi
  compadd -- ${{=choices}} || _files
)sh";

constexpr std::string_view kFish = R"sh(complete -c spirula -n __fish_use_subcommand -f -a '{}'
complete -c spirula -l target -x -a '{}'
{})sh";
constexpr std::string_view kFishCase =
    "complete -c spirula -n '__fish_seen_subcommand_from {}; and string match -q -- \"-*\" "
    "(commandline -ct)' -a '{}'\n";

int runCompletion(const Arguments& arguments) {
  const std::string& shell = arguments.positionals[0];
  if (shell != "bash" && shell != "zsh" && shell != "fish")
    throw UsageError{"the shells are bash, zsh and fish"};
  const std::string_view script = shell == "bash" ? kBash : shell == "zsh" ? kZsh : kFish;
  return withText({}, [&](const Source&, Diagnostics&) {
    writeOutput("-", fmt::format(fmt::runtime(script), commandWords(), kTargets,
                                 optionCases(shell == "fish" ? kFishCase : kShellCase)));
  });
}

}  // namespace

constexpr Command kCompletionCommand{"completion",
                                     "Print the completion script for bash, zsh or fish",
                                     "SHELL",
                                     1,
                                     1,
                                     {},
                                     "source <(spirula completion bash)\n",
                                     runCompletion};

}  // namespace spirula::cli
