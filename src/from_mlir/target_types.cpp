// What `spirula type` shows: an MLIR type as it is once the legaliser has run.
#include <bit>

#include "from_mlir/from_mlir.h"
#include "from_mlir/input/document.h"
#include "from_mlir/small_floats.h"
#include "from_mlir/spirv_text.h"
#include "from_mlir/type_converter.h"
#include "passes/legalize/common/inst_lowering.h"
#include "passes/legalize/memory/storage.h"
#include "target/requirements.h"
#include "text/fragments.h"

namespace spirula {
namespace from_mlir {
namespace {

// Messages point at the start of the type.
constexpr Loc kStart{1};

class TargetTypes {
 public:
  TargetTypes(ConvertedType& result, const Target& target, TypeConverter& converter)
      : result_(result), m_(result.module), target_(target), converter_(converter) {}

  void convert(const TypeInfo& type) {
    if (type.kind == TypeKind::Function) fail(kStart, "a function is no value in SPIR-V");
    if (const SmallFloat* format = (type.isBuffer() ? *type.contents : type).scalar->smallFloat) {
      result_.notes.push_back(fmt::format("{} is kept as its bits", format->name));
    }
    if (type.kind == TypeKind::MemRef) return convertMemRef(type);
    result_.type = result_.data = type.kind == TypeKind::Tensor ? tensor(type) : value(type.value);
    if (type.kind == TypeKind::Matrix) result_.data = {};
  }

 private:
  bool hasInt(uint32_t width) const {
    return width <= 64 && std::has_single_bit(width) && width >= 8 &&
           legalize::canStoreInt(target_, StorageClass::Function, width / 8);
  }

  void requireDoubles(Id type) const {
    if (isFloat(m_, type) && bitWidth(m_, type) == 64 && !target_.allows(Capability::Float64)) {
      fail(kStart, "f64 needs the capability Float64, {}; or use f32",
           whyMissing(target_, Capability::Float64));
    }
  }

  // What arithmetic on this scalar is done in: a scalar, or several limbs.
  Units computed(Id scalar) {
    requireDoubles(scalar);
    const uint32_t width = bitWidth(m_, scalar);
    if (isBool(m_, scalar) || hasInt(isInt(m_, scalar) ? width : 0)) return {scalar, 1};
    if (isFloat(m_, scalar)) {
      const bool isNative =
          width != 16 || (!isBFloat16(m_, scalar) && target_.allows(Capability::Float16));
      return {isNative ? scalar : floatType(m_, 32), 1};
    }
    for (const uint32_t size : {8U, 16U, 32U}) {
      if (width <= size && (size == 32 || (!target_.isShader && hasInt(size))))
        return {intType(m_, size), 1};
    }
    const uint32_t limb = hasInt(64) ? 64 : 32;
    return {intType(m_, limb), ceilDiv(width, limb)};
  }

  Id value(Id type) {
    const Id scalar = scalarOf(m_, type);
    if (bitWidth(m_, scalar) == 0) return type;
    const Units limbs = computed(scalar);
    if (limbs.type != scalar) {
      result_.notes.push_back(fmt::format("{} is emulated with {}", describeType(m_, scalar),
                                          describeType(m_, limbs.type)));
    }
    return sequence(limbs.type, laneCount(m_, type) * limbs.length);
  }

  // One vector if the target has it, or else the longest pieces that it has.
  Id sequence(Id scalar, uint64_t count) {
    std::vector<Id> pieces;
    for (const uint32_t length : {16U, 8U, 4U, 3U, 2U, 1U}) {
      if (length != 1 && !legalize::hasVectorLength(target_, length)) continue;
      pieces.insert(pieces.end(), count / length, flatType(m_, scalar, length));
      count %= length;
    }
    if (pieces.size() == 1) return pieces[0];
    result_.notes.push_back(fmt::format("it is split into {} values", pieces.size()));
    return pieces.front() == pieces.back() ? arrayType(m_, pieces[0], pieces.size())
                                           : structType(m_, pieces);
  }

  Id tensor(const TypeInfo& type) {
    const std::optional<uint64_t> count = staticSpan(type);
    if (count.value_or(0) == 0)
      fail(kStart, "only a tensor of a fixed size other than zero can be a constant");
    return arrayType(m_, value(type.contents->value), *count);
  }

  // Memory has the element's own type if it can; else integers with the same bytes.
  Units stored(const TypeInfo& element, uint64_t count, StorageClass storage) {
    Units units = unitsFor(m_, element, count);
    const Id scalar = scalarOf(m_, units.type);
    requireDoubles(scalar);
    const uint32_t lanes = laneCount(m_, units.type), bytes = bitWidth(m_, scalar) / 8;
    if (!legalize::canStoreScalar(m_, target_, storage, scalar)) {
      const uint32_t unit =
          legalize::canStoreInt(target_, storage, bytes) ? bytes : legalize::kWordBytes;
      result_.notes.push_back(fmt::format("{} is kept in i{} elements, with the same bytes",
                                          describeType(m_, scalar), 8 * unit));
      return {intType(m_, 8 * unit), ceilDiv(units.length * lanes * bytes, unit)};
    }
    if (lanes != 1 && !legalize::hasVectorLength(target_, lanes)) {
      units = {vectorType(m_, scalar, 4), units.length * lanes / 4};
    }
    return units;
  }

  StorageClass storageFor(const TypeInfo& type) const {
    const StorageClass storage = converter_.storageOf(type, StorageClass::CrossWorkgroup, kStart);
    if (!target_.isShader)
      return storage == StorageClass::Private ? StorageClass::Function : storage;
    const bool isBuffer =
        storage == StorageClass::CrossWorkgroup || storage == StorageClass::UniformConstant;
    return isBuffer ? StorageClass::StorageBuffer : storage;
  }

  void convertMemRef(const TypeInfo& type) {
    const StorageClass storage = storageFor(type);
    const std::optional<uint64_t> count = staticSpan(type);
    const Units units = stored(*type.contents, count.value_or(1), storage);
    if (!target_.isShader) {
      result_.data = count ? arrayType(m_, units.type, units.length) : units.type;
    } else {
      const bool isLaidOut = storage == StorageClass::StorageBuffer ||
                             storage == StorageClass::Uniform ||
                             storage == StorageClass::PushConstant;
      const auto stride = static_cast<uint32_t>(isLaidOut ? Layout(m_).sizeOf(units.type) : 0);
      const Id array = count ? arrayType(m_, units.type, units.length, stride)
                             : runtimeArrayType(m_, units.type, stride);
      result_.data = isLaidOut
                         ? structType(m_, {array}, {0U},
                                      prependAnnotation(m_, {}, Op::Decorate, {Decoration::Block}))
                         : structType(m_, {array});
      if (storage == StorageClass::Uniform && stride % 16 != 0) {
        result_.notes.emplace_back(
            "this stride needs the device feature uniformBufferStandardLayout");
      }
    }
    result_.type = pointerType(m_, result_.data, storage);
  }

  ConvertedType& result_;
  Module& m_;
  const Target& target_;
  TypeConverter& converter_;
};

}  // namespace
}  // namespace from_mlir

ConvertedType convertMlirType(const Source& text, const Target& target, Diagnostics& diagnostics) {
  using namespace from_mlir;
  const Outline parts = outline(text.bytes);
  Document document(diagnostics);
  const Type parsed = document.parseType(text);
  ConvertedType result;
  result.rules = target.isShader ? LayoutRules::Std430 : LayoutRules::OpenClC;
  result.module.addressingModel =
      target.isShader ? AddressingModel::Logical : AddressingModel::Physical64;
  if (parsed.facts().kind == TypeKind::Spirv) {
    result.type = text::parseType(result.module, std::string(text.bytes));
    const Id pointee = pointeeOf(result.module, result.type);
    result.data = pointee ? pointee : result.type;
    return result;
  }
  SpirvText spirv(parts);
  TypeConverter converter(result.module, target, spirv);
  TargetTypes(result, target, converter).convert(converter.convert(parsed, kStart));
  return result;
}

}  // namespace spirula
