#include "driver/type_conversion.h"

#include <algorithm>

#include "from_mlir/from_mlir.h"
#include "ir/builder.h"
#include "ir/kernel_interface.h"
#include "passes/legalize/common/inst_lowering.h"
#include "passes/legalize/vectors/vectors.h"
#include "passes/legalize/widths/widths.h"
#include "passes/pipeline.h"
#include "reflect/reflect.h"
#include "target/types.h"
#include "text/fragments.h"

namespace spirula {

#ifdef SPIRULA_WITH_LLVM
namespace {

// Messages point at the start of the type.
constexpr Loc kStart{1};

Id innermostScalar(const Module& m, Id type) {
  while (const Id part = partType(m, type)) type = part;
  return type;
}

// Finds what becomes of a type by compiling a little code that has it, so that no rule of the
// passes is repeated here.
class TypeProbe : public Builder {
 public:
  TypeProbe(Module& module, const PassContext& context, std::vector<std::string>& notes)
      : Builder(module), context_(context), notes_(notes) {
    loc = kStart;
    m.addressingModel = AddressingModel::Physical64;
  }

  Id legalValue(Id type) {
    if (isArray(m, type)) return arrayType(m, legalValue(partType(m, type)), *partCount(m, type));
    // Such a float is carried as its bits, but what counts is its arithmetic.
    const bool isNarrow = isFloat(m, type) && bitWidth(m, type) < 32;
    const bool isWidened = isNarrow && !legalize::canCompute(m, context_.target, type);
    const Id computed = isWidened ? withScalar(m, type, floatType(m, 32)) : type;
    Function& identity = addFunction(m, computed, {computed}, loc);
    enter(identity);
    startBlock(newLabel());
    emit(Op::ReturnValue, {}, {identity.params[0]});
    legalize::vectors(m, context_);
    legalize::widths(m, context_);
    const Id legal = m.typeOf(identity.id);
    noteChange("{} is emulated with {}", type, legal);
    return m.opOf(legal) == Op::TypeStruct ? joinParts(legal) : legal;
  }

  // The type of the parameter or the variable that stands for such memory.
  Id legalPointer(StorageClass storage, Id array) {
    const bool isArgument = storage != StorageClass::Function && storage != StorageClass::Private;
    if (!isArgument && !partCount(m, array)) fail(loc, "private memory needs a fixed size");
    std::vector<Id> params;
    if (isArgument) params.push_back(untypedPointerType(m, storage));
    Function& kernel = addFunction(m, voidType(m), params, loc);
    addKernelEntryPoint(m, kernel.id, "probe");
    enter(kernel);
    startBlock(newLabel());
    if (isArgument) annotate(m, kernel.params[0], Op::PointeeHint, {array});
    const Id memory = isArgument ? kernel.params[0] : localVariable(array);
    useElement(memory, partType(m, array));
    emit(Op::Return, {}, {});

    runPipeline(context_, [&](const Pass& pass) { pass.run(m, context_); });
    const KernelArgument argument =
        isArgument ? readInterface(m).kernels[0].arguments[0] : KernelArgument{.holder = memory};
    const Id pointer = m.typeOf(argument.holder);
    noteChange("{} is kept in {} elements, with the same bytes", array, pointeeOf(m, pointer));
    if (!argument.lengthSpecId) return pointer;
    // The dialect has no words for such an array.
    notes_.emplace_back("a specialization constant gives the length");
    return pointerType(m, runtimeArrayType(m, argument.data), storageOf(m, pointer));
  }

 private:
  // How memory is declared depends on its uses, so this is the usual one: at an unknown index.
  void useElement(Id memory, Id element) {
    const Id index = readBuiltIn(BuiltIn::LocalInvocationIndex, intType(m, 32));
    const auto stride = static_cast<uint32_t>(Layout(m).sizeOf(element));
    const Id address = offsetPointer(memory, index, stride);
    const Id value = load(element, address, 0, MemoryAccess::Volatile);
    const StorageClass storage = storageOf(m, m.typeOf(memory));
    if (storage != StorageClass::Uniform && storage != StorageClass::UniformConstant &&
        storage != StorageClass::PushConstant) {
      store(address, value, 0, MemoryAccess::Volatile);
    }
  }

  void noteChange(std::string_view wording, Id before, Id after) {
    const Id from = innermostScalar(m, before), to = innermostScalar(m, after);
    if (from == to) return;
    notes_.push_back(
        fmt::format(fmt::runtime(wording), describeType(m, from), describeType(m, to)));
  }

  void collectParts(Id type, std::vector<Id>& parts) const {
    if (m.opOf(type) != Op::TypeStruct) return parts.push_back(type);
    for (const Operand member : m[type].operands()) collectParts(member.id(), parts);
  }

  // In the code, the parts are values of their own. This is their shortest spelling.
  Id joinParts(Id packed) {
    std::vector<Id> parts;
    collectParts(packed, parts);
    const auto count = static_cast<uint32_t>(parts.size());
    const bool areAlike = std::ranges::count(parts, parts[0]) == count;
    if (areAlike && !isVector(m, parts[0]) && hasVectorLength(context_.target, count)) {
      return vectorType(m, parts[0], count);
    }
    notes_.push_back(fmt::format("it is split into {} values", count));
    return areAlike ? arrayType(m, parts[0], count) : structType(m, parts);
  }

  const PassContext& context_;
  std::vector<std::string>& notes_;
};

}  // namespace

std::string convertType(const Source& text, const CompileOptions& options,
                        Diagnostics& diagnostics) {
  std::string problem;
  const Target target = chooseTarget(*parseTarget("vulkan", problem), false, options);
  auto imported = importMlirType(text, options.indexBits, diagnostics);
  Module& m = imported.module;
  const PassContext context{target, passOptions(options), diagnostics};
  TypeProbe probe(m, context, imported.notes);
  Id type = imported.type;
  if (!imported.data) {
    type = probe.legalValue(type);
  } else if (imported.data != type) {
    type = probe.legalPointer(storageOf(m, type), imported.data);
  }
  if (target.isShader) m.addressingModel = AddressingModel::Logical;

  std::string report = text::printType(m, type) + "\n";
  const Id data = pointeeOf(m, type) ? pointeeOf(m, type) : type;
  if (m.opOf(data) != Op::TypeCooperativeMatrixKHR) {
    report +=
        reflect::drawLayout(m, data, target.isShader ? LayoutRules::Std430 : LayoutRules::OpenClC);
  }
  for (const std::string& note : imported.notes) report += "note: " + note + "\n";
  return report;
}

std::string listOps() { return describeMlirOps(); }
#else
std::string listOps() { fail({}, "this build of spirula has no MLIR"); }

std::string convertType(const Source&, const CompileOptions&, Diagnostics&) { return listOps(); }
#endif

}  // namespace spirula
