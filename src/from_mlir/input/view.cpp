#include "from_mlir/input/view.h"

#include <llvm/Support/raw_ostream.h>
#include <mlir/IR/AffineExpr.h>
#include <mlir/IR/AffineMap.h>
#include <mlir/IR/BuiltinAttributes.h>
#include <mlir/IR/BuiltinTypes.h>
#include <mlir/IR/DialectResourceBlobManager.h>
#include <mlir/IR/IntegerSet.h>
#include <mlir/IR/Operation.h>

#include <cstring>

#include "from_mlir/input/dialects.h"
#include "from_mlir/input/unwrap.h"
#include "support/bits.h"
#include "tricks/mlir/text_locations.h"

namespace spirula::from_mlir {

using mlir::dyn_cast;
using mlir::dyn_cast_if_present;

static_assert(kDynamic == mlir::ShapedType::kDynamic);

namespace {

mlir::AffineExpr unwrap(AffineExpr expr) {
  return mlir::AffineExpr::getFromOpaquePointer(expr.raw());
}
mlir::Block& unwrap(SourceBlock block) {
  return *static_cast<mlir::Block*>(const_cast<void*>(block.raw()));
}
mlir::Operation& unwrap(Operation op) {
  return *static_cast<mlir::Operation*>(const_cast<void*>(op.raw()));
}
AffineExpr wrap(mlir::AffineExpr expr) { return AffineExpr(expr.getAsOpaquePointer()); }
Value wrap(mlir::Value value) { return Value(value.getAsOpaquePointer()); }

template <typename Printable>
std::string textOf(Printable item) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  stream << item;
  return text;
}

class WordList {
 public:
  explicit WordList(size_t wordsEach) : wordsEach_(wordsEach) {}

  void add(const llvm::APInt& value) {
    for (size_t i = 0; i < wordsEach_; ++i) {
      const bool isInside = i / 2 < value.getNumWords();
      words.push_back(isInside ? static_cast<uint32_t>(value.getRawData()[i / 2] >> i % 2 * 32)
                               : 0);
    }
  }
  void add(const llvm::APFloat& value) { add(value.bitcastToAPInt()); }
  template <typename Part>
  void add(const std::complex<Part>& value) {
    add(value.real());
    add(value.imag());
  }

  template <typename Element>
  void addAll(mlir::ElementsAttr elements) {
    const auto values = elements.tryGetValues<Element>();
    if (!values) return;
    for (const Element& value : *values) {
      add(value);
      if (elements.isSplat()) return;
    }
  }

  void addBlob(mlir::DenseResourceElementsAttr resource) {
    mlir::Type scalar = resource.getElementType();
    size_t count = resource.getNumElements();
    if (const auto complex = dyn_cast<mlir::ComplexType>(scalar)) {
      scalar = complex.getElementType();
      count *= 2;
    }
    const size_t bytes = scalar.isIntOrFloat() ? ceilDiv(scalar.getIntOrFloatBitWidth(), 8) : 8;
    const llvm::ArrayRef<char> data = resource.getData();
    if (data.size() != count * bytes || bytes > 4 * wordsEach_) return;
    words.resize(count * wordsEach_);
    for (size_t i = 0; i < count; ++i) std::memcpy(&words[i * wordsEach_], &data[i * bytes], bytes);
  }

  std::vector<uint32_t> words;

 private:
  size_t wordsEach_;
};

void addShapedFacts(TypeFacts& facts, mlir::ShapedType shaped) {
  facts.element = from_mlir::wrap(shaped.getElementType());
  facts.isRanked = shaped.hasRank();
  if (facts.isRanked) facts.shape = shaped.getShape().vec();

  if (const auto vector = dyn_cast<mlir::VectorType>(shaped)) {
    facts.kind = TypeKind::Vector;
    facts.isScalable = vector.isScalable();
  } else if (mlir::isa<mlir::TensorType>(shaped)) {
    facts.kind = TypeKind::Tensor;
  } else if (const auto memref = dyn_cast<mlir::BaseMemRefType>(shaped)) {
    facts.kind = TypeKind::MemRef;
    facts.memorySpace = from_mlir::wrap(memref.getMemorySpace());
  }
  if (const auto memref = dyn_cast<mlir::MemRefType>(shaped);
      memref && !memref.getLayout().isIdentity()) {
    llvm::SmallVector<int64_t> strides;
    if (mlir::succeeded(memref.getStridesAndOffset(strides, facts.offset))) {
      facts.isIdentity = false;
      facts.strides.assign(strides.begin(), strides.end());
    } else {
      facts.offset = 0;
      facts.layout =
          from_mlir::wrap(mlir::AffineMapAttr::get(memref.getLayout().getAffineMap())).map();
    }
  }
}

std::optional<Origin> ownOrigin(mlir::LocationAttr location) {
  if (const Loc offset = tricks::offsetOf(location)) return Origin{offset};
  const auto place = dyn_cast<mlir::FileLineColRange>(location);
  if (!place) return std::nullopt;
  return Origin{{}, place.getFilename().getValue(), place.getStartLine(), place.getStartColumn()};
}

}  // namespace

std::optional<Origin> originOf(mlir::LocationAttr location) {
  std::optional<Origin> origin = ownOrigin(location);
  if (origin) return origin;
  location.walk([&](mlir::Location part) {
    origin = ownOrigin(part);
    return origin ? mlir::WalkResult::interrupt() : mlir::WalkResult::advance();
  });
  return origin;
}

AffineExpr::Kind AffineExpr::kind() const {
  switch (unwrap(*this).getKind()) {
  case mlir::AffineExprKind::Add: return Kind::Add;
  case mlir::AffineExprKind::Mul: return Kind::Mul;
  case mlir::AffineExprKind::Mod: return Kind::Mod;
  case mlir::AffineExprKind::FloorDiv: return Kind::FloorDiv;
  case mlir::AffineExprKind::CeilDiv: return Kind::CeilDiv;
  case mlir::AffineExprKind::Constant: return Kind::Constant;
  case mlir::AffineExprKind::DimId: return Kind::Dimension;
  case mlir::AffineExprKind::SymbolId: break;
  }
  return Kind::Symbol;
}

AffineExpr AffineExpr::left() const {
  return wrap(mlir::cast<mlir::AffineBinaryOpExpr>(unwrap(*this)).getLHS());
}

AffineExpr AffineExpr::right() const {
  return wrap(mlir::cast<mlir::AffineBinaryOpExpr>(unwrap(*this)).getRHS());
}

int64_t AffineExpr::number() const {
  const mlir::AffineExpr expr = unwrap(*this);
  if (const auto constant = dyn_cast<mlir::AffineConstantExpr>(expr)) return constant.getValue();
  if (const auto dimension = dyn_cast<mlir::AffineDimExpr>(expr)) return dimension.getPosition();
  return mlir::cast<mlir::AffineSymbolExpr>(expr).getPosition();
}

bool Attr::isInteger() const { return llvm::isa_and_present<mlir::IntegerAttr>(unwrap(*this)); }

bool Attr::isDense() const { return llvm::isa_and_present<mlir::ElementsAttr>(unwrap(*this)); }

int64_t Attr::integer() const {
  if (!*this) return 0;
  if (const auto number = dyn_cast<mlir::IntegerAttr>(unwrap(*this))) {
    const llvm::APInt value = number.getValue();
    return value.getBitWidth() <= 1 ? !value.isZero() : value.sextOrTrunc(64).getSExtValue();
  }
  return enumerantOf(*this).value_or(0);
}

std::string_view Attr::string() const {
  if (!*this) return {};
  if (const auto string = dyn_cast<mlir::StringAttr>(unwrap(*this))) return string.getValue();
  if (const auto symbol = dyn_cast<mlir::SymbolRefAttr>(unwrap(*this))) {
    return symbol.getLeafReference().getValue();
  }
  return spirvTextOf(*this);
}

Type Attr::type() const { return wrap(mlir::cast<mlir::TypeAttr>(unwrap(*this)).getValue()); }

std::vector<Attr> Attr::elements() const {
  std::vector<Attr> elements;
  if (const auto array = dyn_cast_if_present<mlir::ArrayAttr>(unwrap(*this))) {
    for (const mlir::Attribute element : array) elements.push_back(wrap(element));
  }
  return elements;
}

std::vector<int64_t> Attr::integers() const {
  if (!*this) return {};
  const mlir::Attribute attr = unwrap(*this);
  if (const auto array = dyn_cast<mlir::DenseI64ArrayAttr>(attr)) return array.asArrayRef().vec();
  if (const auto array = dyn_cast<mlir::DenseI32ArrayAttr>(attr)) {
    return {array.asArrayRef().begin(), array.asArrayRef().end()};
  }
  std::vector<int64_t> values;
  if (const auto dense = dyn_cast<mlir::DenseIntElementsAttr>(attr)) {
    for (const llvm::APInt& value : dense) values.push_back(value.sextOrTrunc(64).getSExtValue());
  }
  for (const Attr element : elements()) values.push_back(element.integer());
  return values;
}

Attr Attr::member(std::string_view name) const {
  const auto dictionary = dyn_cast_if_present<mlir::DictionaryAttr>(unwrap(*this));
  return dictionary ? wrap(dictionary.get(name)) : Attr();
}

AffineMap Attr::map() const {
  AffineMap result;
  if (const auto attr = dyn_cast<mlir::IntegerSetAttr>(unwrap(*this))) {
    const mlir::IntegerSet set = attr.getValue();
    result.dimensionCount = set.getNumDims();
    result.inputCount = set.getNumInputs();
    for (const mlir::AffineExpr expr : set.getConstraints()) result.results.push_back(wrap(expr));
    result.isEquality.assign(set.getEqFlags().begin(), set.getEqFlags().end());
    return result;
  }
  const mlir::AffineMap map = mlir::cast<mlir::AffineMapAttr>(unwrap(*this)).getValue();
  result.dimensionCount = map.getNumDims();
  result.inputCount = map.getNumInputs();
  for (const mlir::AffineExpr expr : map.getResults()) result.results.push_back(wrap(expr));
  return result;
}

std::optional<uint64_t> Attr::bits() const {
  if (const auto integer = dyn_cast<mlir::IntegerAttr>(unwrap(*this))) {
    return integer.getValue().tryZExtValue();
  }
  const auto real = dyn_cast<mlir::FloatAttr>(unwrap(*this));
  return real ? real.getValue().bitcastToAPInt().tryZExtValue() : std::nullopt;
}

std::vector<uint32_t> Attr::scalarWords(size_t wordsEach) const {
  WordList list(wordsEach);
  const auto addNumber = [&](mlir::Attribute attr) {
    if (const auto integer = dyn_cast<mlir::IntegerAttr>(attr)) list.add(integer.getValue());
    if (const auto real = dyn_cast<mlir::FloatAttr>(attr)) list.add(real.getValue());
  };
  const mlir::Attribute attr = unwrap(*this);
  if (mlir::isa<mlir::IntegerAttr, mlir::FloatAttr>(attr)) {
    addNumber(attr);
  } else if (const auto parts = dyn_cast<mlir::ArrayAttr>(attr)) {
    for (const mlir::Attribute part : parts) addNumber(part);
  } else if (const auto resource = dyn_cast<mlir::DenseResourceElementsAttr>(attr)) {
    list.addBlob(resource);
  } else if (const auto elements = dyn_cast<mlir::ElementsAttr>(attr)) {
    const mlir::Type element = elements.getElementType();
    const auto complex = dyn_cast<mlir::ComplexType>(element);
    if (element.isIntOrIndex()) {
      list.addAll<llvm::APInt>(elements);
    } else if (element.isFloat()) {
      list.addAll<llvm::APFloat>(elements);
    } else if (complex && complex.getElementType().isFloat()) {
      list.addAll<std::complex<llvm::APFloat>>(elements);
    } else if (complex) {
      list.addAll<std::complex<llvm::APInt>>(elements);
    }
  }
  return std::move(list.words);
}

std::string Attr::text() const { return textOf(unwrap(*this)); }

TypeFacts Type::facts() const {
  const mlir::Type type = unwrap(*this);
  TypeFacts facts;
  if (const auto integer = dyn_cast<mlir::IntegerType>(type)) {
    facts.kind = TypeKind::Integer;
    facts.width = integer.getWidth();
    facts.isSigned = integer.isSigned();
    facts.isUnsigned = integer.isUnsigned();
  } else if (type.isIndex()) {
    facts.kind = TypeKind::Index;
  } else if (type.isFloat()) {
    facts.kind = TypeKind::Float;
    facts.width = type.getIntOrFloatBitWidth();
    facts.name = text();
  } else if (const auto complex = dyn_cast<mlir::ComplexType>(type)) {
    facts.kind = TypeKind::Complex;
    facts.element = wrap(complex.getElementType());
  } else if (const auto shaped = dyn_cast<mlir::ShapedType>(type)) {
    addShapedFacts(facts, shaped);
  } else if (const auto function = dyn_cast<mlir::FunctionType>(type)) {
    facts.kind = TypeKind::Function;
    for (const mlir::Type input : function.getInputs()) facts.inputs.push_back(wrap(input));
    for (const mlir::Type result : function.getResults()) facts.results.push_back(wrap(result));
  } else {
    facts = dialectTypeFacts(*this);
  }
  return facts;
}

std::string Type::text() const { return textOf(unwrap(*this)); }

Type Value::type() const { return wrap(mlir::Value::getFromOpaquePointer(raw_).getType()); }

bool Value::hasOneUse() const { return mlir::Value::getFromOpaquePointer(raw_).hasOneUse(); }

std::optional<Origin> Value::origin() const {
  return originOf(mlir::Value::getFromOpaquePointer(raw_).getLoc());
}

SourceBlock SourceBlock::next() const { return SourceBlock(unwrap(*this).getNextNode()); }

size_t SourceBlock::argumentCount() const { return unwrap(*this).getNumArguments(); }

Value SourceBlock::argument(size_t index) const { return wrap(unwrap(*this).getArgument(index)); }

Operation SourceBlock::first() const {
  return Operation(unwrap(*this).empty() ? nullptr : &unwrap(*this).front());
}

Operation SourceBlock::last() const {
  return Operation(unwrap(*this).empty() ? nullptr : &unwrap(*this).back());
}

std::string_view Operation::name() const { return unwrap(*this).getName().getStringRef(); }

Handle Operation::kind() const { return Handle(unwrap(*this).getName().getAsOpaquePointer()); }

std::optional<Origin> Operation::origin() const { return originOf(unwrap(*this).getLoc()); }

Operation Operation::next() const { return Operation(unwrap(*this).getNextNode()); }

Operation Operation::parent() const { return Operation(unwrap(*this).getParentOp()); }

size_t Operation::operandCount() const { return unwrap(*this).getNumOperands(); }

Value Operation::operand(size_t index) const { return wrap(unwrap(*this).getOperand(index)); }

size_t Operation::resultCount() const { return unwrap(*this).getNumResults(); }

Value Operation::result(size_t index) const { return wrap(unwrap(*this).getResult(index)); }

size_t Operation::regionCount() const { return unwrap(*this).getNumRegions(); }

SourceBlock Operation::region(size_t index) const {
  mlir::Region& region = unwrap(*this).getRegion(index);
  return SourceBlock(region.empty() ? nullptr : &region.front());
}

size_t Operation::successorCount() const { return unwrap(*this).getNumSuccessors(); }

SourceBlock Operation::successor(size_t index) const {
  return SourceBlock(unwrap(*this).getSuccessor(index));
}

Attr Operation::attr(std::string_view name) const { return wrap(unwrap(*this).getAttr(name)); }

}  // namespace spirula::from_mlir
