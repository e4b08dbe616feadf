#include "analysis/call_graph.h"

#include <algorithm>

#include "ir/annotations.h"

namespace spirula {

CallGraph::CallGraph(Module& m, Roots roots) : m_(m), nodes_(m.functions.size()) {
  for (Function& function : m.functions) nodes_[function.id].function = &function;
  markRoots(roots);
  IdSet onPath;
  for (const Function& function : m.functions) {
    Node& node = *find(function.id);
    if (node.isRoot && !node.isReached) search(node, onPath);
  }
}

void CallGraph::markReferences(const Inst& inst) {
  m_.forEachId(inst, [&](Id operand) {
    if (Node* node = find(operand)) node->isRoot = true;
  });
}

void CallGraph::markRoots(Roots roots) {
  for (const auto* list : {&m_.entryPoints, &m_.executionModes, &m_.globals, &m_.trailer}) {
    for (const Id id : *list) markReferences(m_[id]);
  }
  if (roots != Roots::EntryPoints || m_.entryPoints.empty()) {
    for (const Function& function : m_.functions) {
      const auto linkage = linkageOf(m_, function.id).value_or(LinkageType::Import);
      if (roots == Roots::All || linkage != LinkageType::Import) find(function.id)->isRoot = true;
    }
  }

  // Few instructions besides a call can name a function, and few modules have any.
  std::vector<Op> namers;
  for (const Op op : m_.opsMade()) {
    const Category category = spec::of(op).category;
    if (category == Category::Enqueue || category == Category::Cooperative ||
        op == Op::ConstantFunctionPointerINTEL) {
      namers.push_back(op);
    }
  }
  if (namers.empty()) return;
  for (Id id{1}; id.raw < m_.bound(); ++id.raw) {
    if (std::ranges::find(namers, m_.opOf(id)) != namers.end()) markReferences(m_[id]);
  }
}

void CallGraph::scan(Node& node) {
  node.isReached = true;
  if (!m_.mayHave(Op::FunctionCall)) return;
  for (const Block& block : node.function->blocks) {
    node.size += static_cast<uint32_t>(block.insts.size());
    for (const Id inst : block.insts) {
      if (m_.opOf(inst) == Op::FunctionCall) node.calls.push_back(inst);
    }
  }
}

void CallGraph::search(Node& root, IdSet& onPath) {
  struct Step {
    Node* node;
    size_t nextCall;
  };
  std::vector<Step> path;
  const auto enter = [&](Node& node) {
    scan(node);
    onPath.insert(node.function->id);
    path.push_back({&node, 0});
  };
  enter(root);
  while (!path.empty()) {
    Step& step = path.back();
    if (step.nextCall == step.node->calls.size()) {
      onPath.erase(step.node->function->id);
      postorder_.push_back(step.node);
      path.pop_back();
      continue;
    }
    const Id call = step.node->calls[step.nextCall++];
    Node& callee = calleeOf(call);
    ++callee.callCount;
    if (onPath.contains(callee.function->id)) {
      callee.closesCycle = true;
      if (!recursiveCall_) recursiveCall_ = call;
    } else if (!callee.isReached) {
      enter(callee);
    }
  }
}

}  // namespace spirula
