// The commands of the C interface.

#include <cstring>

#include "api/call.h"
#include "binary/binary.h"
#include "driver/lift_to_llvm.h"
#include "driver/type_conversion.h"
#include "opencl/mangling.h"
#include "reflect/reflect.h"
#include "text/text.h"

using namespace spirula;
using api::Call;

namespace {

spirula_result* performOnText(const char* text, const char* const* flags,
                              FunctionRef<std::string(Call&)> convert) {
  return api::perform(text, text ? std::strlen(text) : 1, flags,
                      [&](Call& call) { call.outputs.push_back({{}, convert(call)}); });
}

using Conversion = FunctionRef<std::string(const VerifiedModule&)>;

void convertModules(Call& call, Conversion convert) {
  for (const VerifiedModule& module : compile(call.source, call.options, call.diagnostics)) {
    call.outputs.push_back({module.name, convert(module)});
  }
}

spirula_result* performOnModules(const void* input, size_t size, const char* const* flags,
                                 Conversion convert) {
  return api::perform(input, size, flags, [&](Call& call) { convertModules(call, convert); });
}

}  // namespace

const char* spirula_version() { return SPIRULA_VERSION; }

spirula_result* spirula_compile(const void* input, size_t size, const char* const* flags) {
  return performOnModules(input, size, flags, [](const VerifiedModule& module) {
    return std::string(binary::asBytes(toWords(module)));
  });
}

spirula_result* spirula_lift(const void* input, size_t size, const char* const* flags) {
  return api::perform(input, size, flags, [](Call& call) {
    const std::string_view form = call.choice("--to", {"mlir", "llvm", "bitcode"});
    if (form == "mlir") {
      return convertModules(call, [&](const VerifiedModule& verified) {
        return text::print(verified.module, {.plain = call.has("--plain")});
      });
    }
    const auto builtins =
        parseBuiltinNames(call.choice("--builtins", {"cl2.0", "cl1.2", "spv-ir"}));
    VerifiedModule verified = loadForLlvm(call.source, call.options, call.diagnostics);
    call.outputs.push_back({verified.name, liftToLlvm(verified, {.builtins = *builtins,
                                                                 .bitcode = form == "bitcode"})});
  });
}

spirula_result* spirula_check(const void* input, size_t size, const char* const* flags) {
  return api::perform(input, size, flags, [](Call& call) {
    compile(call.source, call.options, call.diagnostics, Repairs::Refused);
  });
}

spirula_result* spirula_reflect(const void* input, size_t size, const char* const* flags) {
  return performOnModules(input, size, flags, [](const VerifiedModule& verified) {
    return reflect::toJson(reflect::describe(verified.module));
  });
}

spirula_result* spirula_convert_type(const char* type, const char* const* flags) {
  return performOnText(type, flags, [](Call& call) {
    return convertType(call.source, call.options, call.diagnostics);
  });
}

spirula_result* spirula_mangle(const char* signature, const char* const* flags) {
  return performOnText(signature, flags, [](Call& call) {
    const bool isOld = call.choice("--spir", {"2.0", "1.2"}) == "1.2";
    const uint32_t addressBits = call.choice("--address-bits", {"64", "32"}) == "32" ? 32 : 64;
    return opencl::mangleText(call.source.bytes,
                              isOld ? opencl::SpirVersion::V12 : opencl::SpirVersion::V20,
                              addressBits);
  });
}

spirula_result* spirula_demangle(const char* name, const char* const* flags) {
  return performOnText(name, flags,
                       [](Call& call) { return opencl::demangleText(call.source.bytes); });
}
