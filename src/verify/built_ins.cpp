#include "verify/built_ins.h"

#include <fmt/core.h>

#include <algorithm>

namespace spirula::verifier {
namespace {

using enum BuiltIn;

constexpr ComputeBuiltIn kBuiltIns[] = {
    {GlobalInvocationId, 3, true, 4236},
    {LocalInvocationId, 3, true, 4281},
    {LocalInvocationIndex, 1, true, 4284},
    {NumSubgroups, 1, true, 4293},
    {NumWorkgroups, 3, true, 4296},
    {SubgroupId, 1, true, 4367},
    {WorkgroupId, 3, true, 4422},
    {WorkgroupSize, 3, true, 4425},
    {DeviceIndex, 1, false, 4205},
    {SubgroupEqMask, 4, false, 4370},
    {SubgroupGeMask, 4, false, 4372},
    {SubgroupGtMask, 4, false, 4374},
    {SubgroupLeMask, 4, false, 4376},
    {SubgroupLtMask, 4, false, 4378},
    {SubgroupLocalInvocationId, 1, false, 4380},
    {SubgroupSize, 1, false, 4382},
};

}  // namespace

std::string ComputeBuiltIn::cite(Rule rule) const {
  return fmt::format(" [VUID-{0}-{0}-{1:05}]", spec::nameOf(builtIn),
                     firstRule + rule - (needsWorkgroups ? 0 : 1));
}

const ComputeBuiltIn* findComputeBuiltIn(BuiltIn builtIn) {
  const auto* found = std::ranges::find(kBuiltIns, builtIn, &ComputeBuiltIn::builtIn);
  return found != std::end(kBuiltIns) ? found : nullptr;
}

}  // namespace spirula::verifier
