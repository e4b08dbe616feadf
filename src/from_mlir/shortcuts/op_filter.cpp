#include "from_mlir/shortcuts/op_filter.h"

#include <mlir/IR/BuiltinAttributes.h>
#include <mlir/IR/OperationSupport.h>

#include <memory>
#include <utility>

#include "from_mlir/input/characters.h"

namespace spirula::from_mlir {
namespace {

// Reading more than this takes longer than registering all ops.
constexpr size_t kLargestText = size_t{32} << 10;
// The parser adds these ops at the end of a region where the text leaves them out.
constexpr std::string_view kTerminators = "yield return terminator reduce in_parallel";

// Registration takes no argument that could lead here.
constinit thread_local const OpFilter* active = nullptr;

size_t extendHash(size_t hash, char c) { return hash * 33 + static_cast<unsigned char>(c); }

}  // namespace

OpFilter::OpFilter(std::string_view text) : outer_(std::exchange(active, this)) {
  // An escape could spell the name of a generic op.
  if (text.size() > kLargestText || text.find('\\') != std::string_view::npos) {
    words_.set();
    return;
  }
  addWords(kTerminators);
  addWords(text);
}

OpFilter::~OpFilter() { active = outer_; }

// A region may have a default dialect, so only what follows the last dot of a name counts. Digits
// do not start one: MLIR reads `%0return` as two tokens.
void OpFilter::addWords(std::string_view text) {
  size_t hash = 0;
  for (const char c : text) {
    if (isWordStart(c) || (isDigit(c) && hash != 0)) {
      hash = extendHash(hash, c);
    } else if (hash != 0) {
      words_[std::exchange(hash, 0) % words_.size()] = true;
    }
  }
  words_[hash % words_.size()] = true;
}

bool OpFilter::admits(std::string_view opName) const {
  size_t hash = 0;
  for (const char c : opName.substr(opName.rfind('.') + 1)) hash = extendHash(hash, c);
  return words_[hash % words_.size()];
}

// cmake/Mlir.cmake has the linker send the two steps of an op's registration here. Arguments that
// have destructors are passed by their addresses.
using OpModel = mlir::OperationName::Impl;
using MakeModel = void(OpModel* model, llvm::StringRef name, mlir::Dialect* dialect,
                       mlir::TypeID id, mlir::detail::InterfaceMap& interfaces);
using AddModel = void(std::unique_ptr<OpModel>& model, llvm::ArrayRef<llvm::StringRef> attributes);

#define SPIRULA_MAKE_MODEL                                                      \
  "_ZN4mlir13OperationName4ImplC2EN4llvm9StringRefEPNS_7DialectENS_6TypeIDENS_" \
  "6detail12InterfaceMapE"
#define SPIRULA_ADD_MODEL                                                                        \
  "_ZN4mlir23RegisteredOperationName6insertESt10unique_ptrINS_13OperationName4ImplESt14default_" \
  "deleteIS3_EEN4llvm8ArrayRefINS7_9StringRefEEE"
MakeModel makeAnyModel asm("__real_" SPIRULA_MAKE_MODEL), makeModel
    asm("__wrap_" SPIRULA_MAKE_MODEL);
AddModel addAnyModel asm("__real_" SPIRULA_ADD_MODEL), addModel asm("__wrap_" SPIRULA_ADD_MODEL);

// An op that is left out gets no name, which spares the context a string.
[[gnu::used]] void makeModel(OpModel* model, llvm::StringRef name, mlir::Dialect* dialect,
                             mlir::TypeID id, mlir::detail::InterfaceMap& interfaces) {
  makeAnyModel(model, active && !active->admits(name) ? "" : name, dialect, id, interfaces);
}

[[gnu::used]] void addModel(std::unique_ptr<OpModel>& model,
                            llvm::ArrayRef<llvm::StringRef> attributes) {
  if (!model->getName().empty()) addAnyModel(model, attributes);
}

}  // namespace spirula::from_mlir
