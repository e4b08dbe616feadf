// The order of the checks, and how threads share the functions of a large module.
#include "verify/verify.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "ir/rewriter.h"
#include "platform/process.h"
#include "support/limits.h"
#include "support/parallel.h"
#include "verify/checks.h"
#include "verify/walker.h"

namespace spirula::verifier {
namespace {

// Fewer do not pay for a thread's start.
constexpr size_t kLeastInstructionsOfThread = 30000;
// Each has a table as large as the module.
constexpr unsigned kMostThreads = 4;

// Where each thread's share of the functions begins, and then where the last one ends.
std::vector<size_t> shareFunctions(const Module& m, unsigned threads) {
  std::vector<size_t> starts{0};
  if (threads > 1) {
    std::vector<size_t> before{0};
    before.reserve(m.functions.size() + 1);
    for (const Function& function : m.functions) {
      before.push_back(before.back() + sizeOf(function));
    }
    const size_t total = before.back();
    const size_t shares =
        std::min<size_t>(std::min(threads, kMostThreads), total / kLeastInstructionsOfThread);
    for (size_t share = 1; share < shares; ++share) {
      const size_t start =
          std::ranges::lower_bound(before, total * share / shares) - before.begin();
      if (start > starts.back() && start < m.functions.size()) starts.push_back(start);
    }
  }
  starts.push_back(m.functions.size());
  return starts;
}

// The first share reports as usual. The others only find out whether they have anything to report,
// and if one has, they are all checked again in order. So no message depends on the threads.
void checkFunctions(Context& c, Walker& walker, Merges merges, unsigned threads) {
  if (c.m.bound() < 2 * kLeastInstructionsOfThread) threads = 1;
  if (threads == 0) threads = platform::coreCount();
  const std::vector<size_t> starts = shareFunctions(c.m, threads);
  const size_t shares = starts.size() - 1;
  if (shares == 1) return walker.checkFunctions(0, starts.back());
  std::vector<std::optional<Context>> helpers(shares - 1);
  forEachInParallel(shares, threads, [&](size_t share, unsigned) {
    if (share == 0) return walker.checkFunctions(0, starts[1]);
    std::optional<Context>& helper = helpers[share - 1];
    try {
      Walker(helper.emplace(c, Context::Helper{}), merges)
          .checkFunctions(starts[share], starts[share + 1]);
    } catch (const Context::HelperGivesUp&) {
      helper.reset();
    }
  });
  uint64_t variables = c.localVariables;
  for (const std::optional<Context>& helper : helpers) {
    if (helper) variables += helper->localVariables;
    if (!helper || variables > limits::kLocalVariables) {
      return walker.checkFunctions(starts[1], starts.back());
    }
  }
  for (const std::optional<Context>& helper : helpers) {
    if (helper) c.takeFindings(*helper);
  }
}

void checkModule(Context& c, Merges merges, unsigned threads) {
  if (!c.attempt({}, [&] { checkModels(c); })) return;
  Walker walker(c, merges);
  walker.checkGlobals();
  // A pointer may have been used before its pointee turned out to be faulty.
  if (c.hasFaults()) return;
  checkTypesAreUnique(c);
  walker.checkFunctionHeaders();
  checkFunctions(c, walker, merges, threads);
  walker.checkTrailer();
  if (c.hasFaults()) return;
  checkBlockLayouts(c);
  checkEntryPoints(c);
}

}  // namespace
}  // namespace spirula::verifier

namespace spirula {

bool verify(const Module& m, const GlobalOrder& globals, const Target& target,
            Diagnostics& diagnostics, Merges merges, unsigned threads) {
  verifier::Context context(m, globals, target, diagnostics);
  verifier::checkModule(context, merges, threads);
  return context.isWellTyped;
}

}  // namespace spirula
