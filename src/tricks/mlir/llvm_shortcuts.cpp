// Two of LLVM's functions on which MLIR's parser spends a sixth of its time. cmake/Mlir.cmake has
// the linker send their calls here.
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/PrettyStackTrace.h>

#include <charconv>
#include <cstdarg>
#include <cstdio>
#include <new>

#include "tricks/switch.h"

namespace spirula::tricks {
namespace {

// A PrettyStackTraceFormat without a text.
struct SilentEntry : llvm::PrettyStackTraceEntry {
  void print(llvm::raw_ostream&) const override {}
  llvm::SmallVector<char, 32> text;
};
static_assert(sizeof(SilentEntry) == sizeof(llvm::PrettyStackTraceFormat));

}  // namespace

void makeFormattedEntry(void* entry, const char* format,
                        ...) asm("__real__ZN4llvm22PrettyStackTraceFormatC1EPKcz");
void makeTraceEntry(void* entry, const char* format,
                    ...) asm("__wrap__ZN4llvm22PrettyStackTraceFormatC1EPKcz");
bool readDoubleSlowly(const llvm::StringRef& text, double& value,
                      bool allowInexact) asm("__real__ZNK4llvm9StringRef11getAsDoubleERdb");
bool readDouble(const llvm::StringRef& text, double& value,
                bool allowInexact) asm("__wrap__ZNK4llvm9StringRef11getAsDoubleERdb");

// For each op, the parser formats a line for a crash report, which we never install.
[[gnu::used]] void makeTraceEntry(void* entry, const char* format, ...) {
  if (areOn()) {
    new (entry) SilentEntry;
    return;
  }
  char line[256];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  makeFormattedEntry(entry, "%s", line);
}

// True for an error. Both round to nearest, but LLVM's divides long integers bit by bit.
[[gnu::used]] bool readDouble(const llvm::StringRef& text, double& value, bool allowInexact) {
  if (areOn() && allowInexact && !text.empty() && llvm::isDigit(text.front())) {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (error == std::errc() && end == text.end()) return false;
  }
  return readDoubleSlowly(text, value, allowInexact);
}

}  // namespace spirula::tricks
