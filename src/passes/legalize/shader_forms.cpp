#include "passes/legalize/shader_forms.h"

#include <algorithm>
#include <string>
#include <utility>

#include "ir/rewriter.h"
#include "ir/views.h"

namespace spirula::legalize {
namespace {

bool isShaderPointer(const Module& m, Id type) {
  if (!isPointer(m, type)) return false;
  const StorageClass storage = storageOf(m, type);
  return storage == StorageClass::Uniform || storage == StorageClass::PushConstant;
}

void refuseWrites(const Module& m) {
  for (const Function& function : m.functions) {
    forEachInst(m, function, [&](Id, const Inst& inst) {
      const bool writes = inst.op == Op::Store || inst.op == Op::CooperativeMatrixStoreKHR ||
                          spec::of(inst.op).category == Category::Atomic;
      const Id type = writes ? m.typeOf(view::Access{inst}.pointer) : Id{};
      if (type && isShaderPointer(m, type)) {
        fail(inst.loc, "this writes to {} storage, which is constant in a shader",
             spec::nameOf(storageOf(m, type)));
      }
    });
  }
}

// A struct holds pointers only as the several results of a function.
Id inGlobalMemory(Module& m, Id type) {
  if (m.opOf(type) == Op::TypeStruct) {
    std::vector<Id> members;
    for (const Operand member : m[type].operands()) members.push_back(member.id());
    if (std::ranges::none_of(members, [&](Id each) { return isShaderPointer(m, each); }))
      return type;
    for (Id& member : members) member = inGlobalMemory(m, member);
    return structType(m, members);
  }
  if (!isShaderPointer(m, type)) return type;
  const Id pointee = pointeeOf(m, type);
  return pointee ? pointerType(m, pointee, StorageClass::CrossWorkgroup)
                 : untypedPointerType(m, StorageClass::CrossWorkgroup);
}

void moveToGlobalMemory(Module& m) {
  const auto retype = [&](Id id) { m[id].type = inGlobalMemory(m, m.typeOf(id)); };
  for (const Id id : m.globals) {
    if (!isVariableOp(m.opOf(id)) || !isShaderPointer(m, m.typeOf(id))) continue;
    retype(id);
    m[id].operands().front() = StorageClass::CrossWorkgroup;
  }
  for (Function& function : m.functions) {
    retype(function.id);
    std::ranges::for_each(function.params, retype);
    updateFunctionType(m, function);
    forEachInst(function, [&](Id id) {
      retype(id);
      m.forEachIdOperand(m[id], [&](Operand& operand) {
        const Inst& value = m[operand.id()];
        if (value.op == Op::Undef) operand = undefValue(m, inGlobalMemory(m, value.type));
      });
    });
  }
}

// Most functions have the same name in lower case.
ClOp openClFunction(std::string_view glsl, Loc loc) {
  static constexpr std::pair<std::string_view, ClOp> kRenamed[] = {
      {"InverseSqrt", ClOp::rsqrt}, {"RoundEven", ClOp::rint}, {"FMix", ClOp::mix},
      {"FSign", ClOp::sign},        {"SAbs", ClOp::s_abs},     {"SMin", ClOp::s_min},
      {"SMax", ClOp::s_max},        {"UMin", ClOp::u_min},     {"UMax", ClOp::u_max},
      {"SClamp", ClOp::s_clamp},    {"UClamp", ClOp::u_clamp}, {"NMin", ClOp::fmin},
      {"NMax", ClOp::fmax}};
  for (const auto& [name, function] : kRenamed) {
    if (name == glsl) return function;
  }
  std::string lower(glsl);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  const spec::ExtInstSpec* found = spec::findExtInst(spec::of(ExtSet::OpenClStd), lower);
  if (!found || lower == "modf" || lower == "frexp") {
    fail(loc, "OpenCL has nothing like 'spirv.GL.{}'; compile for Vulkan", glsl);
  }
  return static_cast<ClOp>(found->number);
}

void translateGlsl(Module& m) {
  Rewriter b(m);
  for (Function& function : m.functions) {
    b.rewrite(function, [&](Id id) {
      if (m.opOf(id) != Op::ExtInst) return id;
      const view::ExtInst call{m[id]};
      if (call.set != m.glslImport()) return id;
      const Id type = m.typeOf(id);
      if (call.glslOp() == GlslOp::Fract) {
        return b.binary(Op::FSub, call.argument(0), b.extInst(ClOp::floor, type, call.arguments));
      }
      const spec::ExtInstSpec& row = *spec::findExtInst(spec::of(ExtSet::GlslStd450), call.number);
      return b.extInst(openClFunction(row.name, b.loc), type, call.arguments);
    });
  }
}

}  // namespace

void shaderForms(Module& m, const PassContext& context) {
  const bool hasShaderPointers =
      std::ranges::any_of(m.types(), [&](Id type) { return isShaderPointer(m, type); });
  if (context.target.isShader) {
    if (hasShaderPointers) refuseWrites(m);
    return;
  }
  if (hasShaderPointers) moveToGlobalMemory(m);
  if (m.glslImport()) translateGlsl(m);
}

}  // namespace spirula::legalize
