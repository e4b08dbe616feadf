#include "analysis/control_flow.h"

#include <utility>

namespace spirula {

const Cfg& ControlFlow::cfg() { return cfg_ ? *cfg_ : cfg_.emplace(m_, function_); }

const NaturalLoops* ControlFlow::naturalLoops() {
  if (!std::exchange(knowsNaturalLoops_, true)) naturalLoops_ = NaturalLoops::find(cfg());
  return naturalLoops_ ? &*naturalLoops_ : nullptr;
}

const Dominators& ControlFlow::dominators() {
  if (const NaturalLoops* nest = naturalLoops()) return nest->dominators();
  return dominators_ ? *dominators_ : dominators_.emplace(cfg());
}

const LoopForest& ControlFlow::loops() {
  if (const NaturalLoops* nest = naturalLoops()) return *nest;
  return loops_ ? *loops_ : loops_.emplace(cfg());
}

void ControlFlow::invalidate() {
  cfg_.reset();
  knowsNaturalLoops_ = false;
  naturalLoops_.reset();
  dominators_.reset();
  loops_.reset();
}

}  // namespace spirula
