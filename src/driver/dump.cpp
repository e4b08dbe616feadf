#include "driver/dump.h"

#include <iterator>
#include <sstream>

#include "driver/flags.h"
#include "driver/pass_runner.h"

namespace spirula {
namespace {

constexpr std::string_view kKeyword = "spirula.ir";

constexpr Flag kDumpFlags[] = {
    {"--after", "STAGE", "The stage of the pipeline that the IR has reached"},
    {"--shader", "", "Of a target that has both shaders and kernels, take shaders"},
};

std::string capabilityList(FunctionRef<bool(Capability)> isWanted) {
  std::string list;
  for (const spec::Enumerant& row : spec::of(OperandKind::Capability).enumerants) {
    if (isWanted(Capability{row.value})) list += (list.empty() ? "" : ",") + std::string(row.name);
  }
  return list;
}

// One word that `parseTarget` takes.
std::string targetWord(const Target& target) {
  if (std::string problem; parseTarget(target.name, problem)) return target.name;
  const char* const api = target.api == Api::Universal ? ""
                          : target.isShader            ? ",api=Vulkan"
                                                       : ",api=OpenCL";
  return fmt::format(
      "#spirv.vce<v{},[{}],[]>{}", versionName(target.maxVersion),
      capabilityList([&](Capability each) { return target.capabilities.contains(each); }), api);
}

std::string extensionList(const Target& target, const Target& plain) {
  if (target.extensions.all()) return "all";
  std::string list;
  for (size_t index = 0; index < spec::kExtensionCount; ++index) {
    if (!target.extensions[index] || plain.extensions[index]) continue;
    list += (list.empty() ? "" : ",") + std::string(spec::nameOf(static_cast<Extension>(index)));
  }
  return list;
}

// Past blank lines and comments.
size_t headerStart(std::string_view text) {
  size_t at = text.find_first_not_of(" \t\r\n");
  while (at < text.size() && text.substr(at).starts_with("//")) {
    at = text.find_first_not_of(" \t\r\n", text.find('\n', at));
  }
  return std::min(at, text.size());
}

Arguments readHeader(std::string_view line, Loc loc) {
  std::istringstream stream{std::string(line.substr(kKeyword.size()))};
  const std::vector<std::string> words(std::istream_iterator<std::string>(stream), {});
  std::vector<const char*> pointers;
  pointers.reserve(words.size());
  for (const std::string& word : words) pointers.push_back(word.c_str());
  try {
    Arguments arguments = readArguments(pointers, {kCompileFlags, kDumpFlags});
    if (arguments.positionals.empty()) return arguments;
    fail(loc, "'{}' is no option", arguments.positionals[0]);
  } catch (const UsageError& error) {
    fail(loc, "{}", error.message);
  }
}

}  // namespace

std::string dumpHeader(const PassContext& context, std::string_view stage) {
  const Target& target = context.target;
  const PassOptions& options = context.options;
  std::string problem, header(kKeyword);
  const auto add = [&](bool isGiven, std::string_view flag, std::string_view value = {}) {
    if (isGiven) header += fmt::format(" {}{}{}", flag, value.empty() ? "" : " ", value);
  };
  const std::string name = targetWord(target);
  const Target plain = *parseTarget(name, problem);
  const std::string extensions = extensionList(target, plain);
  const std::string without =
      capabilityList([&](Capability each) { return target.withheld.contains(each); });
  add(true, "--target", name);
  add(target.isShader && !plain.isShader, "--shader");
  add(!extensions.empty(), "--ext", extensions);
  add(!without.empty(), "--without", without);
  add(!options.optimize, "-O0");
  add(options.pushConstants, "--push-constants");
  add(options.fastMath, "--fast-math");
  add(options.preserveDenormals, "--denormals", "preserve");
  add(options.debugPrintf, "--printf", "debug");
  add(options.allowUnknownIntrinsics, "--allow-unknown-intrinsics");
  add(options.pointers != Pointers::AsNeeded, "--pointers",
      options.pointers == Pointers::Logical ? "logical" : "addresses");
  add(options.roundDivideAndSqrt, "--cl", "fp32-correctly-rounded-divide-sqrt");
  add(options.constantBufferBytes != 0, "--constant-buffers",
      std::to_string(options.constantBufferBytes));
  const auto [subgroups, half, extended] = options.workarounds;
  add(options.workarounds != Workarounds{}, "--workarounds",
      fmt::format("none{}{}{}", subgroups ? ",subgroups" : "", half ? ",half" : "",
                  extended ? ",extended" : ""));
  add(true, "--after", stage);
  return header + '\n';
}

bool isDump(std::string_view text) { return text.substr(headerStart(text)).starts_with(kKeyword); }

Dump readDump(std::string_view text, const CompileOptions& given) {
  const size_t start = headerStart(text), end = std::min(text.find('\n', start), text.size());
  const Loc loc{static_cast<uint32_t>(start + 1)};
  if (!isDump(text)) {
    fail(loc, "expected the IR's text, which opens with '{}'; `compile --print-after` writes it",
         kKeyword);
  }
  const Arguments header = readHeader(text.substr(start, end - start), loc);
  CompileOptions options;
  for (const auto& [name, value] : header.flags) {
    if (const auto problem = applyOption(options, name, value)) fail(loc, "{}", problem->message);
  }
  for (const auto& [name, value] : given.applied) applyOption(options, name, value);
  if (!options.target) fail(loc, "name a target here or on the command line, with --target");

  ir_text::Names names;
  Module module = ir_text::parse(text, end, names);
  return {std::move(module), std::move(names),
          chooseTarget({.isShader = header.has("--shader")}, false, options), passOptions(options),
          header.value("--after", kImportStage)};
}

}  // namespace spirula
