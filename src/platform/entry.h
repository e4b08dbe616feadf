// For code that runs before the C library has started, on x86-64. It can call nothing of that
// library, nor set `errno`.
#pragma once

#include <sys/mman.h>
#include <sys/syscall.h>

#include <cstddef>
#include <cstdint>

namespace spirula::platform {

// `stack` is as the kernel leaves it: the number of arguments, those, a null, and the environment.
[[gnu::always_inline]] inline const char* const* environmentAtEntry(const char* const* stack) {
  return stack + 1 + reinterpret_cast<uintptr_t>(stack[0]) + 1;
}

// As `preferHugePages`.
[[gnu::always_inline]] inline void preferHugePagesAtEntry(uintptr_t start, size_t size) {
  long call = SYS_madvise;
  asm volatile("syscall" : "+a"(call) : "D"(start), "S"(size), "d"(MADV_HUGEPAGE) : "rcx", "r11");
}

}  // namespace spirula::platform
