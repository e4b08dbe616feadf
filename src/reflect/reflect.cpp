#include "reflect/reflect.h"

#include <algorithm>
#include <charconv>
#include <set>
#include <tuple>

#include "analysis/static_uses.h"
#include "ir/rewriter.h"
#include "reflect/device_needs.h"
#include "reflect/type_table.h"

namespace spirula::reflect {
namespace {

using Workgroup = std::array<WorkgroupAxis, 3>;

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
void placeByName(Argument& argument, std::string_view rest) {
  const std::optional<uint32_t> position = takeNumbered(rest, "arg");
  if (!position) return;
  if (rest.empty()) {
    argument.position = position;
  } else if (rest == ".offset") {
    argument.derivation = {Derivation::Kind::Offset, *position, 0};
  } else if (const auto dimension = takeNumbered(rest, ".size"); dimension && rest.empty()) {
    argument.derivation = {Derivation::Kind::Size, *position, *dimension};
  } else if (const auto axis = takeNumbered(rest, ".stride"); axis && rest.empty()) {
    argument.derivation = {Derivation::Kind::Stride, *position, *axis};
  }
}

bool isFromHost(const Argument& argument) {
  return argument.kind != ArgumentKind::Input && argument.kind != ArgumentKind::Output;
}

// An argument that is named for a position has it. The others fill the gaps, by set and binding.
void orderShaderArguments(std::vector<Argument>& arguments) {
  std::set<uint32_t> taken;
  for (Argument& argument : arguments) {
    if (isFromHost(argument) && !argument.position) placeByName(argument, argument.name);
    if (argument.position) taken.insert(*argument.position);
  }
  const auto key = [](const Argument& a) {
    return std::tuple(!isFromHost(a), !a.position, a.position, !a.binding, a.set, a.binding,
                      a.offset, a.kind, a.location, std::string_view(a.name), a.type);
  };
  std::ranges::sort(arguments, {}, key);
  uint32_t next = 0;
  const Argument* last = nullptr;
  for (Argument& argument : arguments) {
    if (argument.position || argument.derivation || !isFromHost(argument)) continue;
    while (taken.contains(next)) ++next;
    const bool isView =
        last != nullptr && argument.binding &&
        std::tie(argument.set, argument.binding) == std::tie(last->set, last->binding);
    argument.position = isView ? last->position : next++;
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

class Describer {
 public:
  Describer(const Module& m, bool isKernel)
      : m_(m),
        globals_(orderGlobals(m)),
        functions_(indexFunctions(m)),
        uses_(StaticUses::of(m)),
        types_(m, isKernel ? LayoutRules::OpenClC : LayoutRules::Std430) {}

  void fill(Description& description);

 private:
  void noteWorkgroupSizes();
  WorkgroupAxis axisOf(Id constant) const;
  EntryPoint describeEntryPoint(const Inst& inst);
  std::vector<Id> variablesOf(const Inst& entryPoint) const;
  Argument describeParameter(Id parameter, uint32_t index);
  void addVariable(Id variable, std::vector<Argument>& arguments);
  void addPushConstants(Id block, std::vector<Argument>& arguments);
  void addLocalMemory(Id variable, std::vector<Argument>& arguments);
  bool isReadOnly(Id variable, Id type) const;
  bool hasAttribute(Id parameter, FunctionParameterAttribute attribute) const;

  const Module& m_;
  GlobalOrder globals_;
  IdHashMap<const Function*> functions_;
  StaticUses uses_;
  TypeTable types_;
  IdHashMap<Workgroup> workgroups_;
  std::optional<Workgroup> builtInWorkgroup_;  // It overrides the execution modes.
};

void Describer::fill(Description& description) {
  noteWorkgroupSizes();
  for (const Id entry : m_.entryPoints) {
    if (m_.opOf(entry) != Op::EntryPoint) continue;
    description.entryPoints.push_back(describeEntryPoint(m_[entry]));
  }
  for (const Id id : globals_.insts) {
    const Inst& inst = m_[id];
    const std::optional<uint32_t> specId = decorationValue(m_, id, Decoration::SpecId);
    if (!specId || inst.op == Op::SpecConstantDataKHR) continue;
    uint64_t bits = inst.op == Op::SpecConstantTrue ? 1 : 0;
    if (inst.size > 0) bits = inst.word(0);
    if (inst.size > 1) bits |= uint64_t{inst.word(1)} << 32;
    description.specConstants.push_back(
        {*specId, std::string(spirula::nameOf(m_, id)), types_.indexOf(inst.type), bits});
  }
  std::ranges::sort(description.specConstants, {}, [](const SpecConstant& constant) {
    return std::tie(constant.id, constant.name, constant.type, constant.defaultBits);
  });
  description.deviceNeeds = findDeviceNeeds(m_, globals_, description.isKernel);
  description.types = types_.finish();
}

WorkgroupAxis Describer::axisOf(Id constant) const {
  if (m_.opOf(constant) == Op::SpecConstant) {
    return {m_[constant].word(0), decorationValue(m_, constant, Decoration::SpecId)};
  }
  return {static_cast<uint32_t>(constantBits(m_, constant).value_or(0)), std::nullopt};
}

void Describer::noteWorkgroupSizes() {
  for (const Id id : m_.executionModes) {
    const Inst& inst = m_[id];
    const auto mode = inst.as<ExecutionMode>(1);
    if (mode != ExecutionMode::LocalSize && mode != ExecutionMode::LocalSizeId) continue;
    for (uint32_t axis = 0; axis < 3; ++axis) {
      workgroups_[inst.id(0)][axis] = mode == ExecutionMode::LocalSize
                                          ? WorkgroupAxis{inst.word(2 + axis), std::nullopt}
                                          : axisOf(inst.id(2 + axis));
    }
  }
  for (const Id id : globals_.insts) {
    const Inst& inst = m_[id];
    if ((inst.op == Op::ConstantComposite || inst.op == Op::SpecConstantComposite) &&
        inst.size == 3 &&
        decorationValue(m_, id, Decoration::BuiltIn) == Operand(BuiltIn::WorkgroupSize).word) {
      builtInWorkgroup_ = {axisOf(inst.id(0)), axisOf(inst.id(1)), axisOf(inst.id(2))};
    }
  }
}

EntryPoint Describer::describeEntryPoint(const Inst& inst) {
  const auto model = inst.as<ExecutionModel>(0);
  EntryPoint entry{std::string(inst.string(2)), spec::nameOf(model)};
  if (const Workgroup* workgroup = workgroups_.find(inst.id(1))) entry.workgroup = *workgroup;
  if (builtInWorkgroup_ && (entry.workgroup || model == ExecutionModel::GLCompute)) {
    entry.workgroup = builtInWorkgroup_;
  }
  uint64_t largestBlock = 0;  // Blocks of workgroup memory share their bytes.
  for (const Id variable : variablesOf(inst)) {
    const Id type = dataTypeOf(m_, variable);
    if (type && storageOf(m_, m_.typeOf(variable)) == StorageClass::Workgroup) {
      const uint64_t size = types_.sizeOf(type);
      if (hasDecoration(m_, type, Decoration::Block)) {
        largestBlock = std::max(largestBlock, size);
      } else {
        entry.workgroupBytes += size;
      }
    }
    if (model != ExecutionModel::Kernel) addVariable(variable, entry.arguments);
  }
  entry.workgroupBytes += largestBlock;
  if (model != ExecutionModel::Kernel) {
    orderShaderArguments(entry.arguments);
    return entry;
  }
  for (const Id parameter : functions_.get(inst.id(1))->params) {
    entry.arguments.push_back(
        describeParameter(parameter, static_cast<uint32_t>(entry.arguments.size())));
  }
  return entry;
}

// Those that it uses or lists. A module's only entry point also has the resources that it ignores.
std::vector<Id> Describer::variablesOf(const Inst& entryPoint) const {
  std::vector<Id> variables = uses_.reachFrom(entryPoint.id(1)).variables;
  for (const Operand listed : entryPoint.operands(2 + stringWords(entryPoint.string(2)))) {
    variables.push_back(listed.id());
  }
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

bool Describer::hasAttribute(Id parameter, FunctionParameterAttribute attribute) const {
  const std::vector<Id> notes = annotationsOf(m_, parameter);
  return std::any_of(notes.begin(), notes.end(), [&](Id id) {
    const Inst& note = m_[id];
    return note.op == Op::Decorate && note.as<Decoration>(0) == Decoration::FuncParamAttr &&
           note.as<FunctionParameterAttribute>(1) == attribute;
  });
}

Argument Describer::describeParameter(Id parameter, uint32_t index) {
  Argument argument{std::string(spirula::nameOf(m_, parameter))};
  placeByName(argument, argument.name);
  if (!argument.derivation) argument.position = index;
  const Id type = m_.typeOf(parameter);
  if (!isPointer(m_, type)) {
    argument.kind = handleKind(m_.opOf(type), ArgumentKind::Value);
    argument.type = types_.indexOf(type);
    return argument;
  }
  argument.type = types_.indexOf(pointeeOf(m_, type));
  switch (storageOf(m_, type)) {
  case StorageClass::Function: argument.kind = ArgumentKind::Value; break;  // A struct, by value.
  case StorageClass::Workgroup: argument.kind = ArgumentKind::LocalMemory; break;
  case StorageClass::UniformConstant: argument.kind = ArgumentKind::ConstantPointer; break;
  default: argument.kind = ArgumentKind::GlobalPointer;
  }
  argument.isReadOnly = argument.kind == ArgumentKind::ConstantPointer ||
                        hasAttribute(parameter, FunctionParameterAttribute::NoWrite) ||
                        hasAttribute(parameter, FunctionParameterAttribute::NoReadWrite);
  return argument;
}

bool Describer::isReadOnly(Id variable, Id type) const {
  if (hasDecoration(m_, variable, Decoration::NonWritable)) return true;
  if (!type || m_.opOf(type) != Op::TypeStruct) return false;
  const std::vector<const Inst*> marks = memberDecorations(m_, type, Decoration::NonWritable);
  return std::find(marks.begin(), marks.end(), nullptr) == marks.end();
}

void Describer::addVariable(Id variable, std::vector<Argument>& arguments) {
  const StorageClass storage = storageOf(m_, m_.typeOf(variable));
  Id type = dataTypeOf(m_, variable);
  if (storage == StorageClass::PushConstant && type) return addPushConstants(type, arguments);
  if (storage == StorageClass::Workgroup && type) return addLocalMemory(variable, arguments);
  Argument argument{std::string(spirula::nameOf(m_, variable))};
  argument.set = decorationValue(m_, variable, Decoration::DescriptorSet);
  argument.binding = decorationValue(m_, variable, Decoration::Binding);
  argument.location = decorationValue(m_, variable, Decoration::Location);
  // Of several names, the first may be there to tell the position.
  if (const auto name = firstName(m_, variable); name && argument.binding)
    placeByName(argument, *name);
  if (!argument.binding && !argument.location) return;
  for (; argument.binding && type && isArray(m_, type); type = m_[type].id(0)) {
    argument.descriptors = argument.descriptors.value_or(1) * partCount(m_, type).value_or(0);
  }
  argument.type = types_.indexOf(type);
  if (storage == StorageClass::Input || storage == StorageClass::Output) {
    argument.kind = storage == StorageClass::Input ? ArgumentKind::Input : ArgumentKind::Output;
  } else if (storage == StorageClass::StorageBuffer ||
             (type && hasDecoration(m_, type, Decoration::BufferBlock))) {
    argument.kind = ArgumentKind::StorageBuffer;
  } else if (storage == StorageClass::Uniform) {
    argument.kind = ArgumentKind::UniformBuffer;
  } else if (type) {
    argument.kind = handleKind(m_.opOf(type), ArgumentKind::Other);
  }
  argument.isReadOnly = argument.kind == ArgumentKind::UniformBuffer || isReadOnly(variable, type);
  arguments.push_back(std::move(argument));
}

void Describer::addPushConstants(Id block, std::vector<Argument>& arguments) {
  const TypeIndex index = types_.indexOf(block);
  for (const Member& member : types_[index].members) {
    Argument argument{member.name, ArgumentKind::PushConstant, member.type};
    argument.offset = member.offset;
    arguments.push_back(std::move(argument));
  }
}

// A `local` pointer of OpenCL C is a variable whose length the host gives.
void Describer::addLocalMemory(Id variable, std::vector<Argument>& arguments) {
  Argument argument{std::string(spirula::nameOf(m_, variable)), ArgumentKind::LocalMemory};
  placeByName(argument, argument.name);
  const Inst& array = m_[dataTypeOf(m_, variable)];
  if (!argument.position || array.op != Op::TypeArray) return;
  argument.type = types_.indexOf(array.id(0));
  argument.lengthSpecId = axisOf(array.id(1)).specId;
  arguments.push_back(std::move(argument));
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
