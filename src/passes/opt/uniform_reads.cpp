// Only the opening of a kernel counts: what runs before any branch on which invocations may part.
// A store ends it too. The proof has no need of that, but a kernel that races and relies on
// lockstep then still reads what it wrote.
#include "passes/opt/uniform_reads.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "analysis/aliasing.h"
#include "analysis/cfg.h"
#include "analysis/effects.h"
#include "analysis/memory_effects.h"
#include "ir/rewriter.h"

namespace spirula::opt {
namespace {

// How many instructions one question may look at, which keeps the time linear.
constexpr size_t kMaxSteps = 32;

Id variableOf(const Module& m, Id pointer) {
  const Id base = m.opOf(pointer) == Op::AccessChain ? view::AccessChain{m[pointer]}.base : pointer;
  return m.opOf(base) == Op::Variable ? base : Id{};
}

bool isIn(const Module& m, Id pointer, StorageClass storage) {
  return storageOf(m, m.typeOf(pointer)) == storage;
}

// Whether all invocations of a workgroup find the same in it.
bool isUniformVariable(const Module& m, Id variable) {
  switch (view::Variable{m[variable]}.storage) {
  case StorageClass::StorageBuffer:
  case StorageClass::Uniform:
  case StorageClass::PushConstant: return true;
  default: {
    const std::optional<uint32_t> builtIn = decorationValue(m, variable, Decoration::BuiltIn);
    return builtIn == Operand(BuiltIn::WorkgroupId).word ||
           builtIn == Operand(BuiltIn::NumWorkgroups).word;
  }
  }
}

class ReadFinder {
 public:
  explicit ReadFinder(const Module& m) : m_(m) {}

  // Adds the buffers that the kernel only reads, and only with all its invocations alike.
  void find(const Function& kernel, std::vector<Id>& found) {
    reads_.clear();
    const BlockIndex last = scanOpening(kernel);
    if (reads_.empty()) return;
    const BlockIndex end = endOfOpening(kernel, last);
    IdHashMap<uint8_t> isProven(reads_.size());
    for (const Read& read : reads_) {
      if (read.block < end) isProven[read.load] = 1;
    }

    IdHashMap<uint8_t> isRuledOut(reads_.size());
    for (const Block& block : kernel.blocks) {
      for (const Id id : block.insts) {
        const Inst& inst = m_[id];
        if (leavesMemoryAlone(inst.op)) continue;
        if (!isUnderstood(inst)) return;
        if (inst.op != Op::Load && inst.op != Op::Store) continue;
        const Id variable = variableOf(m_, view::Access{inst}.pointer);
        if (variable && !isProven.contains(id)) isRuledOut[variable] = 1;
      }
    }
    for (const Read& read : reads_) {
      if (std::exchange(isRuledOut[read.buffer], 1) == 0) found.push_back(read.buffer);
    }
  }

 private:
  struct Read {
    Id load, buffer;
    BlockIndex block;
  };

  // It does not synchronise, and shows which buffer it touches.
  bool isUnderstood(const Inst& inst) const {
    if (inst.op != Op::Load && inst.op != Op::Store) {
      const Effect effect = effectOf(m_, inst);
      return effect == Effect::Pure || effect == Effect::Terminator;
    }
    const Id pointer = view::Access{inst}.pointer;
    return isPlainAccess(inst) &&
           (variableOf(m_, pointer) || !isIn(m_, pointer, StorageClass::StorageBuffer));
  }

  // Needs: the value is computed in the opening.
  bool isUniform(Id value) {
    seen_.assign(1, value);
    for (size_t next = 0; next < seen_.size(); ++next) {
      const Inst& inst = m_[seen_[next]];
      if (isConstantOp(inst.op) || inst.op == Op::Label || inst.op == Op::ExtInstImport) continue;
      const bool follows =
          inst.op == Op::Variable
              ? isUniformVariable(m_, seen_[next])
              : inst.op == Op::Load || inst.op == Op::ExtInst || leavesMemoryAlone(inst.op);
      if (!follows || seen_.size() + inst.size > kMaxSteps) return false;
      m_.forEachId(inst, [&](Id operand) {
        if (std::ranges::find(seen_, operand) == seen_.end()) seen_.push_back(operand);
      });
    }
    return true;
  }

  // Notes the uniform reads of overlapping buffers, and returns the block in which it stopped.
  BlockIndex scanOpening(const Function& kernel) {
    for (BlockIndex index = 0; index < kernel.blocks.size(); ++index) {
      for (const Id id : kernel.blocks[index].insts) {
        const Inst& inst = m_[id];
        if (inst.op == Op::BranchConditional || inst.op == Op::Switch) {
          if (!isUniform(view::Unary{inst}.value)) return index;
        } else if (inst.op == Op::Load) {
          noteRead(id, index);
        } else if (inst.op == Op::Store) {
          if (!isIn(m_, view::Store{inst}.pointer, StorageClass::Function)) return index;
        } else if (!leavesMemoryAlone(inst.op) && !isUnderstood(inst)) {
          return index;
        }
      }
    }
    return static_cast<BlockIndex>(kernel.blocks.size() - 1);
  }

  void noteRead(Id load, BlockIndex block) {
    const Id pointer = view::Load{m_[load]}.pointer, buffer = variableOf(m_, pointer);
    if (buffer && hasDecoration(m_, buffer, Decoration::Aliased) && isUniform(pointer)) {
      reads_.push_back({load, buffer, block});
    }
  }

  // The first block to which a loop may lead back from `last` or a later one.
  BlockIndex endOfOpening(const Function& kernel, BlockIndex last) const {
    const Cfg cfg(m_, kernel);
    BlockIndex end = last + 1;
    for (auto index = static_cast<BlockIndex>(cfg.size()); index-- > std::min(end, last);) {
      for (const BlockIndex target : cfg.successors(index)) end = std::min(end, target);
    }
    return end;
  }

  const Module& m_;
  std::vector<Read> reads_;
  std::vector<Id> seen_;
};

bool fixesSeveralInvocations(const view::Mode& mode) {
  return mode.mode == ExecutionMode::LocalSize &&
         std::ranges::any_of(mode.parameters, [](Operand size) { return size.word > 1; });
}

}  // namespace

void uniformReads(Module& m, const PassContext&) {
  ReadFinder finder(m);
  IdHashMap<Function*> functions;
  std::vector<Id> buffers;
  for (const Id id : m.executionModes) {
    const view::Mode mode{m[id]};
    if (!fixesSeveralInvocations(mode)) continue;
    if (functions.empty()) functions = indexFunctions(m);
    finder.find(*functions.get(mode.function), buffers);
  }
  if (buffers.empty()) return;

  // The proof holds for one kernel, and several may share a variable.
  IdHashMap<uint32_t> kernelCounts(buffers.size());
  for (const Id buffer : buffers) kernelCounts[buffer] = 0;
  for (const Id entryPoint : m.entryPoints) {
    for (const Operand listed : view::EntryPoint{m[entryPoint]}.interface()) {
      if (uint32_t* count = kernelCounts.find(listed.id())) ++*count;
    }
  }
  for (const Id buffer : buffers) {
    if (kernelCounts.get(buffer) != 1) continue;
    removeDecoration(m, buffer, Decoration::Aliased);
    removeDecoration(m, buffer, Decoration::Coherent);
    decorate(m, buffer, Decoration::NonWritable);
  }
}

}  // namespace spirula::opt
