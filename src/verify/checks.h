// The checks that are code and not data, by file. Each complains with `reject`.
#pragma once

#include "verify/context.h"

namespace spirula::verifier {

using Check = void(Context&, const Inst&);

// rules.cpp: holds an instruction to its rule from spec/typing.txt.
void checkRule(Context& c, const Inst& inst, const spec::OpSpec& op);
// Whether the rule looks only at an instruction's `Form`, unless it clears `setsPrecedent`.
bool goesByForm(Typing typing);

// types.cpp. A pointer's facts need nothing of its pointee, so they can be had early.
TypeFacts pointerFacts(const Context& c, Id pointer);
TypeFacts checkTypeDeclaration(Context& c, Id type);
void checkTypesAreUnique(Context& c);

// constants.cpp
Check checkConstant;

// arithmetic.cpp
Check checkPairArithmetic, checkIntDot, checkMatrix, checkSelect, checkPointerConversion,
    checkGenericCast, checkBitcast, checkCooperativeMatrix;

// composites.cpp
Check checkCopyLogical, checkConstruct, checkCompositePart, checkShuffle;
// That the operands are the result's parts, one by one or one for all.
void checkParts(Context& c, const Inst& inst, bool isReplicated);

// variables.cpp
Check checkVariable;
void checkBlockLayouts(Context& c);

// memory.cpp
Check checkLoadOrStore, checkCopyMemory, checkAccessChain, checkArrayLength, checkPointerCompare,
    checkLifetime;
// Whether the instruction may take or give a pointer of this type under logical addressing.
void checkLogicalPointer(const Context& c, const Inst& inst, Id type, bool isResult);

// synchronization.cpp
Check checkAtomic, checkBarrier, checkClock, checkGroup, checkGroupCopy, checkPipe;
void checkMemoryScope(Context& c, Id scope);

// images.cpp
Check checkImageType, checkImageHandle, checkImageQuery, checkImageAccess;

// extended.cpp
Check checkExtended;
Check checkImport;
// Debug information and the like, whose operands may be of any kind.
inline bool isNonSemantic(const Context& c, const Inst& inst) {
  return view::isNonSemantic(c.m, inst);
}
// Whether that operand of a non-semantic instruction may be defined after it.
bool mayReferForward(const Context& c, const Inst& inst, size_t position);

// functions.cpp
Check checkBranch, checkMerge, checkReturn, checkCall;
void checkFunctionHeader(Context& c, const Function& function);

// decorations.cpp
void checkAnnotations(Context& c, Id target);
// Needs: the function has no faults.
void checkRoundedValues(Context& c, const Function& function);

// entry_points.cpp
void checkModels(Context& c);
void checkEntryPoints(Context& c);

// stage_instructions.cpp: those that spec/typing.txt leaves unchecked pass here.
Check checkStageInstruction;
// Whether it is the matrix between an object's space and the world's.
bool isTransform(const Context& c, const TypeFacts& type);

// stage_interfaces.cpp: for Vulkan, on a variable's data or a member of this type.
void checkComponent(const Context& c, Id type, uint32_t component);

}  // namespace spirula::verifier
