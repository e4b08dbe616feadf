// Values that flow into one another must have one type. So this joins them into classes, and a
// class with a bitcast from or to a handle takes that handle's type.
#include <algorithm>

#include "ir/rewriter.h"
#include "ir/views.h"
#include "opencl/builtins/ir_types.h"
#include "opencl/lower/builtins.h"

namespace spirula::opencl {
namespace {

bool isCopy(Op op) {
  return op == Op::Bitcast || op == Op::CopyObject || op == Op::Freeze ||
         op == Op::PtrCastToGeneric || op == Op::GenericCastToPtr;
}

// A function's id stands for what it returns.
class HandleRecovery {
 public:
  explicit HandleRecovery(Module& m)
      : m_(m), functions_(indexFunctions(m)), rewriter_(m), word_(intType(m, 32)) {}

  void run() {
    for (const Function& function : m_.functions) {
      forEachInst(function, [&](Id id) { noteCast(id); });
    }
    if (casts_.empty()) return;
    for (const Function& function : m_.functions) {
      forEachInst(function, [&](Id id) {
        forEachFlow(function, id, [&](Id place, Id value) { join(place, value); });
      });
    }
    for (const Id cast : casts_) seed(cast);
    for (Function& function : m_.functions) retypeSignature(function);
    for (Function& function : m_.functions) {
      for (const Id variable : function.variables) retypeVariable(variable);
      rewriter_.rewrite(function, [&](Id id) { return retype(function, id); });
    }
  }

 private:
  // A pointer may stand for any handle, and an int for a sampler.
  bool isStandInType(Id type) const { return type && (isPointer(m_, type) || type == word_); }
  bool isStandIn(Id value) const { return isStandInType(m_.typeOf(value)); }
  // Constants are shared by all their users, so they join no class.
  bool isConstant(Id value) const {
    return isConstantOp(m_.opOf(value)) || m_.opOf(value) == Op::Undef;
  }

  void noteCast(Id id) {
    const Inst& inst = m_[id];
    if (inst.op != Op::Bitcast) return;
    if (isHandle(m_, inst.type) != isHandle(m_, m_.typeOf(view::Unary{inst}.value)))
      casts_.push_back(id);
  }

  // Stands for what a local variable holds, if that may be a handle. Otherwise none.
  Id contentOf(Id address) {
    if (m_.opOf(address) == Op::PtrCastToGeneric) address = view::Unary{m_[address]}.value;
    if (const Id known = contents_.get(address)) return known;
    if (!isVariableOp(m_.opOf(address)) || !isStandInType(dataTypeOf(m_, address))) return {};
    if (storageOf(m_, m_.typeOf(address)) != StorageClass::Function) return {};
    return contents_[address] = m_.reserve(dataTypeOf(m_, address));
  }

  // Calls `visit(place, value)` wherever the instruction passes a value on. `value` is an operand.
  template <typename Visit>
  void forEachOperandFlow(const Function& function, Id id, Visit visit) {
    Inst& inst = m_[id];
    if (inst.op == Op::Phi) {
      for (uint32_t index = 0; index < view::Phi{inst}.count; ++index) {
        visit(id, inst.data[view::Phi::valueAt(index)]);
      }
    } else if (inst.op == Op::Select) {
      visit(id, inst.data[view::Select::kIfTrue]);
      visit(id, inst.data[view::Select::kIfFalse]);
    } else if (isCopy(inst.op)) {
      visit(id, inst.data[view::Unary::kValue]);
    } else if (inst.op == Op::ReturnValue) {
      visit(function.id, inst.data[view::Unary::kValue]);
    } else if (inst.op == Op::Store) {
      if (const Id content = contentOf(view::Store{inst}.pointer)) {
        visit(content, inst.data[view::Store::kValue]);
      }
    } else if (inst.op == Op::FunctionCall) {
      const std::vector<Id>& params = functions_.get(view::Call{inst}.callee)->params;
      const std::span<Operand> arguments = inst.operands(view::Call::kArguments);
      const size_t count = std::min(params.size(), arguments.size());
      for (size_t index = 0; index < count; ++index) visit(params[index], arguments[index]);
    }
  }

  template <typename Visit>
  void forEachFlow(const Function& function, Id id, Visit visit) {
    forEachOperandFlow(function, id, [&](Id place, Operand value) { visit(place, value.id()); });
    const Inst& inst = m_[id];
    if (inst.op == Op::FunctionCall) visit(id, view::Call{inst}.callee);
    if (inst.op != Op::Load) return;
    if (const Id content = contentOf(view::Load{inst}.pointer)) visit(id, content);
  }

  Id find(Id value) {
    while (const Id parent = parents_.get(value)) {
      if (const Id grandparent = parents_.get(parent)) parents_[value] = grandparent;
      value = parent;
    }
    return value;
  }

  void join(Id place, Id value) {
    if (!isStandIn(place) || !isStandIn(value) || isConstant(value)) return;
    const Id first = find(place);
    const Id second = find(value);
    if (first != second) parents_[std::max(first, second)] = std::min(first, second);
  }

  void seed(Id cast) {
    const Id operand = view::Unary{m_[cast]}.value;
    const Id pointer = isStandIn(cast) ? cast : operand;
    if (isConstant(pointer)) return;
    const Id type = m_.typeOf(pointer == cast ? operand : cast);
    Id& known = handleTypes_[find(pointer)];
    if (known && known != type) {
      fail(m_[cast].loc,
           "one pointer stands both for {} and for {}; give each its target(\"spirv.*\") type",
           describeType(m_, known), describeType(m_, type));
    }
    known = type;
  }

  Id handleTypeOf(Id value) { return handleTypes_.get(find(value)); }

  void retypeSignature(Function& function) {
    bool changed = false;
    const auto retype = [&](Id id) {
      const Id type = handleTypeOf(id);
      if (!type) return;
      m_[id].type = type;
      changed = true;
    };
    retype(function.id);
    for (const Id param : function.params) {
      retype(param);
      // What is said of a pointer, such as its alignment, does not hold for a handle.
      if (!handleTypeOf(param)) continue;
      const std::string name(spirula::nameOf(m_, param));
      m_[param].annotations = {};
      if (!name.empty()) setName(m_, param, name);
    }
    if (changed) updateFunctionType(m_, function);
  }

  void retypeVariable(Id variable) {
    const Id content = contents_.get(variable);
    if (const Id type = content ? handleTypeOf(content) : Id{}) {
      m_.define(variable, Op::UntypedVariableKHR, m_.typeOf(variable),
                {StorageClass::Function, type});
    }
  }

  Id constantAs(Id value, Id type) {
    const std::optional<uint64_t> bits = constantBits(m_, value);
    const bool isSampler = bits && m_.typeOf(value) == word_;
    if (const Id sampler = isSampler ? samplerConstant(m_, *bits) : Id{}) return sampler;
    return m_.opOf(value) == Op::Undef ? undefValue(m_, type) : nullConstant(m_, type);
  }

  Id retype(const Function& function, Id id) {
    Inst& inst = m_[id];
    const auto wantedBy = [&](Id place) {
      const Id type = handleTypeOf(place);
      return type || !m_.typeOf(place) || !isHandle(m_, m_.typeOf(place)) ? type : m_.typeOf(place);
    };
    forEachOperandFlow(function, id, [&](Id place, Operand& value) {
      const Id type = wantedBy(place);
      if (!type || !isConstant(value.id()) || !isStandIn(value.id())) return;
      value = constantAs(value.id(), type);
    });
    const Id type = inst.type ? wantedBy(id) : Id{};
    if (!type || type == inst.type)
      return type && inst.op == Op::Bitcast ? view::Unary{inst}.value : id;
    if (isCopy(inst.op)) return view::Unary{inst}.value;
    if (inst.op != Op::Phi && inst.op != Op::Select && inst.op != Op::Load &&
        inst.op != Op::FunctionCall) {
      fail(inst.loc, "this pointer is used as {}, which cannot be computed",
           describeType(m_, type));
    }
    if (inst.op == Op::Load && inst.type == word_ && !contentOf(view::Load{inst}.pointer)) {
      fail(inst.loc, "a sampler cannot be read from memory; use a constant or a kernel's argument");
    }
    inst.type = type;
    return id;
  }

  Module& m_;
  IdHashMap<Function*> functions_;
  Rewriter rewriter_;
  Id word_;
  std::vector<Id> casts_;
  IdMap<Id> parents_;
  IdHashMap<Id> contents_;
  IdHashMap<Id> handleTypes_;  // By the root of a class.
};

}  // namespace

void recoverHandles(Module& m) {
  const auto isOpaque = [&](Id type) { return isHandle(m, type); };
  if (m.mayHave(Op::Bitcast) && std::any_of(m.types().begin(), m.types().end(), isOpaque)) {
    HandleRecovery(m).run();
  }
}

}  // namespace spirula::opencl
