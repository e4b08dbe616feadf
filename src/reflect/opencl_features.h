// The optional features of OpenCL 3.0 that follow from a module's instructions.
#pragma once

#include "ir/global_order.h"
#include "support/function_ref.h"

namespace spirula::reflect {

using FeatureReport = FunctionRef<void(std::string_view name, std::string_view neededBy)>;

// Each is reported at least once, by the name of its macro in OpenCL C.
void findOpenClFeatures(const Module& m, const GlobalOrder& globals, FeatureReport report);

}  // namespace spirula::reflect
