// A shader has no parameters: each becomes a module-level variable, or a push constant. The
// variables are still untyped, and `memory` gives them their shape.
#include <algorithm>
#include <string>

#include "ir/rewriter.h"
#include "passes/legalize/interface/prologue.h"
#include "passes/legalize/interface/steps.h"
#include "passes/legalize/memory/pieces.h"
#include "passes/legalize/memory/storage.h"

namespace spirula::legalize {
namespace {

// The workgroup memory that every device has, which a kernel's `local` arguments share by default.
constexpr uint32_t kDefaultLocalBytes = 16384;
// The constants below this one are the workgroup size.
constexpr uint32_t kFirstLocalSpecId = 3;

bool hasAttribute(const Module& m, Id param, FunctionParameterAttribute attribute) {
  for (Id id = m[param].annotations; id; id = m[id].annotations) {
    const Inst& note = m[id];
    if (note.op == Op::Decorate && note.as<Decoration>(0) == Decoration::FuncParamAttr &&
        note.as<FunctionParameterAttribute>(1) == attribute) {
      return true;
    }
  }
  return false;
}

Id hintOf(const Module& m, Id param) {
  const Inst* hint = findAnnotation(m, param, Op::PointeeHint);
  return hint ? hint->id(0) : Id{};
}

// Whether the function does nothing with the pointer but load through it.
bool isOnlyRead(const Module& m, const Function& function, Id pointer) {
  IdHashMap<uint8_t> derived;
  derived[pointer] = 1;
  bool onlyRead = true;
  forEachInst(function, [&](Id id) {
    const Inst& inst = m[id];
    const bool derives = inst.op == Op::PtrOffset || inst.op == Op::PtrCastToGeneric;
    if (derives && derived.contains(inst.id(0))) derived[id] = 1;
  });
  forEachInst(function, [&](Id id) {
    const Inst& inst = m[id];
    if (inst.op == Op::Load || derived.contains(id)) return;
    if (inst.op == Op::CopyMemorySized && !derived.contains(inst.id(0))) return;
    m.forEachId(inst, [&](Id operand) { onlyRead = onlyRead && !derived.contains(operand); });
  });
  return onlyRead;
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
    nextSpecId_ = kFirstLocalSpecId;
    emitPrologue(*this, function, [&] {
      for (uint32_t position = 0; position < function.params.size(); ++position) {
        const Id param = function.params[position];
        loc = m[param].loc ? m[param].loc : m[function.id].loc;
        if (const Id value = bindOne(param, position)) replaceParam(param, value);
      }
      if (!pushed_.empty()) bindPushConstants();
    });
    checkPlaces();
    function.params.clear();
    replacements_.apply(m, function);
    updateFunctionType(m, function);
    // Unused arguments are listed too, so that the host can tell whose they are.
    const Inst& entryPoint = m[kernel.entryPoint];
    std::vector<Operand> operands(entryPoint.operands().begin(), entryPoint.operands().end());
    operands.insert(operands.end(), interface_.begin(), interface_.end());
    m.define(kernel.entryPoint, Op::EntryPoint, {}, operands);
  }

 private:
  struct Pushed {
    Id param;
    uint32_t position;
    Id type;  // Of the value, or of what a by-value pointer points to.
  };

  void replaceParam(Id param, Id value) {
    // A variable's storage class need not be the pointer's. `memory` erases the cast.
    if (isPointer(m, m.typeOf(param))) value = emit(Op::Bitcast, m.typeOf(param), {value});
    if (!takeOver(*this, param, value)) replacements_.add(param, value);
    m[param].annotations = {};
  }

  // Only the name tells the host which argument an unbound variable or a member stands for.
  std::string positionalName(Id param, uint32_t position) const {
    const std::string_view name = nameOf(m, param);
    const bool isExtra = name.starts_with("arg") && name.find('.') != std::string_view::npos;
    return isExtra ? std::string(name) : fmt::format("arg{}", position);
  }

  bool holdsOnlyNumbers(Id type) const {
    if (isArray(m, type)) return holdsOnlyNumbers(m[type].id(0));
    if (m.opOf(type) != Op::TypeStruct) return isNumber(m, type);
    const auto members = m[type].operands();
    return std::all_of(members.begin(), members.end(),
                       [&](Operand member) { return holdsOnlyNumbers(member.id()); });
  }

  Id bindOne(Id param, uint32_t position) {
    const Id type = m.typeOf(param);
    const bool isByValue = hasAttribute(m, param, FunctionParameterAttribute::ByVal);
    if (isUntypedPointer(m, type) && !isByValue) return bindPointer(param, position);
    const Id data = isByValue ? hintOf(m, param) : type;
    if (!data || !holdsOnlyNumbers(data)) {
      fail(loc, "argument {} is a {}, but on {} a kernel takes only buffers and numbers", position,
           describeType(m, data ? data : type), target_.name);
    }
    if (pushConstants_ && !hasDecoration(m, param, Decoration::Binding)) {
      pushed_.push_back({param, position, data});
      return {};
    }
    const Id buffer = addBuffer(param, position, data, StorageClass::StorageBuffer, true);
    if (!isByValue) return load(type, buffer);
    if (isOnlyRead(m, function(), param)) return buffer;
    const Id copy = localVariable(data);
    emit(Op::CopyMemorySized, {},
         {copy, buffer, u32Constant(m, static_cast<uint32_t>(layout_.sizeOf(data))),
          MemoryAccess::Aligned, std::max(layout_.alignmentOf(data), kWordBytes)});
    return copy;
  }

  Id bindPointer(Id param, uint32_t position) {
    Id data = hintOf(m, param);
    if (!data || !holdsOnlyNumbers(data)) data = word_;
    if (!isArray(m, data)) data = runtimeArrayType(m, data);
    const StorageClass storage = storageOf(m, m.typeOf(param));
    const bool isApart = hasAttribute(m, param, FunctionParameterAttribute::NoAlias) ||
                         hasDecoration(m, param, Decoration::Restrict);
    switch (storage) {
    case StorageClass::Workgroup: return addLocal(param, position, data);
    case StorageClass::Uniform: return addBuffer(param, position, data, storage, isApart);
    case StorageClass::PushConstant:
      return addVariable(data, storage, positionalName(param, position));
    case StorageClass::Function:
    case StorageClass::Private:
      fail(loc, "argument {} points to private memory, which the host cannot pass", position);
    default: return addBuffer(param, position, data, StorageClass::StorageBuffer, isApart);
    }
  }

  Id addVariable(Id data, StorageClass storage, std::string_view name) {
    const Id variable = addGlobalVariable(m, data, storage, {}, loc);
    setName(m, variable, name);
    interface_.push_back(variable);
    return variable;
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

  Id addBuffer(Id param, uint32_t position, Id data, StorageClass storage, bool isApart) {
    const Id buffer = addVariable(data, storage, positionalName(param, position));
    addSourceName(buffer, param);
    decorate(m, buffer, Decoration::DescriptorSet,
             {decorationValue(m, param, Decoration::DescriptorSet).value_or(0)});
    decorate(m, buffer, Decoration::Binding,
             {decorationValue(m, param, Decoration::Binding).value_or(position)});
    if (isApart) decorate(m, buffer, Decoration::Restrict);
    return buffer;
  }

  Id addLocal(Id param, uint32_t position, Id data) {
    const std::string name = positionalName(param, position);
    if (m.opOf(data) == Op::TypeRuntimeArray) {
      const std::vector<Id>& params = function().params;
      const auto locals = std::count_if(params.begin(), params.end(), [&](Id other) {
        return m.typeOf(other) == m.typeOf(param);
      });
      const Id bytes = m.create(Op::SpecConstant, word_,
                                {kDefaultLocalBytes / static_cast<uint32_t>(locals)}, loc);
      while (std::binary_search(usedSpecIds_.begin(), usedSpecIds_.end(), nextSpecId_))
        ++nextSpecId_;
      decorate(m, bytes, Decoration::SpecId, {nextSpecId_++});
      setName(m, bytes, name + ".length");
      data = m.intern(Op::TypeArray, {}, {m[data].id(0), bytes});
    }
    return addVariable(data, StorageClass::Workgroup, name);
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
      const auto index = static_cast<uint32_t>(members.size());
      members.push_back(memberType(pushed.type));
      std::vector<Operand> name{index};
      appendString(name, positionalName(pushed.param, pushed.position));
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
    if (pushed.type == m.typeOf(pushed.param))
      return joinPieces(*this, layout_, pushed.type, words);
    const Id copy = localVariable(arrayType(m, word_, ceilDiv(words.back().end(), kWordBytes)));
    for (const Piece& word : words) {
      store(offsetPointer(copy, static_cast<int64_t>(word.offset)), word.value);
    }
    return copy;
  }

  void checkPlaces() const {
    std::vector<std::pair<uint32_t, uint32_t>> places;
    size_t pushBlocks = 0;
    for (const Id variable : interface_) {
      if (m[variable].as<StorageClass>(0) == StorageClass::PushConstant && ++pushBlocks > 1) {
        fail(m[variable].loc, "a kernel can have only one block of push constants");
      }
      if (const auto binding = decorationValue(m, variable, Decoration::Binding)) {
        places.emplace_back(*decorationValue(m, variable, Decoration::DescriptorSet), *binding);
      }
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
  // Of the kernel at hand.
  std::vector<Id> interface_;
  std::vector<Pushed> pushed_;
  uint32_t nextSpecId_ = 0;
};

}  // namespace

void bindShaderArguments(Module& m, const Target& target, const std::vector<Kernel>& kernels,
                         SpecIds used, bool pushConstants) {
  ArgumentBinder binder(m, target, used, pushConstants);
  for (const Kernel& kernel : kernels) binder.bind(kernel);
}

}  // namespace spirula::legalize
