#include "api/call.h"

#include <algorithm>
#include <forward_list>
#include <memory>

#include "driver/input.h"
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

constexpr std::string_view kSwitches[] = {"-g", "--push-constants", "--plain"};
constexpr std::string_view kValueFlags[] = {
    "--target", "--ext", "--without",  "-O",     "--module",      "-D", "-I", "--cl-std",
    "--name",   "--to",  "--builtins", "--spir", "--address-bits"};

// A value follows an '=', or a short name, or comes as the next word.
void readFlags(const char* const* words, Call& call) {
  for (; words != nullptr && *words != nullptr; ++words) {
    const std::string word =
        (std::string_view(*words).starts_with("-cl-std") ? "-" : "") + std::string(*words);
    if (const auto* found = std::ranges::find(kSwitches, word); found != std::end(kSwitches)) {
      call.flags.emplace_back(*found, "");
      continue;
    }
    const bool isLong = word.starts_with("--");
    const std::string name = word.substr(0, isLong ? word.find('=') : 2);
    const auto* found = std::ranges::find(kValueFlags, name);
    if (found == std::end(kValueFlags))
      throw BadArgument{fmt::format("there is no flag '{}'", word)};
    if (name != word) {
      call.flags.emplace_back(*found, word.substr(name.size() + (isLong ? 1 : 0)));
    } else if (*++words != nullptr) {
      call.flags.emplace_back(*found, *words);
    } else {
      throw BadArgument{fmt::format("{} needs a value", name)};
    }
  }
}

void applyFlags(Call& call) {
  for (const auto& [name, value] : call.flags) {
    if (name == "--name") call.source.name = value;
    std::optional<Diagnostic> problem = applyOption(call.options, name, value);
    if (problem && problem->severity == Severity::Error) throw BadArgument{problem->message};
    if (problem) call.diagnostics.report(problem->severity, Loc{}, problem->message);
  }
}

void takeInput(const void* input, size_t size, Call& call) {
  if (input == nullptr && size != 0) throw BadArgument{"the input is null"};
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
      readFlags(flags, call);
      applyFlags(call);
      takeInput(input, size, call);
      action(call);
    });
    if (!succeeded) result->status = SPIRULA_BAD_INPUT;
  } catch (const BadArgument& bad) {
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

bool Call::has(std::string_view flag) const {
  return std::ranges::any_of(flags, [&](const auto& given) { return given.first == flag; });
}

std::string_view Call::choice(std::string_view flag,
                              std::initializer_list<std::string_view> choices) const {
  std::string_view chosen = *choices.begin();
  for (const auto& [name, value] : flags) {
    if (name == flag) chosen = value;
  }
  if (std::ranges::count(choices, chosen) == 0) {
    throw BadArgument{fmt::format("{} does not take '{}'", flag, chosen)};
  }
  return chosen;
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
