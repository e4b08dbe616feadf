#include "run/device/library.h"

#include "platform/shared_library.h"
#include "run/image.h"

namespace spirula::run {

Library::Library(const char* file, std::string_view api, std::string_view package)
    : handle_(platform::openLibrary(file)) {
  if (handle_ == nullptr) {
    fail({}, "{} is not installed: cannot load {} (on Debian it is in {})", api, file, package);
  }
}

void* Library::findSymbol(const char* name) const {
  void* symbol = platform::findSymbol(handle_, name);
  if (symbol == nullptr) fail({}, "the installed loader is too old: it lacks {}", name);
  return symbol;
}

Cleanup::~Cleanup() {
  for (; !releases_.empty(); releases_.pop_back()) releases_.back()();
}

void checkLimit(std::string_view what, uint64_t wanted, uint64_t most) {
  if (wanted > most) fail({}, "{} is {}, but the device allows {} at most", what, wanted, most);
}

void refuseFormat(const ImageLayout& image) {
  fail({}, "the device cannot {} an image of {}; try four channels, or another type",
       image.isStorage ? "write" : "read", formatNameOf(image));
}

}  // namespace spirula::run
