#include "emit/resources.h"

#include <algorithm>
#include <iterator>
#include <string_view>
#include <vector>

namespace spirula {
namespace {

constexpr std::string_view kNames[] = {"resource.bound", "resource.implicit", "resource.texel",
                                       "resource.own",   "resource.held",     "resource.pushed"};

}  // namespace

Id callResource(Builder& b, ResourceCall kind, Id type, Id pointee, Ids arguments) {
  std::vector<Id> types;
  types.reserve(arguments.size());
  for (const Id argument : arguments) types.push_back(b.m.typeOf(argument));
  const Id function = addFunction(b.m, type, types, b.loc).id;
  setName(b.m, function, kNames[static_cast<size_t>(kind)]);
  if (pointee) annotate(b.m, function, Op::PointeeHint, {pointee});
  return b.call(function, arguments);
}

std::optional<ResourceCall> resourceCallOf(const Module& m, const Function& function) {
  if (!function.blocks.empty() || linkageOf(m, function.id)) return std::nullopt;
  const auto* found = std::ranges::find(kNames, nameOf(m, function.id));
  if (found == std::end(kNames)) return std::nullopt;
  return static_cast<ResourceCall>(found - kNames);
}

}  // namespace spirula
