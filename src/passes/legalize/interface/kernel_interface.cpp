#include <algorithm>

#include "ir/rewriter.h"
#include "ir/views.h"
#include "passes/legalize/annotation_filter.h"
#include "passes/legalize/interface/clspv/clspv_interface.h"
#include "passes/legalize/interface/kernel_interface.h"
#include "passes/legalize/interface/steps.h"

namespace spirula::legalize {
namespace {

// An entry point may not be called, so a new function becomes the kernel and calls the old one.
Function& wrapKernel(Module& m, const Function& body) {
  std::vector<Id> types;
  types.reserve(body.params.size());
  for (const Id param : body.params) types.push_back(m.typeOf(param));
  Function& wrapper = addFunction(m, m.typeOf(body.id), types, m[body.id].loc);
  m[wrapper.id].annotations = m[body.id].annotations;
  dropAnnotations(m, body.id, [](const Inst& note) {
    return note.op == Op::Name || (note.op == Op::Decorate && view::Decorate{note}.decoration ==
                                                                  Decoration::LinkageAttributes);
  });
  for (size_t index = 0; index < types.size(); ++index) {
    m[wrapper.params[index]].annotations = m[body.params[index]].annotations;
    m[wrapper.params[index]].loc = m[body.params[index]].loc;
  }
  Builder b(m);
  b.loc = m[body.id].loc;
  b.enter(wrapper);
  b.startBlock(b.newLabel());
  b.call(body.id, wrapper.params);
  b.emit(Op::Return, {}, {});
  return wrapper;
}

void checkKernel(const Module& m, const Function& function, std::string_view name) {
  const Loc loc = m[function.id].loc;
  if (function.blocks.empty()) fail(loc, "the kernel '{}' has no body", name);
  if (m.opOf(m.typeOf(function.id)) != Op::TypeVoid) {
    fail(loc, "the kernel '{}' returns a value; write it to a buffer instead", name);
  }
}

std::vector<Kernel> findKernels(Module& m, ModuleInterface& interface) {
  IdHashMap<Function*> called;
  IdHashMap<Function*> functions = indexFunctions(m);
  if (m.mayHave(Op::FunctionCall)) {
    for (const Function& function : m.functions) {
      forEachInst(function, [&](Id id) {
        if (m.opOf(id) != Op::FunctionCall) return;
        const Id callee = view::Call{m[id]}.callee;
        called[callee] = functions.get(callee);
      });
    }
  }
  std::vector<Kernel> kernels;
  for (KernelInterface& record : interface.kernels) {
    Inst& entryPoint = m[record.entryPoint];
    const Id id = view::EntryPoint{entryPoint}.function;
    Function*& function = functions[id];
    checkKernel(m, *function, record.name);
    if (called.get(id) == function) function = &wrapKernel(m, *function);
    entryPoint.set(view::EntryPoint::kFunction, function->id);
    removeDecoration(m, function->id, Decoration::LinkageAttributes);
    kernels.push_back({&record, function});
  }
  for (const Id mode : m.executionModes) {
    m[mode].set(view::Mode::kFunction, functions.get(view::Mode{m[mode]}.function)->id);
  }
  return kernels;
}

bool isAllowedDecoration(const Target& target, const Inst& note) {
  if (note.op == Op::PointeeHint) return false;
  if (!isDecorationOp(note.op)) return true;
  const Decoration decoration = view::Decorate{note}.decoration;
  const spec::Enumerant* known =
      spec::findEnumerant(OperandKind::Decoration, static_cast<uint32_t>(decoration));
  return decoration != Decoration::FuncParamAttr && known && target.allows(known->availability);
}

// FPFastMathDefault would forbid the NoContraction that keeps operations strict.
bool isShaderMode(const Target& target, ExecutionMode mode) {
  const spec::Enumerant* known =
      spec::findEnumerant(OperandKind::ExecutionMode, static_cast<uint32_t>(mode));
  return known && target.allows(known->availability) && mode != ExecutionMode::FPFastMathDefault &&
         std::ranges::count(known->availability.capabilities, Capability::Kernel) == 0;
}

// Drops what only kernels have, and refuses what would need a linker.
void makeShader(Module& m, const Target& target) {
  const bool canLink = target.allows(Capability::Linkage);
  m.memoryModel = MemoryModel::GLSL450;
  for (const Id entryPoint : m.entryPoints) {
    m[entryPoint].set(view::EntryPoint::kModel, ExecutionModel::GLCompute);
  }
  std::erase_if(m.executionModes,
                [&](Id id) { return !isShaderMode(target, view::Mode{m[id]}.mode); });
  const auto unwanted = [&](const Inst& note) { return !isAllowedDecoration(target, note); };
  const auto isDeclaration = [](const Function& function) { return function.blocks.empty(); };
  IdSet declarations;
  for (const Function& function : m.functions) {
    if (function.blocks.empty()) declarations.insert(function.id);
    dropAnnotations(m, function.id, unwanted);
    for (const Id param : function.params) dropAnnotations(m, param, unwanted);
  }
  if (canLink || std::ranges::none_of(m.functions, isDeclaration)) return;
  for (const Function& function : m.functions) {
    forEachInst(function, [&](Id id) {
      if (m.opOf(id) != Op::FunctionCall) return;
      if (const Id callee = view::Call{m[id]}.callee; declarations.contains(callee)) {
        fail(m[id].loc, "'{}' is declared but not defined, and {} cannot link", nameOf(m, callee),
             target.name);
      }
    });
  }
  std::erase_if(m.functions, isDeclaration);
}

std::vector<uint32_t> usedSpecIds(const Module& m) {
  std::vector<uint32_t> ids;
  if (!m.mayHave(Op::SpecConstant) && !m.mayHave(Op::SpecConstantTrue) &&
      !m.mayHave(Op::SpecConstantFalse)) {
    return ids;
  }
  for (Id id{1}; id.raw < m.bound(); ++id.raw) {
    if (!isSpecConstantOp(m.opOf(id))) continue;
    if (const auto specId = decorationValue(m, id, Decoration::SpecId)) ids.push_back(*specId);
  }
  std::sort(ids.begin(), ids.end());
  return ids;
}

// After those of the `local` arguments, whose numbers a host may count on.
void numberLaunchValues(Module& m, const LaunchValues& values, SpecIds used,
                        ModuleInterface& interface) {
  uint32_t next = kFirstFreeSpecId;
  for (const KernelInterface& kernel : interface.kernels) {
    for (const KernelArgument& argument : kernel.arguments) {
      if (argument.lengthSpecId) next = std::max(next, *argument.lengthSpecId + 1);
    }
  }
  const auto number = [&](Id constant) {
    next = unusedSpecId(used, next);
    decorate(m, constant, Decoration::SpecId, {next});
    return next++;
  };
  HostChoices& choices = interface.choices;
  if (values.workDim) choices.workDimSpecId = number(values.workDim);
  for (const auto& [key, constant] : values.byAxis) {
    choices.launchConstants.push_back({key.first, key.second, number(constant)});
  }
}

// One work-item runs a constructor. Beside kernels whose size is open, the host says so.
void sizeConstructors(Module& m, ModuleInterface& interface) {
  const std::vector<std::string>& names = interface.program.constructors;
  const auto isConstructor = [&](const KernelInterface& kernel) {
    return std::ranges::find(names, kernel.name) != names.end();
  };
  const auto isOpen = [&](const KernelInterface& kernel) {
    return !kernel.workgroup && !isConstructor(kernel);
  };
  if (names.empty() || std::ranges::any_of(interface.kernels, isOpen)) return;
  for (KernelInterface& kernel : interface.kernels) {
    if (kernel.workgroup) continue;
    kernel.workgroup.emplace();
    addExecutionMode(m, view::EntryPoint{m[kernel.entryPoint]}.function, ExecutionMode::LocalSize,
                     {1U, 1U, 1U});
  }
}

// A Vulkan host asks for the size when it makes the pipeline, but an OpenCL host cannot.
void warnOfSubgroupSizes(const Module& m, const PassContext& context,
                         const std::vector<Kernel>& kernels) {
  for (const auto& [record, function] : kernels) {
    if (!record->subgroupSize || record->hasSubgroupSizeMode) continue;
    context.diagnostics.warning(m[function->id].loc,
                                "{} cannot ask a driver for subgroups of {}, so the host must "
                                "check their size; opencl2.2 and later can",
                                context.target.name, *record->subgroupSize);
  }
}

}  // namespace

void kernelInterface(Module& m, const PassContext& context) {
  const Target& target = context.target;
  if (target.isShader || !target.allows(Capability::SubgroupDispatch)) moveSubgroupSizesToRecord(m);
  ModuleInterface interface = readInterface(m);
  if (target.isShader) sizeConstructors(m, interface);
  interface.choices.preservesDenormals = context.options.preserveDenormals;
  const std::vector<Kernel> kernels = findKernels(m, interface);
  const std::vector<uint32_t> specIds = usedSpecIds(m);
  if (context.options.clspv != nullptr) {
    clspv::bindInterface(m, context, interface.program, kernels, specIds);
    return makeShader(m, target);
  }
  // MLIR's launches, which are those that record an index width, have whole workgroups from zero.
  const bool isFree = !interface.choices.indexBits;
  const LaunchValues launch =
      lowerBuiltIns(m, target, kernels, specIds, {.hasOffset = isFree, .hasRegions = isFree});
  if (target.isShader) {
    bindShaderArguments(m, target, kernels, specIds, context.options.pushConstants);
    makeShader(m, target);
  } else {
    m.memoryModel = MemoryModel::OpenCL;
    widenKernelArguments(m, target, kernels);
    warnOfSubgroupSizes(m, context, kernels);
  }
  numberLaunchValues(m, launch, specIds, interface);
  writeInterface(m, interface);
}

}  // namespace spirula::legalize
