// The instructions of NonSemantic.ClspvReflection, in which a module tells a host of clspv's its
// interface. All operands are ids: of 32-bit constants, of strings, and of earlier instructions.
#pragma once

#include <cstdint>
#include <utility>

#include "ir/kernel_interface.h"

namespace spirula {

enum class ClspvOp : uint32_t {
  Kernel = 1,
  ArgumentInfo,
  ArgumentStorageBuffer,
  ArgumentUniform,
  ArgumentPodStorageBuffer,
  ArgumentPodUniform,
  ArgumentPodPushConstant,
  ArgumentSampledImage,
  ArgumentStorageImage,
  ArgumentSampler = 10,
  ArgumentWorkgroup,
  SpecConstantWorkgroupSize,
  SpecConstantGlobalOffset,
  SpecConstantWorkDim,
  PushConstantGlobalOffset,
  PushConstantEnqueuedLocalSize,
  PushConstantGlobalSize,
  PushConstantRegionOffset,
  PushConstantNumWorkgroups,
  PushConstantRegionGroupOffset = 20,
  ConstantDataStorageBuffer,
  ConstantDataUniform,
  LiteralSampler,
  PropertyRequiredWorkgroupSize,
  SpecConstantSubgroupMaxSize,
  ArgumentPointerPushConstant,
  ArgumentPointerUniform,
  ProgramScopeVariablesStorageBuffer,
  ProgramScopeVariablePointerRelocation,
  ImageArgumentInfoChannelOrderPushConstant = 30,
  ImageArgumentInfoChannelDataTypePushConstant,
  ImageArgumentInfoChannelOrderUniform,
  ImageArgumentInfoChannelDataTypeUniform,
  ArgumentStorageTexelBuffer,
  ArgumentUniformTexelBuffer,
  ConstantDataPointerPushConstant,
  ProgramScopeVariablePointerPushConstant,
  PrintfInfo,
  PrintfBufferStorageBuffer,
  PrintfBufferPointerPushConstant = 40,
  NormalizedSamplerMaskPushConstant,
};

// Each of these places three integers, one for each axis.
inline constexpr std::pair<ClspvOp, LaunchConstant::Kind> kClspvLaunchValues[] = {
    {ClspvOp::PushConstantGlobalOffset, LaunchConstant::Kind::GlobalOffset},
    {ClspvOp::PushConstantEnqueuedLocalSize, LaunchConstant::Kind::EnqueuedWorkgroupSize},
    {ClspvOp::PushConstantGlobalSize, LaunchConstant::Kind::GlobalSize},
    {ClspvOp::PushConstantRegionOffset, LaunchConstant::Kind::FirstGlobalId},
    {ClspvOp::PushConstantNumWorkgroups, LaunchConstant::Kind::GroupCount},
    {ClspvOp::PushConstantRegionGroupOffset, LaunchConstant::Kind::FirstGroupId},
};

// What `clGetKernelArgInfo` gives, with the values of the macros CL_KERNEL_ARG_*.
struct DeclaredArgument {
  std::string typeName;
  uint32_t addressQualifier = 0, accessQualifier = 0, typeQualifiers = 0;
};

}  // namespace spirula
