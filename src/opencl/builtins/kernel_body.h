// From version 21 on, clang puts a kernel's code in a function of its own, which the kernel and any
// other caller of it call.
#pragma once

#include <string_view>

namespace spirula {

// The kernel's name follows.
inline constexpr std::string_view kKernelBodyPrefix = "__clang_ocl_kern_imp_";

}  // namespace spirula
