#include "from_mlir/input/dialects.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/Affine/IR/AffineOps.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Complex/IR/Complex.h>
#include <mlir/Dialect/ControlFlow/IR/ControlFlow.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/Dialect/GPU/IR/GPUDialect.h>
#include <mlir/Dialect/Index/IR/IndexAttrs.h>
#include <mlir/Dialect/Index/IR/IndexDialect.h>
#include <mlir/Dialect/Math/IR/Math.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/Dialect/Tensor/IR/Tensor.h>
#include <mlir/Dialect/UB/IR/UBOps.h>
#include <mlir/Dialect/Vector/IR/VectorOps.h>
#include <mlir/IR/DialectImplementation.h>

#include "from_mlir/input/unwrap.h"

namespace spirula::from_mlir {
namespace {

template <typename Base>
struct TextStorage : Base {
  using KeyTy = llvm::StringRef;

  explicit TextStorage(KeyTy key) : text(key) {}
  bool operator==(KeyTy key) const { return key == text; }
  static TextStorage* construct(mlir::StorageUniquer::StorageAllocator& allocator, KeyTy key) {
    return new (allocator.allocate<TextStorage>()) TextStorage(allocator.copyInto(key));
  }

  llvm::StringRef text;
};

struct SpirvAttr
    : mlir::Attribute::AttrBase<SpirvAttr, mlir::Attribute, TextStorage<mlir::AttributeStorage>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SpirvAttr)
  using Base::Base;
  static constexpr llvm::StringLiteral name = "spirv.text";
  llvm::StringRef text() const { return getImpl()->text; }
};

struct SpirvType : mlir::Type::TypeBase<SpirvType, mlir::Type, TextStorage<mlir::TypeStorage>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SpirvType)
  using Base::Base;
  static constexpr llvm::StringLiteral name = "spirv.text";
  llvm::StringRef text() const { return getImpl()->text; }
};

// MLIR takes a memref's memory space only from a dialect that is registered.
class SpirvStandIn : public mlir::Dialect {
 public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SpirvStandIn)

  explicit SpirvStandIn(mlir::MLIRContext* context)
      : Dialect(getDialectNamespace(), context, mlir::TypeID::get<SpirvStandIn>()) {
    addAttributes<SpirvAttr>();
    addTypes<SpirvType>();
    allowUnknownOperations();
  }

  static constexpr llvm::StringLiteral getDialectNamespace() { return "spirv"; }

  mlir::Attribute parseAttribute(mlir::DialectAsmParser& parser, mlir::Type) const override {
    return SpirvAttr::get(getContext(), parser.getFullSymbolSpec());
  }
  mlir::Type parseType(mlir::DialectAsmParser& parser) const override {
    return SpirvType::get(getContext(), parser.getFullSymbolSpec());
  }
  void printAttribute(mlir::Attribute attr, mlir::DialectAsmPrinter& printer) const override {
    printer << mlir::cast<SpirvAttr>(attr).text();
  }
  void printType(mlir::Type type, mlir::DialectAsmPrinter& printer) const override {
    printer << mlir::cast<SpirvType>(type).text();
  }
};

}  // namespace

void registerDialects(mlir::DialectRegistry& registry) {
  using namespace mlir;
  registry.insert<affine::AffineDialect, arith::ArithDialect, cf::ControlFlowDialect,
                  complex::ComplexDialect, func::FuncDialect, gpu::GPUDialect, index::IndexDialect,
                  math::MathDialect, memref::MemRefDialect, scf::SCFDialect, tensor::TensorDialect,
                  ub::UBDialect, vector::VectorDialect, SpirvStandIn>();
}

std::optional<int64_t> enumerantOf(Attr attr) {
  using namespace mlir;
  return llvm::TypeSwitch<Attribute, std::optional<int64_t>>(unwrap(attr))
      .Case<gpu::DimensionAttr, gpu::AddressSpaceAttr, gpu::AllReduceOperationAttr,
            gpu::ShuffleModeAttr, gpu::BroadcastTypeAttr, gpu::MMAElementwiseOpAttr,
            arith::FastMathFlagsAttr, arith::IntegerOverflowFlagsAttr, index::IndexCmpPredicateAttr,
            vector::CombiningKindAttr, vector::IteratorTypeAttr, vector::PrintPunctuationAttr>(
          [](auto known) { return static_cast<int64_t>(known.getValue()); })
      .Default(std::nullopt);
}

std::string_view spirvTextOf(Attr attr) {
  const auto spirv = mlir::dyn_cast<SpirvAttr>(unwrap(attr));
  return spirv ? std::string_view(spirv.text()) : std::string_view();
}

TypeFacts dialectTypeFacts(Type type) {
  TypeFacts facts;
  if (const auto spirv = mlir::dyn_cast<SpirvType>(unwrap(type))) {
    facts.kind = TypeKind::Spirv;
    facts.name = "!spirv." + spirv.text().str();
  } else if (const auto matrix = mlir::dyn_cast<mlir::gpu::MMAMatrixType>(unwrap(type))) {
    facts.kind = TypeKind::Matrix;
    facts.name = matrix.getOperand().str();
    facts.element = wrap(matrix.getElementType());
    facts.shape = matrix.getShape().vec();
  }
  return facts;
}

}  // namespace spirula::from_mlir
