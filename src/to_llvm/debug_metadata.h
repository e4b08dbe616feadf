// Debug information as LLVM's metadata. A module with nothing but OpLines gets line tables.
#pragma once

#include "emit/debug/placement.h"
#include "to_llvm/translator.h"

namespace spirula::to_llvm {

class DebugMetadata {
 public:
  DebugMetadata(Translator& t, debug::Info info);

  // Needs: the builder has entered `target`, and the parameters are bound.
  void enter(const Function& function, bc::Global& target);
  // What the builder makes from now on is at this OpLine, or at none.
  void moveTo(Id line) {
    if (function_ != 0 && line != line_) setLocation(line);
  }
  // Describes the variables whose places are made by now. Needs: no phi follows.
  void bindVariables() {
    if (nextBinding_ != bindings_.size()) bindAvailable();
  }
  void describeVariable(Id variable, bc::Global& target) { variables_[variable] = &target; }
  void finish();

 private:
  using Node = debug::Node;
  using Ref = debug::Ref;

  void setLocation(Id line);
  void bindAvailable();
  Metadata of(Ref ref);
  Metadata text(std::string_view value) {
    return value.empty() ? Metadata{} : table_.string(value);
  }
  Metadata tupleOf(std::span<const Ref> refs);
  uint64_t bitsOf(Ref type) const;
  void define(Ref ref);
  void defineType(Metadata made, const Node& node);
  void defineDerived(Metadata made, uint64_t tag, const Node& node, uint64_t bits = 0);
  void defineComposite(Metadata made, uint64_t tag, const Node& node, uint64_t bits, uint64_t flags,
                       Metadata elements);
  void defineFunction(Ref ref);
  Metadata describeGlobals();

  Translator& t_;
  bc::MetadataTable& table_;
  debug::Info info_;
  bool hasOnlyLines_;
  std::optional<debug::Placement> placement_;  // None in a module without lines.
  std::vector<Metadata> nodes_;
  std::vector<Ref> undefined_;
  IdHashMap<std::vector<Ref>> locals_;  // By the `Ref` of their function.
  IdHashMap<bc::Global*> variables_;
  Metadata unit_, expression_;
  Ref mainFile_ = 0;

  Ref function_ = 0;  // None in a function without lines.
  Id line_;
  std::vector<debug::Binding> bindings_;
  size_t nextBinding_ = 0;
};

}  // namespace spirula::to_llvm
