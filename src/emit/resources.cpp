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
  // Linking adds a number to a name that is taken.
  const std::string_view name = nameOf(m, function.id);
  const auto* found =
      std::ranges::find_if(kNames, [&](std::string_view kind) { return name.starts_with(kind); });
  if (found == std::end(kNames)) return std::nullopt;
  return static_cast<ResourceCall>(found - kNames);
}

}  // namespace spirula
