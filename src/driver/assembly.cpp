// The assembler is a program, and not a library of ours: so it costs other inputs nothing, and its
// grammar is as new as the user's SPIRV-Tools.
#include "driver/assembly.h"

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <cstring>

#include "binary/binary.h"
#include "support/process.h"

namespace spirula {
namespace {

constexpr size_t kNone = std::string_view::npos;

std::string environmentFor(std::string_view text, const CompileOptions& options) {
  constexpr std::string_view kVersion = "; Version: 1.";
  const size_t at = text.substr(0, text.find("Op")).find(kVersion);
  if (at != kNone) return fmt::format("spv1.{}", text.substr(at + kVersion.size(), 1));
  return "spv" + versionName(options.target ? options.target->maxVersion : kLatestVersion);
}

// Its message is like "error: 5: 12: Invalid Opcode name 'OpFoo'".
[[noreturn]] void reportFailure(const std::string& errors, Diagnostics& diagnostics) {
  Position position;
  int start = 0;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): a wrong place does no harm.
  std::sscanf(errors.c_str(), "error: %u: %u: %n", &position.line, &position.column, &start);
  const std::string message = errors.substr(start, errors.find('\n') - start);
  diagnostics.report(Severity::Error, position,
                     start != 0 ? message : "spirv-as failed: " + message);
  throw Abandoned{};
}

// A word ends at white space or a comment, outside quotes.
size_t endOfWord(std::string_view text, size_t at) {
  for (bool isQuoted = false; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    if (!isQuoted && (std::isspace(byte) != 0 || byte == ';')) break;
    isQuoted ^= byte == '"';
    if (byte == '\\') ++at;
  }
  return std::min(at, text.size());
}

// Where the opcode of the instruction with this index is; none if there are fewer.
size_t findOpcode(std::string_view text, size_t index) {
  for (size_t at = 0; (at = text.find_first_not_of(" \t\r\n\f\v", at)) != kNone;) {
    const std::string_view start = text.substr(at, 3);
    const bool isOpcode =
        start.size() == 3 && start.starts_with("Op") && start[2] >= 'A' && start[2] <= 'Z';
    if (isOpcode && index-- == 0) return at;
    at = text[at] == ';' ? text.find('\n', at) : endOfWord(text, at);
  }
  return kNone;
}

// The binary reader's `Loc` is the offset of a word, plus one.
Position locate(const Source& source, std::string_view binary, Loc loc) {
  constexpr size_t kHeaderWords = 5;
  if (loc.raw <= kHeaderWords) return {};
  size_t index = 0;
  for (size_t word = kHeaderWords; 4 * word < binary.size(); ++index) {
    uint32_t head = 0;
    std::memcpy(&head, binary.data() + 4 * word, sizeof head);
    word += std::max(head >> 16, 1U);
    if (word >= loc.raw) break;
  }
  const size_t at = findOpcode(source.bytes, index);
  return at == kNone ? Position{} : Diagnostics(source).locate({static_cast<uint32_t>(at + 1)});
}

}  // namespace

Module readAssembly(const Source& source, const CompileOptions& options, Diagnostics& diagnostics) {
  constexpr const char* kPrograms[] = {"spirv-as"};
  std::optional<ProcessResult> result =
      runProcess(kPrograms, {"--target-env", environmentFor(source.bytes, options), "-o", "-", "-"},
                 source.bytes);
  if (!result) fail({}, "SPIR-V assembly needs spirv-as, which was not found; install SPIRV-Tools");
  if (!result->succeeded) reportFailure(result->errors, diagnostics);
  const std::string_view binary = diagnostics.keep(std::move(result->output));
  const auto locator = [source, binary](Loc loc) { return locate(source, binary, loc); };
  try {
    Module m = binary::read({source.name, binary}, diagnostics);
    diagnostics.setLocator(locator);
    return m;
  } catch (const Failure&) {
    diagnostics.setLocator(locator);
    throw;
  }
}

}  // namespace spirula
