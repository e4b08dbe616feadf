#include "reflect/clspv_arguments.h"

#include <algorithm>

namespace spirula::reflect {
namespace {

struct ScalarName {
  std::string_view name;
  uint32_t bits;
  bool isFloat;
};
constexpr ScalarName kScalars[] = {{"char", 8, false},  {"short", 16, false}, {"int", 32, false},
                                   {"long", 64, false}, {"half", 16, true},   {"float", 32, true},
                                   {"double", 64, true}};

bool mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace

void ClspvArguments::addDescriptor(Argument argument, std::string_view typeName,
                                   std::vector<Argument>& all) {
  const size_t before = all.size();
  for (const Argument& variable : variables_) {
    if (variable.set != argument.set || variable.binding != argument.binding) continue;
    Argument& view = all.emplace_back(variable);
    view.name = argument.name;
    view.position = argument.position;
    view.isPositionGuessed = false;
    view.derivation.reset();
    // It is declared with the most that a device allows.
    if (view.kind == ArgumentKind::UniformBuffer) view.type = scalarsOf(typeName);
  }
  if (all.size() != before) return;
  if (argument.image && argument.image->dim != Dim::Buffer) {
    if (mentions(typeName, "1d")) argument.image->dim = Dim::Dim1D;
    if (mentions(typeName, "3d")) argument.image->dim = Dim::Dim3D;
    argument.image->isArrayed = mentions(typeName, "array");
  }
  argument.isReadOnly = argument.kind != ArgumentKind::Sampler && !argument.image;
  all.push_back(std::move(argument));
}

TypeIndex ClspvArguments::scalarsOf(std::string_view typeName) {
  if (typeName.ends_with('*')) typeName.remove_suffix(1);
  typeName = typeName.substr(0, typeName.find_last_not_of("0123456789") + 1);
  const bool isUnsigned = typeName.starts_with('u');
  const auto* found =
      std::ranges::find(kScalars, typeName.substr(isUnsigned ? 1 : 0), &ScalarName::name);
  if (found == std::end(kScalars) || (isUnsigned && found->isFloat)) return kNoType;
  return types_.openArrayOf(found->bits, found->isFloat);
}

// The outermost part of the block that has the argument's place and size.
TypeIndex ClspvArguments::memberAt(const Argument& argument) const {
  const bool isPushed = argument.kind == ArgumentKind::PushConstant;
  for (const Argument& variable : variables_) {
    const uint64_t start = variable.offset.value_or(0);
    if (variable.kind != argument.kind || variable.set != argument.set ||
        variable.binding != argument.binding || start > argument.offset) {
      continue;
    }
    TypeIndex type = variable.type;
    // After a module's own push constants, clspv has a struct of words for any arguments.
    if (type == kNoType || (isPushed && start != 0 && types_[type].kind == TypeKind::Struct)) {
      continue;
    }
    uint64_t offset = argument.offset.value_or(0) - start;
    for (;;) {
      const std::vector<Member>& members = types_[type].members;
      if (offset == 0 && types_[type].size == argument.size && members.size() != 1) return type;
      const auto member = std::ranges::find_if(members, [&](const Member& each) {
        return each.offset <= offset && offset < each.offset + each.extent;
      });
      if (member == members.end()) break;
      type = member->type;
      offset -= member->offset;
    }
  }
  return kNoType;
}

// Words may stand for any type, so the name has the last word.
TypeIndex ClspvArguments::typeOfValue(const Argument& argument, std::string_view typeName) {
  const TypeIndex member = memberAt(argument), scalars = scalarsOf(typeName);
  if (scalars == kNoType) return member;
  const TypeIndex scalar = types_[scalars].element;
  if (types_[scalar].size == argument.size) return scalar;
  const bool agrees = member != kNoType && types_[member].kind == TypeKind::Vector &&
                      types_[types_[member].scalar].spelling == types_[scalar].spelling;
  return agrees ? member : scalars;
}

}  // namespace spirula::reflect
