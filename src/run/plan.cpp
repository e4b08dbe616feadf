#include "run/plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "run/arguments.h"
#include "run/image.h"
#include "run/resources.h"

namespace spirula::run {
namespace {

class Planner {
 public:
  Planner(const reflect::Description& description, Diagnostics& diagnostics)
      : description_(description), diagnostics_(diagnostics) {}

  Plan plan(Request request) {
    Launch& launch = plan_.launch;
    launch.isOpenCl = description_.isKernel;
    launch.needs = description_.deviceNeeds;
    const reflect::EntryPoint& entry = findEntryPoint(description_, request.entryPoint);
    for (const auto& [key, number] : request.specializations) specializeByKey(key, number);
    common_ = planResources(description_, request.variables, plan_);
    launch.dispatches = planKernel(entry, request, launch.specializations);
    specializeFor(entry, settleGrid(entry, request.range, launch.specializations));
    for (const std::string& name : description_.program.constructors) {
      if (name == entry.name) break;
      Request nothing;
      launch.constructors.push_back(planKernel(findEntryPoint(description_, name), nothing, {})[0]);
    }
    return std::move(plan_);
  }

 private:
  std::vector<Dispatch> planKernel(const reflect::EntryPoint& entry, Request& request,
                                   std::span<const Specialization> constants) {
    Dispatch dispatch = common_;
    dispatch.entryPoint = entry.name;
    dispatch.grid = settleGrid(entry, request.range, constants);
    dispatch.workgroupBytes = entry.workgroupBytes;
    dispatch.subgroupSize = entry.subgroupSize.value_or(0);
    dispatch.hasSubgroupSizeMode = entry.hasSubgroupSizeMode;
    dispatch.needsFullSubgroups = entry.needsFullSubgroups;
    place(dispatch.pushConstants, entry.pushConstantBytes, {});
    bindArguments(description_, entry, request, dispatch, plan_, diagnostics_);
    if (description_.isKernel) return {dispatch};
    return splitForVulkan(description_.choices, entry, dispatch);
  }

  void specializeByKey(const std::string& key, std::string_view number) {
    const auto found = std::ranges::find_if(description_.specConstants, [&](const auto& constant) {
      return constant.name == key || std::to_string(constant.id) == key;
    });
    if (found == description_.specConstants.end()) {
      fail({}, "the module has no specialization constant '{}'; `spirula info` lists them", key);
    }
    const reflect::Type& type = description_.types[found->type];
    Array value = parseNumbers(number, elementTypeOf(type));
    if (value.shape[0] != 1) fail({}, "specialization constant {} takes one number", found->id);
    if (type.kind == reflect::TypeKind::Bool && !description_.isKernel) value.bytes.resize(kWord);
    specialize(plan_.launch.specializations, {found->id, std::move(value.bytes)});
  }

  // What the whole program must know of the grid.
  void specializeFor(const reflect::EntryPoint& entry, const Grid& grid) {
    std::vector<Specialization>& constants = plan_.launch.specializations;
    const std::optional<uint32_t> workDim = description_.choices.workDimSpecId;
    if (workDim && std::ranges::count(constants, *workDim, &Specialization::id) == 0) {
      specialize(constants, {*workDim, bytesOf(grid.dimensions)});
    }
    for (size_t axis = 0; description_.isKernel && entry.workgroup && axis < 3; ++axis) {
      if (const std::optional<uint32_t> id = (*entry.workgroup)[axis].specId) {
        specializeByKey(std::to_string(*id), std::to_string(grid.local[axis]));
      }
    }
  }

  const reflect::Description& description_;
  Diagnostics& diagnostics_;
  Plan plan_;
  Dispatch common_;  // What every kernel of the module gets.
};

}  // namespace

const reflect::EntryPoint& findEntryPoint(const reflect::Description& description,
                                          const std::string& name) {
  std::vector<const reflect::EntryPoint*> kernels;
  std::vector<std::string> names;
  for (const reflect::EntryPoint& entry : description.entryPoints) {
    if (entry.model != "GLCompute" && entry.model != "Kernel") continue;
    if (entry.name == name) return entry;
    if (std::ranges::count(description.program.constructors, entry.name) != 0) continue;
    kernels.push_back(&entry);
    names.push_back(reflect::printable(entry.name));
  }
  if (kernels.empty()) fail({}, "the module has no kernel or compute shader to run");
  if (!name.empty()) fail({}, "no kernel is named '{}'; there is {}", name, fmt::join(names, ", "));
  if (kernels.size() > 1) fail({}, "choose a kernel with --entry: {}", fmt::join(names, ", "));
  return *kernels[0];
}

std::string Result::label() const {
  return offset ? fmt::format("{}+{}", *position, *offset) : std::to_string(*position);
}

Printed Plan::collect(Outcome& outcome) {
  for (Result& result : results) {
    Array& array = result.array;
    array.bytes = std::move(outcome.memories[result.memory]);
    if (const std::optional<ImageLayout>& image = launch.memories[result.memory].image) {
      array.bytes = fromTexels(std::move(array.bytes), array, *image);
    }
    array.bytes.resize(byteCount(array.element, array.shape));
  }
  return printfMemory ? formatPrintf(outcome.memories[*printfMemory], printfFormats) : Printed{};
}

Plan makePlan(const reflect::Description& description, Request request, Diagnostics& diagnostics) {
  return Planner(description, diagnostics).plan(std::move(request));
}

}  // namespace spirula::run
