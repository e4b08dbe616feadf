#include "cli/file_guard.h"

#include <map>
#include <mutex>
#include <optional>

#include "platform/file.h"
#include "support/diagnostics.h"

namespace spirula::cli {
namespace {

using platform::FileStatus;

// A file that exists, or else the nearest folder that does, and the path from there.
using Place = std::pair<decltype(FileStatus::identity), std::string>;

struct Uses {
  std::string input, output;
};

std::optional<Place> placeOfFile(const std::optional<FileStatus>& status) {
  if (!status || status->kind != FileStatus::Kind::Regular) return std::nullopt;
  return Place{status->identity, ""};
}

std::optional<Place> placeOfNewFile(std::string path) {
  constexpr int kMostLinks = 40;
  for (int links = 0; links < kMostLinks; ++links) {
    const std::optional<std::string> target = platform::linkTarget(path);
    if (!target) break;
    path = (target->starts_with('/') ? "" : path.substr(0, path.rfind('/') + 1)) + *target;
  }
  std::string below;
  while (!path.empty()) {
    const size_t start = path.rfind('/') + 1;
    const std::string name = path.substr(start);
    if (!name.empty() && name != ".") below.insert(0, "/" + name);
    path.resize(start);
    if (const auto folder = platform::statusOf(path + ".")) return Place{folder->identity, below};
    if (start != 0) path.pop_back();
  }
  return std::nullopt;
}

std::optional<Place> placeOfInput(const std::string& path) {
  return placeOfFile(path == "-" ? platform::kStandardInput.status() : platform::statusOf(path));
}

// What the shell opened for us is the user's own doing, and is never replaced.
std::optional<Place> placeOfOutput(const std::string& path) {
  if (path == "-") return std::nullopt;
  const std::optional<FileStatus> status = platform::statusOf(path);
  return status ? placeOfFile(status) : placeOfNewFile(path);
}

// Records one use of a place, and returns the earlier ones.
Uses record(const Place& place, std::string Uses::* use, const std::string& path) {
  static std::mutex mutex;
  static std::map<Place, Uses> places;
  const std::lock_guard lock(mutex);
  Uses& uses = places[place];
  Uses earlier = uses;
  uses.*use = path;
  return earlier;
}

[[noreturn]] void refuseToReplace(const std::string& output, const std::string& input) {
  fail({}, "the output '{}' would replace its source, {}; name another file", output,
       input == "-" ? "the standard input" : "'" + input + "'");
}

}  // namespace

void declareInput(const std::string& path) {
  const std::optional<Place> place = placeOfInput(path);
  if (!place) return;
  const Uses earlier = record(*place, &Uses::input, path);
  if (!earlier.output.empty()) refuseToReplace(earlier.output, path);
}

void declareOutput(const std::string& path, const std::string& replaceable) {
  const std::optional<Place> place = placeOfOutput(path);
  if (!place) return;
  const Uses earlier = record(*place, &Uses::output, path);
  if (!earlier.output.empty()) {
    fail({}, "two outputs would both be written to '{}'{}", path,
         earlier.output == path ? "" : fmt::format(", which is '{}' too", earlier.output));
  }
  if (earlier.input.empty() || (!replaceable.empty() && placeOfInput(replaceable) == place)) return;
  refuseToReplace(path, earlier.input);
}

}  // namespace spirula::cli
