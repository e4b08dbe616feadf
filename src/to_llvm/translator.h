// What the files of the bridge to LLVM IR share.
#pragma once

#include <optional>
#include <span>

#include "ir/annotations.h"
#include "ir/constants.h"
#include "ir/declaration_views.h"
#include "ir/id_map.h"
#include "ir/types.h"
#include "to_llvm/bitcode/builder.h"
#include "to_llvm/to_llvm.h"

namespace spirula::to_llvm {

namespace bitc = llvm::bitc;
using bc::Metadata;
using bc::Type;
using bc::Value;

// The two modules, and what stands for each id. Types and constants are made at their first use.
class Translator {
 public:
  Translator(const Module& source, const LlvmOptions& llvmOptions);

  const Module& m;
  const LlvmOptions& options;
  const bool isShader = m.memoryModel != MemoryModel::OpenCL;
  bc::Module out;
  bc::Builder builder;

  const Type* type(Id id) {
    const Type* known = types_.get(id);
    return known ? known : types_[id] = makeType(id);
  }
  Value value(Id id) {
    const Value known = values_.get(id);
    return known ? known : makeValue(id);
  }
  Value constant(Id id);
  void bind(Id id, Value value) { values_[id] = value; }
  bool isBound(Id id) const { return static_cast<bool>(values_.get(id)); }
  unsigned spaceOf(StorageClass storage) const;
  // The value of an integer constant.
  uint64_t integer(Id id) const;
  // The parameter of a decoration, or of its twin that takes an id.
  std::optional<uint64_t> decorationOf(Id target, Decoration literal, Decoration byId) const;
  uint64_t alignmentOf(Id target) const;  // Zero if it has none.
  // A 32-bit integer, as metadata.
  Metadata number(uint32_t value) { return out.metadata.value(builder.word(value)); }

 private:
  const Type* makeType(Id id);
  const Type* makeStruct(Id id);
  const Type* makeHandle(Id id);
  void checkLayout(Id id, const Type* made) const;
  Value makeValue(Id id);
  Value makeConstant(const Inst& inst);
  Value makeComposite(const Inst& inst);
  Value makeExpression(const Inst& inst);

  IdMap<const Type*> types_;
  IdMap<Value> values_;
};

// In a kernel.
unsigned addressSpaceOf(StorageClass storage);

// Whether `translateOperation` or `translateBody` takes the instruction. The rest become calls.
bool hasLlvmForm(const Module& m, const Inst& inst);
// Any such instruction but phis, variables, terminators and OpCopyLogical. It may have no value.
Value translateOperation(Translator& t, const Inst& inst);

class DebugMetadata;
void translateBody(Translator& t, DebugMetadata& debug, const Function& function,
                   bc::Global& target);

struct Kernel {
  const Function* function;
  bc::Global* target;
  std::vector<std::string_view> parameterNames;
};
// The metadata of the kernels' arguments and execution modes, and that of the module.
void addMetadata(Translator& t, std::span<const Kernel> kernels);

}  // namespace spirula::to_llvm
