#include "tricks/mlir/text_locations.h"

#include <llvm/Support/SMLoc.h>
#include <llvm/Support/SaveAndRestore.h>
#include <mlir/IR/BuiltinAttributes.h>
#include <mlir/IR/Dialect.h>
#include <mlir/IR/DialectImplementation.h>

#include <functional>

#include "tricks/switch.h"

namespace spirula::tricks {
namespace {

// Not uniqued: nothing compares the locations of two ops.
struct OffsetStorage : mlir::AttributeStorage {
  OffsetStorage(const mlir::AbstractAttribute& kind, Loc place) : loc(place) {
    initializeAbstractAttribute(kind);
  }
  Loc loc;
};

struct OffsetLoc : mlir::Attribute::AttrBase<OffsetLoc, mlir::LocationAttr, OffsetStorage,
                                             mlir::AttributeTrait::IsLocation> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(OffsetLoc)
  using Base::Base;
  static constexpr llvm::StringLiteral name = "spirula_text.offset";
  Loc loc() const { return getImpl()->loc; }
};

class OffsetDialect : public mlir::Dialect {
 public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(OffsetDialect)
  explicit OffsetDialect(mlir::MLIRContext* context)
      : Dialect(getDialectNamespace(), context, mlir::TypeID::get<OffsetDialect>()) {
    addAttributes<OffsetLoc>();
  }
  static constexpr llvm::StringLiteral getDialectNamespace() { return "spirula_text"; }
  void printAttribute(mlir::Attribute attr, mlir::DialectAsmPrinter& printer) const override {
    printer << "offset<" << mlir::cast<OffsetLoc>(attr).loc().raw - 1 << '>';
  }
};

// The parser takes no argument that could lead here.
constinit thread_local TextLocations* active = nullptr;

}  // namespace

bool TextLocations::during(mlir::MLIRContext& context, std::string_view text,
                           llvm::function_ref<bool()> parse) {
  if (!areOn()) return parse();
  context.loadDialect<OffsetDialect>();
  kind_ = &mlir::AbstractAttribute::lookup(OffsetLoc::getTypeID(), &context);
  text_ = text;
  const llvm::SaveAndRestore scope(active, this);
  return parse();
}

mlir::LocationAttr TextLocations::at(const char* character) {
  const std::less<> isBefore;
  if (isBefore(character, text_.data()) || isBefore(text_.data() + text_.size(), character))
    return {};
  const Loc loc{static_cast<uint32_t>(character - text_.data() + 1)};
  return OffsetLoc(new (storage_.Allocate<OffsetStorage>()) OffsetStorage(*kind_, loc));
}

Loc offsetOf(mlir::LocationAttr location) {
  const auto offset = mlir::dyn_cast<OffsetLoc>(location);
  return offset ? offset.loc() : Loc{};
}

// cmake/Mlir.cmake has the linker send the calls of mlir::Lexer::getEncodedSourceLocation here.
mlir::Location lineAndColumn(void* lexer, llvm::SMLoc place) asm(
    "__real__ZN4mlir5Lexer24getEncodedSourceLocationEN4llvm5SMLocE");
mlir::Location locateToken(void* lexer, llvm::SMLoc place) asm(
    "__wrap__ZN4mlir5Lexer24getEncodedSourceLocationEN4llvm5SMLocE");

[[gnu::used]] mlir::Location locateToken(void* lexer, llvm::SMLoc place) {
  const mlir::LocationAttr offset = active ? active->at(place.getPointer()) : mlir::LocationAttr();
  return offset ? mlir::Location(offset) : lineAndColumn(lexer, place);
}

}  // namespace spirula::tricks
