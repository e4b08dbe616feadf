#include "passes/opt/inline_pointers.h"

#include <algorithm>
#include <ranges>

#include "analysis/integer_facts.h"
#include "analysis/memory_effects.h"
#include "ir/rewriter.h"
#include "ir/type_parts.h"
#include "passes/opt/inline_by_value.h"

namespace spirula::opt {
namespace {

// SPIR-V's limit. A pointer may become a variable, an index and a tag.
constexpr size_t kMaxParameters = 255, kParametersPerPointer = 3;

bool isAddress(const Module& m, Id value) { return m.opOf(value) == Op::ConvertPtrToU; }

// The difference or order of two addresses tells nothing about where their object lies.
bool relatesAddresses(const Module& m, const Inst& inst) {
  return (inst.op == Op::ISub || isIntegerComparison(inst.op)) &&
         isAddress(m, view::Binary{inst}.left) && isAddress(m, view::Binary{inst}.right);
}

// A shader's printf must see its strings.
bool printsUnknownString(const Module& m, const view::ExtInst& call) {
  if (call.set != m.openClImport() || call.clOp() != ClOp::printf) return false;
  return std::ranges::any_of(call.arguments, [&](Operand argument) {
    Id pointer = argument.id();
    while (const Id base = basePointerOf(m, m[pointer])) pointer = base;
    const Op op = m.opOf(pointer);
    return isPointer(m, m.typeOf(pointer)) && !isVariableOp(op) && !isConstantOp(op);
  });
}

}  // namespace

PointerCalls::PointerCalls(const Module& m, CallGraph& graph) : m_(m) {
  for (const CallGraph::Node* node : std::views::reverse(graph.postorder())) {
    if (!node->calls.empty()) followHolders(*node->function, graph);
  }
}

// Passing such memory to a call would keep it from being promoted, and its pointers from being
// known.
void PointerCalls::followHolders(const Function& function, CallGraph& graph) {
  bool hasAny = false;
  for (const Id param : function.params) {
    const Id copied = copiedType(m_, param);
    if (copied && holdsPointerOrImage(m_, copied)) holders_.insert(param);
    hasAny |= holders_.contains(param);
  }
  for (const Id variable : function.variables) {
    if (holdsPointerOrImage(m_, dataTypeOf(m_, variable))) hasAny |= holders_.insert(variable);
  }
  if (!hasAny) return;
  forEachInst(m_, function, [&](Id id, const Inst& inst) {
    if (inst.op == Op::FunctionCall) {
      const std::vector<Id>& params = graph.calleeOf(id).function->params;
      for (size_t index = 0; index < params.size(); ++index) {
        if (holders_.contains(view::Call{inst}.arguments[index].id()))
          holders_.insert(params[index]);
      }
    } else if (inst.op != Op::Load && isPointer(m_, inst.type)) {
      m_.forEachId(inst, [&](Id operand) {
        if (holders_.contains(operand)) holders_.insert(id);
      });
    }
  });
}

bool PointerCalls::exposes(const Inst& inst) const {
  switch (inst.op) {
  case Op::ConvertUToPtr: return true;
  case Op::Load:
  case Op::Store:
    if (holdsPointerOrImage(m_, accessedType(m_, inst))) return true;
    break;
  case Op::ExtInst:
    if (printsUnknownString(m_, {inst})) return true;
    break;
  case Op::CompositeExtract:
  case Op::VectorExtractDynamic:
    if (isPointer(m_, inst.type)) return true;
    break;
  case Op::Bitcast:
    if (isPointer(m_, inst.type) != isPointer(m_, m_.typeOf(view::Unary{inst}.value))) return true;
    break;
  default: break;
  }
  const bool hasParts = isAggregate(m_, inst.type) || isVector(m_, inst.type);
  if (hasParts && holdsPointer(m_, inst.type)) return true;
  bool usesAddress = false;
  if (m_.mayHave(Op::ConvertPtrToU))
    m_.forEachId(inst, [&](Id operand) { usesAddress |= isAddress(m_, operand); });
  return usesAddress && !relatesAddresses(m_, inst);
}

bool PointerCalls::exposesPointers(const Function& function) const {
  const auto holdsPointers = [&](Id variable) {
    return holdsPointer(m_, dataTypeOf(m_, variable));
  };
  return std::ranges::any_of(function.variables, holdsPointers) ||
         std::ranges::any_of(function.blocks, [&](const Block& block) {
           return std::ranges::any_of(block.insts, [&](Id id) { return exposes(m_[id]); });
         });
}

bool PointerCalls::mustInline(const CallGraph::Node& node, FunctionRef<bool(Id)> isInlined) {
  const Function& function = *node.function;
  const auto bringsExposure = [&](Id call) {
    return exposing_.contains(view::Call{m_[call]}.callee) && isInlined(call);
  };
  if (std::ranges::any_of(node.calls, bringsExposure) || exposesPointers(function))
    exposing_.insert(function.id);

  images_.study(function);
  if (holdsPointerOrImage(m_, m_.typeOf(function.id))) return true;
  size_t pointerCount = 0;
  for (const Id param : function.params) {
    const Id type = m_.typeOf(param);
    if (!holdsPointerOrImage(m_, type) || (images_.contains(param) && !node.isRoot)) continue;
    if (!isUntypedPointer(m_, type) || holders_.contains(param)) return true;
    ++pointerCount;
  }
  // A kernel's parameters become variables.
  return pointerCount != 0 &&
         (node.isRoot || exposing_.contains(function.id) ||
          function.params.size() + (kParametersPerPointer - 1) * pointerCount > kMaxParameters);
}

}  // namespace spirula::opt
