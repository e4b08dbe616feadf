#include "support/files.h"

#include "support/diagnostics.h"
#include "support/limits.h"

namespace spirula {
namespace {

constexpr size_t kChunkBytes = size_t{64} << 10;

[[noreturn]] void failToRead() { fail({}, "cannot read the file: {}", platform::lastError()); }

void checkSize(size_t size) {
  if (size > limits::kInputBytes) {
    fail({}, "the input is larger than the limit of {} MiB", limits::kInputBytes >> 20);
  }
}

std::string readAll(const platform::Stream& stream, size_t expectedSize) {
  std::string bytes(expectedSize != 0 ? expectedSize + 1 : kChunkBytes, '\0');
  size_t size = 0;
  while (true) {
    if (size == bytes.size()) bytes.resize(2 * size);
    const std::optional<size_t> count = stream.readSome(std::span(bytes).subspan(size));
    if (!count) failToRead();
    if (*count == 0) break;
    size += *count;
    checkSize(size);
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace

InputFile::InputFile(const std::string& path) {
  if (path == "-") {
    read_ = readAll(platform::kStandardInput, 0);
    return;
  }
  const platform::File file = platform::File::openToRead(path);
  const std::optional<platform::FileStatus> status = file ? file.status() : std::nullopt;
  if (!status) failToRead();
  if (status->kind == platform::FileStatus::Kind::Folder) {
    fail({}, "this is a folder; name the files in it instead");
  }
  checkSize(status->size);
  if (status->size > kChunkBytes && !mapped_.emplace(file, status->size).bytes().empty()) return;
  mapped_.reset();
  read_ = readAll(file, status->size);
}

}  // namespace spirula
