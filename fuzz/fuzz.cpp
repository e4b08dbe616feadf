#include "fuzz.h"

#include <cstdio>
#include <cstdlib>

namespace spirula::fuzz {
namespace {

bool attempt(const Source& source, FunctionRef<void(Diagnostics&)> action, std::string& messages) {
  Diagnostics diagnostics(source);
  const bool isTaken = diagnostics.guard([&] { action(diagnostics); });
  for (const Diagnostic& diagnostic : diagnostics.all()) messages += render(diagnostic);
  return isTaken;
}

}  // namespace

bool accepts(const Source& source, FunctionRef<void(Diagnostics&)> action) {
  std::string messages;
  const bool isTaken = attempt(source, action, messages);
  mustHold(isTaken || !messages.empty(), "a refusal has a message");
  return isTaken;
}

void mustAccept(const Source& source, const char* promise, FunctionRef<void(Diagnostics&)> action) {
  std::string messages;
  if (attempt(source, action, messages)) return;
  std::fputs(messages.c_str(), stderr);
  mustHold(false, promise);
}

void mustHold(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "broken promise: %s\n", promise);
  std::abort();
}

}  // namespace spirula::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string bytes(data, data + size);
  spirula::fuzz::tryInput({"input", bytes});
  return 0;
}
