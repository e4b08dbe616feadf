// Appends instructions of NonSemantic.ClspvReflection to a module.
#pragma once

#include <string_view>
#include <vector>

#include "ir/constants.h"
#include "ir/interface_clspv.h"
#include "ir/types.h"

namespace spirula::legalize::clspv {

class Reflection {
 public:
  explicit Reflection(Module& m) : m_(m) {
    std::vector<Operand> name;
    appendString(name, "NonSemantic.ClspvReflection.5");
    set_ = m.intern(Op::ExtInstImport, {}, name);
  }

  // Each argument is an id, which is left out if it is none; a number; a list of those; or text.
  template <typename... Arguments>
  Id add(ClspvOp op, const Arguments&... arguments) {
    std::vector<Operand> operands{set_, op};
    (append(operands, arguments), ...);
    return m_.trailer.emplace_back(m_.create(Op::ExtInst, voidType(m_), operands));
  }

 private:
  static void append(std::vector<Operand>& operands, Id id) {
    if (id) operands.emplace_back(id);
  }
  void append(std::vector<Operand>& operands, uint32_t number) {
    operands.emplace_back(u32Constant(m_, number));
  }
  void append(std::vector<Operand>& operands, const std::vector<uint32_t>& numbers) {
    for (const uint32_t number : numbers) append(operands, number);
  }
  void append(std::vector<Operand>& operands, std::string_view text) {
    operands.emplace_back(stringOf(m_, text));
  }

  Module& m_;
  Id set_;
};

}  // namespace spirula::legalize::clspv
