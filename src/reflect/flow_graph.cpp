#include "reflect/flow_graph.h"

#include <algorithm>

#include "analysis/constructs.h"
#include "ir/annotations.h"
#include "ir/constants.h"
#include "ir/declaration_views.h"

namespace spirula {
namespace {

constexpr size_t kListedInstructions = 8;

// For a quoted string, in which Graphviz also expands backslashes and entities.
std::string escaped(std::string_view text) {
  std::string result;
  for (const char byte : text) {
    if (byte == '"' || byte == '\\') result += '\\';
    result += static_cast<unsigned char>(byte) < ' ' ? '?' : byte;
    if (byte == '&') result += "amp;";
  }
  return result;
}

std::string_view publicName(const Module& m, const Function& function) {
  for (const Id id : m.entryPoints) {
    if (const view::EntryPoint entry{m[id]}; entry.function == function.id) return entry.name();
  }
  const Inst* linkage = findDecoration(m, function.id, Decoration::LinkageAttributes);
  return linkage ? view::Linkage{*linkage}.name() : nameOf(m, function.id);
}

const Function& chooseFunction(const Module& m, std::string_view name) {
  for (const Function& function : m.functions) {
    if (function.blocks.empty()) continue;
    const bool isDefault =
        m.entryPoints.empty() || view::EntryPoint{m[m.entryPoints[0]]}.function == function.id;
    if (name.empty() ? isDefault
                     : name == nameOf(m, function.id) || name == publicName(m, function)) {
      return function;
    }
  }
  if (name.empty()) fail({}, "the module defines no function");
  fail({}, "the module defines no function named '{}'", name);
}

class Drawing {
 public:
  Drawing(const Module& m, const Function& function)
      : m_(m), function_(function), cfg_(m, function) {}

  std::string draw() && {
    text_ = fmt::format(
        "digraph {{\n  label=\"{}\"; labelloc=t; fontname=\"sans-serif\";\n"
        "  node [shape=box, style=filled, fillcolor=white, fontname=monospace, fontsize=10];\n"
        "  edge [fontname=\"sans-serif\", fontsize=9];\n",
        escaped(publicName(m_, function_)));
    drawBlocks();
    for (BlockIndex block = 0; block < cfg_.size(); ++block) drawEdges(block);
    return std::move(text_) + "}\n";
  }

 private:
  void drawBlocks() {
    const std::vector<BlockIndex> headers = enclosingHeaders(m_, function_);
    std::vector<std::vector<BlockIndex>> members(cfg_.size());
    std::vector<BlockIndex> work;  // kNoBlock closes a construct.
    for (auto block = static_cast<BlockIndex>(cfg_.size()); block-- > 0;) {
      (headers[block] == kNoBlock ? work : members[headers[block]]).push_back(block);
    }
    while (!work.empty()) {
      const BlockIndex block = work.back();
      work.pop_back();
      if (block == kNoBlock) {
        text_ += "  }\n";
        continue;
      }
      if (const Id merge = function_.blocks[block].merge) {
        const bool isLoop = m_.opOf(merge) == Op::LoopMerge;
        text_ += fmt::format(
            "  subgraph cluster_{} {{\n  label={}; labeljust=l; fontsize=10; "
            "style=\"rounded,filled\"; color=gray60; fillcolor=\"{}\";\n",
            block, isLoop ? "loop" : "selection", isLoop ? "#dbe9f6" : "#fdf0d5");
        work.push_back(kNoBlock);
        work.insert(work.end(), members[block].begin(), members[block].end());
      }
      text_ += fmt::format("  b{} [label=\"{}\"];\n", block, summary(block));
    }
  }

  std::string_view operationName(const Inst& inst) const {
    const spec::ExtSetSpec* set = inst.op == Op::ExtInst ? extSetOf(m_, inst) : nullptr;
    const spec::ExtInstSpec* row =
        set ? spec::findExtInst(*set, view::ExtInst{inst}.number) : nullptr;
    return row ? row->name : spec::nameOf(inst.op);
  }

  std::string summary(BlockIndex index) const {
    const Block& block = function_.blocks[index];
    const std::string_view name = nameOf(m_, block.label);
    std::string text = (name.empty() ? fmt::format("^bb{}", index) : escaped(name)) + "\\l";
    const size_t body = block.insts.size() - 1;
    const size_t listed = body > kListedInstructions + 1 ? kListedInstructions : body;
    for (const Id id : std::span(block.insts).first(listed)) {
      text += fmt::format("  {}\\l", operationName(m_[id]));
    }
    if (listed < body) text += fmt::format("  ({} more)\\l", body - listed);
    return text + fmt::format("  {}\\l", operationName(m_[block.terminator()]));
  }

  void drawEdges(BlockIndex from) {
    const Block& block = function_.blocks[from];
    const Inst& branch = m_[block.terminator()];
    size_t nextCase = 0;
    forEachTarget(branch, [&](const Operand& target) {
      const size_t index = &target - branch.data;
      std::string label;
      if (branch.op == Op::BranchConditional) {
        label = index == view::BranchConditional::kIfTrue ? "true" : "false";
      } else if (branch.op == Op::Switch) {
        label = index == view::Switch::kDefault
                    ? "default"
                    : std::to_string(view::Switch{branch}.value(nextCase++));
      }
      const BlockIndex to = cfg_.indexOf(target.id());
      const bool goesBack = cfg_.orderOf(to) <= cfg_.orderOf(from);
      text_ += fmt::format("  b{} -> b{} [label=\"{}\"{}];\n", from, to, label,
                           goesBack ? ", color=\"#1f5fa8\", constraint=false" : "");
    });
    if (!block.merge) return;
    text_ +=
        fmt::format("  b{} -> b{} [style=dashed, color=gray50, fontcolor=gray50, label=merge];\n",
                    from, cfg_.indexOf(view::Merge{m_[block.merge]}.merge));
  }

  const Module& m_;
  const Function& function_;
  Cfg cfg_;
  std::string text_;
};

}  // namespace

std::string drawFlowGraph(const Module& m, std::string_view functionName) {
  return Drawing(m, chooseFunction(m, functionName)).draw();
}

}  // namespace spirula
