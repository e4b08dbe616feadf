#include <algorithm>

#include "ir/rewriter.h"
#include "passes/legalize/annotation_filter.h"
#include "passes/legalize/common/inst_lowering.h"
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
    return note.op == Op::Name ||
           (note.op == Op::Decorate && note.as<Decoration>(0) == Decoration::LinkageAttributes);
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

std::vector<Kernel> findKernels(Module& m) {
  IdHashMap<Function*> called;
  IdHashMap<Function*> functions = indexFunctions(m);
  if (m.mayHave(Op::FunctionCall)) {
    for (const Function& function : m.functions) {
      forEachInst(function, [&](Id id) {
        if (m.opOf(id) == Op::FunctionCall) called[m[id].id(0)] = functions.get(m[id].id(0));
      });
    }
  }
  std::vector<Kernel> kernels;
  for (const Id entryPoint : m.entryPoints) {
    const Id id = m[entryPoint].id(1);
    Function*& function = functions[id];
    if (function->blocks.empty()) {
      fail(m[id].loc, "the kernel '{}' has no body", m[entryPoint].string(2));
    }
    if (m.opOf(m.typeOf(id)) != Op::TypeVoid) {
      fail(m[id].loc, "the kernel '{}' returns a value; write it to a buffer instead",
           m[entryPoint].string(2));
    }
    if (called.get(id) == function) function = &wrapKernel(m, *function);
    m[entryPoint].set(1, function->id);
    removeDecoration(m, function->id, Decoration::LinkageAttributes);
    kernels.push_back({entryPoint, function});
  }
  for (const Id mode : m.executionModes) m[mode].set(0, functions.get(m[mode].id(0))->id);
  return kernels;
}

bool isAllowedDecoration(const Target& target, const Inst& note) {
  if (note.op == Op::PointeeHint) return false;
  if (!isDecorationOp(note.op)) return true;
  const auto decoration = note.as<Decoration>(0);
  const spec::Enumerant* known = spec::findEnumerant(OperandKind::Decoration, note.word(0));
  return decoration != Decoration::FuncParamAttr && known && target.allows(known->availability);
}

// Drops what only kernels have, and refuses what would need a linker.
void makeShader(Module& m, const Target& target) {
  const bool canLink = target.allows(Capability::Linkage);
  if (m.entryPoints.empty() && !canLink) {
    fail(m.functions.empty() ? Loc{} : m[m.functions[0].id].loc,
         "the module has no kernel, and {} has no libraries", target.name);
  }
  m.memoryModel = MemoryModel::GLSL450;
  for (const Id entryPoint : m.entryPoints) m[entryPoint].set(0, ExecutionModel::GLCompute);
  std::erase_if(m.executionModes, [&](Id mode) {
    const spec::Enumerant* known = spec::findEnumerant(OperandKind::ExecutionMode, m[mode].word(1));
    // FPFastMathDefault would forbid the NoContraction that keeps operations strict.
    return !known || !target.allows(known->availability) ||
           ExecutionMode{known->value} == ExecutionMode::FPFastMathDefault ||
           std::ranges::count(known->availability.capabilities, Capability::Kernel) != 0;
  });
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
      if (m.opOf(id) == Op::FunctionCall && declarations.contains(m[id].id(0))) {
        fail(m[id].loc, "'{}' is declared but not defined, and {} cannot link",
             nameOf(m, m[id].id(0)), target.name);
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

}  // namespace

void kernelInterface(Module& m, const PassContext& context) {
  const Target& target = context.target;
  const std::vector<Kernel> kernels = findKernels(m);
  const std::vector<uint32_t> specIds = usedSpecIds(m);
  lowerBuiltIns(m, target, kernels, specIds);
  if (target.isShader) {
    bindShaderArguments(m, target, kernels, specIds, context.options.pushConstants);
    makeShader(m, target);
  } else {
    m.memoryModel = MemoryModel::OpenCL;
    widenKernelArguments(m, target, kernels);
  }
}

}  // namespace spirula::legalize
