#include "reflect/reflect.h"

#include <algorithm>
#include <tuple>

#include "analysis/memory_effects.h"
#include "analysis/static_uses.h"
#include "ir/rewriter.h"
#include "ir/views.h"
#include "reflect/clspv_reader.h"
#include "reflect/device_needs.h"
#include "reflect/image_uses.h"
#include "reflect/type_table.h"

namespace spirula::reflect {
namespace {

bool isCooperativeMatrix(Op op) {
  return op == Op::TypeCooperativeMatrixKHR || op == Op::TypeCooperativeMatrixNV;
}

uint64_t defaultBitsOf(const Inst& constant) {
  const std::span<const Operand> words = constant.operands();
  if (words.empty()) return constant.op == Op::SpecConstantTrue ? 1 : 0;
  return words[0].word | (words.size() > 1 ? uint64_t{words[1].word} << 32 : 0);
}

class Describer {
 public:
  Describer(const Module& m, bool isKernel)
      : m_(m),
        globals_(orderGlobals(m)),
        functions_(indexFunctions(m)),
        uses_(StaticUses::of(m)),
        texelUses_(findTexelUses(m)),
        types_(m, isKernel ? LayoutRules::OpenClC : LayoutRules::Std430) {}

  void fill(Description& description);

 private:
  EntryPoint describeEntryPoint(const KernelInterface& kernel);
  std::vector<Argument> describeArguments(const KernelInterface& kernel);
  bool isUnwrittenAllTheSame(Id buffer);
  std::vector<SpecConstant> describeSpecConstants();
  std::vector<Id> variablesOf(Id entryPoint) const;
  uint64_t workgroupBytesOf(Id entryPoint);
  uint64_t pushConstantBytesOf(Id entryPoint);
  bool readsGrid(Id function) const;
  bool usesCooperativeMatrices(Id function) const;

  const Module& m_;
  GlobalOrder globals_;
  IdHashMap<const Function*> functions_;
  StaticUses uses_;
  std::optional<VariableUses> accesses_;
  IdHashMap<TexelUse> texelUses_;
  TypeTable types_;
};

void Describer::fill(Description& description) {
  const ModuleInterface interface =
      readInterface(m_, globals_.insts, [&](Id entryPoint) { return variablesOf(entryPoint); });
  description.choices = interface.choices;
  description.usesAddresses = m_.addressingModel == AddressingModel::PhysicalStorageBuffer64;
  description.program = interface.program;
  for (const KernelInterface& kernel : interface.kernels) {
    description.entryPoints.push_back(describeEntryPoint(kernel));
  }
  description.specConstants = describeSpecConstants();
  // The optimiser may have found that nothing asks.
  const auto isGone = [&](uint32_t id) {
    return !std::ranges::binary_search(description.specConstants, id, {}, &SpecConstant::id);
  };
  HostChoices& choices = description.choices;
  if (choices.workDimSpecId && isGone(*choices.workDimSpecId)) choices.workDimSpecId.reset();
  std::erase_if(choices.launchConstants, [&](const LaunchConstant& each) {
    return !each.pushOffset && isGone(each.specId);
  });
  description.deviceNeeds = findDeviceNeeds(m_, globals_, description);
  readClspvReflection(m_, globals_.insts, types_, description);
  description.types = types_.finish();
}

std::vector<SpecConstant> Describer::describeSpecConstants() {
  std::vector<SpecConstant> constants;
  for (const Id id : globals_.insts) {
    const Inst& inst = m_[id];
    const std::optional<uint32_t> specId = decorationValue(m_, id, Decoration::SpecId);
    if (!specId || inst.op == Op::SpecConstantDataKHR) continue;
    constants.push_back({*specId, std::string(spirula::nameOf(m_, id)), types_.indexOf(inst.type),
                         defaultBitsOf(inst)});
  }
  std::ranges::sort(constants, {}, [](const SpecConstant& constant) {
    return std::tie(constant.id, constant.name, constant.type, constant.defaultBits);
  });
  return constants;
}

EntryPoint Describer::describeEntryPoint(const KernelInterface& kernel) {
  const view::EntryPoint entry{m_[kernel.entryPoint]};
  return {static_cast<const LaunchRules&>(kernel),
          kernel.name,
          spec::nameOf(entry.model),
          workgroupBytesOf(kernel.entryPoint),
          entry.model == ExecutionModel::GLCompute && usesCooperativeMatrices(entry.function),
          describeArguments(kernel),
          pushConstantBytesOf(kernel.entryPoint),
          readsGrid(entry.function)};
}

std::vector<Argument> Describer::describeArguments(const KernelInterface& kernel) {
  // Types are numbered in the order of the variables, and a block of push constants has one too.
  std::vector<const KernelArgument*> byHolder;
  for (const KernelArgument& argument : kernel.arguments) {
    if (isVariableOp(m_.opOf(argument.holder))) byHolder.push_back(&argument);
  }
  std::ranges::sort(byHolder, [](auto* a, auto* b) { return a->holder < b->holder; });
  for (const KernelArgument* argument : byHolder) {
    types_.indexOf(argument->offset ? dataTypeOf(m_, argument->holder) : argument->data);
  }
  std::vector<Argument> arguments;
  for (const KernelArgument& argument : kernel.arguments) {
    const bool isShaderLocal =
        argument.kind == ArgumentKind::LocalMemory && isVariableOp(m_.opOf(argument.holder));
    arguments.push_back({argument, types_.indexOf(argument.data),
                         isShaderLocal ? types_.sizeOf(dataTypeOf(m_, argument.holder)) : 0});
    arguments.back().isReadOnly |=
        argument.kind == ArgumentKind::StorageBuffer && isUnwrittenAllTheSame(argument.holder);
    arguments.back().texelUse = texelUses_.get(argument.holder);
    if (const ArgumentTraits& traits = argument.traits; traits.isAddress) {
      arguments.back().type = types_.openArrayOf(traits.pointeeBits, traits.pointsToFloats);
      arguments.back().isReadOnly = traits.pointsToReadOnly;
    }
  }
  return arguments;
}

// NonWritable speaks of the memory, so a buffer cannot have it if it may overlap a written one, or
// if it is volatile.
bool Describer::isUnwrittenAllTheSame(Id buffer) {
  if (!hasDecoration(m_, buffer, Decoration::Aliased) &&
      !hasDecoration(m_, buffer, Decoration::Coherent))
    return false;
  if (!accesses_) accesses_.emplace(m_);
  return !accesses_->of(buffer).isWritten;
}

// Those that it uses or lists. A module's only entry point also has the resources that it ignores.
std::vector<Id> Describer::variablesOf(Id entryPoint) const {
  const view::EntryPoint entry{m_[entryPoint]};
  std::vector<Id> variables = uses_.reachFrom(entry.function).variables;
  for (const Operand listed : entry.interface()) variables.push_back(listed.id());
  if (m_.entryPoints.size() == 1) {
    for (const Id id : m_.globals) {
      if (isVariableOp(m_.opOf(id)) && hasDecoration(m_, id, Decoration::Binding)) {
        variables.push_back(id);
      }
    }
  }
  std::sort(variables.begin(), variables.end());
  variables.erase(std::unique(variables.begin(), variables.end()), variables.end());
  return variables;
}

uint64_t Describer::workgroupBytesOf(Id entryPoint) {
  uint64_t total = 0, largestBlock = 0;  // Blocks of workgroup memory share their bytes.
  for (const Id variable : variablesOf(entryPoint)) {
    const Id type = dataTypeOf(m_, variable);
    if (!type || storageOf(m_, m_.typeOf(variable)) != StorageClass::Workgroup) continue;
    if (hasDecoration(m_, type, Decoration::Block)) {
      largestBlock = std::max(largestBlock, types_.sizeOf(type));
    } else {
      total += types_.sizeOf(type);
    }
  }
  return total + largestBlock;
}

uint64_t Describer::pushConstantBytesOf(Id entryPoint) {
  for (const Id variable : variablesOf(entryPoint)) {
    const Id type = dataTypeOf(m_, variable);
    if (type && storageOf(m_, m_.typeOf(variable)) == StorageClass::PushConstant) {
      return types_[types_.indexOf(type)].extent;
    }
  }
  return 0;
}

bool Describer::readsGrid(Id function) const {
  return std::ranges::any_of(uses_.reachFrom(function).variables, [&](Id variable) {
    const std::optional<uint32_t> word = decorationValue(m_, variable, Decoration::BuiltIn);
    const auto is = [&](BuiltIn builtIn) { return word == Operand(builtIn).word; };
    return is(BuiltIn::GlobalInvocationId) || is(BuiltIn::WorkgroupId) ||
           is(BuiltIn::NumWorkgroups);
  });
}

bool Describer::usesCooperativeMatrices(Id function) const {
  if (!m_.mayHave(Op::TypeCooperativeMatrixKHR) && !m_.mayHave(Op::TypeCooperativeMatrixNV)) {
    return false;
  }
  bool uses = false;
  for (const Id reached : uses_.reachFrom(function).functions) {
    forEachInst(m_, *functions_.get(reached), [&](Id, const Inst& inst) {
      uses = uses || isCooperativeMatrix(m_.opOf(inst.type)) ||
             inst.op == Op::CooperativeMatrixStoreKHR || inst.op == Op::CooperativeMatrixStoreNV;
    });
  }
  return uses;
}

}  // namespace

Description describe(const Module& m) {
  Description description{versionName(m.version), spec::nameOf(m.addressingModel),
                          spec::nameOf(m.memoryModel), m.memoryModel == MemoryModel::OpenCL};
  for (const Capability capability : m.capabilities) {
    description.capabilities.push_back(spec::nameOf(capability));
  }
  description.extensions = m.extensions;
  Describer(m, description.isKernel).fill(description);
  return description;
}

}  // namespace spirula::reflect
