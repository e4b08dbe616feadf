// The records of instructions, but for control flow and calls. Each comment gives the operands.
#include <llvm/Bitcode/LLVMBitCodes.h>

#include "from_llvm/functions/function_importer.h"
#include "from_llvm/functions/operations.h"
#include "ir/views.h"
#include "opencl/builtins/ir_types.h"

namespace spirula::from_llvm {

namespace bitc = llvm::bitc;

Id FunctionImporter::lowerInstruction() {
  switch (code()) {
  case bitc::FUNC_CODE_INST_UNOP: return lowerUnary();
  case bitc::FUNC_CODE_INST_BINOP: return lowerBinary();
  case bitc::FUNC_CODE_INST_CAST: return lowerCast();
  case bitc::FUNC_CODE_INST_CMP2: return lowerComparison();
  case bitc::FUNC_CODE_INST_VSELECT: return lowerSelect();
  case bitc::FUNC_CODE_INST_FREEZE: return lowerFreeze();
  case bitc::FUNC_CODE_INST_GEP: return lowerElementPointer();
  case bitc::FUNC_CODE_INST_EXTRACTELT:
  case bitc::FUNC_CODE_INST_INSERTELT:
  case bitc::FUNC_CODE_INST_SHUFFLEVEC: return lowerVectorOperation();
  case bitc::FUNC_CODE_INST_EXTRACTVAL:
  case bitc::FUNC_CODE_INST_INSERTVAL: return lowerAggregateOperation();
  case bitc::FUNC_CODE_INST_ALLOCA: return lowerAlloca();
  case bitc::FUNC_CODE_INST_LOAD:
  case bitc::FUNC_CODE_INST_LOADATOMIC: return lowerLoad();
  case bitc::FUNC_CODE_INST_STORE:
  case bitc::FUNC_CODE_INST_STOREATOMIC: return lowerStore();
  case bitc::FUNC_CODE_INST_ATOMICRMW:
  case bitc::FUNC_CODE_INST_ATOMICRMW_OLD: return lowerAtomicModify();
  case bitc::FUNC_CODE_INST_CMPXCHG: return lowerCompareExchange();
  case bitc::FUNC_CODE_INST_CALL: return lowerCall();
  case bitc::FUNC_CODE_INST_INVOKE: return lowerInvoke();
  case bitc::FUNC_CODE_INST_PHI: return startPhi();
  case bitc::FUNC_CODE_INST_FENCE: fence(b_, takeSynchronization()); break;
  case bitc::FUNC_CODE_INST_RET: lowerReturn(); break;
  case bitc::FUNC_CODE_INST_BR: lowerBranch(); break;
  case bitc::FUNC_CODE_INST_SWITCH: lowerSwitch(); break;
  case bitc::FUNC_CODE_INST_UNREACHABLE: b_.emit(Op::Unreachable, {}, {}); break;
  case bitc::FUNC_CODE_INST_RESUME:
  case bitc::FUNC_CODE_INST_LANDINGPAD:
    refuse("SPIR-V has no exceptions; compile with -fno-exceptions");
  case bitc::FUNC_CODE_INST_INDIRECTBR:
  case bitc::FUNC_CODE_INST_CALLBR: refuse("SPIR-V cannot branch to an address; use a switch");
  case bitc::FUNC_CODE_INST_VAARG: refuse("SPIR-V has no variadic functions");
  default: refuse("an instruction of this kind (bitcode record {}) is not supported", code());
  }
  return {};
}

// They hold for all that the current instruction becomes.
void FunctionImporter::useFastMath(uint64_t flags) {
  const MetadataRef accuracy = attachment(MetadataKind::FpMath);
  if (flags == 0 && accuracy == 0) return;
  const Metadata& metadata = context_.bitcode.metadata;
  const std::optional<uint64_t> error = metadata.value(metadata.element(accuracy, 0));
  const double ulps = error ? constantFloat(m_, constants_.get(*error, b_.loc)).value_or(0) : 0;
  b_.fastMath = flags_.fastMath(flags, ulps > 0 ? static_cast<float>(ulps) : 0);
}

// Typed value, opcode, [flags].
Id FunctionImporter::lowerUnary() {
  const Id operand = takeTypedValue();
  const uint64_t opcode = take();
  useFastMath(takeOptional());
  return unaryOperation(b_, opcode, operand);
}

// Typed value, value, opcode, [flags].
Id FunctionImporter::lowerBinary() {
  const Id left = takeTypedValue();
  const Id right = takeValue();
  const uint64_t opcode = take();
  const uint64_t flags = takeOptional();
  const bool hasFloats = isFloat(m_, m_.typeOf(left));
  if (hasFloats) useFastMath(flags);
  const Id result = binaryOperation(b_, opcode, left, right);
  if (!hasFloats && flags != 0 && isFresh(result)) flags_.applyWrapFlags(result, flags);
  return result;
}

// Typed value, type, opcode, [flags].
Id FunctionImporter::lowerCast() {
  const Id operand = takeTypedValue();
  const Id type = takeType();
  const uint64_t opcode = take();
  if (opcode == bitc::CAST_FPTRUNC || opcode == bitc::CAST_FPEXT) useFastMath(takeOptional());
  if (opcode == bitc::CAST_INTTOPTR) context_.types.refuseShortPointer(type);
  return castOperation(b_, opcode, operand, type);
}

// Typed value, value, predicate, [flags].
Id FunctionImporter::lowerComparison() {
  const Id left = takeTypedValue();
  const Id right = takeValue();
  const uint64_t predicate = take();
  if (hasMore() && isFloat(m_, m_.typeOf(left))) useFastMath(take());
  return comparison(b_, predicate, left, right);
}

// Typed value, value, typed condition.
Id FunctionImporter::lowerSelect() {
  const Id ifTrue = takeTypedValue();
  const Id ifFalse = takeValue();
  return selection(b_, takeTypedValue(), ifTrue, ifFalse);
}

// Typed value.
Id FunctionImporter::lowerFreeze() {
  const Id operand = takeTypedValue(), type = m_.typeOf(operand);
  // Builtins need to see their constants and handles.
  const bool isDefined = constantBits(m_, operand) || opencl::isHandle(m_, type);
  return isDefined ? operand : b_.emit(Op::Freeze, type, {operand});
}

// Flags, pointee type, typed base, typed indices.
Id FunctionImporter::lowerElementPointer() {
  const bool inBounds = (take() >> bitc::GEP_INBOUNDS & 1) != 0;
  const Id pointee = takeType();
  const Id base = takeTypedValue();
  arguments_.clear();
  while (hasMore()) arguments_.push_back(takeTypedValue());
  return elementPointer(b_, context_.layout, pointee, base, arguments_, inBounds);
}

// Typed vector, a value unless it extracts, typed index or mask.
Id FunctionImporter::lowerVectorOperation() {
  const Id vector = takeTypedValue();
  if (code() == bitc::FUNC_CODE_INST_EXTRACTELT) {
    return extractElement(b_, vector, takeTypedValue());
  }
  const Id second = takeValue();
  const Id third = takeTypedValue();
  return code() == bitc::FUNC_CODE_INST_INSERTELT ? insertElement(b_, vector, second, third)
                                                  : shuffleVector(b_, vector, second, third);
}

// Typed aggregate, a typed value if it inserts, indices.
Id FunctionImporter::lowerAggregateOperation() {
  const Id aggregate = takeTypedValue();
  if (code() == bitc::FUNC_CODE_INST_EXTRACTVAL) {
    return extractValue(b_, aggregate, rest());
  }
  const Id part = takeTypedValue();
  return insertValue(b_, aggregate, part, rest());
}

// Type, the count's type, the count's absolute number, alignment and flags, [address space].
Id FunctionImporter::lowerAlloca() {
  const Id type = context_.types.valueType(record()[0]);
  const Id count = value(record()[2]);
  const uint64_t alignment = (record()[3] & 0x1f) | (record()[3] >> 8 & 0x7) << 5;
  const Id pointerType = context_.types.pointerType(record().orZero(4));
  const StorageClass storage = storageOf(m_, pointerType);
  if (storage != StorageClass::Function && storage != StorageClass::Generic) {
    refuse("an alloca must be in the private address space");
  }
  const Id room = allocate(b_, context_, type, count, decodeAlignment(alignment), isInLoop());
  return castPointer(b_, room, pointerType);
}

// Alignment, whether it is volatile.
Access FunctionImporter::takeAccess(Id pointer, Id type) {
  // Unoptimised code keeps each pointer in a variable of its own, which has room for any.
  if (context_.types.hasShortPointers()) {
    const Id slot =
        m_.opOf(pointer) == Op::PtrCastToGeneric ? view::Unary{m_[pointer]}.value : pointer;
    if (!isVariableOp(m_.opOf(slot)) || dataTypeOf(m_, slot) != type) {
      context_.types.refuseShortPointer(type);
    }
  }
  Access access{decodeAlignment(take())};
  if (access.alignment == 0) access.alignment = context_.layout.alignmentOf(type);
  if (take() != 0) access.flags |= MemoryAccess::Volatile;
  if (attachment(MetadataKind::Nontemporal) != 0) access.flags |= MemoryAccess::Nontemporal;
  return access;
}

// Ordering, scope.
Synchronization FunctionImporter::takeSynchronization() {
  const uint64_t ordering = take();
  const uint64_t scope = take();
  const std::vector<std::string>& names = context_.bitcode.syncScopes;
  return {ordering, scope < names.size() ? names[scope] : std::string_view{}};
}

// Typed pointer, type, access, [synchronization].
Id FunctionImporter::lowerLoad() {
  const Id pointer = takeTypedValue();
  const Id type = takeType();
  const Access access = takeAccess(pointer, type);
  if (code() == bitc::FUNC_CODE_INST_LOADATOMIC) {
    return atomicLoad(b_, type, pointer, takeSynchronization());
  }
  return loadValue(b_, context_.layout, type, withCacheControls(pointer, 0, type), access);
}

// Typed pointer, typed value, access, [synchronization].
Id FunctionImporter::lowerStore() {
  const Id pointer = takeTypedValue();
  const Id stored = takeTypedValue();
  const Access access = takeAccess(pointer, m_.typeOf(stored));
  if (code() == bitc::FUNC_CODE_INST_STOREATOMIC) {
    atomicStore(b_, pointer, stored, takeSynchronization());
  } else {
    storeValue(b_, context_.layout, withCacheControls(pointer, 1, m_.typeOf(stored)), stored,
               access);
  }
  return {};
}

// Typed pointer, value (typed since LLVM 13), operation, whether it is volatile, synchronization.
Id FunctionImporter::lowerAtomicModify() {
  const Id pointer = takeTypedValue();
  const Id operand = code() == bitc::FUNC_CODE_INST_ATOMICRMW ? takeTypedValue() : takeValue();
  const uint64_t operation = take();
  take();
  return atomicModify(b_, operation, pointer, operand, takeSynchronization());
}

// Typed pointer, typed value, value, whether it is volatile, synchronization, ordering on failure.
Id FunctionImporter::lowerCompareExchange() {
  const Id pointer = takeTypedValue();
  const Id expected = takeTypedValue();
  const Id desired = takeValue();
  take();
  const Synchronization sync = takeSynchronization();
  return compareExchange(b_, pointer, expected, desired, sync, take());
}

}  // namespace spirula::from_llvm
