#include "support/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "support/diagnostics.h"
#include "support/limits.h"

namespace spirula {
namespace {

constexpr size_t kChunkBytes = size_t{64} << 10;

[[noreturn]] void failToRead() { fail({}, "cannot read the file: {}", std::strerror(errno)); }

void checkSize(size_t size) {
  if (size > limits::kInputBytes) {
    fail({}, "the input is larger than the limit of {} MiB", limits::kInputBytes >> 20);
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

}  // namespace spirula
