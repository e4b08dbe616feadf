#include "passes/legalize/interface/clspv/program.h"

#include <algorithm>

#include "passes/legalize/interface/prologue.h"

namespace spirula::legalize::clspv {
namespace {

using Kind = LaunchConstant::Kind;

constexpr uint32_t kAxisBytes = 4, kAddressBytes = 8;
// Two digits for each must fit in one OpString.
constexpr uint32_t kMaxDataBytes = (65535 - 2) * 2 - 1;

// Such an address would stand for a descriptor.
bool hasAddressInInitializer(const Module& m) {
  return std::ranges::any_of(m.globals, [&](Id global) {
    return m.opOf(global) == Op::UntypedVariableKHR &&
           (holdsPointer(m, dataTypeOf(m, global)) ||
            isSpecConstantOp(m.opOf(initializerOf(m, global))));
  });
}

}  // namespace

Program::Program(Module& m, const PassContext& context, const ProgramResources& resources,
                 const LaunchValues& launch, const std::vector<Kernel>& kernels,
                 Reflection& reflection)
    : m_(m),
      layout_(*context.options.clspv),
      resources_(resources),
      launch_(launch),
      reflection_(reflection) {
  for (const Id global : m.globals) {
    if (decorationValue(m, global, Decoration::DescriptorSet) != kResourceSet) continue;
    variables_[decorationValue(m, global, Decoration::Binding).value_or(0)] = global;
  }
  for (const Resource& resource : resources.resources) {
    hasSamplers_ |= resource.kind == Resource::Kind::Sampler;
    hasPrintf_ |= resource.kind == Resource::Kind::Printf;
  }
  for (uint32_t index = 0; index < resources.printfFormats.size(); ++index) {
    const PrintfFormat& format = resources.printfFormats[index];
    reflection.add(ClspvOp::PrintfInfo, index, format.text, format.argumentBytes);
  }
  if (context.options.pointers == Pointers::Addresses) pushAddresses();
  pushLaunchValues();

  IdSet isKernel;
  for (const Kernel& kernel : kernels) isKernel.insert(kernel.function->id);
  for (Function& function : m.functions) {
    if (isKernel.contains(function.id)) continue;
    replaceUses(function, [&](Builder& b, Pushed& pushed) {
      if (!pushed.copy) pushed.copy = addPrivateVariable(m, pushed.type);
      return b.load(pushed.type, pushed.copy);
    });
  }
}

std::string Program::hexOf(const Resource& resource) const {
  if (resource.size > kMaxDataBytes) {
    fail(m_[variables_.at(resource.binding)].loc,
         "the program's data has {} bytes, but clspv's reflection can hold only {}", resource.size,
         kMaxDataBytes);
  }
  std::string text;
  for (const char byte : resource.bytes) text += fmt::format("{:02x}", static_cast<uint8_t>(byte));
  text.resize(2 * alignUp(resource.size, 4), '0');
  return text;
}

void Program::pushAddresses() {
  const bool holdsAddresses = hasAddressInInitializer(m_);
  for (const Resource& resource : resources_.resources) {
    using enum Resource::Kind;
    if (resource.kind == Sampler || (resource.kind != Printf && holdsAddresses)) continue;
    if (resource.kind == Printf) {
      reflection_.add(ClspvOp::PrintfBufferPointerPushConstant, pushedBytes_, kAddressBytes,
                      resource.size);
    } else {
      reflection_.add(resource.kind == Constant ? ClspvOp::ConstantDataPointerPushConstant
                                                : ClspvOp::ProgramScopeVariablePointerPushConstant,
                      pushedBytes_, kAddressBytes, hexOf(resource));
    }
    const Id variable = variables_.extract(resource.binding).mapped();
    std::erase(m_.globals, variable);
    pushed_.push_back({variable, pushedBytes_, intType(m_, 64)});
    pushedBytes_ += kAddressBytes;
  }
}

void Program::pushLaunchValues() {
  for (const auto& [op, kind] : kClspvLaunchValues) {
    if (kind == Kind::GlobalOffset && !layout_.pushesGlobalOffset && !layout_.hasRegions) continue;
    const size_t before = pushed_.size();
    for (uint32_t axis = 0; axis < 3; ++axis) {
      const auto found = launch_.byAxis.find({kind, axis});
      if (found == launch_.byAxis.end()) continue;
      pushed_.push_back({found->second, pushedBytes_ + axis * kAxisBytes, intType(m_, 32)});
    }
    if (pushed_.size() == before) continue;
    reflection_.add(op, pushedBytes_, 3 * kAxisBytes);
    pushedBytes_ += 3 * kAxisBytes;
  }
}

void Program::replaceUses(Function& function, FunctionRef<Id(Builder&, Pushed&)> read) {
  if (pushed_.empty()) return;
  const auto find = [&](Id value) { return std::ranges::find(pushed_, value, &Pushed::value); };
  Builder b(m_);
  computeInPrologue(
      b, function, [&](Id value) { return find(value) != pushed_.end(); },
      [&](Id value) {
        const Id number = read(b, *find(value));
        if (!isVariableOp(m_.opOf(value))) return number;
        const Id device = untypedPointerType(m_, StorageClass::PhysicalStorageBuffer);
        return b.emit(Op::Bitcast, m_.typeOf(value), {b.emit(Op::ConvertUToPtr, device, {number})});
      });
}

void Program::addTo(ValueBlock& pushConstants) const {
  for (const Pushed& pushed : pushed_) {
    pushConstants.add(pushed.offset, pushed.type, nameOf(m_, pushed.value));
  }
}

void Program::readIn(Function& kernel, ValueBlock& pushConstants) {
  Layout layout(m_);
  const auto read = [&](Builder& b, const Pushed& pushed) {
    return joinPieces(b, layout, pushed.type, pushConstants.load(b, pushed.offset, pushed.type));
  };
  replaceUses(kernel, read);
  Builder b(m_);
  emitPrologue(b, kernel, [&] {
    for (const Pushed& pushed : pushed_) {
      if (pushed.copy) b.store(pushed.copy, read(b, pushed));
    }
  });
}

// Hosts count on sets without gaps: samplers, arguments, program-scope data, and then `printf`.
void Program::bindResources(uint32_t firstFreeSet) {
  using enum Resource::Kind;
  const auto isData = [&](const Resource& each) {
    return (each.kind == Constant || each.kind == Variable) && variables_.contains(each.binding);
  };
  const uint32_t printfSet = firstFreeSet + std::ranges::any_of(resources_.resources, isData);
  uint32_t samplerCount = 0;
  for (const Resource& resource : resources_.resources) {
    if (!variables_.contains(resource.binding)) continue;
    uint32_t set = firstFreeSet, binding = resource.binding;
    if (resource.kind == Sampler) {
      reflection_.add(ClspvOp::LiteralSampler, set = 0, binding = samplerCount++,
                      resource.samplerBits);
    } else if (resource.kind == Printf) {
      reflection_.add(ClspvOp::PrintfBufferStorageBuffer, set = printfSet, binding = 0,
                      resource.size);
    } else {
      // Pointers in the data may count on the binding.
      reflection_.add(resource.kind == Constant ? ClspvOp::ConstantDataStorageBuffer
                                                : ClspvOp::ProgramScopeVariablesStorageBuffer,
                      set, binding, hexOf(resource));
    }
    const Id variable = variables_.at(resource.binding);
    removeDecoration(m_, variable, Decoration::DescriptorSet);
    removeDecoration(m_, variable, Decoration::Binding);
    decorate(m_, variable, Decoration::DescriptorSet, {set});
    decorate(m_, variable, Decoration::Binding, {binding});
  }
}

void Program::numberConstants(uint32_t firstFreeSpecId, SpecIds used) {
  uint32_t next = firstFreeSpecId;
  const auto number = [&](Id constant) {
    next = unusedSpecId(used, next);
    if (constant) decorate(m_, constant, Decoration::SpecId, {next});
    return next++;
  };
  if (launch_.workDim) reflection_.add(ClspvOp::SpecConstantWorkDim, number(launch_.workDim));
  if (launch_.byAxis.empty() || layout_.pushesGlobalOffset || layout_.hasRegions) return;
  std::vector<uint32_t> ids;
  for (uint32_t axis = 0; axis < 3; ++axis) {
    const auto found = launch_.byAxis.find({Kind::GlobalOffset, axis});
    ids.push_back(number(found != launch_.byAxis.end() ? found->second : Id{}));
  }
  reflection_.add(ClspvOp::SpecConstantGlobalOffset, ids);
}

}  // namespace spirula::legalize::clspv
