#include "from_llvm/metadata/kernel_metadata.h"

#include <array>
#include <set>
#include <tuple>

#include "from_llvm/metadata/decorations.h"
#include "ir/views.h"

namespace spirula::from_llvm {

namespace {

struct KernelAttribute {
  MetadataKind kind;
  ExecutionMode mode;
  size_t parameterCount;  // Those that are left out are 1.
  bool isHint;
};

constexpr KernelAttribute kKernelAttributes[] = {
    {MetadataKind::RequiredWorkgroupSize, ExecutionMode::LocalSize, 3, false},
    {MetadataKind::RequiredSubgroupSize, ExecutionMode::SubgroupSize, 1, false},
    {MetadataKind::WorkgroupSizeHint, ExecutionMode::LocalSizeHint, 3, true},
    {MetadataKind::MaxWorkgroupSize, ExecutionMode::MaxWorkgroupSizeINTEL, 3, true},
    {MetadataKind::MaxWorkDimensions, ExecutionMode::MaxWorkDimINTEL, 1, true},
    {MetadataKind::NoGlobalOffset, ExecutionMode::NoGlobalOffsetINTEL, 0, true},
    {MetadataKind::SimdWorkItems, ExecutionMode::NumSIMDWorkitemsINTEL, 1, true},
};

void applyKernelAttribute(Context& context, Id kernel, const KernelAttribute& attribute,
                          MetadataRef node) {
  std::vector<Operand> parameters;
  for (size_t index = 0; index < attribute.parameterCount; ++index) {
    const MetadataRef element = context.bitcode.metadata.element(node, index);
    const int64_t value = context.bitcode.integer(element).value_or(1);
    // Such a subgroup size stands for a named one, which the device chooses.
    if (value < 0 && attribute.mode == ExecutionMode::SubgroupSize) return;
    if (value <= 0 && !attribute.isHint) refuse("a kernel's required size must be positive");
    parameters.emplace_back(static_cast<uint32_t>(value));
  }
  addExecutionMode(context.m, kernel, attribute.mode, parameters);
}

// The mode has the kind of scalar in its low half, and the number of lanes in its high half.
void applyVectorTypeHint(Context& context, Id kernel, MetadataRef node) {
  Module& m = context.m;
  const Bitcode& bitcode = context.bitcode;
  const std::optional<uint64_t> value = bitcode.metadata.value(bitcode.metadata.element(node, 0));
  const ConstantRecord* example = value ? bitcode.findConstant(*value) : nullptr;
  if (example == nullptr) return;
  const Id type = context.types.valueType(example->type);
  const Id scalars[] = {intType(m, 8),    intType(m, 16),   intType(m, 32),  intType(m, 64),
                        floatType(m, 16), floatType(m, 32), floatType(m, 64)};
  const uint32_t lanes = isVector(m, type) ? laneCount(m, type) : 0;
  for (uint32_t code = 0; code < std::size(scalars); ++code) {
    if (scalars[code] != scalarOf(m, type)) continue;
    addExecutionMode(m, kernel, ExecutionMode::VecTypeHint, {lanes << 16 | code});
  }
}

// Such as "kernel_arg_type.k.uint*,S,".
void keepAsString(Context& context, std::string_view kind, const Symbol& kernel, MetadataRef list) {
  if (list == 0) return;
  const Metadata& metadata = context.bitcode.metadata;
  std::string text = fmt::format("{}.{}.", kind, kernel.name);
  for (const MetadataRef item : metadata.tuple(list)) text.append(metadata.string(item)) += ',';
  std::erase(text, '\0');
  context.m.globals.push_back(stringOf(context.m, text));
}

void addSource(Context& context) {
  const Bitcode& bitcode = context.bitcode;
  const auto pairOf = [&](std::string_view name) -> std::optional<std::array<uint32_t, 2>> {
    const std::vector<MetadataRef> nodes = bitcode.metadata.named(name);
    if (nodes.empty()) return std::nullopt;
    const auto number = [&](size_t index) {
      const MetadataRef element = bitcode.metadata.element(nodes[0], index);
      return static_cast<uint32_t>(bitcode.integer(element).value_or(0));
    };
    return std::array{number(0), number(1)};
  };
  std::optional<std::array<uint32_t, 2>> source = pairOf("spirv.Source");
  if (const auto version = pairOf("opencl.ocl.version"); version && !source) {
    const auto [major, minor] = *version;
    source = {static_cast<uint32_t>(SourceLanguage::OpenCL_C), (major * 100 + minor) * 1000};
  }
  if (!source || !spec::findEnumerant(OperandKind::SourceLanguage, (*source)[0])) return;
  context.m.globals.push_back(context.m.create(Op::Source, {}, {(*source)[0], (*source)[1]}));
}

// Each item is a kernel, a mode's number and its parameters.
void addListedModes(Context& context, const Symbols& symbols) {
  const Bitcode& bitcode = context.bitcode;
  for (const MetadataRef item : bitcode.metadata.named("spirv.ExecutionMode")) {
    const std::optional<uint64_t> kernel =
        bitcode.metadata.value(bitcode.metadata.element(item, 0));
    const std::optional<int64_t> mode = bitcode.integer(bitcode.metadata.element(item, 1));
    if (!kernel || !mode || *kernel >= bitcode.symbols.size()) continue;
    const Symbol& symbol = bitcode.symbols[*kernel];
    if (!symbol.isKernel || !symbol.isDefined) continue;

    const Id function = symbols.find(*kernel);
    if (!function) continue;
    const std::optional<std::vector<Operand>> parameters = decodeEnumerant(
        context, OperandKind::ExecutionMode, *mode, bitcode.metadata.tuple(item).subspan(2));
    if (parameters) {
      addExecutionMode(context.m, function, static_cast<ExecutionMode>(*mode), *parameters);
    } else {
      context.diagnostics.warning(
          context.m[function].loc,
          "execution mode {} is dropped, since SPIR-V has none with these parameters",
          spec::enumerantName(OperandKind::ExecutionMode, static_cast<uint32_t>(*mode)));
    }
  }
}

// Such a mode may be given once for each width of float.
bool isPerWidth(ExecutionMode mode) {
  const auto parameters =
      spec::findEnumerant(OperandKind::ExecutionMode, static_cast<uint32_t>(mode))->parameters;
  return !parameters.empty() && parameters[0].name.starts_with("Target ");
}

void dropRepeatedModes(Module& m) {
  std::set<std::tuple<Id, ExecutionMode, uint32_t>> seen;
  std::erase_if(m.executionModes, [&](Id id) {
    const view::Mode mode{m[id]};
    const uint32_t width = isPerWidth(mode.mode) ? mode.parameters[0].word : 0;
    return !seen.emplace(mode.function, mode.mode, width).second;
  });
}

}  // namespace

opencl::DeclaredType FunctionMetadata::declaredType(const Spelling& spelling) {
  const auto [entry, isNew] = declaredTypes_.try_emplace(spelling);
  if (isNew) {
    const Metadata& metadata = context_.bitcode.metadata;
    entry->second =
        opencl::declaredKernelArgument(context_.m, metadata.string(spelling[0]),
                                       metadata.string(spelling[1]), metadata.string(spelling[2]));
  }
  return entry->second;
}

void FunctionMetadata::describeArguments(Builder& b, const Attachments& attachments) {
  Module& m = context_.m;
  const Metadata& metadata = context_.bitcode.metadata;
  const auto listOf = [&](MetadataKind kind) {
    return metadata.tuple(findAttachment(attachments, kind));
  };
  const auto names = listOf(MetadataKind::ArgumentNames);
  const auto types = listOf(MetadataKind::ArgumentBaseTypes);
  const auto accesses = listOf(MetadataKind::ArgumentAccess);
  const auto qualifiers = listOf(MetadataKind::ArgumentQualifiers);

  const std::vector<Id>& parameters = b.function().params;
  for (size_t index = 0; index < parameters.size(); ++index) {
    const auto own = [&](std::span<const MetadataRef> list) {
      return index < list.size() ? list[index] : 0;
    };
    const Id parameter = parameters[index];
    const std::string_view name = metadata.string(own(names));
    if (!name.empty()) setName(m, parameter, name.substr(0, name.find('\0')));
    if (!isPointer(m, m.typeOf(parameter)) || findAnnotation(m, parameter, Op::PointeeHint)) {
      continue;
    }

    const opencl::DeclaredType declared =
        declaredType({own(types), own(accesses), own(qualifiers)});
    if (declared.pointee) annotate(m, parameter, Op::PointeeHint, {declared.pointee});
    // `opencl::recoverHandles` takes the parameter's true type from this cast.
    if (declared.handle) b.bitcast(parameter, declared.handle);
  }
}

void FunctionMetadata::apply(Builder& b, const Symbol& symbol, const Attachments& attachments) {
  const Function& function = b.function();
  applyDecorations(context_, function.id, findAttachment(attachments, MetadataKind::Decorations));
  const MetadataRef lists = findAttachment(attachments, MetadataKind::ParameterDecorations);
  for (size_t index = 0; lists != 0 && index < function.params.size(); ++index) {
    applyDecorations(context_, function.params[index],
                     context_.bitcode.metadata.element(lists, index));
  }
  if (!symbol.isKernel) return;

  describeArguments(b, attachments);
  if (context_.options.keepsArgumentTypes) {
    keepAsString(context_, "kernel_arg_type", symbol,
                 findAttachment(attachments, MetadataKind::ArgumentTypes));
    keepAsString(context_, "kernel_arg_type_qual", symbol,
                 findAttachment(attachments, MetadataKind::ArgumentQualifiers));
  }
  for (const KernelAttribute& attribute : kKernelAttributes) {
    if (const MetadataRef node = findAttachment(attachments, attribute.kind)) {
      applyKernelAttribute(context_, function.id, attribute, node);
    }
  }
  applyVectorTypeHint(context_, function.id,
                      findAttachment(attachments, MetadataKind::VectorTypeHint));
}

void applyModuleMetadata(Context& context, const Symbols& symbols) {
  addSource(context);
  if (context.bitcode.metadata.named("spirv.ExecutionMode").empty()) return;
  addListedModes(context, symbols);
  dropRepeatedModes(context.m);
}

}  // namespace spirula::from_llvm
