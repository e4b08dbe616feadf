// The syntax of each family of ops, in the notation of syntax.h.
#pragma once

#include "text/op_table.h"

namespace spirula::text::forms {

constexpr TypeRule sameAs(uint8_t slot) { return {TypeRule::Same, slot}; }
constexpr Slot value(TypeRule rule = {}) { return {SlotKind::Value, rule}; }
constexpr Slot attribute(SlotKind kind, std::string_view key, OperandKind enumKind = {}) {
  return {kind, {}, Demand::None, key, enumKind};
}
constexpr Slot scope(std::string_view key) {
  return attribute(SlotKind::EnumConstant, key, OperandKind::Scope);
}
constexpr Slot semantics(std::string_view key) {
  return attribute(SlotKind::EnumConstant, key, OperandKind::MemorySemantics);
}
constexpr Slot access(std::string_view key) {
  return attribute(SlotKind::QuotedMask, key, OperandKind::MemoryAccess);
}

inline constexpr TypeRule kPointee{TypeRule::Pointee, 0}, kBoolsLikeFirst{TypeRule::BoolsLike, 0};
inline constexpr Slot kValue = value(), kLikeFirst = value(sameAs(0)),
                      kLikeResult = value(sameAs(kResultSlot)), kPointeeValue = value(kPointee),
                      kCondition = value({TypeRule::Bool}),
                      kHalfOfResult = value({TypeRule::FirstMember, kResultSlot});
inline constexpr Slot kValues{SlotKind::Values}, kOptionalValue{SlotKind::OptionalValue},
    kUnsignedValue{SlotKind::Value, {}, Demand::Unsigned},
    kConstantValue{SlotKind::Value, {}, Demand::Constant},
    kClusterSize{SlotKind::OptionalValue, {}, Demand::Size},
    kResultStorage = attribute(SlotKind::ResultStorage, "storage_class");
inline constexpr Slot kExecutionScope = scope("execution_scope"),
                      kMemoryScope = scope("memory_scope"), kSemantics = semantics("semantics"),
                      kBarrierSemantics = semantics("memory_semantics"),
                      kAccess = access("memory_access"),
                      kAlignment = attribute(SlotKind::Alignment, "alignment"),
                      kIndices = attribute(SlotKind::Indices, "indices");
inline constexpr Slot kGroupOperation =
    attribute(SlotKind::Enum, "group_operation", OperandKind::GroupOperation);
inline constexpr Slot kImageOperands =
    attribute(SlotKind::QuotedMask, "image_operands", OperandKind::ImageOperands);
inline constexpr Slot kPackedFormat =
    attribute(SlotKind::OptionalEnum, "format", OperandKind::PackedVectorFormat);
inline constexpr Slot kMatrixLayout =
    attribute(SlotKind::EnumConstant, "matrix_layout", OperandKind::CooperativeMatrixLayout);
inline constexpr Slot kMatrixAccess =
    attribute(SlotKind::OptionalEnum, "memory_operand", OperandKind::MemoryAccess);
inline constexpr Slot kMatrixOperands =
    attribute(SlotKind::OptionalEnum, "matrix_operands", OperandKind::CooperativeMatrixOperands);

// clang-format off
// Arithmetic and logic.
inline constexpr Form
    kUnary{" %0 : ^0$", {kValue}, sameAs(0)},
    kNegate{" %0$ : ^r", {kLikeResult}},
    kBinary{" %0, %1$ : ^r", {kLikeResult, kLikeResult}},
    kTernary{" %0, %1, %2$ : ^r", {kLikeResult, kLikeResult, kLikeResult}},
    kTest{" %0 : ^0$", {kValue}, kBoolsLikeFirst},
    kCompare{" %0, %1 : ^0$", {kValue, kLikeFirst}, kBoolsLikeFirst},
    kSelect{" %0, %1, %2$ : ^0, ^r", {kValue, kLikeResult, kLikeResult}},
    kShift{" %0, %1$ : ^0, ^1", {kValue, kValue}, sameAs(0)},
    kFieldInsert{" %0, %1, %2, %3$ : ^0, ^2, ^3", {kValue, kLikeFirst, kValue, kValue}, sameAs(0)},
    kFieldExtract{" %0, %1, %2$ : ^0, ^1, ^2", {kValue, kValue, kValue}, sameAs(0)},
    kExtended{"$ %0, %1 : ^r", {kHalfOfResult, kHalfOfResult}},
    kCast{" %0$ : ^0 to ^r", {kValue}},
    kExplicitCast{" %0$ : ^0 to ^r", {kValue, kResultStorage}},
    kUnaryTo{" %0$ : ^0 -> ^r", {kValue}},
    kBinaryTo{" %0, %1$ : ^0, ^1 -> ^r", {kValue, kValue}},
    kScale{" %0, %1$ : (^0, ^1) -> ^r", {kValue, kValue}},
    kDot{" %0, %1$ : ^0 -> ^r", {kValue, kLikeFirst}},
    kIntDot{" %0, %1?2, #2;$ : ^0 -> ^r", {kValue, kLikeFirst, kPackedFormat}},
    kIntDotAdd{" %0, %1, %2?3, #3;$ : ^0 -> ^r", {kValue, kLikeFirst, kLikeResult, kPackedFormat}},
    kPack{"$ %0 : ^0 -> ^r", {kValue}},
    kLdexp{"$ %0 : ^0, %1 : ^1 -> ^r", {kValue, kValue}, sameAs(0)},
    kMix{"$ %0 : ^0, %1 : ^1, %2 : ^2 -> ^r", {kValue, kLikeFirst, kLikeFirst}, sameAs(0)};

// Composites.
inline constexpr Form
    kConstruct{" %0$ : ~(^0) -> ;^r", {kValues}},
    kExtract{" %0#1 : ^0", {kValue, kIndices}, {TypeRule::Extracted, 0}},
    kInsert{" %0, %1#2 : ^0 into ^1", {kValue, kValue, kIndices}, sameAs(1)},
    kShuffle{"$ #2 %0, %1 : ^0, ^1 -> ^r",
             {kValue, kValue, attribute(SlotKind::Indices, "components")}},
    kExtractDynamic{" %0[%1]$ : ^0, ^1", {kValue, kValue}, {TypeRule::Element, 0}},
    kInsertDynamic{" %1, %0[%2]$ : ^0, ^2", {kValue, value({TypeRule::Element, 0}), kValue},
                   sameAs(0)};

// Memory.
inline constexpr Form
    kVariable{"?1 init(%1);$ : ^r",
              {kResultStorage, {SlotKind::OptionalValue, {TypeRule::Pointee, kResultSlot},
                                Demand::Constant}}},
    kLoad{" &0 %0?1 [#1?2, #2;];$ : *0", {kValue, kAccess, kAlignment}, kPointee},
    kStore{" &0 %0, %1?2 [#2?3, #3;]; : *0$", {kValue, kPointeeValue, kAccess, kAlignment}},
    kCopy{" &0 %0, &1 %1?2 [#2?3, #3;];?4, [#4?5, #5;];!,$ : *0",
          {kValue, value({TypeRule::SamePointee, 0}), kAccess, kAlignment,
           access("source_memory_access"), attribute(SlotKind::Alignment, "source_alignment")}},
    kBlockWrite{" &0 %0, %1 : *0", {kValue, kPointeeValue}},
    kChain{" %0[%1]$ : ^0~, ^1;~ -> ^r;", {kValue, kValues}, {TypeRule::Indexed, 0}},
    kPtrChain{" %0[%1!,?2 %2;]$ : ^0, ^1?2, ^2;~ -> ^r;", {kValue, kValue, kValues},
              {TypeRule::Indexed, 0}},
    kAtomicStep{" #1 #2 %0$ : ^0", {kValue, kMemoryScope, kSemantics}, kPointee},
    kAtomic{" #1 #2 %0, %3$ : ^0", {kValue, kMemoryScope, kSemantics, kPointeeValue}, kPointee},
    kAtomicCompare{" #1 #2 #3 %0, %4, %5$ : ^0",
                   {kValue, kMemoryScope, semantics("equal_semantics"),
                    semantics("unequal_semantics"), kPointeeValue, kPointeeValue}, kPointee},
    kMemoryBarrier{" #0, #1$", {kMemoryScope, kBarrierSemantics}},
    kControlBarrier{" #0, #1, #2$", {kExecutionScope, kMemoryScope, kBarrierSemantics}},
    kSplitBarrier{" #0!, #1!, #2$", {kExecutionScope, kMemoryScope, kBarrierSemantics}};

// Groups.
inline constexpr Form
    kElect{" #0$ : ^r", {kExecutionScope}},
    kVote{" #0 %1$ : ^r", {kExecutionScope, kCondition}},
    kBallot{" %0$ : ^r", {kCondition}},
    kGroupQuery{" #0 %1$ : ^1, ^r", {kExecutionScope, kValue}},
    kBitCount{" #0 #1 %2$ : ^2 -> ^r", {kExecutionScope, kGroupOperation, kValue}},
    kGroupShuffle{" #0 %1, %2$ : ^1, ^2", {kExecutionScope, kValue, kUnsignedValue}, sameAs(1)},
    kBroadcast{" #0 %1, %2$ : ^1, ^2", {kExecutionScope, kValue, kConstantValue}, sameAs(1)},
    kQuadSwap{" #0 %1 %2$ : ^1, ^2", {kExecutionScope, kValue, kConstantValue}, sameAs(1)},
    kRotate{" #0 %1, %2?3, cluster_size(%3);$ : ^1, ^2?3, ^3; -> ^r",
            {kExecutionScope, kValue, kUnsignedValue, kClusterSize}, sameAs(1)},
    kGroupReduce{" #0 #1 %2$ : ^2", {kExecutionScope, kGroupOperation, kValue}, sameAs(2)},
    kClusterReduce{" #0 #1 %2?3 cluster_size(%3);$ : ^2?3~, ^3;;~ -> ^r;",
                   {kExecutionScope, kGroupOperation, kValue, kClusterSize}, sameAs(2)};

// Images and cooperative matrices.
inline constexpr Form
    kImageOf{" %0$ : ^0", {kValue}, {TypeRule::ImageOf, 0}},
    kImageRead{" %0, %1?2 [#2];?3, %3;$ : ^0, ^1?3, ^3; -> ^r",
               {kValue, kValue, kImageOperands, kValues}},
    kImageCompare{" %0, %1, %2?3 [#3];?4, %4;$ : ^0, ^1, ^2?4, ^4; -> ^r",
                  {kValue, kValue, kValue, kImageOperands, kValues}},
    kImageWrite{" %0, %1, %2?3 [#3];?4, %4;$ : ^0, ^1, ^2?4, ^4;",
                {kValue, kValue, kValue, kImageOperands, kValues}},
    kMatrixLength{"$ : #0", {attribute(SlotKind::Type, "cooperative_matrix_type")},
                  {TypeRule::Int32}},
    kMatrixLoad{" %0, %2, #1?3, #3;?4, #4;$ : ^0, ^2 -> ^r",
                {kValue, kMatrixLayout, kValue, kMatrixAccess, kAlignment}},
    kMatrixStore{" %0, %1, %3, #2?4, #4;?5, #5;$ : ^0, ^1, ^3",
                 {kValue, kValue, kMatrixLayout, kValue, kMatrixAccess, kAlignment}},
    kMatrixMulAdd{" %0, %1, %2?3, #3;$ : ^0, ^1 -> ^2", {kValue, kValue, kValue, kMatrixOperands},
                  sameAs(2)};

// The rest.
inline constexpr Form
    kNullary{"$"},
    kUndef{"$ : ^r"},
    kAssume{" %0$", {kCondition}},
    kReturnValue{" %0$ : ^0", {kValue}},
    kCall{" #0(%1)$ : (^1) -> ^r", {attribute(SlotKind::Symbol, "callee"), kValues}},
    kPrintf{" %0?1 %1;$ : ^0?1, ^1; -> ^r", {kValue, kValues}},
    kMeshOutputs{" %0, %1$ : ^0, ^1", {kValue, kValue}},
    kMeshTasks{" %0, %1, %2?3, %3;$ : ^0, ^1, ^2?3, ^3;", {kValue, kValue, kValue, kOptionalValue}};
// clang-format on

}  // namespace spirula::text::forms
