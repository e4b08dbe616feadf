#include "ir/types.h"

#include <algorithm>

#include "ir/annotations.h"
#include "ir/constants.h"
#include "ir/id_map.h"
#include "ir/type_parts.h"

namespace spirula {
namespace {

// A description stops at this length, since types that share parts unfold exponentially.
constexpr size_t kLongestDescription = 200;

Id strideDecoration(Module& m, uint32_t stride) {
  return stride == 0 ? Id{}
                     : prependAnnotation(m, {}, Op::Decorate, {Decoration::ArrayStride, stride});
}

void describe(const Module& m, Id type, std::string& text);

void describeList(const Module& m, Operands types, std::string& text) {
  text += '(';
  for (const Operand& type : types) {
    if (text.size() > kLongestDescription) break;
    if (&type != types.data()) text += ", ";
    describe(m, type.id(), text);
  }
  text += ')';
}

void describeSequence(const Module& m, Id type, std::string_view open, std::string_view times,
                      std::string& text) {
  const std::optional<uint64_t> count = partCount(m, type);
  text += fmt::format("{}{}{}", open, count ? std::to_string(*count) : "?", times);
  describe(m, partType(m, type), text);
  text += '>';
}

void describe(const Module& m, Id type, std::string& text) {
  const Inst& inst = m[type];
  if (text.size() > kLongestDescription) {
    text += "...";
    return;
  }
  switch (inst.op) {
  case Op::TypeVoid: text += "void"; break;
  case Op::TypeBool: text += "i1"; break;
  case Op::TypeInt: text += fmt::format("{}i{}", inst.word(1) != 0 ? "s" : "", inst.word(0)); break;
  case Op::TypeFloat:
    text += fmt::format("{}f{}", isBFloat16(m, type) ? "b" : "", inst.word(0));
    break;
  case Op::TypeVector: return describeSequence(m, type, "vector<", "x", text);
  case Op::TypeMatrix: return describeSequence(m, type, "matrix<", " x ", text);
  case Op::TypeArray:
  case Op::TypeRuntimeArray: return describeSequence(m, type, "array<", " x ", text);
  case Op::TypeStruct:
    text += "struct";
    if (nameOf(m, type).empty()) return describeList(m, inst.operands(), text);
    text += fmt::format(" {}", nameOf(m, type));
    break;
  case Op::TypePointer:
    text += "ptr<";
    describe(m, inst.id(1), text);
    text += fmt::format(", {}>", spec::nameOf(storageOf(m, type)));
    break;
  case Op::TypeUntypedPointerKHR:
    text += fmt::format("ptr<{}>", spec::nameOf(storageOf(m, type)));
    break;
  case Op::TypeFunction:
    describeList(m, inst.operands(1), text);
    text += " -> ";
    return describe(m, inst.id(0), text);
  default: text += isTypeOp(inst.op) ? spec::nameOf(inst.op).substr(4) : "no type";
  }
}

bool anyPart(const Module& m, Id type, bool (*matches)(const Module&, Id)) {
  if (!isAggregate(m, type)) return matches(m, scalarOf(m, type));
  // A type may occur in another any number of times.
  IdHashMap<uint8_t> seen;
  std::vector<Id> work{type};
  while (!work.empty()) {
    const Inst& inst = m[work.back()];
    work.pop_back();
    for (const Operand part : inst.operands().first(inst.op == Op::TypeStruct ? inst.size : 1)) {
      if (matches(m, scalarOf(m, part.id()))) return true;
      if (isAggregate(m, part.id()) && std::exchange(seen[part.id()], uint8_t{1}) == 0)
        work.push_back(part.id());
    }
  }
  return false;
}

}  // namespace

Id voidType(Module& m) { return m.intern(Op::TypeVoid, {}, {}); }
Id boolType(Module& m) { return m.intern(Op::TypeBool, {}, {}); }
Id intType(Module& m, uint32_t width, bool isSigned) {
  return m.intern(Op::TypeInt, {}, {width, isSigned ? 1U : 0U});
}
Id floatType(Module& m, uint32_t width) { return m.intern(Op::TypeFloat, {}, {width}); }
Id bfloat16Type(Module& m) { return m.intern(Op::TypeFloat, {}, {16U, FPEncoding::BFloat16KHR}); }
Id vectorType(Module& m, Id element, uint32_t length) {
  return m.intern(Op::TypeVector, {}, {element, length});
}

Id arrayType(Module& m, Id element, uint64_t length, uint32_t stride) {
  const Id count = bitsConstant(m, intType(m, length > lowBits(32) ? 64 : 32), length);
  return m.intern(Op::TypeArray, {}, {element, count}, strideDecoration(m, stride));
}

Id runtimeArrayType(Module& m, Id element, uint32_t stride) {
  return m.intern(Op::TypeRuntimeArray, {}, {element}, strideDecoration(m, stride));
}

Id structType(Module& m, Ids members, ListRef<uint32_t> offsets, Id annotations) {
  assert(offsets.empty() || offsets.size() == members.size());
  for (uint32_t index = 0; index < offsets.size(); ++index) {
    annotations = prependAnnotation(m, annotations, Op::MemberDecorate,
                                    {index, Decoration::Offset, offsets[index]});
  }
  return m.intern(Op::TypeStruct, {}, std::vector<Operand>(members.begin(), members.end()),
                  annotations);
}

Id packedStructType(Module& m, Ids members) {
  return structType(m, members, {}, prependAnnotation(m, {}, Op::Decorate, {Decoration::CPacked}));
}

Id pointerType(Module& m, Id pointee, StorageClass storage) {
  return m.intern(Op::TypePointer, {}, {storage, pointee});
}

Id untypedPointerType(Module& m, StorageClass storage) {
  return m.intern(Op::TypeUntypedPointerKHR, {}, {storage});
}

Id functionType(Module& m, Id result, Ids params) {
  std::vector<Operand> operands(params.size() + 1, result);
  std::ranges::copy(params, operands.begin() + 1);
  return m.intern(Op::TypeFunction, {}, operands);
}

Id withScalar(Module& m, Id shape, Id scalar) {
  return isVector(m, shape) ? vectorType(m, scalar, laneCount(m, shape)) : scalar;
}

Id sizeType(Module& m) {
  return intType(m, m.addressingModel == AddressingModel::Physical64 ? 64 : 32);
}

bool isBFloat16(const Module& m, Id type) {
  const Inst& scalar = m[scalarOf(m, type)];
  return scalar.op == Op::TypeFloat && scalar.size > 1 &&
         scalar.as<FPEncoding>(1) == FPEncoding::BFloat16KHR;
}

FloatFormat floatFormatOf(const Module& m, Id type) {
  const Inst& scalar = m[scalarOf(m, type)];
  switch (bitWidth(m, type)) {
  case 8:
    return scalar.size > 1 && scalar.as<FPEncoding>(1) == FPEncoding::Float8E4M3EXT
               ? FloatFormat{4, 3}
               : FloatFormat{5, 2};
  case 16: return isBFloat16(m, type) ? kBFloat16 : kHalf;
  case 32: return kSingle;
  default: return kDouble;
  }
}

Id dataTypeOf(const Module& m, Id variable) {
  const Inst& inst = m[variable];
  if (inst.op == Op::Variable) return pointeeOf(m, inst.type);
  return inst.size > 1 ? inst.id(1) : Id{};
}

Id initializerOf(const Module& m, Id variable) {
  const Inst& inst = m[variable];
  const size_t index = inst.op == Op::Variable ? 1 : 2;
  return inst.size > index ? inst.id(index) : Id{};
}

std::optional<uint64_t> partCount(const Module& m, Id type) {
  const Inst& inst = m[type];
  switch (inst.op) {
  case Op::TypeVector:
  case Op::TypeMatrix: return inst.word(1);
  case Op::TypeArray:
  case Op::TypeVectorIdEXT: return constantBits(m, inst.id(1));
  case Op::TypeStruct: return inst.size;
  default: return std::nullopt;
  }
}

bool holdsPointer(const Module& m, Id type) { return anyPart(m, type, isPointer); }

bool holdsPointerOrImage(const Module& m, Id type) {
  return anyPart(m, type, [](const Module& module, Id part) {
    const Op op = module.opOf(part);
    return isPointer(module, part) || op == Op::TypeImage || op == Op::TypeSampler ||
           op == Op::TypeSampledImage;
  });
}

std::string describeType(const Module& m, Id type) {
  std::string text;
  describe(m, type, text);
  return text;
}

}  // namespace spirula
