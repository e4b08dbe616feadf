// What the files of the bridge to LLVM IR share.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <memory>
#include <optional>

#include "ir/annotations.h"
#include "ir/constants.h"
#include "ir/declaration_views.h"
#include "ir/id_map.h"
#include "ir/types.h"
#include "to_llvm/to_llvm.h"

namespace spirula::to_llvm {

// The two modules, and what stands for each id. Types and constants are made at their first use.
class Translator {
 public:
  Translator(const Module& source, const LlvmOptions& llvmOptions);

  const Module& m;
  const LlvmOptions& options;
  llvm::LLVMContext context;
  llvm::Module out;
  llvm::IRBuilder<> builder;

  llvm::Type* type(Id id);
  llvm::Value* value(Id id) {
    llvm::Value* known = values_.get(id);
    return known ? known : makeValue(id);
  }
  llvm::Constant* constant(Id id);
  void bind(Id id, llvm::Value* value) { values_[id] = value; }
  // The value of an integer constant, which may be a specialization constant.
  uint64_t integer(Id id);
  // The parameter of a decoration, or of its twin that takes an id.
  std::optional<uint64_t> decorationOf(Id target, Decoration literal, Decoration byId);
  llvm::MaybeAlign alignmentOf(Id target);

 private:
  llvm::Type* makeType(Id id);
  llvm::Type* makeStruct(Id id);
  llvm::Type* makeHandle(Id id);
  void checkLayout(Id id, llvm::Type* made);
  llvm::Value* makeValue(Id id);
  llvm::Constant* makeConstant(const Inst& inst);
  llvm::Constant* makeComposite(const Inst& inst);
  llvm::Constant* evaluate(const Inst& inst);

  IdMap<llvm::Type*> types_;
  IdMap<llvm::Value*> values_;
};

unsigned addressSpaceOf(StorageClass storage);

// Whether `translateOperation` or `translateBody` takes the instruction. The rest become calls.
bool hasLlvmForm(const Module& m, const Inst& inst);
// Any such instruction but phis, variables and terminators. Null if it has no value.
llvm::Value* translateOperation(Translator& t, const Inst& inst);

// The source lines of a module, as line tables.
class Lines {
 public:
  explicit Lines(Translator& t);
  Lines(const Lines&) = delete;
  Lines& operator=(const Lines&) = delete;
  ~Lines();

  void enter(const Function& function, llvm::Function& target);
  // What the builder makes from now on is at this OpLine, or at none.
  void moveTo(Id line);
  void finish();

 private:
  struct State;

  Translator& t_;
  std::unique_ptr<State> state_;  // Null if the module has no lines.
};

void translateBody(Translator& t, Lines& lines, const Function& function, llvm::Function& target);

struct Kernel {
  const Function* function;
  llvm::Function* target;
};
// The metadata of the kernels' arguments and execution modes, and that of the module.
void addMetadata(Translator& t, std::span<const Kernel> kernels);

}  // namespace spirula::to_llvm
