// A shader has no parameters: each becomes a module-level variable, or a push constant. The
// variables are still untyped, and `memory` gives them their shape.
#include <algorithm>
#include <array>
#include <string>

#include "analysis/memory_effects.h"
#include "ir/rewriter.h"
#include "ir/views.h"
#include "passes/legalize/common/take_over.h"
#include "passes/legalize/interface/parameters.h"
#include "passes/legalize/interface/prologue.h"
#include "passes/legalize/interface/steps.h"
#include "passes/legalize/memory/pieces.h"
#include "passes/legalize/memory/storage.h"

namespace spirula::legalize {
namespace {

// The workgroup memory that every device has, which a kernel's `local` arguments share by default.
constexpr uint32_t kDefaultLocalBytes = 16384;

// Whether the function does nothing with the pointer but load through it.
bool isOnlyRead(const Module& m, const Function& function, Id pointer) {
  IdHashMap<uint8_t> derived;
  derived[pointer] = 1;
  bool onlyRead = true;
  forEachInst(function, [&](Id id) {
    const Inst& inst = m[id];
    const Id base = basePointerOf(m, inst);
    if (base && derived.contains(base)) derived[id] = 1;
  });
  forEachInst(function, [&](Id id) {
    const Inst& inst = m[id];
    if (inst.op == Op::Load || derived.contains(id)) return;
    if (inst.op == Op::CopyMemorySized && !derived.contains(memoryEffectOf(inst).written)) return;
    m.forEachId(inst, [&](Id operand) { onlyRead = onlyRead && !derived.contains(operand); });
  });
  return onlyRead;
}

// A second way to the position, for people and for tools that do not know the record.
std::string positionalName(const KernelArgument& argument) {
  return argument.derivation ? derivedName(*argument.derivation)
                             : fmt::format("arg{}", argument.position.value_or(0));
}

bool saysWhereToBind(const Inst& note) {
  if (note.op != Op::Decorate) return false;
  const Decoration decoration = view::Decorate{note}.decoration;
  return decoration == Decoration::Binding || decoration == Decoration::DescriptorSet;
}

class ArgumentBinder : public Builder {
 public:
  ArgumentBinder(Module& module, const Target& target, SpecIds used, bool pushConstants)
      : Builder(module),
        target_(target),
        pushConstants_(pushConstants),
        layout_(module),
        word_(intType(module, 32)),
        usedSpecIds_(used) {}

  void bind(const Kernel& kernel) {
    Function& function = *kernel.function;
    if (function.params.empty()) return;
    interface_.clear();
    pushed_.clear();
    addresses_.clear();
    nextSpecId_ = kFirstFreeSpecId;
    std::vector<KernelArgument>& arguments = kernel.record->arguments;
    localCount_ = static_cast<uint32_t>(
        std::ranges::count(arguments, ArgumentKind::LocalMemory, &KernelArgument::kind));
    // Before the prologue, which hides the entry block.
    for (const Id param : function.params) {
      const bool matters = isDeviceAddress(m, function.id, param) ||
                           hasParameterAttribute(m, param, FunctionParameterAttribute::ByVal);
      if (matters && isOnlyRead(m, function, param)) onlyRead_.insert(param);
    }
    emitPrologue(*this, function, [&] {
      for (uint32_t index = 0; index < arguments.size(); ++index) {
        const Id param = function.params[index];
        loc = m[param].loc ? m[param].loc : m[function.id].loc;
        const Id passed = isDeviceAddress(m, function.id, param)
                              ? addressFor(param, arguments[index].traits)
                              : param;
        if (const Id value = bindOne({passed, index, arguments[index]}))
          replaceParam(passed, value);
      }
      if (!pushed_.empty()) bindPushConstants();
      for (const auto& [param, address] : addresses_) {
        const Id type = untypedPointerType(m, StorageClass::PhysicalStorageBuffer);
        replaceParam(param, emit(Op::ConvertUToPtr, type, {address}));
      }
    });
    checkPlaces(arguments);
    function.params.clear();
    replacements_.apply(m, function);
    updateFunctionType(m, function);
    // Unused arguments are listed too, so that the host can tell whose they are.
    const Inst& entryPoint = m[kernel.record->entryPoint];
    std::vector<Operand> operands(entryPoint.operands().begin(), entryPoint.operands().end());
    operands.insert(operands.end(), interface_.begin(), interface_.end());
    m.define(kernel.record->entryPoint, Op::EntryPoint, {}, operands);
  }

 private:
  struct Parameter {
    Id id;
    uint32_t index;
    KernelArgument& argument;
  };
  struct Pushed {
    Id param;
    KernelArgument* argument;
    Id type;  // Of the value, or of what a by-value pointer points to.
  };

  void replaceParam(Id param, Id value) {
    // A variable's storage class need not be the pointer's. `memory` erases the cast.
    if (isPointer(m, m.typeOf(param))) value = emit(Op::Bitcast, m.typeOf(param), {value});
    if (!takeOver(*this, param, value)) replacements_.add(param, value);
    m[param].annotations = {};
  }

  // An integer parameter to bind in place of the pointer.
  Id addressFor(Id param, ArgumentTraits& traits) {
    traits.isAddress = true;
    traits.pointsToReadOnly =
        storageOf(m, m.typeOf(param)) == StorageClass::UniformConstant ||
        hasParameterAttribute(m, param, FunctionParameterAttribute::NoWrite) ||
        hasParameterAttribute(m, param, FunctionParameterAttribute::NoReadWrite) ||
        onlyRead_.contains(param);
    Id element = pointeeHintOf(m, param);
    while (isArray(m, element)) element = partType(m, element);
    if (isInt(m, element) || (isFloat(m, element) && !isBFloat16(m, element))) {
      traits.pointeeBits = bitWidth(m, element);
      traits.pointsToFloats = isFloat(m, element);
    }
    const Id address = m.create(Op::FunctionParameter, intType(m, 64), {}, loc);
    m[address].annotations = m[param].annotations;
    addresses_.emplace_back(param, address);
    return address;
  }

  void noteAddresses(Id type, uint64_t offset, ArgumentTraits& traits) {
    if (isPointer(m, type)) traits.addressOffsets.push_back(static_cast<uint32_t>(offset));
    if (!isAggregate(m, type) || !holdsPointer(m, type)) return;
    for (uint64_t index = 0; index < partCount(m, type).value_or(0); ++index) {
      noteAddresses(partType(m, type, index), offset + layout_.offsetOf(type, index), traits);
    }
  }

  Id bindOne(const Parameter& parameter) {
    const Id param = parameter.id, type = m.typeOf(param);
    if (pointsToMemory(m, param)) return bindPointer(parameter);
    if (isShaderHandle(m, type)) return bindHandle(parameter);
    const Id data = valueTypeOf(m, target_, function().id, param, parameter.index);
    noteAddresses(data, 0, parameter.argument.traits);
    if (pushConstants_ && !hasDecoration(m, param, Decoration::Binding)) {
      pushed_.push_back({param, &parameter.argument, data});
      return {};
    }
    const Id buffer = addBuffer(parameter, data, StorageClass::StorageBuffer, true);
    if (data == type) return load(type, buffer);
    if (hasParameterAttribute(m, param, FunctionParameterAttribute::NoWrite) ||
        onlyRead_.contains(param)) {
      return buffer;
    }
    const Id copy = localVariable(data);
    emit(Op::CopyMemorySized, {},
         {copy, buffer, u32Constant(m, static_cast<uint32_t>(layout_.sizeOf(data))),
          MemoryAccess::Aligned, std::max(layout_.alignmentOf(data), kWordBytes)});
    return copy;
  }

  Id bindPointer(const Parameter& parameter) {
    const Id param = parameter.id;
    Id data = pointeeHintOf(m, param);
    if (!data || !holdsOnlyNumbers(m, function().id, data)) data = word_;
    if (!isArray(m, data)) data = runtimeArrayType(m, data);
    const StorageClass storage = storageOf(m, m.typeOf(param));
    // Constant memory does not change while a kernel runs, so no write overlaps it.
    const bool isApart = storage == StorageClass::UniformConstant ||
                         hasParameterAttribute(m, param, FunctionParameterAttribute::NoAlias) ||
                         hasDecoration(m, param, Decoration::Restrict);
    switch (storage) {
    case StorageClass::Workgroup: return addLocal(parameter.argument, data);
    case StorageClass::Uniform: return addBuffer(parameter, data, storage, isApart);
    case StorageClass::PushConstant:
      parameter.argument.offset = 0;
      return addNamedVariable(parameter.argument, ArgumentKind::PushConstant, data, storage);
    case StorageClass::Function:
    case StorageClass::Private:
      fail(loc, "argument {} points to private memory, which the host cannot pass",
           parameter.index);
    default: return addBuffer(parameter, data, StorageClass::StorageBuffer, isApart);
    }
  }

  Id addVariable(KernelArgument& argument, ArgumentKind kind, Id data, StorageClass storage) {
    argument.kind = kind;
    argument.holder = addGlobalVariable(m, data, storage, {}, loc);
    return interface_.emplace_back(argument.holder);
  }

  Id addNamedVariable(KernelArgument& argument, ArgumentKind kind, Id data, StorageClass storage) {
    setName(m, addVariable(argument, kind, data, storage), positionalName(argument));
    return argument.holder;
  }

  // The name that tells the position stays before it, unless the order of the bindings does that.
  void addSourceName(Id buffer, Id param) {
    const std::string_view name = nameOf(m, param);
    if (name.empty() || name == nameOf(m, buffer)) return;
    if (m.entryPoints.size() == 1 && !name.starts_with("arg") &&
        !hasDecoration(m, param, Decoration::Binding)) {
      return setName(m, buffer, name);
    }
    annotate(m, buffer, Op::Name, findAnnotation(m, param, Op::Name)->operands());
  }

  Id addBuffer(const Parameter& parameter, Id data, StorageClass storage, bool isApart) {
    KernelArgument& argument = parameter.argument;
    const ArgumentKind kind = storage == StorageClass::Uniform ? ArgumentKind::UniformBuffer
                                                               : ArgumentKind::StorageBuffer;
    const Id buffer = addVariable(argument, kind, data, storage);
    Id* const usual = usualAnnotations(parameter, isApart);
    if (usual && *usual) {
      argument.set = 0;
      argument.binding = parameter.index;
      m[buffer].annotations = *usual;
      return buffer;
    }
    giveBinding(parameter);
    if (isApart) decorate(m, buffer, Decoration::Restrict);
    if (usual) *usual = m[buffer].annotations;
    return buffer;
  }

  // The list that all kernels' buffers at one position share. Null if this one needs its own.
  Id* usualAnnotations(const Parameter& parameter, bool isApart) {
    if (parameter.argument.derivation || parameter.argument.position != parameter.index)
      return nullptr;
    for (Id id = m[parameter.id].annotations; id; id = m[id].annotations) {
      if (m.opOf(id) == Op::Name || saysWhereToBind(m[id])) return nullptr;
    }
    if (usualAnnotations_.size() <= parameter.index) usualAnnotations_.resize(parameter.index + 1);
    return &usualAnnotations_[parameter.index][isApart ? 1 : 0];
  }

  Id bindHandle(const Parameter& parameter) {
    constexpr StorageClass kStorage = StorageClass::UniformConstant;
    const Id type = m.typeOf(parameter.id);
    const Id variable = m.create(Op::Variable, pointerType(m, type, kStorage), {kStorage}, loc);
    m.globals.push_back(variable);
    interface_.push_back(variable);
    parameter.argument.holder = variable;
    giveBinding(parameter);
    for (const Decoration access :
         {Decoration::NonWritable, Decoration::NonReadable, Decoration::Coherent}) {
      if (hasDecoration(m, parameter.id, access)) decorate(m, variable, access);
    }
    return load(type, variable);
  }

  void giveBinding(const Parameter& parameter) {
    KernelArgument& argument = parameter.argument;
    setName(m, argument.holder, positionalName(argument));
    addSourceName(argument.holder, parameter.id);
    argument.set = decorationValue(m, parameter.id, Decoration::DescriptorSet).value_or(0);
    argument.binding =
        decorationValue(m, parameter.id, Decoration::Binding).value_or(parameter.index);
    decorate(m, argument.holder, Decoration::DescriptorSet, {*argument.set});
    decorate(m, argument.holder, Decoration::Binding, {*argument.binding});
  }

  Id addLocal(KernelArgument& argument, Id data) {
    if (m.opOf(data) == Op::TypeRuntimeArray) {
      const Id bytes = m.create(Op::SpecConstant, word_, {kDefaultLocalBytes / localCount_}, loc);
      argument.lengthSpecId = unusedSpecId(usedSpecIds_, nextSpecId_);
      nextSpecId_ = *argument.lengthSpecId + 1;
      decorate(m, bytes, Decoration::SpecId, {*argument.lengthSpecId});
      setName(m, bytes, positionalName(argument) + ".length");
      data = m.intern(Op::TypeArray, {}, {partType(m, data), bytes});
    }
    return addNamedVariable(argument, ArgumentKind::LocalMemory, data, StorageClass::Workgroup);
  }

  // The type itself if push constants can hold it, or else words.
  Id memberType(Id type) {
    if (!isAggregate(m, type) && laneCount(m, type) <= 4 &&
        canStoreScalar(m, target_, StorageClass::PushConstant, scalarOf(m, type))) {
      return type;
    }
    const uint64_t words = ceilDiv(accessSize(m, layout_, type), kWordBytes);
    return words == 1 ? word_ : arrayType(m, word_, words, kWordBytes);
  }

  // Each member starts at a whole word, so that its offset does not depend on the target.
  void bindPushConstants() {
    std::vector<Id> members;
    Id annotations = prependAnnotation(m, {}, Op::Decorate, {Decoration::Block});
    uint64_t end = 0;
    for (const Pushed& pushed : pushed_) {
      const uint64_t size = accessSize(m, layout_, pushed.type);
      const uint64_t alignment =
          isAggregate(m, pushed.type) ? layout_.alignmentOf(pushed.type) : std::bit_ceil(size);
      const auto offset =
          static_cast<uint32_t>(alignUp(end, std::max<uint64_t>(alignment, kWordBytes)));
      end = offset + size;
      pushed.argument->kind = ArgumentKind::PushConstant;
      pushed.argument->offset = offset;
      const auto index = static_cast<uint32_t>(members.size());
      members.push_back(memberType(pushed.type));
      std::vector<Operand> name{index};
      appendString(name, positionalName(*pushed.argument));
      annotations = prependAnnotation(m, annotations, Op::MemberName, name);
      annotations = prependAnnotation(m, annotations, Op::MemberDecorate,
                                      {index, Decoration::Offset, offset});
    }
    const Id type =
        m.create(Op::TypeStruct, {}, std::vector<Operand>(members.begin(), members.end()));
    m[type].annotations = annotations;
    const Id block = m.create(Op::Variable, pointerType(m, type, StorageClass::PushConstant),
                              {StorageClass::PushConstant}, loc);
    m.globals.push_back(block);
    interface_.push_back(block);
    for (uint32_t index = 0; index < pushed_.size(); ++index) {
      replaceParam(pushed_[index].param, readPushed(block, index, members[index]));
    }
  }

  Id loadPushed(Id type, Operands chain) {
    return load(type,
                emit(Op::AccessChain, pointerType(m, type, StorageClass::PushConstant), chain));
  }

  Id readPushed(Id block, uint32_t index, Id member) {
    const Pushed& pushed = pushed_[index];
    const Id position = u32Constant(m, index);
    Pieces words;
    if (!isArray(m, member)) {
      const Id value = loadPushed(member, {block, position});
      if (member == m.typeOf(pushed.param)) return value;
      words = splitValue(*this, layout_, value);
    }
    for (uint32_t word = 0; isArray(m, member) && word < *partCount(m, member); ++word) {
      words.push_back({uint64_t{word} * kWordBytes, kWordBytes, word_,
                       loadPushed(word_, {block, position, u32Constant(m, word)})});
    }
    return valueOfBytes(*this, layout_, pushed.param, pushed.type, words);
  }

  void checkPlaces(const std::vector<KernelArgument>& arguments) const {
    size_t pushBlocks = 0;
    for (const Id variable : interface_) {
      if (view::Variable{m[variable]}.storage == StorageClass::PushConstant && ++pushBlocks > 1) {
        fail(m[variable].loc, "a kernel can have only one block of push constants");
      }
    }
    std::vector<std::pair<uint32_t, uint32_t>> places;
    places.reserve(arguments.size());
    for (const KernelArgument& argument : arguments) {
      if (argument.binding) places.emplace_back(argument.set.value_or(0), *argument.binding);
    }
    std::sort(places.begin(), places.end());
    if (const auto twice = std::adjacent_find(places.begin(), places.end());
        twice != places.end()) {
      fail(m[function().id].loc, "two arguments have set {}, binding {}", twice->first,
           twice->second);
    }
  }

  const Target& target_;
  bool pushConstants_;
  Layout layout_;
  Id word_;
  SpecIds usedSpecIds_;
  Replacements replacements_;
  IdSet onlyRead_;
  std::vector<std::array<Id, 2>> usualAnnotations_;
  // Of the kernel at hand.
  std::vector<Id> interface_;
  std::vector<Pushed> pushed_;
  std::vector<std::pair<Id, Id>> addresses_;  // A pointer parameter, and its integer.
  uint32_t nextSpecId_ = 0, localCount_ = 0;
};

}  // namespace

void bindShaderArguments(Module& m, const Target& target, const std::vector<Kernel>& kernels,
                         SpecIds used, bool pushConstants) {
  ArgumentBinder binder(m, target, used, pushConstants);
  for (const Kernel& kernel : kernels) binder.bind(kernel);
}

}  // namespace spirula::legalize
