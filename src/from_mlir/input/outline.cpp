#include "from_mlir/input/outline.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "from_mlir/input/characters.h"
#include "support/diagnostics.h"
#include "support/limits.h"
#include "text/parse/chunk.h"

namespace spirula::from_mlir {
namespace {

// How much an alias may grow by the aliases in it: each level of them can double it.
constexpr size_t kAliasGrowth = size_t{1} << 24;

// The dialect's attributes have names in lower case.
bool isSpirvOp(std::string_view name) {
  return name.size() > 6 && name.starts_with("spirv.") &&
         ((name[6] >= 'A' && name[6] <= 'Z') || name.starts_with("spirv.mlir."));
}

class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  Outline run() {
    while (at_ < text_.size()) {
      const size_t stop = isBetweenOps() || operators_ != 0 ? at_ : skipPlainText();
      while (at_ <= stop && at_ < text_.size()) step();
    }
    endItem();
    if (!hasDeviceCode_) {
      outline_.hostOps.clear();
      outline_.spirvOps = std::move(allSpirvOps_);
    }
    return std::move(outline_);
  }

 private:
  // What the text directly inside the innermost `module` is part of.
  enum class Item : uint8_t { None, Alias, ModuleHeader, ModuleAttributes, Device, Host };

  struct Bracket {
    char opener;
    uint32_t outerOperators;
  };
  struct AliasCost {
    size_t depth = 0;
    size_t growth = 0;
    size_t length = 0;
  };

  Loc here() const { return Loc{static_cast<uint32_t>(at_ + 1)}; }
  char peek(size_t at) const { return at < text_.size() ? text_[at] : '\0'; }
  char nextVisible(size_t at) const { return peek(text_.find_first_not_of(" \t\r\n", at)); }
  char previousVisible() const {
    const size_t at = at_ == 0 ? std::string_view::npos : text_.find_last_not_of(" \t\r", at_ - 1);
    return at == std::string_view::npos ? '\n' : text_[at];
  }
  bool isBetweenOps() const { return brackets_.size() == moduleDepth_; }

  // Inside an op and outside an expression, most of the text has no effect. Returns the offset of
  // the next character that may, and moves to the start of its token.
  size_t skipPlainText() {
    const char *begin = text_.data(), *end = begin + text_.size();
    const char* stop = text::findFirst(begin + at_, end, [](text::Chunk chunk) {
      // These find "mod", also at the chunk's end, and "spirv", "floordiv" and "ceildiv".
      const uint32_t words =
          (chunk.anyOf<'o'>() & (chunk.anyOf<'d'>() >> 1 | 0x8000)) | chunk.anyOf<'v'>();
      return words | chunk.anyOf<'\0', '"', '/', '#', '!', '-', '+', '*', '<', '>', '(', ')', '[',
                                 ']', '{', '}'>();
    });
    const char* start = stop;
    const auto isInName = [](char c) {
      return isWordCharacter(c) || c == '%' || c == '^' || c == '@';
    };
    if (stop != end && (isWordStart(*stop) || *stop == '-')) {
      while (start != begin + at_ && isInName(start[-1])) --start;
    }
    at_ = static_cast<size_t>(start - begin);
    return static_cast<size_t>(stop - begin);
  }

  void step() {
    const char c = text_[at_];
    switch (c) {
    case ' ':
      while (peek(at_) == ' ') ++at_;
      return;
    case '"': return quoted();
    case '/': at_ = peek(at_ + 1) == '/' ? lineEnd(text_, at_) : at_ + 1; return;
    case '%':
    case '^': at_ = suffixEnd(text_, at_ + 1); return;
    case '@': at_ = wordEnd(text_, at_ + 1); return;
    case '#':
    case '!': return alias();
    case '<':
      if (peek(at_ + 1) != '=') open(c);
      break;
    case '(':
    case '[':
    case '{': open(c); break;
    case '>':
      if (!brackets_.empty() && brackets_.back().opener == '<') pop();
      break;
    case ')':
    case ']':
    case '}': close(); break;
    case '-':
      if (peek(at_ + 1) == '>') {
        ++at_;
        break;
      }
      [[fallthrough]];
    case '+':
    case '*': countOperator(); break;
    case ',':
    case ':':
    case '=': operators_ = 0; break;
    default:
      if (isWordStart(c)) return word();
    }
    ++at_;
  }

  void requireDepth(size_t extra) {
    const size_t depth = brackets_.size() + extra;
    if (depth + outerOperators_ + operators_ > limits::kNestingDepth) {
      fail(here(), "this nests more than {} deep", limits::kNestingDepth);
    }
    cost_.depth = std::max(cost_.depth, depth + outerOperators_ + operators_);
  }

  // MLIR parses `a + b + c` by recursion too.
  void countOperator() {
    ++operators_;
    requireDepth(0);
  }

  void open(char opener) {
    const bool isResources = text_.substr(at_, 3) == "{-#";
    if (isBetweenOps() && isResources) startItem(Item::None);
    if (isBetweenOps() && opener == '{' && item_ == Item::ModuleHeader) {
      ++moduleDepth_;
      item_ = Item::None;
    } else if (isBetweenOps() && item_ == Item::ModuleAttributes) {
      item_ = Item::ModuleHeader;
    }
    brackets_.push_back({opener, operators_});
    outerOperators_ += std::exchange(operators_, 0);
    requireDepth(0);
  }

  void pop() {
    operators_ = brackets_.back().outerOperators;
    outerOperators_ -= operators_;
    brackets_.pop_back();
  }

  void close() {
    while (!brackets_.empty() && brackets_.back().opener == '<') pop();
    if (brackets_.empty()) return;
    if (isBetweenOps()) {
      startItem(Item::None);
      --moduleDepth_;
    }
    pop();
  }

  void word() {
    const size_t end = wordEnd(text_, at_);
    const std::string_view name = text_.substr(at_, end - at_);
    if (isBetweenOps()) {
      if (name == "module" || name == "builtin.module") {
        startItem(Item::ModuleHeader);
      } else if (name == "attributes" && item_ == Item::ModuleHeader) {
        item_ = Item::ModuleAttributes;
      } else if (name.find('.') != std::string_view::npos && !continuesAlias()) {
        startOp(name);
      }
    }
    if (name == "mod" || name == "floordiv" || name == "ceildiv") countOperator();
    if (isSpirvOp(name) && nextVisible(end) != '=') noteSpirvOp();
    at_ = end;
  }

  void quoted() {
    const size_t end = stringEnd(text_, at_);
    if (nextVisible(end) == '(' && end - at_ >= 2) {
      const std::string_view name = text_.substr(at_ + 1, end - at_ - 2);
      if (isBetweenOps() && !continuesAlias()) startOp(name);
      if (isSpirvOp(name)) noteSpirvOp();
    }
    at_ = end;
  }

  bool continuesAlias() const { return item_ == Item::Alias && previousVisible() != '\n'; }

  void startOp(std::string_view name) {
    hasDeviceCode_ |= name == "gpu.module";
    startItem(name == "gpu.module" || name == "builtin.module" ? Item::Device : Item::Host);
    // A host op's results are part of it.
    if (item_ == Item::Host && previousVisible() == '=') itemStart_ = text_.rfind('\n', at_) + 1;
  }

  void noteSpirvOp() {
    allSpirvOps_.push_back(at_);
    if (item_ != Item::Host) outline_.spirvOps.push_back(at_);
  }

  void alias() {
    const size_t end = suffixEnd(text_, at_ + 1);
    const std::string_view name = text_.substr(at_, end - at_);
    const bool followsHostOp = item_ == Item::Host && previousVisible() != '\n';
    if (brackets_.empty() && nextVisible(end) == '=' && !followsHostOp) {
      startItem(Item::Alias);
      aliasName_ = name;
      itemStart_ = text_.find('=', end) + 1;
      cost_ = {};
    } else if (const auto known = costs_.find(name); known != costs_.end()) {
      requireDepth(known->second.depth);
      cost_.growth += known->second.growth + std::min(known->second.length, kAliasGrowth / 64);
      if (item_ == Item::Alias && cost_.growth > kAliasGrowth) {
        fail(here(), "the aliases in this one stand for more than {} bytes", kAliasGrowth);
      }
    }
    at_ = end;
  }

  void startItem(Item item) {
    endItem();
    item_ = item;
    itemStart_ = at_;
  }

  void endItem() {
    if (item_ == Item::Host) outline_.hostOps.push_back({itemStart_, at_});
    if (item_ == Item::Alias && itemStart_ <= at_) {
      cost_.length = at_ - itemStart_;
      // An alias can only name earlier ones, so expanding always ends.
      if (costs_.emplace(aliasName_, cost_).second) {
        outline_.aliases.emplace(aliasName_, text_.substr(itemStart_, cost_.length));
      }
    }
  }

  std::string_view text_;
  size_t at_ = 0;
  Outline outline_;
  std::vector<size_t> allSpirvOps_;
  bool hasDeviceCode_ = false;

  std::vector<Bracket> brackets_;
  size_t moduleDepth_ = 0;  // How many of the brackets are bodies of `module`s.
  uint32_t operators_ = 0, outerOperators_ = 0;

  Item item_ = Item::None;
  size_t itemStart_ = 0;
  std::string_view aliasName_;
  AliasCost cost_;
  std::unordered_map<std::string_view, AliasCost> costs_;
};

// Expands the aliases that are defined before `limit`.
void appendExpanded(const Outline& outline, std::string_view text, const char* limit,
                    std::string& out, uint32_t depth) {
  for (size_t at = 0, end = 0; at < text.size(); at = end) {
    end = at + 1;
    if (text.substr(at, 2) == "//") {
      end = lineEnd(text, at);
      continue;
    }
    if (text[at] == '"') end = stringEnd(text, at);
    if (text[at] == '#' || text[at] == '!') end = suffixEnd(text, at + 1);
    const std::string_view token = text.substr(at, end - at);
    const auto found = token.size() > 1 ? outline.aliases.find(token) : outline.aliases.end();
    if (found == outline.aliases.end() || (limit && found->second.data() >= limit)) {
      out += token;
    } else if (depth > limits::kNestingDepth || out.size() > 4 * kAliasGrowth) {
      fail({}, "the alias '{}' stands for too much text", token);
    } else {
      // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it is only a position.
      appendExpanded(outline, found->second, found->second.data(), out, depth + 1);
    }
  }
}

}  // namespace

std::string Outline::expandAliases(std::string_view text) const {
  std::string out;
  appendExpanded(*this, text, nullptr, out, 0);
  return out;
}

Outline outline(std::string_view text) { return Scanner(text).run(); }

}  // namespace spirula::from_mlir
