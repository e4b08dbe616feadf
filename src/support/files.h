// Reading whole files, and descriptors. "-" is standard input. Problems end in `fail`.
#pragma once

#include <string>
#include <string_view>

namespace spirula {

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  int number() const { return number_; }
  bool close();  // Some file systems report a full disk only now.

 private:
  int number_;
};

std::string readAll(int descriptor, size_t expectedSize);
bool writeAll(int descriptor, std::string_view bytes);

// A file's bytes, followed by a zero.
class InputFile {
 public:
  explicit InputFile(const std::string& path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  std::string_view bytes() const { return mapped_.empty() ? std::string_view(read_) : mapped_; }

 private:
  std::string_view mapped_;
  std::string read_;
};

}  // namespace spirula
