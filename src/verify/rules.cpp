// What each rule of spec/typing.txt demands: a signature, and perhaps a further check.
#include <utility>

#include "verify/checks.h"
#include "verify/signature.h"

namespace spirula::verifier {
namespace {

struct Rule {
  Typing typing = Typing::Unchecked;
  Signature signature{};
  Check* check = nullptr;
};

void noteDerivative(Context& c, const Inst&) { c.note(Restricted::Derivative); }

void noteFragmentOnly(Context& c, const Inst&) { c.note(Restricted::Fragment); }

// Of most instructions without a rule, only the place.
void checkUntyped(Context& c, const Inst& inst) {
  require(c.function == nullptr ||
              !isAnyOf(spec::of(inst.op).category, Category::Debug, Category::Annotation,
                       Category::ModeSetting, Category::Extension),
          "it cannot stand in a function");
  checkStageInstruction(c, inst);
}

// Without maintenance9, Vulkan has these for 32 bits only.
void checkBitWidth(Context& c, const Inst& inst) {
  const TypeFacts& base = c.typeOf(view::Unary{inst}.value);
  if (!c.isVulkan || base.width == 32) return;
  reject("for Vulkan, the base must have 32 bits, unlike {} [VUID-RuntimeSpirv-None-10824]",
         c.name(base));
}

void checkIsData(Context& c, const Inst& inst) {
  if (isAnyOf(c.facts(inst.type).op, Op::TypeVoid, Op::TypeFunction))
    reject("the result cannot be {}", c.name(inst.type));
}

constexpr Want kIndex = kInt.scalar(), kFlag = kBool.scalar();
constexpr Want kLanes = wantOf(kBools | kInts | kFloats | kPointers);
constexpr Want kBallot = kInt.bits(32).withoutSign().vector(4);

constexpr Rule kRules[] = {
    {Typing::Unchecked, {}, checkUntyped},
    {Typing::IntArithmetic, {kInt, {kInt.sizeOf(), kInt.sizeOf()}}},
    {Typing::UnsignedArithmetic, {kInt.withoutSign(), {kSame, kSame}}},
    {Typing::FloatArithmetic, {kFloat, {kSame, kSame, kSame}}},
    {Typing::PairArithmetic, {kAny, {kInt, kAny.like(0)}}, checkPairArithmetic},
    {Typing::Derivative, {kFloat, {kSame}}, noteDerivative},
    {Typing::VectorTimesScalar, {kFloat.vector(), {kSame, kFloat.scalar().componentOf()}}},
    {Typing::FloatDot, {kFloat.scalar(), {kFloat.vector().componentOf(), kAny.like(0)}}},
    {Typing::IntDot, {kInt.scalar(), {kInt, kInt.sizeOf(0)}}, checkIntDot},
    {Typing::Matrix, {}, checkMatrix},
    {Typing::Shift, {kInt, {kInt.sizeOf(), kInt.lanesOf()}}},
    {Typing::BitFieldInsert, {kInt, {kSame, kSame, kIndex, kIndex}}, checkBitWidth},
    {Typing::BitFieldExtract, {kInt, {kSame, kIndex, kIndex}}, checkBitWidth},
    {Typing::BitCount, {kInt, {kInt.lanesOf()}}, checkBitWidth},

    {Typing::AnyOrAll, {kFlag, {kBool.vector()}}},
    {Typing::Logical, {kBool, {kSame, kSame}}},
    {Typing::IntCompare, {kBool, {kInt.lanesOf(), kInt.sizeOf(0)}}},
    {Typing::FloatCompare, {kBool, {kFloat.lanesOf(), kAny.like(0)}}},
    {Typing::Select, {kAny, {kBool, kSame, kSame}}, checkSelect},
    {Typing::Assume, {kAny, {kFlag}}},
    {Typing::Expect, {wantOf(kBools | kInts), {kSame, kSame}}},

    {Typing::FloatToSigned, {kInt, {kFloat.lanesOf()}}},
    {Typing::FloatToUnsigned, {kInt.withoutSign(), {kFloat.lanesOf()}}},
    {Typing::IntToFloat, {kFloat, {kInt.lanesOf()}}},
    {Typing::SignedResize, {kInt, {kInt.resized()}}},
    {Typing::UnsignedResize, {kInt.withoutSign(), {kInt.resized()}}},
    {Typing::FloatResize, {kFloat, {kFloat.resized()}}},
    {Typing::Saturate, {kInt, {kInt.lanesOf()}}},
    {Typing::Quantize, {kFloat.bits(32), {kSame}}},
    {Typing::PointerToInt, {kInt.withoutSign(), {kPointer.lanesOf()}}, checkPointerConversion},
    {Typing::IntToPointer, {kPointer, {kInt.lanesOf()}}, checkPointerConversion},
    {Typing::GenericCast, {kPointer, {kPointer.lanesOf()}}, checkGenericCast},
    {Typing::Bitcast,
     {wantOf(kInts | kFloats | kPointers), {wantOf(kInts | kFloats | kPointers)}},
     checkBitcast},

    {Typing::Undefined, {}, checkIsData},
    {Typing::Copy, {kAny, {kSame}}, checkIsData},
    {Typing::CopyLogical, {}, checkCopyLogical},
    {Typing::Construct, {}, checkConstruct},
    {Typing::CompositePart, {}, checkCompositePart},
    {Typing::ExtractLane, {kLanes.scalar(), {kLanes.vector().componentOf(), kIndex}}},
    {Typing::InsertLane, {kLanes.vector(), {kSame, kLanes.scalar().componentOf(), kIndex}}},
    {Typing::Shuffle,
     {kLanes.vector(), {kLanes.vector().componentOf(), kLanes.vector().componentOf()}},
     checkShuffle},

    {Typing::Variable, {kPointer.scalar()}, checkVariable},
    {Typing::LoadOrStore, {kAny, {kPointer.scalar()}}, checkLoadOrStore},
    {Typing::CopyMemory, {kAny, {kPointer.scalar(), kPointer.scalar()}}, checkCopyMemory},
    {Typing::AccessChain, {kPointer.scalar()}, checkAccessChain},
    {Typing::ArrayLength, {kInt.withoutSign().scalar()}, checkArrayLength},
    {Typing::PointerCompare, {kAny, {kPointer.scalar(), kPointer.scalar()}}, checkPointerCompare},
    {Typing::Lifetime, {kAny, {kPointer.scalar()}}, checkLifetime},
    {Typing::Atomic, {kAny, {kPointer.scalar()}}, checkAtomic},
    {Typing::Barrier, {}, checkBarrier},
    {Typing::Clock, {kInt.withoutSign()}, checkClock},

    {Typing::GroupElect, {kFlag}, checkGroup},
    {Typing::GroupVote, {kFlag, {kAny, kFlag}}, checkGroup},
    {Typing::GroupAllEqual, {kFlag, {kAny, kPlain}}, checkGroup},
    {Typing::GroupBroadcast, {kPlain, {kAny, kSame, kInt}}, checkGroup},
    {Typing::GroupShuffle,
     {kPlain, {kAny, kSame, kIndex.withoutSign(), kIndex.withoutSign()}},
     checkGroup},
    {Typing::GroupBallot, {kBallot, {kAny, kFlag}}, checkGroup},
    {Typing::GroupBallotTest, {kFlag, {kAny, kBallot, kIndex.withoutSign()}}, checkGroup},
    {Typing::GroupBallotCount, {kIndex.withoutSign(), {kAny, kAny, kBallot}}, checkGroup},
    {Typing::GroupBallotFind, {kIndex.withoutSign(), {kAny, kBallot}}, checkGroup},
    {Typing::GroupIntReduce, {kInt, {kAny, kAny, kSame, kInt}}, checkGroup},
    {Typing::GroupFloatReduce, {kFloat, {kAny, kAny, kSame, kInt}}, checkGroup},
    {Typing::GroupBoolReduce, {kBool, {kAny, kAny, kSame, kInt}}, checkGroup},
    {Typing::GroupCopy, {}, checkGroupCopy},
    {Typing::Pipe, {}, checkPipe},

    {Typing::ImageHandle, {}, checkImageHandle},
    {Typing::ImageQuery, {kNumber}, checkImageQuery},
    {Typing::ImageAccess, {}, checkImageAccess},
    {Typing::CooperativeMatrix, {}, checkCooperativeMatrix},

    {Typing::Phi},  // Once its whole function has been seen.
    {Typing::Branch, {}, checkBranch},
    {Typing::Merge, {}, checkMerge},
    {Typing::Return, {}, checkReturn},
    {Typing::Call, {}, checkCall},
    {Typing::FragmentOnly, {}, noteFragmentOnly},
    {Typing::Extended, {}, checkExtended},
};

template <size_t Row>
void apply(Context& c, const Inst& inst, const spec::OpSpec& op) {
  constexpr const Rule& kRule = kRules[Row];
  checkSignature(c, kRule.signature, inst.type, inst.operands(), op.operands);
  if constexpr (kRule.check != nullptr) kRule.check(c, inst);
}

template <size_t... Rows>
constexpr auto byTyping(std::index_sequence<Rows...>) {
  std::array<decltype(&apply<0>), sizeof...(Rows)> functions{};
  ((functions.at(static_cast<size_t>(kRules[Rows].typing)) = apply<Rows>), ...);
  return functions;
}

constexpr auto kIsOnlySignature = [] {
  std::array<bool, std::size(kRules)> flags{};
  for (const Rule& rule : kRules) flags.at(static_cast<size_t>(rule.typing)) = !rule.check;
  return flags;
}();

}  // namespace

bool goesByForm(Typing typing) {
  using enum Typing;
  switch (typing) {
  case PairArithmetic:
  case IntDot:
  case Matrix:
  case BitFieldInsert:
  case BitFieldExtract:
  case BitCount:
  case Select:
  case PointerToInt:
  case IntToPointer:
  case GenericCast:
  case Bitcast:
  case Copy:
  case Construct:
  case CompositePart:
  case Shuffle:
  case LoadOrStore:
  case AccessChain:
  case PointerCompare:
  case Lifetime:
  case Extended: return true;
  default: return kIsOnlySignature[static_cast<size_t>(typing)];
  }
}

void checkRule(Context& c, const Inst& inst, const spec::OpSpec& op) {
  static constexpr auto kFunctions = byTyping(std::make_index_sequence<std::size(kRules)>());
  kFunctions[static_cast<size_t>(op.typing)](c, inst, op);
}

}  // namespace spirula::verifier
