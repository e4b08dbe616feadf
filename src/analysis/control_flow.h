// One function's graph, dominators and loops, each found when it is first asked for. So passes that
// follow one another share them, until one says that it changed the graph.
#pragma once

#include <optional>

#include "analysis/natural_loops.h"

namespace spirula {

class ControlFlow {
 public:
  // Needs: every block is reachable.
  ControlFlow(const Module& m, const Function& function) : m_(m), function_(function) {}
  ControlFlow(const ControlFlow&) = delete;
  ControlFlow& operator=(const ControlFlow&) = delete;
  ~ControlFlow() = default;

  const Cfg& cfg();
  // Null if the graph has no cycle, or is irreducible.
  const NaturalLoops* naturalLoops();
  const Dominators& dominators();
  const LoopForest& loops();

  // After blocks or edges have changed. It ends the life of all earlier results.
  void invalidate();

 private:
  const Module& m_;
  const Function& function_;
  std::optional<Cfg> cfg_;
  bool knowsNaturalLoops_ = false;
  std::optional<NaturalLoops> naturalLoops_;
  // Where there are no natural loops, which hold these too.
  std::optional<Dominators> dominators_;
  std::optional<LoopForest> loops_;
};

}  // namespace spirula
