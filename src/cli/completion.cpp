// spirula completion

#include <algorithm>

#include "cli/commands.h"

namespace spirula::cli {
namespace {

std::string targetWords() {
  std::string words;
  for (const std::string_view name : targetNames()) words.append(words.empty() ? "" : " ") += name;
  return words;
}

std::string commandWords() {
  std::string words;
  for (const Command* command : kCommands) words += fmt::format("{} ", command->name);
  return words + "--help --version";
}

std::string withSpaces(std::string_view list, char separator) {
  std::string words(list);
  std::ranges::replace(words, separator, ' ');
  return words;
}

// Each pattern makes a case of a switch from a word and what may follow it.
struct Shell {
  std::string_view name;
  std::string_view script;  // Takes the commands, the cases for values, and those for flags.
  std::string_view valueCase;
  std::string_view flagCase;
};

std::string flagCases(const Shell& shell) {
  std::string cases;
  for (const Command* command : kCommands) {
    std::string words;
    for (const FlagList flags : {command->flags, command->sharedFlags()}) {
      for (const Flag& flag : flags) words += withSpaces(flag.names, ',') + ' ';
    }
    cases += fmt::format(fmt::runtime(shell.flagCase), command->name, words + "--help");
  }
  return cases;
}

std::string valueCases(const Shell& shell) {
  std::string cases = fmt::format(fmt::runtime(shell.valueCase), "target", targetWords());
  for (const Command* command : kCommands) {
    for (const Flag& flag : command->flags) {
      if (!flag.hasChoices()) continue;
      cases += fmt::format(fmt::runtime(shell.valueCase), flag.names.substr(2),
                           withSpaces(flag.value, '|'));
    }
  }
  return cases;
}

constexpr std::string_view kBash = R"sh(_spirula() {{
  local choices word=${{COMP_WORDS[COMP_CWORD]}}
  ((COMP_CWORD == 1)) && choices='{}'
  case ${{COMP_WORDS[COMP_CWORD - 1]}} in
{}  esac
  [[ $word == -* ]] && case ${{COMP_WORDS[1]}} in
{}  esac
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}}
complete -o default -F _spirula spirula
)sh";

constexpr std::string_view kZsh = R"sh(#compdef spirula
_spirula() {{
  local choices
  ((CURRENT == 2)) && choices='{}'
  case $words[CURRENT-1] in
{}  esac
  [[ $PREFIX == -* ]] && case $words[2] in
{}  esac
  compadd -- ${{=choices}} || _files
}}
if [[ $funcstack[1] == _spirula ]]; then _spirula; else compdef _spirula spirula; fi
)sh";

constexpr std::string_view kValueCase = "    --{}) choices='{}' ;;\n";
constexpr std::string_view kFlagCase = "    {}) choices='{}' ;;\n";

constexpr Shell kShells[] = {
    {"bash", kBash, kValueCase, kFlagCase},
    {"zsh", kZsh, kValueCase, kFlagCase},
    {"fish", "complete -c spirula -n __fish_use_subcommand -f -a '{}'\n{}{}",
     "complete -c spirula -l {} -x -a '{}'\n",
     "complete -c spirula -n '__fish_seen_subcommand_from {}; and string match -q -- \"-*\" "
     "(commandline -ct)' -a '{}'\n"},
};

int runCompletion(const Arguments& arguments) {
  for (const Shell& shell : kShells) {
    if (shell.name != arguments.positionals[0]) continue;
    return writeText("-", fmt::format(fmt::runtime(shell.script), commandWords(), valueCases(shell),
                                      flagCases(shell)));
  }
  throw UsageError{"the shells are bash, zsh and fish"};
}

}  // namespace

constexpr Command kCompletionCommand{
    .name = "completion",
    .summary = "Print the completion script for bash, zsh or fish",
    .positional = "SHELL",
    .examples = "source <(spirula completion bash)",
    .run = runCompletion,
};

}  // namespace spirula::cli
