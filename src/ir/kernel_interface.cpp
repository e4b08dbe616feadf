#include "ir/kernel_interface.h"

#include <algorithm>
#include <charconv>
#include <set>
#include <tuple>

#include "ir/declaration_views.h"
#include "ir/interface_constant.h"
#include "ir/rewriter.h"

namespace spirula {
namespace {

using Arguments = std::vector<KernelArgument>;

// By `Derivation::Kind`. The first two are followed by a dimension.
constexpr std::string_view kSuffixes[] = {".size",    ".stride", ".offset",
                                          ".sampler", ".order",  ".type"};

bool hasDimension(Derivation::Kind kind) { return kind <= Derivation::Kind::Stride; }

// Takes `prefix` and the number after it from the start of `text`.
std::optional<uint32_t> takeNumbered(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return std::nullopt;
  uint32_t number = 0;
  const auto [end, error] =
      std::from_chars(text.data() + prefix.size(), text.data() + text.size(), number);
  if (error != std::errc{}) return std::nullopt;
  text.remove_prefix(static_cast<size_t>(end - text.data()));
  return number;
}

// Reads a name such as "arg1" or "arg1.size0".
void placeByName(KernelArgument& argument, std::string_view rest) {
  const std::optional<uint32_t> position = takeNumbered(rest, "arg");
  if (!position) return;
  if (rest.empty()) argument.position = position;
  for (size_t index = 0; index < std::size(kSuffixes) && !rest.empty(); ++index) {
    const auto kind = static_cast<Derivation::Kind>(index);
    if (!hasDimension(kind)) {
      if (rest == kSuffixes[index]) argument.derivation = {kind, *position, 0};
    } else if (const auto dimension = takeNumbered(rest, kSuffixes[index]);
               dimension && rest.empty()) {
      argument.derivation = {kind, *position, *dimension};
    }
  }
}

bool placeByRecord(KernelArgument& argument, const RecordedKernel& recorded, ArgumentPlace place) {
  const auto found = recorded.arguments.find(place);
  if (found == recorded.arguments.end()) return false;
  argument.position = found->second.position;
  argument.derivation = found->second.derivation;
  argument.traits = found->second.traits;
  if (argument.name.empty() && argument.derivation) {
    argument.name = derivedName(*argument.derivation);
  }
  return true;
}

bool isFromHost(const KernelArgument& argument) {
  return argument.kind != ArgumentKind::Input && argument.kind != ArgumentKind::Output;
}

// Arguments that have no position yet fill the gaps, by set and binding.
void orderByPosition(Arguments& arguments) {
  std::set<uint32_t> taken;
  for (const KernelArgument& argument : arguments) {
    if (argument.position) taken.insert(*argument.position);
  }
  const auto key = [](const KernelArgument& a) {
    return std::tuple(!isFromHost(a), !a.position, a.position, !a.binding, a.set, a.binding,
                      a.offset, a.kind, a.location, std::string_view(a.name), a.holder);
  };
  std::ranges::sort(arguments, {}, key);
  uint32_t next = 0;
  const KernelArgument* last = nullptr;
  for (KernelArgument& argument : arguments) {
    if (argument.position || argument.derivation || !isFromHost(argument)) continue;
    while (taken.contains(next)) ++next;
    const bool isView =
        last != nullptr && argument.binding &&
        std::tie(argument.set, argument.binding) == std::tie(last->set, last->binding);
    argument.position = isView ? last->position : next++;
    argument.isPositionGuessed = true;
    last = &argument;
  }
  std::ranges::sort(arguments, {}, key);
}

ArgumentKind handleKind(Op op, ArgumentKind otherwise) {
  switch (op) {
  case Op::TypeImage: return ArgumentKind::Image;
  case Op::TypeSampledImage: return ArgumentKind::SampledImage;
  case Op::TypeSampler: return ArgumentKind::Sampler;
  case Op::TypePipe:
  case Op::TypeQueue: return ArgumentKind::Other;
  default: return otherwise;
  }
}

ArgumentKind pointerKind(StorageClass storage) {
  switch (storage) {
  case StorageClass::Function: return ArgumentKind::Value;  // A struct, by value.
  case StorageClass::Workgroup: return ArgumentKind::LocalMemory;
  case StorageClass::UniformConstant: return ArgumentKind::ConstantPointer;
  default: return ArgumentKind::GlobalPointer;
  }
}

class InterfaceReader {
 public:
  InterfaceReader(const Module& m, Ids globals)
      : m_(m), functions_(indexFunctions(m)), constant_(readInterfaceConstant(m, globals)) {
    for (const Id mode : m.executionModes) readMode(m[mode]);
    for (const Id global : globals) readBuiltInWorkgroup(global);
  }

  ModuleInterface read(FunctionRef<std::vector<Id>(Id)> variablesOf) const {
    ModuleInterface interface{constant_.choices, constant_.program};
    for (const Id id : m_.entryPoints) {
      if (m_.opOf(id) != Op::EntryPoint) continue;
      const view::EntryPoint entry{m_[id]};
      const RecordedKernel& recorded = recordOf(entry.name());
      KernelInterface kernel{rules_.get(entry.function), std::string(entry.name()), id};
      if (builtInWorkgroup_ && (kernel.workgroup || entry.model == ExecutionModel::GLCompute)) {
        kernel.workgroup = builtInWorkgroup_;
      }
      if (!kernel.subgroupSize) kernel.subgroupSize = recorded.subgroupSize;
      kernel.arguments = entry.model == ExecutionModel::Kernel
                             ? readParameters(*functions_.get(entry.function), recorded)
                             : readVariables(variablesOf(id), recorded);
      interface.choices.preservesDenormals |= kernel.denormalsPreserved != 0;
      if (constant_.program.constructors.empty() && initializers_.contains(entry.function)) {
        interface.program.constructors.push_back(kernel.name);
      }
      interface.kernels.push_back(std::move(kernel));
    }
    return interface;
  }

 private:
  const RecordedKernel& recordOf(std::string_view name) const {
    const auto found = constant_.kernels.find(name);
    return found != constant_.kernels.end() ? found->second : noRecord_;
  }

  WorkgroupAxis axisOf(Id constant) const {
    const Inst& inst = m_[constant];
    if (inst.op == Op::SpecConstant) {
      return {inst.operands().front().word, decorationValue(m_, constant, Decoration::SpecId)};
    }
    return {static_cast<uint32_t>(constantBits(m_, constant).value_or(0)), std::nullopt};
  }

  WorkgroupShape shapeOf(Operands sizes) const {
    return {axisOf(sizes[0].id()), axisOf(sizes[1].id()), axisOf(sizes[2].id())};
  }

  void readMode(const Inst& inst) {
    const view::Mode mode{inst};
    const Operands words = mode.parameters;
    LaunchRules& rules = rules_[mode.function];
    switch (mode.mode) {
    case ExecutionMode::LocalSize:
      rules.workgroup = WorkgroupShape{{{words[0].word}, {words[1].word}, {words[2].word}}};
      break;
    case ExecutionMode::LocalSizeId: rules.workgroup = shapeOf(words); break;
    case ExecutionMode::Initializer: initializers_[mode.function] = 1; break;
    case ExecutionMode::SubgroupSize:
      rules.subgroupSize = words[0].word;
      rules.hasSubgroupSizeMode = true;
      break;
    case ExecutionMode::SignedZeroInfNanPreserve: rules.specialsPreserved |= words[0].word; break;
    case ExecutionMode::DenormPreserve: rules.denormalsPreserved |= words[0].word; break;
    default: break;
    }
  }

  void readBuiltInWorkgroup(Id id) {
    const Inst& inst = m_[id];
    if ((inst.op == Op::ConstantComposite || inst.op == Op::SpecConstantComposite) &&
        inst.size == 3 &&
        decorationValue(m_, id, Decoration::BuiltIn) == Operand(BuiltIn::WorkgroupSize).word) {
      builtInWorkgroup_ = shapeOf(inst.operands());
    }
  }

  Arguments readParameters(const Function& function, const RecordedKernel& recorded) const {
    Arguments arguments;
    arguments.reserve(function.params.size());
    for (const Id parameter : function.params) {
      const auto index = static_cast<uint32_t>(arguments.size());
      KernelArgument& argument = arguments.emplace_back(readParameter(parameter));
      if (!placeByRecord(argument, recorded, {ArgumentPlace::Kind::Parameter, index})) {
        placeByName(argument, argument.name);
      }
      if (!argument.derivation) argument.position = index;
    }
    return arguments;
  }

  KernelArgument readParameter(Id parameter) const {
    const Id type = m_.typeOf(parameter);
    KernelArgument argument{std::string(nameOf(m_, parameter)),
                            handleKind(m_.opOf(type), ArgumentKind::Value), parameter, type};
    if (argument.kind == ArgumentKind::Image) argument.image = imageFactsOf(argument);
    if (!isPointer(m_, type)) return argument;
    argument.kind = pointerKind(storageOf(m_, type));
    argument.data = pointeeOf(m_, type);
    argument.isReadOnly =
        argument.kind == ArgumentKind::ConstantPointer ||
        hasParameterAttribute(m_, parameter, FunctionParameterAttribute::NoWrite) ||
        hasParameterAttribute(m_, parameter, FunctionParameterAttribute::NoReadWrite);
    return argument;
  }

  ImageFacts imageFactsOf(const KernelArgument& argument) const {
    const view::ImageType type{m_[argument.data]};
    ImageFacts facts{type.dim, type.isArrayed, type.depth == 1, type.sampled == 2};
    if (!type.access.empty()) {
      facts.access = static_cast<AccessQualifier>(type.access[0].word);
    } else if (facts.isStorage && !hasDecoration(m_, argument.holder, Decoration::NonWritable)) {
      const bool isRead = !hasDecoration(m_, argument.holder, Decoration::NonReadable);
      facts.access = isRead ? AccessQualifier::ReadWrite : AccessQualifier::WriteOnly;
    }
    if (isFloat(m_, type.sampledType)) facts.texel = ImageFacts::Texel::Float;
    if (m_.opOf(type.sampledType) == Op::TypeInt) {
      const bool isSigned = view::IntType{m_[type.sampledType]}.signedness != 0;
      facts.texel = isSigned ? ImageFacts::Texel::Signed : ImageFacts::Texel::Unsigned;
    }
    return facts;
  }

  Arguments readVariables(Ids variables, const RecordedKernel& recorded) const {
    Arguments arguments;
    for (const Id variable : variables) {
      const StorageClass storage = view::Variable{m_[variable]}.storage;
      const Id type = dataTypeOf(m_, variable);
      if (storage == StorageClass::PushConstant && type) {
        addPushConstants(variable, arguments);
      } else if (storage == StorageClass::Workgroup && type) {
        addLocalMemory(variable, arguments);
      } else {
        addDescriptor(variable, arguments);
      }
    }
    for (KernelArgument& argument : arguments) findPosition(argument, recorded);
    std::erase_if(arguments, [](const KernelArgument& argument) {
      return argument.kind == ArgumentKind::LocalMemory && !argument.position;
    });
    addMissingLocals(recorded, arguments);
    orderByPosition(arguments);
    return arguments;
  }

  void findPosition(KernelArgument& argument, const RecordedKernel& recorded) const {
    if (!isFromHost(argument)) return;
    const std::optional<ArgumentPlace> place = placeOfVariable(argument);
    if (place && placeByRecord(argument, recorded, *place)) return;
    // Of several names, the first may be there to tell the position.
    if (argument.binding) placeByName(argument, firstName(m_, argument.holder).value_or(""));
    if (!argument.position) placeByName(argument, argument.name);
    if (constant_.areBindingsPositions && argument.set == 0U && !argument.position &&
        !argument.derivation) {
      argument.position = argument.binding;
    }
  }

  // Local memory has no variable if it is unused, and none that can be told if its size is fixed
  // and its name is gone.
  static void addMissingLocals(const RecordedKernel& recorded, Arguments& arguments) {
    std::set<std::optional<uint32_t>> taken;
    for (const KernelArgument& argument : arguments) taken.insert(argument.position);
    for (const auto& [place, role] : recorded.arguments) {
      const bool isLocal = place.kind == ArgumentPlace::Kind::FixedLocal ||
                           place.kind == ArgumentPlace::Kind::SizedLocal;
      if (isLocal && role.position && !taken.contains(role.position)) {
        arguments.push_back(
            {.kind = ArgumentKind::LocalMemory, .position = role.position, .traits = role.traits});
      }
    }
  }

  void addPushConstants(Id variable, Arguments& arguments) const {
    const Id block = dataTypeOf(m_, variable);
    if (m_.opOf(block) != Op::TypeStruct) return;
    const size_t first = arguments.size();
    for (const Operand member : m_[block].operands()) {
      arguments.push_back({.kind = ArgumentKind::PushConstant,
                           .holder = variable,
                           .data = member.id(),
                           .offset = 0});
    }
    for (const Id id : annotationsOf(m_, block)) {
      const Inst& note = m_[id];
      if (note.op == Op::MemberName) {
        const view::MemberName name{note};
        arguments[first + name.member].name = name.name();
      } else if (note.op == Op::MemberDecorate) {
        const view::MemberDecorate mark{note};
        if (mark.decoration == Decoration::Offset) {
          arguments[first + mark.member].offset = mark.parameters[0].word;
        }
      }
    }
  }

  // A `local` pointer of OpenCL C is an array whose length the host gives.
  void addLocalMemory(Id variable, Arguments& arguments) const {
    const Id array = dataTypeOf(m_, variable);
    if (m_.opOf(array) != Op::TypeArray) return;
    arguments.push_back({.name = std::string(nameOf(m_, variable)),
                         .kind = ArgumentKind::LocalMemory,
                         .holder = variable,
                         .data = partType(m_, array),
                         .lengthSpecId = axisOf(view::ArrayType{m_[array]}.length).specId});
  }

  void addDescriptor(Id variable, Arguments& arguments) const {
    KernelArgument argument{.name = std::string(nameOf(m_, variable)),
                            .holder = variable,
                            .set = decorationValue(m_, variable, Decoration::DescriptorSet),
                            .binding = decorationValue(m_, variable, Decoration::Binding),
                            .location = decorationValue(m_, variable, Decoration::Location)};
    if (!argument.binding && !argument.location) return;
    if (argument.set == kResourceSet && argument.binding &&
        std::ranges::binary_search(constant_.program.resources, *argument.binding, {},
                                   &Resource::binding)) {
      return;
    }
    Id type = dataTypeOf(m_, variable);
    // Until the pass `memory`, a buffer is a bare array and no block.
    const bool hasBlocks = m_.addressingModel != AddressingModel::Physical32 &&
                           m_.addressingModel != AddressingModel::Physical64;
    for (; hasBlocks && argument.binding && type && isArray(m_, type); type = partType(m_, type)) {
      argument.descriptors = argument.descriptors.value_or(1) * partCount(m_, type).value_or(0);
    }
    argument.data = type;
    argument.kind = resourceKind(view::Variable{m_[variable]}.storage, type);
    if (argument.kind == ArgumentKind::Image) argument.image = imageFactsOf(argument);
    argument.isReadOnly = argument.kind == ArgumentKind::UniformBuffer || isNonWritable(argument);
    arguments.push_back(std::move(argument));
  }

  ArgumentKind resourceKind(StorageClass storage, Id type) const {
    if (storage == StorageClass::Input) return ArgumentKind::Input;
    if (storage == StorageClass::Output) return ArgumentKind::Output;
    if (storage == StorageClass::StorageBuffer ||
        (type && hasDecoration(m_, type, Decoration::BufferBlock))) {
      return ArgumentKind::StorageBuffer;
    }
    if (storage == StorageClass::Uniform) return ArgumentKind::UniformBuffer;
    return type ? handleKind(m_.opOf(type), ArgumentKind::Other) : ArgumentKind::Other;
  }

  bool isNonWritable(const KernelArgument& argument) const {
    if (hasDecoration(m_, argument.holder, Decoration::NonWritable)) return true;
    if (!argument.data || m_.opOf(argument.data) != Op::TypeStruct) return false;
    const auto marks = memberDecorations(m_, argument.data, Decoration::NonWritable);
    return std::ranges::find(marks, nullptr) == marks.end();
  }

  const Module& m_;
  IdHashMap<const Function*> functions_;
  InterfaceConstant constant_;
  RecordedKernel noRecord_;
  IdHashMap<LaunchRules> rules_;
  IdHashMap<uint8_t> initializers_;
  std::optional<WorkgroupShape> builtInWorkgroup_;  // It overrides the execution modes.
};

// What the module's own instructions leave unsaid.
RecordedKernel recordKernel(const KernelInterface& kernel, bool hasParameters) {
  RecordedKernel recorded{kernel.hasSubgroupSizeMode ? std::nullopt : kernel.subgroupSize};
  for (uint32_t index = 0; index < kernel.arguments.size(); ++index) {
    const KernelArgument& argument = kernel.arguments[index];
    const bool isEvident =
        !argument.derivation && argument.traits == ArgumentTraits{} &&
        (hasParameters || (argument.set == 0U && argument.binding == argument.position));
    const std::optional<ArgumentPlace> place =
        hasParameters ? ArgumentPlace{ArgumentPlace::Kind::Parameter, index}
                      : placeOfVariable(argument);
    if (place && !isEvident)
      recorded.arguments[*place] = {argument.position, argument.derivation, argument.traits};
  }
  return recorded;
}

}  // namespace

std::string derivedName(Derivation derivation) {
  return fmt::format("arg{}{}{}", derivation.position,
                     kSuffixes[static_cast<size_t>(derivation.kind)],
                     hasDimension(derivation.kind) ? std::to_string(derivation.dimension) : "");
}

bool hasParameterAttribute(const Module& m, Id parameter, FunctionParameterAttribute attribute) {
  for (Id id = m[parameter].annotations; id; id = m[id].annotations) {
    if (m.opOf(id) != Op::Decorate) continue;
    const view::Decorate note{m[id]};
    if (note.decoration == Decoration::FuncParamAttr && note.parameters[0] == attribute)
      return true;
  }
  return false;
}

bool LaunchRules::hasFixedWorkgroup() const {
  return workgroup && std::ranges::none_of(*workgroup, [](const WorkgroupAxis& axis) {
           return axis.specId || axis.size == 0;
         });
}

ModuleInterface readInterface(const Module& m) {
  return readInterface(m, m.globals, [&](Id entryPoint) {
    std::vector<Id> variables;
    for (const Operand listed : view::EntryPoint{m[entryPoint]}.interface()) {
      variables.push_back(listed.id());
    }
    return variables;
  });
}

ModuleInterface readInterface(const Module& m, Ids globals,
                              FunctionRef<std::vector<Id>(Id entryPoint)> variablesOf) {
  return InterfaceReader(m, globals).read(variablesOf);
}

void writeInterface(Module& m, const ModuleInterface& interface) {
  InterfaceConstant content{interface.choices, interface.program};
  for (const KernelInterface& kernel : interface.kernels) {
    const bool hasParameters =
        view::EntryPoint{m[kernel.entryPoint]}.model == ExecutionModel::Kernel;
    RecordedKernel recorded = recordKernel(kernel, hasParameters);
    // An entry point need not list what it ignores, so a reader could not tell what fills a gap.
    const bool mayHaveGaps = interface.kernels.size() > 1 || !recorded.arguments.empty();
    content.areBindingsPositions |= !hasParameters && mayHaveGaps && !kernel.arguments.empty();
    if (recorded.subgroupSize || !recorded.arguments.empty()) {
      content.kernels.emplace(kernel.name, std::move(recorded));
    }
  }
  writeInterfaceConstant(m, content);
}

void moveSubgroupSizesToRecord(Module& m) {
  IdHashMap<uint32_t> sizes;
  std::erase_if(m.executionModes, [&](Id id) {
    const view::Mode mode{m[id]};
    if (mode.mode != ExecutionMode::SubgroupSize) return false;
    sizes[mode.function] = mode.parameters[0].word;
    return true;
  });
  if (sizes.empty()) return;
  InterfaceConstant content = readInterfaceConstant(m, m.globals);
  for (const Id id : m.entryPoints) {
    const view::EntryPoint entry{m[id]};
    if (const uint32_t* size = sizes.find(entry.function)) {
      content.kernels[std::string(entry.name())].subgroupSize = *size;
    }
  }
  writeInterfaceConstant(m, content);
}

void recordIndexBits(Module& m, uint32_t bits) {
  InterfaceConstant content = readInterfaceConstant(m, m.globals);
  content.choices.indexBits = bits;
  writeInterfaceConstant(m, content);
}

}  // namespace spirula
