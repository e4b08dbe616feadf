// A `spirv.module` and the ops that stand directly in it.
#pragma once

#include "ir/named_module.h"
#include "text/parse/function_parser.h"

namespace spirula::text {

class ModuleParser {
 public:
  // Without `hasHeader`, the ops stand bare in a file, and make a shader library.
  ModuleParser(Lexer& lexer, NamedModule& result, Aliases& aliases, Diagnostics& diagnostics,
               bool hasHeader);

  // Starts at the op's name.
  void parseModule();
  void parseOp();
  // Resolves symbols and, unless the text is exact or only being upgraded, repairs the module.
  void finish();

 private:
  void parseCustomModule();
  void parseModel(std::string_view key, OperandKind kind);
  void parseBody();
  void parseTrailingAttributes(size_t headerEnd);
  void takeHeader(const OpHead& head);
  void takeRequirements(const Attr* minorVersion, const Attr* capabilities, const Attr* extensions);

  void parseAttributesOf(const OpHead& head);
  void parseVariableSyntax();
  void parseInParentheses(std::initializer_list<std::string_view> keys);
  void parseCommaList(std::string_view key);
  void parseTypeAfterColon();
  void addVariable(const OpHead& head, AttrList attributes);
  void addSpecConstant(const OpHead& head, AttrList attributes);
  void addSpecComposite(const OpHead& head, AttrList attributes);
  void addEntryPoint(const OpHead& head, AttrList attributes);
  void addExecutionMode(const OpHead& head, AttrList attributes);

  void parseGenericOp(const OpHead& head);
  void declareForwardPointer(const Attr& standIn);
  void defineType(const OpHead& head, const Attr& standIn);
  void addInstruction(const OpHead& head, AttrList attributes);
  void place(Id id);
  void define(const OpHead& head, Id id, Op op, Id type, Operands operands);

  Context c_;
  Lexer& lex_;
  Module& m_;
  std::string& name_;
  FunctionParser functions_;
  IdSet isForwardPointer_;
  std::vector<Id> forwardPointers_;
  std::vector<Id> graphEntryPoints_;
  size_t lastDeclaration_ = 0;  // In `Module::globals`: what a continuation would continue.
  bool isExact_ = false;
};

}  // namespace spirula::text
