#include "analysis/loop_forest.h"

#include <utility>

namespace spirula {
namespace {

constexpr uint32_t kNoEdge = ~0U;

class LoopFinder {
 public:
  LoopFinder(const Graph& graph, LoopForest& forest)
      : graph_(graph),
        forest_(forest),
        edges_(forest.forwardEdges),
        nextEdge_(graph.edgeCount()),
        nodes_(graph.size()) {
    edges_.reserve(graph.edgeCount());
  }

  void run() {
    enter(0);
    while (current_ != kNoBlock) {
      const BlockIndex block = current_;
      const auto successors = graph_.successors(block);
      if (nodes_[block].visited < successors.size()) {
        follow(block, successors[nodes_[block].visited++]);
      } else {
        leave(block);
      }
    }
    std::erase_if(edges_, [](const Graph::Edge& edge) { return edge.to == kNoBlock; });
  }

 private:
  struct Node {
    BlockIndex loop = kNoBlock;      // Union-find: towards the outermost header found so far.
    BlockIndex ancestor = kNoBlock;  // Union-find: towards the nearest block still on the path.
    uint32_t visited = 0;            // How many successors the search has taken.
    BlockIndex next = kNoBlock;      // In the path of the search, and later among the absorbed.
    // Lists of edges.
    uint32_t backEdges = kNoEdge;
    uint32_t waiting = kNoEdge;  // Those whose ends have this block as nearest common ancestor.
    uint32_t incoming = kNoEdge;
  };

  BlockIndex find(BlockIndex block, BlockIndex Node::* up) {
    while (nodes_[block].*up != block) {
      block = nodes_[block].*up = nodes_[nodes_[block].*up].*up;
    }
    return block;
  }

  void push(uint32_t& list, uint32_t edge) { nextEdge_[edge] = std::exchange(list, edge); }

  void enter(BlockIndex block) {
    nodes_[block].loop = nodes_[block].ancestor = block;
    nodes_[block].next = std::exchange(current_, block);
  }

  void follow(BlockIndex from, BlockIndex to) {
    const auto edge = static_cast<uint32_t>(edges_.size());
    edges_.push_back({from, to});
    if (nodes_[to].ancestor == kNoBlock) {
      push(nodes_[from].waiting, edge);
      enter(to);
    } else if (nodes_[to].ancestor == to) {
      edges_[edge].to = kNoBlock;
      push(nodes_[to].backEdges, edge);
      ++forest_.backEdgeCount[to];
      forest_.latch[to] = from;
    } else {
      push(nodes_[find(to, &Node::ancestor)].waiting, edge);
    }
  }

  void leave(BlockIndex block) {
    // Every loop that holds only one end of these edges is complete by now.
    for (uint32_t edge = nodes_[block].waiting; edge != kNoEdge;) {
      const uint32_t next = nextEdge_[edge];
      edges_[edge].to = find(edges_[edge].to, &Node::loop);
      push(nodes_[edges_[edge].to].incoming, edge);
      edge = next;
    }
    absorbSources(block, nodes_[block].backEdges);
    while (absorbed_ != kNoBlock) {
      const Node& member = nodes_[absorbed_];
      absorbed_ = member.next;
      absorbSources(block, member.incoming);
    }
    current_ = nodes_[block].next;
    if (current_ != kNoBlock) nodes_[block].ancestor = current_;
  }

  void absorbSources(BlockIndex header, uint32_t list) {
    for (uint32_t edge = list; edge != kNoEdge; edge = nextEdge_[edge]) {
      const BlockIndex member = find(edges_[edge].from, &Node::loop);
      if (member == header) continue;
      nodes_[member].loop = forest_.enclosing[member] = header;
      nodes_[member].next = std::exchange(absorbed_, member);
    }
  }

  const Graph& graph_;
  LoopForest& forest_;
  std::vector<Graph::Edge>& edges_;
  std::vector<uint32_t> nextEdge_;
  std::vector<Node> nodes_;
  BlockIndex current_ = kNoBlock, absorbed_ = kNoBlock;
};

}  // namespace

LoopForest::LoopForest(const Graph& graph)
    : enclosing(graph.size(), kNoBlock),
      backEdgeCount(graph.size()),
      latch(graph.size(), kNoBlock) {
  LoopFinder(graph, *this).run();
}

}  // namespace spirula
