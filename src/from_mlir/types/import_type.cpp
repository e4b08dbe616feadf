// One MLIR type as a pre-legal one, for `spirula type`.
#include "from_mlir/from_mlir.h"
#include "from_mlir/input/document.h"
#include "from_mlir/input/spirv_text.h"
#include "from_mlir/types/small_floats.h"
#include "from_mlir/types/type_converter.h"
#include "text/fragments.h"

namespace spirula {
namespace from_mlir {
namespace {

// Messages point at the start of the type.
constexpr Loc kStart{1};

// A memref is an untyped pointer, and `data` is its PointeeHint.
void importType(ConvertedType& result, const TypeConverter& converter, const TypeInfo& type) {
  Module& m = result.module;
  if (type.kind == TypeKind::Function) fail(kStart, "a function is no value in SPIR-V");
  if (const SmallFloat* format = (type.isBuffer() ? *type.contents : type).scalar->smallFloat) {
    result.notes.push_back(fmt::format("{} is kept as its bits", format->name));
  }
  if (!type.isBuffer()) {
    result.type = type.value;
    return;
  }
  const std::optional<uint64_t> count = staticSpan(type);
  if (type.kind == TypeKind::Tensor) {
    if (count.value_or(0) == 0) {
      fail(kStart, "only a tensor of a fixed size other than zero can be a constant");
    }
    result.type = arrayType(m, type.contents->value, *count);
    return;
  }
  const Units units = unitsFor(m, *type.contents, count.value_or(1));
  result.type =
      untypedPointerType(m, converter.storageOf(type, StorageClass::CrossWorkgroup, kStart));
  result.data = count ? arrayType(m, units.type, units.length) : runtimeArrayType(m, units.type);
}

}  // namespace
}  // namespace from_mlir

ConvertedType importMlirType(const Source& text, uint32_t indexBits, Diagnostics& diagnostics) {
  using namespace from_mlir;
  const Outline parts = outline(text.bytes);
  Document document(diagnostics);
  const Type parsed = document.parseType(text);
  ConvertedType result;
  if (parsed.facts().kind == TypeKind::Spirv) {
    result.type = text::parseType(result.module, std::string(text.bytes));
    result.data = result.type;
    return result;
  }
  SpirvText spirv(parts);
  TypeConverter converter(result.module, indexBits != 0 ? indexBits : kDefaultIndexBits, spirv);
  importType(result, converter, converter.convert(parsed, kStart));
  return result;
}

}  // namespace spirula
