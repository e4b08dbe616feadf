// Loads, stores, copies and addresses.
#include <bit>

#include "verify/checks.h"
#include "verify/signature.h"

namespace spirula::verifier {
namespace {

enum class Direction : uint8_t { Read, Write, Both };

// Checks the first set of memory operands, for an access through a pointer of this type. Returns
// the operands after it.
Operands checkAccess(Context& c, Operands operands, Direction direction, Id pointer) {
  size_t index = 0;
  const StorageClass storage = storageOf(c.m, pointer);
  const bool isAddress = storage == StorageClass::PhysicalStorageBuffer;
  const auto mask = operands.empty() ? MemoryAccess::None : MemoryAccess{operands[index++].word};
  if (hasBits(mask, MemoryAccess::Aligned)) {
    const uint32_t alignment = operands[index++].word;
    require(std::has_single_bit(alignment), "the alignment must be a power of two");
    c.requireForVulkan(!isAddress || alignment >= c.facts(pointeeOf(c.m, pointer)).widestScalar,
                       "PhysicalStorageBuffer64-06314",
                       "for Vulkan, a device address must be aligned to its widest scalar");
  } else {
    c.require(!isAddress, "PhysicalStorageBuffer64-04708",
              "an access through a device address must give its alignment");
  }
  const bool isShared = hasBits(mask, MemoryAccess::NonPrivatePointer);
  for (const auto& [bit, wrong] : {std::pair(MemoryAccess::MakePointerAvailable, Direction::Read),
                                   std::pair(MemoryAccess::MakePointerVisible, Direction::Write)}) {
    if (!hasBits(mask, bit)) continue;
    if (direction == wrong || !isShared) {
      reject("{} goes with NonPrivatePointer, on a {}", spec::nameOf(bit),
             wrong == Direction::Read ? "write" : "read");
    }
    c.setsPrecedent = false;
    checkMemoryScope(c, operands[index++].id());
  }
  if (isShared &&
      isAnyOf(storage, StorageClass::Function, StorageClass::Private, StorageClass::Input,
              StorageClass::Output, StorageClass::PushConstant, StorageClass::UniformConstant)) {
    reject("{} storage cannot be NonPrivatePointer", spec::nameOf(storage));
  }
  return operands.subspan(index + (hasBits(mask, MemoryAccess::AliasScopeINTELMask) ? 1 : 0) +
                          (hasBits(mask, MemoryAccess::NoAliasINTELMask) ? 1 : 0));
}

void checkWritable(Context& c, Id pointer) {
  const StorageClass storage = storageOf(c.m, c.m.typeOf(pointer));
  if (isAnyOf(storage, StorageClass::UniformConstant, StorageClass::Input,
              StorageClass::PushConstant, StorageClass::ShaderRecordBufferKHR)) {
    reject("{} storage is read-only", spec::nameOf(storage));
  }
  if (storage == StorageClass::HitAttributeKHR) c.note(Restricted::HitAttributeStore);
  if (!c.isVulkan || storage != StorageClass::Uniform) return;
  c.setsPrecedent = false;
  // A uniform buffer has no deeper paths than its type, but for copies and empty chains.
  constexpr unsigned kMostSteps = 1024;
  for (unsigned step = 0; step < kMostSteps; ++step) {
    if (!isAnyOf(c.m.opOf(pointer), Op::AccessChain, Op::InBoundsAccessChain, Op::CopyObject))
      break;
    pointer = view::Access{c.m[pointer]}.pointer;
  }
  c.require(
      c.m.opOf(pointer) != Op::Variable ||
          !hasDecoration(c.m, withoutArrays(c.m, dataTypeOf(c.m, pointer)), Decoration::Block),
      "Uniform-06925", "a uniform buffer is read-only");
}

Id stepInto(Context& c, Id type, Id index) {
  c.needInt(index, "an index");
  const TypeFacts& facts = c.facts(type);
  if (facts.shape == kOpenShape) return facts.scalar;
  if (facts.op == Op::TypeStruct) {
    if (c[index].sort == c.typeOf(index).sortOfValues) c.setsPrecedent = false;
    const std::optional<uint64_t> member = constantBits(c.m, index);
    if (!member) reject("an index into {} must be a constant", c.name(type));
    const Id part = partType(c.m, type, *member);
    if (!part) reject("{} has no member {}", c.name(type), *member);
    return part;
  }

  const Id part = partType(c.m, type);
  if (!part) reject("there are too many indices: {} has no parts", c.name(type));
  return part;
}

void checkElementStep(Context& c, Id base, Id element) {
  if (c.isShader) c.needInt(element, "the element");
  if (!c.typeOf(element).isScalar(kInts))
    c.preferWellTyped([&] { c.needInt(element, "the element"); });
  const StorageClass storage = storageOf(c.m, base);
  const bool isLaidOut =
      isExplicitlyLaidOut(storage) ||
      (storage == StorageClass::Workgroup && c.has(Capability::WorkgroupMemoryExplicitLayoutKHR));
  if (c.isShader && isLaidOut && !hasDecoration(c.m, base, Decoration::ArrayStride)) {
    reject("{} needs an ArrayStride to step over elements", c.name(base));
  }
}

bool allowsVariablePointer(const Context& c, StorageClass storage) {
  return storage == StorageClass::StorageBuffer
             ? c.has(Capability::VariablePointersStorageBuffer)
             : storage == StorageClass::Workgroup && c.has(Capability::VariablePointers);
}

}  // namespace

void checkLoadOrStore(Context& c, const Inst& inst) {
  const bool isLoad = inst.op == Op::Load;
  const Id address = view::Access{inst}.pointer;
  const Id pointer = c.m.typeOf(address);
  const TypeFacts& value = isLoad ? c.facts(inst.type) : c.typeOf(view::Store{inst}.value);
  if (const Id pointee = pointeeOf(c.m, pointer)) {
    c.needSameType(value.id, pointee, isLoad ? "the result" : "the stored value");
  }
  if (value.shape == kOtherShape) {
    if (value.op == Op::TypeVoid || (value.traits & kHasRuntimeArray) != 0) {
      reject("{} has no size, so it cannot be moved as a whole", c.name(value));
    }
    require((value.traits & kStorageOnly) == 0 || value.op == Op::TypeMatrix,
            "without Int8, Int16 or Float16, such narrow data moves only as scalars and vectors");
    c.requireForVulkan(isLoad || (value.traits & kHasHandle) == 0, "OpTypeImage-06924",
                       "for Vulkan, images and samplers cannot be stored");
  }
  if (!isLoad) {
    checkWritable(c, address);
  } else if (storageOf(c.m, pointer) == StorageClass::Output && c.isVulkan) {
    c.note(Restricted::OutputLoad);
  }
  if (!isLoad && value.isPointer() && (value.traits & kLogicalPointer) != 0) {
    checkLogicalPointer(c, inst, value.id, true);
  }
  const Operands access = isLoad ? view::Load{inst}.access : view::Store{inst}.access;
  if (!access.empty() || storageOf(c.m, pointer) == StorageClass::PhysicalStorageBuffer) {
    checkAccess(c, access, isLoad ? Direction::Read : Direction::Write, pointer);
  }
}

void checkCopyMemory(Context& c, const Inst& inst) {
  const view::MemoryCopy copy{inst};
  const Id to = c.m.typeOf(copy.target);
  const Id from = c.m.typeOf(copy.source);
  if (const Id size = copy.size) {
    c.needInt(size, "the size");
    require(constantBits(c.m, size) != 0U, "a constant size cannot be zero");
    require(!c.typeOf(size).isSigned || constantSigned(c.m, size).value_or(0) >= 0,
            "a constant size cannot be negative");
  } else {
    const Id source = pointeeOf(c.m, from);
    const Id target = pointeeOf(c.m, to);
    require(source || target, "one of the pointers must have a pointee type");
    if (source && target) c.needSameType(source, target, "the source's pointee");
    require(c.facts(source).op != Op::TypeVoid, "void cannot be copied");
    require((c.facts(target).traits & kStorageOnly) == 0,
            "without Int8, Int16 or Float16, such narrow data cannot be copied");
  }
  const Operands second = checkAccess(c, copy.access, Direction::Both, to);
  if (second.empty()) {
    checkAccess(c, copy.access, Direction::Both, from);
    return;
  }
  require(c.m.version >= spirvVersion(4), "a second set of memory operands needs SPIR-V 1.4");
  checkAccess(c, copy.access, Direction::Write, to);
  checkAccess(c, second, Direction::Read, from);
}

void checkAccessChain(Context& c, const Inst& inst) {
  constexpr uint32_t kMaxIndices = 255;
  const view::AnyAccessChain chain{inst};
  require(chain.isUntyped == isUntypedPointer(c.m, inst.type),
          "only an untyped access chain gives an untyped pointer");
  const Id base = c.needPointer(chain.base, "the base").id;
  Id type = chain.isUntyped ? c.needType(chain.baseType, "the base type").id : pointeeOf(c.m, base);
  require(static_cast<bool>(type), "the base must have a pointee type");
  if (storageOf(c.m, base) != storageOf(c.m, inst.type)) {
    reject("the base is in {} storage, but the result in {}", spec::nameOf(storageOf(c.m, base)),
           spec::nameOf(storageOf(c.m, inst.type)));
  }
  Operands indices = chain.indices;
  if (isAnyOf(inst.op, Op::PtrAccessChain, Op::InBoundsPtrAccessChain, Op::UntypedPtrAccessChainKHR,
              Op::UntypedInBoundsPtrAccessChainKHR)) {
    checkElementStep(c, base, indices.front().id());
    indices = indices.subspan(1);
  }
  require(indices.size() <= kMaxIndices, "it takes 255 indices at most");
  for (const Operand index : indices) type = stepInto(c, type, index.id());
  // Drivers take a constant address with any pointee, and LLVM's back end emits such.
  if (chain.isUntyped || c.m.opOf(c.current) == Op::SpecConstantOp) return;
  c.needSameType(pointeeOf(c.m, inst.type), type, "the result's pointee");
}

void checkArrayLength(Context& c, const Inst& inst) {
  require(isAnyOf(c.facts(inst.type).width, 32U, 64U), "the result must have 32 or 64 bits");
  const ArrayLength length{inst};
  const Id pointer = c.needPointer(length.pointer, "the structure").id;
  require(!length.isUntyped || isUntypedPointer(c.m, pointer), "the pointer must be untyped");
  const Inst& block = c.m[length.isUntyped ? length.structType : pointeeOf(c.m, pointer)];
  const uint32_t member = length.member;
  require(block.op == Op::TypeStruct && block.size != 0 && member == block.size - 1 &&
              c.m.opOf(block.id(member)) == Op::TypeRuntimeArray,
          "it takes the last member of a struct, which must be an array without a length");
}

void checkPointerCompare(Context& c, const Inst& inst) {
  checkType(c, c.facts(inst.type), (inst.op == Op::PtrDiff ? kInt : kBool).scalar(), "the result");
  const view::Binary pointers{inst};
  const Id left = c.m.typeOf(pointers.left);
  const Id right = c.m.typeOf(pointers.right);
  require(storageOf(c.m, left) == storageOf(c.m, right), "the pointers differ in storage class");
  require(storageOf(c.m, left) != StorageClass::PhysicalStorageBuffer,
          "device addresses are compared as integers");
  if (inst.op == Op::PtrDiff || (pointeeOf(c.m, left) && pointeeOf(c.m, right))) {
    c.needSameType(right, left, "operand 2");
  }
}

void checkLifetime(Context& c, const Inst& inst) {
  require(storageOf(c.m, c.m.typeOf(view::Access{inst}.pointer)) == StorageClass::Function,
          "the pointer must be to Function storage");
}

void checkLogicalPointer(const Context& c, const Inst& inst, Id type, bool isResult) {
  switch (spec::of(inst.op).typing) {
  case Typing::Unchecked:
    // Unlike other vendors' instructions, these are made for kernels.
    require(!spec::nameOf(inst.op).ends_with("INTEL"), "it needs physical addressing");
    [[fallthrough]];
  case Typing::Copy:
  case Typing::Undefined:
  case Typing::ImageHandle:
    if (inst.op != Op::ConstantNull && inst.op != Op::Function) return;
    break;
  case Typing::CopyMemory:
  case Typing::ArrayLength:
  case Typing::Atomic:
  case Typing::Lifetime:
  case Typing::CooperativeMatrix:
  case Typing::LoadOrStore:
  case Typing::Call:
    if (!isResult) return;
    break;
  case Typing::Variable:
    if (isResult) return;
    break;
  case Typing::AccessChain:
    if (!isAnyOf(inst.op, Op::PtrAccessChain, Op::InBoundsPtrAccessChain)) return;
    break;
  case Typing::Extended:
    require(!isResult, "under logical addressing, it cannot give a pointer");
    return;
  case Typing::Select:
  case Typing::Phi:
  case Typing::Return:
  case Typing::PointerCompare: break;
  default: reject("under logical addressing, it cannot {} a pointer", isResult ? "give" : "take");
  }
  if (allowsVariablePointer(c, storageOf(c.m, type))) return;
  reject(
      "under logical addressing, it cannot {} {}: only pointers to StorageBuffer and Workgroup "
      "storage may vary, with the capability VariablePointers",
      isResult && inst.type ? "give" : "take", c.name(type));
}

}  // namespace spirula::verifier
