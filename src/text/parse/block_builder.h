// Lays a function's text blocks, in whatever regions, out as one list of blocks, and turns block
// arguments into phis.
#pragma once

#include "text/parse/context.h"

namespace spirula::text {

class BlockBuilder {
 public:
  explicit BlockBuilder(Context& c) : c_(c), m_(c.m) {}

  // Opens the entry block.
  void begin(Function& function);
  void finish();

  // Labels belong to one region each.
  struct Region {
    uint32_t outer;
    size_t firstShadow;
  };
  Region enterRegion();
  void leaveRegion(Region region);

  // A label's number, by which the other methods know it.
  uint32_t findLabel(std::string_view name, Loc loc);
  Id labelId(uint32_t label) const { return labels_[label].id; }
  void startBlock(uint32_t label, Loc loc);
  // The text's name for the block that is already open.
  void nameEntry(std::string_view name, Loc loc);
  Id addArgument(Id type, Loc loc);
  // Notes that operand `position` of the terminator that comes next leads to the successor.
  Id addEdge(const Successor& successor, size_t position);
  // Goes on in a new block, to which the open one branches.
  void split(Loc loc);

  // "spirv.OpLabel" gives a block a tag, by which a merge instruction names it from any region.
  Id findTag(std::string_view name, Loc loc);
  void tagBlock(std::string_view name, Loc loc);

  [[gnu::always_inline]] void append(Id id) {
    Inst& inst = m_[id];
    inst.line = line;
    isTerminated_ = isTerminator(inst.op);
    open_.push_back(id);
  }
  // For the end of a graph, which the grammar does not count as a terminator.
  void terminateWith(Id inst) {
    append(inst);
    isTerminated_ = true;
  }
  // Variables move to the entry block, wherever the text has them.
  void appendVariable(Id variable);

  bool isTerminated() const { return isTerminated_; }
  Id lastInst() const { return open_.empty() ? Id{} : open_.back(); }
  size_t blockIndex() const { return function_->blocks.size() - 1; }
  Block& block(size_t index) { return function_->blocks[index]; }
  Block& block() { return function_->blocks.back(); }

  Id line;  // For what is appended, up to the end of the block.

 private:
  static constexpr uint32_t kNone = ~0U;

  struct Label {
    Id id;
    Loc firstUse;
    std::string_view name;
    uint32_t block = kNone;
    uint32_t argumentCount = 0;
    uint32_t firstEdge = kNone;
    uint32_t lastEdge = kNone;
    bool isEntry = false;
  };
  struct Edge {
    uint32_t from;      // A block.
    uint32_t position;  // Of the label among the terminator's operands.
    uint32_t firstArgument;
    uint32_t argumentCount;
    Loc loc;
    uint32_t next = kNone;  // To the same label.
  };
  struct Binding {
    uint32_t region = 0;
    uint32_t label = 0;
  };
  struct Tag {
    Id placeholder;
    Loc firstUse;
    bool isDefined = false;
  };
  struct Argument {
    Id value;
    Id type;
  };

  void openBlock(Id label);
  void closeBlock();
  uint32_t tagIndex(std::string_view name, Loc loc);
  void checkEdge(const Label& label, const Edge& edge);
  void definePhis(const Label& label);
  Id forwardEdge(const Label& label, const Edge& edge);
  void putDominatorsFirst();

  Context& c_;
  Module& m_;
  Function* function_ = nullptr;
  std::vector<Id> open_;  // The last block's instructions, which it gets when it is complete.
  bool isTerminated_ = false;
  bool mayBeOutOfOrder_ = false;
  size_t prologueSize_ = 0;  // How many of the entry's instructions may precede a variable.

  NameTable<Binding> bindings_;
  std::vector<std::pair<uint32_t, Binding>> shadowed_;
  uint32_t region_ = 0;
  uint32_t regionCount_ = 0;
  std::vector<Label> labels_;
  uint32_t openLabel_ = 0;
  std::vector<Edge> edges_;
  std::vector<Argument> arguments_;
  std::vector<std::pair<Id, uint32_t>> incoming_;  // A predecessor and its first argument.
  NameTable<Tag> tags_;
  std::vector<uint32_t> usedTags_;
};

}  // namespace spirula::text
