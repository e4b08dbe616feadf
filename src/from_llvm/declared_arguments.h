// The arguments of kernels as their source declares them, which the IR has no use for.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ir/interface_clspv.h"

namespace spirula {

// By kernel, for those that have OpenCL's metadata.
std::map<std::string, std::vector<DeclaredArgument>, std::less<>> readDeclaredArguments(
    std::string_view bitcodeBytes);

}  // namespace spirula
