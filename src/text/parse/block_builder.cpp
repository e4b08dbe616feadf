#include "text/parse/block_builder.h"

#include "analysis/cfg.h"
#include "ir/types.h"
#include "ir/views.h"

namespace spirula::text {

void BlockBuilder::begin(Function& function) {
  function_ = &function;
  labels_.clear();
  edges_.clear();
  arguments_.clear();
  mayBeOutOfOrder_ = false;
  prologueSize_ = 0;
  openBlock(m_.create(Op::Label, {}, {}, c_.lex.loc()));
}

void BlockBuilder::openBlock(Id label) {
  function_->blocks.push_back({label});
  isTerminated_ = false;
  line = {};
}

void BlockBuilder::closeBlock() {
  block().insts.assign(open_.begin(), open_.end());
  open_.clear();
}

BlockBuilder::Region BlockBuilder::enterRegion() {
  return {std::exchange(region_, ++regionCount_), shadowed_.size()};
}

void BlockBuilder::leaveRegion(Region region) {
  for (const auto& [index, outer] : std::span(shadowed_).subspan(region.firstShadow)) {
    const Label& label = labels_[bindings_.at(index).label];
    if (label.block == kNone) {
      fail(label.firstUse, "{} is not a block of this region, and a branch cannot leave a region",
           label.name);
    }
    bindings_.at(index) = outer;
  }
  shadowed_.resize(region.firstShadow);
  region_ = region.outer;
}

uint32_t BlockBuilder::findLabel(std::string_view name, Loc loc) {
  const uint32_t index = bindings_.indexOf(name);
  Binding& binding = bindings_.at(index);
  if (binding.region != region_) {
    shadowed_.emplace_back(index, binding);
    binding = {region_, static_cast<uint32_t>(labels_.size())};
    labels_.push_back({m_.create(Op::Label, {}, {}, loc), loc, name});
  }
  return binding.label;
}

void BlockBuilder::startBlock(uint32_t index, Loc loc) {
  Label& label = labels_[index];
  if (label.block != kNone) fail(loc, "{} is defined twice", label.name);
  closeBlock();
  openBlock(label.id);
  m_[label.id].loc = loc;
  label.block = static_cast<uint32_t>(blockIndex());
  openLabel_ = index;
  if (const auto name = nameFromLocal(label.name.substr(1))) setName(m_, label.id, *name);
}

void BlockBuilder::nameEntry(std::string_view name, Loc loc) {
  Label& label = labels_[findLabel(name, loc)];
  label.block = static_cast<uint32_t>(blockIndex());
  label.isEntry = true;
}

Id BlockBuilder::addArgument(Id type, Loc loc) {
  ++labels_[openLabel_].argumentCount;
  open_.push_back(m_.create(Op::Phi, type, {}, loc));
  return open_.back();
}

Id BlockBuilder::addEdge(const Successor& successor, size_t position) {
  Label& label = labels_[findLabel(successor.name, successor.loc)];
  if (label.isEntry) fail(successor.loc, "a region's first block cannot be branched to");
  const auto edge = static_cast<uint32_t>(edges_.size());
  edges_.push_back({static_cast<uint32_t>(blockIndex()), static_cast<uint32_t>(position),
                    static_cast<uint32_t>(arguments_.size()),
                    static_cast<uint32_t>(successor.useCount), successor.loc});
  for (Use& use : std::span(c_.uses).subspan(successor.firstUse, successor.useCount)) {
    arguments_.push_back({c_.values.resolve(use), use.type});
  }
  // If every block has a predecessor before it, then its dominators are before it too.
  mayBeOutOfOrder_ |= label.firstEdge == kNone && label.block != kNone;
  (label.firstEdge == kNone ? label.firstEdge : edges_[label.lastEdge].next) = edge;
  label.lastEdge = edge;
  return label.id;
}

void BlockBuilder::split(Loc loc) {
  const Id label = m_.create(Op::Label, {}, {}, loc);
  append(m_.create(Op::Branch, {}, {label}, loc));
  closeBlock();
  openBlock(label);
}

uint32_t BlockBuilder::tagIndex(std::string_view name, Loc loc) {
  const uint32_t index = tags_.indexOf(name);
  if (!tags_.at(index).placeholder) {
    tags_.at(index) = {m_.reserve(), loc};
    usedTags_.push_back(index);
  }
  return index;
}

Id BlockBuilder::findTag(std::string_view name, Loc loc) {
  return tags_.at(tagIndex(name, loc)).placeholder;
}

void BlockBuilder::tagBlock(std::string_view name, Loc loc) {
  Tag& tag = tags_.at(tagIndex(name, loc));
  if (std::exchange(tag.isDefined, true)) fail(loc, "two blocks have the label \"{}\"", name);
  c_.values.replace(tag.placeholder, block().label);
}

void BlockBuilder::appendVariable(Id variable) {
  const Inst& inst = m_[variable];
  const bool isInEntry = blockIndex() == 0;
  const Id value = inst.op == Op::Variable ? initializerOf(m_, variable) : Id{};
  const Op initializer = value ? m_.opOf(value) : Op::Constant;
  const bool isStatic = isConstantOp(initializer) || initializer == Op::Nop ||
                        isVariableOp(initializer) || initializer == Op::Undef;
  // An initializer counts each time that control passes the op, and SPIR-V's only once.
  if (value && (!isInEntry || !isStatic)) {
    append(m_.create(Op::Store, {}, {variable, value}, inst.loc));
    m_.define(variable, Op::Variable, inst.type, {view::Variable{inst}.storage});
  }
  m_[variable].line = line;
  // Debug instructions may stand between the variables, and keep their place.
  while (isInEntry && prologueSize_ < open_.size()) {
    const Inst& earlier = m_[open_[prologueSize_]];
    const bool isDebug = earlier.op == Op::ExtInst && m_.opOf(earlier.type) == Op::TypeVoid;
    if (!isDebug && !isVariableOp(earlier.op)) break;
    ++prologueSize_;
  }
  const bool staysInPlace = isInEntry && !open_.empty() && prologueSize_ == open_.size();
  (staysInPlace ? open_ : function_->variables).push_back(variable);
}

void BlockBuilder::checkEdge(const Label& label, const Edge& edge) {
  if (edge.argumentCount != label.argumentCount) {
    fail(edge.loc, "{} has {} arguments, but this branch gives it {}", label.name,
         label.argumentCount, edge.argumentCount);
  }
  for (uint32_t index = 0; index < edge.argumentCount; ++index) {
    const Id wanted = m_.typeOf(block(label.block).insts[index]);
    const Id given = arguments_[edge.firstArgument + index].type;
    if (given != wanted) {
      fail(edge.loc, "argument {} of {} has type {}, but this branch gives it {}", index,
           label.name, describeType(m_, wanted), describeType(m_, given));
    }
  }
}

// A phi has one value for each predecessor, so a second edge with other values needs a block.
Id BlockBuilder::forwardEdge(const Label& label, const Edge& edge) {
  const Id forwarder = m_.create(Op::Label, {}, {}, edge.loc);
  m_[block(edge.from).terminator()].set(edge.position, forwarder);
  function_->blocks.push_back({forwarder, {m_.create(Op::Branch, {}, {label.id}, edge.loc)}});
  return forwarder;
}

void BlockBuilder::definePhis(const Label& label) {
  incoming_.clear();
  const Edge* first = nullptr;  // Of the edges from the same block, which are adjacent.
  for (uint32_t index = label.firstEdge; index != kNone; index = edges_[index].next) {
    const Edge& edge = edges_[index];
    checkEdge(label, edge);
    if (first == nullptr || first->from != edge.from) {
      first = &edge;
      incoming_.emplace_back(block(edge.from).label, edge.firstArgument);
      continue;
    }
    const auto own = arguments_.begin() + edge.firstArgument;
    if (!std::equal(own, own + edge.argumentCount, arguments_.begin() + first->firstArgument,
                    [](const Argument& a, const Argument& b) { return a.value == b.value; })) {
      incoming_.emplace_back(forwardEdge(label, edge), edge.firstArgument);
    }
  }
  for (uint32_t index = 0; index < label.argumentCount; ++index) {
    c_.words.clear();
    for (const auto& [predecessor, firstArgument] : incoming_) {
      c_.words.insert(c_.words.end(), {arguments_[firstArgument + index].value, predecessor});
    }
    const Id phi = block(label.block).insts[index];
    m_.define(phi, Op::Phi, m_.typeOf(phi), c_.words);
  }
}

// Unlike `sortBlocks`, this keeps the blocks that cannot be reached.
void BlockBuilder::putDominatorsFirst() {
  const Cfg cfg(m_, *function_, Cfg::Edges::Structural);
  std::vector<Block> sorted;
  for (const BlockIndex index : cfg.reversePostorder()) sorted.push_back(std::move(block(index)));
  for (BlockIndex index = 0; index < cfg.size(); ++index) {
    if (!cfg.isReachable(index)) sorted.push_back(std::move(block(index)));
  }
  function_->blocks = std::move(sorted);
}

void BlockBuilder::finish() {
  closeBlock();
  for (const Label& label : labels_) definePhis(label);
  for (const uint32_t index : usedTags_) {
    if (!tags_.at(index).isDefined) {
      fail(tags_.at(index).firstUse, "no \"spirv.OpLabel\" of this function has the label \"{}\"",
           tags_.nameAt(index));
    }
    tags_.at(index) = {};
  }
  usedTags_.clear();
  c_.values.finishFunction(*function_);
  if (mayBeOutOfOrder_) putDominatorsFirst();
}

}  // namespace spirula::text
