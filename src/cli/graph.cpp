// spirula graph

#include "cli/command.h"
#include "driver/driver.h"
#include "reflect/flow_graph.h"
#include "support/output_file.h"
#include "support/process.h"

namespace spirula::cli {
namespace {

std::string toPicture(const std::string& graph, const std::string& format) {
  constexpr const char* kDot[] = {"dot"};
  std::optional<ProcessResult> dot = runProcess(kDot, {"-T" + format}, graph);
  if (!dot) fail({}, "a picture needs Graphviz's dot; install it, or ask for --format dot");
  if (!dot->succeeded) fail({}, "dot failed: {}", dot->errors.substr(0, dot->errors.find('\n')));
  return std::move(dot->output);
}

std::string_view formatFor(std::string_view output) {
  for (const std::string_view suffix : {".svg", ".png", ".pdf"}) {
    if (output.ends_with(suffix)) return suffix.substr(1);
  }
  return "dot";
}

int runGraph(const Arguments& arguments) {
  const CompileOptions options = compileOptions(arguments);
  const std::string output = arguments.value("--output", "-");
  const std::string format = arguments.value("--format", formatFor(output));
  return withInput(
      arguments.positionals[0], output, [&](const Source& source, Diagnostics& diagnostics) {
        const std::string graph = drawFlowGraph(compileOne(source, options, diagnostics).module,
                                                arguments.value("--function"));
        writeOutput(output, format == "dot" ? graph : toPicture(graph, format));
      });
}

constexpr Flag kFlags[] = {
    kOutputFlag,
    {"--format", "dot|svg|png|pdf", "By default as the output is named, and else dot"},
    {"--function", "NAME", "Which function; by default the first entry point"},
};

}  // namespace

constexpr Command kGraphCommand{
    .name = "graph",
    .summary = "Draw a function's control flow, with its selections and loops",
    .positional = "IN",
    .flags = kFlags,
    .compiles = true,
    .examples =
        "spirula graph shader.spv -o shader.svg\n"
        "spirula graph kernel.cl --target vulkan --function blur",
    .run = runGraph,
};

}  // namespace spirula::cli
