// Refusals for a build that lacks the dialect's parser.
#include "text/fragments.h"

namespace spirula::text {

[[gnu::weak]] Id parseType(Module&, std::string_view) { fail({}, "spirv types are not supported"); }
[[gnu::weak]] std::string printType(const Module& m, Id type) { return describeType(m, type); }
[[gnu::weak]] ParsedOp parseOp(Builder&, std::string_view, OperandResolver) {
  fail({}, "spirv ops are not supported");
}

}  // namespace spirula::text
