#include "api/call.h"

#include <forward_list>
#include <memory>

#include "binary/binary.h"
#include "driver/input.h"
#include "driver/lift_to_llvm.h"
#include "driver/link.h"
#include "support/limits.h"

// NOLINTNEXTLINE(readability-identifier-naming)
struct spirula_result {
  spirula_status status = SPIRULA_OK;
  std::vector<spirula_output> outputs;
  std::vector<spirula_diagnostic> diagnostics;
  std::forward_list<std::string> texts;  // What the two lists point to.

  const char* keep(std::string text) { return texts.emplace_front(std::move(text)).c_str(); }
};

namespace spirula::api {
namespace {

// Every call takes all of them, so that one list can serve a program's calls.
constexpr Flag kOtherFlags[] = {
    {"--name", "FILE"}, kBigEndianFlag, kJsonFlag,         kToFlag,
    kBuiltinsFlag,      kPlainFlag,     kSpirFlag,         kAddressBitsFlag,
    kLlvmVersionFlag,   kFreezeFlag,    kCreateLibraryFlag};

void takeFlags(const char* const* words, Call& call) {
  size_t count = 0;
  while (words != nullptr && words[count] != nullptr) ++count;
  call.arguments = readArguments({words, count}, {kCompileFlags, kOtherFlags});
  if (!call.arguments.positionals.empty()) {
    throw UsageError{fmt::format("there is no flag '{}'", call.arguments.positionals[0])};
  }
  call.source.name = call.arguments.value("--name", call.source.name);
  call.options.specializations = call.arguments.values("--spec");
  for (const auto& [name, value] : call.arguments.flags) {
    std::optional<Diagnostic> problem = applyOption(call.options, name, value);
    if (problem && problem->severity == Severity::Error) throw UsageError{problem->message};
    if (problem) call.diagnostics.report(problem->severity, Loc{}, problem->message);
  }
}

void takeInput(const void* input, size_t size, Call& call) {
  if (input == nullptr && size != 0) throw UsageError{"the input is null"};
  call.diagnostics.setSource(call.source);
  if (size > limits::kInputBytes)
    fail({}, "the input is larger than the limit of {} MiB", limits::kInputBytes >> 20);
  // A copy, because the readers rely on a zero after the last byte.
  std::string decoded;
  const std::string_view bytes = decodeText({static_cast<const char*>(input), size}, decoded);
  call.source.bytes = call.diagnostics.keep(std::string(bytes));
  call.diagnostics.setSource(call.source);
}

void addDiagnostic(spirula_result& result, const Diagnostic& diagnostic) {
  const Position& position = diagnostic.position;
  result.diagnostics.push_back({static_cast<spirula_severity>(diagnostic.severity),
                                result.keep(position.file), position.line, position.column,
                                result.keep(position.context), result.keep(diagnostic.message),
                                result.keep(render(diagnostic))});
}

std::unique_ptr<spirula_result> run(const void* input, size_t size, const char* const* flags,
                                    FunctionRef<void(Call&)> action) {
  auto result = std::make_unique<spirula_result>();
  Call call{.source = {"<input>", {}}, .diagnostics = Diagnostics()};
  try {
    const bool succeeded = call.diagnostics.guard([&] {
      takeFlags(flags, call);
      takeInput(input, size, call);
      action(call);
    });
    if (!succeeded) result->status = SPIRULA_BAD_INPUT;
  } catch (const UsageError& bad) {
    result->status = SPIRULA_BAD_ARGUMENT;
    addDiagnostic(*result, {Severity::Error, {}, bad.message, {}});
  }
  for (const Diagnostic& diagnostic : call.diagnostics.all()) addDiagnostic(*result, diagnostic);
  if (result->status != SPIRULA_OK) return result;
  for (Output& output : call.outputs) {
    const size_t bytes = output.bytes.size();
    result->outputs.push_back(
        {result->keep(std::move(output.name)), result->keep(std::move(output.bytes)), bytes});
  }
  return result;
}

}  // namespace

std::string toBytes(std::vector<uint32_t> words, const Call& call) {
  if (call.arguments.has("--big-endian")) binary::swapByteOrder(words);
  return std::string(binary::asBytes(words));
}

spirula_result* perform(const void* input, size_t size, const char* const* flags,
                        FunctionRef<void(Call&)> action) noexcept {
  try {
    return run(input, size, flags, action).release();
  } catch (...) {
    return nullptr;
  }
}

}  // namespace spirula::api

spirula_status spirula_result_status(const spirula_result* result) {
  return result ? result->status : SPIRULA_BAD_INPUT;
}

const spirula_output* spirula_result_output(const spirula_result* result, size_t index) {
  return result && index < result->outputs.size() ? &result->outputs[index] : nullptr;
}

const spirula_diagnostic* spirula_result_diagnostic(const spirula_result* result, size_t index) {
  return result && index < result->diagnostics.size() ? &result->diagnostics[index] : nullptr;
}

void spirula_result_free(spirula_result* result) { delete result; }
