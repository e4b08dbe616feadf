#include "opencl/mangling/mangling.h"

#include "support/diagnostics.h"

namespace spirula::opencl {

std::string mangleText(std::string_view signature, SpirVersion version, uint32_t addressBits) {
  const Signature parsed = parseSignature(signature, addressBits);
  if (const std::optional<Type> type = findUnavailable(parsed, version)) {
    fail({}, "SPIR 1.2 has no type '{}'; it needs --spir 2.0", toString(*type));
  }
  return mangle(parsed);
}

std::string demangleText(std::string_view symbol) {
  size_t stoppedAt = 0;
  if (const std::optional<Signature> signature = demangle(symbol, &stoppedAt)) {
    return toString(*signature);
  }
  const Loc loc{static_cast<uint32_t>(stoppedAt + 1)};
  if (stoppedAt == 0) fail(loc, "this is not a mangled name, which starts with '_Z'");
  if (stoppedAt == symbol.size()) {
    fail(loc, "the mangled name ends too soon, or refers to a type that it lacks");
  }
  fail(loc, "from here on, this is not the mangled name of an OpenCL C or SYCL builtin");
}

}  // namespace spirula::opencl
