#include "passes/legalize/memory/origin_graph.h"

#include <algorithm>
#include <numeric>

#include "passes/legalize/memory/addresses.h"

namespace spirula::legalize {

OriginGraph::OriginGraph(Module& module, const ParameterRules& rules)
    : m_(module), rules_(rules), callees_(findPointerCallees(module)) {
  trace_.derivationIndices = IdMap<uint32_t>(module.bound());
  // Enough for most modules.
  const size_t origins = kDeviceOrigin + 1 + module.globals.size() + 4 * module.functions.size();
  trace_.objects.reserve(origins);
  trace_.origins.reserve(origins);
  nodes_.reserve(origins);
  trace_.derivations.reserve(module.bound() / 8);
  trace_.derivations.emplace_back();
  for (uint32_t origin = 0; origin <= kDeviceOrigin; ++origin) addOrigin();
  trace_.origins[kNullOrigin].mayBeNull = true;
}

uint32_t OriginGraph::addOrigin() {
  trace_.origins.emplace_back();
  nodes_.emplace_back();
  return static_cast<uint32_t>(nodes_.size() - 1);
}

bool OriginGraph::admits(uint32_t origin, ObjectIndex object) const {
  const Object& found = trace_.objects[object];
  const StorageClass storage = found.storage;
  if (origin == kLaunchEscapes) return found.variable && hostBindingOf(m_, found.variable);
  // Each function with addresses finds device memory by itself.
  if (origin == kModuleEscapes) return storage != StorageClass::Function && found.variable;
  return storage == StorageClass::Generic || canPointTo(nodes_[origin].admits, storage);
}

void OriginGraph::propagate() {
  std::vector<uint32_t> queue(nodes_.size());
  std::iota(queue.begin(), queue.end(), 0);
  std::vector<uint8_t> isQueued(nodes_.size(), 1);
  for (size_t next = 0; next < queue.size(); ++next) {
    const uint32_t origin = queue[next];
    isQueued[origin] = 0;
    for (const Node::Edge edge : nodes_[origin].edges) {
      if (follow(origin, edge) && std::exchange(isQueued[edge.to], 1) == 0) {
        queue.push_back(edge.to);
      }
    }
  }
}

bool OriginGraph::admitsAll(uint32_t origin) const {
  return origin > kDeviceOrigin && nodes_[origin].admits == StorageClass::Generic;
}

ObjectIndex OriginGraph::passedAs(ObjectIndex object, const view::Call& call) const {
  const std::vector<Id>& params = callees_.get(call.callee)->params;
  for (size_t index = 0; index < params.size(); ++index) {
    if (call.arguments[index].id() == trace_.objects[object].variable &&
        rules_.standIns.contains(params[index])) {
      return trace_.objectOf(params[index]);
    }
  }
  return object;
}

bool OriginGraph::follow(uint32_t source, Node::Edge edge) {
  const Origin& from = trace_.origins[source];
  Origin& to = trace_.origins[edge.to];
  const uint64_t unit = std::gcd(to.unit, std::gcd(from.unit, edge.unit));
  const bool mayBeFar = from.mayBeFar || edge.mayBeFar;
  bool changed = unit != to.unit || (from.mayBeNull && !to.mayBeNull) || (mayBeFar && !to.mayBeFar);
  to.mayBeFar |= mayBeFar;
  to.unit = unit;
  to.mayBeNull |= from.mayBeNull;
  const auto isLocal = [&](ObjectIndex object) {
    return trace_.objects[object].storage == StorageClass::Function;
  };
  if (admitsAll(edge.to) && !(edge.call && std::ranges::any_of(from.objects, isLocal))) {
    to.mayBeAddress |= from.mayBeAddress;
    return to.objects.insert(from.objects) || changed;
  }
  for (ObjectIndex object : ObjectSet(from.objects)) {
    if (edge.call && isLocal(object)) object = passedAs(object, {m_[edge.call]});
    if (!admits(edge.to, object) || !to.objects.insert(object)) continue;
    to.mayBeAddress |= !trace_.objects[object].variable;
    changed = true;
  }
  return changed;
}

}  // namespace spirula::legalize
