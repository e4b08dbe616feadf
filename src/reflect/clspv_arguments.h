// Completes an argument of clspv's reflection with what the kernel's variables and the name of its
// type say.
#pragma once

#include <span>

#include "reflect/description.h"
#include "reflect/type_table.h"

namespace spirula::reflect {

class ClspvArguments {
 public:
  // `variables` is the arguments that were guessed for the kernel.
  ClspvArguments(TypeTable& types, std::span<const Argument> variables)
      : types_(types), variables_(variables) {}

  // Several variables may be views of one descriptor, and an unused one may have none.
  void addDescriptor(Argument argument, std::string_view typeName, std::vector<Argument>& all);
  TypeIndex typeOfValue(const Argument& argument, std::string_view typeName);
  // An open array of the scalars of a type such as "float4" or "uint*"; none for any other.
  TypeIndex scalarsOf(std::string_view typeName);

 private:
  TypeIndex memberAt(const Argument& argument) const;

  TypeTable& types_;
  std::span<const Argument> variables_;
};

}  // namespace spirula::reflect
