// For `-g`: ties instructions to their scopes, and variables to where they live.
#pragma once

#include <optional>

#include "from_llvm/bitcode/function_body.h"
#include "from_llvm/debug/debug_nodes.h"
#include "ir/id_map.h"
#include "ir/module.h"
#include "support/function_ref.h"

namespace spirula::from_llvm {

class DebugReader {
 public:
  // What stands for the value with a number; none if nothing does.
  using Values = FunctionRef<Id(uint64_t number)>;

  DebugReader(Module& m, const Bitcode& bitcode, debug::Info& info)
      : m_(m), bitcode_(bitcode), info_(info), nodes_(bitcode, info) {}

  void enterFunction(Id function, const FunctionBody& body);
  Id lineOf(const DebugLocation& location);
  void leaveFunction(const Function& function, const FunctionBody& body, Values values);
  // After the last function.
  void describeGlobals(Values symbols);

 private:
  // A debug record, or a call of `llvm.dbg.declare` or `llvm.dbg.value`.
  struct Mention {
    MetadataRef variable, expression, inlinedAt;
    std::optional<uint64_t> value;
    bool isAddress;
  };

  std::optional<Mention> readRecord(Record record, uint32_t nextNumber) const;
  std::optional<Mention> readCall(const FunctionBody& body, const Instruction& call) const;
  std::vector<Mention> findMentions(const FunctionBody& body) const;
  bool isPlain(MetadataRef expression) const;
  IdHashMap<Id> findOnlyValues(const Function& function) const;

  Module& m_;
  const Bitcode& bitcode_;
  debug::Info& info_;
  DebugNodes nodes_;
};

}  // namespace spirula::from_llvm
