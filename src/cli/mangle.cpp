#include "cli/names.h"
#include "opencl/mangling.h"

namespace spirula::cli {
namespace {

constexpr Flag kFlags[] = {kSpirFlag, kAddressBitsFlag};

int run(const Arguments& arguments) {
  const bool isOld = arguments.value("--spir") == "1.2";
  const auto spir = isOld ? opencl::SpirVersion::V12 : opencl::SpirVersion::V20;
  const uint32_t addressBits = arguments.value("--address-bits") == "32" ? 32 : 64;
  return convertEach(arguments, [&](std::string_view text) {
    return opencl::mangleText(text, spir, addressBits);
  });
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
