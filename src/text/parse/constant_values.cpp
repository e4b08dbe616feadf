#include "text/parse/constant_values.h"

#include "ir/constants.h"
#include "ir/declaration_views.h"
#include "ir/types.h"
#include "support/wording.h"

namespace spirula::text {
namespace {

// What one instruction can hold, beside its opcode, type and result.
constexpr uint64_t kMaxConstituents = 0xffff - 3;

struct Shape {
  uint64_t count = 0;  // Zero for a type without parts.
  Id part;
};

Shape tensorShape(Module& m, view::TensorType tensor, Loc loc) {
  std::vector<uint32_t> sizes;
  if (tensor.shape && m.opOf(tensor.shape) == Op::ConstantComposite) {
    for (const Operand size : m[tensor.shape].operands()) {
      sizes.push_back(static_cast<uint32_t>(constantBits(m, size.id()).value_or(0)));
    }
  }
  if (sizes.empty() || sizes[0] == 0) fail(loc, "a constant tensor needs a known shape");
  const Id element = tensor.element;
  return {sizes[0],
          sizes.size() == 1 ? element : tensorType(m, element, std::span(sizes).subspan(1))};
}

// For the types that a `dense<...>` can fill: all their parts are alike.
Shape shapeOf(Module& m, Id type, Loc loc) {
  const Inst& inst = m[type];
  if (inst.op == Op::TypeCooperativeMatrixKHR) return {1, partType(m, type)};
  if (inst.op == Op::TypeTensorARM) return tensorShape(m, {inst}, loc);
  if (inst.op == Op::TypeStruct) return {};
  const uint64_t count = partCount(m, type).value_or(0);
  if (count > kMaxConstituents) {
    fail(loc, "a constant can have at most {} parts, not {}; nest arrays for more",
         kMaxConstituents, count);
  }
  return {count, count != 0 ? partType(m, type) : Id{}};
}

void appendHexElements(const Module& m, const Attr& literal, Id scalar,
                       std::vector<uint64_t>& elements) {
  const size_t digits = std::max<size_t>(bitWidth(m, scalar) / 4, 2);
  const std::string_view text = literal.text;
  if (!text.starts_with("0x") || (text.size() - 2) % digits != 0 ||
      !std::all_of(text.begin() + 2, text.end(), [](char c) { return hexDigit(c) >= 0; })) {
    fail(literal.loc, "expected \"0x\" and {} hexadecimal digits for each element", digits);
  }
  for (size_t at = 2; at < text.size(); at += digits) {
    uint64_t bits = 0;
    // The lowest byte comes first, and within a byte the high digit.
    for (size_t digit = 0; digit < std::min<size_t>(digits, 16); ++digit) {
      bits |= static_cast<uint64_t>(hexDigit(text[at + digit])) << (4 * (digit ^ 1));
    }
    if (!isBool(m, scalar)) {
      elements.push_back(bits);
      continue;
    }
    for (int bit = 0; bit < 8; ++bit) elements.push_back(bits >> bit & 1);
  }
}

class DenseBuilder {
 public:
  DenseBuilder(Module& m, const Attr& dense) : m_(m), dense_(dense) {}

  Id build(Id type) {
    Id scalar = type;
    uint64_t total = 1;
    for (Shape shape; (shape = shapeOf(m_, scalar, dense_.loc)).count != 0; scalar = shape.part) {
      shapes_.push_back(shape);
      total = std::min<uint64_t>(total * shape.count, UINT32_MAX);
    }
    if (shapes_.empty())
      fail(dense_.loc, "dense<...> cannot be {}", withArticle(describeType(m_, type)));
    elements_ = denseBits(m_, dense_, scalar);
    const Attr::Kind literal = dense_.children().front().kind;
    if (literal == Attr::String && isBool(m_, scalar) &&
        ceilDiv(total, 8) * 8 == elements_.size()) {
      elements_.resize(total);
    }
    isSplat_ = elements_.size() == 1 && literal != Attr::Array;
    if (!isSplat_ && elements_.size() != total) {
      fail(dense_.loc, "{} takes {} elements, not {}", describeType(m_, type), total,
           elements_.size());
    }
    return buildPart(type, 0);
  }

 private:
  Id buildPart(Id type, size_t level) {
    if (level == shapes_.size()) return bitsConstant(m_, type, elements_[isSplat_ ? 0 : next_++]);
    const Shape shape = shapes_[level];
    std::vector<Id> parts(shape.count);
    for (Id& part : parts)
      part = isSplat_ && parts[0] ? parts[0] : buildPart(shape.part, level + 1);
    return compositeConstant(m_, type, parts);
  }

  Module& m_;
  const Attr& dense_;
  std::vector<Shape> shapes_;
  std::vector<uint64_t> elements_;
  size_t next_ = 0;
  bool isSplat_ = false;
};

Id compositeFrom(Module& m, const Attr& array, Id type) {
  const AttrList items = array.children();
  if (partCount(m, type) != items.count()) {
    fail(array.loc, "{} elements do not make {}", items.count(),
         withArticle(describeType(m, type)));
  }
  std::vector<Id> parts;
  for (const Attr& item : items) {
    const Id part = partType(m, type, parts.size());
    parts.push_back(constantFrom(m, item, part));
  }
  return compositeConstant(m, type, parts);
}

Id ownType(Module& m, const Attr& value) {
  if (value.type) return value.type;
  if (value.kind == Attr::Bool) return boolType(m);
  if (value.kind == Attr::Integer) return intType(m, 64);
  if (value.kind == Attr::Float) return floatType(m, 64);
  fail(value.loc,
       "expected a constant of a SPIR-V type; an array or a tensor needs ': !spirv.array<...>'");
}

}  // namespace

uint64_t scalarBits(const Module& m, const Attr& value, Id type) {
  const Op op = m.opOf(type);
  const Number& number = value.number;
  const bool isInteger = value.kind == Attr::Integer;
  if (op == Op::TypeFloat && (value.kind == Attr::Float || (isInteger && !number.isHex))) {
    const auto whole = static_cast<double>(number.magnitude);
    return encodeFloat(isInteger ? (number.isNegative ? -whole : whole) : number.real,
                       floatFormatOf(m, type));
  }
  if (op == Op::TypeBool ? !isInteger && value.kind != Attr::Bool
                         : !isInteger || (op != Op::TypeInt && op != Op::TypeFloat)) {
    fail(value.loc, "this is not a value of type {}", describeType(m, type));
  }
  const uint64_t mask = lowBits(bitWidth(m, type));
  if (number.magnitude > (number.isNegative ? mask / 2 + 1 : mask)) {
    fail(value.loc, "this integer does not fit in {}", describeType(m, type));
  }
  return (number.isNegative ? 0 - number.magnitude : number.magnitude) & mask;
}

std::vector<uint64_t> denseBits(const Module& m, const Attr& dense, Id scalar) {
  std::vector<uint64_t> elements;
  for (const Attr& leaf : std::span(&dense + 1, dense.size - 1)) {
    if (leaf.kind == Attr::String) {
      appendHexElements(m, leaf, scalar, elements);
    } else if (leaf.kind != Attr::Array) {
      elements.push_back(scalarBits(m, leaf, scalar));
    }
  }
  return elements;
}

Id constantFrom(Module& m, const Attr& value, Id type) {
  if (!type) type = ownType(m, value);
  if (value.type && value.type != type) {
    fail(value.loc, "expected {}, found {}", withArticle(describeType(m, type)),
         withArticle(describeType(m, value.type)));
  }
  if (value.kind == Attr::Dense) return DenseBuilder(m, value).build(type);
  if (value.kind == Attr::Array) return compositeFrom(m, value, type);
  return bitsConstant(m, type, scalarBits(m, value, type));
}

}  // namespace spirula::text
