#include "cli/names.h"
#include "opencl/mangling.h"

namespace spirula::cli {
namespace {

std::string demangleOne(std::string_view symbol) {
  size_t stoppedAt = 0;
  if (const std::optional<opencl::Signature> signature = opencl::demangle(symbol, &stoppedAt)) {
    return opencl::toString(*signature);
  }
  const Loc loc{static_cast<uint32_t>(stoppedAt + 1)};
  if (stoppedAt == 0) fail(loc, "this is not a mangled name, which starts with '_Z'");
  if (stoppedAt == symbol.size())
    fail(loc, "the mangled name ends too soon, or refers to a type that it lacks");
  fail(loc, "from here on, this is not the mangled name of an OpenCL C or SYCL builtin");
}

int run(const Arguments& arguments) {
  return convertEach(arguments, [](std::string_view symbol) { return demangleOne(symbol); });
}

}  // namespace

constexpr Command kDemangleCommand{
    .name = "demangle",
    .summary = "Give the OpenCL C signatures of mangled names",
    .positional = "NAME",
    .minPositionals = 0,
    .maxPositionals = -1,
    .options = {},
    .examples =
        "spirula demangle _Z1fDv4_fPU3AS1S_\n"
        "spirula demangle < names.txt | spirula mangle",
    .run = run,
};

}  // namespace spirula::cli
