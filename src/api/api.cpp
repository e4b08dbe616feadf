// The commands of the C interface.

#include <cstring>

#include "api/call.h"
#include "driver/lift_to_llvm.h"
#include "driver/mangle.h"
#include "driver/type_conversion.h"
#include "opencl/mangling/mangling.h"
#include "reflect/reflect.h"
#include "text/plain_loops.h"
#include "text/text.h"

using namespace spirula;
using api::Call;

namespace {

spirula_result* performOnText(const char* text, const char* const* flags,
                              FunctionRef<std::string(Call&)> convert) {
  return api::perform(text, text ? std::strlen(text) : 1, flags,
                      [&](Call& call) { call.outputs.push_back({{}, convert(call)}); });
}

void convertModules(Call& call, FunctionRef<std::string(VerifiedModule&)> convert) {
  for (VerifiedModule& module : compile(call.source, call.options, call.diagnostics)) {
    call.outputs.push_back({module.name, convert(module)});
  }
}

}  // namespace

const char* spirula_version() { return SPIRULA_VERSION; }

spirula_result* spirula_compile(const void* input, size_t size, const char* const* flags) {
  return api::perform(input, size, flags, [](Call& call) {
    for (auto& [name, words] : compileToBinaries(call.source, call.options, call.diagnostics)) {
      call.outputs.push_back({name, api::toBytes(std::move(words), call)});
    }
  });
}

spirula_result* spirula_lift(const void* input, size_t size, const char* const* flags) {
  return api::perform(input, size, flags, [](Call& call) {
    const std::string form = call.arguments.value("--to", "mlir");
    if (form == "mlir") {
      return convertModules(call, [&](VerifiedModule& verified) {
        const bool plain = call.arguments.has("--plain");
        if (plain) text::isolateLoopHeaders(verified.module);
        return text::print(verified.module, {.plain = plain});
      });
    }
    const LlvmOptions options = llvmOptions(call.arguments, form == "bitcode");
    VerifiedModule verified = loadForLlvm(call.source, call.options, call.diagnostics);
    call.outputs.push_back({verified.name, liftToLlvm(verified, options)});
  });
}

spirula_result* spirula_check(const void* input, size_t size, const char* const* flags) {
  return api::perform(input, size, flags, [](Call& call) {
    compile(call.source, call.options, call.diagnostics, Repairs::Refused);
  });
}

spirula_result* spirula_reflect(const void* input, size_t size, const char* const* flags) {
  return api::perform(input, size, flags, [](Call& call) {
    convertModules(call, [](const VerifiedModule& verified) {
      return reflect::toJson(reflect::describe(verified.module));
    });
  });
}

spirula_result* spirula_convert_type(const char* type, const char* const* flags) {
  return performOnText(type, flags, [](Call& call) {
    return convertType(call.source, call.options, call.diagnostics);
  });
}

spirula_result* spirula_mangle(const char* signature, const char* const* flags) {
  return performOnText(signature, flags, [](Call& call) {
    return mangleWithFlags(call.source.bytes, call.arguments);
  });
}

spirula_result* spirula_demangle(const char* name, const char* const* flags) {
  return performOnText(name, flags,
                       [](Call& call) { return opencl::demangleText(call.source.bytes); });
}
