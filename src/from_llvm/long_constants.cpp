#include "from_llvm/long_constants.h"

#include <algorithm>
#include <vector>

#include "ir/annotations.h"
#include "ir/constants.h"
#include "ir/types.h"

namespace spirula::from_llvm {
namespace {

constexpr size_t kMaxParts = 65532;

class ArraySplitter {
 public:
  ArraySplitter(Module& m, DataLayout& layout) : m_(m), layout_(layout) {}

  Id split(Id value) {
    const Inst& inst = m_[value];
    const bool isComposite =
        inst.op == Op::ConstantComposite || inst.op == Op::SpecConstantComposite;
    if (!isComposite || layout_.leafCount(inst.type) <= kMaxParts) return value;
    if (const Id known = results_.get(value)) return known;

    std::vector<Id> parts;
    parts.reserve(inst.size);
    for (const Operand part : inst.operands()) parts.push_back(split(part.id()));
    const bool isSame = std::ranges::equal(inst.operands(), parts, {}, &Operand::id);
    Id result = value;
    if (isArray(m_, inst.type) && parts.size() > kMaxParts) {
      result = joinInPieces(parts);
    } else if (!isSame) {
      result = join(parts, hasDecoration(m_, inst.type, Decoration::CPacked));
    }
    return results_[value] = result;
  }

 private:
  // Parts of one type make an array.
  Id join(Ids parts, bool isPacked) {
    std::vector<Id> types(parts.begin(), parts.end());
    for (Id& type : types) type = m_.typeOf(type);
    const bool isUniform = std::ranges::count(types, types[0]) == std::ssize(types);
    const Id type = isPacked    ? packedStructType(m_, types)
                    : isUniform ? arrayType(m_, types[0], types.size())
                                : structType(m_, types);
    return compositeConstant(m_, type, parts);
  }

  Id joinInPieces(std::span<const Id> elements) {
    const size_t length = ceilDiv(elements.size(), ceilDiv(elements.size(), kMaxParts));
    std::vector<Id> pieces;
    for (size_t first = 0; first < elements.size(); first += length) {
      pieces.push_back(
          join(elements.subspan(first, std::min(length, elements.size() - first)), false));
    }
    return join(pieces, false);
  }

  Module& m_;
  DataLayout& layout_;
  IdHashMap<Id> results_;
};

}  // namespace

Id splitLongArrays(Module& m, DataLayout& layout, Id constant) {
  return ArraySplitter(m, layout).split(constant);
}

}  // namespace spirula::from_llvm
