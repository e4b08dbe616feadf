#include "passes/legalize/math/fusion.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include "emit/floats.h"
#include "ir/views.h"
#include "passes/legalize/common/inst_lowering.h"
#include "passes/legalize/common/take_over.h"
#include "passes/legalize/math/loop_versions.h"

namespace spirula::legalize {
namespace {

// The product lies halfway between two floats, so only a fused sum can tell the two tiny addends
// apart. A driver folds constants by other rules than its device follows; hence the built-in.
Expr fuses(Formula& f, Id type) {
  Module& m = f.b.m;
  const FloatFormat format = floatFormatOf(m, type);
  const Id unknown = f.b.readBuiltIn(BuiltIn::NumWorkgroups, intType(m, 32), u32Constant(m, 0));
  const double large = std::ldexp(1.0, exponentBias(format) - 2), tiny = 0.5 / large;
  const double step = std::ldexp(large, -static_cast<int>(format.fractionBits));
  const Expr x = mad(((f(unknown) & 2) | 1).to(type), step, large);
  return mad(x, 1.5, tiny) > mad(x, 1.5, -tiny);
}

// More branches than this, outside loops, cost a device more than a second body costs the driver.
constexpr size_t kMaxLoneBranches = 4;

class Specializer {
 public:
  Specializer(Module& m, const Target& target) : m_(m), target_(target), b_(m) {}

  void run(Function& function) {
    const std::vector<Site> sites = findSites(function);
    if (sites.empty()) return;
    const Cfg cfg(m_, function);
    const std::optional<NaturalLoops> nest = NaturalLoops::find(cfg);
    std::vector<BlockIndex> headers;
    std::vector<Id> lone;
    for (const Site& site : sites) {
      const BlockIndex header = nest ? nest->loopOf(site.block) : kNoBlock;
      if (header != kNoBlock) {
        headers.push_back(header);
      } else {
        lone.push_back(site.inst);
      }
    }
    std::ranges::sort(headers);
    headers.erase(std::ranges::unique(headers).begin(), headers.end());

    std::optional<LoopVersions> loops;
    if (nest && !headers.empty()) loops.emplace(m_, function, cfg, *nest);
    if (lone.size() > kMaxLoneBranches || (loops && !loops->plan(headers))) {
      return copyBody(function, sites);
    }
    const Id condition = testAtEntry(function, sites);
    if (loops) loops->apply(condition, [&](Id id) { fuse(id); });
    if (!lone.empty()) branchAround(function, lone, condition);
  }

 private:
  struct Site {
    Id inst;
    BlockIndex block;
  };

  bool mustFuse(const Inst& inst) const {
    return (inst.op == Op::FmaKHR ||
            (inst.op == Op::ExtInst && openClOpOf(m_, inst) == ClOp::fma)) &&
           canCompute(m_, target_, inst.type) && !allowsUnfused(fastMathOf(m_, inst));
  }

  std::vector<Site> findSites(const Function& function) const {
    std::vector<Site> sites;
    for (BlockIndex index = 0; index < function.blocks.size(); ++index) {
      for (const Id id : function.blocks[index].insts) {
        if (mustFuse(m_[id])) sites.push_back({id, index});
      }
    }
    return sites;
  }

  Id test(const std::vector<Site>& sites) {
    b_.loc = m_[b_.function().id].loc;
    b_.line = {};
    Formula f(b_);
    Id condition;
    std::vector<Id> tested;
    for (const Site& site : sites) {
      const Id type = scalarOf(m_, m_.typeOf(site.inst));
      if (std::ranges::count(tested, type) != 0) continue;
      const Expr holds = fuses(f, tested.emplace_back(type));
      condition = (condition ? f(condition) && holds : holds).id();
    }
    return condition;
  }

  Id testAtEntry(Function& function, const std::vector<Site>& sites) {
    b_.enter(function);
    b_.resumeBlock(0);
    const std::vector<Id> rest = std::exchange(b_.block().insts, {});
    const Id condition = test(sites);
    for (const Id id : rest) b_.append(id);
    return condition;
  }

  void branchAround(Function& function, const std::vector<Id>& lone, Id condition) {
    const auto isLone = [&](Id id) { return std::ranges::find(lone, id) != lone.end(); };
    b_.rewrite(function, isLone, [&](Id id) {
      const auto copy = [&] { return b_.append(m_.clone(id)); };
      const auto fused = [&] { return fuse(copy()); };
      return replaceInPlace(b_, id, [&] { return b_.ifThenElse(condition, fused, copy); });
    });
  }

  void copyBody(Function& function, const std::vector<Site>& sites) {
    IdHashMap<Id> copies;
    std::vector<Block> fused = copyBlocks(m_, function.blocks, copies);
    for (const Site& site : sites) fuse(copies.get(site.inst));
    std::vector<Block> emulated = std::exchange(function.blocks, {});

    b_.enter(function);
    b_.startBlock(b_.newLabel());
    b_.branchIf(test(sites), fused[0].label, emulated[0].label);
    std::ranges::move(fused, std::back_inserter(function.blocks));
    std::ranges::move(emulated, std::back_inserter(function.blocks));
  }

  // Makes a strict `fma` a `mad`, in place.
  Id fuse(Id id) {
    const Inst& inst = m_[id];
    if (!mustFuse(inst)) return id;
    const Operands terms = inst.op == Op::FmaKHR ? inst.operands() : view::ExtInst{inst}.arguments;
    m_.define(id, Op::ExtInst, inst.type,
              {importOf(m_, ExtSet::OpenClStd), ClOp::mad, terms[0], terms[1], terms[2]});
    return id;
  }

  Module& m_;
  const Target& target_;
  Rewriter b_;
};

}  // namespace

void specializeForFusion(Module& m, const Target& target) {
  if (!target.isShader || target.allows(Capability::FMAKHR)) return;
  if (!m.mayHave(ClOp::fma) && !m.mayHave(Op::FmaKHR)) return;
  Specializer specializer(m, target);
  for (Function& function : m.functions) specializer.run(function);
}

}  // namespace spirula::legalize
