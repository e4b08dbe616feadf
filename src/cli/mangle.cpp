#include "cli/names.h"
#include "opencl/mangling.h"

namespace spirula::cli {
namespace {

constexpr Option kOptions[] = {
    {"--spir", "1.2|2.0", "Refuse the types that this version of SPIR lacks (default: 2.0)"},
    {"--address-bits", "32|64", "The width of size_t (default: 64)"},
};

int run(const Arguments& arguments) {
  const std::string version = arguments.value("--spir", "2.0");
  if (version != "1.2" && version != "2.0") {
    throw UsageError{fmt::format("--spir takes 1.2 or 2.0, not '{}'", version)};
  }
  const std::string bits = arguments.value("--address-bits", "64");
  if (bits != "32" && bits != "64") {
    throw UsageError{fmt::format("--address-bits takes 32 or 64, not '{}'", bits)};
  }
  const auto spir = version == "1.2" ? opencl::SpirVersion::V12 : opencl::SpirVersion::V20;
  return convertEach(arguments, [&](std::string_view text) {
    return opencl::mangleText(text, spir, bits == "32" ? 32 : 64);
  });
}

}  // namespace

constexpr Command kMangleCommand{
    .name = "mangle",
    .summary = "Give the mangled names of OpenCL C functions",
    .positional = "SIGNATURE",
    .minPositionals = 0,
    .maxPositionals = -1,
    .options = kOptions,
    .examples =
        "spirula mangle 'f(float4, __global float4*)'\n"
        "spirula mangle --spir 1.2 < signatures.txt",
    .run = run,
};

}  // namespace spirula::cli
