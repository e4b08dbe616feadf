// Chooses pointee types in one backward walk. Any choice gives right code, since a use that wants
// another type gets a cast; a good one saves casts and shows the host what an argument is.
#include <ranges>
#include <utility>

#include "ir/rewriter.h"
#include "ir/views.h"
#include "passes/legalize/memory/atomics.h"
#include "passes/legalize/memory/physical.h"
#include "passes/legalize/memory/pointer_types.h"

namespace spirula::legalize {
namespace {

class PointeeInference {
 public:
  PointeeInference(Module& module, StorableTypes& storable)
      : m_(module),
        storable_(storable),
        layout_(module),
        functions_(indexFunctions(module)),
        pointees_(module.bound()) {}

  IdMap<Id> run() {
    for (const Function& function : m_.functions) {
      takeHint(function.id);
      for (const Id param : function.params) takeHint(param);
    }
    for (const Function& function : m_.functions) {
      for (size_t block = function.blocks.size(); block-- > 0;) {
        const std::vector<Id>& insts = function.blocks[block].insts;
        for (const Id id : std::views::reverse(insts)) {
          if (!computesNumber(m_.opOf(id))) visit(function, id);
        }
      }
    }
    // Twice, for callers that come before their callees and for those that come after.
    for (const auto& [argument, param] : passed_) want(argument, pointees_.get(param));
    for (size_t index = passed_.size(); index-- > 0;) {
      const auto [argument, param] = passed_[index];
      want(argument, pointees_.get(param));
      want(param, pointees_.get(argument));
    }
    if (m_.mayHave(Op::ConstantFunctionPointerINTEL)) {
      for (Id id{1}; id.raw < m_.bound(); ++id.raw) {
        if (m_.opOf(id) == Op::ConstantFunctionPointerINTEL)
          indirect_.push_back(view::Unary{m_[id]}.value);
      }
    }
    for (const Id id : indirect_) {
      if (const Function* function = functions_.get(id)) takeBytePointers(*function);
    }
    return std::move(pointees_);
  }

 private:
  void takeHint(Id id) {
    const Inst* hint = findAnnotation(m_, id, Op::PointeeHint);
    if (!hint) return;
    const Id type = view::Unary{*hint}.value;
    pointees_[id] =
        storable_.standIn(m_.opOf(type) == Op::TypeRuntimeArray ? partType(m_, type) : type);
  }

  // A call through a pointer, or the runtime's call of a block, knows no other pointee.
  void takeBytePointers(const Function& function) {
    pointees_[function.id] = storable_.smallestInt();
    for (const Id param : function.params) pointees_[param] = storable_.smallestInt();
  }

  void want(Id pointer, Id pointee) {
    if (pointee && !pointees_.get(pointer)) pointees_[pointer] = pointee;
  }

  // For memory that holds `value`, which may be a pointer itself.
  void wantHolderOf(Id pointer, Id value) {
    if (pointees_.get(pointer)) return;
    const Id type = m_.typeOf(value);
    if (!isUntypedPointer(m_, type)) {
      want(pointer, type);
    } else if (const Id pointee = pointees_.get(value)) {
      want(pointer, pointerType(m_, pointee, storageOf(m_, type)));
    }
  }

  void visitOffset(const Inst& inst, Id pointee) {
    const view::PtrOffset offset{inst};
    if (!pointee || pointees_.get(offset.base)) return;
    const uint64_t size = layout_.sizeOf(pointee);
    const bool isFixed = isFixedConstant(m_, offset.index);
    if (size != 0 && (isFixed || offset.stride % size == 0)) want(offset.base, pointee);
  }

  void visitCall(const Inst& call, Id pointee) {
    want(view::Call{call}.callee, pointee);
    const std::vector<Id>& params = functions_.get(view::Call{call}.callee)->params;
    for (size_t index = 0; index < params.size(); ++index) {
      if (!isUntypedPointer(m_, m_.typeOf(params[index]))) continue;
      want(call.id(index + 1), pointees_.get(params[index]));
      passed_.emplace_back(call.id(index + 1), params[index]);
    }
  }

  void visit(const Function& function, Id id) {
    const Inst& inst = m_[id];
    const Id pointee = pointees_.get(id);
    switch (inst.op) {
    case Op::Load: wantHolderOf(view::Load{inst}.pointer, id); break;
    case Op::Store:
      if (const Id held = pointees_.get(view::Store{inst}.pointer))
        want(view::Store{inst}.value, pointeeOf(m_, held));
      wantHolderOf(view::Store{inst}.pointer, view::Store{inst}.value);
      break;
    case Op::PtrOffset: visitOffset(inst, pointee); break;
    case Op::Bitcast: want(view::Unary{inst}.value, pointeeOf(m_, inst.type)); break;
    case Op::CopyObject:
    case Op::PtrCastToGeneric:
    case Op::GenericCastToPtr:
    case Op::GenericCastToPtrExplicit: want(view::Unary{inst}.value, pointee); break;
    case Op::Select:
      want(view::Select{inst}.ifTrue, pointee);
      want(view::Select{inst}.ifFalse, pointee);
      break;
    case Op::Phi:
      for (uint32_t index = 0; pointee && index < inst.size; index += 2)
        want(inst.id(index), pointee);
      break;
    case Op::ReturnValue: want(view::ReturnValue{inst}.value, pointees_.get(function.id)); break;
    case Op::FunctionCall: visitCall(inst, pointee); break;
    default:
      if (isAtomicOp(inst.op)) {
        want(view::Access{inst}.pointer, decodeAtomic(m_, inst).type);
      } else if (inst.op >= Op::EnqueueKernel) {
        m_.forEachId(inst, [&](Id operand) {
          if (m_.opOf(operand) == Op::Function) indirect_.push_back(operand);
        });
      }
    }
  }

  Module& m_;
  StorableTypes& storable_;
  Layout layout_;
  IdHashMap<Function*> functions_;
  IdMap<Id> pointees_;
  std::vector<std::pair<Id, Id>> passed_;  // Arguments and their parameters.
  std::vector<Id> indirect_;               // Functions that an instruction names without calling.
};

}  // namespace

IdMap<Id> inferPointees(Module& m, StorableTypes& storable) {
  return PointeeInference(m, storable).run();
}

}  // namespace spirula::legalize
