#include "platform/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace spirula::platform {
namespace {

FileStatus convert(const struct stat& status) {
  using Kind = FileStatus::Kind;
  return {.kind = S_ISREG(status.st_mode)   ? Kind::Regular
                  : S_ISDIR(status.st_mode) ? Kind::Folder
                                            : Kind::Other,
          .size = S_ISREG(status.st_mode) ? static_cast<size_t>(status.st_size) : 0,
          .permissions = status.st_mode & 0777U,
          .identity = {status.st_dev, status.st_ino}};
}

// `step` takes how many bytes are done, and returns what the system call does.
template <typename Step>
bool moveAll(size_t size, Step step) {
  for (size_t done = 0; done < size;) {
    const ssize_t count = step(done);
    if (count == 0) errno = ENODATA;
    if (count <= 0 && errno != EINTR) return false;
    if (count > 0) done += static_cast<size_t>(count);
  }
  return true;
}

}  // namespace

std::string lastError() { return std::strerror(errno); }

std::optional<FileStatus> Stream::status() const {
  struct stat status{};
  if (::fstat(number_, &status) != 0) return std::nullopt;
  return convert(status);
}

bool Stream::isTerminal() const { return ::isatty(number_) != 0; }

std::optional<size_t> Stream::readSome(std::span<char> bytes) const {
  while (true) {
    const ssize_t count = ::read(number_, bytes.data(), bytes.size());
    if (count >= 0) return static_cast<size_t>(count);
    if (errno != EINTR) return std::nullopt;
  }
}

bool Stream::write(std::string_view bytes) const {
  return moveAll(bytes.size(),
                 [&](size_t done) { return ::write(number_, &bytes[done], bytes.size() - done); });
}

bool Stream::readAt(size_t offset, std::span<char> bytes) const {
  return moveAll(bytes.size(), [&](size_t done) {
    return ::pread(number_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
  });
}

bool Stream::writeAt(size_t offset, std::string_view bytes) const {
  return moveAll(bytes.size(), [&](size_t done) {
    return ::pwrite(number_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
  });
}

std::optional<std::string> Stream::contents() const {
  const std::optional<FileStatus> found = status();
  if (!found) return std::nullopt;
  std::string bytes(found->size, '\0');
  if (!readAt(0, bytes)) return std::nullopt;
  return bytes;
}

bool Stream::resize(size_t size) const {
  return ::ftruncate(number_, static_cast<off_t>(size)) == 0;
}

void Stream::preallocate(size_t offset, size_t count) const {
  ::fallocate(number_, FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset), static_cast<off_t>(count));
}

// A file system that has no disk may not know the call.
bool Stream::sync() const { return ::fdatasync(number_) == 0 || errno == EINVAL; }

bool Stream::makePrivate() const { return ::fcntl(number_, F_SETFD, FD_CLOEXEC) == 0; }

File::~File() {
  if (number_ >= 0) ::close(number_);
}

File File::openToRead(const std::string& path) {
  return File(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

File File::openToWrite(const std::string& path) {
  return File(::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
}

File File::create(const std::string& path, unsigned permissions) {
  return File(
      ::open(path.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, permissions));
}

File File::inMemory() { return File(::memfd_create("spirula", MFD_CLOEXEC)); }

bool File::close() { return ::close(std::exchange(number_, -1)) == 0; }

MappedFile::MappedFile(const Stream& file, size_t size) {
  // The closing zero comes from the rest of the last page, if there is a rest.
  if (size % static_cast<size_t>(::getpagesize()) == 0) return;
  void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file.number(), 0);
  if (start != MAP_FAILED) bytes_ = {static_cast<const char*>(start), size};
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) ::munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

std::optional<FileStatus> statusOf(const std::string& path, Links links) {
  struct stat status{};
  if ((links == Links::Follow ? ::stat : ::lstat)(path.c_str(), &status) != 0) return std::nullopt;
  return convert(status);
}

bool isProgram(const std::string& path) { return ::access(path.c_str(), X_OK) == 0; }

std::optional<std::string> realPath(const std::string& path) {
  char real[PATH_MAX];
  if (::realpath(path.c_str(), real) == nullptr) return std::nullopt;
  return real;
}

std::optional<std::string> linkTarget(const std::string& path) {
  char target[PATH_MAX];
  const ssize_t length = ::readlink(path.c_str(), target, sizeof target);
  if (length < 0) return std::nullopt;
  return std::string(target, static_cast<size_t>(length));
}

void makeFolder(const std::string& path) {
  for (size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    ::mkdir(path.substr(0, end).c_str(), 0777);
  }
}

bool renameFile(const std::string& from, const std::string& to) {
  return std::rename(from.c_str(), to.c_str()) == 0;
}

bool removeFile(const std::string& path) { return ::unlink(path.c_str()) == 0; }

void surviveFileSizeLimit() { std::signal(SIGXFSZ, SIG_IGN); }

}  // namespace spirula::platform
