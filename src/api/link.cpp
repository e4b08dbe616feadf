// Linking, in the C interface.

#include "driver/link.h"

#include "api/call.h"
#include "support/limits.h"

using namespace spirula;

spirula_result* spirula_link(const spirula_input* inputs, size_t count, const char* const* flags) {
  return api::perform(nullptr, 0, flags, [&](api::Call& call) {
    if (inputs == nullptr || count == 0) throw UsageError{"there is no input"};
    std::vector<Source> sources;
    for (const spirula_input& input : std::span(inputs, count)) {
      if (input.data == nullptr && input.size != 0) throw UsageError{"an input is null"};
      if (input.size > limits::kInputBytes)
        fail({}, "an input is larger than the limit of {} MiB", limits::kInputBytes >> 20);
      // A copy, because the readers rely on a zero after the last byte.
      const std::string_view bytes(static_cast<const char*>(input.data), input.size);
      sources.push_back({input.name ? input.name : fmt::format("<input {}>", sources.size() + 1),
                         call.diagnostics.keep(std::string(bytes))});
    }
    const VerifiedModule linked =
        link(sources, call.arguments.has("--create-library"), call.options, call.diagnostics);
    call.outputs.push_back({{}, api::toBytes(toWords(linked), call)});
  });
}
