#include "driver/partitions.h"

#include <mutex>

#include "passes/partition/join.h"
#include "support/parallel.h"

namespace spirula {
namespace {

// Joins partitions in their order, as soon as they can be, so that few are alive at once. No thread
// waits: one that finds another joining leaves its partition to that one.
class JoinQueue {
 public:
  JoinQueue(const Module& whole, std::span<const Partition> plan)
      : plan_(plan), joiner_(whole), waiting_(plan.size()) {}

  void add(size_t index, Module legal) {
    std::unique_lock lock(mutex_);
    waiting_[index] = std::make_unique<Module>(std::move(legal));
    if (std::exchange(isJoining_, true)) return;
    for (; next_ < plan_.size() && waiting_[next_]; ++next_) {
      const std::unique_ptr<Module> ready = std::move(waiting_[next_]);
      lock.unlock();
      joiner_.add(plan_[next_], std::move(*ready));
      lock.lock();
    }
    isJoining_ = false;
  }

  Module finish() && { return std::move(joiner_).finish(); }

 private:
  std::span<const Partition> plan_;
  PartitionJoiner joiner_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Module>> waiting_;
  size_t next_ = 0;
  bool isJoining_ = false;
};

struct Worker {
  Worker(const Module& whole, const CompileOptions& options) : extractor(whole), timer(options) {}

  PartitionExtractor extractor;
  StageTimer timer;
};

}  // namespace

std::optional<Module> compileInPartitions(const Module& m, const PassContext& context,
                                          const CompileOptions& options, StageTimer& timer) {
  // Dumps and debug information describe one module.
  if (!options.printAfter.empty() || options.debugInfo) return std::nullopt;
  const std::vector<Partition> plan = planPartitions(m, context);
  if (plan.empty()) return std::nullopt;
  timer.finish("partition");

  const auto threads = static_cast<unsigned>(std::min<size_t>(options.threadCount(), plan.size()));
  std::vector<std::optional<Worker>> workers(threads);
  JoinQueue queue(m, plan);
  try {
    forEachInParallel(plan.size(), threads, [&](size_t index, unsigned number) {
      Worker& worker = workers[number] ? *workers[number] : workers[number].emplace(m, options);
      Module partition = worker.extractor.extract(plan[index]);
      worker.timer.finish("partition");
      Diagnostics messages;
      const PassContext own{context.target, context.options, messages};
      PassRunner(partition, own, options, worker.timer).runPipeline();
      if (!messages.all().empty()) throw Abandoned{};
      queue.add(index, std::move(partition));
      worker.timer.finish("join");
    });
  } catch (const Failure&) {
    return std::nullopt;
  } catch (const Abandoned&) {
    return std::nullopt;
  }
  for (const std::optional<Worker>& worker : workers) {
    if (worker) timer.add(worker->timer);
  }
  timer.restart();
  return std::move(queue).finish();
}

}  // namespace spirula
