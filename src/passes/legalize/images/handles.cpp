#include "passes/legalize/images/handles.h"

#include <utility>

namespace spirula::legalize {
namespace {

bool isSource(Op op) { return op == Op::FunctionParameter || op == Op::ConstantSampler; }
bool isNothing(Op op) { return op == Op::Undef || op == Op::ConstantNull; }

}  // namespace

bool HandleChoices::isChoice(Id inst) const {
  const Op op = b_.m.opOf(inst);
  return (op == Op::Phi || op == Op::Select || op == Op::CopyObject) &&
         isImageOrSampler(b_.m, b_.m.typeOf(inst));
}

std::vector<Id> HandleChoices::sourcesOf(Id handle) {
  const Module& m = b_.m;
  if (isSource(m.opOf(handle))) return {handle};
  if (const std::vector<Id>* known = sources_.find(handle)) return *known;
  std::vector<Id> sources, pending{handle};
  IdHashMap<uint8_t> seen;
  while (!pending.empty()) {
    const Id value = pending.back();
    pending.pop_back();
    if (std::exchange(seen[value], uint8_t{1}) != 0 || isNothing(m.opOf(value))) continue;
    if (isSource(m.opOf(value))) {
      sources.push_back(value);
    } else if (isChoice(value)) {
      m.forEachId(m[value], [&](Id operand) {
        if (isImageOrSampler(m, m.typeOf(operand))) pending.push_back(operand);
      });
    } else {
      sources.clear();
      break;
    }
  }
  if (sources.empty()) {
    fail(b_.loc,
         "in a shader, an image or a sampler must be a kernel's argument or a literal, and cannot "
         "be kept in memory");
  }
  return sources_[handle] = sources;
}

Id HandleChoices::numberOf(Id source) {
  uint32_t& number = numbers_[source];
  if (number == 0) number = static_cast<uint32_t>(numbers_.size());
  return u32Constant(b_.m, number);
}

void HandleChoices::lowerChoice(Id inst) {
  Module& m = b_.m;
  m[inst].type = intType(m, 32);
  m.forEachIdOperand(m[inst], [&](Operand& operand) {
    const Inst& value = m[operand.id()];
    if (isImageOrSampler(m, value.type) && !isChoice(operand.id()))
      operand = numberOf(operand.id());
  });
}

Id HandleChoices::forEachSource(Id handle, FunctionRef<Id(Id source)> use) {
  if (isSource(b_.m.opOf(handle))) return use(handle);
  const std::vector<Id> sources = sourcesOf(handle);
  if (sources.size() == 1) return use(sources[0]);
  const Id after = b_.newLabel();
  std::vector<Operand> results;
  for (const Id source : sources) {
    const Id next = source == sources.back() ? Id{} : b_.newLabel();
    if (next) {
      const Id own = b_.newLabel();
      b_.branchIf(b_.compare(Op::IEqual, handle, numberOf(source)), own, next);
      b_.startBlock(own);
    }
    if (const Id result = use(source)) results.insert(results.end(), {result, b_.currentLabel()});
    b_.branch(after);
    if (next) b_.startBlock(next);
  }
  b_.startBlock(after);
  return results.empty() ? Id{} : b_.emit(Op::Phi, b_.m.typeOf(results.front().id()), results);
}

}  // namespace spirula::legalize
