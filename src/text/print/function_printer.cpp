#include "text/print/function_printer.h"

#include "ir/annotations.h"
#include "ir/types.h"
#include "text/dialect_enums.h"
#include "text/names.h"
#include "text/print/literals.h"

namespace spirula::text {
namespace {

// Searching a phi with more operands for each predecessor would take quadratic time.
constexpr size_t kWidestSearchedPhi = 32;

Decoration restrictedTwin(Decoration aliased) {
  return aliased == Decoration::Aliased ? Decoration::Restrict : Decoration::RestrictPointer;
}

bool isVoid(const Module& m, Id type) { return !type || m.opOf(type) == Op::TypeVoid; }

}  // namespace

FunctionPrinter::FunctionPrinter(Declarations& declarations, Output& out)
    : declarations_(declarations),
      m_(declarations.m),
      out_(out),
      locals_(declarations),
      mayUseVoid_(m_.mayImportOtherSets() || m_.mayHave(Op::AliasDomainDeclINTEL)),
      forms_(declarations, locals_, mayUseVoid_) {}

Notes FunctionPrinter::notesOf(Id id, bool isNamedInText) {
  if (!m_[id].annotations) return {};
  Notes notes(m_, id, declarations_.plain);
  if (!notes.empty() && isNamedInText && locals_.spellsName(id)) notes.takeFirstName();
  return notes;
}

void FunctionPrinter::print(const Function& function) {
  function_ = &function;
  locals_.enter(function);
  const Id type = view::Function{m_[function.id]}.type;
  if (m_[type].annotations && !declarations_.plain) declarations_.of(type);

  Notes notes(m_, function.id, declarations_.plain);
  notes.takeFirstName();
  std::vector<Notes> parameterNotes;
  parameterNotes.reserve(function.params.size());
  for (const Id parameter : function.params) parameterNotes.push_back(notesOf(parameter));
  printSignature(notes, parameterNotes);
  if (!function.blocks.empty()) printBody(parameterNotes);
  out_ << '\n';

  const std::string_view symbol = declarations_.text(function.id);
  if (!notes.empty()) declarations_.writeMarkers(out_, notes, fmt::format("target = {}", symbol));
  for (size_t index = 0; function.blocks.empty() && index < parameterNotes.size(); ++index) {
    declarations_.writeMarkers(out_, parameterNotes[index],
                               fmt::format("target = {}, parameter = {}", symbol, index));
  }
}

void FunctionPrinter::printSignature(Notes& notes, std::vector<Notes>& parameterNotes) {
  const Inst& inst = m_[function_->id];
  out_ << "  spirv.func " << declarations_.text(function_->id) << '(';
  Comma comma;
  for (size_t index = 0; index < function_->params.size(); ++index) {
    const Id parameter = function_->params[index];
    locals_.write(out_ << comma(), parameter);
    out_ << ": " << declarations_.text(m_.typeOf(parameter))
         << parameterAttributes(parameter, parameterNotes[index]);
  }
  out_ << ')';
  if (const Declaration& result = declarations_.of(inst.type); result.traits != kVoid) {
    out_ << " -> " << result.text;
  }
  const auto control = static_cast<uint32_t>(view::Function{inst}.control);
  if (!dialectHas(OperandKind::FunctionControl, control)) {
    fail(inst.loc, "the text has no name for this function control");
  }
  out_ << " \"" << dialectSpelling(OperandKind::FunctionControl, control) << '"';
  std::string entries = notes.takeAttributes();
  if (!declarations_.plain && declarations_.isUnnamedEntry(function_->id))
    addEntry(entries, kUnnamedAttr);
  if (!entries.empty()) out_ << " attributes {" << entries << '}';
}

// Upstream's argument has at most one decoration, and must have one if it is a physical pointer.
std::string FunctionPrinter::parameterAttributes(Id parameter, Notes& notes) {
  const auto attribute = [](Decoration decoration, std::string_view more = {}) {
    std::string entries =
        fmt::format("spirv.decoration = #spirv.decoration<{}>", dialectName(decoration));
    addEntry(entries, more);
    return " {" + entries + '}';
  };
  const Id type = m_.typeOf(parameter);
  if (std::optional<Decoration> aliased = aliasingDemand(declarations_, type)) {
    // For an array of such pointers, upstream asks an argument for the other pair.
    if (isArray(m_, pointeeOf(m_, type))) aliased = Decoration::Aliased;
    for (const Decoration decoration : {*aliased, restrictedTwin(*aliased)}) {
      if (notes.takeValue(decoration)) return attribute(decoration);
    }
    return attribute(*aliased, declarations_.plain ? "" : kUndecoratedAttr);
  }
  if (notes.empty()) return {};
  for (const Decoration decoration :
       {Decoration::Aliased, Decoration::Restrict, Decoration::AliasedPointer,
        Decoration::RestrictPointer, Decoration::RelaxedPrecision}) {
    if (notes.takeValue(decoration)) return attribute(decoration);
  }
  return {};
}

void FunctionPrinter::printBody(std::vector<Notes>& parameterNotes) {
  const Regions regions(m_, *function_, locals_);
  regions_ = &regions;
  findTagsAndVoidUses();
  out_ << " {\n";
  const size_t start = out_.size();
  depth_ = 2;
  for (size_t index = 0; index < parameterNotes.size(); ++index) {
    printMarkers(parameterNotes[index], function_->params[index]);
  }
  printBlocks(regions.body());
  out_.insert(start, locals_.prologue.view());
  out_ << "  }";
  regions_ = nullptr;
}

void FunctionPrinter::findTagsAndVoidUses() {
  for (BlockIndex index = 0; index < function_->blocks.size(); ++index) {
    const Block& block = function_->blocks[index];
    if (regions_->hasFlatMerge(index)) {
      m_.forEachId(m_[block.merge], [&](Id label) { isTagged_.insert(label); });
    }
    for (const Id id : mayUseVoid_ ? std::span(block.insts) : std::span<const Id>()) {
      const Inst& inst = m_[id];
      if (!isExtInstOp(inst.op) && inst.op != Op::AliasScopeDeclINTEL &&
          inst.op != Op::AliasScopeListDeclINTEL)
        continue;
      m_.forEachId(inst, [&](Id used) {
        if (locals_.isLocal(used) && isVoid(m_, m_.typeOf(used))) isUsedVoid_.insert(used);
      });
    }
  }
}

std::span<const Id> FunctionPrinter::phisOf(const Block& block) const {
  size_t count = 0;
  while (m_.opOf(block.insts[count]) == Op::Phi) ++count;
  return std::span(block.insts).first(count);
}

// Each block of text goes on through the regions that it opens, and their merge blocks.
void FunctionPrinter::printBlocks(const Construct& construct) {
  for (BlockIndex first = construct.firstBlock; first != kNoBlock; first = regions_->after(first)) {
    if (first != 0) printLabel(function_->blocks[first]);
    for (BlockIndex index = first; index != kNoBlock;) {
      const Block& block = function_->blocks[index];
      const std::span<const Id> phis = phisOf(block);
      printBlockMarkers(index, phis);
      if (index == 0) printInstructions(function_->variables);
      printInstructions(std::span(block.insts).first(block.insts.size() - 1).subspan(phis.size()));
      if (regions_->hasFlatMerge(index)) {
        if (declarations_.plain) {
          failNotPlain(m_[block.merge].loc,
                       "this construct, whose branches do not keep to one region");
        }
        GenericOp op(declarations_, m_[block.merge]);
        printGeneric(op, m_[block.merge]);
      }
      const Construct* opened = regions_->openedBy(index);
      opened != nullptr ? printRegion(index, *opened) : printTerminator(index, first == 0);
      index = opened != nullptr ? opened->merge : kNoBlock;
    }
  }
}

void FunctionPrinter::printLabel(const Block& block) {
  locals_.writeLabel(out_.indent(depth_ - 1), block.label);
  const std::span<const Id> phis = phisOf(block);
  Comma comma;
  for (const Id phi : phis) {
    locals_.write(out_ << (phi == phis[0] ? "(" : "") << comma(), phi);
    out_ << ": " << declarations_.text(m_.typeOf(phi));
  }
  out_ << (phis.empty() ? ":\n" : "):\n");
}

// What a label and its arguments cannot say themselves.
void FunctionPrinter::printBlockMarkers(BlockIndex index, std::span<const Id> phis) {
  const Block& block = function_->blocks[index];
  line_ = {};
  if (isTagged_.contains(block.label)) {
    const std::string tag = tagOf(block.label);
    newLine() << "\"spirv.OpLabel\"() {label = " << tag << "} : () -> ()\n";
  }
  if (m_[block.label].annotations) {
    Notes notes = notesOf(block.label, index != 0);
    printMarkers(notes, {});
  }
  for (const Id phi : phis) {
    if (Notes notes = notesOf(phi); !notes.empty()) printMarkers(notes, phi);
    if (!m_[phi].line || declarations_.plain) continue;
    GenericOp op(declarations_, m_[m_[phi].line]);
    op.addValue(phi);
    printGeneric(op, m_[m_[phi].line]);
  }
}

void FunctionPrinter::printRegion(BlockIndex index, const Construct& construct) {
  const Block& merge = function_->blocks[construct.merge];
  const std::span<const Id> phis = phisOf(merge);
  std::vector<Id> results(phis.begin(), phis.end());
  results.insert(results.end(), construct.yields.begin(), construct.yields.end());

  // The results' names come first in the text, but hold only after the region.
  std::vector<Locals::Name> outerNames;
  Comma comma;
  newLine();
  for (const Id result : results) {
    outerNames.push_back(locals_.newName(result));
    locals_.write(out_ << comma(), outerNames.back());
  }
  for (const Id phi : phis) locals_.setName(phi, locals_.newName({}));
  out_ << (results.empty() ? "" : " = ")
       << (construct.isLoop() ? "spirv.mlir.loop" : "spirv.mlir.selection");
  const uint32_t control = view::MergeControl{m_[function_->blocks[construct.header].merge]}.mask;
  const OperandKind kind =
      construct.isLoop() ? OperandKind::LoopControl : OperandKind::SelectionControl;
  if (control != 0) out_ << " control(" << dialectName(kind, control) << ')';
  comma = {};
  out_ << (results.empty() ? "" : " -> ");
  for (const Id result : results) out_ << comma() << typeText(result);
  out_ << " {\n";

  ++depth_;
  printTerminator(index, true);
  printBlocks(construct);
  printLabel(merge);
  newLine() << "spirv.mlir.merge" << (results.empty() ? "" : " ");
  printValuesAndTypes(results);
  --depth_;
  (out_ << '\n').indent(depth_) << "}\n";
  for (size_t at = 0; at < results.size(); ++at) locals_.setName(results[at], outerNames[at]);
}

std::string_view FunctionPrinter::typeText(Id value) {
  const Id type = m_.typeOf(value);
  return type ? declarations_.text(type) : "none";
}

void FunctionPrinter::printValuesAndTypes(std::span<const Id> values) {
  Comma comma;
  for (const Id value : values) locals_.write(out_ << comma(), value);
  comma = {};
  out_ << (values.empty() ? "" : " : ");
  for (const Id value : values) out_ << comma() << typeText(value);
}

void FunctionPrinter::printTerminator(BlockIndex index, bool isFirstInRegion) {
  const Id id = function_->blocks[index].terminator();
  const Inst& inst = m_[id];
  if (inst.op != Op::Branch && inst.op != Op::BranchConditional && inst.op != Op::Switch) {
    // Upstream takes a region's first block to be reachable.
    if (inst.op != Op::Unreachable || !isFirstInRegion) return printInstruction(id);
    if (!declarations_.plain) return printInstruction(id, false);
    newLine() << "spirv.Branch ^unreachable$0\n  ^unreachable$0:\n";
    return printInstruction(id);
  }
  printLine(inst);
  if (inst.op == Op::Switch) return printSwitch(index, inst);
  if (inst.op == Op::Branch) {
    newLine() << "spirv.Branch ";
    printSuccessor(index, view::Branch{inst}.target);
  } else {
    const view::BranchConditional branch{inst};
    declarations_.of(m_.typeOf(branch.condition));
    locals_.write(newLine() << "spirv.BranchConditional ", branch.condition);
    if (branch.weights.size() == 2) {
      out_ << " [" << branch.weights.front().word << ", " << branch.weights.back().word << ']';
    }
    for (const Id target : {branch.ifTrue, branch.ifFalse}) {
      out_ << ", ";
      printSuccessor(index, target);
    }
  }
  out_ << '\n';
}

void FunctionPrinter::printSwitch(BlockIndex from, const Inst& inst) {
  const view::Switch cases{inst};
  const Id selector = cases.selector;
  const Id type = m_.typeOf(selector);
  const bool isNative = declarations_.of(type).traits != kStandIns;
  if (isNative) {
    locals_.write(newLine() << "spirv.Switch ", selector);
  } else {
    const Locals::Name widened = locals_.newName({});
    locals_.write(newLine(), widened);
    locals_.write(out_ << " = \"" << kViewOp << "\"(", selector);
    out_ << ") : (" << declarations_.text(type) << ") -> i64\n";
    locals_.write(newLine() << "spirv.Switch ", widened);
  }
  out_ << " : " << (isNative ? declarations_.text(type) : "i64") << ", [\n";
  out_.indent(depth_ + 1) << "default: ";
  printSuccessor(from, cases.otherwise);
  for (size_t index = 0; index < cases.caseCount; ++index) {
    const uint64_t bits = cases.value(index) & lowBits(bitWidth(m_, type));
    (out_ << ",\n").indent(depth_ + 1)
        << (isNative ? scalarLiteral(m_, type, bits) : std::to_string(bits)) << ": ";
    printSuccessor(from, cases.target(index));
  }
  (out_ << '\n').indent(depth_) << "]\n";
}

void FunctionPrinter::printSuccessor(BlockIndex from, Id label) {
  locals_.writeLabel(out_, label);
  arguments_.clear();
  for (const Id phi : phisOf(function_->blocks[locals_.blockOf(label)])) {
    arguments_.push_back(incomingValue(phi, function_->blocks[from].label));
  }
  if (arguments_.empty()) return;
  out_ << '(';
  printValuesAndTypes(arguments_);
  out_ << ')';
}

Id FunctionPrinter::incomingValue(Id phi, Id predecessor) {
  const Inst& inst = m_[phi];
  const view::Phi pairs{inst};
  Id value;
  if (inst.size <= kWidestSearchedPhi) {
    for (size_t at = 0; at < pairs.count; ++at) {
      if (pairs.predecessor(at) == predecessor) value = pairs.value(at);
    }
  } else {
    IdHashMap<Id>& values = wideIncoming_[phi];
    for (size_t at = values.empty() ? 0 : pairs.count; at < pairs.count; ++at) {
      values[pairs.predecessor(at)] = pairs.value(at);
    }
    value = values.get(predecessor);
  }
  if (!value) fail(inst.loc, "this phi has no value for one of its block's predecessors");
  return value;
}

void FunctionPrinter::printLine(const Inst& inst) {
  if (inst.line == line_ || declarations_.plain) return;
  line_ = inst.line;
  if (!line_) {
    newLine() << "\"spirv.OpNoLine\"() : () -> ()\n";
    return;
  }
  GenericOp op(declarations_, m_[line_]);
  printGeneric(op, m_[line_]);
}

void FunctionPrinter::printInstructions(std::span<const Id> insts) {
  while (!insts.empty()) {
    const size_t done = forms_.writeCached(out_, insts, depth_, line_);
    if (done == insts.size()) return;
    printInstruction(insts[done]);
    insts = insts.subspan(done + 1);
  }
}

void FunctionPrinter::printInstruction(Id id, bool mayUseForm) {
  const Inst& inst = m_[id];
  if (inst.op == Op::Phi) fail(inst.loc, "a phi must come first in its block");
  if (declarations_.plain && (inst.op == Op::Nop || view::isNonSemantic(m_, inst))) return;
  if (inst.line != line_) printLine(inst);
  Notes notes = notesOf(id);
  if (!mayUseForm || !printForm(id, notes)) {
    GenericOp op(declarations_, inst);
    const bool hasResult = !isVoid(m_, inst.type) || inst.annotations || isUsedVoid_.contains(id);
    if (inst.type) declarations_.of(inst.type);
    printGeneric(op, inst, hasResult ? id : Id{}, &notes);
  }
  if (!notes.empty()) printMarkers(notes, id);
}

bool FunctionPrinter::printForm(Id id, Notes& notes) {
  const Inst& inst = m_[id];
  const bool hasResult = !isVoid(m_, inst.type);
  // These ops give no value of their own to carry a name or a decoration.
  const bool isShared = !hasResult || inst.op == Op::Undef;
  if (isShared && !declarations_.plain && (inst.annotations || isUsedVoid_.contains(id)))
    return false;
  if (!forms_.match(inst)) return false;
  if (inst.op == Op::Variable && aliasingDemand(declarations_, inst.type) &&
      !notes.has(Decoration::AliasedPointer) && !notes.has(Decoration::RestrictPointer)) {
    return false;
  }
  std::string entries;
  if (!notes.empty() && !isShared) {
    entries = notes.takeAttributes(
        [&](Decoration decoration) { return forms_.takesAttribute(decoration); });
  }
  newLine();
  if (hasResult) locals_.write(out_, id);
  forms_.write(out_, inst, entries);
  return true;
}

// Nothing for one of the op's values. Debug information reads better with its constants in place.
std::string FunctionPrinter::spellOperand(const Inst& user, Id id) {
  const Inst& operand = m_[id];
  if (operand.op == Op::Label) {
    if (user.op == Op::SelectionMerge || user.op == Op::LoopMerge) return tagOf(id);
    fail(user.loc, "the text cannot give Op{} a block as an operand", spec::nameOf(user.op));
  }
  const bool isValue = !isVoid(m_, operand.type) && operand.op != Op::Function;
  if (locals_.isLocal(id) ||
      (isValue && !view::isNonSemantic(m_, user) && !isAnnotationOp(user.op)))
    return {};
  return std::string(declarations_.attribute(id));
}

std::string FunctionPrinter::tagOf(Id label) {
  Output name;
  locals_.writeLabel(name, label);
  return quoted(name.view().substr(1));
}

void FunctionPrinter::printGeneric(GenericOp& op, const Inst& inst, Id result, Notes* notes) {
  op.addOperands([&](Id id) { return spellOperand(inst, id); });
  if (notes != nullptr) op.addDecorations(*notes);
  newLine();
  if (result) {
    locals_.write(out_, result);
    out_ << " = ";
  }
  out_ << op.name() << '(';
  Comma comma;
  for (const Id value : op.values()) locals_.write(out_ << comma(), value);
  out_ << ')' << op.dictionary() << " : (";
  comma = {};
  for (const Id value : op.values()) out_ << comma() << typeText(value);
  out_ << ") -> " << (result ? typeText(result) : "()") << '\n';
}

// Without a value, they are for the block.
void FunctionPrinter::printMarkers(Notes& notes, Id value) {
  if (declarations_.plain) return notes.requireNoneLeft();
  for (const Inst* note : notes.left()) {
    GenericOp op(declarations_, *note);
    if (value) op.addValue(value);
    printGeneric(op, *note);
  }
}

}  // namespace spirula::text
