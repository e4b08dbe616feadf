// spirula graph

#include "cli/command.h"
#include "driver/driver.h"
#include "reflect/flow_graph.h"
#include "support/files.h"
#include "support/process.h"

namespace spirula::cli {
namespace {

std::string toSvg(const std::string& graph) {
  constexpr const char* kDot[] = {"dot"};
  std::optional<ProcessResult> dot = runProcess(kDot, {"-Tsvg"}, graph);
  if (!dot) fail({}, "SVG needs Graphviz's dot; install it, or ask for --format dot");
  if (!dot->succeeded) fail({}, "dot failed: {}", dot->errors.substr(0, dot->errors.find('\n')));
  return std::move(dot->output);
}

int runGraph(const Arguments& arguments) {
  const CompileOptions options = compileOptions(arguments);
  const std::string output = arguments.value("--output", "-");
  const std::string format = arguments.value("--format", output.ends_with(".svg") ? "svg" : "dot");
  if (format != "dot" && format != "svg") throw UsageError{"--format takes dot or svg"};
  return withInput(arguments.positionals[0], [&](const Source& source, Diagnostics& diagnostics) {
    const std::string graph = drawFlowGraph(compileOne(source, options, diagnostics).module,
                                            arguments.value("--function"));
    writeOutput(output, format == "svg" ? toSvg(graph) : graph);
  });
}

constexpr Option kOptions[] = {
    kOutputOption,
    {"--format", "FORMAT", "dot or svg; by default svg if the output ends in .svg"},
    {"--function", "NAME", "Which function; by default the first entry point"},
    kTargetOption,
    kExtOption,
    kWithoutOption,
    kLevelOption,
    kModuleOption,
};

}  // namespace

constexpr Command kGraphCommand{"graph",
                                "Draw a function's control flow, with its selections and loops",
                                "IN",
                                1,
                                1,
                                kOptions,
                                "spirula graph shader.spv -o shader.svg\n"
                                "spirula graph kernel.cl --target vulkan --function blur\n",
                                runGraph};

}  // namespace spirula::cli
