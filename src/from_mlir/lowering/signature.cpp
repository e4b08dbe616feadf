#include "from_mlir/lowering/signature.h"

#include <bit>

#include "reflect/mlir_signature.h"
#include "support/bits.h"

namespace spirula::from_mlir {
namespace {

// LLVM pads a vector's rows to a power of two, and packs bits only in a vector.
bool isLaidOutAlike(const TypeInfo& type, bool isElement) {
  if (type.kind == TypeKind::Vector) {
    const bool isPadded = !type.shape.empty() &&
                          !std::has_single_bit<uint64_t>(type.shape.back()) &&
                          (isElement || type.shape.size() > 1);
    return !isPadded && !type.isSubByte() && type.scalar->isStoredAsIs &&
           isLaidOutAlike(*type.scalar, true);
  }
  return !isElement ||
         (!type.isSubByte() && (type.kind != TypeKind::Index || type.storedBits == 64));
}

}  // namespace

void recordSignature(ModuleLowering& module, Operation kernel) {
  const Loc loc = module.input.locations.of(kernel);
  reflect::MlirSignature signature{std::string(kernel.attr("sym_name").string())};
  for (const Type input : kernel.attr("function_type").type().facts().inputs) {
    const TypeInfo& type = module.types.convert(input, loc);
    const TypeInfo& element = type.isBuffer() ? *type.contents : type;
    if (!isLaidOutAlike(element, type.isBuffer())) {
      fail(loc, "MLIR's host code and a kernel disagree on the bytes of '{}'; pass another type",
           input.text());
    }
    signature.parameters.push_back({type.isBuffer(), static_cast<uint32_t>(type.shape.size()),
                                    ceilDiv(element.storedBits, 8),
                                    type.isBuffer() ? staticSpan(type).value_or(0) : 0});
  }
  std::vector<Operand> words;
  appendString(words, reflect::toText(signature));
  module.m.globals.push_back(module.m.create(Op::SourceExtension, {}, words));
}

}  // namespace spirula::from_mlir
