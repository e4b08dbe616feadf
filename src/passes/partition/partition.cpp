#include "passes/partition/partition.h"

#include <algorithm>

#include "ir/annotations.h"
#include "ir/declaration_views.h"
#include "ir/rewriter.h"
#include "passes/legalize/memory/disjoint_sets.h"

namespace spirula {
namespace {

// In instructions. So many outweigh what each module costs by itself: types, constants and the
// bodies of math functions.
constexpr size_t kPartitionSize = 16384;
constexpr size_t kSmallestModule = 2 * kPartitionSize;
// Each partition that calls a function as small as this gets a copy of it.
constexpr size_t kLargestCopy = 256;
// A module of one kernel names its arguments in another way.
constexpr size_t kFewestKernels = 2;

size_t sizeOf(const Function& function) {
  size_t size = 1 + function.variables.size();
  for (const Block& block : function.blocks) size += block.insts.size();
  return size;
}

bool isRecord(const Inst& global) {
  return global.op == Op::SpecConstantComposite && !global.annotations;
}

// These are numbered across a module, or can name any of its functions and variables.
bool spansKernels(const Module& m) {
  constexpr Op kOps[] = {Op::SpecConstant,
                         Op::SpecConstantTrue,
                         Op::SpecConstantFalse,
                         Op::SpecConstantOp,
                         Op::ConstantFunctionPointerINTEL,
                         Op::FunctionPointerCallINTEL};
  const auto isPlain = [&](Id global) {
    const Inst& inst = m[global];
    return isVariableOp(inst.op) || inst.op == Op::Source || isRecord(inst);
  };
  const auto isConstructor = [&](Id mode) {
    return view::Mode{m[mode]}.mode == ExecutionMode::Initializer;
  };
  return std::ranges::any_of(kOps, [&](Op op) { return m.mayHave(op); }) || !m.trailer.empty() ||
         !std::ranges::all_of(m.globals, isPlain) ||
         std::ranges::any_of(m.executionModes, isConstructor);
}

// The two copies must cost less than threads can save. For OpenCL, the passes do next to nothing to
// optimised code. From MLIR, which records an index width, two thirds of the time is spent by now.
bool isWorthCopying(const Module& m, const HostChoices& choices, const Target& target) {
  if (choices.indexBits) return false;
  return target.isShader || std::ranges::all_of(m.functions, [](const Function& function) {
           return function.optimizedSize == 0;
         });
}

// The nodes of its graph are the functions, and then the globals. Those that are tied to one
// another make a group, and groups fill partitions in turn.
class Planner {
 public:
  Planner(const Module& m, bool isShader)
      : m_(m), nodes_(m.bound()), groups_(m.functions.size() + m.globals.size()) {
    for (const Function& function : m.functions) {
      addNode(function.id).size = sizeOf(function);
    }
    for (const Id global : m.globals) addNode(global);
    for (const Id entry : m.entryPoints) ++all_[nodeOfKernel(entry)].kernels;
    findUses();
    for (uint32_t user = 0; user < all_.size(); ++user) {
      for (const uint32_t used : all_[user].uses) {
        if (!isCopied(used)) groups_.join(used, user);
      }
    }
    if (isShader) {
      tieResources();
      tieWorkgroupSizes();
    }
  }

  std::vector<Partition> plan(const InterfaceConstant& record) {
    std::vector<Partition> partitions(fillPartitions());
    if (partitions.size() < 2) return {};
    placeNodes(partitions);
    for (Partition& partition : partitions) partition.record.choices = record.choices;
    for (uint32_t index = 0; index < m_.entryPoints.size(); ++index) {
      const Id entry = m_.entryPoints[index];
      Partition& partition = partitions[partitionOf(nodeOfKernel(entry))];
      partition.kernels.push_back(index);
      const auto recorded = record.kernels.find(view::EntryPoint{m_[entry]}.name());
      if (recorded != record.kernels.end()) partition.record.kernels.insert(*recorded);
    }
    for (const Id mode : m_.executionModes) {
      partitions[partitionOf(nodeOf(view::Mode{m_[mode]}.function))].executionModes.push_back(mode);
    }
    return partitions;
  }

 private:
  struct Node {
    Id id;
    size_t size = 0, kernels = 0;
    std::vector<uint32_t> uses{};
  };
  struct Load {
    size_t size = 0, kernels = 0;
  };

  Node& addNode(Id id) {
    nodes_[id] = static_cast<uint32_t>(all_.size()) + 1;
    return all_.emplace_back(Node{id});
  }
  uint32_t nodeOf(Id id) const { return nodes_.get(id) - 1; }
  uint32_t nodeOfKernel(Id entry) const { return nodeOf(view::EntryPoint{m_[entry]}.function); }
  bool isFunction(uint32_t node) const { return node < m_.functions.size(); }
  uint32_t partitionOf(uint32_t node) { return partitionOfGroup_[groups_.find(node)]; }

  void findUses() {
    for (uint32_t node = 0; node < all_.size(); ++node) {
      const auto noteUses = [&](Id, const Inst& inst) {
        m_.forEachId(inst, [&](Id operand) {
          if (nodes_.get(operand) != 0) all_[node].uses.push_back(nodeOf(operand));
        });
      };
      if (isFunction(node)) {
        forEachInst(m_, m_.functions[node], noteUses);
      } else {
        noteUses({}, m_[all_[node].id]);
      }
    }
  }

  bool isCopied(uint32_t index) const {
    const Node& node = all_[index];
    return isFunction(index) && node.size <= kLargestCopy && node.uses.empty() &&
           node.kernels == 0 && !linkageOf(m_, node.id);
  }

  // A shader's host provides these in one descriptor set, which one partition must number.
  void tieResources() {
    std::optional<uint32_t> first;
    for (const Id global : m_.globals) {
      if (!isVariableOp(m_.opOf(global))) continue;
      if (view::Variable{m_[global]}.storage == StorageClass::Workgroup) continue;
      if (!first) first = nodeOf(global);
      groups_.join(nodeOf(global), *first);
    }
  }

  // How a shader leaves its size open depends on whether others have no fixed size, one or several.
  void tieWorkgroupSizes() {
    IdHashMap<bool> isFixed;
    std::vector<Id> tied;
    Operands firstSize;
    for (const Id id : m_.executionModes) {
      const view::Mode mode{m_[id]};
      if (mode.mode != ExecutionMode::LocalSize && mode.mode != ExecutionMode::LocalSizeId)
        continue;
      isFixed[mode.function] = true;
      if (tied.size() > 1 || std::ranges::equal(mode.parameters, firstSize)) continue;
      firstSize = mode.parameters;
      tied.push_back(mode.function);
    }
    const size_t samples = tied.size();
    for (const Id entry : m_.entryPoints) {
      const Id function = view::EntryPoint{m_[entry]}.function;
      if (!isFixed.contains(function)) tied.push_back(function);
    }
    if (samples == 0 || tied.size() == samples) return;
    for (const Id function : tied) groups_.join(nodeOf(function), nodeOf(tied[0]));
  }

  // Returns their number.
  size_t fillPartitions() {
    std::vector<Load> loads(all_.size());
    for (uint32_t node = 0; node < all_.size(); ++node) {
      if (isCopied(node)) continue;
      Load& load = loads[groups_.find(node)];
      load.size += all_[node].size;
      load.kernels += all_[node].kernels;
    }
    constexpr uint32_t kNone = ~0U;
    partitionOfGroup_.assign(all_.size(), kNone);
    uint32_t count = 0;
    Load open;
    for (uint32_t node = 0; node < all_.size(); ++node) {
      const uint32_t group = groups_.find(node);
      if (partitionOfGroup_[group] != kNone) continue;
      partitionOfGroup_[group] = count;
      open.size += loads[group].size;
      open.kernels += loads[group].kernels;
      if (open.size < kPartitionSize || open.kernels < kFewestKernels) continue;
      ++count;
      open = {};
    }
    if (open.kernels >= kFewestKernels || count == 0) return count + 1;
    std::ranges::replace(partitionOfGroup_, count, count - 1);
    return count;
  }

  void placeNodes(std::vector<Partition>& partitions) {
    std::vector<std::vector<uint32_t>> members(partitions.size());
    for (uint32_t node = 0; node < all_.size(); ++node) {
      if (isCopied(node)) continue;
      std::vector<uint32_t>& own = members[partitionOf(node)];
      own.push_back(node);
      std::ranges::copy_if(all_[node].uses, std::back_inserter(own),
                           [&](uint32_t used) { return isCopied(used); });
    }
    for (size_t index = 0; index < partitions.size(); ++index) {
      std::vector<uint32_t>& own = members[index];
      std::ranges::sort(own);
      own.erase(std::unique(own.begin(), own.end()), own.end());
      for (const uint32_t node : own) {
        if (isFunction(node)) {
          partitions[index].functions.push_back(&m_.functions[node]);
        } else if (!isRecord(m_[all_[node].id])) {
          partitions[index].globals.push_back(all_[node].id);
        }
      }
    }
  }

  const Module& m_;
  IdMap<uint32_t> nodes_;  // One more than the index, for functions and globals.
  std::vector<Node> all_;
  legalize::DisjointSets groups_;
  std::vector<uint32_t> partitionOfGroup_;
};

}  // namespace

std::vector<Partition> planPartitions(const Module& m, const PassContext& context) {
  // clspv's layout numbers descriptor sets and constants across kernels.
  if (m.bound() < kSmallestModule || m.entryPoints.size() < 2 * kFewestKernels ||
      context.options.clspv != nullptr || spansKernels(m)) {
    return {};
  }
  const InterfaceConstant record = readInterfaceConstant(m, m.globals);
  if (!record.program.constructors.empty() || !record.program.resources.empty() ||
      !isWorthCopying(m, record.choices, context.target)) {
    return {};
  }
  return Planner(m, context.target.isShader).plan(record);
}

Module PartitionExtractor::extract(const Partition& partition) {
  const Module& whole = source();
  Module m;
  restart(m);
  m.addressingModel = whole.addressingModel;
  m.memoryModel = whole.memoryModel;
  isAdopting_ = true;
  for (const Id global : partition.globals) copy(global);
  for (const Function* function : partition.functions) copy(function->id);
  isAdopting_ = false;

  for (const Id global : partition.globals) {
    if (isVariableOp(whole.opOf(global))) {
      finishVariable(global);
    } else {
      m.globals.push_back(copy(global));
    }
  }
  for (const Function* function : partition.functions) finishFunction(*function);
  for (const uint32_t index : partition.kernels) {
    m.entryPoints.push_back(copy(whole.entryPoints[index]));
  }
  for (const Id mode : partition.executionModes) m.executionModes.push_back(copy(mode));
  writeInterfaceConstant(m, partition.record);
  return m;
}

// The plan sees no use from inside a constant or an annotation.
Id PartitionExtractor::copySymbol(Id symbol, Loc use) {
  if (!isAdopting_) fail(use, "this refers to another partition");
  return adopt(symbol);
}

}  // namespace spirula
