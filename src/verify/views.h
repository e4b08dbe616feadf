// Views, as in ir/views.h, of instructions whose operands only the verifier looks at.
#pragma once

#include "ir/declaration_views.h"

namespace spirula::verifier {

// The parameters are sizes, and perhaps a scope and a use.
struct OpenShapeType {
  view::Of<Op::TypeVectorIdEXT, Op::TypeCooperativeMatrixKHR, Op::TypeCooperativeMatrixNV> inst;
  Operands parameters = inst.rest(1);
};

// Any group instruction. For those that read another invocation, `invocation` says which.
struct GroupOperands {
  view::Of<> inst;
  Id execution = inst.id(0), invocation = inst.optionalId(2), clusterSize = inst.optionalId(3);

  // Needs: it is a reduction, a scan or a count.
  GroupOperation operation() const { return inst->as<GroupOperation>(1); }
};
struct AsyncCopy {
  view::Of<Op::GroupAsyncCopy> inst;
  Id destination = inst.id(1), source = inst.id(2), count = inst.id(3), stride = inst.id(4);
  Id event = inst.id(5);
};
struct WaitEvents {
  view::Of<Op::GroupWaitEvents> inst;
  Id count = inst.id(1), events = inst.id(2);
};
struct ReadClock {
  view::Of<Op::ReadClockKHR> inst;
  Id scope = inst.id(0);
};

struct IntDot {
  view::Of<> inst;
  bool accumulates =
      inst->op == Op::SDotAccSat || inst->op == Op::UDotAccSat || inst->op == Op::SUDotAccSat;
  Id left = inst.id(0), accumulator = accumulates ? inst.id(2) : Id{};
  bool hasFormat = inst->size > (accumulates ? 3U : 2U);
};
struct ExplicitCast {
  view::Of<Op::GenericCastToPtrExplicit> inst;
  StorageClass storage = inst->as<StorageClass>(1);
};
struct MatrixMulAdd {
  view::Of<Op::CooperativeMatrixMulAddKHR> inst;
  Id a = inst.id(0), b = inst.id(1), c = inst.id(2);
};
// `matrix` is none for a load.
struct MatrixAccess {
  view::Of<Op::CooperativeMatrixLoadKHR, Op::CooperativeMatrixStoreKHR> inst;
  bool isLoad = inst->op == Op::CooperativeMatrixLoadKHR;
  Id pointer = inst.id(0), matrix = isLoad ? Id{} : inst.id(1);
  Id layout = inst.id(isLoad ? 1 : 2), stride = inst.optionalId(isLoad ? 2 : 3);
};

struct ArrayLength {
  view::Of<Op::ArrayLength, Op::UntypedArrayLengthKHR> inst;
  bool isUntyped = inst->op == Op::UntypedArrayLengthKHR;
  Id structType = isUntyped ? inst.id(0) : Id{}, pointer = inst.id(isUntyped ? 1 : 0);
  uint32_t member = inst->word(inst->size - 1);
};

// As they are written, which may be more than a flag.
struct ImageFlags {
  view::Of<Op::TypeImage> inst;
  uint32_t arrayed = inst->word(3), multisampled = inst->word(4);
};
// Any read, write or query. `extra` is a depth, a component, a texel or a sample.
struct ImageUse {
  view::Of<> inst;
  Id image = inst.id(0), coordinate = inst.optionalId(1), extra = inst.optionalId(2);

  // The mask and its parameters, or nothing.
  Operands imageOperands(bool hasExtra) const { return inst.rest(hasExtra ? 3 : 2); }
};
struct SizeQuery {
  view::Of<Op::ImageQuerySizeLod> inst;
  Id level = inst.id(1);
};
struct SampledImage {
  view::Of<Op::SampledImage> inst;
  Id image = inst.id(0), sampler = inst.id(1);
};

}  // namespace spirula::verifier
