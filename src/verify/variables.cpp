// Variables: what each storage class may hold, and how that is laid out.
#include "support/limits.h"
#include "verify/built_ins.h"
#include "verify/checks.h"

namespace spirula::verifier {
namespace {

// As in spirv-val, local variables count over all functions. Only the first too many is reported.
void countVariable(Context& c) {
  const bool isLocal = c.function != nullptr;
  const uint32_t limit = isLocal ? limits::kLocalVariables : limits::kGlobalVariables;
  if ((isLocal ? c.localVariables : c.globalVariables)++ != limit) return;
  reject("a module has {} {} variables at most", limit, isLocal ? "local" : "global");
}

void checkInitializer(const Context& c, Id initializer, Id data, StorageClass storage) {
  const Op op = c.m.opOf(initializer);
  require(isConstantOp(op) || (isVariableOp(op) && c[initializer].block == 0),
          "the initializer must be a constant or a module-level variable");
  c.needSameType(c.m.typeOf(initializer), data, "the initializer");
  const bool isAllowed = c.isVulkan
                             ? isAnyOf(storage, StorageClass::Output, StorageClass::Private,
                                       StorageClass::Function, StorageClass::Workgroup)
                             : !isAnyOf(storage, StorageClass::Input, StorageClass::PushConstant,
                                        StorageClass::TaskPayloadWorkgroupEXT);
  if (!isAllowed) {
    reject("a variable in {} storage cannot have an initializer{}", spec::nameOf(storage),
           c.cite("OpVariable-04651"));
  }
  c.requireForVulkan(storage != StorageClass::Workgroup || op == Op::ConstantNull,
                     "OpVariable-04734",
                     "for Vulkan, workgroup memory can only be initialized to zero");
}

// The capabilities themselves are deduced from the storage class, where there is one for it.
void checkNarrowData(const Context& c, const TypeFacts& data, StorageClass storage) {
  const bool hasCapability =
      isExplicitlyLaidOut(storage) || isAnyOf(storage, StorageClass::Input, StorageClass::Output) ||
      (storage == StorageClass::Workgroup && c.has(Capability::WorkgroupMemoryExplicitLayoutKHR));
  if (hasCapability) return;
  reject("{} in {} storage needs the capability Int8, Int16 or Float16", c.name(data),
         spec::nameOf(storage));
}

void checkDescriptor(const Context& c, StorageClass storage) {
  const auto has = [&](Decoration decoration) {
    const Inst* note = findDecoration(c.m, c.current, decoration);
    return note != nullptr && note->op == Op::Decorate;
  };
  const bool isHeap = c.has(Capability::DescriptorHeapEXT) && has(Decoration::BuiltIn);
  if (isAnyOf(storage, StorageClass::StorageBuffer, StorageClass::Uniform,
              StorageClass::UniformConstant) &&
      !isHeap && !(has(Decoration::Binding) && has(Decoration::DescriptorSet))) {
    reject("for Vulkan, a variable in {} storage needs a descriptor set and a binding{}",
           spec::nameOf(storage), c.cite("UniformConstant-06677"));
  }
}

void checkVulkanBuffer(const Context& c, const TypeFacts& data, StorageClass storage) {
  const bool isDescriptorArray = isArray(c.m, data.id) && storage != StorageClass::PushConstant;
  const Id block = isDescriptorArray ? partType(c.m, data.id) : data.id;
  if (c.m.opOf(block) != Op::TypeStruct) {
    reject("for Vulkan, {} storage holds a struct, not {}{}", spec::nameOf(storage), c.name(data),
           c.cite(storage == StorageClass::PushConstant ? "PushConstant-06808" : "Uniform-06807"));
  }
  const bool isOldBuffer = hasDecoration(c.m, block, Decoration::BufferBlock);
  if (isOldBuffer ? storage != StorageClass::Uniform : (c.facts(block).traits & kHasBlock) == 0) {
    reject("for Vulkan, a struct in {} storage must be a Block{}", spec::nameOf(storage),
           c.cite(storage == StorageClass::Uniform ? "Uniform-06676" : "PushConstant-06675"));
  }
  c.require(
      (c.facts(block).traits & kHasRuntimeArray) == 0 || storage != StorageClass::PushConstant,
      "OpTypeRuntimeArray-04680", "for Vulkan, an array in push constants needs a length");
}

void checkVulkanData(const Context& c, const TypeFacts& data, StorageClass storage) {
  c.require(data.op != Op::TypeRuntimeArray || c.has(Capability::RuntimeDescriptorArray),
            "OpTypeRuntimeArray-04680",
            "for Vulkan, a variable cannot be an array without a length; put that in a Block");
  if (isExplicitlyLaidOut(storage)) return checkVulkanBuffer(c, data, storage);
  if (storage == StorageClass::UniformConstant && (data.traits & kHasHandle) == 0) {
    reject("for Vulkan, UniformConstant storage holds images and samplers, not {}{}", c.name(data),
           c.cite("UniformConstant-04655"));
  }
  const bool isOwn = isAnyOf(storage, StorageClass::Function, StorageClass::Private);
  if (!isOwn && storage != StorageClass::Workgroup) return;
  if ((data.traits & kHasRuntimeArray) != 0) {
    reject("for Vulkan, an array in {} storage needs a length{}", spec::nameOf(storage),
           c.cite("OpTypeRuntimeArray-04680"));
  }
  const bool allowsLayout =
      isOwn ? c.m.version <= spirvVersion(4) : c.has(Capability::WorkgroupMemoryExplicitLayoutKHR);
  if ((data.traits & kHasLayout) != 0 && !allowsLayout) {
    reject("for Vulkan, a type in {} storage cannot have offsets or strides, as {} has{}",
           spec::nameOf(storage), c.name(data), c.cite("None-10684"));
  }
}

void checkData(const Context& c, const TypeFacts& data, StorageClass storage) {
  const bool isInterface = isAnyOf(storage, StorageClass::Input, StorageClass::Output);
  if ((data.traits & kHasBool) != 0 &&
      (isExplicitlyLaidOut(storage) ||
       (isInterface && !hasDecoration(c.m, c.current, Decoration::BuiltIn) &&
        !hasBuiltInMembers(c.m, withoutArrays(c.m, data.id))))) {
    reject("a bool has no size, so {} storage cannot hold {}; store an integer{}",
           spec::nameOf(storage), c.name(data), c.cite(isInterface ? "Input-07290" : nullptr));
  }
  if ((data.traits & kStorageOnly) != 0) checkNarrowData(c, data, storage);
  const bool isOwn = isAnyOf(storage, StorageClass::Function, StorageClass::Private);
  if ((data.traits & kLogicalPointer) != 0) {
    require(isOwn && c.has(Capability::VariablePointersStorageBuffer),
            "under logical addressing, only a Function or Private variable can hold a pointer, and "
            "only with the capability VariablePointers");
    if (data.isPointer()) checkLogicalPointer(c, c.m[c.current], data.id, false);
  }
  require(isOwn || c.m.opOf(withoutArrays(c.m, data.id)) != Op::TypeCooperativeMatrixKHR,
          "only a Function or Private variable can hold a cooperative matrix");
  if (c.isVulkan) checkVulkanData(c, data, storage);
}

// Finds the first part of a block that lacks an offset or a stride.
class DecorationFinder {
 public:
  explicit DecorationFinder(const Context& c) : c_(c), m_(c.m) {}

  // Whether spirv-val too looks for what was found lacking. It sees no matrix beyond an array, and
  // the strides of arrays there, and of those without a length, only for Vulkan.
  bool isEnforced() const { return isEnforced_; }

  void check(Id type, bool isInArray = false) {
    if (!isAggregate(m_, type) || sound_.contains(type)) return;
    if (isArray(m_, type)) {
      isEnforced_ = c_.isVulkan || (!isInArray && m_.opOf(type) == Op::TypeArray);
      if (!hasDecoration(m_, type, Decoration::ArrayStride) &&
          !hasDecoration(m_, type, Decoration::ArrayStrideIdEXT)) {
        reject("{} is in a block, so it needs a stride", c_.name(type));
      }
      check(partType(m_, type), true);
    } else {
      checkMembers(type, isInArray);
    }
    sound_[type] = true;
  }

 private:
  void checkMembers(Id type, bool isInArray) {
    const auto offsets = memberDecorations(m_, type, Decoration::Offset);
    for (uint32_t index = 0; index < offsets.size(); ++index) {
      isEnforced_ = true;
      if (offsets[index] == nullptr && !m_.mayHave(Op::MemberDecorateIdEXT)) {
        reject("{} is in a block, so its member {} needs an offset", c_.name(type), index);
      }
      check(partType(m_, type, index), isInArray);
    }
    isEnforced_ = !isInArray;
    if ((c_.facts(type).traits & kHasMatrix) != 0) checkMatrices(type);
  }

  void checkMatrices(Id type) const {
    const auto strides = memberDecorations(m_, type, Decoration::MatrixStride);
    const auto byRows = memberDecorations(m_, type, Decoration::RowMajor);
    const auto byColumns = memberDecorations(m_, type, Decoration::ColMajor);
    for (uint32_t index = 0; index < strides.size(); ++index) {
      if (m_.opOf(withoutArrays(m_, partType(m_, type, index))) != Op::TypeMatrix) continue;
      if (strides[index] == nullptr || (byRows[index] == nullptr && byColumns[index] == nullptr)) {
        reject("member {} of {} needs a MatrixStride, and RowMajor or ColMajor", index,
               c_.name(type));
      }
    }
  }

  const Context& c_;
  const Module& m_;
  IdHashMap<bool> sound_;
  bool isEnforced_ = true;
};

}  // namespace

void checkVariable(Context& c, const Inst& inst) {
  countVariable(c);
  const StorageClass storage = view::Variable{inst}.storage;
  const bool isUntyped = inst.op == Op::UntypedVariableKHR;
  require(isUntyped == isUntypedPointer(c.m, inst.type),
          "only an untyped variable has an untyped pointer");
  if (storage != storageOf(c.m, inst.type)) {
    reject("the storage class is {}, but the result is {}", spec::nameOf(storage),
           c.name(inst.type));
  }
  if (isAnyOf(storage, StorageClass::Generic, StorageClass::PhysicalStorageBuffer)) {
    reject("a variable cannot be in {} storage", spec::nameOf(storage));
  }
  require((storage == StorageClass::Function) == (c.function != nullptr),
          "a variable has Function storage if and only if it is inside a function");
  if (c.isVulkan) checkDescriptor(c, storage);
  const Id data = dataTypeOf(c.m, c.current);
  if (!data) {
    require(
        !isAnyOf(storage, StorageClass::Function, StorageClass::Private, StorageClass::Workgroup),
        "the variable needs a data type");
    return;
  }
  const TypeFacts& facts = c.needType(data, "the data type");
  if (const Id initializer = initializerOf(c.m, c.current)) {
    checkInitializer(c, initializer, data, storage);
    require(inst.annotations == Id{} || linkageOf(c.m, c.current) != LinkageType::Import,
            "an imported variable cannot have an initializer");
  }
  checkData(c, facts, storage);
}

void checkBlockLayouts(Context& c) {
  if (!c.isShader) return;
  DecorationFinder finder(c);
  BlockLayouts layouts(c.m, c.target.apiVersion != 10);
  // The rules are Vulkan's, so without that target they are advice.
  const Severity severity = c.isVulkan ? Severity::Error : Severity::Warning;
  IdHashMap<bool> soundPointers;  // Many variables have one type.
  for (const Id id : c.globals.insts) {
    const Inst& inst = c.m[id];
    if (inst.op == Op::Variable ? soundPointers.contains(inst.type)
                                : !isAnyOf(inst.op, Op::TypePointer, Op::UntypedVariableKHR)) {
      continue;
    }
    const Id block = laidOutTypeOf(c.m, id);
    if (!block || (c[id].role == Role::Type && !c.usedAddressTypes.contains(id))) continue;
    try {
      finder.check(block);
    } catch (const Failure& failure) {
      const bool isPlainBlock =
          c[id].role == Role::Value && (view::Variable{inst}.storage == StorageClass::Uniform ||
                                        hasDecoration(c.m, block, Decoration::Block));
      const bool isError = finder.isEnforced() && (isPlainBlock || c.isVulkan);
      c.isWellTyped &= finder.isEnforced();
      c.report(isError ? Severity::Error : Severity::Warning, id, failure.message);
      continue;
    }
    const BlockVerdict verdict = layouts.judge(id);
    if (!verdict.fault) {
      if (inst.op == Op::Variable) soundPointers[inst.type] = true;
    } else if (verdict.feature.empty()) {
      c.report(severity, id, *verdict.fault);
    } else if (c.isVulkan) {
      c.report(
          Severity::Warning, id,
          fmt::format("{}; that needs the device feature {}", *verdict.fault, verdict.feature));
    }
  }
}

}  // namespace spirula::verifier
