// The IR: a SPIR-V module as a table of instructions, and lists that place them.
// docs/architecture.md says what else it allows before legalisation.
//
// Operands are the words of the binary form after the result type and id, except that:
//  - an annotation (OpName, OpDecorate and their kin) hangs on its target and omits that operand;
//  - each case of an OpSwitch is three words, (low, high, label), with the value zero-extended
//    from the words that the binary form has;
//  - OpLine is a field of the instructions that it covers.
#pragma once

#include <array>
#include <bit>
#include <cassert>
#include <deque>
#include <memory>
#include <new>
#include <string>
#include <vector>

#include "ir/id.h"
#include "spec/spec.h"
#include "support/arena.h"
#include "support/diagnostics.h"
#include "support/function_ref.h"

namespace spirula {

// Neither the record nor its operands ever move, so references outlive any additions.
struct Inst {
  Operand* data = nullptr;
  uint32_t size = 0;
  Op op = Op::Nop;      // Change it, or the number of operands, with `Module::define`.
  uint16_t idBits = 0;  // Which operands are ids; `forEachId` reads it.
  Id type;
  Id annotations;  // The newest one; in an annotation, the next older one. Lists may be shared.
  Id line;         // An interned OpLine, if the output should have one here.
  Loc loc;

  std::span<Operand> operands(size_t from = 0) { return {data + from, size - from}; }
  std::span<const Operand> operands(size_t from = 0) const { return {data + from, size - from}; }
  uint32_t word(size_t index) const {
    assert(index < size);
    return data[index].word;
  }
  Id id(size_t index) const { return Id{word(index)}; }
  template <typename Enum>
  Enum as(size_t index) const {
    return static_cast<Enum>(word(index));
  }
  std::string_view string(size_t index) const { return readString(operands(index)); }
  void set(size_t index, Operand value) {
    assert(index < size);
    data[index] = value;
  }
};

struct Block {
  Id label;
  std::vector<Id> insts{};  // Phis first, the terminator last.
  Id merge{};               // The OpSelectionMerge or OpLoopMerge that makes this a header.
  Id loopHint{};            // In a loop header without a merge yet: a LoopHint.

  Id terminator() const { return insts.back(); }
};

struct Function {
  Id id;  // The OpFunction.
  std::vector<Id> params{};
  // The variables that open the entry block. A binary may have more, after debug instructions.
  std::vector<Id> variables{};
  // The entry first, and each block after its dominators. Empty in a declaration.
  std::vector<Block> blocks{};
  // If it comes from an optimising compiler: how many instructions it had then. A pass that gives
  // cause to fold it again, other than by making it longer, sets this to zero.
  uint32_t optimizedSize = 0;
};

class Module {
 public:
  Module();
  Module(Module&&) noexcept;
  Module& operator=(Module&&) noexcept;
  ~Module();

  Version version = spirvVersion(0);
  uint32_t generator = 0;
  AddressingModel addressingModel = AddressingModel::Logical;
  MemoryModel memoryModel = MemoryModel::GLSL450;
  std::vector<Capability> capabilities;
  std::vector<std::string> extensions;
  std::vector<Id> entryPoints;
  std::vector<Id> executionModes;
  // Module-level instructions that are written even if nothing uses them: variables, OpSource and
  // the like. Types, constants, strings and imports need no place here, nor any order: whatever is
  // used gets written, before its first use (`orderGlobals`).
  std::vector<Id> globals;
  std::deque<Function> functions;  // Adding one moves no other.
  std::vector<Id> trailer;         // After the functions: non-semantic instructions and graphs.

  Inst& operator[](Id id) {
    assert(id.raw < bound_);
    return chunks_[id.raw >> kChunkBits][id.raw & (kChunkSize - 1)];
  }
  const Inst& operator[](Id id) const { return const_cast<Module&>(*this)[id]; }
  Op opOf(Id id) const {
    assert(ops_[id.raw] == (*this)[id].op);
    return ops_[id.raw];
  }
  Id typeOf(Id id) const { return (*this)[id].type; }
  uint32_t bound() const { return bound_; }

  // A new instruction, in no list yet.
  Id create(Op op, Id type, Operands operands, Loc loc = {});
  // An id to use now and `define` later. Until then it is an OpNop.
  Id reserve(Id type = {});
  // Makes `id` another instruction, in place. Its annotations, line and location stay.
  void define(Id id, Op op, Id type, Operands operands);
  // A faster `create` for an instruction with the opcode of `model`, and ids in the same places.
  // Its operands are left to be set. Needs: the model is no type, constant or import.
  Id createLike(const Inst& model, Id type, Loc loc) {
    if (bound_ % kChunkSize == 0) [[unlikely]]
      addChunk();
    Operand* const data = operands_.allocate(model.size);
    hasUnseenCalls_ |= model.op == Op::ExtInst;
    new (chunks_.back() + bound_ % kChunkSize) Inst{.data = data,
                                                    .size = model.size,
                                                    .op = model.op,
                                                    .idBits = model.idBits,
                                                    .type = type,
                                                    .loc = loc};
    ops_[bound_] = model.op;
    return Id{bound_++};
  }
  // A copy with its own operands and the same annotations.
  Id clone(Id id);

  // The one instruction of this form: for types, constants, OpUndef, OpString, OpLine and imports.
  // The decorations in the list `annotations` are part of the form; names are not.
  // Never change or decorate the result. A nominal struct or a specialization constant is made
  // with `create` instead.
  Id intern(Op op, Id type, Operands operands, Id annotations = {});
  // Offers an instruction made by `create` to `intern`, which returns it from now on unless it
  // already has one of that form. Returns the one that `intern` would.
  Id adopt(Id id);
  // Whether `intern` would return it.
  bool isInterned(Id id) const;

  // These tell a pass that it has nothing to do. They cover all that was ever made, used or not.
  const std::vector<Id>& types() const { return types_; }
  bool mayHave(Op op) const { return tables_->opsMade[spec::rowIndexOf(op)]; }
  bool mayHave(ClOp op) const {
    return hasUnseenCalls_ || tables_->callsMade[static_cast<uint8_t>(op)];
  }
  const std::vector<Op>& opsMade() const { return opsMade_; }

  // The imports that `intern` knows for the two sets of math functions, if any. They spare most
  // extended instructions a look at the name of their set.
  Id glslImport() const { return glslImport_; }
  Id openClImport() const { return openClImport_; }
  bool isMathImport(Id id) const { return id && (id == glslImport_ || id == openClImport_); }
  bool mayImportOtherSets() const { return mayImportOtherSets_; }

  // Calls `visit(size_t)` with the index of each operand that is an id. The result type is not one.
  template <typename Visit>
  [[gnu::always_inline]] void forEachIdPosition(const Inst& inst, Visit visit) const {
    if (inst.idBits & kIrregular) [[unlikely]] {
      // Handing `visit` to a function instead would keep all that it captures out of registers.
      for (const uint32_t index : irregularIdPositions(inst)) visit(index);
      return;
    }
    for (unsigned bits = inst.idBits; bits != 0; bits &= bits - 1) visit(std::countr_zero(bits));
  }
  // The same with `visit(Operand&)`.
  template <typename Visit>
  [[gnu::always_inline]] void forEachIdOperand(Inst& inst, Visit visit) {
    forEachIdPosition(
        inst, [&](size_t index) __attribute__((always_inline)) { visit(inst.data[index]); });
  }
  // The same with `visit(Id)`.
  template <typename Visit>
  [[gnu::always_inline]] void forEachId(const Inst& inst, Visit visit) const {
    forEachIdPosition(
        inst, [&](size_t index) __attribute__((always_inline)) { visit(inst.data[index].id()); });
  }

  // Most instructions have no id past their fourth operand. Work on exactly four, with none in
  // place of what is no id, spares a loop whose length no processor can guess.
  static constexpr size_t kFewIds = Arena<Operand>::kReadable;
  static bool hasFewIds(const Inst& inst) { return inst.idBits >> kFewIds == 0; }
  // Needs: the instruction is one of a module's, and `hasFewIds`.
  [[gnu::always_inline]] static Id idOrNone(const Inst& inst, size_t index) {
    return Id{inst.data[index].word & kIdMasks[inst.idBits][index]};
  }
  // As `forEachId`, but it may visit none too.
  template <typename Visit>
  [[gnu::always_inline]] void forEachIdOrNone(const Inst& inst, Visit visit) const {
    if (!hasFewIds(inst)) [[unlikely]]
      return forEachId(inst, visit);
    const Id ids[] = {idOrNone(inst, 0), idOrNone(inst, 1), idOrNone(inst, 2), idOrNone(inst, 3)};
    visit(ids[0]), visit(ids[1]), visit(ids[2]), visit(ids[3]);
  }
  // The bitwise or of `bitsOf(Id)` over the id operands. Needs: it is zero for none.
  template <typename BitsOf>
  [[gnu::always_inline]] uint32_t unionOverIds(const Inst& inst, BitsOf bitsOf) const {
    uint32_t bits = 0;
    forEachIdOrNone(inst, [&](Id id) __attribute__((always_inline)) { bits |= bitsOf(id); });
    return bits;
  }

 private:
  static constexpr auto kIdMasks = [] {
    std::array<std::array<uint32_t, kFewIds>, 1U << kFewIds> masks{};
    for (size_t bits = 0; bits < masks.size(); ++bits) {
      for (size_t index = 0; index < kFewIds; ++index)
        masks[bits][index] = 0U - (bits >> index & 1);
    }
    return masks;
  }();
  static constexpr uint32_t kChunkBits = 10, kChunkSize = 1U << kChunkBits;
  // Bit i of `idBits` stands for operand i, and the top bit for all from this one on. The top bit
  // alone means that only the grammar can tell.
  static constexpr uint32_t kMaskedOperands = 15;
  static constexpr uint16_t kIrregular = 1U << kMaskedOperands;

  // A form of at most two operands that was asked for lately.
  struct Recent {
    uint32_t head = 0;  // The number of operands, and the opcode.
    Id type;
    Operand first, last;
    Id id{};
  };
  static constexpr uint32_t kRecentBits = 8;

  // On the heap, since modules are moved through many frames of the stack.
  struct Tables {
    std::array<Recent, 1U << kRecentBits> recent;  // A cache before the table of `intern`.
    std::array<bool, spec::kMaxRows> opsMade{};
    std::array<bool, 256> callsMade{};  // By the low bits of an extended instruction's number.
    // By the low bits of an opcode that was made, declares nothing, and has its ids in fixed
    // places.
    struct Plain {
      Op op = Op::Nop;
      uint16_t idBits = 0;
    };
    std::array<Plain, 256> plain;
  };
  struct Storage;

  void addChunk();
  Id createByGrammar(Op op, Id type, Operands operands, Loc loc);
  void noteOp(const spec::OpSpec& row);
  void fill(Id id, Inst& inst, Op op, Operands operands);
  uint16_t findIrregularIdBits(const Inst& inst, uint16_t present);
  uint16_t walkForIdBits(const Inst& inst) const;
  std::vector<uint32_t> irregularIdPositions(const Inst& inst) const;
  Id internByTable(Op op, Id type, Operands operands, Id annotations);
  void noteDeclaration(Id id, const spec::OpSpec& row);
  void noteNesting(Id id);
  void noteInterned(Id id);

  std::vector<Inst*> chunks_;
  std::vector<Op> ops_;  // By id. Many walks look at nothing else, and so touch little memory.
  uint32_t bound_ = 0;
  Arena<Operand> operands_{4096};
  std::unique_ptr<Tables> tables_;
  std::vector<Op> opsMade_;
  std::vector<Id> types_;
  Id glslImport_, openClImport_;
  bool mayImportOtherSets_ = false;
  bool hasUnseenCalls_ = false;  // `createLike` has made one.
  std::unique_ptr<Storage> storage_;
};

}  // namespace spirula
