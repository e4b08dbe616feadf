// An instruction has at most 65,535 words, and so a constant array fewer elements than a table may.

#include <algorithm>
#include <vector>

#include "ir/annotations.h"
#include "ir/constants.h"
#include "ir/types.h"
#include "ir/views.h"
#include "passes/legalize/memory/physical.h"
#include "support/limits.h"

namespace spirula::legalize {
namespace {

class ArraySplitter {
 public:
  explicit ArraySplitter(Module& m) : m_(m) {}

  // A constant with the same bytes.
  Id split(Id value) {
    const Inst& inst = m_[value];
    const bool isComposite =
        inst.op == Op::ConstantComposite || inst.op == Op::SpecConstantComposite;
    if (!isComposite || isVector(m_, inst.type)) return value;
    if (const Id known = results_.get(value)) return known;

    std::vector<Id> parts;
    parts.reserve(inst.size);
    for (const Operand part : inst.operands()) parts.push_back(split(part.id()));
    const bool isSame = std::ranges::equal(inst.operands(), parts, {}, &Operand::id);
    Id result = value;
    if (isArray(m_, inst.type) && parts.size() > limits::kConstantParts) {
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
    const size_t length =
        ceilDiv(elements.size(), ceilDiv(elements.size(), limits::kConstantParts));
    std::vector<Id> pieces;
    for (size_t first = 0; first < elements.size(); first += length) {
      pieces.push_back(
          join(elements.subspan(first, std::min(length, elements.size() - first)), false));
    }
    return join(pieces, false);
  }

  Module& m_;
  IdHashMap<Id> results_;
};

}  // namespace

void splitLongArrays(Module& m) {
  const auto isLong = [&](Id type) {
    return m.opOf(type) == Op::TypeArray && partCount(m, type) > limits::kConstantParts;
  };
  if (std::ranges::none_of(m.types(), isLong)) return;
  ArraySplitter splitter(m);
  for (const Id global : m.globals) {
    const Inst& variable = m[global];
    if (variable.op != Op::UntypedVariableKHR || !initializerOf(m, global)) continue;
    const Id value = splitter.split(initializerOf(m, global));
    if (value == initializerOf(m, global)) continue;
    m.define(global, variable.op, variable.type,
             {view::Variable{variable}.storage, m.typeOf(value), value});
  }
}

}  // namespace spirula::legalize
