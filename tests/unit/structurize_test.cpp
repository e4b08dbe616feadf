// Random control-flow graphs are interpreted before and after each pass that changes them.
#include "passes/structurize/structurize.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "analysis/dominators.h"
#include "ir/rewriter.h"
#include "passes/opt/optimize_spirv.h"
#include "passes/opt/promote.h"
#include "passes/opt/simplify.h"
#include "verify/verify.h"

namespace spirula {
namespace {

using Successors = std::vector<std::vector<uint32_t>>;

Target vulkan() {
  std::string problem;
  return parseTarget("vulkan", problem).value_or(Target{});
}

void run(void (*pass)(Module&, const PassContext&), Module& m) {
  Diagnostics diagnostics;
  pass(m, {vulkan(), {}, diagnostics});
}

// A shader with the given graph, whose blocks compute with four values and store one of them.
class Program {
 public:
  Program(const Successors& graph, std::mt19937& random) : random_(random) {
    m.capabilities = {Capability::Shader};
    Function& function = addFunction(m, voidType(m), {});
    std::vector<Operand> entry{ExecutionModel::GLCompute, function.id};
    appendString(entry, "main");
    m.entryPoints.push_back(m.create(Op::EntryPoint, {}, entry));
    addExecutionMode(m, function.id, ExecutionMode::LocalSize, {1U, 1U, 1U});
    output_ = m.globals.emplace_back(variable(StorageClass::Workgroup));
    b_.enter(function);
    for (size_t index = 0; index < graph.size(); ++index) labels_.push_back(b_.newLabel());

    b_.startBlock(b_.newLabel());
    const Id input = b_.emit(Op::Load, word_, {output_});
    for (int index = 0; index < 4; ++index) {
      function.variables.push_back(variable(StorageClass::Function));
      b_.emit(Op::Store, {}, {function.variables.back(), b_.binary(Op::IAdd, input, index)});
    }
    b_.branch(labels_[0]);
    for (size_t index = 0; index < graph.size(); ++index) addBlock(labels_[index], graph[index]);
    sortBlocks(m, function);
    Replacements replacements;
    opt::promoteTypedIn(m, function, replacements);
  }

  Module m;

  const Function& function() const { return m.functions[0]; }
  size_t size() const {
    size_t count = 0;
    forEachInst(function(), [&](Id inst) { count += 1 + m[inst].size; });
    return count;
  }

  // The first values that it stores.
  std::vector<uint32_t> run(uint32_t input) const {
    const Cfg cfg(m, function());
    IdMap<uint32_t> values;
    values[output_] = input;
    const auto of = [&](Id id) {
      return static_cast<uint32_t>(constantBits(m, id).value_or(values.get(id)));
    };
    std::vector<uint32_t> trace;
    Id from;
    for (Id label = function().blocks[0].label; label && trace.size() < 100;) {
      const Block& block = function().blocks[cfg.indexOf(label)];
      std::vector<std::pair<Id, uint32_t>> phis;
      for (const Id id : block.insts) {
        for (uint32_t at = 0; m.opOf(id) == Op::Phi && at < m[id].size; at += 2) {
          if (m[id].id(at + 1) == from) phis.emplace_back(id, of(m[id].id(at)));
        }
      }
      for (const auto& [id, value] : phis) values[id] = value;
      for (const Id id : block.insts) {
        const Inst& inst = m[id];
        if (inst.op == Op::Store) {
          values[inst.id(0)] = of(inst.id(1));
          if (inst.id(0) == output_) trace.push_back(of(inst.id(1)));
        } else if (inst.op == Op::Select) {
          values[id] = of(inst.id(of(inst.id(0)) != 0 ? 1 : 2));
        } else if (inst.op != Op::Phi && inst.type) {
          values[id] = evaluate(inst.op, of(inst.id(0)), of(inst.id(inst.size - 1)));
        }
      }
      const Inst& end = m[block.terminator()];
      from = std::exchange(label, targetOf(end, end.size > 1 ? of(end.id(0)) : 0));
    }
    return trace;
  }

  void expectValid() const {
    Diagnostics diagnostics;
    diagnostics.guard([&] { verify(m, orderGlobals(m), vulkan(), diagnostics); });
    for (const Diagnostic& diagnostic : diagnostics.all()) ADD_FAILURE() << diagnostic.message;
  }

 private:
  static uint32_t evaluate(Op op, uint32_t left, uint32_t right) {
    switch (op) {
    case Op::Load: return left;
    case Op::IAdd: return left + right;
    case Op::IMul: return left * right;
    case Op::ShiftRightLogical: return left >> right;
    case Op::ULessThan: return left < right ? 1 : 0;
    case Op::UGreaterThanEqual: return left >= right ? 1 : 0;
    case Op::LogicalAnd: return left & right;
    case Op::LogicalOr: return left | right;
    case Op::LogicalNot: return left ^ 1;
    default: ADD_FAILURE() << "cannot interpret " << spec::nameOf(op); return 0;
    }
  }

  static Id targetOf(const Inst& end, uint32_t selector) {
    EXPECT_NE(end.op, Op::Unreachable);
    if (end.op == Op::Branch) return end.id(0);
    if (end.op == Op::BranchConditional) return end.id(selector != 0 ? 1 : 2);
    if (end.op != Op::Switch) return {};
    for (uint32_t at = 2; at < end.size; at += 3) {
      if (end.word(at) == selector) return end.id(at + 2);
    }
    return end.id(1);
  }

  Id variable(StorageClass storage) {
    return m.create(Op::Variable, pointerType(m, word_, storage), {storage});
  }

  void addBlock(Id label, const std::vector<uint32_t>& targets) {
    b_.startBlock(label);
    const auto anyVariable = [&] { return b_.function().variables[random_() % 4]; };
    const Id first = b_.emit(Op::Load, word_, {anyVariable()});
    const Id second = b_.emit(Op::Load, word_, {anyVariable()});
    const Id sum = b_.binary(Op::IAdd, b_.binary(Op::IAdd, first, second), label.raw);
    const Id value = b_.binary(Op::IMul, sum, 0x2c1b3c6d);
    b_.emit(Op::Store, {}, {anyVariable(), value});
    b_.emit(Op::Store, {}, {output_, value});
    // Now and then the optimiser can tell where it goes.
    const Id key = random_() % 16 == 0 ? u32Constant(m, random_()) : value;
    if (targets.empty()) {
      b_.emit(Op::Return, {}, {});
    } else if (targets.size() == 1) {
      b_.branch(labels_[targets[0]]);
    } else if (targets.size() == 2) {
      b_.branchIf(b_.compare(Op::ULessThan, key, 1U << 31), labels_[targets[0]],
                  labels_[targets[1]]);
    } else {
      std::vector<Operand> operands{b_.binary(Op::ShiftRightLogical, key, 29), labels_[targets[0]]};
      for (uint32_t index = 1; index < targets.size(); ++index) {
        operands.insert(operands.end(), {index, 0U, labels_[targets[index]]});
      }
      b_.emit(Op::Switch, {}, operands);
    }
  }

  std::mt19937& random_;
  Builder b_{m};
  Id word_ = intType(m, 32);
  Id output_;
  std::vector<Id> labels_;
};

// One edge in `backOneIn` may go backwards, and none goes further than `reach` blocks.
Successors randomGraph(std::mt19937& random, uint32_t size, uint32_t backOneIn, uint32_t reach) {
  constexpr uint32_t kDegrees[] = {1, 1, 1, 2, 2, 2, 2, 2, 2, 3, 5, 0};
  Successors graph(size);
  for (uint32_t from = 0; from + 1 < size; ++from) {
    for (uint32_t count = kDegrees[random() % std::size(kDegrees)]; count > 0; --count) {
      const auto distance = static_cast<uint32_t>(random() % reach);
      const bool goesBack = random() % backOneIn == 0;
      graph[from].push_back(goesBack ? from - std::min(from, distance)
                                     : std::min(size - 1, from + 1 + distance));
    }
  }
  return graph;
}

void expectSameTraces(Program& program, FunctionRef<void()> pass) {
  std::vector<std::vector<uint32_t>> before(4);
  for (uint32_t input = 0; input < 4; ++input) before[input] = program.run(input);
  pass();
  for (uint32_t input = 0; input < 4; ++input) {
    std::vector<uint32_t> after = program.run(input);
    after.resize(std::min<size_t>(after.size(), 100));
    before[input].resize(std::min<size_t>(before[input].size(), 100));
    EXPECT_EQ(after, before[input]);
  }
  program.expectValid();
}

Program& structurized(Program& program) {
  expectSameTraces(program, [&] { run(structurize, program.m); });
  return program;
}

TEST(Structurize, KeepsWhatRandomGraphsDo) {
  for (uint32_t seed = 0; seed < 400 && !HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    std::mt19937 random(seed);
    Program program(randomGraph(random, 2 + seed % 37, 2 + seed % 7, 2 + seed % 11), random);
    if (seed % 2 == 0) run(opt::simplifyLegal, program.m);
    structurized(program);
    expectSameTraces(program, [&] { run(opt::optimizeSpirv, program.m); });
  }
}

TEST(Structurize, AddsNoFlagToStructuredCode) {
  // for (...) { if (a) { x; } else { y; if (b) continue; if (c) break; } z; } return;
  const Successors graph{{1, 8}, {2, 3}, {6}, {7, 4}, {8, 5}, {6}, {7}, {0}, {}};
  std::mt19937 random(1);
  Program program(graph, random);
  const size_t variables = program.function().variables.size();
  structurized(program);
  EXPECT_EQ(program.function().variables.size(), variables);
  forEachInst(program.function(), [&](Id inst) {
    EXPECT_FALSE(program.m.opOf(inst) == Op::Phi && isBool(program.m, program.m.typeOf(inst)));
  });
}

TEST(Structurize, StaysLinearAndShallowOnLongChains) {
  constexpr uint32_t kSize = 3000;
  Successors earlyExits(kSize), ladder(kSize), fallThrough(kSize);
  for (uint32_t block = 0; block + 1 < kSize; ++block) {
    earlyExits[block] = {block + 1, kSize - 1};
    ladder[block] = {block + 1, std::min(block + 2, kSize - 1)};
    fallThrough[block] = {block + 1};
    fallThrough[0].push_back(block + 1);
  }
  for (const Successors* graph : {&earlyExits, &ladder, &fallThrough}) {
    std::mt19937 random(1);
    Program program(*graph, random);
    const size_t before = program.size();
    EXPECT_LT(structurized(program).size(), 3 * before);
  }
}

TEST(Structurize, StaysLinearAndShallowOnATangleOfJumps) {
  constexpr uint32_t kSize = 4000;
  std::mt19937 random(1);
  Successors graph(kSize);
  for (uint32_t block = 0; block + 1 < kSize; ++block) {
    graph[block] = {block + 1, static_cast<uint32_t>(random() % kSize)};
  }
  Program program(graph, random);
  const size_t before = program.size();
  EXPECT_LT(structurized(program).size(), 4 * before);
}

}  // namespace
}  // namespace spirula
