// Functions: their signatures, regions, blocks and instructions. Make one for a module.
#pragma once

#include "text/print/form_printer.h"
#include "text/print/generic_op.h"
#include "text/print/regions.h"

namespace spirula::text {

class FunctionPrinter {
 public:
  FunctionPrinter(Declarations& declarations, Output& out);

  void print(const Function& function);

 private:
  void printSignature(Notes& notes, std::vector<Notes>& parameterNotes);
  std::string parameterAttributes(Id parameter, Notes& notes);
  void printBody(std::vector<Notes>& parameterNotes);
  void findTagsAndVoidUses();

  void printBlocks(const Construct& construct);
  void printLabel(const Block& block);
  void printBlockMarkers(BlockIndex index, std::span<const Id> phis);
  void printTerminator(BlockIndex index, bool isFirstInRegion);
  void printRegion(BlockIndex index, const Construct& construct);
  void printSuccessor(BlockIndex from, Id label);
  void printSwitch(BlockIndex from, const Inst& inst);
  void printValuesAndTypes(std::span<const Id> values);
  Id incomingValue(Id phi, Id predecessor);
  std::span<const Id> phisOf(const Block& block) const;

  void printInstructions(std::span<const Id> insts);
  void printInstruction(Id id, bool mayUseForm = true);
  bool printForm(Id id, Notes& notes);
  void printGeneric(GenericOp& op, const Inst& inst, Id result = {}, Notes* notes = nullptr);
  std::string_view typeText(Id value);
  std::string spellOperand(const Inst& user, Id id);
  std::string tagOf(Id label);
  void printMarkers(Notes& notes, Id value);
  void printLine(const Inst& inst);
  Notes notesOf(Id id, bool isNamedInText = true);
  Output& newLine() { return out_.indent(depth_); }

  Declarations& declarations_;
  const Module& m_;
  Output& out_;
  Locals locals_;
  bool mayUseVoid_;
  FormPrinter forms_;
  const Function* function_ = nullptr;
  const Regions* regions_ = nullptr;
  size_t depth_ = 0;
  Id line_;           // The OpLine that holds at this point of the text.
  IdSet isTagged_;    // Labels that a flat merge instruction names.
  IdSet isUsedVoid_;  // Results of no type that are operands all the same.
  std::vector<Id> arguments_;
  IdHashMap<IdHashMap<Id>> wideIncoming_;  // For a phi with many pairs, its value by predecessor.
};

}  // namespace spirula::text
