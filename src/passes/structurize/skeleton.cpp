#include "passes/structurize/skeleton.h"

#include <algorithm>
#include <cassert>
#include <utility>

namespace spirula {
namespace {

constexpr uint32_t kNone = Skeleton::kNone;

// SPIR-V allows 1023 levels, and drivers recurse over them. Past this many, the innermost loop's
// selections are closed early, and guards take their place. Each loop may still have a few.
constexpr size_t kMaxSelectionDepth = 128;
constexpr size_t kSelectionsPerLoop = 8;

// Sets of positions that can be merged, and emptied from the lowest up (skew heaps).
class PositionSets {
 public:
  struct Set {
    uint32_t root = kNone;
    uint32_t highest = 0;
  };

  void reserve(size_t count) { items_.reserve(count); }
  Set single(uint32_t position) {
    items_.push_back({position});
    return {static_cast<uint32_t>(items_.size() - 1), position};
  }
  uint32_t lowest(Set set) const { return set.root == kNone ? kNone : items_[set.root].position; }
  bool isSingle(Set set) const { return lowest(set) == set.highest; }

  // Uses up both sets.
  Set unite(Set a, Set b) {
    if (isSingle(b) && b.highest == lowest(a)) return a;
    return {merge(a.root, b.root), std::max(a.highest, b.highest)};
  }

  // Takes the positions below `limit` out of `set`.
  Set takeBelow(Set& set, uint32_t limit) {
    Set taken;
    while (lowest(set) < limit) {
      const uint32_t top = set.root;
      const Item item = std::exchange(items_[top], Item{items_[top].position});
      set.root = merge(item.left, item.right);
      taken = unite(taken, {top, item.position});
    }
    return taken;
  }

 private:
  struct Item {
    uint32_t position;
    uint32_t left = kNone;
    uint32_t right = kNone;
  };

  uint32_t merge(uint32_t a, uint32_t b) {
    uint32_t root = kNone;
    uint32_t* hole = &root;
    while (a != kNone && b != kNone) {
      if (items_[b].position < items_[a].position) std::swap(a, b);
      Item& top = items_[a];
      *hole = a;
      a = std::exchange(top.right, top.left);
      hole = &top.left;
    }
    *hole = a == kNone ? b : a;
    return root;
  }

  std::vector<Item> items_;
};

class SkeletonBuilder {
 public:
  SkeletonBuilder(const Graph& cfg, const Schedule& schedule) : cfg_(cfg), schedule_(schedule) {
    result_.nodes.reserve(2 * cfg.size());
    result_.links.reserve(3 * cfg.size());
    lastJoin_.reserve(2 * cfg.size());
    sets_.reserve(2 * cfg.size());
    for (std::vector<Path>* paths : {&open_, &arms_, &exits_, &breaks_}) paths->reserve(8);
  }

  Skeleton run() {
    for (position_ = 0; position_ < schedule_.slots.size(); ++position_) {
      const Schedule::Slot& slot = schedule_.slots[position_];
      if (slot.loopEnd != 0) {
        makeWayTo(slot.firstSource, slot.loopEnd);
        placeHeader(slot);
      } else if (position_ + 1 == loopEnd()) {
        placeLatch(slot);
      } else {
        makeWayTo(slot.firstSource, position_ + 1);
        branchOut(addNode(slot.block), slot);
      }
    }
    closeSelections();
    settle();
    assert(open_.empty());
    return std::move(result_);
  }

 private:
  using Set = PositionSets::Set;

  // A link whose end is not decided yet, with the destinations of the edges that it carries.
  struct Path {
    uint32_t link;
    Set destinations;
  };

  // The `...Base` fields say where a construct's part of the stack of that name begins.
  struct Selection {
    uint32_t header;
    uint32_t position;  // Of the header's block; none for a guard.
    uint32_t armStart;  // The first position of the arm being laid out, if there is one.
    size_t armsBase;
    size_t exitsBase;
    uint32_t lowestExit = kNone;
  };
  struct Loop {
    uint32_t header;
    uint32_t begin, end;
    size_t selectionsBase;
    size_t breaksBase;
    size_t continuesBase;
  };

  uint32_t loopEnd() const { return loops_.empty() ? kNone : loops_.back().end; }
  uint32_t lowest(const Path& path) const { return sets_.lowest(path.destinations); }
  bool isBreak(const Path& path) const { return lowest(path) >= loopEnd(); }
  bool isContinue(const Path& path) const {
    return path.destinations.highest + 1 == loopEnd() && sets_.isSingle(path.destinations);
  }
  size_t selectionsInLoop() const {
    return selections_.size() - (loops_.empty() ? 0 : loops_.back().selectionsBase);
  }
  uint32_t sourceOf(const Path& path) const { return result_.links[path.link].from; }

  // Nodes and links.

  uint32_t newNode(BlockIndex block) {
    result_.nodes.push_back({.block = block});
    lastJoin_.push_back(0);
    return static_cast<uint32_t>(result_.nodes.size() - 1);
  }

  Path newPath(uint32_t from, Set destinations) {
    const auto link = static_cast<uint32_t>(result_.links.size());
    if (result_.nodes[from].outCount++ == 0) result_.nodes[from].firstOut = link;
    result_.links.push_back(
        {.from = from, .selector = sets_.isSingle(destinations) ? destinations.highest : kNone});
    return {link, destinations};
  }

  void connect(const Path& path, uint32_t node) {
    result_.links[path.link].to = node;
    result_.links[path.link].nextIn = std::exchange(result_.nodes[node].firstIn, path.link);
    gathered_ = sets_.unite(gathered_, path.destinations);
  }

  Path throughEmptyNode(const Path& path) {
    const uint32_t node = newNode(kNoBlock);
    gathered_ = {};
    connect(path, node);
    return newPath(node, path.destinations);
  }

  // Ends the open paths in a new node, which is the merge block of a construct that just closed.
  // Their destinations are in `gathered_` afterwards.
  uint32_t addNode(BlockIndex block) {
    // A phi tells its paths apart by their sources.
    ++joinCount_;
    for (Path& path : open_) {
      if (std::exchange(lastJoin_[sourceOf(path)], joinCount_) == joinCount_) {
        path = throughEmptyNode(path);
      }
    }
    const uint32_t node = newNode(block);
    gathered_ = {};
    for (const Path& path : open_) connect(path, node);
    if (!open_.empty() && !sets_.isSingle(gathered_)) {
      result_.nodes[node].isShared = result_.hasSharedNodes = true;
    }
    open_.clear();
    if (closed_ != kNone) result_.nodes[std::exchange(closed_, kNone)].merge = node;
    return node;
  }

  // Gives a construct that just closed a merge block of its own, which leaves one path at most.
  void settle() {
    if (closed_ == kNone) return;
    const bool isReached = !open_.empty();
    const uint32_t node = addNode(kNoBlock);
    if (isReached) goOn(newPath(node, gathered_));
  }

  void goOn(const Path& path) { (isBreak(path) ? breaks_ : open_).push_back(path); }

  // A case must be a block of the switch, so it cannot be the loop's merge or continue target.
  Path asJump(const Path& path) {
    const BlockIndex block = result_.nodes[sourceOf(path)].block;
    const bool isCase = block != kNoBlock && schedule_.slots[schedule_.positionOf[block]].isSwitch;
    return isCase ? throughEmptyNode(path) : path;
  }

  // Selections.

  // A back edge is bound for the loop's latch.
  uint32_t destinationOf(BlockIndex target) const {
    const uint32_t position = schedule_.positionOf[target];
    return position > position_ ? position : schedule_.slots[position].loopEnd - 1;
  }

  void branchOut(uint32_t node, const Schedule::Slot& slot) {
    const size_t base = arms_.size();
    for (const BlockIndex target : cfg_.successors(slot.block)) {
      arms_.push_back(newPath(node, sets_.single(destinationOf(target))));
    }
    const auto first = arms_.begin() + static_cast<ptrdiff_t>(base);
    std::sort(first, arms_.end(),
              [&](const Path& a, const Path& b) { return lowest(a) > lowest(b); });
    if (needsSelection(slot, loopEnd())) {
      selections_.push_back({node, position_, kNone, base, exits_.size()});
      const auto inside =
          std::find_if(first, arms_.end(), [&](Path path) { return !isBreak(path); });
      std::for_each(first, inside, [&](const Path& path) { breaks_.push_back(asJump(path)); });
      arms_.erase(first, inside);
    } else {
      std::for_each(first, arms_.end(), [&](const Path& path) { goOn(path); });
      arms_.resize(base);
    }
  }

  bool needsSelection(const Schedule::Slot& slot, uint32_t end) const {
    const auto targets = cfg_.successors(slot.block);
    if (targets.size() < 2) return false;
    return slot.isSwitch || (destinationOf(targets[0]) < end && destinationOf(targets[1]) < end);
  }

  void finishArm() {
    settle();
    Selection& selection = selections_.back();
    for (const Path& path : open_) {
      exits_.push_back(path);
      selection.lowestExit = std::min(selection.lowestExit, lowest(path));
    }
    open_.clear();
  }

  // Starts an arm with the positions up to `end`, if one edge from the header is all that they get.
  bool startArm(uint32_t firstSource, uint32_t end) {
    Selection& selection = selections_.back();
    const size_t left = arms_.size() - selection.armsBase;
    if (firstSource != selection.position || selection.lowestExit < end) return false;
    if (left > 1 && lowest(arms_[arms_.size() - 2]) < end) return false;
    // After early exits, the last arm is better off as the merge block.
    if (left == 1 && exits_.size() == selection.exitsBase) return false;
    selection.armStart = position_;
    open_.push_back(arms_.back());
    arms_.pop_back();
    return true;
  }

  static void moveTop(std::vector<Path>& stack, size_t base, std::vector<Path>& to) {
    to.insert(to.end(), stack.begin() + static_cast<ptrdiff_t>(base), stack.end());
    stack.resize(base);
  }

  void closeSelection() {
    finishArm();
    const Selection selection = selections_.back();
    selections_.pop_back();
    moveTop(exits_, selection.exitsBase, open_);
    moveTop(arms_, selection.armsBase, open_);
    closed_ = selection.header;
    // Paths that all go to the latch meet at the merge block first. Among others, they jump.
    if (std::all_of(open_.begin(), open_.end(), [&](Path path) { return isContinue(path); }))
      return;
    for (const Path& path : open_) {
      if (isContinue(path)) continues_.push_back(asJump(path));
    }
    std::erase_if(open_, [&](const Path& path) { return isContinue(path); });
  }

  void closeSelections() {
    while (selectionsInLoop() != 0) closeSelection();
  }

  // Leaves open just the paths that lead to the positions from here up to `end`, and all of them.
  void makeWayTo(uint32_t firstSource, uint32_t end) {
    if (selections_.size() > kMaxSelectionDepth && selectionsInLoop() > kSelectionsPerLoop) {
      closeSelections();
    }
    while (selectionsInLoop() != 0 && firstSource < selections_.back().armStart) {
      finishArm();
      if (startArm(firstSource, end)) break;
      closeSelection();
    }
    guard(end);
  }

  // Sends the paths that are bound for `end` or later around what comes next.
  void guard(uint32_t end) {
    const auto goesFurther = [&](const Path& path) { return path.destinations.highest >= end; };
    if (std::none_of(open_.begin(), open_.end(), goesFurther)) return;
    const uint32_t node = addNode(kNoBlock);
    result_.nodes[node].limit = end;
    Set rest = gathered_;
    open_.push_back(newPath(node, sets_.takeBelow(rest, end)));
    const Path around = newPath(node, rest);
    if (isBreak(around)) {
      breaks_.push_back(around);
    } else {
      selections_.push_back({node, kNone, position_, arms_.size(), exits_.size(), lowest(around)});
      exits_.push_back(around);
    }
  }

  // Loops.

  void placeHeader(const Schedule::Slot& slot) {
    const bool hasSideEntry = std::any_of(open_.begin(), open_.end(), [&](const Path& path) {
      return path.destinations.highest != position_;
    });
    // A block has one merge instruction, so it cannot head a selection as well.
    const bool isSplit = hasSideEntry || needsSelection(slot, slot.loopEnd);
    uint32_t node = addNode(isSplit ? kNoBlock : slot.block);
    result_.nodes[node].loopOf = slot.block;
    loops_.push_back(
        {node, position_, slot.loopEnd, selections_.size(), breaks_.size(), continues_.size()});
    if (isSplit) {
      open_.push_back(newPath(node, gathered_));
      guard(position_ + 1);
      node = addNode(slot.block);
    }
    if (slot.loopEnd == position_ + 1) {
      closeLoop(node);
    } else {
      branchOut(node, slot);
    }
  }

  void placeLatch(const Schedule::Slot& slot) {
    closeSelections();
    const auto isForLatch = [&](const Path& path) { return lowest(path) == position_; };
    if (std::any_of(open_.begin(), open_.end(), isForLatch)) guard(position_ + 1);
    settle();
    moveTop(continues_, loops_.back().continuesBase, open_);
    closeLoop(addNode(slot.block));
  }

  void closeLoop(uint32_t latch) {
    const Loop loop = loops_.back();
    const auto addBackEdge = [&] {
      connect(newPath(latch, sets_.single(loop.begin)), loop.header);
    };
    gathered_ = {};
    if (const BlockIndex block = result_.nodes[latch].block; block == kNoBlock) {
      addBackEdge();
    } else {
      for (const BlockIndex target : cfg_.successors(block)) {
        if (schedule_.positionOf[target] == loop.begin) {
          addBackEdge();
        } else {
          breaks_.push_back(newPath(latch, sets_.single(destinationOf(target))));
        }
      }
    }
    loops_.pop_back();
    result_.nodes[loop.header].continueTarget = latch;
    moveTop(breaks_, loop.breaksBase, open_);
    closed_ = loop.header;
  }

  const Graph& cfg_;
  const Schedule& schedule_;
  Skeleton result_;
  PositionSets sets_;
  uint32_t position_ = 0;

  std::vector<Path> open_;   // What arrives at the point where the next node goes.
  uint32_t closed_ = kNone;  // The header of a construct that ends there.
  Set gathered_;

  std::vector<Selection> selections_;
  std::vector<Loop> loops_;
  std::vector<Path> arms_;   // From a selection's header, not laid out yet; the lowest on top.
  std::vector<Path> exits_;  // From its finished arms.
  std::vector<Path> breaks_, continues_;

  std::vector<uint32_t> lastJoin_;  // By node: the last `addNode` that took a path from it.
  uint32_t joinCount_ = 0;
};

}  // namespace

Skeleton buildSkeleton(const Graph& cfg, const Schedule& schedule) {
  return SkeletonBuilder(cfg, schedule).run();
}

}  // namespace spirula
