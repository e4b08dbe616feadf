#include "from_llvm/text/text_outline.h"

#include <algorithm>
#include <charconv>
#include <vector>

#include "from_llvm/types/type_table.h"
#include "support/limits.h"

namespace spirula::from_llvm {

namespace {

bool isNameCharacter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
         c == '.' || c == '$' || c == '-';
}

Loc locAt(size_t offset) { return Loc{static_cast<uint32_t>(offset + 1)}; }

// Which other definitions each one mentions, and how deep in its brackets.
class NestingGraph {
 public:
  explicit NestingGraph(std::string_view subject) : subject_(subject) {}

  void define(std::string_view name, size_t offset) {
    current_ = nodeOf(name);
    nodes_[current_].offset = offset;
  }
  void mention(std::string_view name, uint32_t depth) {
    const size_t part = nodeOf(name);
    nodes_[part].users.push_back({current_, depth});
    ++nodes_[current_].unfinishedParts;
  }

  // Goes from the innermost ones outwards. A cycle is LLVM's to refuse, but the way round it
  // counts as nesting too.
  void checkDepth() {
    std::vector<size_t> ready;
    for (size_t node = 0; node < nodes_.size(); ++node) {
      if (nodes_[node].unfinishedParts == 0) ready.push_back(node);
    }
    while (!ready.empty()) {
      const Node& part = nodes_[ready.back()];
      ready.pop_back();
      if (part.depth > limits::kNestingDepth) failTooDeep(part);
      for (const Use& use : part.users) {
        Node& user = nodes_[use.user];
        user.depth = std::max(user.depth, part.depth + use.depth);
        if (--user.unfinishedParts == 0) ready.push_back(use.user);
      }
    }
    uint32_t inCycles = 0;
    for (const Node& node : nodes_) {
      if (node.unfinishedParts != 0 && ++inCycles > limits::kNestingDepth) failTooDeep(node);
    }
  }

 private:
  struct Use {
    size_t user;
    uint32_t depth;
  };
  struct Node {
    size_t offset = 0;
    size_t unfinishedParts = 0;
    uint32_t depth = 0;
    std::vector<Use> users;
  };

  [[noreturn]] void failTooDeep(const Node& node) const {
    fail(locAt(node.offset), "{} are nested more than {} deep", subject_, limits::kNestingDepth);
  }

  size_t nodeOf(std::string_view name) {
    const auto [entry, isNew] = indices_.try_emplace(name, nodes_.size());
    if (isNew) nodes_.emplace_back();
    return entry->second;
  }

  std::string_view subject_;
  std::unordered_map<std::string_view, size_t> indices_;
  std::vector<Node> nodes_;
  size_t current_ = 0;
};

class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  TextOutline run() {
    while (position_ < text_.size()) scanToken();
    types_.checkDepth();
    aliases_.checkDepth();
    return std::move(outline_);
  }

 private:
  void scanToken() {
    const size_t start = position_++;
    switch (text_[start]) {
    case '\n':
      ++line_;
      lineStart_ = position_;
      break;
    case ';': skipTo("\n"); break;
    case '/':
      if (text_.substr(start).starts_with("/*")) skipTo("*/");
      break;
    case '"': takeQuoted(); break;
    case '(':
    case '[':
    case '{': open(start); break;
    case '<':
      open(start);
      checkVectorLength(start);
      break;
    case ')':
    case ']':
    case '}':
    case '>': close(); break;
    case '@': scanSymbol(start); break;
    case '!':
      ++outline_.metadataCount;
      if (depth_ == 0) inAlias_ = false;
      break;
    case '%': scanLocalName(start); break;
    default: break;
    }
  }

  void skipTo(std::string_view mark) {
    const size_t end = std::min(text_.find(mark, position_), text_.size());
    line_ += static_cast<uint32_t>(std::count(text_.data() + position_, text_.data() + end, '\n'));
    position_ = end;
  }

  std::string_view takeQuoted() {
    const size_t start = position_;
    skipTo("\"");
    return text_.substr(start, position_++ - start);
  }

  std::string_view takeName() {
    if (text_.substr(position_).starts_with('"')) {
      ++position_;
      return takeQuoted();
    }
    const size_t start = position_;
    while (position_ < text_.size() && isNameCharacter(text_[position_])) ++position_;
    return text_.substr(start, position_ - start);
  }

  void open(size_t offset) {
    if (++depth_ > limits::kNestingDepth) {
      fail(locAt(offset), "brackets are nested more than {} deep", limits::kNestingDepth);
    }
  }

  // LLVM spells out each lane of a `splat`.
  void checkVectorLength(size_t offset) const {
    const size_t first = std::min(text_.find_first_not_of(" \t\r\n", position_), text_.size());
    uint64_t lanes = 0;
    std::from_chars(text_.data() + first, text_.data() + text_.size(), lanes);
    if (lanes > kMaxLanes) fail(locAt(offset), "a vector has more than {} lanes", kMaxLanes);
  }

  void close() {
    if (depth_ > 0) --depth_;
    if (depth_ == 0) inType_ = false;
  }

  bool isFollowedBy(std::string_view characters) const {
    const size_t next = text_.find_first_not_of(" \t\r\n", position_);
    return next < text_.size() && characters.find(text_[next]) != std::string_view::npos;
  }

  void scanSymbol(size_t start) {
    const TextPlace place{line_, static_cast<uint32_t>(start - lineStart_ + 1)};
    const std::string_view name = takeName();
    if (depth_ != 0 || !isFollowedBy("=(")) {
      if (inAlias_) aliases_.mention(name, depth_ + 1);
      return;
    }
    outline_.symbols.try_emplace(name, place);
    inType_ = false;
    // Only a few short keywords can come first.
    const std::string_view ahead = text_.substr(position_, 128);
    inAlias_ =
        ahead.substr(0, ahead.find_first_of("@\"(")).find(" alias ") != std::string_view::npos;
    if (inAlias_) aliases_.define(name, start);
  }

  void scanLocalName(size_t start) {
    const std::string_view name = takeName();
    if (depth_ == 0 && isFollowedBy("=")) {
      types_.define(name, start);
      inType_ = true;
    } else if (inType_ && !isFollowedBy("*a")) {  // Not `%T*`, nor `%T addrspace(1)*`.
      types_.mention(name, depth_);
    }
  }

  std::string_view text_;
  size_t position_ = 0;
  size_t lineStart_ = 0;
  uint32_t line_ = 1;
  uint32_t depth_ = 0;
  bool inType_ = false;
  bool inAlias_ = false;
  NestingGraph types_{"types"}, aliases_{"aliases"};
  TextOutline outline_;
};

}  // namespace

TextOutline outlineText(std::string_view text) { return Scanner(text).run(); }

}  // namespace spirula::from_llvm
