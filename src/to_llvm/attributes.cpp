#include "to_llvm/attributes.h"

#include "support/wording.h"

namespace spirula::to_llvm {
namespace {

void addForFunction(FunctionControl control, bool isBuiltin, bc::Attributes& attributes) {
  attributes.add(bitc::ATTR_KIND_NO_UNWIND);
  const bool isConst = hasBits(control, FunctionControl::Const);
  if (isBuiltin && isConst) {
    attributes.add(bitc::ATTR_KIND_WILLRETURN);
    attributes.add(bitc::ATTR_KIND_READ_NONE);
  } else {
    // As in clang, any function may hold a barrier until the optimiser finds that it does not.
    attributes.add(bitc::ATTR_KIND_CONVERGENT);
    // Compilers have had Pure and Const swapped, so both mean only "does not write".
    if (isConst || hasBits(control, FunctionControl::Pure))
      attributes.add(bitc::ATTR_KIND_READ_ONLY);
  }
  const bool isUnoptimized = hasBits(control, FunctionControl::OptNoneEXT);
  if (isUnoptimized) attributes.add(bitc::ATTR_KIND_OPTIMIZE_NONE);
  if (isUnoptimized || hasBits(control, FunctionControl::DontInline))
    attributes.add(bitc::ATTR_KIND_NO_INLINE);
  if (hasBits(control, FunctionControl::Inline)) attributes.add(bitc::ATTR_KIND_ALWAYS_INLINE);
  if (attributes.has(bitc::ATTR_KIND_NO_INLINE)) attributes.remove(bitc::ATTR_KIND_ALWAYS_INLINE);
}

void addForPointer(Translator& t, Id param, FunctionParameterAttribute attribute,
                   bc::Attributes& attributes) {
  switch (attribute) {
  case FunctionParameterAttribute::ByVal:
  case FunctionParameterAttribute::Sret: {
    const Id type = pointeeOf(t.m, t.m.typeOf(param));
    if (!type || !t.type(type)->isSized()) {
      fail(t.m[param].loc, "{} parameter must point to a type with a size",
           withArticle(spec::nameOf(attribute)));
    }
    attributes.pointee = t.type(type);
    return attributes.add(attribute == FunctionParameterAttribute::ByVal
                              ? bitc::ATTR_KIND_BY_VAL
                              : bitc::ATTR_KIND_STRUCT_RET);
  }
  case FunctionParameterAttribute::NoAlias: return attributes.add(bitc::ATTR_KIND_NO_ALIAS);
  case FunctionParameterAttribute::NoCapture: return attributes.add(bitc::ATTR_KIND_NO_CAPTURE);
  case FunctionParameterAttribute::NoWrite: return attributes.add(bitc::ATTR_KIND_READ_ONLY);
  case FunctionParameterAttribute::NoReadWrite: return attributes.add(bitc::ATTR_KIND_READ_NONE);
  default: return;
  }
}

// Of a parameter, or for a function of its result.
void addForValue(Translator& t, Id id, const Type* type, bc::Attributes& attributes) {
  const Module& m = t.m;
  if (!m[id].annotations) return;
  const bool isData = isPointer(m, m.typeOf(id));
  for (Id each = m[id].annotations; each; each = m[each].annotations) {
    if (m.opOf(each) != Op::Decorate) continue;
    const view::AnyDecorate annotation{m[each]};
    if (annotation.decoration != Decoration::FuncParamAttr) continue;
    const auto attribute = annotation.value<FunctionParameterAttribute>();
    if (isData) addForPointer(t, id, attribute, attributes);
    if (!type->isInteger() || !attributes.empty()) continue;
    if (attribute == FunctionParameterAttribute::Zext) attributes.add(bitc::ATTR_KIND_Z_EXT);
    if (attribute == FunctionParameterAttribute::Sext) attributes.add(bitc::ATTR_KIND_S_EXT);
  }
  if (!isData) return;
  if (attributes.has(bitc::ATTR_KIND_READ_NONE)) attributes.remove(bitc::ATTR_KIND_READ_ONLY);
  if (const uint64_t alignment = t.alignmentOf(id)) attributes.alignment = alignment;
  attributes.dereferenceable =
      t.decorationOf(id, Decoration::MaxByteOffset, Decoration::MaxByteOffsetId)
          .value_or(attributes.dereferenceable);
}

}  // namespace

void addAttributes(Translator& t, const Function& function, const Type* signature, bool isBuiltin,
                   bc::AttributeList& list) {
  addForFunction(view::Function{t.m[function.id]}.control, isBuiltin, list.function);
  const Type* result = signature->parts[0];
  if (result->isInteger()) addForValue(t, function.id, result, list.result);
  list.parameters.resize(signature->parts.size() - 1);
  for (size_t index = 0; index < list.parameters.size(); ++index) {
    addForValue(t, function.params[index], signature->parts[index + 1], list.parameters[index]);
    const bool mayBeResult = index < 2 && result->isVoid();
    if (!mayBeResult) list.parameters[index].remove(bitc::ATTR_KIND_STRUCT_RET);
  }
}

}  // namespace spirula::to_llvm
