// Constants, specialization constants and global variables.

#include "ir/annotations.h"
#include "ir/constants.h"
#include "ir/types.h"
#include "text/dialect_enums.h"
#include "text/names.h"
#include "text/print/declarations.h"
#include "text/print/literals.h"

namespace spirula::text {
namespace {

// An array of longer parts gets a symbol, as a part's text is repeated wherever it is used.
constexpr size_t kLongestPart = 2048;

std::string_view withoutType(std::string_view scalar) { return scalar.substr(0, scalar.find(' ')); }

}  // namespace

void Declarations::declareConstant(Id id) {
  const Inst& inst = m[id];
  Declaration& declaration = entry(id).declaration;
  Notes notes(m, id, plain);
  if (plain) dropWorkgroupSize(id, notes);
  const bool isFree = !entry(id).isContinued && declaration.text.empty();
  if (isFree && isSpecConstantOp(inst.op) && declareSpecConstant(id, notes)) return;
  if (plain) notes.requireNoneLeft();

  const bool isBare = isFree && (plain || notes.empty());
  if (isBare && declareNumber(inst, declaration)) return;
  if (const std::string text = isBare ? constantText(inst) : std::string(); !text.empty()) {
    declaration.text = keep(text);
    declaration.hint = m.opOf(inst.type) == Op::TypeBool ? declaration.text : "cst";
    declaration.spelling = Spelling::Inline;
  } else if (plain && (inst.op == Op::ConstantComposite || inst.op == Op::SpecConstantComposite ||
                       inst.op == Op::SpecConstantOp)) {
    declaration = {.text = {}, .hint = "cst", .spelling = Spelling::Computed};
  } else if (inst.op == Op::ConstantNull && isFree && notes.empty() && !plain) {
    declaration = {.text = {}, .hint = "null", .spelling = Spelling::Nullary};
  } else {
    defineGeneric(id);
  }
}

// A function calls it "c1", "c-2_si32" or "c0.5_f32".
bool Declarations::declareNumber(const Inst& inst, Declaration& declaration) {
  const Declaration& type = of(inst.type);
  const bool isZero = plain && inst.op == Op::ConstantNull &&
                      (m.opOf(inst.type) == Op::TypeInt || m.opOf(inst.type) == Op::TypeFloat);
  if (type.traits == kStandIns || (!isZero && inst.op != Op::Constant)) return false;
  const std::optional<uint64_t> bits = isZero ? 0 : literalBits(m, inst);
  if (!bits) return false;
  std::string literal = scalarLiteral(m, inst.type, *bits);
  declaration.text = keep(literal, " : ", type.text);
  if (type.text == "i32") {
    declaration.hint = keep("c", literal);
  } else {
    std::erase(literal, '+');
    declaration.hint = keep("c", literal, "_", type.text);
  }
  declaration.spelling = Spelling::Inline;
  return true;
}

// The attribute of a `spirv.Constant`, or nothing if none is exact.
std::string Declarations::constantText(const Inst& inst) {
  if (of(inst.type).traits == kStandIns) return {};
  switch (inst.op) {
  case Op::ConstantTrue:
  case Op::ConstantFalse:
    return m.opOf(inst.type) != Op::TypeBool ? "" : inst.op == Op::ConstantTrue ? "true" : "false";
  case Op::Constant: {
    const std::optional<uint64_t> bits = literalBits(m, inst);
    return bits ? scalarLiteral(m, inst.type, *bits).append(" : ").append(text(inst.type)) : "";
  }
  case Op::ConstantComposite: return compositeText(inst);
  case Op::ConstantNull: return plain ? zeroText(inst.type) : "";
  default: return {};
  }
}

std::string Declarations::zeroText(Id type) {
  std::string shape;
  Id element = type;
  for (; m.opOf(element) == Op::TypeArray; element = partType(m, element)) {
    shape += fmt::format("{}x", partCount(m, element).value_or(0));
  }
  const Id scalar = scalarOf(m, element);
  if (!isBool(m, scalar) && !isInt(m, scalar) && !isFloat(m, scalar)) return {};
  const std::string zero = scalarLiteral(m, scalar, 0);
  if (type == scalar) return isBool(m, type) ? zero : fmt::format("{} : {}", zero, text(type));
  if (type == element) return fmt::format("dense<{}> : {}", zero, text(type));
  return element == scalar ? fmt::format("dense<{}> : tensor<{}{}>", zero, shape, text(scalar))
                           : "";
}

std::string Declarations::compositeText(const Inst& inst) {
  const Op kind = m.opOf(inst.type);
  const bool isSplatOnly = kind == Op::TypeCooperativeMatrixKHR;
  if ((kind != Op::TypeVector && kind != Op::TypeArray && !isSplatOnly) ||
      inst.size != (isSplatOnly ? 1 : partCount(m, inst.type))) {
    return {};
  }
  const Id element = partType(m, inst.type);
  const bool isDense = !partType(m, element);
  bool isSplat = isDense;
  std::string items;
  const Operands parts = inst.operands();
  for (const Operand operand : parts) {
    const Declaration& part = of(operand.id());
    if (part.spelling != Spelling::Inline || !isConstantOp(m.opOf(operand.id())) ||
        part.text.size() > kLongestPart || !isSameType(m.typeOf(operand.id()), element)) {
      return {};
    }
    isSplat &= part.text == text(parts.front().id());
    addEntry(items, isDense ? withoutType(part.text) : part.text);
  }
  items = isSplat ? std::string(withoutType(text(parts.front().id()))) : '[' + items + ']';
  if (!isDense) return items;
  if (kind != Op::TypeArray) return fmt::format("dense<{}> : {}", items, text(inst.type));
  return fmt::format("dense<{}> : tensor<{}x{}>", items, inst.size, text(element));
}

// Front ends repeat the workgroup size in a built-in constant, which upstream cannot decorate.
void Declarations::dropWorkgroupSize(Id id, Notes& notes) const {
  const Inst& inst = m[id];
  if (decorationValue(m, id, Decoration::BuiltIn) !=
          static_cast<uint32_t>(BuiltIn::WorkgroupSize) ||
      inst.op != Op::ConstantComposite || inst.size != 3) {
    return;
  }
  size_t agreeing = 0;
  for (const Id modeId : m.executionModes) {
    const view::Mode mode{m[modeId]};
    if (mode.mode != ExecutionMode::LocalSize) continue;
    const auto agrees = [&](size_t axis) {
      return constantBits(m, inst.id(axis)) == mode.parameters[axis].word;
    };
    if (agrees(0) && agrees(1) && agrees(2)) ++agreeing;
  }
  if (agreeing == m.entryPoints.size()) notes.takeValue(Decoration::BuiltIn);
}

bool Declarations::declareSpecConstant(Id id, Notes& notes) {
  const Inst& inst = m[id];
  if (of(inst.type).traits == kStandIns) return false;
  std::string line;
  if (inst.op == Op::SpecConstantComposite || inst.op == Op::SpecConstantCompositeReplicateEXT) {
    const bool replicates = inst.op != Op::SpecConstantComposite;
    if (!replicates && partCount(m, inst.type) != inst.size) return false;
    std::string parts;
    for (const Operand part : inst.operands()) {
      if (of(part.id()).spelling != Spelling::SpecConstant || partType(m, m.typeOf(part.id())))
        return false;
      addEntry(parts, text(part.id()));
    }
    line = fmt::format("{} {} ({}) : {}",
                       replicates ? "EXT.SpecConstantCompositeReplicate" : "SpecConstantComposite",
                       symbolOf(id), parts, text(inst.type));
  } else {
    Inst fixed = inst;
    fixed.op = inst.op == Op::SpecConstant        ? Op::Constant
               : inst.op == Op::SpecConstantTrue  ? Op::ConstantTrue
               : inst.op == Op::SpecConstantFalse ? Op::ConstantFalse
                                                  : Op::Nop;
    const std::string value = constantText(fixed);
    if (value.empty()) return false;
    const std::optional<uint32_t> specId = notes.takeValue(Decoration::SpecId);
    line = fmt::format("SpecConstant {}{} = {}", symbolOf(id),
                       specId ? fmt::format(" spec_id({})", *specId) : "", value);
  }
  definitions << "  spirv." << line << '\n';
  // Upstream has an op that defines a replicated one, and none that refers to it.
  const bool isReferable = inst.op != Op::SpecConstantCompositeReplicateEXT;
  entry(id).declaration.spelling = isReferable ? Spelling::SpecConstant : Spelling::Symbol;
  notes.takeFirstName();
  markLater(id, std::move(notes));
  return true;
}

bool Declarations::declareVariable(Id id) {
  const Inst& inst = m[id];
  const StorageClass storage = view::Variable{inst}.storage;
  if (of(inst.type).traits != kPointers || storageOf(m, inst.type) != storage ||
      storage == StorageClass::Generic || storage == StorageClass::Function) {
    return false;
  }
  Notes notes(m, id, plain);
  notes.takeFirstName();
  const std::string_view symbol = symbolOf(id);
  std::string entries;
  // This may define something, so it comes before the line is begun.
  const Id value = initializerOf(m, id);
  const std::string initializer = value ? initializerText(value, entries) : "";
  Output& line = definitions << "  spirv.GlobalVariable " << symbol << initializer;
  const bool isBound = notes.has(Decoration::DescriptorSet) && notes.has(Decoration::Binding);
  if (isBound) {
    line << " bind(" << notes.takeValue(Decoration::DescriptorSet).value_or(0) << ", "
         << notes.takeValue(Decoration::Binding).value_or(0) << ')';
  }
  if (const std::optional<uint32_t> value = notes.takeValue(Decoration::BuiltIn)) {
    const BuiltIn builtIn{*value};
    const std::string_view name = dialectName(builtIn);
    if (plain && name.empty()) failNotPlain(inst.loc, "the built-in " + spec::nameOf(builtIn));
    line << " built_in(\"" << (name.empty() ? spec::nameOf(builtIn) : std::string(name)) << "\")";
  }
  // Those clauses are attributes too, so a repeat of one needs a marker.
  if (!notes.empty()) {
    addEntry(entries, notes.takeAttributes([&](Decoration decoration) {
      if (decoration == Decoration::BuiltIn) return false;
      return !isBound ||
             (decoration != Decoration::DescriptorSet && decoration != Decoration::Binding);
    }));
  }
  if (!entries.empty()) line << " {" << entries << '}';
  line << " : " << text(inst.type) << '\n';
  entry(id).declaration.spelling = Spelling::Variable;
  markLater(id, std::move(notes));
  return true;
}

// Upstream's clause takes only some symbols; any other initializer goes in an attribute of ours.
std::string Declarations::initializerText(Id initializer, std::string& entries) {
  const Declaration& declaration = of(initializer);
  if (declaration.spelling == Spelling::SpecConstant) {
    return fmt::format(" initializer({})", declaration.text);
  }
  if (plain) failNotPlain(m[initializer].loc, "this as a global variable's initializer");
  entries = fmt::format(
      "{} = {}", kInitializerAttr,
      declaration.spelling == Spelling::Inline ? declaration.text : attribute(initializer));
  return {};
}

}  // namespace spirula::text
