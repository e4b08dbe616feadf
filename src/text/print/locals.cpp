#include "text/print/locals.h"

#include "ir/annotations.h"
#include "text/names.h"
#include "text/print/form_matcher.h"

namespace spirula::text {

void Locals::enter(const Function& function) {
  ++function_;
  // Names are kept for the next function only while they fit in the cache.
  constexpr size_t kKeptBytes = size_t{8} << 10;
  if (names_.size() > kKeptBytes) {
    stems_ = {};
    names_.clear();
    values_.numbered.clear();
    labels_.numbered.clear();
  }
  values_.count = 0;
  labels_.count = 1;
  prologue.clear();
  for (const Id id : function.params) locals_[id.raw] = {function_, 0};
  for (const Id id : function.variables) locals_[id.raw] = {function_, 0};
  for (BlockIndex index = 0; index < function.blocks.size(); ++index) {
    locals_[function.blocks[index].label.raw] = {function_, index};
    for (const Id id : function.blocks[index].insts) locals_[id.raw] = {function_, index};
  }
}

bool Locals::spellsName(Id id) const {
  const std::optional<std::string_view> own = firstName(m_, id);
  return own && (own->empty() || isLocalName(*own));
}

Locals::Name Locals::claim(char sigil, std::string_view stem, bool needsSuffix) {
  Claims& claims = stems_[stem];
  if (std::exchange(claims.function, function_) != function_) claims.count = 0;
  if (claims.count == 0 && needsSuffix) claims.count = 1;
  const uint32_t suffix = claims.count++;
  const bool isBareValue = suffix == 0 && sigil == values_.sigil;
  if (isBareValue && claims.bareValue.size != 0) return claims.bareValue;
  const size_t start = names_.size();
  names_ << sigil << stem;
  if (suffix != 0) names_ << '$' << suffix;
  if (isBareValue) claims.bareValue = names_.pieceFrom(start);
  return names_.pieceFrom(start);
}

Locals::Name Locals::nextNumber(Kind& kind) {
  while (kind.count >= kind.numbered.size()) {
    const size_t start = names_.size();
    names_ << kind.numberPrefix << static_cast<uint32_t>(kind.numbered.size());
    kind.numbered.push_back(names_.pieceFrom(start));
  }
  return kind.numbered[kind.count++];
}

Locals::Name Locals::newName(Id id, Kind& kind) {
  if (!m_[id].annotations || !spellsName(id)) return nextNumber(kind);
  const std::string_view own = firstName(m_, id).value_or("");
  return claim(kind.sigil, own, localNeedsSuffix(own));
}

void Locals::giveName(Id value) {
  if (locals_[value.raw].function != function_) return materialize(value);
  setName(value, newName(value));
}

void Locals::writeLabel(Output& out, Id label) {
  if (!isLocal(label)) fail(m_[label].loc, "a branch leads to a block of another function");
  Name& name = locals_[label.raw].name;
  if (name.size == 0) name = newName(label, labels_);
  write(out, name);
}

void Locals::materialize(Id value) {
  const Inst& inst = m_[value];
  const Declaration& declaration = declarations_.of(value);
  if (!inst.type || inst.op == Op::Function) fail(inst.loc, "this is used as a value, and is none");
  const std::string_view type = declarations_.text(inst.type);
  const std::string computed = declaration.spelling == Spelling::Computed ? computation(inst) : "";

  const Name name = claim(values_.sigil, declaration.hint, false);
  locals_[value.raw] = {function_, kNoBlock, name};
  write(prologue.indent(2), name);
  switch (declaration.spelling) {
  case Spelling::Inline:
    prologue << " = spirv.Constant " << declaration.text;
    if (m_.opOf(inst.type) == Op::TypeArray) prologue << " : " << type;
    break;
  case Spelling::Nullary:
    prologue << (inst.op == Op::Undef ? " = spirv.Undef : "
                                      : " = \"spirv.OpConstantNull\"() : () -> ")
             << type;
    break;
  case Spelling::Variable:
    prologue << " = spirv.mlir.addressof " << declaration.text << " : " << type;
    break;
  case Spelling::SpecConstant:
    prologue << " = spirv.mlir.referenceof " << declaration.text << " : " << type;
    break;
  case Spelling::Computed: prologue << " = " << computed << " -> " << type; break;
  case Spelling::Symbol:
    if (declarations_.plain) failNotPlain(inst.loc, "a use of this constant");
    prologue << " = \"" << kSymbolOp << "\"() {symbol = " << declaration.text << "} : () -> "
             << type;
  }
  prologue << '\n';
}

// Up to the arrow before the result's type. This recurses only as deep as constants nest.
std::string Locals::computation(const Inst& constant) {
  Output values;
  std::string types;
  Comma comma;
  size_t count = 0;
  m_.forEachId(constant, [&](Id operand) {
    write(values << comma(), operand);
    addEntry(types, declarations_.text(m_.typeOf(operand)));
    ++count;
  });
  if (constant.op != Op::SpecConstantOp) {
    return fmt::format("spirv.CompositeConstruct {} : ({})", values.view(), types);
  }
  Inst operation = constant;
  operation.op = constant.as<Op>(0);
  ++operation.data;
  --operation.size;
  const OpRow* row = FormMatcher(declarations_, *this).match(operation);
  if (row == nullptr || count != operation.size) {
    failNotPlain(constant.loc,
                 fmt::format("this Op{} of specialization constants", spec::nameOf(operation.op)));
  }
  return fmt::format("spirv.SpecConstantOperation wraps \"spirv.{}\"({}) : ({})", row->name,
                     values.view(), types);
}

}  // namespace spirula::text
