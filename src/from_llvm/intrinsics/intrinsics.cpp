#include "from_llvm/intrinsics/intrinsics.h"

#include <algorithm>

#include "from_llvm/functions/operations.h"

namespace spirula::from_llvm {

namespace {

// These name a variant of the intrinsic that follows, whose differences metadata spells out.
constexpr std::string_view kPrefixes[] = {"llvm.experimental.constrained.", "llvm.experimental.",
                                          "llvm.fpbuiltin.", "llvm."};

bool fitsLetter(const Module& m, char letter, Id type, Id main) {
  switch (letter) {
  case 'i': return type == main && isIntOrBool(m, type);
  case 'f': return type == main && isFloat(m, type);
  case 'v': return type == main && isVector(m, type);
  case 't': return type == main;
  case 'I': return isIntOrBool(m, type) && haveSameShape(m, type, main);
  case 'F': return isFloat(m, type) && haveSameShape(m, type, main);
  case 'M': return isBool(m, type) && haveSameShape(m, type, main);
  case 'P': return holdsPointers(m, type) && haveSameShape(m, type, main);
  case 'e': return type == scalarOf(m, main);
  case 'n': return isIntOrBool(m, type) && !isVector(m, type);
  case 'p': return isPointer(m, type);
  case 'V': return isVector(m, type);
  default: return true;
  }
}

// `types` has the result's and then the parameters'.
bool fits(const Module& m, std::string_view signature, Ids types) {
  std::string letters(signature);
  letters.erase(1, 1);
  if (letters.ends_with('*')) {
    letters.pop_back();
    if (types.size() < letters.size()) return false;
  } else if (types.size() != letters.size()) {
    return false;
  }
  const size_t first = letters.find_first_of("ifvt");
  const Id main = first == std::string::npos ? Id{} : types[first];
  for (size_t index = 0; index < letters.size(); ++index) {
    if (!fitsLetter(m, letters[index], types[index], main)) return false;
  }
  return true;
}

// Metadata only ever follows the other parameters.
std::vector<Id> typesOf(const Signature& signature) {
  std::vector<Id> types{signature.result};
  types.insert(types.end(), signature.parameters.begin(),
               std::find(signature.parameters.begin(), signature.parameters.end(), Id{}));
  return types;
}

bool isNamed(std::string_view name, std::string_view stem) {
  return name.starts_with(stem) && (name.size() == stem.size() || name[stem.size()] == '.');
}

}  // namespace

uint64_t IntrinsicCall::immediate(size_t index) const {
  const std::optional<uint64_t> bits = constantBits(b.m, arguments[index]);
  require(bits.has_value(), "an intrinsic's argument is no constant");
  return bits.value_or(0);
}

bool Intrinsic::reads(size_t parameter) const {
  const size_t position = parameter + 2;
  return position < signature.size() && signature[position] != '_' && signature[position] != '*';
}

const Intrinsic* findIntrinsic(const Module& m, std::string_view name, const Signature& signature) {
  for (const std::string_view prefix : kPrefixes) {
    if (!name.starts_with(prefix)) continue;
    name.remove_prefix(prefix.size());
    break;
  }
  const std::vector<Id> types = typesOf(signature);

  const Intrinsic* best = nullptr;
  size_t longest = 0;
  for (const auto table :
       {integerIntrinsics(), floatIntrinsics(), vectorIntrinsics(), matrixIntrinsics(),
        memoryIntrinsics(), environmentIntrinsics(), warpIntrinsics(), shaderIntrinsics()}) {
    for (const Intrinsic& intrinsic : table) {
      if (intrinsic.name.size() < longest || !isNamed(name, intrinsic.name)) continue;
      if (intrinsic.name.size() > longest) best = nullptr;
      longest = intrinsic.name.size();
      if (best == nullptr && fits(m, intrinsic.signature, types)) best = &intrinsic;
    }
  }
  return best;
}

const Intrinsic* findByName(const Module& m, std::span<const Intrinsic> table,
                            std::string_view name, const Signature& signature) {
  const auto found = std::ranges::find(table, name, &Intrinsic::name);
  return found != table.end() && fits(m, found->signature, typesOf(signature)) ? &*found : nullptr;
}

Id callOpenCl(const IntrinsicCall& call) {
  Operand operands[3];
  std::copy(call.arguments.begin(), call.arguments.end(), operands);
  return call.b.extInst(call.detailAs<ClOp>(), call.type,
                        std::span(operands, call.arguments.size()));
}

Id lowerTrap(const IntrinsicCall& call) {
  call.b.emit(Op::Trap, {}, {});
  return call.b.m.opOf(call.type) == Op::TypeVoid ? Id{} : undefValue(call.b.m, call.type);
}

Id gatherLanes(Builder& b, Id type, FunctionRef<Id(uint32_t)> laneAt) {
  std::vector<Id> lanes(laneCount(b.m, type));
  for (uint32_t lane = 0; lane < lanes.size(); ++lane) {
    lanes[lane] = laneAt(lane);
    expectType(b.m, lanes[lane], scalarOf(b.m, type));
  }
  return b.construct(type, lanes);
}

Id makePair(Builder& b, Id first, Id second) {
  return b.construct(structType(b.m, {b.m.typeOf(first), b.m.typeOf(second)}), {first, second});
}

}  // namespace spirula::from_llvm
