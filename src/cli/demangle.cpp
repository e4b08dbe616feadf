#include "cli/names.h"
#include "opencl/mangling/mangling.h"

namespace spirula::cli {
namespace {

int run(const Arguments& arguments) {
  return convertEach(arguments,
                     [](std::string_view symbol) { return opencl::demangleText(symbol); });
}

}  // namespace

constexpr Command kDemangleCommand{
    .name = "demangle",
    .summary = "Give the OpenCL C signatures of mangled names",
    .positional = "NAME",
    .minPositionals = 0,
    .maxPositionals = kAnyNumber,
    .examples =
        "spirula demangle _Z1fDv4_fPU3AS1S_\n"
        "spirula demangle < names.txt | spirula mangle",
    .run = run,
};

}  // namespace spirula::cli
