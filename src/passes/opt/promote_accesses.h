// Finds the local variables whose every use is an access at a constant offset.
#pragma once

#include "analysis/cfg.h"
#include "ir/views.h"
#include "passes/opt/memory_parts.h"

namespace spirula::opt {

// Where the pointers point that are known places in local variables. Make one for a pass.
struct LocalAddresses {
  struct Address {
    uint32_t variable = 0;  // Numbered from 1, across the functions and rounds of the pass.
    int32_t offset = 0;
  };
  IdMap<Address> byPointer;
  uint32_t nextVariable = 1;
};

// For one function in pre-legal form.
class LocalAccesses {
 public:
  struct Variable {
    Id id;
    uint32_t size;
    bool staysInMemory = false;
    uint32_t longWriteCount = 0;
  };
  struct Access {
    Id inst;
    BlockIndex block;
  };

  LocalAccesses(const Module& m, const Function& function, MemoryParts& parts,
                LocalAddresses& addresses, bool forShader);

  std::vector<Variable> variables;
  std::vector<Access> accesses;  // In the order of the function.

  Variable* variableOf(Id pointer) {
    const uint32_t number = addresses_.byPointer.get(pointer).variable;
    return number >= firstVariable_ ? &variables[number - firstVariable_] : nullptr;
  }
  Variable* promoted(Id pointer) {
    Variable* variable = variableOf(pointer);
    return variable && !variable->staysInMemory ? variable : nullptr;
  }
  uint32_t offsetOf(Id pointer) const {
    return static_cast<uint32_t>(addresses_.byPointer.get(pointer).offset);
  }
  bool anyPromotable() const;
  // A shader's variable that holds pointers, which is promoted even if it is large or volatile.
  bool mustGo(const Variable& variable) const;
  // Too long to be done part by part. Its source stays in memory, and of a promoted target it need
  // only write what is read.
  bool isLong(const view::BulkMemory& bulk);

 private:
  void pin(Id pointer);
  void pinOperands(const Inst& inst);
  void classify(Id id, BlockIndex block);
  void derive(Id id, Id base, std::optional<int64_t> index, uint32_t stride);
  bool canMoveInParts(const Variable* variable, uint64_t size) const;
  void checkRange(Variable& variable, const Inst& inst, Id pointer, uint64_t size) const;
  bool checkTyped(const Inst& inst, Id type);
  bool checkBulk(const Inst& inst);

  const Module& m_;
  MemoryParts& parts_;
  LocalAddresses& addresses_;
  uint32_t firstVariable_;
  bool forShader_;
};

}  // namespace spirula::opt
