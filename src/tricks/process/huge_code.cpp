// Linux reads a program's code from disk in small pages, which stay in its cache and cost every
// later run a fault for each few. Asked in time, it reads huge ones. That must be before any of the
// code has run, so this is the commands' entry point, and lies in a section behind all other code.

#include "platform/entry.h"
#include "platform/memory.h"

namespace {

using spirula::platform::kHugePageSize;

// Enough for the functions of bench/spirula.order, of which `main` is among the first.
constexpr size_t kOrderedBytes = 3 * kHugePageSize;

// As `!areOn()`, without the C library.
[[gnu::always_inline]] inline bool isSwitchedOff(const char* const* environment) {
  for (; *environment != nullptr; ++environment) {
    const char* given = *environment;
    for (const char* wanted = "SPIRULA_TRICKS=off"; *given == *wanted; ++given, ++wanted) {
      if (*wanted == '\0') return true;
    }
  }
  return false;
}

}  // namespace

extern "C" {
[[gnu::used, gnu::section("spirula_entry")]] void spirulaAskForHugeCode(const char* const* stack,
                                                                        uintptr_t main) {
  using namespace spirula::platform;
  if (!isSwitchedOff(environmentAtEntry(stack)))
    preferHugePagesAtEntry(main - main % kHugePageSize, kOrderedBytes);
}

// `_start` takes a function to call at exit in rdx, and a static program has none.
[[gnu::naked, gnu::section("spirula_entry")]] void spirulaEntry() {
  asm("mov %rsp, %rdi\n"
      "lea main(%rip), %rsi\n"
      "call spirulaAskForHugeCode\n"
      "xor %edx, %edx\n"
      "jmp _start");
}
}
