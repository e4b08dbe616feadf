// More of ir/views.h, for code that takes any module: the operands of types, of annotations, and of
// the rest of the module level.
#pragma once

#include "ir/views.h"

namespace spirula::view {

// Types

struct IntType {
  Of<Op::TypeInt> inst;
  uint32_t width = inst->word(0), signedness = inst->word(1);
};
struct FloatType {
  Of<Op::TypeFloat> inst;
  uint32_t width = inst->word(0);
  bool isIeee = inst->size == 1;

  // Needs: it is not IEEE's.
  FPEncoding encoding() const { return inst->as<FPEncoding>(1); }
};
struct VectorType {
  Of<Op::TypeVector> inst;
  Id component = inst.id(0);
  uint32_t lanes = inst->word(1);
};
struct MatrixType {
  Of<Op::TypeMatrix> inst;
  Id column = inst.id(0);
  uint32_t columns = inst->word(1);
};
// NV's has no `use`.
struct CooperativeMatrixType {
  Of<Op::TypeCooperativeMatrixKHR, Op::TypeCooperativeMatrixNV> inst;
  Id component = inst.id(0), scope = inst.id(1), rows = inst.id(2), columns = inst.id(3);
  Id use = inst.optionalId(4);
};
struct TensorType {
  Of<Op::TypeTensorARM> inst;
  Id element = inst.id(0), rank = inst.optionalId(1), shape = inst.optionalId(2);
};
// An image with a sampler, or with motion estimation.
struct WrappedImageType {
  Of<Op::TypeSampledImage, Op::TypeVmeImageINTEL> inst;
  Id image = inst.id(0);
};
struct PipeType {
  Of<Op::TypePipe> inst;
  AccessQualifier access = inst->as<AccessQualifier>(0);
};
struct ForwardPointer {
  Of<Op::TypeForwardPointer> inst;
  Id pointer = inst.id(0);
  StorageClass storage = inst->as<StorageClass>(1);
};

// Annotations

// On the whole target, or on a member.
struct AnyDecorate {
  Of<Op::Decorate, Op::DecorateId, Op::DecorateString, Op::MemberDecorate, Op::MemberDecorateString,
     Op::MemberDecorateIdEXT>
      inst;
  bool isOnMember =
      inst->op != Op::Decorate && inst->op != Op::DecorateId && inst->op != Op::DecorateString;
  Decoration decoration = inst->as<Decoration>(isOnMember ? 1 : 0);
  Operands parameters = inst.rest(isOnMember ? 2 : 1);

  // The first parameter.
  template <typename T = uint32_t>
  T value() const {
    return static_cast<T>(parameters.front().word);
  }
};
struct MemberName {
  Of<Op::MemberName> inst;
  uint32_t member = inst->word(0);

  std::string_view name() const { return inst->string(1); }
};
// The decoration LinkageAttributes.
struct Linkage {
  Of<Op::Decorate> inst;
  LinkageType type = inst->as<LinkageType>(inst->size - 1);

  std::string_view name() const { return inst->string(1); }
};

// The rest

// An instruction that is nothing but a string.
struct Text {
  Of<Op::String, Op::Name, Op::ExtInstImport, Op::TypeOpaque> inst;
  std::string_view text = inst->string(0);
};
struct Import {
  Of<Op::ExtInstImport> inst;
  std::string_view name = inst->string(0);

  // Debug information and the like, which a consumer may drop.
  bool isNonSemantic() const {
    return name.starts_with("NonSemantic.") || name == "OpenCL.DebugInfo.100" ||
           name == "DebugInfo";
  }
};
struct Source {
  Of<Op::Source> inst;
  SourceLanguage language = inst->as<SourceLanguage>(0);
  uint32_t version = inst->word(1);
  Id file = inst.optionalId(2);
};

// Instructions that no front end makes in all of their forms

// `size` is none for an OpCopyMemory. `access` has one set of memory operands, or two.
struct MemoryCopy {
  Of<Op::CopyMemory, Op::CopyMemorySized> inst;
  Id target = inst.id(0), source = inst.id(1);
  Id size = inst->op == Op::CopyMemorySized ? inst.id(2) : Id{};
  Operands access = inst.rest(size ? 3 : 2);
};
// Typed or untyped. `baseType` is none for a typed one.
struct AnyAccessChain {
  Of<> inst;
  bool isUntyped = inst->op != Op::AccessChain && inst->op != Op::InBoundsAccessChain &&
                   inst->op != Op::PtrAccessChain && inst->op != Op::InBoundsPtrAccessChain;
  Id baseType = isUntyped ? inst.id(0) : Id{}, base = inst.id(isUntyped ? 1 : 0);
  Operands indices = inst.rest(isUntyped ? 2 : 1);
};
// A loop's or a selection's control: the mask, and then its parameters.
struct MergeControl {
  Of<Op::SelectionMerge, Op::LoopMerge> inst;
  Operands operands = inst.rest(inst->op == Op::LoopMerge ? 2 : 1);
  uint32_t mask = operands.front().word;
};

inline bool isNonSemantic(const Module& m, const Inst& inst) {
  if (inst.op != Op::ExtInst && inst.op != Op::ExtInstWithForwardRefsKHR) return false;
  const Id set = ExtInst{inst}.set;
  return !m.isMathImport(set) && m.opOf(set) == Op::ExtInstImport && Import{m[set]}.isNonSemantic();
}

// What an OpSpecConstantOp computes, as an instruction that shares its operands.
inline Inst operationOf(const Inst& constant) {
  return {.data = constant.data + 1,
          .size = constant.size - 1,
          .op = SpecConstantOp{constant}.op,
          .type = constant.type,
          .annotations = constant.annotations,
          .loc = constant.loc};
}

}  // namespace spirula::view
