#include "driver/partitions.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <numeric>

#include "ir/annotations.h"
#include "ir/declaration_views.h"
#include "ir/types.h"
#include "passes/partition/join.h"
#include "support/parallel.h"

namespace spirula {
namespace {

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
    return isVariableOp(inst.op) || inst.op == Op::Source || isInterfaceConstant(m, global);
  };
  const auto isConstructor = [&](Id mode) {
    return view::Mode{m[mode]}.mode == ExecutionMode::Initializer;
  };
  return std::ranges::any_of(kOps, [&](Op op) { return m.mayHave(op); }) || !m.trailer.empty() ||
         !std::ranges::all_of(m.globals, isPlain) ||
         std::ranges::any_of(m.executionModes, isConstructor);
}

// Memory that outlasts a workgroup must exist once, as must a function that is only declared. A
// shader's host provides samplers in one descriptor set, which one module must number.
bool needsRest(const Module& m, const Target& target) {
  const auto isLasting = [&](Id global) {
    return isVariableOp(m.opOf(global)) &&
           (view::Variable{m[global]}.storage != StorageClass::Workgroup || linkageOf(m, global));
  };
  return std::ranges::any_of(m.globals, isLasting) ||
         std::ranges::any_of(m.functions,
                             [](const Function& each) { return each.blocks.empty(); }) ||
         (target.isShader && m.mayHave(Op::ConstantSampler));
}

size_t countFixedSizes(const Module& m) {
  return std::ranges::count_if(m.executionModes, [&](Id id) {
    const ExecutionMode mode = view::Mode{m[id]}.mode;
    return mode == ExecutionMode::LocalSize || mode == ExecutionMode::LocalSizeId;
  });
}

// Thrown when a partition needs a later version of SPIR-V than one before it, or an earlier one.
struct NeedsVersion {
  Version version;
};

// One attempt, in which no partition has a version before `leastVersion`.
class Attempt {
 public:
  Attempt(Partitions& partitions, const CompileOptions& options, Version leastVersion)
      : partitions_(partitions),
        options_(options),
        leastVersion_(leastVersion),
        counts_(partitions.kernelCounts()),
        firstKernels_(counts_.size()),
        joiner_(counts_.size(), std::reduce(counts_.begin(), counts_.end())),
        slots_(counts_.size()) {
    std::exclusive_scan(counts_.begin(), counts_.end(), firstKernels_.begin(), size_t{0});
    options_.skipTearDown = false;
    options_.threads = 1;
  }

  Binary run(unsigned threads, StageTimer& timer) && {
    std::vector<StageTimer> timers(threads, StageTimer(options_));
    forEachInParallel(counts_.size(), threads, [&](size_t index, unsigned worker) {
      timers[worker].restart();
      deliver(index, compile({&index, 1}, /*isRest=*/false, timers[worker]));
      timers[worker].finish("join");
    });
    // What is left is the whole, whose messages had better have places.
    if (rest_.size() == counts_.size()) throw Abandoned{};
    for (const StageTimer& each : timers) timer.add(each);
    timer.restart();
    if (const auto rest = compile(rest_, /*isRest=*/true, timer)) join(rest_, *rest);
    Binary binary{std::move(name_), std::move(joiner_).finish()};
    timer.finish("join");
    return binary;
  }

 private:
  struct Slot {
    bool isDone = false;
    std::unique_ptr<VerifiedModule> verified;  // Null if the partition goes to the rest.
  };

  std::unique_ptr<VerifiedModule> compile(std::span<const size_t> indices, bool isRest,
                                          StageTimer& timer) {
    Diagnostics messages;
    Target target;
    ImportOptions import = importOptions(options_);
    import.chooseTarget = [&](const Target& declared, bool isBinding) {
      return target = chooseTarget(declared, isBinding, options_);
    };
    std::optional<NamedModule> named = isRest ? partitions_.importRest(indices, import, messages)
                                              : partitions_.importOne(indices[0], import, messages);
    timer.finish(kImportStage);
    if (!named || (!isRest && needsRest(named->module, target))) return nullptr;
    if (!messages.all().empty() || spansKernels(named->module)) throw Abandoned{};
    if (target.isShader) noteWorkgroupSizes(named->module);
    target.leastVersion = leastVersion_;
    auto verified = std::make_unique<VerifiedModule>(
        compilePreLegal(std::move(*named), target, options_, timer, messages));
    if (!messages.all().empty()) throw Abandoned{};
    if (!isRest) setCopiesApart(verified->module, indices[0]);
    return verified;
  }

  // How a shader leaves its size open depends on whether others have a fixed one.
  void noteWorkgroupSizes(const Module& m) {
    const size_t fixed = countFixedSizes(m);
    if (fixed != 0) hasFixedSize_ = true;
    if (fixed != m.entryPoints.size()) hasOpenSize_ = true;
    if (hasFixedSize_ && hasOpenSize_) throw Abandoned{};
  }

  // Joins partitions in their order, as soon as they can be, so that few are alive at once. No
  // thread waits: one that finds another joining leaves its partition to that one.
  void deliver(size_t index, std::unique_ptr<VerifiedModule> verified) {
    std::unique_lock lock(mutex_);
    slots_[index] = {true, std::move(verified)};
    if (std::exchange(isJoining_, true)) return;
    for (; next_ < slots_.size() && slots_[next_].isDone; ++next_) {
      std::unique_ptr<VerifiedModule> ready = std::move(slots_[next_].verified);
      lock.unlock();
      if (ready) {
        join({&next_, 1}, *ready);
      } else {
        rest_.push_back(next_);
      }
      ready.reset();
      lock.lock();
    }
    isJoining_ = false;
  }

  void join(std::span<const size_t> indices, const VerifiedModule& verified) {
    const Version version = verified.module.version;
    if (version_.value_or(version) != version) throw NeedsVersion{std::max(version, *version_)};
    version_ = version;
    name_ = verified.name;
    std::vector<size_t> kernels;
    for (const size_t index : indices) {
      for (size_t kernel = 0; kernel < counts_[index]; ++kernel)
        kernels.push_back(firstKernels_[index] + kernel);
    }
    joiner_.add(verified.module, verified.globals, kernels);
  }

  Partitions& partitions_;
  CompileOptions options_;
  Version leastVersion_;
  const std::vector<size_t>& counts_;
  std::vector<size_t> firstKernels_;
  std::atomic<bool> hasFixedSize_ = false, hasOpenSize_ = false;

  // For the thread that is joining.
  PartitionJoiner joiner_;
  std::vector<size_t> rest_;
  std::optional<Version> version_;
  std::string name_;

  std::mutex mutex_;
  std::vector<Slot> slots_;
  size_t next_ = 0;
  bool isJoining_ = false;
};

// Dumps and debug information describe one module, and clspv's layout numbers descriptor sets and
// constants across kernels.
bool needsWholeModule(const CompileOptions& options) {
  return !options.printAfter.empty() || options.debugInfo || !options.specializations.empty() ||
         !options.moduleName.empty() || passOptions(options).clspv != nullptr;
}

}  // namespace

std::optional<Binary> compileInPartitions(Partitions& partitions, const CompileOptions& options,
                                          StageTimer& timer) {
  if (needsWholeModule(options)) return std::nullopt;
  const auto threads = static_cast<unsigned>(
      std::min<size_t>(options.threadCount(), partitions.kernelCounts().size()));
  timer.finish(kImportStage);
  for (Version least = spirvVersion(0);;) {
    try {
      return Attempt(partitions, options, least).run(threads, timer);
    } catch (const NeedsVersion& needed) {
      least = needed.version;
    } catch (const Failure&) {
      return std::nullopt;
    } catch (const Abandoned&) {
      return std::nullopt;
    }
  }
}

}  // namespace spirula
