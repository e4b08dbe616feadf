#include "text/print/locals.h"

#include "text/names.h"
#include "text/print/form_printer.h"

namespace spirula::text {

void Locals::enter(const Function& function) {
  ++function_;
  valueCount_ = 0;
  labelCount_ = 1;
  prologue.clear();
  for (const Id id : function.params) locals_[id] = {function_, 0};
  for (const Id id : function.variables) locals_[id] = {function_, 0};
  for (BlockIndex index = 0; index < function.blocks.size(); ++index) {
    locals_[function.blocks[index].label] = {function_, index};
    for (const Id id : function.blocks[index].insts) locals_[id] = {function_, index};
  }
}

bool Locals::spellsName(Id id) const {
  const std::optional<std::string_view> own = firstName(m_, id);
  return own && (own->empty() || isLocalName(*own));
}

Locals::Name Locals::claim(std::string_view stem, bool needsSuffix) {
  const uint32_t index = stems_.indexOf(stem);
  Claims& claims = stems_.at(index);
  if (claims.function != function_) claims = {function_, 0};
  if (claims.count == 0 && needsSuffix) claims.count = 1;
  return {index + 1, ++claims.count};
}

Locals::Name Locals::newName(Id id, uint32_t& counter) {
  if (!m_[id].annotations || !spellsName(id)) return {0, ++counter};
  const std::string_view own = firstName(m_, id).value_or("");
  return claim(own, localNeedsSuffix(own));
}

void Locals::writeBare(Output& out, Name name) {
  if (name.stem != 0) {
    out << stems_.nameAt(name.stem - 1);
    if (name.number == 1) return;
    out << '$';
  }
  out << name.number - 1;
}

void Locals::write(Output& out, Id value) {
  Local& local = locals_[value];
  if (local.function != function_) materialize(value);
  if (local.name.number == 0) local.name = newName(value);
  write(out, local.name);
}

void Locals::writeLabel(Output& out, Id label) {
  if (!isLocal(label)) fail(m_[label].loc, "a branch leads to a block of another function");
  Name& name = locals_[label].name;
  if (name.number == 0) name = newName(label, labelCount_);
  writeBare(out << (name.stem == 0 ? "^bb" : "^"), name);
}

void Locals::materialize(Id value) {
  const Inst& inst = m_[value];
  const Declaration& declaration = declarations_.of(value);
  if (!inst.type || inst.op == Op::Function) fail(inst.loc, "this is used as a value, and is none");
  const std::string_view type = declarations_.text(inst.type);
  const std::string computed = declaration.spelling == Spelling::Computed ? computation(inst) : "";

  locals_[value] = {function_, kNoBlock, claim(declaration.hint, false)};
  write(prologue.indent(2), locals_[value].name);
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
  const OpRow* row = FormPrinter(declarations_, *this).match(operation);
  if (row == nullptr || count != operation.size) {
    failNotPlain(constant.loc,
                 fmt::format("this Op{} of specialization constants", spec::nameOf(operation.op)));
  }
  return fmt::format("spirv.SpecConstantOperation wraps \"spirv.{}\"({}) : ({})", row->name,
                     values.view(), types);
}

}  // namespace spirula::text
