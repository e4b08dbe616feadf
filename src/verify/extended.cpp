// Extended instruction sets, and the signatures of GLSL.std.450 and OpenCL.std.
#include <algorithm>

#include "support/limits.h"
#include "verify/checks.h"
#include "verify/signature.h"

namespace spirula::verifier {
namespace {

constexpr Signature kFloats3{kFloat, {kSame, kSame, kSame}};
constexpr Signature kLength{kFloat.scalar(), {kFloat.componentOf(), kAny.like(0)}};
constexpr Want kWord = kInt.bits(32), kSingle = kFloat.bits(32), kAddress = kPointer.scalar();

Signature signatureOf(GlslOp op) {
  using enum GlslOp;
  switch (op) {
  case SAbs:
  case SSign:
  case UMin:
  case SMin:
  case UMax:
  case SMax:
  case UClamp:
  case SClamp:
  case FindILsb: return {kInt, {kInt.sizeOf(), kInt.sizeOf(), kInt.sizeOf()}};
  case FindSMsb:
  case FindUMsb: return {kWord, {kInt.sizeOf()}};
  case Determinant: return {kFloat.scalar()};
  case MatrixInverse: return {kAny, {kSame}};
  case Modf:
  case Frexp: return {kFloat, {kSame, kAddress}};
  case ModfStruct:
  case FrexpStruct: return {kAny, {kFloat}};
  case Ldexp: return {kFloat, {kSame, kInt.lanesOf()}};
  case PackSnorm4x8:
  case PackUnorm4x8: return {kWord.scalar(), {kSingle.vector(4)}};
  case PackSnorm2x16:
  case PackUnorm2x16:
  case PackHalf2x16: return {kWord.scalar(), {kSingle.vector(2)}};
  case PackDouble2x32: return {kFloat.bits(64).scalar(), {kWord.vector(2)}};
  case UnpackSnorm4x8:
  case UnpackUnorm4x8: return {kSingle.vector(4), {kWord.scalar()}};
  case UnpackSnorm2x16:
  case UnpackUnorm2x16:
  case UnpackHalf2x16: return {kSingle.vector(2), {kWord.scalar()}};
  case UnpackDouble2x32: return {kWord.vector(2), {kFloat.bits(64).scalar()}};
  case Length: return kLength;
  case Distance: return {kFloat.scalar(), {kFloat.componentOf(), kFloat.sizeOf(0)}};
  case Cross: return {kFloat.vector(3), {kSame, kSame}};
  case Refract: return {kFloat, {kSame, kSame, kFloat.scalar()}};
  case InterpolateAtCentroid: return {kFloat, {kAddress}};
  case InterpolateAtSample: return {kFloat, {kAddress, kWord.scalar()}};
  case InterpolateAtOffset: return {kFloat, {kAddress, kFloat.vector(2)}};
  default: return kFloats3;
  }
}

void checkGlsl(Context& c, const Inst& inst, GlslOp op) {
  const view::ExtInst call{inst};
  const TypeFacts& result = c.facts(inst.type);
  const TypeFacts& first = c.typeOf(call.argument(0));
  const auto checkSecondResult = [&](Id type, bool isExponent) {
    if (!isExponent) return c.needSameType(type, first.id, "the whole part");
    checkType(c, c.facts(type), kInt, "the exponent");
    require(c.facts(type).lanes == first.lanes, "the exponent must have the lanes of the operand");
  };
  if (op >= GlslOp::Radians && op <= GlslOp::Log2) {
    require(result.width != 64, "GLSL.std.450 has this for 16 and 32 bits only");
  } else if (isAnyOf(op, GlslOp::Determinant, GlslOp::MatrixInverse)) {
    require(first.op == Op::TypeMatrix &&
                partCount(c.m, first.id) == laneCount(c.m, partType(c.m, first.id)),
            "the operand must be a square matrix");
  } else if (isAnyOf(op, GlslOp::Modf, GlslOp::Frexp)) {
    const Id pointee = pointeeOf(c.m, c.m.typeOf(call.argument(1)));
    if (pointee) checkSecondResult(pointee, op == GlslOp::Frexp);
  } else if (isAnyOf(op, GlslOp::ModfStruct, GlslOp::FrexpStruct)) {
    const Inst& pair = c.m[inst.type];
    require(pair.op == Op::TypeStruct && pair.size == 2 && partType(c.m, inst.type, 0) == first.id,
            "the result must be a struct of two members, the first of the operand's type");
    checkSecondResult(partType(c.m, inst.type, 1), op == GlslOp::FrexpStruct);
  } else if (isAnyOf(op, GlslOp::InterpolateAtCentroid, GlslOp::InterpolateAtSample,
                     GlslOp::InterpolateAtOffset)) {
    require(c.has(Capability::InterpolationFunction),
            "it needs the capability InterpolationFunction");
    const Id pointer = c.m.typeOf(call.argument(0));
    require(storageOf(c.m, pointer) == StorageClass::Input, "it interpolates only inputs");
    if (const Id pointee = pointeeOf(c.m, pointer))
      c.needSameType(inst.type, pointee, "the result");
    c.note(Restricted::Fragment);
  }
  require(op != GlslOp::IMix, "IMix is reserved");
}

Signature signatureOf(ClOp op, const Want& size) {
  using enum ClOp;
  switch (op) {
  case fract:
  case modf:
  case sincos:
  case frexp:
  case lgamma_r: return {kFloat, {kSame, kAddress}};
  case remquo: return {kFloat, {kSame, kSame, kAddress}};
  case ilogb: return {kWord, {kFloat.lanesOf()}};
  case ldexp:
  case pown:
  case rootn: return {kFloat, {kSame, kWord.lanesOf()}};
  case nan: return {kFloat, {kInt.sizeOf()}};
  case cross: return {kFloat.vector(), {kSame, kSame}};
  case distance:
  case length:
  case fast_distance:
  case fast_length: return kLength;
  case u_upsample:
  case s_upsample: return {kInt, {kInt.lanesOf(), kAny.like(0)}};
  case s_mad24:
  case u_mad24:
  case s_mul24:
  case u_mul24: return {kWord, {kSame, kSame, kSame}};
  case bitselect: return {kNumber, {kSame, kSame, kSame}};
  case select: return {kNumber, {kSame, kSame, kInt.sizeOf()}};
  case vloadn: return {kNumber.vector(), {size, kAddress}};
  case vload_half: return {kFloat.scalar(), {size, kAddress}};
  case vload_halfn:
  case vloada_halfn: return {kFloat.vector(), {size, kAddress}};
  case vstoren: return {kAny, {kNumber.vector(), size, kAddress}};
  case vstore_half:
  case vstore_half_r: return {kAny, {kFloat.scalar(), size, kAddress}};
  case vstore_halfn:
  case vstore_halfn_r:
  case vstorea_halfn:
  case vstorea_halfn_r: return {kAny, {kFloat.vector(), size, kAddress}};
  case shuffle: return {kNumber.vector(), {kNumber.vector().componentOf(), kInt.sizeOf()}};
  case shuffle2:
    return {kNumber.vector(), {kNumber.vector().componentOf(), kAny.like(0), kInt.sizeOf()}};
  case printf: return {kWord.scalar(), {kAddress}};
  case prefetch: return {kAny, {kAddress, size}};
  default:
    // The integer functions are numbered from here on, around those above.
    return op >= s_abs ? Signature{kInt, {kSame, kSame, kSame}} : kFloats3;
  }
}

// Returns the pointee, which an untyped pointer lacks.
const TypeFacts& checkOpenClPointer(const Context& c, Id value, bool writes) {
  const Id pointer = c.m.typeOf(value);
  const StorageClass storage = storageOf(c.m, pointer);
  if (!isAnyOf(storage, StorageClass::Generic, StorageClass::CrossWorkgroup,
               StorageClass::Workgroup, StorageClass::Function) &&
      (writes || storage != StorageClass::UniformConstant)) {
    reject("it cannot {} {} storage", writes ? "write to" : "read from", spec::nameOf(storage));
  }
  return c.facts(pointeeOf(c.m, pointer));
}

void checkVectorAccess(const Context& c, const Inst& inst, ClOp op, bool writes) {
  const view::ExtInst call{inst};
  const TypeFacts& data = writes ? c.typeOf(call.argument(0)) : c.facts(inst.type);
  const TypeFacts& pointee = checkOpenClPointer(c, call.argument(writes ? 2 : 1), writes);
  if (pointee.id && isAnyOf(op, ClOp::vloadn, ClOp::vstoren)) {
    c.needSameType(pointee.id, data.scalar, "the pointee");
  } else if (pointee.id) {
    checkType(c, pointee, kFloat.bits(16).scalar(), "the pointee");
  }
  if (writes) {
    require(c.facts(inst.type).op == Op::TypeVoid, "the result must be void");
  } else if (op != ClOp::vload_half) {
    require(call.arguments.back().word == data.lanes,
            "the count must be the result's number of lanes");
  }
}

void checkPrintf(const Context& c, const Inst& inst) {
  const view::ExtInst call{inst};
  const Id pointer = c.m.typeOf(call.argument(0));
  require(storageOf(c.m, pointer) == StorageClass::UniformConstant ||
              c.hasExtension("SPV_EXT_relaxed_printf_string_address_space"),
          "the format must be in constant memory, unless "
          "SPV_EXT_relaxed_printf_string_address_space is allowed");
  if (const Id pointee = pointeeOf(c.m, pointer)) {
    checkType(c, c.facts(isArray(c.m, pointee) ? partType(c.m, pointee) : pointee),
              kInt.bits(8).scalar(), "a character of the format");
  }
}

// To the readers, an OpExtInst may end in any number of ids.
void checkOperandCount(const spec::ExtInstSpec& spec, size_t count) {
  const bool takesMore =
      !spec.operands.empty() && spec.operands.back().quantifier == spec::Quantifier::Many;
  const size_t least = spec.operands.size() - (takesMore ? 1 : 0);
  if (count < least || (count > least && !takesMore)) {
    reject("{} takes {} operands, not {}", spec.name, least, count);
  }
}

void checkOpenCl(const Context& c, const Inst& inst, ClOp op, std::string_view name) {
  const view::ExtInst call{inst};
  const TypeFacts& result = c.facts(inst.type);
  if (op >= ClOp::vloadn && op <= ClOp::vstorea_halfn_r) {
    checkVectorAccess(c, inst, op, name.starts_with("vstore"));
  } else if (isAnyOf(op, ClOp::fract, ClOp::modf, ClOp::sincos)) {
    const Id pointee = checkOpenClPointer(c, call.argument(1), true).id;
    if (pointee) c.needSameType(pointee, inst.type, "the pointee");
  } else if (isAnyOf(op, ClOp::frexp, ClOp::lgamma_r, ClOp::remquo)) {
    const TypeFacts& pointee = checkOpenClPointer(c, call.arguments.back().id(), true);
    if (!pointee.id) return;
    checkType(c, pointee, kWord, "the pointee");
    require(pointee.lanes == result.lanes, "the pointee must have the lanes of the result");
  } else if (isAnyOf(op, ClOp::u_upsample, ClOp::s_upsample)) {
    require(result.width == 2 * c.typeOf(call.argument(0)).width,
            "the result must be twice as wide");
  } else if (op == ClOp::cross) {
    require(isAnyOf(result.lanes, 3U, 4U), "the vectors must have 3 or 4 lanes");
  } else if (op >= ClOp::distance && op <= ClOp::fast_normalize) {
    require(c.typeOf(call.argument(0)).lanes <= 4, "the vectors may have 4 lanes at most");
  } else if (op == ClOp::printf) {
    checkPrintf(c, inst);
  } else if (op == ClOp::prefetch) {
    require(result.op == Op::TypeVoid, "the result must be void");
    require(storageOf(c.m, c.m.typeOf(call.argument(0))) == StorageClass::CrossWorkgroup,
            "the pointer must be to CrossWorkgroup storage");
  }
}

}  // namespace

void checkImport(Context&, const Inst& inst) {
  const view::Import import{inst};
  if (import.isNonSemantic() || spec::findExtSet(import.name) != nullptr) return;
  reject(
      "there is no instruction set '{}'; the usual ones are GLSL.std.450 and OpenCL.std, and the "
      "name of one that may be ignored starts with 'NonSemantic.'",
      import.name);
}

bool mayReferForward(const Context& c, const Inst& inst, size_t position) {
  if (inst.op == Op::ExtInstWithForwardRefsKHR) return true;
  const view::ExtInst extended{inst};
  const spec::ExtSetSpec* set = extSetOf(c.m, inst);
  if (set == nullptr || !isAnyOf(set->set, ExtSet::DebugInfo, ExtSet::OpenClDebugInfo100))
    return false;
  const spec::ExtInstSpec* found = spec::findExtInst(*set, extended.number);
  if (found == nullptr || position < view::ExtInst::kArguments) return false;
  const size_t index = std::min(position - view::ExtInst::kArguments, found->operands.size() - 1);
  return found->name == "DebugFunction"
             ? found->operands[index].name == "Function"
             : found->name == "DebugTypeComposite" && index + 1 == found->operands.size();
}

void checkExtended(Context& c, const Inst& inst) {
  const view::ExtInst call{inst};
  require(c.m.opOf(call.set) == Op::ExtInstImport, "the set must be an OpExtInstImport");
  const spec::ExtSetSpec* set = extSetOf(c.m, inst);
  if (set == nullptr || !isAnyOf(set->set, ExtSet::GlslStd450, ExtSet::OpenClStd)) return;
  const spec::ExtInstSpec* found = spec::findExtInst(*set, call.number);
  if (found == nullptr) reject("{} has no instruction {}", set->importName, call.number);
  checkOperandCount(*found, call.arguments.size());
  c.prefer(call.arguments.size() <= limits::kExtendedArguments,
           "a driver need not take more than 255 operands");
  try {
    if (set->set == ExtSet::GlslStd450) {
      const GlslOp op = call.glslOp();
      checkSignature(c, signatureOf(op), inst.type, call.arguments, found->operands);
      checkGlsl(c, inst, op);
    } else {
      const ClOp op = call.clOp();
      const Want size = kInt.bits(c.m.addressingModel == AddressingModel::Physical64 ? 64 : 32);
      checkSignature(c, signatureOf(op, size.scalar()), inst.type, call.arguments, found->operands);
      checkOpenCl(c, inst, op, found->name);
    }
  } catch (const Failure& failure) {
    reject("in {}, {}", found->name, failure.message);
  }
}

}  // namespace spirula::verifier
