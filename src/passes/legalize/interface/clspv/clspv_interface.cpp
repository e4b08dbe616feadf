#include "passes/legalize/interface/clspv/clspv_interface.h"

#include <algorithm>

#include "ir/interface_constant.h"
#include "ir/views.h"
#include "passes/legalize/interface/clspv/arguments.h"

namespace spirula::legalize::clspv {
namespace {

constexpr uint32_t kMayUsePrintf = 1;

// For CL_KERNEL_ATTRIBUTES, from which clvk also takes the subgroup size.
std::string attributesOf(const LaunchRules& rules) {
  std::string text;
  if (const std::optional<WorkgroupShape>& size = rules.workgroup) {
    text = fmt::format("reqd_work_group_size({},{},{})", (*size)[0].size, (*size)[1].size,
                       (*size)[2].size);
  }
  if (rules.subgroupSize) {
    text += fmt::format("{}intel_reqd_sub_group_size({})", text.empty() ? "" : " ",
                        *rules.subgroupSize);
  }
  return text;
}

Id declareKernel(const Kernel& kernel, const LaunchRules& rules, uint32_t flags,
                 Reflection& reflection) {
  const KernelInterface& record = *kernel.record;
  const auto count = static_cast<uint32_t>(std::ranges::count_if(
      record.arguments, [](const KernelArgument& argument) { return !argument.derivation; }));
  const Id declaration = reflection.add(ClspvOp::Kernel, kernel.function->id, record.name, count,
                                        flags, attributesOf(rules));
  if (const std::optional<WorkgroupShape>& size = rules.workgroup) {
    reflection.add(ClspvOp::PropertyRequiredWorkgroupSize, declaration, (*size)[0].size,
                   (*size)[1].size, (*size)[2].size);
  }
  return declaration;
}

// Either all kernels have their size in the module, or the host gives each its own.
void openWorkgroupSizes(Module& m, const std::vector<Kernel>& kernels, Reflection& reflection) {
  std::erase_if(m.executionModes,
                [&](Id id) { return view::Mode{m[id]}.mode == ExecutionMode::LocalSize; });
  for (const Kernel& kernel : kernels) kernel.record->workgroup.reset();
  reflection.add(ClspvOp::SpecConstantWorkgroupSize, 0U, 1U, 2U);
}

void refuseConstructors(const Module& m, const ProgramResources& resources,
                        const std::vector<Kernel>& kernels) {
  for (const auto& [record, function] : kernels) {
    if (std::ranges::count(resources.constructors, record->name) == 0) continue;
    fail(m[function->id].loc,
         "clspv's interface has no way to run global constructors; call them from a kernel");
  }
}

}  // namespace

void bindInterface(Module& m, const PassContext& context, const ProgramResources& resources,
                   const std::vector<Kernel>& kernels, SpecIds used) {
  const ClspvLayout& layout = *context.options.clspv;
  refuseConstructors(m, resources, kernels);
  Reflection reflection(m);
  std::vector<LaunchRules> required;
  required.reserve(kernels.size());
  for (const Kernel& kernel : kernels) required.push_back(*kernel.record);
  if (layout.hasRegions || !std::ranges::all_of(required, &LaunchRules::hasFixedWorkgroup)) {
    openWorkgroupSizes(m, kernels, reflection);
  }
  const LaunchValues launch =
      lowerBuiltIns(m, context.target, kernels, used,
                    {.hasWorkDim = layout.hasWorkDim,
                     .hasOffset = layout.hasGlobalOffset || layout.hasRegions,
                     .hasRegions = layout.hasRegions,
                     .mayBeLeftOut = false});

  Program program(m, context, resources, launch, kernels, reflection);
  uint32_t set = program.firstArgumentSet(), firstFreeSet = set, nextSpecId = kFirstFreeSpecId;
  for (size_t index = 0; index < kernels.size(); ++index) {
    const Kernel& kernel = kernels[index];
    const Id declaration =
        declareKernel(kernel, required[index], program.hasPrintf() ? kMayUsePrintf : 0, reflection);
    const Taken taken =
        placeArguments(m, context, kernel, {declaration, set, used}, program, reflection);
    if (taken.bindings != 0) firstFreeSet = set + 1;
    if (layout.hasSetForEachKernel) set = firstFreeSet;
    nextSpecId = std::max(nextSpecId, taken.nextSpecId);
    for (const uint32_t width : layout.widthsRoundedToEven) {
      addExecutionMode(m, kernel.function->id, ExecutionMode::RoundingModeRTE, {width});
    }
  }
  program.bindResources(firstFreeSet);
  program.numberConstants(nextSpecId, used);
  bindShaderArguments(m, context.target, kernels, used, false);
  writeInterfaceConstant(m, {});
}

}  // namespace spirula::legalize::clspv
