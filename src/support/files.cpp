#include "support/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <utility>

#include "support/diagnostics.h"
#include "support/limits.h"

namespace spirula {
namespace {

constexpr size_t kChunkBytes = size_t{64} << 10;

[[noreturn]] void failToRead() { fail({}, "cannot read the file: {}", std::strerror(errno)); }

[[noreturn]] void failToWrite(const std::string& path, int error) {
  fail({}, "cannot write '{}': {}", path, std::strerror(error));
}

void checkSize(size_t size) {
  if (size > limits::kInputBytes) {
    fail({}, "the input is larger than the limit of {} MiB", limits::kInputBytes >> 20);
  }
}

// Writes beside the file and renames, so that no reader sees a part.
void replaceFile(const std::string& path, std::string_view bytes, const struct stat* existing) {
  const std::string folder = path.substr(0, path.rfind('/') + 1);
  const std::string scratch = fmt::format("{}.spirula-{}.tmp", folder, ::gettid());
  Descriptor file(::open(scratch.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC,
                         existing ? existing->st_mode & 0777 : 0666));
  if (file.number() < 0) failToWrite(path, errno);
  // Only a hint. With it, ext4 neither books each block apart nor flushes the file at the rename.
  ::fallocate(file.number(), 0, 0, static_cast<off_t>(bytes.size()));
  if (!writeAll(file.number(), bytes) || !file.close() ||
      std::rename(scratch.c_str(), path.c_str()) != 0) {
    const int error = errno;
    ::unlink(scratch.c_str());
    failToWrite(path, error);
  }
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

bool Descriptor::close() { return ::close(std::exchange(number_, -1)) == 0; }

std::string readAll(int descriptor, size_t expectedSize) {
  std::string bytes(expectedSize != 0 ? expectedSize + 1 : kChunkBytes, '\0');
  size_t size = 0;
  while (true) {
    if (size == bytes.size()) bytes.resize(2 * size);
    const ssize_t count = ::read(descriptor, bytes.data() + size, bytes.size() - size);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) failToRead();
    if (count > 0) size += static_cast<size_t>(count);
    checkSize(size);
  }
  bytes.resize(size);
  return bytes;
}

bool writeAll(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(static_cast<size_t>(count));
  }
  return true;
}

InputFile::InputFile(const std::string& path) {
  if (path == "-") {
    read_ = readAll(STDIN_FILENO, 0);
    return;
  }
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (file.number() < 0 || ::fstat(file.number(), &status) != 0) failToRead();
  if (S_ISDIR(status.st_mode)) fail({}, "this is a folder; name the files in it instead");
  const size_t size = S_ISREG(status.st_mode) ? static_cast<size_t>(status.st_size) : 0;
  checkSize(size);
  // The closing zero comes from the rest of the last page, if there is a rest.
  if (size > kChunkBytes && size % static_cast<size_t>(::getpagesize()) != 0) {
    void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file.number(), 0);
    if (start != MAP_FAILED) {
      mapped_ = {static_cast<const char*>(start), size};
      return;
    }
  }
  read_ = readAll(file.number(), size);
}

InputFile::~InputFile() {
  if (!mapped_.empty()) ::munmap(const_cast<char*>(mapped_.data()), mapped_.size());
}

void writeOutput(const std::string& path, std::string_view bytes) {
  if (path == "-") {
    if (!writeAll(STDOUT_FILENO, bytes)) failToWrite("standard output", errno);
    return;
  }
  struct stat status{};
  if (::lstat(path.c_str(), &status) != 0) return replaceFile(path, bytes, nullptr);
  if (S_ISREG(status.st_mode)) return replaceFile(path, bytes, &status);
  const std::unique_ptr<char, decltype(&std::free)> real(::realpath(path.c_str(), nullptr),
                                                         &std::free);
  if (real && ::stat(real.get(), &status) == 0 && S_ISREG(status.st_mode)) {
    return replaceFile(real.get(), bytes, &status);
  }
  // A device or a pipe cannot be replaced.
  Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  if (file.number() < 0 || !writeAll(file.number(), bytes) || !file.close()) {
    failToWrite(path, errno);
  }
}

}  // namespace spirula
