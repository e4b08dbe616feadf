#include "text/parse/repair.h"

#include <algorithm>

#include "ir/declaration_views.h"
#include "ir/kernel_interface.h"
#include "ir/rewriter.h"
#include "target/interfaces.h"
#include "target/layout.h"

namespace spirula::text {
namespace {

bool isBufferStorage(StorageClass storage) {
  return storage == StorageClass::StorageBuffer || storage == StorageClass::Uniform ||
         storage == StorageClass::PushConstant || storage == StorageClass::ShaderRecordBufferKHR;
}

// The parameter becomes the variable, or a load from it, so that its uses need no change.
void lowerArgument(Module& m, Id parameter, const ArgumentAbi& abi, const std::string& name,
                   std::vector<Id>& prologue) {
  const Id type = m.typeOf(parameter);
  const Loc loc = m[parameter].loc;
  Id variable = parameter;
  StorageClass storage = abi.storage;
  if (m.opOf(type) == Op::TypePointer) {
    storage = storageOf(m, type);
    m.define(variable, Op::Variable, type, {storage});
  } else {
    const Id block = pointerType(m, structType(m, {type}, {0}), storage);
    variable = m.create(Op::Variable, block, {storage}, loc);
    const Id member = m.create(Op::AccessChain, pointerType(m, type, storage),
                               {variable, u32Constant(m, 0)}, loc);
    m.define(parameter, Op::Load, type, {member});
    prologue.insert(prologue.end(), {member, parameter});
  }
  if (findAnnotation(m, variable, Op::Name) == nullptr) setName(m, variable, name);
  if (storage != StorageClass::PushConstant) {
    decorate(m, variable, Decoration::DescriptorSet, {abi.set});
    decorate(m, variable, Decoration::Binding, {abi.binding});
  }
  m.globals.push_back(variable);
}

void lowerArguments(Module& m, Function& function, const KernelAbi& kernel) {
  std::vector<Id> prologue;
  for (size_t index = 0; index < function.params.size(); ++index) {
    lowerArgument(m, function.params[index], kernel.arguments[index],
                  fmt::format("{}_arg_{}", kernel.name, index), prologue);
  }
  std::vector<Id>& entry = function.blocks.front().insts;
  entry.insert(entry.begin(), prologue.begin(), prologue.end());
  function.params.clear();
  updateFunctionType(m, function);
}

// Which functions have one of these execution modes.
IdSet functionsWithMode(const Module& m, std::initializer_list<ExecutionMode> modes) {
  IdSet functions;
  for (const Id id : m.executionModes) {
    if (std::find(modes.begin(), modes.end(), view::Mode{m[id]}.mode) != modes.end()) {
      functions.insert(view::Mode{m[id]}.function);
    }
  }
  return functions;
}

// Gives the types in buffers the offsets and strides that they lack. They are changed in place, as
// every use of such a type must stay the same type.
class BufferLayouts {
 public:
  BufferLayouts(Module& m, LayoutRules rules) : m_(m), layout_(m, rules), rules_(rules) {}

  void complete(Id type) {
    if (!isAggregate(m_, type) || !seen_.insert(type)) return;
    if (m_.opOf(type) == Op::TypeStruct) return completeStruct(type);
    complete(partType(m_, type));
    if (!hasDecoration(m_, type, Decoration::ArrayStride)) {
      decorate(m_, type, Decoration::ArrayStride, {static_cast<uint32_t>(layout_.strideOf(type))});
    }
  }

 private:
  void completeStruct(Id type) {
    const Inst& inst = m_[type];
    const auto offsets = memberDecorations(m_, type, Decoration::Offset);
    const auto strides = memberDecorations(m_, type, Decoration::MatrixStride);
    const auto rowMajors = memberDecorations(m_, type, Decoration::RowMajor);
    const auto columnMajors = memberDecorations(m_, type, Decoration::ColMajor);
    for (uint32_t member = 0; member < inst.size; ++member) {
      complete(inst.id(member));
      Id inner = inst.id(member);
      while (isArray(m_, inner)) inner = partType(m_, inner);
      if (m_.opOf(inner) != Op::TypeMatrix) continue;
      if (rowMajors[member] == nullptr && columnMajors[member] == nullptr) {
        decorateMember(m_, type, member, Decoration::ColMajor);
      }
      if (strides[member] == nullptr) {
        decorateMember(m_, type, member, Decoration::MatrixStride,
                       {matrixStride(inner, rowMajors[member] != nullptr)});
      }
    }
    for (uint32_t member = 0; member < inst.size; ++member) {
      if (offsets[member] != nullptr) continue;
      decorateMember(m_, type, member, Decoration::Offset,
                     {static_cast<uint32_t>(layout_.offsetOf(type, member))});
    }
  }

  uint32_t matrixStride(Id matrix, bool isRowMajor) {
    const Id column = partType(m_, matrix);
    const Id line = isRowMajor
                        ? vectorType(m_, scalarOf(m_, column), view::MatrixType{m_[matrix]}.columns)
                        : column;
    return std::max(layout_.alignmentOf(line), rules_ == LayoutRules::Std140 ? 16U : 1U);
  }

  Module& m_;
  Layout layout_;
  LayoutRules rules_;
  IdSet seen_;
};

void completeBuffers(Module& m) {
  BufferLayouts uniform(m, LayoutRules::Std140);
  BufferLayouts other(m, LayoutRules::Std430);
  // Completing a layout may add types.
  for (size_t index = 0; index < m.types().size(); ++index) {
    const Id pointer = m.types()[index];
    if (m.opOf(pointer) == Op::TypePointer &&
        storageOf(m, pointer) == StorageClass::PhysicalStorageBuffer) {
      other.complete(pointeeOf(m, pointer));
    }
  }
  for (const Id variable : m.globals) {
    if (m.opOf(variable) != Op::Variable || !isBufferStorage(view::Variable{m[variable]}.storage))
      continue;
    Id block = pointeeOf(m, m.typeOf(variable));
    if (block && isArray(m, block) && m.opOf(partType(m, block)) == Op::TypeStruct)
      block = partType(m, block);
    if (!block) continue;
    const bool isOldBuffer = hasDecoration(m, block, Decoration::BufferBlock);
    if (m.opOf(block) == Op::TypeStruct && !isOldBuffer &&
        !hasDecoration(m, block, Decoration::Block)) {
      decorate(m, block, Decoration::Block);
    }
    const bool isUniform =
        view::Variable{m[variable]}.storage == StorageClass::Uniform && !isOldBuffer;
    (isUniform ? uniform : other).complete(block);
  }
}

void importDeclarations(Module& m) {
  for (const Function& function : m.functions) {
    if (function.blocks.empty() && !linkageOf(m, function.id)) {
      setLinkage(m, function.id, nameOf(m, function.id), LinkageType::Import);
    }
  }
}

void addFragmentOrigins(Module& m) {
  IdSet hasOrigin =
      functionsWithMode(m, {ExecutionMode::OriginUpperLeft, ExecutionMode::OriginLowerLeft});
  for (const Id entry : m.entryPoints) {
    if (view::EntryPoint{m[entry]}.model == ExecutionModel::Fragment &&
        hasOrigin.insert(view::EntryPoint{m[entry]}.function)) {
      addExecutionMode(m, view::EntryPoint{m[entry]}.function, ExecutionMode::OriginUpperLeft);
    }
  }
}

}  // namespace

void lowerKernelAbis(Module& m, std::span<const KernelAbi> kernels) {
  if (kernels.empty()) return;
  const bool isShader = m.memoryModel != MemoryModel::OpenCL;
  const IdHashMap<Function*> functions = indexFunctions(m);
  const IdSet hasSize =
      functionsWithMode(m, {ExecutionMode::LocalSize, ExecutionMode::LocalSizeId});
  IdSet isEntry;
  for (const Id entry : m.entryPoints) isEntry.insert(view::EntryPoint{m[entry]}.function);

  for (const KernelAbi& kernel : kernels) {
    Function& function = *functions.get(kernel.function);
    if (function.blocks.empty()) fail(m[function.id].loc, "an entry point needs a body");
    if (isShader) lowerArguments(m, function, kernel);
    if (!isEntry.contains(function.id)) {
      const Id entry = addKernelEntryPoint(m, function.id, kernel.name);
      if (isShader) m[entry].set(view::EntryPoint::kModel, ExecutionModel::GLCompute);
    }
    if (!kernel.workgroupSize.empty() && !hasSize.contains(function.id)) {
      const std::vector<uint32_t>& size = kernel.workgroupSize;
      addExecutionMode(m, function.id, ExecutionMode::LocalSize, {size[0], size[1], size[2]});
    }
    if (kernel.subgroupSize) {
      addExecutionMode(m, function.id, ExecutionMode::SubgroupSize, {*kernel.subgroupSize});
    }
    if (kernel.targetWidth) {
      addExecutionMode(m, function.id, ExecutionMode::SignedZeroInfNanPreserve,
                       {*kernel.targetWidth});
    }
  }
  // A shader's subgroup size is chosen when its pipeline is made.
  if (isShader) moveSubgroupSizesToRecord(m);
}

void repairModule(Module& m) {
  importDeclarations(m);
  if (m.memoryModel != MemoryModel::OpenCL) completeBuffers(m);
  addFragmentOrigins(m);
  rebuildInterfaces(m);
}

}  // namespace spirula::text
