// Names and decorations: what each may stand on.
#include <algorithm>

#include "ir/rewriter.h"
#include "verify/built_ins.h"
#include "verify/checks.h"
#include "verify/signature.h"

namespace spirula::verifier {
namespace {

bool isOnlyForMembers(Decoration decoration) {
  return isAnyOf(decoration, Decoration::RowMajor, Decoration::ColMajor, Decoration::MatrixStride);
}

bool isNeverForMembers(Decoration decoration) {
  using enum Decoration;
  return isAnyOf(decoration, SpecId, Block, BufferBlock, ArrayStride, GLSLShared, GLSLPacked,
                 CPacked, Aliased, Constant, Uniform, UniformId, SaturatedConversion, Index,
                 Binding, DescriptorSet, FuncParamAttr, FPRoundingMode, FPFastMathMode,
                 LinkageAttributes, NoContraction, InputAttachmentIndex, Alignment, MaxByteOffset,
                 AlignmentId, MaxByteOffsetId, NoSignedWrap, NoUnsignedWrap, NonUniform,
                 RestrictPointer, AliasedPointer, CounterBuffer);
}

// What the target should have been, or null if it is right.
const char* wantedTarget(const Context& c, Decoration decoration, Id id) {
  using enum Decoration;
  const Op op = c.m.opOf(id);
  const auto unless = [](bool isRight, const char* wanted) { return isRight ? nullptr : wanted; };
  switch (decoration) {
  case SpecId:
    return unless(isAnyOf(op, Op::SpecConstant, Op::SpecConstantTrue, Op::SpecConstantFalse,
                          Op::SpecConstantDataKHR, Op::SpecConstantStringAMDX),
                  "a scalar specialization constant");
  case Block:
  case BufferBlock:
  case GLSLShared:
  case GLSLPacked:
  case CPacked: return unless(op == Op::TypeStruct, "a struct type");
  case ArrayStride:
    return unless(isArray(c.m, id) || isPointer(c.m, id), "an array or pointer type");
  case ArrayStrideIdEXT: return unless(isArray(c.m, id), "an array type");
  case NoPerspective:
  case Flat:
  case Patch:
  case Centroid:
  case Sample:
  case Restrict:
  case Aliased:
  case Volatile:
  case Coherent:
  case NonWritable:
  case NonReadable:
  case XfbBuffer:
  case XfbStride:
  case Component:
  case Stream:
  case PerPrimitiveEXT:
  case RestrictPointer:
  case AliasedPointer:
    return unless(c.typeOf(id).isPointer() &&
                      (isVariableOp(op) || isAnyOf(op, Op::FunctionParameter, Op::RawAccessChainNV,
                                                   Op::BufferPointerEXT)),
                  "a variable or a pointer parameter");
  case BuiltIn: return unless(isVariableOp(op) || isConstantOp(op), "a variable or a constant");
  case Invariant:
  case Constant:
  case Location:
  case Index:
  case PerVertexKHR:
  case Binding:
  case DescriptorSet:
  case InputAttachmentIndex: return unless(isVariableOp(op), "a variable");
  case NoSignedWrap:
  case NoUnsignedWrap:
    return unless(
        isAnyOf(op, Op::IAdd, Op::ISub, Op::IMul, Op::ShiftLeftLogical, Op::SNegate, Op::ExtInst),
        "integer addition, subtraction, multiplication, negation or a left shift");
  case Uniform:
  case UniformId:
    return unless(c[id].role == Role::Value && c.typeOf(id).op != Op::TypeVoid, "a value");
  case RelaxedPrecision: return unless(!isTypeOp(op), "a value or a member");
  case FPRoundingMode:
    if (c.isShader) return unless(op == Op::FConvert, "an OpFConvert, in a shader");
    return unless(spec::of(op).category == Category::Conversion, "a conversion");
  default: return unless(!isOnlyForMembers(decoration), "a member of a struct");
  }
}

void checkAccessLimit(const Context& c, Id target, Decoration decoration) {
  const Id pointer = c.m.typeOf(target);
  const StorageClass storage = storageOf(c.m, pointer);
  const Id pointee = pointeeOf(c.m, pointer);
  if (!pointee) return;
  const Id data = withoutArrays(c.m, pointee);
  const bool isResource =
      storage == StorageClass::StorageBuffer || isBlock(c.m, data) ||
      c.m.opOf(data) == Op::TypeTensorARM ||
      (c.m.opOf(data) == Op::TypeImage && view::ImageType{c.m[data]}.sampled != 1);
  const bool isTable = decoration == Decoration::NonWritable && c.m.version >= spirvVersion(4) &&
                       isAnyOf(storage, StorageClass::Function, StorageClass::Private);
  if (isResource || isTable || !isAnyOf(c.m.opOf(target), Op::Variable, Op::FunctionParameter))
    return;
  reject("{} cannot decorate {}, which is no buffer or storage image", spec::nameOf(decoration),
         c.name(pointer));
}

void checkVulkanStorage(const Context& c, Decoration decoration, StorageClass storage) {
  using enum Decoration;
  const bool isResource = isAnyOf(storage, StorageClass::StorageBuffer, StorageClass::Uniform,
                                  StorageClass::UniformConstant, StorageClass::TileAttachmentQCOM);
  const bool isInternal = isAnyOf(storage, StorageClass::Function, StorageClass::Private,
                                  StorageClass::Workgroup, StorageClass::PushConstant);
  const bool isInterface = isAnyOf(storage, StorageClass::Input, StorageClass::Output);
  const auto allowIf = [&](bool isAllowed, Vuid rule) {
    if (isAllowed) return;
    reject("for Vulkan, {} storage cannot have {}{}", spec::nameOf(storage),
           spec::nameOf(decoration), c.cite(rule));
  };
  switch (decoration) {
  case Binding:
  case DescriptorSet: return allowIf(isResource, "DescriptorSet-06491");
  case Location: return allowIf(!isResource && !isInternal, "Location-06672");
  case Component: return allowIf(isInterface, "Location-06672");
  case Index: return allowIf(storage == StorageClass::Output, nullptr);
  case PerVertexKHR: return allowIf(storage == StorageClass::Input, "PerVertexKHR-06777");
  case Flat:
  case NoPerspective:
  case Centroid:
  case Sample: return allowIf(isInterface, "Flat-04670");
  case Invariant: return allowIf(isInterface, "Invariant-04677");
  case InputAttachmentIndex:
    return allowIf(storage == StorageClass::UniformConstant, "InputAttachmentIndex-06678");
  default: return;
  }
}

void checkOnWhole(Context& c, Id target, const Inst& note) {
  const view::AnyDecorate decorate{note};
  const Decoration decoration = decorate.decoration;
  if (const char* wanted = wantedTarget(c, decoration, target)) {
    reject("{} can only decorate {}, not an Op{}", spec::nameOf(decoration), wanted,
           spec::nameOf(c.m.opOf(target)));
  }
  bool takesIds = false;
  c.m.forEachId(note, [&](Id parameter) {
    takesIds = true;
    require(parameter != target, "the target cannot be a parameter of its own decoration");
  });
  require(takesIds == (note.op == Op::DecorateId),
          "OpDecorateId is for the decorations that take ids, and only for those");
  if (isAnyOf(decoration, Decoration::NonWritable, Decoration::NonReadable))
    checkAccessLimit(c, target, decoration);
  if (decoration == Decoration::FPRoundingMode && c.isShader) c.roundedValues[target] = true;
  if (decoration == Decoration::BuiltIn) checkBuiltIn(c, target, decorate.value<BuiltIn>());
  if (c.isVulkan && isVariableOp(c.m.opOf(target))) {
    checkVulkanStorage(c, decoration, view::Variable{c.m[target]}.storage);
    if (decoration == Decoration::Component) {
      checkComponent(c, dataTypeOf(c.m, target), decorate.value());
    }
  }
  c.requireForVulkan(decoration != Decoration::FPRoundingMode ||
                         decorate.value<FPRoundingMode>() <= FPRoundingMode::RTZ,
                     "FPRoundingMode-04675", "Vulkan rounds only to nearest even, or towards zero");
}

void checkOnMember(const Context& c, Id target, uint32_t member, view::AnyDecorate decorate) {
  const Decoration decoration = decorate.decoration;
  if (isNeverForMembers(decoration))
    reject("{} cannot decorate a member", spec::nameOf(decoration));
  if (!c.isVulkan || member >= c.m[target].size) return;
  if (decoration == Decoration::BuiltIn) {
    checkBuiltInMember(c, target, member, decorate.value<BuiltIn>());
  } else if (decoration == Decoration::Component) {
    checkComponent(c, partType(c.m, target, member), decorate.value());
  }
}

void checkAnywhere(const Context& c, Decoration decoration) {
  if (c.m.memoryModel == MemoryModel::Vulkan &&
      isAnyOf(decoration, Decoration::Coherent, Decoration::Volatile)) {
    reject("the Vulkan memory model has operands in place of {}", spec::nameOf(decoration));
  }
  if (c.isVulkan && isAnyOf(decoration, Decoration::GLSLShared, Decoration::GLSLPacked)) {
    reject("Vulkan has no {}{}", spec::nameOf(decoration), c.cite("GLSLShared-04669"));
  }
}

// Decorations that rule each other out share a key. Those that may repeat have none.
std::optional<Decoration> exclusiveKey(Decoration decoration) {
  using enum Decoration;
  switch (decoration) {
  case BufferBlock: return Block;
  case ColMajor: return RowMajor;
  case Aliased: return Restrict;
  case NoContraction: return FPFastMathMode;
  case FuncParamAttr:
  case UserSemantic: return std::nullopt;
  default: return decoration;
  }
}

struct Claim {
  uint32_t member;
  Decoration key, decoration;
  Id note;
};

std::optional<Claim> claimOf(uint32_t member, Decoration decoration, Id note) {
  const std::optional<Decoration> key = exclusiveKey(decoration);
  return key ? std::optional(Claim{member, *key, decoration, note}) : std::nullopt;
}

// Most float operations of a shader have it, and it fits anything.
bool isNoContraction(const Inst& note) {
  return note.op == Op::Decorate && view::Decorate{note}.decoration == Decoration::NoContraction;
}

// Most decorations are right for all targets of one opcode and type, whatever their parameters.
// Returns those three as one number, or zero for any other annotation.
uint64_t formOf(const Inst& target, const Inst& note) {
  if (note.op != Op::Decorate || !target.type) return 0;
  const Decoration decoration = view::Decorate{note}.decoration;
  if (isAnyOf(decoration, Decoration::BuiltIn, Decoration::Component, Decoration::FPRoundingMode))
    return 0;
  return uint64_t{target.type.raw} << 32 | Operand(decoration).word << 16 |
         static_cast<uint16_t>(target.op);
}

// Returns what the annotation claims, unless that may repeat.
std::optional<Claim> checkAnnotation(Context& c, Id target, Id id) {
  const Inst& note = c.m[id];
  const uint64_t form = formOf(c.m[target], note);
  uint64_t& passed = c.passedDecorations[form % c.passedDecorations.size()];
  if (form != 0 && form == passed)
    return claimOf(kWholeTarget, view::Decorate{note}.decoration, id);
  const bool isOnMember = isMemberDecorationOp(note.op) || note.op == Op::MemberName;
  const uint32_t member = !isOnMember                 ? kWholeTarget
                          : note.op == Op::MemberName ? view::MemberName{note}.member
                                                      : view::MemberDecorate{note}.member;
  if (isOnMember) {
    require(c.m.opOf(target) == Op::TypeStruct, "the target must be a struct type");
    if (member >= c.m[target].size && !c.has(Capability::LongCompositesINTEL)) {
      reject("{} has no member {}", c.name(target), member);
    }
  }
  if (!isDecorationOp(note.op) && !isMemberDecorationOp(note.op)) return std::nullopt;
  const Decoration decoration = view::AnyDecorate{note}.decoration;
  if (!isOnMember) {
    checkOnWhole(c, target, note);
  } else {
    checkOnMember(c, target, member, {note});
  }
  checkAnywhere(c, decoration);
  if (form != 0) passed = form;
  return note.op == Op::DecorateId ? std::nullopt : claimOf(member, decoration, id);
}

// Text gives its decorations no place of their own.
Id subjectOf(const Context& c, Id target, Id note) { return c.m[note].loc ? note : target; }

void checkClaims(Context& c, Id target, std::vector<Claim>& claims) {
  std::ranges::sort(claims, {},
                    [](const Claim& a) { return std::tuple(a.member, a.key, a.note.raw); });
  for (size_t index = 1; index < claims.size(); ++index) {
    const Claim& a = claims[index - 1];
    const Claim& b = claims[index];
    if (a.member != b.member || a.key != b.key) continue;
    c.report(Severity::Error, subjectOf(c, target, b.note),
             a.decoration == b.decoration
                 ? fmt::format("the decoration {} is given twice", spec::nameOf(a.decoration))
                 : fmt::format("the decorations {} and {} rule each other out",
                               spec::nameOf(a.decoration), spec::nameOf(b.decoration)));
  }
}

void checkList(Context& c, Id target) {
  constexpr size_t kUsualCount = 8;
  std::vector<Claim> claims;
  claims.reserve(kUsualCount);
  uint64_t claimed = 0, contested = 0;  // A bit for each hash of a claim.
  for (Id note = c.m[target].annotations; note; note = c.m[note].annotations) {
    if (c.m.opOf(note) == Op::Name) continue;
    try {
      const std::optional<Claim> claim = checkAnnotation(c, target, note);
      if (!claim) continue;
      claims.push_back(*claim);
      const uint64_t bit = uint64_t{1} << (claim->member + Operand(claim->key).word) % 64;
      contested |= claimed & bit;
      claimed |= bit;
    } catch (const Failure& failure) {
      c.report(Severity::Error, subjectOf(c, target, note), failure.message);
    }
  }
  if (contested != 0) checkClaims(c, target, claims);
}

}  // namespace

void checkRoundedValues(Context& c, const Function& function) {
  if (c.roundedValues.empty()) return;
  forEachInst(function, [&](Id id) {
    const Inst& user = c.m[id];
    c.m.forEachId(user, [&](Id value) {
      if (!c.roundedValues.contains(value) || user.op == Op::FConvert || isNonSemantic(c, user))
        return;
      if (user.op == Op::Store && c.typeOf(value).width == 16) {
        const StorageClass storage = storageOf(c.m, c.m.typeOf(view::Store{user}.pointer));
        if (isExplicitlyLaidOut(storage) || storage == StorageClass::Output) return;
      }
      c.report(Severity::Error, id,
               "in a shader, a value with an FPRoundingMode can only be stored, as 16 bits, to a "
               "buffer or an output");
    });
  });
  c.roundedValues.clear();
}

void checkAnnotations(Context& c, Id target) {
  const Inst& first = c.m[c.m[target].annotations];
  if (first.annotations || (first.op != Op::Name && !isNoContraction(first))) checkList(c, target);
}

}  // namespace spirula::verifier
