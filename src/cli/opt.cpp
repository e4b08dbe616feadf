// spirula opt

#include "cli/command.h"
#include "driver/driver.h"
#include "support/output_file.h"

namespace spirula::cli {
namespace {

std::string passList() {
  std::string text;
  for (const Pass& pass : allPasses()) {
    text += fmt::format("{:<18} {}.", pass.name, pass.summary);
    for (const auto& [label, rules] :
         {std::pair("Needs", pass.needs), {"Guarantees", pass.guarantees}}) {
      if (const std::string names = rules.names(); !names.empty()) {
        text += fmt::format(" {} {}.", label, names);
      }
    }
    text += '\n';
  }
  return text;
}

std::vector<const Pass*> chosenPasses(const Arguments& arguments) {
  std::vector<const Pass*> passes;
  for (const std::string& list : arguments.values("--pass")) {
    for (const std::string_view name : splitList(list)) {
      if (passes.emplace_back(findPass(name))) continue;
      throw UsageError{fmt::format("there is no pass '{}'; --list-passes names them", name)};
    }
  }
  return passes;
}

int runOpt(const Arguments& arguments) {
  const std::string output = arguments.value("--output", "-");
  if (arguments.has("--list-passes")) return writeText(output, passList());
  if (arguments.positionals.empty()) throw UsageError{"opt needs IN"};
  const std::vector<const Pass*> passes = chosenPasses(arguments);
  const CompileOptions options = compileOptions(arguments);
  return withInput(arguments.positionals[0], output,
                   [&](const Source& source, Diagnostics& diagnostics) {
                     writeOutput(output, runPasses(source, passes, options, diagnostics));
                   });
}

constexpr Flag kFlags[] = {
    {"--pass", "A,B", "The passes to run, in this order"},
    {"--list-passes", "", "Name each pass, with what it needs and what it guarantees"},
    kOutputFlag,
};

}  // namespace

constexpr Command kOptCommand{
    .name = "opt",
    .summary = "Run passes on the text of the IR, which is for maintainers and may change",
    .positional = "IN",
    .minPositionals = 0,
    .flags = kFlags,
    .compiles = true,
    .examples =
        "spirula compile saxpy.cl --target vulkan --print-after import 2> saxpy.ir\n"
        "spirula opt saxpy.ir --pass inline,promote,simplify\n"
        "spirula opt --list-passes",
    .run = runOpt,
};

}  // namespace spirula::cli
