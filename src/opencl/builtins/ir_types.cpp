#include "opencl/builtins/ir_types.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "ir/constants.h"
#include "ir/views.h"
#include "opencl/builtins/table.h"
#include "opencl/mangling/mangling.h"

namespace spirula::opencl {
namespace {

// In the order of `AddressSpace`.
constexpr std::array kStorageClasses{StorageClass::Function,        StorageClass::CrossWorkgroup,
                                     StorageClass::UniformConstant, StorageClass::Workgroup,
                                     StorageClass::Generic,         StorageClass::DeviceOnlyALTERA,
                                     StorageClass::HostOnlyALTERA};

Id imageType(Module& m, const Image& image) {
  return m.intern(Op::TypeImage, {},
                  {voidType(m), image.dim, uint32_t{image.isDepth}, uint32_t{image.isArray},
                   uint32_t{image.isMultisampled}, 0U, ImageFormat::Unknown, image.access});
}

Id pipeType(Module& m, AccessQualifier access) { return m.intern(Op::TypePipe, {}, {access}); }

Id scalarType(Module& m, Primitive primitive) {
  const PrimitiveInfo& info = infoOf(primitive);
  if (primitive == Primitive::BFloat16) return bfloat16Type(m);
  if (info.number == Number::Float) return floatType(m, info.bits);
  return info.bits != 0 && info.bits <= 64 ? intType(m, std::max(info.bits, 8U)) : Id{};
}

// Khronos' validator rejects each module that declares one of these, so none is ever made.
bool isUnvalidatable(Op op) {
  return (op >= Op::TypeVmeImageINTEL && op <= Op::TypeAvcSicResultINTEL) ||
         op == Op::TypeBufferSurfaceINTEL;
}

// The operands of a type instruction: its types first, as LLVM orders them, and then its numbers.
// None if they do not fit the grammar.
Id makeHandle(Module& m, const spec::OpSpec& op, Ids types, ListRef<uint32_t> integers) {
  if (isUnvalidatable(op.op)) return {};
  if (op.op == Op::TypeSampledImage) {
    const Id image = makeHandle(m, spec::of(Op::TypeImage), types, integers);
    return image ? m.intern(op.op, {}, {image}) : Id{};
  }
  std::vector<Operand> operands(types.begin(), types.end());
  const bool takesType = !op.operands.empty() && op.operands[0].kind == OperandKind::IdRef;
  const size_t count = types.size() + integers.size();
  if (types.size() != (takesType ? 1 : 0) || count > op.operands.size()) return {};
  if (count < op.operands.size() && op.operands[count].quantifier == spec::Quantifier::One)
    return {};
  for (const uint32_t value : integers) {
    const OperandKind kind = op.operands[operands.size()].kind;
    const spec::KindClass kindClass = spec::of(kind).kindClass;
    if (kindClass == spec::KindClass::ValueEnum && !spec::findEnumerant(kind, value)) return {};
    operands.push_back(kindClass == spec::KindClass::Id ? Operand(u32Constant(m, value)) : value);
  }
  return m.intern(op.op, {}, operands);
}

const spec::OpSpec* findHandleOp(std::string_view name) {
  const spec::OpSpec* op = spec::findOp(fmt::format("Type{}", name));
  return op && isHandleOp(op->op) ? op : nullptr;
}

// From a name and its parameters, such as "Image" and "__void_1_0_0_0_0_0_0".
Id handleFromText(Module& m, std::string_view text) {
  const size_t nameSize = std::min(text.find_first_of("._"), text.size());
  const spec::OpSpec* op = findHandleOp(text.substr(0, nameSize));
  if (!op) return {};
  std::vector<Id> types;
  std::vector<uint32_t> integers;
  for (size_t at = nameSize; (at = text.find_first_not_of("._", at)) != std::string_view::npos;) {
    const std::string_view word = text.substr(at, text.find('_', at) - at);
    at += word.size();
    uint32_t value = 0;
    if (std::from_chars(word.data(), word.data() + word.size(), value).ec == std::errc()) {
      integers.push_back(value);
    } else if (const std::optional<Type> type = findBuiltinType(word)) {
      types.push_back(*type == Primitive::Void ? voidType(m) : plainTypeOf(m, *type));
      if (!types.back()) return {};
    } else {
      return {};
    }
  }
  return makeHandle(m, *op, types, integers);
}

// LLVM tells structs of one name apart by a suffix such as ".2".
std::string_view withoutSerialNumber(std::string_view name) {
  const size_t last = name.find_last_not_of("0123456789");
  return last != std::string_view::npos && name[last] == '.' ? name.substr(0, last) : name;
}

DeclaredType declaredTypeOf(Module& m, const Type& type) {
  if (const Id handle = handleTypeOf(m, type)) return {.handle = handle};
  const Pointer* pointer = type.as<Pointer>();
  return {.pointee = pointer ? plainTypeOf(m, pointer->pointee) : Id{}};
}

}  // namespace

AddressSpace addressSpaceOf(StorageClass storage) {
  const auto* found = std::find(kStorageClasses.begin(), kStorageClasses.end(), storage);
  return static_cast<AddressSpace>(
      found == kStorageClasses.end() ? 0 : found - kStorageClasses.begin());
}

bool isHandleOp(Op op) {
  switch (op) {
  case Op::TypeVoid:
  case Op::TypeBool:
  case Op::TypeInt:
  case Op::TypeFloat:
  case Op::TypeVector:
  case Op::TypeMatrix:
  case Op::TypeArray:
  case Op::TypeRuntimeArray:
  case Op::TypeStruct:
  case Op::TypeStructContinuedINTEL:
  case Op::TypeOpaque:
  case Op::TypePointer:
  case Op::TypeUntypedPointerKHR:
  case Op::TypeForwardPointer:
  case Op::TypeFunction: return false;
  default: return isTypeOp(op);
  }
}

Id handleTypeOf(Module& m, const Type& type) {
  return type.visit(
      Overloaded{[&](Primitive primitive) {
                   const Op op = infoOf(primitive).handle;
                   return op == Op::Nop || isUnvalidatable(op) ? Id{} : m.intern(op, {}, {});
                 },
                 [&](const Image& image) { return imageType(m, image); },
                 [&](const Pipe& pipe) { return pipeType(m, pipe.access); },
                 [&](const Pointer& pointer) {
                   constexpr std::string_view kPrefix = "__spirv_";
                   const UserType* user = pointer.pointee.as<UserType>();
                   if (!user || !user->name.starts_with(kPrefix)) return Id{};
                   return handleFromText(m, std::string_view(user->name).substr(kPrefix.size()));
                 },
                 [](const auto&) { return Id{}; }});
}

Id plainTypeOf(Module& m, const Type& type) {
  if (const Id handle = handleTypeOf(m, type)) return handle;
  return type.visit(Overloaded{[&](Primitive primitive) { return scalarType(m, primitive); },
                               [&](const Vector& vector) {
                                 const Id element = scalarType(m, vector.element);
                                 const uint32_t length = vector.length;
                                 const bool isPlain =
                                     (length >= 2 && length <= 4) || length == 8 || length == 16;
                                 return element && isPlain ? vectorType(m, element, length) : Id{};
                               },
                               [&](const Atomic& atomic) { return plainTypeOf(m, atomic.value); },
                               [](const auto&) { return Id{}; }});
}

Id samplerConstant(Module& m, uint64_t bits) {
  const uint32_t addressing = (bits & kSamplerAddressingMask) >> kSamplerAddressingShift;
  if (!spec::findEnumerant(OperandKind::SamplerAddressingMode, addressing)) return {};
  const SamplerFilterMode filter =
      (bits & kSamplerLinear) != 0 ? SamplerFilterMode::Linear : SamplerFilterMode::Nearest;
  return m.intern(Op::ConstantSampler, handleTypeOf(m, Primitive::Sampler),
                  {addressing, static_cast<uint32_t>(bits & kSamplerNormalized), filter});
}

Id ndRangeType(Module& m) {
  const Id sizes = arrayType(m, sizeType(m), 3);
  return structType(m, {intType(m, 32), sizes, sizes, sizes});
}

Image imageOf(const Module& m, Id type) {
  const view::ImageType image{m[type]};
  return {image.dim, image.isArrayed, image.isMultisampled, image.depth == 1,
          image.access.empty() ? AccessQualifier::ReadOnly
                               : static_cast<AccessQualifier>(image.access.front().word)};
}

Id targetExtensionType(Module& m, std::string_view name, Ids types, ListRef<uint32_t> integers,
                       Loc loc) {
  constexpr std::string_view kPrefix = "spirv.";
  std::string_view stem = name.starts_with(kPrefix) ? name.substr(kPrefix.size()) : "";
  // The sign of the texels, which a kernel's image type does not have.
  if (stem == "SignedImage") stem = "Image";
  const spec::OpSpec* op = findHandleOp(stem);
  if (!op) fail(loc, "the type target(\"{}\") is not one of SPIR-V's", name);
  if (isUnvalidatable(op->op)) {
    fail(loc, "the type target(\"{}\") is not supported: spirv-val accepts no module with Op{}",
         name, op->name);
  }
  const Id type = makeHandle(m, *op, types, integers);
  if (!type) fail(loc, "the parameters of target(\"{}\") are not those of Op{}", name, op->name);
  return type;
}

Id opaqueStructType(Module& m, std::string_view name) {
  constexpr std::string_view kSpirv = "spirv.", kOpenCl = "opencl.", kSuffix = "_t";
  name = withoutSerialNumber(name);
  if (name.starts_with(kSpirv)) return handleFromText(m, name.substr(kSpirv.size()));
  if (!name.starts_with(kOpenCl) || !name.ends_with(kSuffix)) return {};
  name.remove_prefix(kOpenCl.size());
  if (name == "pipe_t" || name == "pipe_ro_t") return pipeType(m, AccessQualifier::ReadOnly);
  if (name == "pipe_wo_t") return pipeType(m, AccessQualifier::WriteOnly);
  if (const auto image = findTaggedImage(name.substr(0, name.size() - kSuffix.size()))) {
    return imageType(m, *image);
  }
  const std::optional<Type> type = findBuiltinType(name);
  return type ? handleTypeOf(m, *type) : Id{};
}

DeclaredType declaredKernelArgument(Module& m, std::string_view baseType, std::string_view access,
                                    std::string_view qualifiers) {
  const AccessQualifier qualifier = access == "write_only"   ? AccessQualifier::WriteOnly
                                    : access == "read_write" ? AccessQualifier::ReadWrite
                                                             : AccessQualifier::ReadOnly;
  if (qualifiers.find("pipe") != std::string_view::npos) return {.handle = pipeType(m, qualifier)};
  const bool isPointer = baseType.ends_with('*');
  std::optional<Type> type = findBuiltinType(baseType.substr(0, baseType.size() - isPointer));
  if (type && isPointer) return {.pointee = plainTypeOf(m, *type)};
  if (!type) {
    try {
      type = parseType(baseType);
    } catch (const Failure&) {
      return {};  // The metadata is free text, such as a C++ class with template arguments.
    }
  }
  if (const Image* declared = type->as<Image>()) {
    Image image = *declared;
    image.access = qualifier;
    type = image;
  }
  return declaredTypeOf(m, *type);
}

}  // namespace spirula::opencl
