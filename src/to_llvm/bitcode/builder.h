// Appends instructions to one function after another. Blocks are numbered in their order, and each
// ends with its terminator. Only a phi may use a value that comes later.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <bit>
#include <string_view>

#include "to_llvm/bitcode/module.h"

namespace spirula::to_llvm::bc {

// In LLVM's order. `F` is ordered, and `FU` unordered.
enum class Predicate : uint8_t {
  // clang-format off
  FEq = 1, FGt, FGe, FLt, FLe, FNe, Ordered, Unordered, FUEq, FUGt, FUGe, FULt, FULe, FUNe,
  Eq = 32, Ne, UGt, UGe, ULt, ULe, SGt, SGe, SLt, SLe,
  // clang-format on
};

// Zero for "none". Needs: a power of two, or zero.
inline uint32_t encodeAlignment(uint64_t bytes) { return std::bit_width(bytes); }

class Builder {
 public:
  // Thrown for what has no constant expression in every LLVM.
  struct NotConstant {};

  explicit Builder(Module& module) : module_(module) {}

  // While this is set, the operations below make constant expressions, or throw. An address that
  // is constant always comes out so, since drivers look for formats and functions in that form.
  bool makesConstants = false;

  void enter(Global& function, uint32_t blockCount);
  // The text must outlive the module.
  void setName(Value local, std::string_view name);
  void setBlockName(uint32_t block, std::string_view name);
  // For the instructions from now on.
  void setLocation(const Location& location);

  // These are about the last instruction, and ignore flags that it cannot have.
  uint32_t instructionCount() const { return body_->count; }
  bool isLastResult(Value value) const;
  void attach(std::string_view kind, Metadata node);
  void addWrapFlag(bitc::OverflowingBinaryOperatorOptionalFlags flag);
  void setFastMathFlags(uint8_t flags);

  Value word(uint32_t value) { return module_.constants.number(module_.types.word(), value); }
  // For integers and floats alike.
  Value binary(bitc::BinaryOpcodes opcode, Value left, Value right);
  Value negateFloat(Value value);
  Value compare(Predicate predicate, Value left, Value right);
  Value select(Value condition, Value ifTrue, Value ifFalse);
  // These return the value itself if it has the type.
  Value cast(bitc::CastOpcodes opcode, Value value, const Type* type);
  Value resize(Value integer, const Type* type, bool isSigned = false);

  // A part of a vector, an array or a struct.
  Value extract(Value composite, uint32_t index);
  Value insert(Value composite, Value part, uint32_t index);
  Value extractLane(Value vector, Value index);
  Value insertLane(Value vector, Value lane, Value index);
  // A negative lane is poison.
  Value shuffle(Value first, Value second, llvm::ArrayRef<int> lanes);

  // An alignment of zero means the type's own.
  Value allocate(const Type* type, Value count, uint64_t alignment = 0);
  Value load(const Type* type, Value pointer, uint64_t alignment = 0, bool isVolatile = false);
  void store(Value value, Value pointer, uint64_t alignment = 0, bool isVolatile = false);
  Value elementPointer(const Type* source, Value base, llvm::ArrayRef<Value> indices,
                       bool inBounds);

  // These give the old value.
  Value update(bitc::RMWOperations operation, Value pointer, Value value,
               bitc::AtomicOrderingCodes ordering, SyncScope scope);
  Value compareAndExchange(Value pointer, Value expected, Value value,
                           bitc::AtomicOrderingCodes ordering, SyncScope scope);
  void fence(SyncScope scope);  // It acquires and releases.

  Value call(const Type* signature, Value callee, llvm::ArrayRef<Value> arguments,
             Convention convention, uint32_t attributes);
  // By its name and signature in LLVM 15, without the suffixes that `overloads` stand for.
  Value intrinsic(std::string_view name, llvm::ArrayRef<const Type*> overloads, const Type* result,
                  llvm::ArrayRef<Value> arguments, uint32_t attributes = 0);

  // `llvm.dbg.declare` or `llvm.dbg.value`, which later readers turn into records.
  void describe(bool isAddress, Value value, Metadata variable, Metadata expression);

  Value phi(const Type* type);
  // Values and block numbers in turn, for the phi with this place in the function.
  void setIncoming(uint32_t instruction, const Type* type, llvm::ArrayRef<Field> pairs);

  void branch(uint32_t block) { append(bitc::FUNC_CODE_INST_BR, nullptr, {block}); }
  void branchIf(Value condition, uint32_t ifTrue, uint32_t ifFalse) {
    append(bitc::FUNC_CODE_INST_BR, nullptr, {ifTrue, ifFalse, condition});
  }
  // `cases` has constants and block numbers in turn.
  void switchOn(Value selector, uint32_t otherwise, llvm::ArrayRef<Field> cases);
  void leave() { append(bitc::FUNC_CODE_INST_RET, nullptr, {}); }
  void leave(Value result) { append(bitc::FUNC_CODE_INST_RET, nullptr, {result}); }
  void unreachable() { append(bitc::FUNC_CODE_INST_UNREACHABLE, nullptr, {}); }

 private:
  // `type` is null or void if there is no result.
  Value append(bitc::FunctionCodes code, const Type* type, llvm::ArrayRef<Field> fields);
  Field fieldOf(SyncScope scope) {
    module_.hasSyncScopes = true;
    return static_cast<uint32_t>(scope);
  }
  // More fields for the last instruction.
  void extend(Field field) {
    module_.fields.push_back(field);
    ++module_.instructions.back().count;
  }

  Module& module_;
  Body* body_ = nullptr;
  uint32_t valueCount_ = 0;
  const Type* lastType_ = nullptr;
};

}  // namespace spirula::to_llvm::bc
