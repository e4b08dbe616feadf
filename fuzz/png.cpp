// PNG files.
#include "run/png.h"

#include <zlib.h>

#include "fuzz.h"

namespace {

// Without this, libpng would refuse nearly every mutant at its first chunk.
std::string withRightChecksums(std::string file) {
  auto* bytes = reinterpret_cast<unsigned char*>(file.data());
  // A chunk is the length of its data, a type, the data and a checksum.
  for (size_t at = 8; at + 12 <= file.size();) {
    size_t length = 0;
    for (int index = 0; index < 4; ++index) length = length << 8 | bytes[at++];
    if (length > file.size() - at - 8) break;
    const uLong checksum = crc32_z(0, bytes + at, 4 + length);
    at += 4 + length;
    for (int shift = 24; shift >= 0; shift -= 8) bytes[at++] = checksum >> shift & 0xff;
  }
  return file;
}

}  // namespace

void spirula::fuzz::tryInput(const Source& source) {
  const std::string file = withRightChecksums(std::string(source.bytes));
  run::Array array;
  if (!accepts(source, [&](Diagnostics&) { array = run::readPng(file); })) return;
  mustAccept(source, "a written picture can be read", [&](Diagnostics&) {
    const run::Array again = run::readPng(writePng(array));
    mustHold(again.bytes == array.bytes && describeShape(again) == describeShape(array),
             "a picture comes back as it was written");
  });
}
