#include "passes/opt/inline_by_value.h"

#include <algorithm>

#include "analysis/memory_effects.h"
#include "ir/kernel_interface.h"
#include "ir/rewriter.h"
#include "target/layout.h"

namespace spirula::opt {
namespace {

// What a function and its callees may do with a parameter or a variable. Each includes the last.
enum class Use : uint8_t { Unknown, Read, Written, Captured };

class ArgumentCopier {
 public:
  ArgumentCopier(Module& m, CallGraph& graph) : m_(m), graph_(graph), b_(m), layout_(m) {}

  // Needs: its callees came before, unless they are recursive.
  void study(const Function& function) {
    for (const auto* list : {&function.params, &function.variables}) {
      for (const Id id : *list) {
        if (!isPointer(m_, m_.typeOf(id))) continue;
        roots_[id] = id;
        pending_[id] = Use::Read;
      }
    }
    std::vector<Id> phis;
    forEachInst(m_, function, [&](Id id, const Inst& inst) {
      if (inst.op == Op::Phi) return phis.push_back(id);
      if (!computesNumber(inst.op)) visit(id, inst);
    });
    for (const Id phi : phis) visit(phi, m_[phi]);
    for (const Id param : function.params) ofParameters_[param] = pending_.get(param);
  }

  bool isOnlyRead(Id param) const { return ofParameters_.get(param) == Use::Read; }

  void copyArguments(CallGraph::Node& node, FunctionRef<bool(Id)> isWanted) {
    const auto hasWork = [&](Id call) { return isWanted(call) && !copiesFor(call).empty(); };
    if (std::ranges::none_of(node.calls, hasWork)) return;
    b_.rewrite(*node.function, [&](Id id) {
      if (m_.opOf(id) != Op::FunctionCall || !isWanted(id)) return id;
      for (const uint32_t index : copiesFor(id)) {
        Operand& argument = m_[id].operands(view::Call::kArguments)[index];
        argument = copy(paramsOf(id)[index], argument.id());
      }
      return id;
    });
  }

 private:
  const std::vector<Id>& paramsOf(Id call) { return graph_.calleeOf(call).function->params; }

  void note(Id pointer, Use use) {
    if (const Id root = roots_.get(pointer)) pending_[root] = std::max(pending_[root], use);
  }

  Use useByCallee(Id param) const {
    if (copiedType(m_, param)) return Use::Read;
    const Use use = ofParameters_.get(param);
    return use == Use::Unknown ? Use::Captured : use;
  }

  void visit(Id id, const Inst& inst) {
    if (const Id base = basePointerOf(m_, inst)) {
      roots_[id] = roots_.get(base);
    } else if (inst.op == Op::FunctionCall) {
      const std::vector<Id>& params = paramsOf(id);
      for (size_t index = 0; index < params.size(); ++index)
        note(view::Call{inst}.arguments[index].id(), useByCallee(params[index]));
    } else if (const MemoryEffect effect = memoryEffectOf(inst); effect.read || effect.written) {
      note(effect.written, Use::Written);
      if (inst.op == Op::Store) note(view::Store{inst}.value, Use::Captured);
      if (isAtomicOp(inst.op)) note(view::Atomic{inst}.value, Use::Captured);
    } else {
      m_.forEachId(inst, [&](Id operand) { note(operand, Use::Captured); });
    }
  }

  // Whether nothing can write to that memory while the call runs.
  bool staysSame(Id call, Id argument) {
    const Id root = roots_.get(argument);
    const bool isOwn = isVariableOp(m_.opOf(root)) || (root && copiedType(m_, root));
    if (!isOwn || pending_.get(root) == Use::Captured) return false;
    const std::vector<Id>& params = paramsOf(call);
    for (size_t index = 0; index < params.size(); ++index) {
      const Id other = view::Call{m_[call]}.arguments[index].id();
      if (roots_.get(other) == root && useByCallee(params[index]) != Use::Read) return false;
    }
    return true;
  }

  std::vector<uint32_t> copiesFor(Id call) {
    std::vector<uint32_t> positions;
    const std::vector<Id>& params = paramsOf(call);
    for (uint32_t index = 0; index < params.size(); ++index) {
      const Id param = params[index], argument = view::Call{m_[call]}.arguments[index].id();
      if (copiedType(m_, param) && !(isOnlyRead(param) && staysSame(call, argument)))
        positions.push_back(index);
    }
    return positions;
  }

  Id copy(Id param, Id argument) {
    const Id type = copiedType(m_, param);
    const Id variable = b_.localVariable(type);
    const uint32_t alignment =
        decorationValue(m_, param, Decoration::Alignment).value_or(layout_.alignmentOf(type));
    decorate(m_, variable, Decoration::Alignment, {std::max(alignment, layout_.alignmentOf(type))});
    const Id size = bitsConstant(m_, sizeType(m_), layout_.sizeOf(type));
    b_.emit(Op::CopyMemorySized, {}, {variable, argument, size, MemoryAccess::Aligned, alignment});
    if (m_.typeOf(variable) == m_.typeOf(param)) return variable;
    return b_.emit(Op::PtrCastToGeneric, m_.typeOf(param), {variable});
  }

  Module& m_;
  CallGraph& graph_;
  Rewriter b_;
  Layout layout_;
  IdMap<Id> roots_;              // By pointer: the parameter or variable that it is an offset of.
  IdHashMap<Use> pending_;       // By root.
  IdHashMap<Use> ofParameters_;  // Of the functions that are done.
};

}  // namespace

Id copiedType(const Module& m, Id param) {
  if (!isUntypedPointer(m, m.typeOf(param)) ||
      !hasParameterAttribute(m, param, FunctionParameterAttribute::ByVal)) {
    return {};
  }
  const Inst* hint = findAnnotation(m, param, Op::PointeeHint);
  return hint ? view::Unary{*hint}.value : Id{};
}

void copyByValueArguments(Module& m, CallGraph& graph, FunctionRef<bool(Id)> isWanted,
                          bool marksUnwritten) {
  const auto isCopied = [&](Id param) { return bool(copiedType(m, param)); };
  const auto takesCopy = [&](const CallGraph::Node* node) {
    return std::ranges::any_of(node->function->params, isCopied);
  };
  if (std::ranges::none_of(graph.postorder(), takesCopy)) return;
  ArgumentCopier copier(m, graph);
  for (CallGraph::Node* node : graph.postorder()) {
    if (node->function->blocks.empty()) continue;
    copier.study(*node->function);
    copier.copyArguments(*node, isWanted);
    if (!marksUnwritten) continue;
    for (const Id param : node->function->params) {
      constexpr auto kNoWrite = FunctionParameterAttribute::NoWrite;
      if (isCopied(param) && copier.isOnlyRead(param) && !hasParameterAttribute(m, param, kNoWrite))
        decorate(m, param, Decoration::FuncParamAttr, {kNoWrite});
    }
  }
}

}  // namespace spirula::opt
