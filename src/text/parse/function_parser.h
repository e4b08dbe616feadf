// Functions and graphs: their signatures and attributes.
#pragma once

#include "text/parse/body_parser.h"

namespace spirula::text {

// Make one for a module.
class FunctionParser {
 public:
  // Outside a `spirv.module`, an old `func` is upgraded to `func.func`.
  FunctionParser(Context& c, bool isInModule)
      : c_(c), lex_(c.lex), m_(c.m), body_(c), isInModule_(isInModule) {}

  void parseFunction(const OpHead& head);
  void parseGraph(const OpHead& head);

 private:
  // Where an old `func` lacks what today's has.
  struct Seams {
    size_t nameEnd = 0;
    size_t signatureEnd = 0;
    size_t attributesBegin = 0;  // Just inside the brace; zero without one.
    bool hasVisibility = false;
    bool hasControl = false;
  };

  void parseCustom(const OpHead& head, Function& function);
  void parseGeneric(const OpHead& head, Function& function);
  void upgrade(const OpHead& head, const Function& function, const Seams& seams);
  void applyArgumentAttributes(AttrList attributes, const Function& function);
  void noteKernelAbi(AttrList attributes, const Function& function, std::string_view name);

  Context& c_;
  Lexer& lex_;
  Module& m_;
  BodyParser body_;
  bool isInModule_;
  std::vector<Parameter> parameters_;
  std::vector<Id> results_;
};

// Defines the symbol that the attribute `sym_name` gives, and names its id after it.
Id defineSymbol(Context& c, const OpHead& head);

}  // namespace spirula::text
