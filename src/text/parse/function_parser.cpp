#include "text/parse/function_parser.h"

#include "text/parse/grammar_ops.h"

namespace spirula::text {
namespace {

// Attributes of a function that are not decorations. The gpu dialect leaves the last two behind.
constexpr std::string_view kOwnKeys[] = {"sym_name",
                                         "sym_visibility",
                                         "function_type",
                                         "type",
                                         "arg_attrs",
                                         "res_attrs",
                                         "function_control",
                                         "workgroup_attributions",
                                         "private_attributions"};

bool isOwnKey(std::string_view key) {
  return std::find(std::begin(kOwnKeys), std::end(kOwnKeys), key) != std::end(kOwnKeys);
}

std::vector<uint32_t> workgroupSizeFrom(const Attr& sizes) {
  const Attr& literal = sizes.kind == Attr::Dense ? sizes.children().front() : sizes;
  if (literal.kind != Attr::Array) return std::vector<uint32_t>(3, literal.asWord());
  std::vector<uint32_t> result;
  for (const Attr& size : literal.children()) result.push_back(size.asWord());
  if (result.size() > 3) fail(sizes.loc, "a workgroup has at most three dimensions");
  result.resize(3, 1);
  return result;
}

// Today `<(set, binding), storage>`, and once a dictionary.
ArgumentAbi argumentAbiFrom(const Attr& attribute) {
  AttrList parts = attribute.children();
  ArgumentAbi abi;
  const Attr* storage = nullptr;
  if (attribute.kind == Attr::Dictionary) {
    abi.set = parts.require("descriptor_set", attribute.loc).asWord();
    abi.binding = parts.require("binding", attribute.loc).asWord();
    storage = parts.find("storage_class");
  } else {
    if (parts.count() < 2) fail(attribute.loc, "expected #spirv.interface_var_abi<(set, binding)>");
    abi.set = parts.take().asWord();
    abi.binding = parts.take().asWord();
    storage = parts.empty() ? nullptr : &parts.front();
  }
  if (storage != nullptr) abi.storage = StorageClass{storage->asEnum(OperandKind::StorageClass)};
  return abi;
}

// Calls `visit(index, attributes)` for each argument that has a dictionary.
template <typename Visit>
void forEachArgument(AttrList attributes, const Function& function, Visit visit) {
  const Attr* all = attributes.find("arg_attrs");
  if (all == nullptr) return;
  size_t index = 0;
  for (const Attr& dictionary : all->expect(Attr::Array).children()) {
    if (index == function.params.size()) fail(dictionary.loc, "the function has no such argument");
    visit(index++, dictionary.expect(Attr::Dictionary).children());
  }
}

std::string_view symbolName(const Attr& attribute) {
  return attribute.kind == Attr::Symbol ? attribute.text : attribute.expect(Attr::String).text;
}

}  // namespace

Id defineSymbol(Context& c, const OpHead& head) {
  const AttrList attributes = c.attributes.since(head.mark);
  const Attr& attribute = attributes.require("sym_name", head.loc);
  const std::string_view symbol = symbolName(attribute);
  if (symbol.find('\0') != std::string_view::npos) {
    fail(attribute.loc, "a symbol cannot hold a zero byte");
  }
  const Id id = c.symbols.define(symbol, attribute.loc);
  c.m[id].loc = head.loc;
  const std::optional<std::string_view> name = nameFromSymbol(symbol);
  if (name && attributes.find(kUnnamedAttr) == nullptr) setName(c.m, id, *name);
  return id;
}

void FunctionParser::parseCustom(const OpHead& head, Function& function) {
  Seams seams{.nameEnd = lex_.previousEnd()};
  seams.hasVisibility = lex_.eatWord("private") || lex_.eatWord("public") || lex_.eatWord("nested");
  c_.attributes.parseSymbol("sym_name");
  c_.attributes.addParent(Attr::Array, "arg_attrs", [&] {
    lex_.expect('(');
    lex_.listUntil(')', [&] {
      parameters_.push_back(parseParameter(c_, true));
      addParameter(m_, function, parameters_.back());
      c_.attributes.addParent(Attr::Dictionary, {}, [&] { c_.attributes.parseOptionalEntries(); });
      lex_.skipLocation();
    });
  });
  if (lex_.eatArrow()) {
    const auto parseResult = [&] {
      results_.push_back(c_.types.parse());
      if (lex_.peek() == '{') lex_.skipBrackets();
    };
    if (lex_.eat('(')) {
      lex_.listUntil(')', parseResult);
    } else {
      results_.push_back(c_.types.parse());
    }
  }
  seams.signatureEnd = lex_.previousEnd();
  // Without a body, a string after an old `func` is the name of the next op.
  seams.hasControl = head.structure() == Structure::Function && !head.name.starts_with("func");
  if (seams.hasControl) {
    if (lex_.peek() != '"') lex_.failExpected("a function control, such as \"None\"");
    c_.attributes.parseName("function_control");
  }
  if (lex_.eatWord("attributes")) {
    if (lex_.peek() != '{') lex_.failExpected('{');
    seams.attributesBegin = lex_.offset() + 1;
    c_.attributes.parseOptionalEntries();
  }
  if (lex_.peek() == '{') body_.parse(function, parameters_);
  if (head.name.starts_with("func")) upgrade(head, function, seams);
}

void FunctionParser::upgrade(const OpHead& head, const Function& function, const Seams& seams) {
  const bool isDeclaration = function.blocks.empty();
  if (!isInModule_) {
    lex_.replace(offsetOf(head.loc), seams.nameEnd,
                 isDeclaration && !seams.hasVisibility ? "func.func private" : "func.func");
    return;
  }
  lex_.replace(offsetOf(head.loc), seams.nameEnd, "spirv.func");
  lex_.insert(seams.signatureEnd, " \"None\"");
  const AttrList attributes = c_.attributes.since(head.mark);
  if (!isDeclaration || attributes.find("linkage_attributes") != nullptr) return;
  const std::string import = fmt::format(
      "linkage_attributes = #spirv.linkage_attributes<linkage_name = {}, linkage_type = <Import>>",
      quoted(attributes.front().text));
  if (seams.attributesBegin == 0) {
    lex_.insert(seams.signatureEnd, " attributes {" + import + '}');
  } else {
    lex_.insert(seams.attributesBegin, import + (attributes.count() > 2 ? ", " : ""));
  }
}

void FunctionParser::parseGeneric(const OpHead& head, Function& function) {
  parseGenericSyntax(c_, head, [&] { body_.parse(function, {}); });
  const AttrList attributes = c_.attributes.since(head.mark);
  const Attr* old = attributes.find("type");
  const Attr& attribute = old != nullptr ? *old : attributes.require("function_type", head.loc);
  const AttrList parts = attribute.expect(Attr::FunctionType).children();
  size_t index = 0;
  for (const Attr& part : parts) {
    if (part.key == "result") {
      results_.push_back(part.type);
    } else if (function.blocks.empty()) {
      addParameter(m_, function, {{}, part.loc, part.type});
      ++index;
    } else if (index == function.params.size() ||
               m_.typeOf(function.params[index++]) != part.type) {
      fail(part.loc, "the first block's arguments differ from the function's type");
    }
  }
  if (index != function.params.size()) {
    fail(attribute.loc, "the first block has more arguments than the function's type");
  }
}

void FunctionParser::parseFunction(const OpHead& head) {
  Function function;
  parameters_.clear();
  results_.clear();
  head.isGeneric ? parseGeneric(head, function) : parseCustom(head, function);
  if (results_.size() > 1) fail(head.loc, "SPIR-V allows one result; return a struct instead");

  const AttrList attributes = c_.attributes.since(head.mark);
  const Id result = results_.empty() ? voidType(m_) : results_[0];
  std::vector<Id> types;
  types.reserve(function.params.size());
  for (const Id parameter : function.params) types.push_back(m_.typeOf(parameter));
  const Attr* control = attributes.find("function_control");
  function.id = defineSymbol(c_, head);
  m_.define(function.id, Op::Function, result,
            {control != nullptr ? control->asEnum(OperandKind::FunctionControl) : 0,
             functionType(m_, result, types)});
  applyDecorations(c_, attributes, function.id, &isOwnKey);
  applyArgumentAttributes(attributes, function);
  noteKernelAbi(attributes, function, symbolName(*attributes.find("sym_name")));
  m_.functions.push_back(std::move(function));
}

void FunctionParser::applyArgumentAttributes(AttrList attributes, const Function& function) {
  forEachArgument(attributes, function, [&](size_t index, AttrList own) {
    const Attr* attribute = own.find("spirv.decoration");
    if (attribute == nullptr || own.find(kUndecoratedAttr) != nullptr) return;
    const uint32_t decoration = attribute->asEnum(OperandKind::Decoration);
    if (!spec::findEnumerant(OperandKind::Decoration, decoration)->parameters.empty()) {
      fail(attribute->loc, "this decoration has a value, so it needs a \"spirv.OpDecorate\" op");
    }
    decorate(m_, function.params[index], Decoration{decoration});
  });
}

void FunctionParser::noteKernelAbi(AttrList attributes, const Function& function,
                                   std::string_view name) {
  const Attr* attribute = attributes.find("spirv.entry_point_abi");
  if (attribute == nullptr) return;
  KernelAbi abi{function.id, std::string(name)};
  for (const Attr& part : attribute->children()) {
    if (part.key == "workgroup_size" || part.key == "local_size") {
      abi.workgroupSize = workgroupSizeFrom(part);
    } else if (part.key == "subgroup_size") {
      abi.subgroupSize = part.asWord();
    } else if (part.key == "target_width") {
      abi.targetWidth = part.asWord();
    } else {
      fail(part.loc, "spirv.entry_point_abi has workgroup_size, subgroup_size and target_width");
    }
  }
  for (uint32_t index = 0; index < function.params.size(); ++index) {
    abi.arguments.push_back({.binding = index});
  }
  forEachArgument(attributes, function, [&](size_t index, AttrList own) {
    if (const Attr* place = own.find("spirv.interface_var_abi")) {
      abi.arguments[index] = argumentAbiFrom(*place);
    }
  });
  c_.kernels.push_back(std::move(abi));
}

// A graph is parsed as a function, and then laid out flat after the functions.
void FunctionParser::parseGraph(const OpHead& head) {
  Function graph;
  parameters_.clear();
  results_.clear();
  head.isGeneric ? parseGeneric(head, graph) : parseCustom(head, graph);
  if (graph.blocks.size() != 1 || !graph.variables.empty() ||
      m_.opOf(graph.blocks[0].terminator()) != Op::GraphEndARM) {
    fail(head.loc, "a graph is one block that ends with spirv.ARM.GraphOutputs");
  }
  std::vector<Operand> signature{static_cast<uint32_t>(graph.params.size())};
  for (const Id input : graph.params) signature.emplace_back(m_.typeOf(input));
  signature.insert(signature.end(), results_.begin(), results_.end());
  graph.id = defineSymbol(c_, head);
  m_.define(graph.id, Op::GraphARM, m_.intern(Op::TypeGraphARM, {}, signature), {});
  m_.trailer.push_back(graph.id);
  uint32_t index = 0;
  for (const Id input : graph.params) {
    m_.define(input, Op::GraphInputARM, m_.typeOf(input), {u32Constant(m_, index++)});
    m_.trailer.push_back(input);
  }
  m_.trailer.insert(m_.trailer.end(), graph.blocks[0].insts.begin(), graph.blocks[0].insts.end());
}

}  // namespace spirula::text
