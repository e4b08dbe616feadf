#include "driver/mangle.h"

#include "cli/names.h"

namespace spirula::cli {
namespace {

constexpr Flag kFlags[] = {kSpirFlag, kAddressBitsFlag};

int run(const Arguments& arguments) {
  return convertEach(arguments,
                     [&](std::string_view text) { return mangleWithFlags(text, arguments); });
}

}  // namespace

constexpr Command kMangleCommand{
    .name = "mangle",
    .summary = "Give the mangled names of OpenCL C functions",
    .positional = "SIGNATURE",
    .minPositionals = 0,
    .maxPositionals = kAnyNumber,
    .flags = kFlags,
    .examples =
        "spirula mangle 'f(float4, __global float4*)'\n"
        "spirula mangle --spir 1.2 < signatures.txt",
    .run = run,
};

}  // namespace spirula::cli
