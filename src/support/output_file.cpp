#include "support/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <utility>

#include "support/bits.h"
#include "support/diagnostics.h"

namespace spirula {
namespace {

void requireWritten(bool succeeded, std::string_view path) {
  if (!succeeded) fail({}, "cannot write '{}': {}", path, std::strerror(errno));
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  if (path_ == "-") return;
  struct stat status{};
  if (::lstat(path_.c_str(), &status) != 0) {
    openScratch(path_, 0666);
  } else if (S_ISREG(status.st_mode)) {
    openScratch(path_, status.st_mode & 0777);
  } else {
    const std::unique_ptr<char, decltype(&std::free)> real(::realpath(path_.c_str(), nullptr),
                                                           &std::free);
    if (real && ::stat(real.get(), &status) == 0 && S_ISREG(status.st_mode)) {
      openScratch(real.get(), status.st_mode & 0777);
    }
  }
}

OutputFile::~OutputFile() {
  if (!scratchPath_.empty()) ::unlink(scratchPath_.c_str());
}

void OutputFile::openScratch(std::string target, unsigned mode) {
  target_ = std::move(target);
  const std::string name =
      fmt::format("{}.spirula-{}.tmp", target_.substr(0, target_.rfind('/') + 1), ::gettid());
  scratch_.emplace(::open(name.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, mode));
  requireWritten(scratch_->number() >= 0, target_);
  scratchPath_ = name;
}

// Only a hint. With it, ext4 neither books each block apart nor flushes the file at the rename.
void OutputFile::book(size_t size) {
  if (size <= booked_) return;
  ::fallocate(scratch_->number(), FALLOC_FL_KEEP_SIZE, static_cast<off_t>(booked_),
              static_cast<off_t>(size - booked_));
  booked_ = size;
}

void OutputFile::write(std::string_view bytes) {
  requireWritten(writeAll(scratch_->number(), bytes), target_);
  size_ += bytes.size();
}

void OutputFile::append(std::string_view bytes) {
  if (!scratch_) {
    held_ += bytes;
    return;
  }
  constexpr size_t kStep = size_t{1} << 20;
  book(alignUp(size_ + bytes.size(), kStep));
  write(bytes);
}

void OutputFile::replaceStart(size_t count, std::string_view bytes) {
  if (!scratch_) {
    held_.replace(0, count, bytes);
    return;
  }
  const int file = scratch_->number();
  std::string rest(size_ - count, '\0');
  for (size_t done = 0; done < rest.size();) {
    const ssize_t read =
        ::pread(file, &rest[done], rest.size() - done, static_cast<off_t>(count + done));
    requireWritten(read > 0, target_);
    done += static_cast<size_t>(read);
  }
  requireWritten(::lseek(file, 0, SEEK_SET) == 0, target_);
  size_ = 0;
  append(bytes);
  append(rest);
}

void OutputFile::commit(std::string_view bytes) {
  if (scratch_) {
    book(size_ + bytes.size());
    write(bytes);
    // This gives back what was booked in vain.
    if (booked_ > size_)
      requireWritten(::ftruncate(scratch_->number(), static_cast<off_t>(size_)) == 0, target_);
    requireWritten(scratch_->close() && std::rename(scratchPath_.c_str(), target_.c_str()) == 0,
                   target_);
    scratchPath_.clear();
  } else if (path_ == "-") {
    requireWritten(writeAll(STDOUT_FILENO, held_) && writeAll(STDOUT_FILENO, bytes),
                   "standard output");
  } else {
    Descriptor file(::open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
    requireWritten(file.number() >= 0 && writeAll(file.number(), held_) &&
                       writeAll(file.number(), bytes) && file.close(),
                   path_);
  }
}

void writeOutput(const std::string& path, std::string_view bytes) {
  OutputFile(path).commit(bytes);
}

}  // namespace spirula
