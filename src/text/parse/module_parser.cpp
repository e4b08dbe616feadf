#include "text/parse/module_parser.h"

#include "ir/operand_walk.h"
#include "text/dialect_enums.h"
#include "text/parse/constant_values.h"
#include "text/parse/grammar_ops.h"

namespace spirula::text {
namespace {

bool isDeclarationKey(std::string_view key) {
  return key == "sym_name" || key == "sym_visibility" || key == "type" || key == "initializer" ||
         key == "default_value" || key == "constituents" || key == "constituent";
}

bool isOldRequirementKey(std::string_view key) {
  return key == "capabilities" || key == "extensions" || key == "major_version" ||
         key == "minor_version";
}

Version versionFrom(const Attr& attribute) {
  const std::string_view text = attribute.asString();
  if (text.size() != 4 || !text.starts_with("v1.") || text[3] < '0' ||
      spirvVersion(static_cast<unsigned>(text[3] - '0')) > kLatestVersion) {
    fail(attribute.loc, "expected a version from v1.0 to v{}", versionName(kLatestVersion));
  }
  return spirvVersion(static_cast<unsigned>(text[3] - '0'));
}

// `#spirv.vce<...>` for what 2019 listed in attributes after the module.
std::string requirementsFrom(AttrList attributes) {
  const auto list = [&](std::string_view key, auto spell) {
    std::string text;
    if (const Attr* found = attributes.find(key)) {
      for (const Attr& item : found->items()) text += (text.empty() ? "" : ", ") + spell(item);
    }
    return text;
  };
  const Attr* minor = attributes.find("minor_version");
  const std::string capabilities = list("capabilities", [](const Attr& item) {
    const std::string_view name = dialectName(Capability{item.asEnum(OperandKind::Capability)});
    return std::string(name.empty() ? item.text : name);
  });
  const std::string extensions =
      list("extensions", [](const Attr& item) { return std::string(item.asString()); });
  return fmt::format("#spirv.vce<v1.{}, [{}], [{}]>", minor != nullptr ? minor->asWord() : 0,
                     capabilities, extensions);
}

}  // namespace

ModuleParser::ModuleParser(Lexer& lexer, NamedModule& result, Aliases& aliases,
                           Diagnostics& diagnostics, bool hasHeader)
    : c_(lexer, result.module, aliases, lexer.isUpgrading() ? nullptr : &diagnostics),
      lex_(lexer),
      m_(result.module),
      name_(result.name),
      functions_(c_, hasHeader) {}

void ModuleParser::parseModule() {
  const OpHead head = parseOpHead(c_);
  if (head.isGeneric) {
    parseGenericSyntax(c_, head, [&] { parseBody(); });
  } else {
    parseCustomModule();
  }
  takeHeader(head);
  c_.attributes.release(head.mark);
}

void ModuleParser::parseCustomModule() {
  if (lex_.peek() == '@') c_.attributes.parseSymbol("sym_name");
  parseModel("addressing_model", OperandKind::AddressingModel);
  parseModel("memory_model", OperandKind::MemoryModel);
  const size_t headerEnd = lex_.previousEnd();
  if (lex_.eatWord("requires")) c_.attributes.parse("vce_triple");
  if (lex_.eatWord("attributes")) c_.attributes.parseOptionalEntries();
  parseBody();
  if (lex_.peekWord() == "attributes") parseTrailingAttributes(headerEnd);
}

void ModuleParser::parseModel(std::string_view key, OperandKind kind) {
  if (!lex_.atWord() && lex_.peek() != '"') {
    lex_.failExpected(kind == OperandKind::MemoryModel ? "a memory model, such as GLSL450"
                                                       : "an addressing model, such as Logical");
  }
  const size_t mark = c_.attributes.mark();
  const size_t begin = lex_.offset();
  c_.attributes.parseName(key);
  const uint32_t value = c_.attributes.since(mark).front().asEnum(kind);
  if (dialectHas(kind, value)) lex_.replace(begin, lex_.previousEnd(), dialectName(kind, value));
}

void ModuleParser::parseBody() {
  lex_.expect('{');
  if (lex_.peek() == '^') {
    lex_.skipToken();
    lex_.expect(':');
  }
  while (!lex_.eat('}')) {
    if (lex_.atEnd()) lex_.failExpected("'}' to end the module");
    parseOp();
  }
}

// In 2019 a module's attributes, its requirements among them, came after its body.
void ModuleParser::parseTrailingAttributes(size_t headerEnd) {
  const size_t begin = lex_.previousEnd();
  const size_t mark = c_.attributes.mark();
  std::string others;
  lex_.eatWord("attributes");
  lex_.expect('{');
  lex_.listUntil('}', [&] {
    const size_t entry = lex_.offset();
    const size_t index = c_.attributes.mark();
    c_.attributes.parseEntry();
    if (isOldRequirementKey(c_.attributes.since(index).front().key)) return;
    others.append(others.empty() ? "" : ", ").append(lex_.textSince(entry));
  });
  if (!lex_.isUpgrading()) return;
  lex_.replace(begin, lex_.previousEnd(), "");
  lex_.insert(headerEnd, " requires " + requirementsFrom(c_.attributes.since(mark)));
  if (!others.empty()) lex_.insert(headerEnd, " attributes {" + others + '}');
}

void ModuleParser::takeHeader(const OpHead& head) {
  const AttrList attributes = c_.attributes.since(head.mark);
  m_.addressingModel = AddressingModel{
      attributes.require("addressing_model", head.loc).asEnum(OperandKind::AddressingModel)};
  m_.memoryModel =
      MemoryModel{attributes.require("memory_model", head.loc).asEnum(OperandKind::MemoryModel)};
  if (const Attr* name = attributes.find("sym_name")) name_ = name->text;

  if (const Attr* triple = attributes.find("vce_triple")) {
    AttrList parts = triple->expect(Attr::Dialect).children();
    if (triple->text != "vce" || parts.count() != 3) {
      fail(triple->loc, "expected #spirv.vce<version, [capabilities], [extensions]>");
    }
    m_.version = versionFrom(parts.take());
    const Attr& capabilities = parts.take();
    takeRequirements(nullptr, &capabilities, &parts.take());
  }
  takeRequirements(attributes.find("minor_version"), attributes.find("capabilities"),
                   attributes.find("extensions"));
}

void ModuleParser::takeRequirements(const Attr* minorVersion, const Attr* capabilities,
                                    const Attr* extensions) {
  if (minorVersion != nullptr) {
    m_.version = spirvVersion(minorVersion->asWord());
    if (minorVersion->asWord() > 0xff || m_.version > kLatestVersion) {
      fail(minorVersion->loc, "SPIR-V has no such version");
    }
  }
  for (const Attr& item : capabilities != nullptr ? capabilities->items() : AttrList()) {
    m_.capabilities.push_back(Capability{item.asEnum(OperandKind::Capability)});
  }
  for (const Attr& item : extensions != nullptr ? extensions->items() : AttrList()) {
    m_.extensions.emplace_back(item.asString());
  }
}

void ModuleParser::parseOp() {
  if (lex_.peek() == '%') {
    fail(lex_.loc(), "an op with a result must stand in a function; a module has only symbols");
  }
  const OpHead head = parseOpHead(c_);
  if (head.row == nullptr) {
    parseGenericOp(head);
  } else if (head.structure() == Structure::Function) {
    functions_.parseFunction(head);
  } else if (head.structure() == Structure::Graph) {
    functions_.parseGraph(head);
  } else {
    parseAttributesOf(head);
    const AttrList attributes = c_.attributes.since(head.mark);
    switch (head.structure()) {
    case Structure::GlobalVariable: addVariable(head, attributes); break;
    case Structure::SpecConstant: addSpecConstant(head, attributes); break;
    case Structure::SpecComposite:
    case Structure::SpecReplicate: addSpecComposite(head, attributes); break;
    case Structure::EntryPoint:
    case Structure::GraphEntryPoint: addEntryPoint(head, attributes); break;
    case Structure::ExecutionMode: addExecutionMode(head, attributes); break;
    case Structure::ModuleEnd: lex_.replace(offsetOf(head.loc), lex_.offset(), ""); break;
    default: fail(head.loc, "'{}' cannot stand directly in a module", head.name);
    }
  }
  lex_.skipLocation();
  c_.attributes.release(head.mark);
}

// Reads the rest of a module-level op, all of which is attributes.
void ModuleParser::parseAttributesOf(const OpHead& head) {
  if (head.isGeneric) return parseGenericSyntax(c_, head);
  AttributeParser& attributes = c_.attributes;
  switch (head.structure()) {
  case Structure::GlobalVariable: return parseVariableSyntax();
  case Structure::SpecConstant:
    attributes.parseSymbol("sym_name");
    if (lex_.eatWord("spec_id")) parseInParentheses({"spec_id"});
    lex_.expect('=');
    return attributes.parse("default_value");
  case Structure::SpecComposite:
  case Structure::SpecReplicate:
    attributes.parseSymbol("sym_name");
    attributes.addParent(Attr::Array, "constituents", [&] {
      lex_.expect('(');
      lex_.listUntil(')', [&] { attributes.parseSymbol({}); });
    });
    return parseTypeAfterColon();
  case Structure::EntryPoint: attributes.parseName("execution_model"); [[fallthrough]];
  case Structure::GraphEntryPoint: attributes.parseSymbol("fn"); return parseCommaList("interface");
  case Structure::ExecutionMode:
    attributes.parseSymbol("fn");
    attributes.parseName("execution_mode");
    return parseCommaList("values");
  default: return;
  }
}

void ModuleParser::parseVariableSyntax() {
  c_.attributes.parseSymbol("sym_name");
  const size_t clause = lex_.previousEnd();
  const size_t mark = c_.attributes.mark();
  if (lex_.eatWord("initializer")) parseInParentheses({"initializer"});
  const size_t clauseEnd = lex_.previousEnd();

  if (lex_.eatWord("bind")) parseInParentheses({"descriptor_set", "binding"});
  if (lex_.eatWord("built_in")) parseInParentheses({"built_in"});
  // Upstream's clause once took a variable too.
  if (lex_.isUpgrading() && clause != clauseEnd) {
    const Attr& initializer = c_.attributes.since(mark).front();
    if (m_.opOf(idFrom(c_, initializer)) == Op::Variable) {
      const std::string entry =
          fmt::format("{} = @{}", kInitializerAttr, asSymbol(initializer.text));
      lex_.replace(clause, clauseEnd, "");
      lex_.peek() == '{' ? lex_.insert(lex_.offset() + 1, entry + ", ")
                         : lex_.insert(lex_.previousEnd(), " {" + entry + '}');
    }
  }
  c_.attributes.parseOptionalEntries();
  parseTypeAfterColon();
}

void ModuleParser::parseInParentheses(std::initializer_list<std::string_view> keys) {
  char separator = '(';
  for (const std::string_view key : keys) {
    lex_.expect(std::exchange(separator, ','));
    c_.attributes.parse(key);
  }
  lex_.expect(')');
}

void ModuleParser::parseCommaList(std::string_view key) {
  c_.attributes.addParent(Attr::Array, key, [&] {
    while (lex_.eat(',')) c_.attributes.parse();
  });
}

void ModuleParser::parseTypeAfterColon() {
  lex_.expect(':');
  c_.attributes.add(
      {.kind = Attr::Type, .loc = lex_.loc(), .type = c_.types.parse(), .key = "type"});
}

void ModuleParser::addVariable(const OpHead& head, AttrList attributes) {
  const Attr& type = attributes.require("type", head.loc).expect(Attr::Type);
  if (m_.opOf(type.type) != Op::TypePointer)
    fail(type.loc, "a variable's type must be a !spirv.ptr");
  std::vector<Operand> operands{storageOf(m_, type.type)};
  const Attr* initializer = attributes.find("initializer");
  if (initializer == nullptr) initializer = attributes.find(kInitializerAttr);
  if (initializer != nullptr) {
    const bool isAggregate = initializer->kind == Attr::Array || initializer->kind == Attr::Dense;
    operands.emplace_back(isAggregate ? constantFrom(m_, *initializer, pointeeOf(m_, type.type))
                                      : idFrom(c_, *initializer));
  }
  const Id variable = defineSymbol(c_, head);
  m_.define(variable, Op::Variable, type.type, operands);
  applyDecorations(c_, attributes, variable, &isDeclarationKey);
  place(variable);
}

void ModuleParser::addSpecConstant(const OpHead& head, AttrList attributes) {
  const Attr& value = attributes.require("default_value", head.loc);
  const Inst& fixed = m_[constantFrom(m_, value)];
  if (fixed.op == Op::ConstantComposite) {
    fail(value.loc, "'{}' takes a scalar; use spirv.SpecConstantComposite", head.name);
  }
  const Op op = fixed.op == Op::Constant       ? Op::SpecConstant
                : fixed.op == Op::ConstantTrue ? Op::SpecConstantTrue
                                               : Op::SpecConstantFalse;
  const Id constant = defineSymbol(c_, head);
  m_.define(constant, op, fixed.type, fixed.operands());
  applyDecorations(c_, attributes, constant, &isDeclarationKey);
  place(constant);
}

void ModuleParser::addSpecComposite(const OpHead& head, AttrList attributes) {
  const Attr* one = attributes.find("constituent");
  std::vector<Operand> parts;
  for (const Attr& part :
       (one != nullptr ? *one : attributes.require("constituents", head.loc)).items()) {
    parts.emplace_back(idFrom(c_, part.expect(Attr::Symbol)));
  }
  const bool replicates = head.structure() == Structure::SpecReplicate;
  if (replicates && parts.size() != 1) fail(head.loc, "'{}' takes one constituent", head.name);
  const Id type = attributes.require("type", head.loc).expect(Attr::Type).type;
  const Id constant = defineSymbol(c_, head);
  define(head, constant,
         replicates ? Op::SpecConstantCompositeReplicateEXT : Op::SpecConstantComposite, type,
         parts);
  applyDecorations(c_, attributes, constant, &isDeclarationKey);
  place(constant);
}

void ModuleParser::addEntryPoint(const OpHead& head, AttrList attributes) {
  const bool isGraph = head.structure() == Structure::GraphEntryPoint;
  std::vector<Operand> operands;
  if (!isGraph) {
    operands.emplace_back(
        attributes.require("execution_model", head.loc).asEnum(OperandKind::ExecutionModel));
  }
  const Attr& function = attributes.require("fn", head.loc).expect(Attr::Symbol);
  operands.emplace_back(idFrom(c_, function));
  appendString(operands, function.text);
  for (const Attr& variable : attributes.require("interface", head.loc).items()) {
    operands.emplace_back(idFrom(c_, variable.expect(Attr::Symbol)));
  }
  const Id entry =
      m_.create(isGraph ? Op::GraphEntryPointARM : Op::EntryPoint, {}, operands, head.loc);
  (isGraph ? graphEntryPoints_ : m_.entryPoints).push_back(entry);
}

void ModuleParser::addExecutionMode(const OpHead& head, AttrList attributes) {
  const Id function = idFrom(c_, attributes.require("fn", head.loc).expect(Attr::Symbol));
  constexpr OperandKind kKind = OperandKind::ExecutionMode;
  const spec::Enumerant& mode =
      *spec::findEnumerant(kKind, attributes.require("execution_mode", head.loc).asEnum(kKind));
  std::vector<Operand> operands{function, mode.value};
  for (const Attr& value : attributes.require("values", head.loc).items()) {
    operands.emplace_back(value.asWord());
  }
  const std::string_view problem =
      walkOperands(m_, Op::ExecutionMode, operands, [&](const DecodedOperand& operand) {
        if (operand.isParameter && operand.isId()) {
          fail(head.loc, "{} takes ids, so it needs a \"spirv.OpExecutionModeId\" op", mode.name);
        }
      });
  if (!problem.empty()) {
    fail(head.loc, "{} takes {} values, not {}", mode.name, mode.parameters.size(),
         operands.size() - 2);
  }
  place(m_.create(Op::ExecutionMode, {}, operands, head.loc));
}

void ModuleParser::parseGenericOp(const OpHead& head) {
  parseGenericSyntax(c_, head);
  const AttrList attributes = c_.attributes.since(head.mark);
  if (!c_.uses.empty() || !c_.resultTypes.empty()) {
    fail(head.loc, "in a module, an op has attributes for its operands and its result_type");
  }
  if (head.name == kExactOp) {
    isExact_ = true;
    if (const Attr* type = attributes.find("array_length")) {
      if (m_.opOf(type->expect(Attr::Type).type) != Op::TypeInt)
        fail(type->loc, "expected an integer type");
      c_.types.setArrayLengthType(type->type);
    }
    return;
  }
  const Op op = head.spec != nullptr ? head.spec->op : Op::Label;
  if (isStructuralOp(op) || op == Op::Label || op == Op::MemoryModel || op == Op::Line ||
      op == Op::NoLine || op == Op::Switch) {
    fail(head.loc, "'{}' cannot stand directly in a module", head.name);
  }
  if (isAnnotationOp(op)) return addAnnotation(c_, head);
  if (op == Op::TypeForwardPointer)
    return declareForwardPointer(attributes.require("result", head.loc));
  encodeOperands(c_, head);
  if (op == Op::Capability) return m_.capabilities.push_back(Capability{c_.words[0].word});
  if (op == Op::Extension) return m_.extensions.push_back(std::string(readString(c_.words)));
  if (isTypeOp(op)) return defineType(head, attributes.require("result", head.loc));
  addInstruction(head, attributes);
}

// The writer declares the pointer again wherever its own order needs that.
void ModuleParser::declareForwardPointer(const Attr& standIn) {
  const Id pointer = m_.reserve();
  m_[pointer].loc = standIn.loc;
  c_.types.defineStandIn(standIn.expect(Attr::StandIn).text, pointer);
  isForwardPointer_.insert(pointer);
  forwardPointers_.push_back(pointer);
}

void ModuleParser::defineType(const OpHead& head, const Attr& standIn) {
  const Op op = head.spec->op;
  const bool isForward = standIn.kind == Attr::Type && m_.opOf(standIn.type) == Op::Nop;
  if (isForward && op != Op::TypePointer) fail(head.loc, "this stand-in was declared as a pointer");
  Id type = isForward ? standIn.type : m_.reserve();
  m_[type].loc = head.loc;
  define(head, type, op, {}, c_.words);
  if (!mayRepeatType(op)) type = m_.adopt(type);
  if (!isForward) c_.types.defineStandIn(standIn.expect(Attr::StandIn).text, type);
  // Only a struct can be continued; any other type is written if something uses it.
  if (op == Op::TypeStruct) place(type);
}

void ModuleParser::addInstruction(const OpHead& head, AttrList attributes) {
  const spec::OpSpec& spec = *head.spec;
  const Attr* type = attributes.find("result_type");
  const Id resultType = !spec.hasType     ? Id{}
                        : type != nullptr ? idFrom(c_, type->expect(Attr::Type))
                                          : voidType(m_);
  const bool hasSymbol = attributes.find("sym_name") != nullptr;
  if (hasSymbol && !spec.hasResult) fail(head.loc, "'{}' has no result to name", head.name);
  const Id id = hasSymbol ? defineSymbol(c_, head) : m_.reserve();
  m_[id].loc = head.loc;
  define(head, id, spec.op, resultType, c_.words);
  applyNestedDecorations(c_, head, id);
  place(id);
}

// Types and constants cannot refer forward, which keeps them free of cycles.
void ModuleParser::define(const OpHead& head, Id id, Op op, Id type, Operands operands) {
  const bool isDeclaration =
      isTypeOp(op) || (isConstantOp(op) && op != Op::ConstantFunctionPointerINTEL);
  if (isDeclaration) {
    walkOperands(m_, op, operands, [&](const DecodedOperand& operand) {
      const Id used = operands[operand.index].id();
      if (operand.isId() && m_.opOf(used) == Op::Nop &&
          (used == id || !isForwardPointer_.contains(used))) {
        fail(head.loc, "the operands of '{}' must be defined before it", head.name);
      }
    });
  }
  m_.define(id, op, type, operands);
}

void ModuleParser::place(Id id) {
  const Inst& inst = m_[id];
  if (inst.op == Op::EntryPoint) return m_.entryPoints.push_back(id);
  if (inst.op == Op::ExecutionMode || inst.op == Op::ExecutionModeId) {
    return m_.executionModes.push_back(id);
  }
  const bool isGraphPart =
      spec::of(inst.op).category == Category::Graph && inst.op != Op::GraphConstantARM;
  const bool isLate = !m_.functions.empty() || !m_.trailer.empty();
  if (isGraphPart || (isLate && isExtInstOp(inst.op))) return m_.trailer.push_back(id);

  if (isContinuation(inst.op)) {
    // Nothing may come between a declaration and its continuation, so their operands go first.
    std::vector<Id> operands;
    m_.forEachId(inst, [&](Id operand) { operands.push_back(operand); });
    m_.globals.insert(m_.globals.begin() + static_cast<ptrdiff_t>(lastDeclaration_),
                      operands.begin(), operands.end());
    lastDeclaration_ += operands.size();
  } else {
    lastDeclaration_ = m_.globals.size();
  }
  m_.globals.push_back(id);
}

void ModuleParser::finish() {
  for (const Id pointer : forwardPointers_) {
    if (m_.opOf(pointer) == Op::Nop)
      fail(m_[pointer].loc, "no \"spirv.OpTypePointer\" defines this pointer");
  }
  c_.symbols.finish();
  m_.trailer.insert(m_.trailer.begin(), graphEntryPoints_.begin(), graphEntryPoints_.end());
  addLateAnnotations(c_);
  if (lex_.isUpgrading()) return;
  lowerKernelAbis(m_, c_.kernels);
  if (!isExact_) repairModule(m_);
}

}  // namespace spirula::text
