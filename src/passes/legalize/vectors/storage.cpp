#include "passes/legalize/vectors/storage.h"

#include <bit>
#include <vector>

#include "passes/legalize/common/inst_lowering.h"
#include "target/layout.h"

namespace spirula::legalize {
namespace {

// Replaces each type by one of the same size, with each scalar at the same offset.
class StoredTypes {
 public:
  StoredTypes(Module& m, const Target& target) : m_(m), target_(target), layout_(m) {}

  void convertVariable(Id variable) {
    if (m_.opOf(variable) != Op::UntypedVariableKHR) return;
    const Id type = dataTypeOf(m_, variable);
    if (!type || storedType(type) == type) return;
    std::vector<Operand> operands{view::Variable{m_[variable]}.storage, storedType(type)};
    if (const Id initializer = initializerOf(m_, variable)) {
      operands.emplace_back(storedConstant(initializer));
    }
    m_.define(variable, Op::UntypedVariableKHR, m_.typeOf(variable), operands);
    if (!hasDecoration(m_, variable, Decoration::Alignment)) {
      decorate(m_, variable, Decoration::Alignment, {layout_.alignmentOf(type)});
    }
  }

  void convertHint(Id owner) {
    const Inst* hint = findAnnotation(m_, owner, Op::PointeeHint);
    if (!hint) return;
    const Id pointee = view::Unary{*hint}.value;
    if (storedType(pointee) != pointee) annotate(m_, owner, Op::PointeeHint, {storedType(pointee)});
  }

 private:
  Id storedType(Id type) {
    if (const Id known = replacements_.get(type)) return known;
    const Id stored = makeStoredType(type);
    return replacements_[type] = stored;
  }

  Id makeStoredType(Id type) {
    if (m_.opOf(type) == Op::TypeStruct) return storedStruct(type);
    if (isArray(m_, type)) {
      std::vector<Operand> operands(m_[type].operands().begin(), m_[type].operands().end());
      operands[0] = storedType(partType(m_, type));
      if (operands[0].id() == partType(m_, type)) return type;
      return m_.intern(m_.opOf(type), {}, operands, m_[type].annotations);
    }
    if (!isVector(m_, type) || hasVectorLength(target_, laneCount(m_, type))) return type;
    const Id scalar = scalarOf(m_, type);
    const Id element = laneCount(m_, type) % 4 == 0 ? vectorType(m_, scalar, 4) : scalar;
    return arrayType(m_, element, layout_.sizeOf(type) / layout_.sizeOf(element));
  }

  // An array asks for less alignment than the vector did, so padding becomes explicit.
  Id storedStruct(Id type) {
    const Inst& inst = m_[type];
    bool changed = false;
    for (const Operand member : inst.operands()) changed |= storedType(member.id()) != member.id();
    if (!changed) return type;
    std::vector<Id> members;
    std::vector<uint32_t> positions;
    uint64_t end = 0;
    const auto padTo = [&](uint64_t offset, uint32_t alignment) {
      if (alignUp(end, alignment) >= offset) return;
      const uint32_t unit = 1U << std::countr_zero(offset | end | 4);
      members.push_back(arrayType(m_, intType(m_, 8 * unit), (offset - end) / unit));
    };
    for (uint32_t index = 0; index < inst.size; ++index) {
      const Id member = storedType(partType(m_, type, index));
      padTo(layout_.offsetOf(type, index), layout_.alignmentOf(member));
      positions.push_back(static_cast<uint32_t>(members.size()));
      members.push_back(member);
      end = layout_.offsetOf(type, index) + layout_.sizeOf(member);
    }
    padTo(layout_.sizeOf(type), 1);
    memberPositions_[type] = std::move(positions);
    const bool isPacked = hasDecoration(m_, type, Decoration::CPacked);
    return structType(
        m_, members, {},
        isPacked ? prependAnnotation(m_, {}, Op::Decorate, {Decoration::CPacked}) : Id{});
  }

  Id storedConstant(Id constant) {
    const Inst& inst = m_[constant];
    const Id stored = storedType(inst.type);
    if (stored == inst.type) return constant;
    if (inst.op == Op::Undef || inst.op == Op::ConstantNull) return nullConstant(m_, stored);
    if (const Id known = replacements_.get(constant)) return known;
    std::vector<Id> given;
    for (const Operand part : inst.operands()) given.push_back(storedConstant(part.id()));
    std::vector<Id> parts(*partCount(m_, stored));
    const std::vector<uint32_t>* positions = memberPositions_.find(inst.type);
    const Id element = partType(m_, stored);
    const uint32_t group = isVector(m_, inst.type) ? laneCount(m_, element) : 1;
    for (size_t index = 0; index < given.size(); index += group) {
      parts[positions ? (*positions)[index] : index / group] =
          group == 1 ? given[index]
                     : compositeConstant(m_, element, std::span(given).subspan(index, group));
    }
    for (size_t index = 0; index < parts.size(); ++index) {
      if (!parts[index]) parts[index] = nullConstant(m_, partType(m_, stored, index));
    }
    return replacements_[constant] = compositeConstant(m_, stored, parts);
  }

  Module& m_;
  const Target& target_;
  Layout layout_;
  IdHashMap<Id> replacements_;  // Of types and of constants.
  IdHashMap<std::vector<uint32_t>> memberPositions_;
};

}  // namespace

void splitStoredVectors(Module& m, const Target& target) {
  StoredTypes types(m, target);
  for (const Id global : m.globals) types.convertVariable(global);
  for (const Function& function : m.functions) {
    types.convertHint(function.id);
    for (const Id param : function.params) types.convertHint(param);
    for (const Id variable : function.variables) types.convertVariable(variable);
  }
}

}  // namespace spirula::legalize
