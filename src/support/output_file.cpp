#include "support/output_file.h"

#include <utility>

#include "platform/process.h"
#include "support/bits.h"
#include "support/diagnostics.h"

namespace spirula {
namespace {

void requireWritten(bool succeeded, std::string_view path) {
  if (!succeeded) fail({}, "cannot write '{}': {}", path, platform::lastError());
}

bool isRegular(const std::optional<platform::FileStatus>& status) {
  return status && status->kind == platform::FileStatus::Kind::Regular;
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  if (path_ == "-") return;
  std::optional<platform::FileStatus> status = platform::statusOf(path_, platform::Links::Keep);
  if (!status || isRegular(status)) {
    openScratch(path_, status ? status->permissions : 0666);
  } else if (const std::optional<std::string> real = platform::realPath(path_)) {
    status = platform::statusOf(*real);
    if (isRegular(status)) openScratch(*real, status->permissions);
  }
}

OutputFile::~OutputFile() {
  if (!scratchPath_.empty()) platform::removeFile(scratchPath_);
}

void OutputFile::openScratch(std::string target, unsigned permissions) {
  target_ = std::move(target);
  const std::string name = fmt::format(
      "{}.spirula-{}.tmp", target_.substr(0, target_.rfind('/') + 1), platform::threadNumber());
  scratch_ = platform::File::create(name, permissions);
  requireWritten(static_cast<bool>(scratch_), target_);
  scratchPath_ = name;
}

// With this hint, ext4 does not allocate each block apart.
void OutputFile::preallocate(size_t size) {
  if (size <= preallocated_) return;
  scratch_.preallocate(preallocated_, size - preallocated_);
  preallocated_ = size;
}

void OutputFile::write(std::string_view bytes) {
  requireWritten(scratch_.writeAt(size_, bytes), target_);
  size_ += bytes.size();
}

void OutputFile::append(std::string_view bytes) {
  if (!scratch_) {
    held_ += bytes;
    return;
  }
  constexpr size_t kStep = size_t{1} << 20;
  preallocate(alignUp(size_ + bytes.size(), kStep));
  write(bytes);
}

void OutputFile::replaceStart(size_t count, std::string_view bytes) {
  if (!scratch_) {
    held_.replace(0, count, bytes);
    return;
  }
  std::string rest(size_ - count, '\0');
  requireWritten(scratch_.readAt(count, rest), target_);
  size_ = 0;
  append(bytes);
  append(rest);
}

void OutputFile::commit(std::string_view bytes) {
  const auto writeHeld = [&](const platform::Stream& to) {
    return to.write(held_) && to.write(bytes);
  };
  if (scratch_) {
    preallocate(size_ + bytes.size());
    write(bytes);
    // This gives back what was allocated in vain.
    if (preallocated_ > size_) requireWritten(scratch_.resize(size_), target_);
    // After a power cut, the name would otherwise lead to an empty file that looks up to date.
    requireWritten(
        scratch_.sync() && scratch_.close() && platform::renameFile(scratchPath_, target_),
        target_);
    scratchPath_.clear();
  } else if (path_ == "-") {
    requireWritten(writeHeld(platform::kStandardOutput), "standard output");
  } else {
    platform::File file = platform::File::openToWrite(path_);
    requireWritten(file && writeHeld(file) && file.close(), path_);
  }
}

void writeOutput(const std::string& path, std::string_view bytes) {
  OutputFile(path).commit(bytes);
}

}  // namespace spirula
