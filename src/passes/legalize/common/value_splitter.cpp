#include "passes/legalize/common/value_splitter.h"

#include <algorithm>

namespace spirula::legalize {
namespace {

bool hasOneType(Op op) {
  return (op >= Op::SNegate && op <= Op::FMod) || (op >= Op::BitwiseOr && op <= Op::Not) ||
         op == Op::Phi;
}

}  // namespace

bool ValueSplitter::mayHaveWork() {
  // Splitting a type may make others, which moves the list.
  const std::vector<Id> types = m.types();
  return std::ranges::any_of(
      types, [&](Id type) { return !isAggregate(m, type) && !splitType(type).empty(); });
}

bool ValueSplitter::findIllegalValues() {
  markedBound_ = m.bound();
  illegalValues_ = IdSet(markedBound_);
  for (Id id{1}; id.raw < markedBound_; ++id.raw) {
    const Inst& inst = m[id];
    if (!isLegal(inst.type) && inst.op != Op::Function) illegalValues_.insert(id);
  }
  // Often they have all been optimised away.
  const auto isIllegal = [&](Id value) { return illegalValues_.contains(value); };
  for (const Function& function : m.functions) {
    bool found = !isLegal(m.typeOf(function.id)) || std::ranges::any_of(function.params, isIllegal);
    for (const Block& block : function.blocks) {
      for (const Id id : block.insts) {
        found |= isIllegal(id);
        if (!hasOneType(m.opOf(id))) found |= m.unionOverIds(m[id], isIllegal) != 0;
      }
      if (found) break;
    }
    if (found) return true;
  }
  return false;
}

uint32_t ValueSplitter::entryOf(Id type) {
  if (const uint32_t known = typeEntries_.get(type)) return known;
  Parts parts = isAggregate(m, type) ? splitAggregateType(type) : splitType(type);
  if (parts.empty()) return typeEntries_[type] = kLegal;
  typeParts_.push_back(std::move(parts));
  return typeEntries_[type] = static_cast<uint32_t>(typeParts_.size() - 1);
}

ValueSplitter::Parts ValueSplitter::splitAggregateType(Id type) {
  const Inst& inst = m[type];
  const size_t members = inst.op == Op::TypeStruct ? inst.size : 1;
  std::vector<Operand> operands(inst.operands().begin(), inst.operands().end());
  for (size_t index = 0; index < members; ++index)
    operands[index] = packedType(partType(m, type, index));
  if (std::ranges::equal(operands, inst.operands())) return {};
  return {m.intern(inst.op, {}, operands)};
}

ValueSplitter::Parts ValueSplitter::partTypes(Id type) {
  return isLegal(type) ? Parts{type} : typeParts_[entryOf(type)];
}

Id ValueSplitter::packedType(Id type) {
  if (isLegal(type)) return type;
  const Parts& parts = typeParts_[entryOf(type)];
  return parts.size() == 1 ? parts[0] : structType(m, parts);
}

ValueSplitter::Parts ValueSplitter::partsOf(Id value) {
  value = resolve(value);
  if (isLegal(m.typeOf(value))) return {value};
  if (ranges_.get(value).count == 0) setParts(value, constantParts(value));
  const Range range = ranges_.get(value);
  Parts parts(range.count);
  for (uint32_t index = 0; index < range.count; ++index) {
    parts[index] = resolve(pool_[range.first + index]);
  }
  return parts;
}

Id ValueSplitter::setParts(Id inst, Ids parts) {
  if (isLegal(m.typeOf(inst))) return parts[0];
  ranges_[inst] = {static_cast<uint32_t>(pool_.size()), static_cast<uint32_t>(parts.size())};
  pool_.insert(pool_.end(), parts.begin(), parts.end());
  return {};
}

ValueSplitter::Parts ValueSplitter::constantParts(Id constant) {
  const Inst& inst = m[constant];
  if (inst.op == Op::Undef || inst.op == Op::ConstantNull) {
    Parts parts = partTypes(inst.type);
    for (Id& part : parts)
      part = inst.op == Op::Undef ? undefValue(m, part) : nullConstant(m, part);
    return parts;
  }
  const bool isComposite = inst.op == Op::ConstantComposite || inst.op == Op::SpecConstantComposite;
  if (!isComposite && inst.op != Op::Constant && inst.op != Op::SpecConstant) {
    fail(loc, "{} has no type {}, which a constant expression needs; compute the value in a kernel",
         target.name, describeType(m, inst.type));
  }
  if (!isAggregate(m, inst.type)) return splitConstant(constant);
  Parts members;
  for (const Operand member : inst.operands()) members.push_back(packedConstant(member.id()));
  return {compositeConstant(m, packedType(inst.type), members)};
}

Id ValueSplitter::packedConstant(Id constant) {
  const Parts parts = partsOf(constant);
  return parts.size() == 1 ? parts[0] : compositeConstant(m, packedType(m.typeOf(constant)), parts);
}

Id ValueSplitter::pack(Id value) {
  const Parts parts = partsOf(value);
  return parts.size() == 1 ? parts[0] : construct(packedType(m.typeOf(value)), parts);
}

Id ValueSplitter::retype(Id inst) {
  const Id copy = m.clone(inst);
  m.forEachIdOperand(m[copy], [&](Operand& operand) {
    if (m.opOf(operand.id()) != Op::Function) operand = pack(operand.id());
  });
  const Id type = m.typeOf(inst);
  m[copy].type = packedType(type);
  append(copy);
  if (isLegal(type)) return copy;
  Parts parts = partTypes(type);
  if (parts.size() == 1) return setParts(inst, {copy});
  for (uint32_t index = 0; index < parts.size(); ++index) parts[index] = extract(copy, index);
  return setParts(inst, parts);
}

bool ValueSplitter::wants(Id inst) {
  const auto isIllegal = [&](Id value) {
    if (value.raw < markedBound_) return illegalValues_.contains(value);
    return !isLegal(m.typeOf(value)) && m.opOf(value) != Op::Function;
  };
  bool found = isIllegal(inst);
  if (found || hasOneType(m.opOf(inst))) return found;
  m.forEachId(m[inst], [&](Id operand) { found |= isIllegal(operand); });
  return found;
}

Id ValueSplitter::illegalTypeIn(const Inst& inst) {
  Id type = inst.type;
  m.forEachId(inst, [&](Id operand) { type = isLegal(type) ? m.typeOf(operand) : type; });
  return type;
}

void ValueSplitter::check(Id type) {
  if (isLegal(type) || !checkedTypes_.insert(type)) return;
  if (!isAggregate(m, type)) return checkType(type);
  const size_t members = m.opOf(type) == Op::TypeStruct ? m[type].size : 1;
  for (size_t index = 0; index < members; ++index) check(partType(m, type, index));
}

Id ValueSplitter::lower(Id inst) {
  const Inst& old = m[inst];
  check(old.type);
  m.forEachId(old, [&](Id operand) { check(m.typeOf(operand)); });
  switch (old.op) {
  case Op::Phi: return lowerPhi(inst);
  case Op::CopyObject: return view::Unary{old}.value;
  case Op::Undef: return undefValue(m, old.type);
  case Op::FunctionCall:
  case Op::ReturnValue: return retype(inst);
  case Op::Select:
  case Op::CompositeConstruct:
    return isAggregate(m, old.type) ? retype(inst) : lowerOperation(inst);
  case Op::CompositeExtract:
  case Op::CompositeInsert: return lowerAggregateAccess(inst);
  default: return lowerOperation(inst);
  }
}

// A path that ends in a vector's lane becomes two: one to the vector, and one into it.
Id ValueSplitter::lowerAggregateAccess(Id inst) {
  const Inst& old = m[inst];
  const bool extracts = old.op == Op::CompositeExtract;
  const Id whole =
      extracts ? view::CompositeExtract{old}.composite : view::CompositeInsert{old}.composite;
  const Operands path =
      extracts ? view::CompositeExtract{old}.indices : view::CompositeInsert{old}.indices;
  Id parent = m.typeOf(whole);
  if (!isAggregate(m, parent)) return lowerOperation(inst);
  std::vector<Operand> operands{whole};
  for (size_t at = 0; at + 1 < path.size(); ++at) {
    parent = partType(m, parent, path[at].word);
    operands.push_back(path[at]);
  }
  if (!isVector(m, parent)) return retype(inst);

  const Id vector = emit(Op::CompositeExtract, parent, operands);
  const uint32_t lane = path.back().word;
  if (extracts) return extract(vector, lane);
  operands.insert(operands.begin(), insert(vector, view::CompositeInsert{old}.part, lane));
  return emit(Op::CompositeInsert, old.type, operands);
}

// Values that come by a back edge have no parts yet, so the new phis are filled in at the end.
Id ValueSplitter::lowerPhi(Id phi) {
  Parts parts = partTypes(m.typeOf(phi));
  for (uint32_t index = 0; index < parts.size(); ++index) {
    const Id part = emit(Op::Phi, parts[index], m[phi].operands());
    for (size_t at = 0; at < view::Phi{m[part]}.count; ++at)
      m[part].set(view::Phi::valueAt(at), part);
    pendingPhis_.push_back({phi, part, index});
    parts[index] = part;
  }
  return setParts(phi, parts);
}

void ValueSplitter::afterFunction() {
  std::vector<Parts> incoming;
  for (const PendingPhi& pending : pendingPhis_) {
    const view::Phi old{m[pending.old]};
    if (pending.index == 0) {
      incoming.clear();
      for (size_t at = 0; at < old.count; ++at) incoming.push_back(partsOf(old.value(at)));
    }
    for (size_t at = 0; at < old.count; ++at) {
      m[pending.part].set(view::Phi::valueAt(at), incoming[at][pending.index]);
    }
  }
  pendingPhis_.clear();
}

void ValueSplitter::beforeFunction(Function& function) {
  Inst& header = m[function.id];
  loc = header.loc;
  check(header.type);
  bool changed = !isLegal(header.type);
  header.type = packedType(header.type);
  std::vector<Id> unpacking;
  for (Id& param : function.params) {
    const Id old = param;
    if (isLegal(m.typeOf(old))) continue;
    check(m.typeOf(old));
    changed = true;
    param = m.clone(old);
    m[param].type = packedType(m.typeOf(old));
    removeDecoration(m, param, Decoration::FuncParamAttr);
    Parts parts = partTypes(m.typeOf(old));
    for (uint32_t index = 0; parts.size() > 1 && index < parts.size(); ++index) {
      parts[index] = m.create(Op::CompositeExtract, parts[index], {param, index}, m[old].loc);
      unpacking.push_back(parts[index]);
    }
    setParts(old, parts.size() == 1 ? Parts{param} : parts);
  }
  if (!changed) return;
  removeDecoration(m, function.id, Decoration::FuncParamAttr);
  updateFunctionType(m, function);
  if (function.blocks.empty()) return;
  std::vector<Id>& entry = function.blocks[0].insts;
  entry.insert(entry.begin(), unpacking.begin(), unpacking.end());
}

}  // namespace spirula::legalize
