// An output that is written piece by piece, and yet appears whole or not at all, even if the
// program is killed. "-" is standard output. Problems end in `fail`.
#pragma once

#include <string>
#include <string_view>

#include "platform/file.h"

namespace spirula {

class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void append(std::string_view bytes);
  // Puts `bytes`, which are no fewer, in place of the first `count`. This copies all that follows.
  void replaceStart(size_t count, std::string_view bytes);
  // With the last piece.
  void commit(std::string_view bytes = {});

 private:
  void openScratch(std::string target, unsigned permissions);
  void preallocate(size_t size);
  void write(std::string_view bytes);

  std::string path_;
  // A file is written beside its place and then renamed. A device or a pipe cannot be replaced, so
  // what goes there is held back.
  std::string target_, scratchPath_;
  platform::File scratch_;
  size_t size_ = 0, preallocated_ = 0;
  std::string held_;
};

// All in one piece.
void writeOutput(const std::string& path, std::string_view bytes);

}  // namespace spirula
