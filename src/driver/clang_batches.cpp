#include "driver/clang_batches.h"

#include <algorithm>
#include <cstring>

#include "driver/clang_command.h"
#include "driver/input.h"
#include "platform/file.h"

namespace spirula {
namespace {

// More would gain little, and one error has them all compiled again.
constexpr size_t kMaxFiles = 16;

// Each file includes this first, so that its message parts theirs.
constexpr std::string_view kSeparator = "#pragma message \"next file\"\n";

// Clang would take some names for options. It reads the file itself, which must then still be there
// to be read.
bool canJoin(const std::string& path) {
  if (!path.ends_with(".cl") || path.find_first_of("-@") == 0) return false;
  const std::optional<platform::FileStatus> status = platform::statusOf(path);
  return status && status->kind == platform::FileStatus::Kind::Regular;
}

// A module is a magic number and some blocks, each with its number of words in its second word.
std::vector<std::string_view> splitModules(std::string_view bytes) {
  constexpr size_t kWord = 4, kBlockHeader = 8;
  std::vector<std::string_view> modules;
  while (isBitcode(bytes)) {
    size_t size = kWord;
    while (size + kBlockHeader <= bytes.size() && !isBitcode(bytes.substr(size))) {
      uint32_t words = 0;
      std::memcpy(&words, bytes.data() + size + kWord, kWord);
      size += kBlockHeader + kWord * words;
    }
    modules.push_back(bytes.substr(0, size));
    bytes.remove_prefix(modules.back().size());
  }
  return modules;
}

// What follows the line of each separator. Nothing if a message is about no one file.
std::vector<std::string> splitMessages(std::string_view text) {
  const std::string start = fmt::format("{}:1:9: warning: next file", kClangInput);
  std::vector<std::string> parts;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    if (line.starts_with(start)) {
      parts.emplace_back();
    } else if (!parts.empty()) {
      parts.back() += line;
    } else if (!line.starts_with("In file included from")) {
      return {};
    }
    text.remove_prefix(line.size());
  }
  return parts;
}

}  // namespace

ClangBatches::ClangBatches(std::span<const std::string> paths, CompileOptions options,
                           size_t threads)
    : options_(std::move(options)) {
  // The names of types would show what else was in the batch.
  if (!options_.optimize.value_or(true) || options_.debugLines) return;
  options_.warnings = Warnings::Shown;
  options_.onHeader = [](const std::string&) {};

  std::map<std::string, std::vector<std::string>> byFolder;
  for (const std::string& path : paths) {
    if (canJoin(path)) byFolder[folderOf(path)].push_back(path);
  }
  for (const auto& [folder, files] : byFolder) {
    // Neighbours go to different batches, so that no thread waits for another's.
    const size_t abreast = std::clamp<size_t>(threads, 1, files.size()), first = batches_.size();
    for (size_t index = 0; index < files.size(); ++index) {
      const size_t number = first + index / (abreast * kMaxFiles) * abreast + index % abreast;
      Batch& batch = number < batches_.size() ? batches_[number] : batches_.emplace_back();
      batch.paths.push_back(files[index]);
      byPath_[files[index]] = &batch;
    }
  }
}

std::optional<ProcessResult> ClangBatches::take(const std::string& path) {
  const auto found = byPath_.find(path);
  if (found == byPath_.end() || found->second->paths.size() == 1) return std::nullopt;
  Batch& batch = *found->second;
  const std::scoped_lock lock(batch.mutex);
  if (!std::exchange(batch.hasRun, true)) run(batch);
  const auto result = batch.results.extract(path);
  return result ? std::optional(std::move(result.mapped())) : std::nullopt;
}

// The driver would start a process for each input, but passes further ones on to the front end. An
// old clang, in which one file's `#pragma diagnostic` reaches the next, refuses `-no-disable-free`.
void ClangBatches::run(Batch& batch) const {
  const std::vector<std::string>& paths = batch.paths;
  std::vector<std::string> arguments = clangArguments(folderOf(paths[0]), options_, LineTables::No);
  arguments.insert(arguments.end(), {"-include", kClangInput, "-Xclang", "-no-disable-free"});
  for (const std::string& path : std::span(paths).first(paths.size() - 1)) {
    arguments.insert(arguments.end(), {"-Xclang", path});
  }
  arguments.push_back(paths.back());

  const ProcessResult clang = runClang(arguments, kSeparator);
  const std::vector<std::string_view> modules = splitModules(clang.output);
  std::vector<std::string> messages = splitMessages(clang.errors);
  if (!clang.succeeded || modules.size() != paths.size() || messages.size() != paths.size()) return;
  for (size_t index = 0; index < paths.size(); ++index) {
    batch.results[paths[index]] = {true, std::string(modules[index]), std::move(messages[index])};
  }
}

}  // namespace spirula
