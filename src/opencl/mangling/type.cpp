#include "opencl/mangling/type.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "opencl/mangling/prefix.h"

namespace spirula::opencl {
namespace {

using enum Primitive;

constexpr PrimitiveInfo since20(Primitive primitive, std::string_view name, std::string_view code,
                                Op handle = Op::Nop) {
  return {primitive, name, code, Number::None, 0, handle, SpirVersion::V20};
}

// Clang mangles these under their own names, after "ocl_".
constexpr PrimitiveInfo avc(Primitive primitive, std::string_view code, Op handle) {
  return {primitive, code.substr(std::string_view("ocl_").size()), code, Number::None, 0, handle};
}

constexpr auto kPrimitives = std::to_array<PrimitiveInfo>({
    {Void, "void", "v"},
    {Bool, "bool", "b", Number::Unsigned, 1},
    {Char, "char", "c", Number::Signed, 8},
    {UChar, "uchar", "h", Number::Unsigned, 8},
    {Short, "short", "s", Number::Signed, 16},
    {UShort, "ushort", "t", Number::Unsigned, 16},
    {Int, "int", "i", Number::Signed, 32},
    {UInt, "uint", "j", Number::Unsigned, 32},
    {Long, "long", "l", Number::Signed, 64},
    {ULong, "ulong", "m", Number::Unsigned, 64},
    {Half, "half", "Dh", Number::Float, 16},
    {Float, "float", "f", Number::Float, 32},
    {Double, "double", "d", Number::Float, 64},
    {SignedChar, "signed char", "a", Number::Signed, 8},
    {LongLong, "long long", "x", Number::Signed, 64},
    {ULongLong, "unsigned long long", "y", Number::Unsigned, 64},
    {Int128, "__int128", "n", Number::Signed, 128},
    {UInt128, "unsigned __int128", "o", Number::Unsigned, 128},
    {Float16, "_Float16", "DF16_", Number::Float, 16},
    {BFloat16, "__bf16", "DF16b", Number::Float, 16},
    {VarArgs, "...", "z"},
    {Sampler, "sampler_t", "ocl_sampler", Number::None, 0, Op::TypeSampler},
    {Event, "event_t", "ocl_event", Number::None, 0, Op::TypeEvent},
    since20(ClkEvent, "clk_event_t", "ocl_clkevent", Op::TypeDeviceEvent),
    since20(Queue, "queue_t", "ocl_queue", Op::TypeQueue),
    since20(NdRange, "ndrange_t", "ndrange_t"),
    since20(ReserveId, "reserve_id_t", "ocl_reserveid", Op::TypeReserveId),
    since20(EnqueueFlags, "kernel_enqueue_flags_t", "i"),
    since20(ProfilingInfo, "clk_profiling_info", "i"),
    since20(MemoryOrder, "memory_order", "memory_order"),
    since20(MemoryScope, "memory_scope", "memory_scope"),
    avc(AvcMcePayload, "ocl_intel_sub_group_avc_mce_payload_t", Op::TypeAvcMcePayloadINTEL),
    avc(AvcImePayload, "ocl_intel_sub_group_avc_ime_payload_t", Op::TypeAvcImePayloadINTEL),
    avc(AvcRefPayload, "ocl_intel_sub_group_avc_ref_payload_t", Op::TypeAvcRefPayloadINTEL),
    avc(AvcSicPayload, "ocl_intel_sub_group_avc_sic_payload_t", Op::TypeAvcSicPayloadINTEL),
    avc(AvcMceResult, "ocl_intel_sub_group_avc_mce_result_t", Op::TypeAvcMceResultINTEL),
    avc(AvcImeResult, "ocl_intel_sub_group_avc_ime_result_t", Op::TypeAvcImeResultINTEL),
    avc(AvcRefResult, "ocl_intel_sub_group_avc_ref_result_t", Op::TypeAvcRefResultINTEL),
    avc(AvcSicResult, "ocl_intel_sub_group_avc_sic_result_t", Op::TypeAvcSicResultINTEL),
    avc(AvcImeSingleStreamout, "ocl_intel_sub_group_avc_ime_result_single_reference_streamout_t",
        Op::TypeAvcImeResultSingleReferenceStreamoutINTEL),
    avc(AvcImeDualStreamout, "ocl_intel_sub_group_avc_ime_result_dual_reference_streamout_t",
        Op::TypeAvcImeResultDualReferenceStreamoutINTEL),
    avc(AvcImeSingleStreamin, "ocl_intel_sub_group_avc_ime_single_reference_streamin_t",
        Op::TypeAvcImeSingleReferenceStreaminINTEL),
    avc(AvcImeDualStreamin, "ocl_intel_sub_group_avc_ime_dual_reference_streamin_t",
        Op::TypeAvcImeDualReferenceStreaminINTEL),
});
static_assert(kPrimitives.size() == static_cast<size_t>(AvcImeDualStreamin) + 1);

// In the order of `AccessQualifier`.
constexpr std::array<std::string_view, 3> kAccessTags{"_ro", "_wo", "_rw"};
constexpr std::array<std::string_view, 3> kAccessNames{"read_only", "write_only", "read_write"};

// The scalars that have vector types with names of their own.
bool namesVectors(Primitive primitive) { return primitive >= Char && primitive <= Double; }

bool namesAtomic(Primitive primitive) { return primitive >= Int && primitive <= Double; }

constexpr std::array<std::pair<std::string_view, uint32_t>, 5> kLengths{
    {{"2", 2}, {"3", 3}, {"4", 4}, {"8", 8}, {"16", 16}}};

std::string spell(const Vector& vector) {
  const std::string_view element = infoOf(vector.element).name;
  const bool hasName = std::any_of(kLengths.begin(), kLengths.end(), [&](const auto& known) {
    return known.second == vector.length;
  });
  if (hasName && namesVectors(vector.element)) return fmt::format("{}{}", element, vector.length);
  return fmt::format("{} __attribute__((ext_vector_type({})))", element, vector.length);
}

std::string spell(const Pointer& pointer) {
  const Qualifiers& qualifiers = pointer.qualifiers;
  std::string words;
  if (qualifiers.space != AddressSpace::Private) {
    words = fmt::format("__{} ", nameOf(qualifiers.space));
  }
  if (qualifiers.isConst) words += "const ";
  if (qualifiers.isVolatile) words += "volatile ";
  if (qualifiers.isRestrict) words += "restrict ";
  const char sigil = pointer.isReference ? '&' : '*';
  if (words.empty() || !pointer.pointee.as<Pointer>()) {
    return words + toString(pointer.pointee) + sigil;
  }
  words.back() = sigil;
  return toString(pointer.pointee) + " " + words;
}

std::string spell(const Atomic& atomic) {
  const Primitive* value = atomic.value.as<Primitive>();
  if (value && namesAtomic(*value)) return "atomic_" + toString(atomic.value);
  return "_Atomic(" + toString(atomic.value) + ")";
}

std::optional<Type> firstSince20(std::span<const Type> types);

std::optional<Type> firstSince20(const Type& type) {
  const auto itselfIf = [&](bool isNew) { return isNew ? std::optional(type) : std::nullopt; };
  return type.visit(Overloaded{
      [&](Primitive primitive) { return itselfIf(infoOf(primitive).since == SpirVersion::V20); },
      [&](const Image& image) { return itselfIf(image.access == AccessQualifier::ReadWrite); },
      [&](const Pipe&) { return itselfIf(true); }, [&](const Atomic&) { return itselfIf(true); },
      [&](const Block&) { return itselfIf(true); },
      [&](const Pointer& pointer) {
        const std::optional<Type> inner = firstSince20(pointer.pointee);
        return inner ? inner : itselfIf(pointer.qualifiers.space == AddressSpace::Generic);
      },
      [&](const auto&) { return itselfIf(false); }});
}

std::optional<Type> firstSince20(std::span<const Type> types) {
  for (const Type& type : types) {
    if (std::optional<Type> found = firstSince20(type)) return found;
  }
  return std::nullopt;
}

}  // namespace

std::span<const PrimitiveInfo> allPrimitives() { return kPrimitives; }

const PrimitiveInfo& infoOf(Primitive primitive) {
  return kPrimitives[static_cast<size_t>(primitive)];
}

std::string_view nameOf(AddressSpace space) {
  constexpr std::array<std::string_view, 7> kNames{
      "private", "global", "constant", "local", "generic", "global_device", "global_host"};
  return kNames[static_cast<size_t>(space)];
}

Type::Type(Primitive primitive) : node_(std::make_shared<Node>(primitive)) {}
Type::Type(Vector vector) : node_(std::make_shared<Node>(vector)) {}
Type::Type(BitInt integer) : node_(std::make_shared<Node>(integer)) {}
Type::Type(Image image) : node_(std::make_shared<Node>(image)) {}
Type::Type(Pipe pipe) : node_(std::make_shared<Node>(std::move(pipe))) {}
Type::Type(Pointer pointer) : node_(std::make_shared<Node>(std::move(pointer))) {}
Type::Type(Atomic atomic) : node_(std::make_shared<Node>(std::move(atomic))) {}
Type::Type(Block block) : node_(std::make_shared<Node>(std::move(block))) {}
Type::Type(UserType user) : node_(std::make_shared<Node>(std::move(user))) {}

bool Type::operator==(const Type& other) const {
  return node_ == other.node_ || *node_ == *other.node_;
}

std::string toString(const Type& type) {
  const auto accessName = [](AccessQualifier access) {
    return kAccessNames[static_cast<size_t>(access)];
  };
  return type.visit(Overloaded{
      [](Primitive primitive) { return std::string(infoOf(primitive).name); },
      [](const BitInt& integer) {
        return fmt::format("{}_BitInt({})", integer.isSigned ? "" : "unsigned ", integer.width);
      },
      [&](const Image& image) {
        return fmt::format("{} {}_t", accessName(image.access), stemOf(image));
      },
      [&](const Pipe& pipe) {
        return fmt::format("{} pipe {}", accessName(pipe.access), toString(pipe.element));
      },
      [](const Block& block) {
        return fmt::format("{} (^)({})", toString(block.result),
                           block.parameters.empty() ? "void" : toString(block.parameters));
      },
      [](const UserType& user) {
        return findBuiltinType(user.name) ? "struct " + user.name : user.name;
      },
      [](const auto& other) { return spell(other); }});
}

std::string toString(std::span<const Type> types) {
  std::string text;
  for (const Type& type : types) {
    if (!text.empty()) text += ", ";
    text += toString(type);
  }
  return text;
}

std::string toString(const Signature& signature) {
  std::string text = signature.result ? toString(*signature.result) + " " : "";
  text += signature.name;
  if (!signature.templateArguments.empty()) {
    text += "<" + toString(signature.templateArguments) + ">";
  }
  return text + "(" + toString(signature.parameters) + ")";
}

Number numberIn(const Type& type) {
  return type.visit(Overloaded{
      [](Primitive primitive) { return infoOf(primitive).number; },
      [](const Vector& vector) { return infoOf(vector.element).number; },
      [](const BitInt& integer) { return integer.isSigned ? Number::Signed : Number::Unsigned; },
      [](const Pointer& pointer) { return numberIn(pointer.pointee); },
      [](const Atomic& atomic) { return numberIn(atomic.value); },
      [](const auto&) { return Number::None; }});
}

std::string stemOf(const Image& image) {
  return fmt::format("image{}d{}{}{}{}", image.rank(), image.dim == Dim::Buffer ? "_buffer" : "",
                     image.isArray ? "_array" : "", image.isMultisampled ? "_msaa" : "",
                     image.isDepth ? "_depth" : "");
}

std::optional<Image> findImage(std::string_view stem) {
  Image image;
  if (consumePrefix(stem, "image1d_buffer")) {
    image.dim = Dim::Buffer;
  } else if (consumePrefix(stem, "image1d")) {
    image.dim = Dim::Dim1D;
    image.isArray = consumePrefix(stem, "_array");
  } else if (consumePrefix(stem, "image2d")) {
    image.isArray = consumePrefix(stem, "_array");
    image.isMultisampled = consumePrefix(stem, "_msaa");
    image.isDepth = consumePrefix(stem, "_depth");
  } else if (consumePrefix(stem, "image3d")) {
    image.dim = Dim::Dim3D;
  } else {
    return std::nullopt;
  }
  return stem.empty() ? std::optional(image) : std::nullopt;
}

std::string taggedStemOf(const Image& image) {
  return stemOf(image).append(kAccessTags[static_cast<size_t>(image.access)]);
}

std::optional<Image> findTaggedImage(std::string_view stem) {
  for (size_t access = 0; access < kAccessTags.size(); ++access) {
    if (!stem.ends_with(kAccessTags[access])) continue;
    stem.remove_suffix(kAccessTags[access].size());
    std::optional<Image> image = findImage(stem);
    if (image) image->access = static_cast<AccessQualifier>(access);
    return image;
  }
  return std::nullopt;
}

std::optional<Type> findBuiltinType(std::string_view name) {
  if (name == "atomic_flag") return Atomic{Int};
  if (name == "cl_mem_fence_flags") return UInt;
  if (name.ends_with("_t")) {
    if (const auto image = findImage(name.substr(0, name.size() - 2))) return *image;
  }
  const bool isAtomic = consumePrefix(name, "atomic_");
  for (const PrimitiveInfo& info : kPrimitives) {
    std::string_view rest = name;
    if (!consumePrefix(rest, info.name)) continue;
    if (isAtomic) {
      if (rest.empty() && namesAtomic(info.primitive)) return Atomic{info.primitive};
      continue;
    }
    if (rest.empty()) return info.primitive;
    for (const auto& [suffix, length] : kLengths) {
      if (rest == suffix && namesVectors(info.primitive)) return Vector{info.primitive, length};
    }
  }
  return std::nullopt;
}

std::optional<Type> findUnavailable(const Signature& signature, SpirVersion version) {
  return version == SpirVersion::V12 ? firstSince20(signature.parameters) : std::nullopt;
}

}  // namespace spirula::opencl
