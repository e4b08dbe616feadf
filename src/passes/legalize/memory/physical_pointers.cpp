// Gives each pointer of a kernel module its pointee type, in one forward walk. Variables,
// parameters and most instructions change their type in place; a use that wants another pointee
// gets a cast. Inside an array or struct, a pointer points to bytes.
#include <utility>

#include "ir/rewriter.h"
#include "ir/views.h"
#include "passes/legalize/common/numbers_only.h"
#include "passes/legalize/memory/atomics.h"
#include "passes/legalize/memory/physical.h"
#include "passes/legalize/memory/physical_chains.h"
#include "passes/legalize/memory/pointer_types.h"

namespace spirula::legalize {
namespace {

class PointerTyper : public Rewriter {
 public:
  PointerTyper(Module& module, const Target& target, StorableTypes& storable,
               const IdMap<Id>& pointees)
      : Rewriter(module),
        target_(target),
        pointees_(pointees),
        byte_(storable.smallestInt()),
        types_(module, [this](Id type) { return pointerType(m, byte_, storageOf(m, type)); }),
        chains_(*this, target),
        functions_(indexFunctions(module)),

        typed_(module.bound() + module.bound() / 8) {}

  void run() {
    for (const Id global : m.globals) typeVariable(global);
    for (const Id global : m.globals) typeInitializer(global);
    for (Function& function : m.functions) typeSignature(function);
    for (Function& function : m.functions) {
      if (function.blocks.empty()) continue;
      for (const Id variable : function.variables) typeVariable(variable);
      for (const Id variable : function.variables) typeInitializer(variable);
      hasPointerPhis_ = false;
      const bool mayUseAddresses = m.mayHave(Op::SpecConstantOp);
      const auto concerns = [&](Id id) { return mayUseAddresses || !handlesOnlyNumbers(m, m[id]); };
      rewrite(function, concerns, [&](Id id) { return visit(id); });
      if (hasPointerPhis_) castPhiOperands(function);
    }
  }

 private:
  Id pointeeOfValue(Id pointer) const { return pointeeOf(m, m.typeOf(pointer)); }
  bool isUntyped(Id value) const {
    return typed_.get(value) == value || isUntypedPointer(m, m.typeOf(value));
  }
  Id wantedPointee(Id value) { return types_.map(pointees_.get(value)); }

  // An untyped pointer gets `pointee`, or bytes if that is none.
  Id retype(Id value, Id pointee) {
    Inst& inst = m[value];
    if (isUntypedPointer(m, inst.type)) {
      typed_[value] = value;
      inst.type = pointerType(m, pointee ? pointee : byte_, storageOf(m, inst.type));
    } else {
      inst.type = types_.map(inst.type);
    }
    return value;
  }

  bool isSameKindOfPointer(Id typed, Id type) const {
    return typed && m.opOf(typed) == Op::TypePointer && isPointer(m, type) &&
           storageOf(m, typed) == storageOf(m, type);
  }

  void typeVariable(Id variable) {
    const Inst& inst = m[variable];
    if (inst.op != Op::UntypedVariableKHR) return;
    const Id declared = dataTypeOf(m, variable), initializer = initializerOf(m, variable);
    const Id wanted = wantedPointee(variable);
    retype(variable, isSameKindOfPointer(wanted, declared) ? wanted : types_.map(declared));
    if (initializer && m.opOf(initializer) != Op::Undef) {
      m.define(variable, Op::Variable, inst.type, {view::Variable{inst}.storage, initializer});
    } else {
      m.define(variable, Op::Variable, inst.type, {view::Variable{inst}.storage});
    }
  }

  void typeInitializer(Id variable) {
    if (!typed_.get(variable) || !initializerOf(m, variable)) return;
    loc = m[variable].loc;
    chains_.makesConstants = true;
    m[variable].operands().back() = valueAs(initializerOf(m, variable), pointeeOfValue(variable));
    chains_.makesConstants = false;
  }

  // In place: whatever shares the list is to lose its hints too.
  void unlinkHints(Id target) {
    for (Id* link = &m[target].annotations; *link;) {
      if (m.opOf(*link) == Op::PointeeHint) {
        *link = m[*link].annotations;
      } else {
        link = &m[*link].annotations;
      }
    }
  }

  void typeSignature(Function& function) {
    const auto typeOne = [&](Id id) {
      retype(id, wantedPointee(id));
      unlinkHints(id);
    };
    typeOne(function.id);
    for (const Id param : function.params) typeOne(param);
    updateFunctionType(m, function);
  }

  // Every use of a pointer is visited anyway, so this spares the rewriter a walk over all operands.
  Id replacePointer(Id old, Id pointer) {
    typed_[old] = pointer;
    return {};
  }
  Id current(Id value) const {
    const Id pointer = typed_.get(value);
    return pointer ? pointer : value;
  }

  // What stands for a value now, with whatever pointee it has.
  Id typed(Id value) {
    const Op op = m.opOf(value);
    return op == Op::Undef || op == Op::ConstantFunctionPointerINTEL ||
                   (op >= Op::ConstantComposite && op <= Op::SpecConstantOp)
               ? typedConstant(value)
               : current(value);
  }

  Id typedConstant(Id value) {
    const Op op = m.opOf(value);
    if (op == Op::ConstantFunctionPointerINTEL && types_.changes(m.typeOf(value))) {
      return m.intern(op, types_.map(m.typeOf(value)), m[value].operands());
    }
    if (op != Op::Undef && op != Op::ConstantNull && op != Op::ConstantComposite &&
        op != Op::SpecConstantComposite && op != Op::SpecConstantOp) {
      return value;
    }
    const bool madeConstants = std::exchange(chains_.makesConstants, true);
    const Id result = op == Op::SpecConstantOp
                          ? typeConstantOperation(value)
                          : types_.mapConstant(value, [this](Id leaf) { return asStored(leaf); });
    chains_.makesConstants = madeConstants;
    return result;
  }

  Id pointerTo(Id value, Id pointee) { return chains_.cast(typed(value), pointee); }

  Id valueAs(Id value, Id type) {
    const Id pointee = pointeeOf(m, type);
    return pointee ? pointerTo(value, pointee) : typed(value);
  }

  // As a part of an array or struct, or for an instruction that says nothing about pointees.
  Id asStored(Id value) { return isUntyped(value) ? pointerTo(value, byte_) : typed(value); }

  Id typeConstantOperation(Id constant) {
    if (const Id known = constants_.get(constant)) return known;
    const Inst& inst = m[constant];
    const auto op = view::SpecConstantOp{inst}.op;
    Id result = lowerAddressOperation(constant, op, view::SpecConstantOp{inst}.operands);
    if (!result) {
      Inst& copy = m[result = m.clone(constant)];
      m.forEachIdOperand(copy, [&](Operand& operand) { operand = asStored(operand.id()); });
      copy.type = types_.map(inst.type);
      result = m.adopt(result);
    }
    constants_[constant] = result;
    return result;
  }

  // For the operations that a constant may have too. None for any other.
  Id lowerAddressOperation(Id id, Op op, Operands operands) {
    const Id type = m.typeOf(id);
    switch (op) {
    case Op::PtrOffset: {
      const Id base = typed(operands[0].id());
      const Id index = typed(operands[1].id());
      return chains_.offset(base, index, operands[2].word, operands[3].word != 0,
                            wantedPointee(id));
    }
    case Op::PtrCastToGeneric:
    case Op::GenericCastToPtr:
    case Op::GenericCastToPtrExplicit: return castStorage(op, type, operands);
    case Op::Bitcast: {
      const Id source = operands[0].id();
      if (!isPointer(m, type) || !isPointer(m, m.typeOf(source))) return {};
      if (storageOf(m, type) != storageOf(m, m.typeOf(source))) return {};
      return isUntypedPointer(m, type) ? typed(source) : valueAs(source, types_.map(type));
    }
    default: return {};
    }
  }

  Id castStorage(Op op, Id type, Operands operands) {
    const Id pointee = pointeeOf(m, type);
    const Id source =
        pointee ? pointerTo(operands[0].id(), types_.map(pointee)) : typed(operands[0].id());
    const Id result = pointerType(m, pointeeOfValue(source), storageOf(m, type));
    if (operands.size() == 1) return chains_.make(op, result, {source});
    return chains_.make(op, result, {source, operands[1]});
  }

  Id visit(Id id) {
    Inst& inst = m[id];
    switch (inst.op) {
    case Op::Load: return visitLoad(id);
    case Op::Store: return visitStore(id);
    case Op::Phi: return visitPhi(id);
    case Op::Select: return isUntypedPointer(m, inst.type) ? visitSelect(id) : visitOther(id);
    case Op::FunctionCall: return visitCall(id);
    case Op::ReturnValue:
      inst.set(view::Unary::kValue,
               valueAs(view::ReturnValue{inst}.value, m.typeOf(function().id)));
      return id;
    case Op::PtrEqual:
    case Op::PtrNotEqual: return visitComparison(id);
    case Op::ConvertPtrToU: return address(view::Unary{inst}.value, inst.type);
    case Op::ConvertUToPtr:
      inst.set(view::Unary::kValue, intCast(typed(view::Unary{inst}.value),
                                            addressType(m.typeOf(view::Unary{inst}.value))));
      return retype(id, wantedPointee(id));
    case Op::CopyObject:
      return isUntypedPointer(m, inst.type) ? replacePointer(id, typed(view::Unary{inst}.value))
                                            : visitOther(id);
    case Op::LifetimeStart:
    case Op::LifetimeStop:
      // Only a pointer to bytes may give a size.
      m.define(id, inst.op, {}, {typed(view::Access{inst}.pointer), 0U});
      return m.opOf(view::Access{inst}.pointer) == Op::Variable ? id : Id{};
    case Op::CopyMemorySized: return visitCopy(id);
    case Op::PtrOffset: return visitOffset(id);
    case Op::PtrCastToGeneric:
    case Op::GenericCastToPtr:
    case Op::GenericCastToPtrExplicit:
    case Op::Bitcast: {
      const Id result = lowerAddressOperation(id, inst.op, inst.operands());
      return result ? replacePointer(id, result) : visitOther(id);
    }
    default:

      if (!isAtomicOp(inst.op)) return visitOther(id);
      inst.set(view::Access::kPointer,
               pointerTo(view::Access{inst}.pointer, decodeAtomic(m, inst).type));
      return visitOther(id, view::Access{inst}.pointer);
    }
  }

  Id visitOffset(Id id) {
    const Inst& inst = m[id];
    const view::PtrOffset offset{inst};
    const Id base = typed(offset.base), index = typed(offset.index);
    const bool inBounds = offset.inBounds;
    if (!chains_.stepsDirectly(base, index, offset.stride)) {
      return replacePointer(
          id, chains_.offset(base, index, offset.stride, inBounds, wantedPointee(id)));
    }
    m.define(id, inBounds ? Op::InBoundsPtrAccessChain : Op::PtrAccessChain, m.typeOf(base),
             {base, index});
    return typed_[id] = id;
  }

  Id visitOther(Id id, Id done = {}) {
    Inst& inst = m[id];
    m.forEachIdOperand(inst, [&](Operand& operand) __attribute__((always_inline)) {
      const Inst& value = m[operand.id()];
      const bool changes =
          types_.changes(value.type) || typed_.get(operand.id()) || value.op == Op::SpecConstantOp;
      if (changes && operand.id() != done && value.op != Op::Function)
        operand = asStored(operand.id());
    });
    return types_.changes(inst.type) ? retype(id, {}) : id;
  }

  // The type in which memory at `pointer` holds a value of `type`. A pointer keeps the pointee
  // that the memory is declared with; else it has `pointee`.
  Id heldType(Id pointer, Id type, Id pointee) {
    const Id leaf = chains_.firstLeafOf(pointer);
    if (isSameKindOfPointer(leaf, type)) return leaf;
    return pointerType(m, pointee ? pointee : byte_, storageOf(m, type));
  }

  Id visitLoad(Id id) {
    Inst& inst = m[id];
    const Id pointer = typed(view::Load{inst}.pointer);
    const bool loadsPointer = isUntypedPointer(m, inst.type);
    if (types_.changes(inst.type)) {
      retype(id,
             loadsPointer ? pointeeOf(m, heldType(pointer, inst.type, wantedPointee(id))) : Id{});
    }
    inst.set(view::Load::kPointer, chains_.cast(pointer, inst.type));
    return id;
  }

  Id visitStore(Id id) {
    Inst& inst = m[id];
    const Id pointer = typed(view::Store{inst}.pointer);
    Id value = typed(view::Store{inst}.value);
    if (const Id pointee = pointeeOfValue(value)) {
      value = chains_.cast(value, pointeeOf(m, heldType(pointer, m.typeOf(value), pointee)));
    }
    inst.set(view::Store::kPointer, chains_.cast(pointer, m.typeOf(value)));
    inst.set(view::Store::kValue, value);
    return id;
  }

  Id visitCopy(Id id) {
    Inst& inst = m[id];
    for (size_t index = 0; index < 3; ++index) inst.set(index, typed(inst.id(index)));
    return id;
  }

  // What the uses want, unless the input's pointee says more or they want nothing.
  Id mergedPointee(Id merge, Id input) {
    const Id wanted = wantedPointee(merge);
    const Id given = pointeeOfValue(current(input));
    return given && (!wanted || m.opOf(given) == Op::TypeStruct) ? given : wanted;
  }

  Id visitSelect(Id id) {
    Inst& inst = m[id];
    retype(id, mergedPointee(id, view::Select{inst}.ifTrue));
    for (const size_t arm : {view::Select::kIfTrue, view::Select::kIfFalse})
      inst.set(arm, valueAs(inst.id(arm), inst.type));
    return id;
  }

  Id visitPhi(Id id) {
    Inst& inst = m[id];
    if (!isPointer(m, inst.type) && !types_.changes(inst.type) && !m.mayHave(Op::SpecConstantOp))
      return id;
    for (uint32_t index = 0; index < inst.size; index += 2) {
      if (isGlobalValue(m, inst.id(index))) inst.set(index, typed(inst.id(index)));
    }
    if (!isPointer(m, inst.type)) return retype(id, {});
    hasPointerPhis_ = true;
    return retype(id, inst.size != 0 ? mergedPointee(id, view::Phi{inst}.value(0)) : Id{});
  }

  void castPhiOperands(Function& function) {
    IdHashMap<size_t> indices(function.blocks.size());
    std::vector<Id> phis;
    for (size_t index = 0; index < function.blocks.size(); ++index) {
      indices[function.blocks[index].label] = index;
      for (const Id id : function.blocks[index].insts) {
        if (m.opOf(id) != Op::Phi) break;
        if (isPointer(m, m.typeOf(id))) phis.push_back(id);
      }
    }
    enter(function);
    for (const Id id : phis) {
      Inst& phi = m[id];
      loc = phi.loc;
      for (uint32_t index = 0; index < phi.size; index += 2) {
        phi.set(index, current(phi.id(index)));
        if (m.typeOf(phi.id(index)) == phi.type) continue;
        resumeBlock(indices.get(phi.id(index + 1)));
        const Id terminator = block().terminator();
        block().insts.pop_back();
        phi.set(index, chains_.cast(phi.id(index), pointeeOf(m, phi.type)));
        append(terminator);
      }
    }
  }

  Id visitCall(Id id) {
    Inst& inst = m[id];
    const Function& callee = *functions_.get(view::Call{inst}.callee);
    for (size_t index = 0; index < callee.params.size(); ++index) {
      inst.set(index + 1, valueAs(inst.id(index + 1), m.typeOf(callee.params[index])));
    }
    return retype(id, pointeeOfValue(callee.id));
  }

  // The integer type through which a value of `type` becomes an address, or the other way round.
  Id addressType(Id type) {
    const bool isWide = bitWidth(m, type) > 32 && target_.allows(Capability::Int64);
    return intType(m, isWide ? 64 : 32);
  }

  Id address(Id pointer, Id type) {
    return intCast(emit(Op::ConvertPtrToU, addressType(type), {typed(pointer)}), type);
  }

  // OpPtrEqual would raise the module's version to 1.4.
  Id visitComparison(Id id) {
    Inst& inst = m[id];
    if (addressType(sizeType(m)) != sizeType(m)) return visitOther(id);
    const Id left = address(view::Binary{inst}.left, sizeType(m));
    const Id right = address(view::Binary{inst}.right, sizeType(m));
    return compare(inst.op == Op::PtrEqual ? Op::IEqual : Op::INotEqual, left, right);
  }

  const Target& target_;
  const IdMap<Id>& pointees_;
  Id byte_;
  PointerTypeMap types_;
  ChainBuilder chains_;
  IdHashMap<Function*> functions_;
  IdMap<Id> typed_;  // What stands for a pointer now: itself if it got its type in place.
  IdHashMap<Id> constants_;
  bool hasPointerPhis_ = false;
};

}  // namespace

void typePointers(Module& m, const Target& target, StorableTypes& storable,
                  const IdMap<Id>& pointees) {
  PointerTyper(m, target, storable, pointees).run();
}

}  // namespace spirula::legalize
