// Open files. As everywhere in this layer, a call that fails says so by its result, and `lastError`
// then tells why.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace spirula::platform {

// Such as "No space left on device".
std::string lastError();

struct FileStatus {
  enum class Kind : uint8_t { Regular, Folder, Other };
  Kind kind;
  size_t size;
  unsigned permissions;
  std::pair<uint64_t, uint64_t> identity;  // The same under each of the file's names.
};

// A file that is open, and that somebody else closes.
class Stream {
 public:
  explicit constexpr Stream(int number) : number_(number) {}

  explicit operator bool() const { return number_ >= 0; }
  int number() const { return number_; }
  std::optional<FileStatus> status() const;
  bool isTerminal() const;

  // How many bytes came; zero at the end.
  std::optional<size_t> readSome(std::span<char> bytes) const;
  bool write(std::string_view bytes) const;
  // These move all the bytes or fail, and leave the position as it is.
  bool readAt(size_t offset, std::span<char> bytes) const;
  bool writeAt(size_t offset, std::string_view bytes) const;
  // All of a regular file, wherever the position is.
  std::optional<std::string> contents() const;

  bool resize(size_t size) const;
  // A hint that these bytes will be written. The size stays as it is.
  void preallocate(size_t offset, size_t count) const;
  // Waits until its bytes and its size are on the disk.
  bool sync() const;
  // Keeps it from the programs that this one starts. Fails if it is not open.
  bool makePrivate() const;

 protected:
  int number_;
};

inline constexpr Stream kStandardInput{0}, kStandardOutput{1}, kStandardError{2};

class File : public Stream {
 public:
  explicit File(int number = -1) : Stream(number) {}
  File(File&& other) noexcept : Stream(std::exchange(other.number_, -1)) {}
  File& operator=(File&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~File();

  static File openToRead(const std::string& path);
  // For a device or a pipe: it goes through links, and cuts nothing off.
  static File openToWrite(const std::string& path);
  // An empty file to read and write, never through a link.
  static File create(const std::string& path, unsigned permissions);
  // Without a name. Unlike a pipe, it cannot fill up and block.
  static File inMemory();

  bool close();  // Some file systems report a full disk only now.
};

// A file's bytes in memory, followed by a zero. Empty if they cannot be had in that way.
class MappedFile {
 public:
  MappedFile(const Stream& file, size_t size);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return bytes_; }

 private:
  std::string_view bytes_;
};

// Files by name

enum class Links : uint8_t { Follow, Keep };
std::optional<FileStatus> statusOf(const std::string& path, Links links = Links::Follow);
bool isProgram(const std::string& path);
// The absolute path without links, of a file that exists.
std::optional<std::string> realPath(const std::string& path);
// What a symbolic link says.
std::optional<std::string> linkTarget(const std::string& path);
// With those above it. Writing into it then reports what is wrong, if anything.
void makeFolder(const std::string& path);
bool renameFile(const std::string& from, const std::string& to);
bool removeFile(const std::string& path);

// Makes a write past the limit on a file's size fail like one to a full disk, where it would end
// the process.
void surviveFileSizeLimit();

}  // namespace spirula::platform
