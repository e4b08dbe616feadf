#include "passes/opt/inline_by_value.h"

#include <algorithm>

#include "analysis/effects.h"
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
  ArgumentCopier(Module& m, CallGraph& graph, bool isShader)
      : m_(m), graph_(graph), b_(m), layout_(m), isShader_(isShader) {}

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

  void dropLocalCopies(Function& function) {
    const auto canGo = [&](Id variable) {
      const Id source = originals_.get(variable);
      return source && pending_.get(variable) == Use::Read &&
             (isVariableOp(m_.opOf(source)) || isOnlyRead(source));
    };
    if (std::ranges::none_of(function.variables, canGo)) return;
    std::vector<Id> dropped;
    std::ranges::copy_if(function.variables, std::back_inserter(dropped), canGo);
    std::erase_if(function.variables, canGo);
    for (Block& block : function.blocks) {
      std::erase_if(block.insts, [&](Id id) {
        return m_.opOf(id) == Op::CopyMemorySized && canGo(view::BulkMemory{m_[id]}.target);
      });
    }
    // A shader's pointers need not have the storage class of their variable.
    for (const Id variable : dropped) {
      const Id source = originals_.get(variable);
      const bool isSame = m_.typeOf(source) == m_.typeOf(variable);
      m_.define(variable, isSame ? Op::CopyObject : Op::Bitcast, m_.typeOf(variable), {source});
      m_[variable].annotations = {};
    }
    std::vector<Id>& first = function.blocks[0].insts;
    first.insert(first.begin(), dropped.begin(), dropped.end());
  }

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

  // Whether it is the first copy into all of a local variable, from something that may never
  // change.
  bool startsLocalCopy(const Inst& inst) {
    if (inst.op != Op::CopyMemorySized || !isPlainAccess(inst)) return false;
    const view::BulkMemory bulk{inst};
    const Id target = bulk.target, source = bulk.source;
    if (!isVariableOp(m_.opOf(target)) || !roots_.get(target) || originals_.contains(target) ||
        initializerOf(m_, target) ||
        constantBits(m_, bulk.size) != layout_.sizeOf(dataTypeOf(m_, target))) {
      return false;
    }
    if (isVariableOp(m_.opOf(source))) {
      return isShader_ && view::Variable{m_[source]}.storage == StorageClass::UniformConstant;
    }
    return m_.opOf(source) == Op::FunctionParameter && m_.typeOf(source) == m_.typeOf(target) &&
           copiedType(m_, source) == dataTypeOf(m_, target) &&
           decorationValue(m_, source, Decoration::Alignment)
                   .value_or(layout_.alignmentOf(dataTypeOf(m_, target))) >=
               decorationValue(m_, target, Decoration::Alignment).value_or(0);
  }

  void visit(Id id, const Inst& inst) {
    if (const Id base = basePointerOf(m_, inst)) {
      roots_[id] = roots_.get(base);
    } else if (startsLocalCopy(inst)) {
      originals_[view::BulkMemory{inst}.target] = view::BulkMemory{inst}.source;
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
    if (originals_.contains(root) && !isVariableOp(m_.opOf(root))) return true;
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
  bool isShader_;
  IdHashMap<Id> originals_;      // By a local variable that is copied from there.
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
                          bool isShader) {
  const auto isCopied = [&](Id param) { return bool(copiedType(m, param)); };
  const auto takesCopy = [&](const CallGraph::Node* node) {
    return std::ranges::any_of(node->function->params, isCopied);
  };
  const bool mayCopyConstants = isShader && m.mayHave(Op::CopyMemorySized);
  if (!mayCopyConstants && std::ranges::none_of(graph.postorder(), takesCopy)) return;
  ArgumentCopier copier(m, graph, isShader);
  for (CallGraph::Node* node : graph.postorder()) {
    if (node->function->blocks.empty()) continue;
    copier.study(*node->function);
    copier.dropLocalCopies(*node->function);
    copier.copyArguments(*node, isWanted);
    if (!isShader) continue;
    for (const Id param : node->function->params) {
      constexpr auto kNoWrite = FunctionParameterAttribute::NoWrite;
      if (isCopied(param) && copier.isOnlyRead(param) && !hasParameterAttribute(m, param, kNoWrite))
        decorate(m, param, Decoration::FuncParamAttr, {kNoWrite});
    }
  }
}

}  // namespace spirula::opt
