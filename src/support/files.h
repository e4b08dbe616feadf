// Reading whole files. "-" is standard input. Problems end in `fail`.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "platform/file.h"

namespace spirula {

// A file's bytes, followed by a zero.
class InputFile {
 public:
  explicit InputFile(const std::string& path);

  std::string_view bytes() const { return mapped_ ? mapped_->bytes() : std::string_view(read_); }

 private:
  std::optional<platform::MappedFile> mapped_;
  std::string read_;
};

}  // namespace spirula
